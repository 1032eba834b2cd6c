"""The main tables of docs/results/speed.md: speed_table.py DATA [PYTEST OPTION...]

Set LABDEP_SIMD=avx2 to time a CPU with AVX-512 as one without.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from markdown_table import print_table

FAST, CHRF, SENTENCE, COMMAND = "fastChrF", "sacreBLEU's chrF", "sacreBLEU's sentence chrF", "`sacrebleu -m chrf`"
# Each benchmark, with what it does and its peer.
RACES = {
    "test_distinct_strings.py::test_sentences": ("Every string different: English", FAST),
    "test_distinct_strings.py::test_language[German]": ("German", FAST),
    "test_distinct_strings.py::test_language[Russian]": ("Russian", FAST),
    "test_distinct_strings.py::test_language[Chinese]": ("Chinese", FAST),
    "test_distinct_strings.py::test_paragraphs": ("English paragraphs of six lines", FAST),
    "test_raw_text.py::test_all_rows[default]": ("14 systems sharing each reference", CHRF),
    "test_raw_text.py::test_sentence_score_loop[default]": ("A loop of `sentence_score`", SENTENCE),
    "test_tuning_speed.py::test_serve[sentence-chrf]": ("`serve` through pipes", SENTENCE),
    "test_tuning_speed.py::test_reward[sentence-chrf-shared]": ("`Reward`, batches of 8 on one reference", SENTENCE),
    "test_tuning_speed.py::test_reward[sentence-chrf-different]": ("`Reward`, batches of 8 references", SENTENCE),
    "test_command_line.py::test_score[default-2000]": ("`labdep score` on 2,000 lines, whole process", COMMAND),
    "test_command_line.py::test_score[default-1]": ("`labdep score` on one line", COMMAND),
    "test_tuning_speed.py::test_pairwise[variants]": ("`pairwise`, 256 × 256 variants of a sentence", FAST),
    "test_tuning_speed.py::test_pairwise[unrelated]": ("`pairwise`, 256 × 256 unrelated sentences", FAST),
    "test_tuning_speed.py::test_mbr[8]": ("`mbr` with 8 samples", FAST),
    "test_command_line.py::test_errors_against_score[json]": ("`labdep errors` on 20,000 lines", "`labdep score`"),
    "test_raw_text.py::test_every_reference_different[lfg-f]": ("`lfg-f`, 50 × 50 parses, strings different", CHRF),
    "test_command_line.py::test_correlate": ("`labdep correlate` with intervals, 26,250 rows", ""),
}
SIZES = {
    "test_command_line.py::test_streaming[score-100000]": "`labdep score`, 100,000 lines",
    "test_command_line.py::test_streaming[score-1000000]": "`labdep score`, a million lines",
    "test_command_line.py::test_streaming[features-1000000]": "`labdep features`, a million lines",
    "test_command_line.py::test_long_segment[100000]": "`labdep score`, one segment of 100,000 characters",
    "test_command_line.py::test_long_segment[1000000]": "`labdep score`, one segment of 1,000,000 characters",
}

Figures = dict[str, dict[str, float]]  # what each benchmark has reported


def run(names: Iterable[str], options: list[str]) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        output, paths = Path(folder, "figures.json"), [Path(__file__).parent / name for name in names]
        command = [sys.executable, "-m", "pytest", *paths, "-q", "--benchmark-quiet", f"--benchmark-json={output}"]
        subprocess.run([*command, *options], stdout=sys.stderr, check=True)
        found = json.loads(output.read_text())["benchmarks"]
    return {each["fullname"].rpartition("/")[2]: each["extra_info"] for each in found}


def race_table(found: Figures) -> Iterator[list[str]]:
    def cells(figures: dict[str, float]) -> list[str]:
        if "ratio" not in figures:
            return [f"{figures['per_second']:,.0f}", ""]
        return [f"{figures['ours_per_second']:,.0f}", f"{figures['ratio']:.2f}"]

    yield ["Work", "Peer", "Pairs a CPU second", "Multiple of the peer"]
    for name, labels in RACES.items():
        if name in found:
            yield [*labels, *cells(found[name])]


def size_table(found: Figures) -> Iterator[list[str]]:
    yield ["Work", "CPU seconds", "Peak MB"]
    for name, work in SIZES.items():
        if figures := found.get(name):
            yield [work, f"{figures['items'] / figures['per_second']:.2f}", f"{figures['peak_mb']:,.0f}"]


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    found = run([*RACES, *SIZES], [f"--data={sys.argv[1]}", "--large", *sys.argv[2:]])
    print_table(race_table(found))
    print_table(size_table(found))


if __name__ == "__main__":
    main()
