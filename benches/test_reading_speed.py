"""Reading and cleaning, which every line passes through before it is scored."""

import subprocess
import sys
from unicodedata import normalize

import pytest

from labdep_fast.syntax.reading import read_inputs, read_segments
from labdep_fast.text.cleaning import clean


@pytest.mark.parametrize("name", ["en.txt", "fr.txt", "ja.txt", "more/ru.txt.gz", "more/ar.txt.gz", "more/hi.txt.gz"])
def test_cleaning(race, data, name):
    """Beside NFC alone, which is the least that any clean-up does."""
    lines = 20 * read_segments(data / "parallel/ntrex" / name)
    race(lambda: list(map(clean, lines)), lambda: [normalize("NFC", line) for line in lines], items=len(lines))


def test_aligned_files(race, data, tmp_path):
    """Both of our passes, beside Python's bare loop over the two files."""
    lines = 50 * read_segments(data / "parallel/ntrex/de.txt")
    (path := tmp_path / "lines").write_text("\n".join(lines), encoding="utf-8")

    def bare_loop():
        with path.open(encoding="utf-8") as first, path.open(encoding="utf-8") as second:
            return sum(1 for _ in zip(first, second, strict=True))

    race(lambda: sum(1 for _ in read_inputs([path], [path])), bare_loop, items=len(lines))


@pytest.mark.parametrize("option", ["lines", "table"])
def test_an_endless_line_is_refused(benchmark, report, option):
    """The whole command, with its memory capped at 1 GB."""
    arguments = "--table /dev/zero" if option == "table" else "/dev/zero -i /dev/zero"
    line = f"ulimit -v 1000000; exec '{sys.executable}' -m labdep_fast score {arguments}"
    result = benchmark.pedantic(subprocess.run, [line], {"shell": True, "capture_output": True, "text": True})
    assert "longer than the limit" in result.stderr
    report(seconds=benchmark.stats["min"])
