"""One table as plain text, Markdown, LaTeX or CSV. A string in a cell stays text in each of them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from labdep_fast.errors import InputError
from labdep_fast.reports.terminal import display_width, format_table, visible


class Figure(NamedTuple):
    """Numbers of our own making, which a spreadsheet may read as such. `best` is set in bold where there is bold."""

    text: str
    best: bool = False

    def __str__(self) -> str:
        return self.text


Cell = str | Figure


def figure(value: float, width: int) -> Figure:
    return Figure(f"{value:z.{width}f}")


def best_marked(values: Sequence[float], width: int, lower_is_better: bool = False) -> list[Figure]:
    """Of two or more figures, mark the best and any that print the same."""
    best = figure((min if lower_is_better else max)(values), width)
    figures = (figure(value, width) for value in values)
    return [Figure(each.text, each == best and len(values) > 1) for each in figures]


@dataclass(frozen=True)
class Table:
    """The first `left` columns are flush left, and a rule stands above each row in `rules`. CSV has only the cells."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    left: int = 1
    rules: Collection[int] = ()
    notes: Sequence[str] = ()

    def lines(self, layout: str = "text") -> Iterator[str]:
        writers = {"text": _text, "markdown": _markdown, "latex": _latex, "csv": _csv}
        if layout not in writers:
            raise InputError(f"unknown table format {layout!r}: choose from {', '.join(writers)}")
        return writers[layout](self)

    def format(self, layout: str = "text") -> str:
        return "".join(line + "\n" for line in self.lines(layout))


def _text(table: Table) -> Iterator[str]:
    header, *lines = format_table(table.header, table.rows, table.left)
    yield header
    for number, line in enumerate(lines):
        if number in table.rules:
            yield "-" * max(map(display_width, [header, *lines]))
        yield line
    if table.notes:
        yield from ["", *map(visible, table.notes)]


# An underscore between letters or digits marks nothing up, and names are easier to read without the backslash.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def _markdown_cell(cell: Cell) -> str:
    text = _MARKDOWN_SPECIAL.sub(r"\\\g<0>", visible(str(cell)))
    return f"**{text}**" if isinstance(cell, Figure) and cell.best else text


def _markdown(table: Table) -> Iterator[str]:
    alignments = [":--" if column < table.left else "--:" for column in range(len(table.header))]
    for row in table.header, alignments, *table.rows:
        yield f"| {' | '.join(map(_markdown_cell, row))} |"
    for note in table.notes:
        yield from ["", _markdown_cell(note)]


_LATEX_SPECIAL = str.maketrans(
    {
        **{char: "\\" + char for char in "&%$#_{}"},
        # A row that began with [ or * would be read as an argument of the line break before it.
        **{char: "{" + char + "}" for char in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)
_LATEX_LIGATURE = re.compile(r"([-',])(?=\1)")


def _latex_cell(cell: Cell) -> str:
    text = _LATEX_LIGATURE.sub(r"\1{}", visible(str(cell)).translate(_LATEX_SPECIAL))
    if isinstance(cell, str):
        return text
    text = text.replace("–", "--")
    return rf"\textbf{{{text}}}" if cell.best else text


def _latex(table: Table) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{{'l' * table.left}{'r' * (len(table.header) - table.left)}}}"
    yield r"\toprule"
    for number, row in enumerate([table.header, *table.rows], -1):
        if number == 0 or number in table.rules:
            yield r"\midrule"
        yield " & ".join(map(_latex_cell, row)) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}"
    yield from (f"% {visible(note)}" for note in table.notes)


# Where a spreadsheet would start a formula. One that splits at semicolons starts a cell after each of them.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*[=+\-@])""")


def _csv(table: Table) -> Iterator[str]:
    for row in table.header, *table.rows:
        line = io.StringIO()
        cells = (_FORMULA_START.sub(r"\1'", visible(cell)) if isinstance(cell, str) else cell.text for cell in row)
        csv.writer(line, lineterminator="").writerow(cells)
        yield line.getvalue()
