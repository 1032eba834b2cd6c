"""Several files read side by side, a row from each at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile, zip_longest
from typing import Any, NamedTuple

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError
from labdep_fast.text.cleaning import clean
from labdep_fast.text.line_files import SegmentFile

Row = tuple[Any, ...]

_ROWS_AT_ONCE = 64


class Length(NamedTuple):
    """Blank rows past the other files' end are nothing, so a file matches any length from `least` to `most`."""

    least: int
    most: int


def zip_files(files: Sequence[SegmentFile]) -> Iterator[Row]:
    """Yield the files' rows joined. Files of unequal length, or with no segments, are an error."""
    complete = 0
    for rows in zip_longest(*(file.rows for file in files)):
        if None in rows:
            rests = (chain([row] if row else [], file.rows) for row, file in zip(rows, files, strict=True))
            common_length([file.path for file in files], [measure(rest, complete) for rest in rests])
            break
        complete += 1
        yield sum(rows, ())
    if not complete:
        raise InputError(f"{display_name(files[0].path)} has no segments")


def measure(rows: Iterable[Row], before: int = 0) -> Length:
    least = most = before
    rows = iter(rows)
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        most += len(block)
        blank = sum(1 for _ in takewhile(_is_blank, reversed(block)))
        least = least if blank == len(block) else most - blank
    return Length(least, most)


def common_length(paths: Sequence[FilePath], lengths: Sequence[Length]) -> int:
    count = min(length.most for length in lengths)
    if any(length.least > count for length in lengths):
        other = next(index for index, length in enumerate(lengths) if length.most != lengths[0].most)
        if lengths[0].most == count:
            other = next(index for index, length in enumerate(lengths) if length.least > count)
        shapes = " and ".join(f"{display_name(paths[index])} has {lengths[index].most}," for index in (0, other))
        raise InputError(f"unequal numbers of segments: {shapes[:-1]} (blank lines count, but for those at the end)")
    return count


def equally_long(lists: Sequence[list[Any]]) -> Sequence[list[Any]]:
    """Lists of segments that need not be aligned, without their blank ends if they then are."""
    count = min(map(len, lists))
    if any(measure(zip(each[count:])).least for each in lists):
        return lists
    return [each[:count] for each in lists]


def _is_blank(row: Row) -> bool:
    return not any(clean(segment) if isinstance(segment, str) else len(segment) for segment in row)
