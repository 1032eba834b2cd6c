"""Several files read side by side, a segment from each at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeVar

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError

Segment = TypeVar("Segment")


def zip_files(
    paths: Sequence[FilePath], read: Callable[[FilePath], Iterator[Segment]]
) -> Iterator[tuple[Segment, ...]]:
    """Yield one segment from each file at a time. Files of unequal length, or with no segments, are an error."""
    if sum(path == "-" for path in paths) > 1:
        raise InputError("standard input can stand for only one file")
    streams = [read(path) for path in paths]
    complete = 0
    for segments in zip_longest(*streams):
        if None in segments:
            ends = zip(segments, streams, strict=True)
            check_equal_counts(
                paths, [complete + (segment is not None) + sum(1 for _ in rest) for segment, rest in ends]
            )
        complete += 1
        yield segments
    if not complete:
        raise InputError(f"{display_name(paths[0])} has no segments")


def check_equal_counts(paths: Sequence[FilePath], counts: list[int]) -> None:
    for path, count in zip(paths, counts, strict=True):
        if count != counts[0]:
            shapes = f"{display_name(paths[0])} has {counts[0]}, and {display_name(path)} has {count}"
            raise InputError(f"unequal numbers of segments: {shapes} (blank lines count; only LF or CRLF ends a line)")
