"""How often `compare` finds any difference between equal systems: `python benches/false_differences.py DATA`.

Real systems are made equal by shuffling each segment's outputs among them.
"""

import math
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from markdown_table import print_table

from labdep_fast import Metric, Score
from labdep_fast.comparing import compare
from labdep_fast.comparing.results import MeanResult
from labdep_fast.learning.significance import Scores
from labdep_fast.text.inputs import Corpus
from labdep_fast.text.table_inputs import read_table_inputs

SEGMENTS = 100
RUNS = {2: 10_000, 3: 2_000, 6: 2_000, 12: 1_000}  # two systems get no correction, and so come closest to the level


@dataclass
class Shuffled:
    """A metric that deals out known segment scores afresh in each comparison."""

    scores: Scores
    rng: np.random.Generator

    def results(self, corpus: Corpus) -> list[MeanResult]:
        return [MeanResult(Score.mean_of(row, "")) for row in self.rng.permuted(self.scores, axis=0)]


def false_share(scores: Scores, runs: int) -> str:
    metric, lines = Shuffled(scores, np.random.default_rng(0)), ["x"] * SEGMENTS
    systems = {str(place): lines for place in range(len(scores))}
    comparisons = (compare(metric, systems, [lines], resamples=1) for _ in range(runs))
    share = np.mean([each.p_values.min() < each.alpha for each in comparisons])
    return f"{100 * share:.1f}% ± {100 * math.sqrt(share * (1 - share) / runs):.1f}"


if __name__ == "__main__":
    corpus = read_table_inputs(Path(sys.argv[1]) / "judgements/dev/wmt22-mqm/zh-en.tsv.gz").load()
    references, metric = [stream[:SEGMENTS] for stream in corpus.references], Metric("lfg-f")
    scores = np.array([metric.segment_scores(lines[:SEGMENTS], references) for lines in corpus.systems.values()])
    shares = [false_share(scores[:systems], runs) for systems, runs in RUNS.items()]
    print_table([["Systems", *RUNS], ["Runs", *(f"{runs:,}" for runs in RUNS.values())], ["Any difference", *shares]])
