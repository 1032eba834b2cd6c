"""Whole commands, start-up included, beside `sacrebleu -m chrf`. Options as for test_raw_text.py, and --large."""

import os
import subprocess
import sys
import time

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
    )


def test_one_line_by_the_wall_clock(race, files):
    arguments = *files(1), "-b"
    race(
        lambda: number(*LABDEP, "score", *arguments),
        lambda: number(*SACREBLEU, *arguments),
        items=1,
        rounds=10,
        clock=time.perf_counter,
    )


@pytest.mark.parametrize("nbest", ["1", "50"])
@pytest.mark.parametrize("model", ["lfg-f", "default"])
def test_conllu_against_its_text(race, files, model, nbest):
    reference, _, system = files(2000)
    for path in reference, system:
        subprocess.run([*LABDEP, "parse", path, "-k", nbest, "-o", f"{path}.conllu"], check=True)

    def score(suffix):
        return number(
            *LABDEP,
            "score",
            f"{reference}{suffix}",
            "-i",
            f"{system}{suffix}",
            "-m",
            model,
            "-k",
            nbest,
            "-j",
            "1",
            "-b",
        )

    race(lambda: score(".conllu"), lambda: score(""), items=2000)


@pytest.mark.parametrize("lines", [2000, pytest.param(20_000, marks=pytest.mark.large)])
@pytest.mark.parametrize("command", ["parse", "features", "score -m pr-hv-l", "score -m r-h-l"])
def test_other_commands(measure, files, command, lines):
    arguments = files(lines)
    measure([*LABDEP, *command.split(), *(arguments[:1] if command == "parse" else arguments), "-o", os.devnull], lines)


@pytest.mark.large
@pytest.mark.parametrize("lines", [100_000, 1_000_000])
def test_streaming(measure, files, lines):
    measure([*LABDEP, "score", *files(lines)], lines)
