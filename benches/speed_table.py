"""The default model's speed on each kind of work, as one table: speed_table.py DATA [--large] [PYTEST OPTION...]

It runs the benchmarks that it lists, each beside its peer. Set LABDEP_SIMD=avx2 for a CPU without AVX-512.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from markdown_table import print_table

FAST, CHRF, SENTENCE, COMMAND = "fastChrF", "sacreBLEU's chrF", "sacreBLEU's sentence chrF", "`sacrebleu -m chrf`"
# Each benchmark, with what it does and its peer.
ROWS = {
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
    "test_raw_text.py::test_every_reference_different[lfg-f]": (
        "`lfg-f`, 50 × 50 parses, every string different",
        CHRF,
    ),
    "test_command_line.py::test_correlate": ("`labdep correlate` with intervals, 26,250 rows", ""),
    "test_command_line.py::test_long_segment[100000]": ("A segment of 100,000 characters (counted in characters)", ""),
    "test_command_line.py::test_long_segment[1000000]": ("A segment of 1,000,000 characters", ""),
    "test_command_line.py::test_streaming[score-100000]": ("`labdep score` on 100,000 lines", ""),
    "test_command_line.py::test_streaming[features-100000]": ("`labdep features` on 100,000 lines", ""),
    "test_command_line.py::test_streaming[score-1000000]": ("`labdep score` on a million lines", ""),
    "test_command_line.py::test_streaming[features-1000000]": ("`labdep features` on a million lines", ""),
}


class Figures:
    """A pytest plugin that keeps what each benchmark has reported."""

    def __init__(self) -> None:
        self.found: dict[str, dict[str, Any]] = {}

    def pytest_runtest_makereport(self, item: Any, call: pytest.CallInfo[None]) -> None:
        if call.when == "call" and call.excinfo is None:
            self.found[f"{item.path.name}::{item.name}"] = item.funcargs["benchmark"].extra_info

    def table(self) -> Iterator[list[str]]:
        yield ["Work", "Items a CPU second", "Peer", "Multiple of its speed", "Peak MB"]
        for name, (work, peer) in ROWS.items():
            if (figures := self.found.get(name)) is None:
                yield [work, "not run", peer, "", ""]
            elif peer:
                yield [work, f"{figures['ours_per_second']:,.0f}", peer, f"{figures['ratio']:.2f}", ""]
            else:
                yield [work, f"{figures['per_second']:,.0f}", "", "", f"{figures['peak_mb']:,.0f}"]


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    figures, benchmarks = Figures(), [str(Path(__file__).parent / name) for name in ROWS]
    status = pytest.main([*benchmarks, "-q", "--benchmark-quiet", f"--data={sys.argv[1]}", *sys.argv[2:]], [figures])
    print_table(figures.table())
    return status


if __name__ == "__main__":
    sys.exit(main())
