"""Rebuild the `syntactic` models, as is needed whenever a parser changes: syntactic_models.py DATA [LANG...]"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import english_edits
import numpy as np
from segment_split import half

from labdep_fast import Metric
from labdep_fast._util.files import DATA_FOLDER
from labdep_fast.learning.judgements import Floats, Judgements, Pairs
from labdep_fast.learning.preferences import weighted_pairs
from labdep_fast.learning.reading import read_judgements
from labdep_fast.learning.svm.fitting import Svm
from labdep_fast.matching.columns import column_names
from labdep_fast.model.functions import LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model

# Beside token vectors, P, R, `expected` and `words` gained under 0.05 points on validation data.
FEATURES = "soft,softdep,chars,facts,confidence,length"
# Each set's share of the loss, chosen by leaving one set out at a time. Most goes to sets that the English
# encoder has not seen, on which token vectors look no better than they are.
SHARES = {"wmt10-rr": 0.5, "wmt12-rr": 1.5, "wmt21-mqm": 0.3, "ted21-mqm": 0.3, "wmt22-da": 0.5}
# With one output a sentence, pairs run across sentences, which evens out the scale.
ACROSS_SENTENCES = {"wmt16-da": 0.5}
DAMAGE_SHARE = 0.012  # for each kind, and more for the hardest
HARD_DAMAGE = {"number changed": 4, "truncated": 4, "roles swapped": 8}
ITEMS_PER_FILE = 9000
PAIRS_PER_FILE = 10_000
C = 600.0
C_WITH_LESS_DATA = 60.0
CURVATURE = 3.0


@dataclass
class Examples:
    name: str
    features: Floats
    pairs: Pairs
    share: float


def training_files(data: Path, name: str, lang: str) -> Iterator[Judgements]:
    for path in sorted(data.glob(f"judgements/train/{name}/*-{lang}.tsv.gz")):
        judged = read_judgements(path)
        yield (judged if lang == "en" else half(judged, name, odd=False)).sample(ITEMS_PER_FILE)


def _pairs(judged: Judgements, across_sentences: bool) -> Pairs:
    rng = np.random.default_rng(1)
    if across_sentences:
        first, second = rng.integers(len(judged), size=(2, PAIRS_PER_FILE))
        gaps = np.minimum(judged.human[first] - judged.human[second], 1)
        return Pairs(judged.item[first[gaps > 0.25]], judged.item[second[gaps > 0.25]], gaps[gaps > 0.25])
    pairs = weighted_pairs(judged)
    kept = rng.permutation(len(pairs))[:PAIRS_PER_FILE]
    return Pairs(pairs.better[kept], pairs.worse[kept], pairs.counts[kept])


def judged_examples(data: Path, metric: Metric, features: str) -> Iterator[Examples]:
    for name, share in (SHARES | ACROSS_SENTENCES).items():
        files = list(training_files(data, name, metric.parser_lang))
        for judged in files:
            weight = share / len(files) if metric.parser_lang == "en" else 1.0
            matrix, _ = metric.features(judged.hypotheses, [judged.references], features)
            yield Examples(name, matrix, _pairs(judged, name in ACROSS_SENTENCES), weight)


def damage_examples(data: Path, metric: Metric, features: str) -> Iterator[Examples]:
    # Not the sets whose edits the encoder has seen.
    files = [judged for name in ("wmt12-rr", "wmt16-da", "wmt21-mqm") for judged in training_files(data, name, "en")]
    cases = english_edits.good_cases(files, metric, 500)
    for name, winners, losers, references in english_edits.trials(cases, 500):
        matrix, _ = metric.features(winners + losers, [2 * references], features)
        rows = np.arange(len(winners))
        yield Examples(
            name, matrix, Pairs(rows, rows + len(rows), np.ones(len(rows))), DAMAGE_SHARE * HARD_DAMAGE.get(name, 1)
        )


def gather(data: Path, metric: Metric, features: str) -> tuple[list[Examples], list[Examples]]:
    """Human judgements, and damaged outputs. The edits are English, and their features serve every language."""
    english = metric if metric.parser_lang == "en" else Metric("lfg-f", synonyms=False)
    return list(judged_examples(data, metric, features)), list(damage_examples(data, english, features))


def fit_weights(examples: Sequence[Examples], used: Sequence[bool] | None = None, cost: float = C) -> Floats:
    """A ranking SVM with no negative weight, so that making a similarity worse never raises the score."""
    starts = np.cumsum([0, *(len(part.features) for part in examples)])
    function = Svm(nonnegative=True).fit_ranking(
        np.concatenate([part.features for part in examples]) * (1 if used is None else np.array(used)),
        np.concatenate([part.pairs.better + start for part, start in zip(examples, starts, strict=False)]),
        np.concatenate([part.pairs.worse + start for part, start in zip(examples, starts, strict=False)]),
        cost,
        np.concatenate([part.pairs.counts / part.pairs.counts.sum() * part.share for part in examples]),
    )
    return function.weights


def curved_link(outputs: Floats, best: float) -> Link:
    """People's scores fall fastest with the first faults. On validation data this curve follows them best."""
    knots = np.linspace(0, best, 101)
    curved, curved_knots = (np.exp(CURVATURE * raw / best) for raw in (outputs, knots))
    return Link(knots, Link.spanning(curved, best=curved_knots[-1])(curved_knots))


def build(data: Path, lang: str) -> Model:
    metric = Metric("lfg-f", lang=lang, synonyms=False, progress=True)
    cost = C if metric.parser_lang == "en" else C_WITH_LESS_DATA
    judged, damaged = gather(data, metric, FEATURES)
    weights = fit_weights(judged + damaged, cost=cost)
    kept = weights > 1e-3 * weights.sum()  # the rest would cost time and change nothing
    function = LinearFunction(weights[kept])
    columns = np.array(column_names(FEATURES, []))[kept].tolist()
    outputs = function(np.concatenate([part.features[:, kept] for part in judged]))
    return Model(
        "syntactic",
        columns,
        function,
        curved_link(outputs, best=float(function(np.ones((1, kept.sum())))[0])),
        synonyms=False,
        parser_identity=metric.parser.identity,
        training={"task": "rank", "sets": sorted({part.name for part in judged}), "C": cost, "nonnegative": True},
    )


def rebuild(data: Path, lang: str) -> None:
    model, file = build(data, lang), f"syntactic.{lang}.model"
    model.save(DATA_FOLDER / file)
    click.echo(f"{file}: {dict(zip(model.columns, model.function.weights.round(2).tolist(), strict=True))}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("langs", nargs=-1)
def main(data: Path, langs: tuple[str, ...]) -> None:
    for lang in langs or ("en", "de", "es", "fr"):
        rebuild(data, lang)


if __name__ == "__main__":
    main()
