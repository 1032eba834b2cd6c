"""What tuning gains on real Moses lists, on the tuned sentences and on held-out ones.

python benches/tuning_gains.py DATA [--model MODEL]
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from markdown_table import print_table
from numpy.typing import NDArray

from labdep_fast import Metric, tuning
from labdep_fast.tuning.weights import decoder_weights

LISTS = {
    "Europarl, 100 sentences × 100": ("moses-europarl-100", "reference.lc.txt"),
    "Five decoder runs merged, 10 sentences": ("moses-regression-5-iterations", "reference.txt"),
}
OPTIMISERS: dict[str, Callable[..., tuning.Optimum]] = {"MERT": tuning.tune_mert, "MIRA": tuning.tune_mira}
SPLITS = 20


def held_out_gains(
    optimise: Callable[..., tuning.Optimum],
    nbest: tuning.NbestList,
    scores: NDArray[np.float64],
    initial: NDArray[np.float64],
) -> Iterator[float]:
    """Tune on a random half of the sentences, and compare with the first choices on the other half."""
    for split in range(SPLITS):
        order = np.random.default_rng(split).permutation(nbest.sentences)
        tuned, held_out = np.array_split(order, 2)
        rows = np.isin(nbest.ids, tuned)
        weights = optimise(nbest.features[rows], scores[rows], nbest.ids[rows], initial=initial, seed=split).weights
        chosen = tuning.rerank(nbest.features, nbest.ids, weights)
        yield (scores[chosen] - scores[nbest.first_choices])[held_out].mean()


def table_rows(metric: Metric, folder: Path, reference: str) -> Iterator[list[str]]:
    nbest = tuning.read_nbest(sorted(folder.glob("*nbest.txt")))
    tuning_set = tuning.TuningSet(metric, tuning.read_references([folder / reference]))
    scores, initial = tuning_set.scores(nbest.ids, nbest.texts), decoder_weights(nbest)

    def row(name: str, rows: NDArray[np.int64], held_out: str = "") -> list[str]:
        found = tuning_set.quality([nbest.texts[row] for row in rows], scores[rows])
        figures = (f"{figure:.1f}" for figure in (found.score, found.bleu, found.chrf))
        return [name, *figures, f"{found.length_ratio:.2f}", held_out]

    yield row("The decoder's first", nbest.first_choices)
    for name, optimise in OPTIMISERS.items():
        gains = np.array(list(held_out_gains(optimise, nbest, scores, initial)))
        rows = optimise(nbest.features, scores, nbest.ids, initial=initial).rows
        yield row(name, rows, f"{gains.mean():+.1f} ({(gains > 0).sum()})")
    yield row("The best-scoring", tuning.rerank(scores[:, None], nbest.ids, [1]))
    yield row("The longest", tuning.rerank([[len(text.split())] for text in nbest.texts], nbest.ids, [1]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    metric = Metric(arguments.model)
    print(metric.signature)
    table = [["List", "Choice", "Score", "BLEU", "chrF", "Length ratio", "Held-out gain (splits that gain)"]]
    for title, (folder, reference) in LISTS.items():
        rows = table_rows(metric, arguments.data / "nbest" / folder, reference)
        table += [["" if place else title, *cells] for place, cells in enumerate(rows)]
    print_table(table)
