"""A file of segments, whether text or CoNLL-U."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from labdep_fast._util.files import FilePath, has_suffix
from labdep_fast.text.aligned import check_equal_counts, zip_files
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS
from labdep_fast.text.lines import read_lines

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
    check_equal_counts(list(counts), list(counts.values()))
    return next(iter(counts.values()), None)


def stream_aligned(paths: Sequence[FilePath], encoding: str = "utf-8") -> Iterator[tuple[str | ParsedSegment, ...]]:
    """Yield one segment from each file at a time. Files of unequal length, or with no segments, are an error."""
    return zip_files(paths, lambda path: stream_segments(path, encoding))
