"""Runs every `python` and `console` block of the README and the docs, page by page, beside a copy of examples/."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(python|console)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# A command runs on over lines that end in a backslash, and what follows it is its output.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)")


def blocks(page):
    text = page.read_text()
    for match in BLOCK.finditer(text):
        indent, language, code = match.groups()
        yield language, re.sub(f"(?m)^{indent}", "", code), text.count("\n", 0, match.start(3))


def outline(output):
    """The words of some output. Numbers and hashes may differ between CPUs, and are pinned elsewhere."""
    return re.sub(r"@[0-9a-f]+|-?\d[\d.,]*(e-?\d+)?", "0", " ".join(output.split()))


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


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page))], ids=lambda page: page.name)
def test_examples_run(page, folder):
    """Output that a page shows must be what the command prints, but for its numbers and what `...` leaves out."""
    namespace = {"__name__": "example"}
    for language, code, lines_before in blocks(page):
        if language == "python":
            exec(compile("\n" * lines_before + code, page, "exec"), namespace)
            continue
        assert code.startswith("$ "), f"{page.name}, line {lines_before + 1}: a console block starts with a command"
        for command, shown in COMMAND.findall(code):
            result = subprocess.run(["bash", "-o", "pipefail", "-c", command], input="", capture_output=True, text=True)
            assert result.returncode in (0, 141), f"{command}\n{result.stderr}"  # 141: the output went to `head`
            pattern = ".*".join(re.escape(outline(part)) for part in shown.split("..."))
            assert re.search(pattern, outline(result.stderr + result.stdout)), f"{command}\n{result.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in LINK.findall(re.sub(r"(?s)```.*?```", "", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
