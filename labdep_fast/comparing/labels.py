"""A file of labels, such as domains or documents, with a line for each segment."""

from __future__ import annotations

from itertools import zip_longest

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS
from labdep_fast.text.lines import read_lines

_MAX_COLUMNS = 20


def read_labels(path: FilePath, segments: int, encoding: str = "utf-8") -> list[list[str]]:
    """The labels in each of the file's columns, which tabs divide as in WMT's `.docs` files."""
    lines = [line.rstrip() for line in read_lines(path, encoding, max_chars=MAX_SEGMENT_CHARS)]
    while len(lines) > segments and not lines[-1]:
        lines.pop()
    if len(lines) != segments:
        hint = "; it takes no header" if len(lines) == segments + 1 else ""
        raise InputError(f"{display_name(path)} has {len(lines)} lines of labels for {segments} segments{hint}")
    if any(line.count("\t") >= _MAX_COLUMNS for line in lines):
        raise InputError(f"{display_name(path)} has more than {_MAX_COLUMNS} columns of labels")
    return [list(column) for column in zip_longest(*(line.split("\t") for line in lines), fillvalue="")]
