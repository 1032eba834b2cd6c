"""A file of segments, whether text or CoNLL-U."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from labdep_fast.files import FilePath, has_suffix, read_lines
from labdep_fast.syntax.text import MAX_SEGMENT_CHARS

if TYPE_CHECKING:
    from labdep_fast.syntax.segment import ParsedSegment


def stream_segments(path: FilePath, encoding: str = "utf-8") -> Iterator[str | ParsedSegment]:
    """Yield the parsed segments of a file named `*.conllu`, or the lines of any other."""
    if has_suffix(path, ".conllu"):
        from labdep_fast.syntax.conllu import read_conllu

        return read_conllu(path, encoding)
    return read_lines(path, encoding, max_chars=MAX_SEGMENT_CHARS)


def read_segments(path: FilePath, encoding: str = "utf-8") -> list[str | ParsedSegment]:
    """All of `stream_segments`, as a list that any method of Metric accepts."""
    return list(stream_segments(path, encoding))
