"""A file of text as rows of segments. Every command and call that scores a file's lines opens it here."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS, TOO_LONG
from labdep_fast.text.layouts import check_layout, tabbed_columns
from labdep_fast.text.lines import MAX_RECORD_CHARS, line_error, read_lines
from labdep_fast.text.sgml import Role, SegmentId, in_order, is_sgml, read_marked_up, segment_ids

# How much of a file's start shows its layout.
_SAMPLE_LINES = 100
_SAMPLE_CHARS = 1_000_000


@dataclass
class SegmentFile:
    path: FilePath
    names: list[str]  # of its columns: one, unless it holds several systems or references
    rows: Iterator[tuple[Any, ...]]
    ids: list[SegmentId] | None = None  # where the format has them


def open_line_file(
    path: FilePath,
    encoding: str,
    *,
    role: Role = "hypothesis",
    columns: int | None = 1,
    plain_text: bool = False,
    order: list[SegmentId] | None = None,
    runaways: bool = False,
) -> SegmentFile:
    """Open a file with `columns` segments on each line between tabs, or with as many as it shows if that is None.

    `plain_text` takes each line as it is, whatever it looks like. `role` and `order` are for SGML and XML.
    `runaways` lets a line past the limit on a segment through, to a caller that gives it no score.
    """
    name = display_name(path)
    lines = read_lines(path, encoding, max_chars=MAX_RECORD_CHARS if runaways or columns != 1 else MAX_SEGMENT_CHARS)
    shown = columns or 1
    if not plain_text:
        sample = _sample(lines)
        lines = chain(sample, lines)
        if is_sgml(sample):
            marked_up = read_marked_up(path, lines, role)
            rows = in_order(path, marked_up, order, role)
            names = [author or name for author in marked_up.versions] if len(marked_up.versions) > 1 else [name]
            return SegmentFile(path, names, iter(rows), segment_ids(marked_up))
        check_layout(path, sample, tabs_expected=columns != 1)
        shown = tabbed_columns(sample) if columns is None else columns
    if columns == 1:
        return SegmentFile(path, [name], zip(lines))
    names = [f"System {number}" for number in range(1, shown + 1)] if shown > 1 else [name]
    return SegmentFile(path, names, _split(path, lines, shown))


def can_reread(path: FilePath) -> bool:
    """Whether opening it again starts from the top. On macOS, /dev/stdin does not, even when it is a file."""
    return path != "-" and os.path.isfile(path) and not os.fspath(path).startswith(("/dev/std", "/dev/fd/"))


def _sample(lines: Iterator[str]) -> list[str]:
    sample, chars = [], 0
    for line in lines:
        sample.append(line)
        chars += len(line)
        if len(sample) == _SAMPLE_LINES or chars > _SAMPLE_CHARS:
            break
    return sample


def _split(path: FilePath, lines: Iterable[str], columns: int) -> Iterator[tuple[str, ...]]:
    for number, line in enumerate(lines, 1):
        cells = line.split("\t") if columns > 1 else [line]
        if len(cells) != columns:
            if (len(cells) < columns and line.strip()) or "".join(cells[columns:]).strip():
                raise line_error(path, number, f"expected {columns} segments between tabs, and found {len(cells)}")
            cells = (cells + [""] * columns)[:columns]
        if len(line) > MAX_SEGMENT_CHARS and max(map(len, cells)) > MAX_SEGMENT_CHARS:
            raise line_error(path, number, TOO_LONG)
        yield tuple(cells)
