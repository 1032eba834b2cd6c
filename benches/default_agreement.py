"""The figures of docs/results/agreement.md, as Markdown: default_agreement.py DATA [TABLE...]

All are measured on the test sets, so nothing may be chosen by them.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from markdown_table import print_table

from labdep_fast import Metric
from labdep_fast.cli.judgement_options import estimate_text, figure
from labdep_fast.learning.agreement import estimate_agreement, mean_over_files
from labdep_fast.learning.baselines import baseline_scores
from labdep_fast.learning.judgements import Floats, Judgements
from labdep_fast.learning.reading import read_judgements
from labdep_fast.matching.columns import column_group, column_names

sys.path.insert(0, str(Path(__file__).parent / "recipes"))
import english_edits
import syntactic_models
from segment_split import kept_for_testing

Row = list[str]
Scores = dict[str, list[Floats]]  # for each metric, an array for each file

ENGLISH = {
    "wmt08-rr de-en": ("wmt08-rr/de-en.*", "pairwise"),
    "wmt14-rr": ("wmt14-rr/*-en.*", "pairwise"),
    "wmt22-mqm zh-en": ("wmt22-mqm/zh-en.*", "pairwise"),
    "wmt17-da": ("wmt17-da/*-en.*", "pearson"),
}
UNUSED = ["P", "R", "expected", "words"]
WITHOUT = {
    "`softdep`": ["softdep"],
    "all syntax": ["softdep", "confidence"],
    "token vectors": ["soft", "softdep"],
    "`chars`": ["chars"],
    "`facts`": ["facts"],
    "`confidence`": ["confidence"],
    "`length`": ["length"],
}


@cache
def held_out(data: Path, pattern: str) -> list[Judgements]:
    return [read_judgements(path) for path in sorted((data / "judgements" / "test").glob(pattern))]


def scored(files: list[Judgements], metric: Metric | str) -> list[Floats]:
    if isinstance(metric, str):
        return [baseline_scores(metric, judged.hypotheses, judged.references) for judged in files]
    return [metric.segment_scores(judged.hypotheses, [judged.references]) for judged in files]


def column(files: list[Judgements], scores: Scores, measure: str, contrasts: Iterable[tuple[str, str]]) -> Row:
    by_file = [dict(zip(scores, arrays, strict=True)) for arrays in zip(*scores.values(), strict=True)]
    mean = mean_over_files(estimate_agreement(files, by_file, [measure]))[measure]
    gains = [estimate_text(mean[ours] - mean[other], measure, "+") for ours, other in contrasts]
    return [*(figure(mean[name].value, measure) for name in scores), *gains]


def compared(tests: dict[str, tuple[list[Judgements], str, dict[str, Metric | str]]]) -> Iterator[Row]:
    columns = []
    for files, measure, metrics in tests.values():
        scores = {name: scored(files, metric) for name, metric in metrics.items()}
        columns.append(column(files, scores, measure, [("`default`", "chrF")]))
    yield ["", *tests]
    yield from map(list, zip([*metrics, "`default` less chrF"], *columns, strict=True))


def headline(data: Path, more: dict[str, Metric | str] | None = None) -> Iterator[Row]:
    metrics = {"chrF": "chrF", **(more or {}), "`default`": Metric()}
    return compared({name: (held_out(data, pattern), measure, metrics) for name, (pattern, measure) in ENGLISH.items()})


def models(data: Path) -> Iterator[Row]:
    more: dict[str, Metric | str] = {"BLEU": "BLEU", "Add-one BLEU": "BLEU+1"}
    more |= {f"`{name}`": Metric(name) for name in ("lfg-f", "pr-hv-l", "r-h-l", "syntactic")}
    more |= {f"`{name}`, K = {k}": Metric(name, nbest=k) for name in ("lfg-f", "syntactic") for k in (1, 10)}
    return headline(data, more)


def languages(data: Path) -> Iterator[Row]:
    def test(files: list[Judgements], lang: str) -> tuple[list[Judgements], str, dict[str, Metric | str]]:
        metrics = {f"`{name}`": Metric(name, lang=lang) for name in ("lfg-f", "syntactic", "default")}
        return files, "pairwise", {"chrF": "chrF", **metrics}

    tests = {"wmt22-mqm en-de": test(held_out(data, "wmt22-mqm/en-de.*"), "de")}
    for lang in ("de", "es", "fr"):
        judged = read_judgements(data / f"judgements/train/wmt12-rr/en-{lang}.tsv.gz")
        tests[f"wmt12-rr en-{lang}"] = test([judged.select(kept_for_testing(judged))], lang)
    return compared(tests)


def ablation(data: Path) -> Iterator[Row]:
    """Each row's SVM is fitted anew, on the same encoder."""
    metric, features = Metric("lfg-f"), ",".join([syntactic_models.FEATURES, *UNUSED])
    examples = [part for parts in syntactic_models.gather(data, metric, features) for part in parts]
    groups = [column_group(name) for name in column_names(features, [])]
    changes = {f"Without {name}": left_out + UNUSED for name, left_out in WITHOUT.items()}
    changes["With P, R, `expected` and `words`"] = []
    weights = {
        name: syntactic_models.fit_weights(examples, [group not in left_out for group in groups])
        for name, left_out in {"all": UNUSED, **changes}.items()
    }
    columns = []
    for pattern, measure in ENGLISH.values():
        files = held_out(data, pattern)
        matrices = [metric.features(judged.hypotheses, [judged.references], features)[0] for judged in files]
        scores = {name: [matrix @ vector for matrix in matrices] for name, vector in weights.items()}
        columns.append(column(files, scores, measure, [(name, "all") for name in changes])[len(scores) :])
    yield ["", *ENGLISH]
    yield from map(list, zip(changes, *columns, strict=True))


def robustness(data: Path) -> Iterator[Row]:
    files = [judged for pattern, _ in ENGLISH.values() for judged in held_out(data, pattern)]
    metric = Metric()
    yield ["", "Cases", "`default`", "chrF"]
    cases = english_edits.good_cases(files, Metric("lfg-f"), 1000)
    for name, winners, losers, references in english_edits.trials(cases, 2000):
        ours = [metric.segment_scores(texts, [references]) for texts in (winners, losers)]
        chrf = [baseline_scores("chrF", texts, references) for texts in (winners, losers)]
        yield [name.capitalize(), f"{len(winners):,}", *(f"{100 * np.mean(a > b):.1f}" for a, b in (ours, chrf))]


def main() -> None:
    tables = {table.__name__: table for table in (headline, models, languages, ablation, robustness)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(tables)}")
    args = parser.parse_args()
    for name in args.tables or list(tables)[1:]:
        print_table(tables[name](args.data))


if __name__ == "__main__":
    main()
