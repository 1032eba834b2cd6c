"""A file of segments, whether text or CoNLL-U."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from labdep_fast.errors import InputError
from labdep_fast.files import FilePath, display_name, has_suffix, read_lines
from labdep_fast.syntax.text import MAX_SEGMENT_CHARS

if TYPE_CHECKING:
    from labdep_fast.syntax.segment import ParsedSegment


def is_conllu(path: FilePath) -> bool:
    return has_suffix(path, ".conllu")


def stream_segments(path: FilePath, encoding: str = "utf-8") -> Iterator[str | ParsedSegment]:
    """Yield the parsed segments of a file named `*.conllu`, or the lines of any other."""
    if is_conllu(path):
        from labdep_fast.syntax.conllu import read_conllu

        return read_conllu(path, encoding)
    return read_lines(path, encoding, max_chars=MAX_SEGMENT_CHARS)


def read_segments(path: FilePath, encoding: str = "utf-8") -> list[str | ParsedSegment]:
    """All of `stream_segments`, as a list that any method of Metric accepts."""
    return list(stream_segments(path, encoding))


def count_lines(paths: Sequence[FilePath], encoding: str = "utf-8") -> int | None:
    """Check the files that are quick to read twice, and return their common length, or None if there are none.

    A bad last line or an unequal count is then reported before an hour of work instead of after it.
    """
    counts = {
        path: sum(1 for _ in stream_segments(path, encoding))
        for path in paths
        if path != "-" and os.path.isfile(path) and not is_conllu(path)
    }
    _check_equal(list(counts), list(counts.values()))
    return next(iter(counts.values()), None)


def stream_aligned(paths: Sequence[FilePath], encoding: str = "utf-8") -> Iterator[tuple[str | ParsedSegment, ...]]:
    """Yield one segment from each file at a time. Files of unequal length, or with no segments, are an error."""
    if sum(path == "-" for path in paths) > 1:
        raise InputError("standard input can stand for only one file")
    streams = [stream_segments(path, encoding) for path in paths]
    complete = 0
    for segments in zip_longest(*streams):
        if None in segments:
            ends = zip(segments, streams, strict=True)
            _check_equal(paths, [complete + (segment is not None) + sum(1 for _ in rest) for segment, rest in ends])
        complete += 1
        yield segments
    if not complete:
        raise InputError(f"{display_name(paths[0])} has no segments")


def _check_equal(paths: Sequence[FilePath], counts: list[int]) -> None:
    for path, count in zip(paths, counts, strict=True):
        if count != counts[0]:
            shapes = f"{display_name(paths[0])} has {counts[0]}, and {display_name(path)} has {count}"
            raise InputError(f"unequal numbers of segments: {shapes} (blank lines count; only LF or CRLF ends a line)")
