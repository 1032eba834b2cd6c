"""Rerun the seven tables of He and Way (2009), as Markdown with the paper's figures in brackets.

    python benches/paper_tables.py DATA [--scale 0.05]

Large files are sampled by reference sentence. C is chosen on DEV, or by cross-validation where a table has no DEV.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import click
import numpy as np
from markdown_table import print_table

from labdep_fast import Metric
from labdep_fast.learning.agreement import agreement
from labdep_fast.learning.baselines import baseline_scores
from labdep_fast.learning.judgements import Floats, Judgements
from labdep_fast.learning.reading import read_all
from labdep_fast.learning.svm.fitting import Svm
from labdep_fast.learning.validation import Learner, choose_cost
from labdep_fast.matching.columns import column_names
from labdep_fast.metric.features import Features
from labdep_fast.model.functions import Function, Kernel

PUBLISHED = json.loads(Path(__file__).with_name("paper_tables.json").read_text())
KERNELS = {"L": "linear", "P": "poly", "R": "rbf"}
BASELINES = {"BLEU-4": "BLEU", "BLEU-4s": "BLEU+1"}


@cache
def metric(partial: str) -> Metric:
    return Metric("lfg-f", partial=partial, progress=True)


@cache
def all_features(judgements: Judgements) -> Features:
    return metric("full").features(judgements.hypotheses, [judgements.references], "PR-HV")


def features(judgements: Judgements, columns: Sequence[str]) -> Floats:
    matrix, names = all_features(judgements)
    position = {name: index for index, name in enumerate(names)}
    padded = np.hstack([matrix, np.zeros((len(matrix), 1))])
    return padded[:, [position.get(column, -1) for column in columns]]


@cache
def untrained_scores(name: str, judgements: Judgements) -> Floats:
    if name == "LFG-F":
        return metric("half").segment_scores(judgements.hypotheses, [judgements.references])
    return baseline_scores(BASELINES[name], judgements.hypotheses, judgements.references)


@dataclass(frozen=True)
class Experiment:
    task: str
    training: Judgements
    dev: Judgements | None = None


Columns = Mapping[str, tuple[Experiment, Judgements, str]]


@cache
def trained(configuration: str, experiment: Experiment) -> tuple[list[str], Function]:
    """The columns and function of a configuration such as PR-HV-L."""
    feature_set, _, kernel = configuration.rpartition("-")
    matrix, names = all_features(experiment.training)
    matched = {name for name, used in zip(names, np.any(matrix, axis=0), strict=True) if used}
    types = sorted({name.partition(":")[2] for name in matched})
    columns = [column for column in column_names(feature_set, types) if column in matched]
    learner = Learner(experiment.task, Svm(kernel=Kernel(KERNELS[kernel])))
    rows, training, dev = features(experiment.training, columns), experiment.training, experiment.dev
    if dev is None:
        return columns, learner.fit(rows, training, learner.validate(rows, training, None, folds=3, seed=0).C)
    fit, dev_rows = cache(lambda C: learner.fit(rows, training, C)), features(dev, columns)
    best, _ = choose_cost(
        learner.candidates(rows, training), lambda C: agreement(dev, fit(C)(dev_rows), learner.measure)
    )
    return columns, fit(best)


def scores(name: str, experiment: Experiment, judgements: Judgements) -> Floats:
    if name in ("LFG-F", *BASELINES):
        return untrained_scores(name, judgements)
    columns, function = trained(name, experiment)
    return function(features(judgements, columns))


def show(number: int, columns: Columns) -> None:
    """`columns` maps each heading to its experiment, judgements and measure."""
    table = PUBLISHED[str(number)]
    click.echo(f"### Table {number}: {table['title']}\n")
    rows = [["", *columns]]
    for name, published in table["rows"].items():
        ours = [
            agreement(test, scores(name, experiment, test), measure) for experiment, test, measure in columns.values()
        ]
        cells = (f"{value:.3f} ({theirs:.3f})" for value, theirs in zip(ours, published, strict=True))
        rows.append([name, *cells])
    print_table(rows)


def ranking_columns(experiment: Experiment, tests: Mapping[str, Judgements]) -> Columns:
    measures = {"Cons.": "consistency", "Corr.": "spearman"}
    return {
        f"{label} {part}": (experiment, test, measures[label]) for part, test in tests.items() for label in measures
    }


def split(judgements: Judgements, parts: int) -> tuple[Judgements, Judgements]:
    """All but one in so many reference sentences, and those."""
    apart = (np.random.default_rng(0).permutation(judgements.sentence.max() + 1) % parts == 0)[judgements.sentence]
    return judgements.select(~apart), judgements.select(apart)


def without(judgements: Judgements, other: Judgements) -> Judgements:
    seen = set(other.references)
    return judgements.select(np.array([text not in seen for text in judgements.references])[judgements.item])


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--scale", default=1.0, show_default=True, help="Multiplies the size of every sample.")
def main(data: Path, scale: float) -> None:
    def load(pattern: str, items: int) -> Judgements:
        judgements = Judgements.join(read_all(sorted((data / "judgements").glob(f"{pattern}.tsv.gz"))))
        return judgements.sample(items * scale)

    dev, test = load("train/wmt13-rr/cs-en", 6_000), load("test/wmt14-rr/cs-en", 7_000)
    rankings, tests = load("train/wmt12-rr/[def][esr]-en", 15_000), {"DEV": dev, "TEST": test}
    few_rankings = rankings.sample(3_000 * scale)
    show(1, ranking_columns(Experiment("rank", few_rankings, dev), tests))
    show(2, ranking_columns(Experiment("rank", rankings, dev), tests))

    regressions, rated = {}, {}
    for quality in ("fluency", "adequacy"):
        training, held_out = split(load(f"train/wmt1[56]-{quality}/*-en", 6_000), 5)
        regressions[quality] = Experiment("regress", training, held_out)
        rated[quality] = {"DEV": held_out, "TEST": load(f"test/wmt17-{quality}/*-en", 4_000)}
    columns = {
        f"{quality.title()} {part}": (regressions[quality], rated[quality][part], "pearson")
        for part in ("DEV", "TEST")
        for quality in regressions
    }
    show(3, columns)
    show(4, columns)
    show(5, ranking_columns(regressions["adequacy"], tests))

    french, unseen_french = split(load("train/wmt13-rr/fr-en", 12_000), 2)
    other = without(load("train/wmt13-rr/[cde][se]-en", 10_000), french)
    show(6, ranking_columns(Experiment("rank", french), {"French": unseen_french, "Other": other}))
    news, unseen_news = split(load("train/wmt21-mqm/zh-en", 9_000), 2)
    talks = load("train/ted21-mqm/zh-en", 7_000)
    show(7, ranking_columns(Experiment("rank", news), {"News": unseen_news, "Talks": talks}))

    sets = {"1": few_rankings, "2": rankings, "1, 2, 5 DEV": dev, "1, 2, 5 TEST": test}
    sets |= {"3-5": regressions["adequacy"].training} | {
        f"3, 4 {part}": rows for part, rows in rated["adequacy"].items()
    }
    sets |= {
        "6": french,
        "6 French": unseen_french,
        "6 Other": other,
        "7": news,
        "7 News": unseen_news,
        "7 Talks": talks,
    }
    click.echo("Rows by table: " + "; ".join(f"{name}: {len(rows):,}" for name, rows in sets.items()))


if __name__ == "__main__":
    main()
