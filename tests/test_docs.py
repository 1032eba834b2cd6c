"""Runs every `python` and `console` block of the README and the docs, page by page, beside a copy of examples/.

What follows a command, or `# prints` in Python, must be what it prints. `--refresh-docs` rewrites the figures instead.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from shown_output import corrected

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(python|console)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# A command runs on over lines that end in a backslash, and what follows it is its output.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PRINTS = re.compile(r"(?<=  # prints ).*")
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)")


def run_python(code, namespace, page, lines_before, capsys):
    capsys.readouterr()
    exec(compile("\n" * lines_before + code, page, "exec"), namespace)
    if not (shown := PRINTS.findall(code)):
        return code
    printed = capsys.readouterr().out
    figures = corrected("\n...\n".join(shown), printed)
    assert figures is not None, f"{page.name}, line {lines_before + 1} printed:\n{printed}"
    lines = iter(figures.split("\n...\n"))
    return PRINTS.sub(lambda _: next(lines), code)


def run_command(match):
    command, shown = match.groups()
    result = subprocess.run(["bash", "-o", "pipefail", "-c", command], input="", capture_output=True, text=True)
    assert result.returncode in (0, 141), f"{command}\n{result.stderr}"  # 141: the output went to `head`
    figures = corrected(shown, result.stderr + result.stdout)
    assert figures is not None, f"{command}\n{result.stderr}{result.stdout}"
    return f"$ {command}\n{figures}"


@pytest.fixture
def folder(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    for name, command in ("labdep", "-m labdep_fast"), ("python", ""):
        script = tmp_path / ".bin" / name
        script.parent.mkdir(exist_ok=True)
        script.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {command} "$@"\n')
        script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / ".bin"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples_print_what_is_shown(page, folder, capsys, pytestconfig):
    text, namespace = page.read_text(), {"__name__": "example"}

    def run_block(match):
        indent, language, indented = match.groups()
        code, lines_before = re.sub(f"(?m)^{indent}", "", indented), text.count("\n", 0, match.start(3))
        if language == "python":
            code = run_python(code, namespace, page, lines_before, capsys)
        else:
            assert code.startswith("$ "), f"{page.name}, line {lines_before + 1}: a console block starts with a command"
            code = COMMAND.sub(run_command, code)
        return f"{indent}```{language}\n{textwrap.indent(code, indent)}{indent}```"

    current = BLOCK.sub(run_block, text)
    if pytestconfig.getoption("refresh_docs") and current != text:
        page.write_text(current)
    assert page.read_text() == current, "to take the new figures: pytest tests/test_docs.py --refresh-docs"


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("81.53\n", "81.54\n", "81.53\n"),
        ("81.53\n", "81.55\n", "81.55\n"),
        ("1.5\n", "81.5\n", "81.5\n"),
        ("12 rows", "13 rows", "13 rows"),
        ("a  9.00\n...\nb  7.00\n", "a 10.00\nb  1.00\nb  7.00\n", "a 10.00\n...\nb  7.00\n"),
        ("default@1a|mine@2b", "default@1a|mine@3c", "default@1a|mine@2b"),
        ("default@1a", "default@2b", "default@2b"),
        ("score 1", "error 1", None),
    ],
)
def test_a_figure_that_differs_is_noticed(shown, printed, expected):
    assert corrected(shown, printed) == expected


def test_the_first_page_leads_to_every_other():
    index = ROOT / "docs" / "index.md"
    linked = {index.parent / path for path, _ in LINK.findall(index.read_text())}
    assert set(PAGES[1:]) - linked == {index}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in LINK.findall(re.sub(r"(?s)```.*?```", "", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
