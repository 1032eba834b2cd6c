"""How often each conflict of meaning is found in real output, and what it does to agreement with people.

    python benches/conflict_costs.py judgements/dev/*/*.tsv.gz [-m MODEL]

A change is in points of pairwise accuracy, against the same model with no conflicts. Figures are means over the files.
"""

import argparse
from pathlib import Path

import numpy as np
from markdown_table import print_table
from numpy.typing import NDArray

from labdep_fast import Metric
from labdep_fast.encoder.layout import CONFLICTS
from labdep_fast.learning.agreement import agreement
from labdep_fast.learning.judgements import Judgements
from labdep_fast.learning.reading import read_judgements
from labdep_fast.model.functions import LinearFunction


def measure(metric: Metric, judged: Judgements) -> NDArray[np.float64]:
    """For each category and then for all: the share of outputs that have it, and the change."""
    function = metric.model.function
    assert isinstance(function, LinearFunction)
    matrix, names = metric.features(judged.hypotheses, [judged.references])
    terms = matrix * function.weights
    conflicts = terms[:, [list(names).index(f"meaning:{category}") for category in CONFLICTS]]
    wording = np.where([name.startswith("meaning:") for name in names], 0, terms).sum(1)
    without = agreement(judged, wording)
    columns = [*conflicts.T, conflicts.sum(1)]
    return np.array([[(own != 0).mean(), agreement(judged, wording + own) - without] for own in columns])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help="judgement files")
    parser.add_argument("-m", "--model", default="default")
    arguments = parser.parse_args()
    metric = Metric(arguments.model)
    means = np.mean([measure(metric, read_judgements(path)) for path in arguments.files], axis=0)
    rows = [
        [name, f"{share:.1%}", f"{100 * change:+z.2f}"]
        for name, (share, change) in zip([*CONFLICTS, "All"], means, strict=True)
    ]
    print_table([["Category", "Outputs that have it", "Change in accuracy"], *rows])


if __name__ == "__main__":
    main()
