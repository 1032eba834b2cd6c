"""Checks the shapes that callers pass, and turns them into rows: a hypothesis followed by its references."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any

from labdep_fast._util.files import FilePath
from labdep_fast.errors import InputError
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS

Row = tuple[TextOrParsed, ...]

_SEGMENT_TYPES = {str, ParsedSegment}
_NOT_LISTS = (str, bytes, ParsedSegment, Mapping, Set)  # sets and mappings have no order that lines could align on


def row_size(row: Row) -> int:
    return sum(map(len, row))


def grouped_by_reference(rows: list[Row]) -> tuple[list[Row], list[int]]:
    """The distinct rows with those of one reference side by side, and where each of `rows` stands among them.

    Systems often agree on a segment, so this brings equal strings into one chunk, whatever the cache can hold.
    """
    groups: defaultdict[TextOrParsed, list[Row]] = defaultdict(list)
    for row in dict.fromkeys(rows):
        groups[row[1]].append(row)
    positions = {row: index for index, row in enumerate(chain.from_iterable(groups.values()))}
    return list(positions), list(map(positions.__getitem__, rows))


def segment_list(values: Any, name: str, *, absent_allowed: bool = False) -> list[Any]:
    """`values` as a list of strings or parsed segments, none of them over the limit."""
    segments = _as_list(values, name, "a list of strings")
    if set(map(type, segments)) <= _SEGMENT_TYPES and max(map(len, segments), default=0) <= MAX_SEGMENT_CHARS:
        return segments
    for number, segment in enumerate(segments, 1):
        if segment is not None or not absent_allowed:
            check_segment(segment, f"{name}, line {number}")
    return segments


def path_list(values: Any, name: str) -> list[FilePath]:
    paths = _as_list(values, name, "a list of files")
    if not paths:
        raise InputError(f"{name}: expected a list of files, got an empty one")
    return paths


def check_segment(segment: Any, name: str) -> None:
    if not isinstance(segment, (str, ParsedSegment)):
        raise InputError(f"{name}: expected a string or a parsed segment, got {_describe(segment)}")
    if len(segment) > MAX_SEGMENT_CHARS:
        raise InputError(f"{name}: longer than the limit of {MAX_SEGMENT_CHARS:,} characters")


def sentence_row(hypothesis: Any, references: Any, number: int | None = None) -> Row:
    prefix = f"segment {number}, " if number else ""
    check_segment(hypothesis, prefix + "hypothesis")
    references = segment_list(references, prefix + "references", absent_allowed=True)
    return _without_absent((hypothesis, *references), number or 1)


def listed_rows(hypotheses: Any, references_of_each: Any) -> list[Row]:
    """Rows from one list of references per hypothesis."""
    hypotheses = segment_list(hypotheses, "hypotheses")
    lists = _as_list(references_of_each, "references", "a list of references for each hypothesis")
    if len(lists) != len(hypotheses):
        raise InputError(f"got {len(hypotheses)} hypotheses and {len(lists)} lists of references")
    checked: dict[int, Row] = {}  # callers pass one list for all the hypotheses of a source
    rows = []
    for number, (hypothesis, references) in enumerate(zip(hypotheses, lists, strict=True), 1):
        if id(references) not in checked:
            checked[id(references)] = sentence_row(hypothesis, references, number)[1:]
        rows.append((hypothesis, *checked[id(references)]))
    return rows


def reference_streams(references: Any, count: int) -> list[list[TextOrParsed | None]]:
    """sacreBLEU's shape: a list of streams, each with one reference for each of `count` hypotheses."""
    expected = f"{count} hypotheses need references of shape [streams][{count}]"
    streams = _as_list(references, "references", f"shape [streams][{count}]")
    if not count:
        raise InputError("there are no segments to score")
    if not streams:
        raise InputError(f"{expected}; got no stream")
    if isinstance(streams[0], (str, ParsedSegment)):
        raise InputError(f"{expected}; got shape [{len(streams)}], a flat list: pass [references]")
    streams = [segment_list(stream, f"references[{n}]", absent_allowed=True) for n, stream in enumerate(streams)]
    lengths = sorted({len(stream) for stream in streams})
    if lengths != [count]:
        inner = lengths[0] if len(lengths) == 1 else f"{lengths[0]} to {lengths[-1]}"
        hint = ", which looks transposed: pass list(zip(*references))" if len(streams) == count > 1 else ""
        raise InputError(f"{expected}; got shape [{len(streams)}][{inner}]{hint}")
    return streams


def corpus_rows(hypotheses: Sequence[TextOrParsed], streams: Sequence[Sequence[Any]]) -> list[Row]:
    rows = list(zip(hypotheses, *streams, strict=True))
    if any(None in stream for stream in streams):
        return [_without_absent(row, number) for number, row in enumerate(rows, 1)]
    return rows


def _without_absent(row: tuple[Any, ...], number: int) -> Row:
    if None in row:
        row = tuple(segment for segment in row if segment is not None)
    if len(row) < 2:
        raise InputError(f"segment {number} has no reference")
    return row


def _as_list(values: Any, name: str, expected: str) -> list[Any]:
    if type(values) is not list and (isinstance(values, _NOT_LISTS) or not isinstance(values, Iterable)):
        raise InputError(f"{name}: expected {expected}, got {_describe(values)}")
    return list(values)


def _describe(value: Any) -> str:
    if isinstance(value, str):
        return f"one string of {len(value)} characters"
    if isinstance(value, (list, tuple)):
        return f"a list of {len(value)}"
    return repr(value) if value is None or isinstance(value, float) else f"one {type(value).__name__}"
