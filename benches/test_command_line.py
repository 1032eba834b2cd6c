"""Whole commands, start-up included, beside `sacrebleu -m chrf`. Options as for test_raw_text.py, and --large."""

import os
import subprocess
import sys
from bisect import bisect
from itertools import accumulate

import pytest
from workloads import distinct_lines, one_per_reference

LABDEP = sys.executable, "-m", "labdep_fast"
SACREBLEU = sys.executable, "-m", "sacrebleu"


def number(*command):
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


@pytest.fixture
def files(tmp_path, rows):
    """Writes a reference and a system file with so many different lines, and returns them as arguments."""

    def write(count):
        real = one_per_reference(rows)
        for side, name in enumerate(["system", "reference"]):
            lines = [row[side] for row in real]
            with open(tmp_path / name, "w", encoding="utf-8") as file:
                chosen = lines[:count] if count <= len(lines) else distinct_lines(lines, count)
                file.writelines(line + "\n" for line in chosen)
        return tmp_path / "reference", "-i", tmp_path / "system"

    return write


@pytest.mark.parametrize("lines", [1, 2000])
@pytest.mark.parametrize("model", ["lfg-f", "default"])
def test_score(race, files, model, lines):
    arguments = *files(lines), "-b"
    race(
        lambda: number(*LABDEP, "score", *arguments, "-m", model, "-j", "1"),
        lambda: number(*SACREBLEU, *arguments, "-m", "chrf"),
        items=lines,
        rounds=10 if lines == 1 else None,
    )


@pytest.mark.parametrize("layout", ["json", "text"])
def test_errors_against_score(race, files, layout):
    """The ratio should be 0.5 or more."""
    arguments = *files(20_000), "-j", "1", "-o", os.devnull
    race(
        lambda: subprocess.run([*LABDEP, "errors", *arguments, "-f", layout], check=True),
        lambda: subprocess.run([*LABDEP, "score", *arguments], check=True),
        items=20_000,
    )


@pytest.mark.parametrize("nbest", ["1", "50"])
def test_conllu_against_its_text(race, files, nbest):
    reference, _, system = files(2000)
    for path in reference, system:
        subprocess.run([*LABDEP, "parse", path, "-k", nbest, "-o", f"{path}.conllu"], check=True)

    def score(suffix):
        arguments = f"{reference}{suffix}", "-i", f"{system}{suffix}", "-m", "lfg-f", "-k", nbest, "-j", "1", "-b"
        return number(*LABDEP, "score", *arguments)

    race(lambda: score(".conllu"), lambda: score(""), items=2000)


@pytest.mark.parametrize("lines", [2000, pytest.param(20_000, marks=pytest.mark.large)])
@pytest.mark.parametrize("command", ["parse", "features", "score -m pr-hv-l", "score -m r-h-l"])
def test_other_commands(measure, files, command, lines):
    arguments = files(lines)
    measure([*LABDEP, *command.split(), *(arguments[:1] if command == "parse" else arguments), "-o", os.devnull], lines)


@pytest.mark.parametrize("characters", [100_000, 1_000_000])
def test_long_segment(measure, files, characters):
    """The first lines as one segment, with start-up."""
    reference, _, system = arguments = files(characters // 50)
    sides = [path.read_text().splitlines() for path in (reference, system)]
    count = min(bisect(list(accumulate(len(line) + 1 for line in side)), characters) for side in sides)
    for path, side in zip((reference, system), sides, strict=True):
        path.write_text(" ".join(side[:count]))
    measure([*LABDEP, "score", *arguments], characters)


def test_correlate(measure, data):
    measure([*LABDEP, "correlate", data / "judgements/dev/wmt22-mqm/zh-en.tsv.gz", "-j", "1"], 26_250)


@pytest.mark.parametrize("lines", [100_000, pytest.param(1_000_000, marks=pytest.mark.large)])
@pytest.mark.parametrize("command", ["score", "features", "errors"])
def test_streaming(measure, files, command, lines):
    measure([*LABDEP, command, *files(lines), "-o", os.devnull], lines)


@pytest.mark.parametrize("lines", [2000, pytest.param(20_000, marks=pytest.mark.large)])
@pytest.mark.parametrize("command", ["explain", "native-likeness", "correlate"])
def test_analysis_commands(measure, files, tmp_path, command, lines):
    reference, _, system = arguments = files(lines)
    if command == "native-likeness":
        arguments = tmp_path / "classifier", system
        diagnose = [*LABDEP, "diagnose", reference, system, "--save-classifier", arguments[0]]
        subprocess.run(diagnose, check=True, stdout=subprocess.DEVNULL)
    elif command == "correlate":
        # Two outputs for each reference, with scores that only have to differ.
        arguments = [tmp_path / "judged.tsv"]
        references, hypotheses = (path.read_text().split("\n")[:-1] for path in (reference, system))
        rows = (f"{references[row // 2]}\t{text}\t{row % 7}\n" for row, text in enumerate(hypotheses))
        arguments[0].write_text("reference\thypothesis\tscore\n" + "".join(rows))
    measure([*LABDEP, command, *arguments], lines)


@pytest.mark.parametrize("options", ["", "--html /dev/null", "-m default bleu chrf"])
def test_compare_twenty_systems(measure, files, tmp_path, options):
    reference, _, system = files(2000)
    outputs = distinct_lines(system.read_text("utf-8").split("\n")[:-1], 20 * 2000)
    paths = [tmp_path / f"system-{number}" for number in range(20)]
    for path in paths:
        path.write_text("".join(next(outputs) + "\n" for _ in range(2000)), "utf-8")
    measure([*LABDEP, "compare", reference, "-i", *paths, *options.split()], 20 * 2000)
