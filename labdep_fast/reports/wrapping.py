"""Text and tables that fit a terminal, counted in columns rather than characters."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from labdep_fast.reports.terminal import display_width, format_table, visible

WIDTH = 80
# A line may end after a space, and after any Chinese or Japanese character unless closing punctuation follows.
_UNBROKEN = re.compile(r"[^ \u3001-\u9fff\uff00-\uffef]*(?:[\u3001-\u9fff\uff00-\uffef][、。，）」』⟧⁰¹²³⁴-⁹]*)? *")


def wrapped(label: str, text: str, width: int = WIDTH) -> Iterator[str]:
    """`text` after `label`, with its further lines under its first."""
    indent = " " * display_width(label)
    room = width - len(indent)
    line, used = label, 0
    for word in _UNBROKEN.findall(visible(text)):
        for part in word if display_width(word.rstrip(" ")) > room else [word]:
            if part.strip(" ") and used + display_width(part.rstrip(" ")) > room:
                yield line.rstrip(" ")
                line, used = indent, 0
            line, used = line + part, used + display_width(part)
    yield line.rstrip(" ")


def fitted(text: str, width: int) -> str:
    """The text, or as much of its start as fits before an ellipsis."""
    text = visible(text)
    if display_width(text) <= width:
        return text
    text = text[: 2 * width]
    while display_width(text) >= width:
        text = text[:-1]
    return text + "…"


def table_in_blocks(header: Sequence[str], rows: Sequence[Sequence[str]], width: int = WIDTH) -> list[str]:
    """A table whose columns go on below where they do not fit, with the first column repeated."""

    def block(start: int, stop: int) -> list[str]:
        first, *others = ([row[0], *row[start:stop]] for row in (header, *rows))
        return format_table(first, others)

    lines: list[str] = []
    start = 1
    while start < len(header):
        stop = start + 1
        while stop < len(header) and max(map(display_width, block(start, stop + 1))) <= width:
            stop += 1
        lines += ["", *block(start, stop)]
        start = stop
    return lines[1:]
