"""What Moses' tokeniser and lower-casing, applied to both sides, cost in pairwise accuracy.

python benches/tokenised_agreement.py DATA [--model MODEL] [--sentences N]
"""

import argparse
import functools
from pathlib import Path

import numpy as np
from markdown_table import print_table
from sacremoses import MosesTokenizer

from labdep_fast import Metric
from labdep_fast.learning.agreement import Estimates, estimate_agreement, mean_over_files
from labdep_fast.learning.judgements import Floats, Judgements
from labdep_fast.learning.reading import read_judgements

SETS = ["dev/wmt22-mqm", "dev/bio-mqm", "train/wmt13-rr"]  # the last is output like that of Moses


def sample(path: Path, sentences: int) -> Judgements:
    judgements = read_judgements(path)
    chosen = np.random.default_rng(0).permutation(np.unique(judgements.sentence))[:sentences]
    return judgements.select(np.isin(judgements.sentence, chosen))


def both_ways(metric: Metric, judgements: Judgements, lang: str) -> dict[str, Floats]:
    moses = MosesTokenizer(lang)
    tokenise = functools.cache(lambda text: moses.tokenize(text, return_str=True).lower())
    hypotheses, references = judgements.hypotheses, judgements.references
    return {
        "plain": metric.segment_scores(hypotheses, [references]),
        "tokenised": metric.segment_scores(map(tokenise, hypotheses), [list(map(tokenise, references))]),
    }


def table_row(name: str, estimates: Estimates) -> list[str]:
    plain, tokenised = estimates["pairwise"]["plain"], estimates["pairwise"]["tokenised"]
    change = tokenised - plain
    low, high = (100 * bound for bound in change.interval)  # type: ignore[union-attr]
    levels = (f"{100 * each.value:.1f}" for each in (plain, tokenised))
    return [name, *levels, f"{100 * change.value:+.2f} ({low:+.2f} to {high:+.2f})"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--sentences", type=int, default=500, help="references sampled from each file")
    arguments = parser.parse_args()
    metric = Metric(arguments.model)
    print(metric.signature)
    means = []
    for name in SETS:
        paths = sorted((arguments.data / "judgements" / name).glob("*.tsv.gz"))
        files = [sample(path, arguments.sentences) for path in paths]
        scores = [both_ways(metric, judged, path.name[3:5]) for judged, path in zip(files, paths, strict=True)]
        means.append(mean_over_files(estimate_agreement(files, scores, ["pairwise"])))
    header = ["Judgements", "Plain", "Tokenised, lower case", "Change (95% interval)"]
    print_table([header, *map(table_row, SETS, means), table_row("Mean", mean_over_files(means))])
