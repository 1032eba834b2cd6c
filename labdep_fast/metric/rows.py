"""Checks the shapes that callers pass, and turns them into rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from labdep_fast._util.files import FilePath
from labdep_fast.errors import InputError
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS, TOO_LONG, clean
from labdep_fast.text.shapes import as_list, describe, is_absent

Stream = list[TextOrParsed | None]  # a reference for each hypothesis, or None where it is absent

_SEGMENT_TYPES = {str, ParsedSegment}


class Row(NamedTuple):
    hypothesis: TextOrParsed
    references: tuple[TextOrParsed, ...]  # one or more


def row_size(row: Row) -> int:
    return len(row.hypothesis) + sum(map(len, row.references))


def line_of(segment: TextOrParsed) -> str:
    """A parsed segment stands for its line, or for its words where that is unknown."""
    if isinstance(segment, str):
        return segment
    return " ".join(segment.words) if segment.text is None else segment.text


def is_blank(segment: TextOrParsed) -> bool:
    """Whether nothing is left of it after cleaning."""
    if isinstance(segment, str):
        return not segment[:1].isalnum() and not clean(segment)
    return not len(segment)


def blank_rows(rows: Sequence[Row]) -> list[int]:
    """The positions of the rows that are blank on every side."""
    return [
        index
        for index, (hypothesis, references) in enumerate(rows)
        if is_blank(hypothesis) and all(map(is_blank, references))
    ]


def grouped_by_reference(rows: list[Row]) -> tuple[list[Row], list[int] | slice]:
    """The distinct rows with those of one reference side by side, and where each of `rows` stands among them.

    Systems often agree on a segment, so this brings equal strings into one chunk, whatever the cache can hold.
    """
    if len({row.references[0] for row in rows}) == len(rows):
        return rows, slice(None)
    groups: defaultdict[TextOrParsed, list[Row]] = defaultdict(list)
    for row in dict.fromkeys(rows):
        groups[row.references[0]].append(row)
    positions = {row: index for index, row in enumerate(chain.from_iterable(groups.values()))}
    return list(positions), list(map(positions.__getitem__, rows))


def segment_list(values: Any, name: str, *, absent_allowed: bool = False) -> list[Any]:
    """`values` as a list of strings or parsed segments, none of them over the limit. What is absent becomes None."""
    segments = as_list(values, name, "a list of strings")
    if set(map(type, segments)) <= _SEGMENT_TYPES and max(map(len, segments), default=0) <= MAX_SEGMENT_CHARS:
        return segments
    return [
        None if absent_allowed and is_absent(segment) else checked_segment(segment, f"{name}, line {number}")
        for number, segment in enumerate(segments, 1)
    ]


def path_list(values: Any, name: str) -> list[FilePath]:
    paths = as_list(values, name, "a list of files")
    if not paths:
        raise InputError(f"{name}: expected a list of files, got an empty one")
    return paths


def checked_segment(segment: Any, name: str) -> TextOrParsed:
    if not isinstance(segment, (str, ParsedSegment)):
        raise InputError(f"{name}: expected a string or a parsed segment, got {describe(segment)}")
    if len(segment) > MAX_SEGMENT_CHARS:
        raise InputError(f"{name}: {TOO_LONG}")
    return str.__str__(segment) if isinstance(segment, str) else segment  # compiled code takes no subclass of str


def sentence_row(hypothesis: Any, references: Any, number: int | None = None) -> Row:
    if type(references) is list and len(references) == 1:  # the usual call, at a fifth of the cost
        [only] = references
        if type(hypothesis) is type(only) is str and len(hypothesis) + len(only) <= MAX_SEGMENT_CHARS:
            return Row(hypothesis, (only,))
    prefix = f"segment {number}, " if number else ""
    hypothesis = checked_segment(hypothesis, prefix + "hypothesis")
    references = segment_list(references, prefix + "references", absent_allowed=True)
    return Row(hypothesis, _present(references, number or 1))


def listed_rows(hypotheses: Any, references_of_each: Any) -> list[Row]:
    """Rows from one list of references per hypothesis."""
    if type(hypotheses) is type(references_of_each) is list and len(hypotheses) == len(references_of_each) == 1:
        return [sentence_row(hypotheses[0], references_of_each[0], 1)]  # a server's request
    hypotheses = segment_list(hypotheses, "hypotheses")
    lists = as_list(references_of_each, "references", "a list of references for each hypothesis")
    if len(lists) != len(hypotheses):
        raise InputError(f"got {len(hypotheses)} hypotheses and {len(lists)} lists of references")
    checked: dict[int, tuple[TextOrParsed, ...]] = {}  # callers pass one list for all the hypotheses of a source
    rows = []
    for number, (hypothesis, references) in enumerate(zip(hypotheses, lists, strict=True), 1):
        if id(references) not in checked:
            checked[id(references)] = sentence_row(hypothesis, references, number).references
        rows.append(Row(hypothesis, checked[id(references)]))
    return rows


def reference_streams(references: Any, count: int) -> list[Stream]:
    """sacreBLEU's shape: a list of streams, each with one reference for each of `count` hypotheses."""
    expected = f"{count} hypotheses need references of shape [streams][{count}]"
    streams = as_list(references, "references", f"shape [streams][{count}]")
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
        hint = ", which looks transposed: pass list(itertools.zip_longest(*references))"
        raise InputError(f"{expected}; got shape [{len(streams)}][{inner}]{hint if len(streams) == count else ''}")
    return streams


def corpus_rows(hypotheses: Sequence[TextOrParsed], streams: Sequence[Sequence[Any]]) -> list[Row]:
    references: Any = zip(*streams, strict=True)
    if any(None in stream for stream in streams):
        references = [_present(each, number) for number, each in enumerate(references, 1)]
    return list(map(Row, hypotheses, references))


def _present(references: Sequence[TextOrParsed | None], number: int) -> tuple[TextOrParsed, ...]:
    present = tuple(reference for reference in references if reference is not None)
    if not present:
        raise InputError(f"segment {number} has no reference")
    return present
