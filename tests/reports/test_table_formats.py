import csv
import html
import re

import pytest
from markdown_it import MarkdownIt

from labdep_fast.reports.tables import Figure, Table, best_marked

NAMES = [
    "my_run",
    "_a_ *b* `c`",
    "a|b\\|c",
    "<b>x</b> &amp; ~~y~~",
    "[x](y) ![z](w)",
    "100% {#1} $x^2$",
    "=1+1",
    "日本語",
]


def table(names):
    return Table(["system", names[0]], [[name, Figure("-1.50", True)] for name in names], notes=["a|b\n\\end"])


def test_markdown_renders_names_as_they_are():
    rendered = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(table(NAMES).format("markdown"))
    cells = re.findall(r"<td[^>]*>(.*?)</td>", rendered)
    assert not any("<" in cell for cell in cells[::2])
    assert list(map(html.unescape, cells[::2])) == NAMES
    assert set(cells[1::2]) == {"<strong>-1.50</strong>"}


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("my_run & 100% #1", r"my\_run \& 100\% \#1"),
        (r"\input{x}$", r"\textbackslash{}input\{x\}\$"),
        ("[a]--b~^", r"{[}a{]}-{}-b\textasciitilde{}\textasciicircum{}"),
        ("*<|>", r"{*}\textless{}\textbar{}\textgreater{}"),
    ],
)
def test_latex_escapes_names(name, written):
    lines = list(table([name]).lines("latex"))
    assert lines[2:5] == [rf"system & {written} \\", r"\midrule", rf"{written} & \textbf{{-1.50}} \\"]
    assert lines[-1] == r"% a|b\n\end"


def test_csv_starts_no_formula_and_keeps_numbers():
    names = ["=1+1", "+a", "-b", "@c", " =d", "e;=f", 'g,"h"', "i\n=j", "k-l"]
    header, *rows = csv.reader(table(names).lines("csv"))
    assert [name for name, _ in rows] == ["'=1+1", "'+a", "'-b", "'@c", "' =d", "e;'=f", 'g,"h"', "i\\n=j", "k-l"]
    assert header[1] == "'=1+1" and {number for _, number in rows} == {"-1.50"}


def test_figures_that_print_the_same_are_all_the_best():
    assert [each.best for each in best_marked([1.04, 0.5, 1.01], 1)] == [True, False, True]
    assert [each.best for each in best_marked([1.04, 0.5], 1, lower_is_better=True)] == [False, True]
