"""The table of docs/results/agreement.md, as Markdown. Choose nothing by it, but for its rows from `dev`."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import click
from markdown_table import print_table

from labdep_fast import LabdepWarning, Metric
from labdep_fast.cli.judgement_options import estimate_text, figure
from labdep_fast.learning.agreement import (
    Estimate,
    Estimates,
    RowScores,
    Scores,
    estimate_agreement,
    mean_over_files,
    pooled_system_pairs,
)
from labdep_fast.learning.baselines import CORPUS_CHRF, Baselines, chrf_of_counts
from labdep_fast.learning.judgements import Judgements
from labdep_fast.learning.reading import read_judgements
from labdep_fast.learning.system_measures import CorpusCounts

SETS = {
    "news and general MQM": ["test/wmt23-mqm/*", "test/wmt24-mqm/*"],
    "biomedical MQM": ["test/bio-mqm/*"],
    "WMT24 ESA": ["test/wmt24-esa/*"],
    "development sets": ["dev/wmt22-mqm/*", "dev/bio-mqm/*"],
    "WMT08": ["test/wmt08-rr/de-en.*"],
    "WMT14": ["test/wmt14-rr/*"],
}
POOLED = ["news and general MQM", "biomedical MQM"]
PARSED = dict.fromkeys(["syntactic", "lfg-f"], ("en", "de", "es", "fr")) | dict.fromkeys(["pr-hv-l", "r-h-l"], ("en",))
PEERS = ["BERTScore", "COMET-22", "MetricX", "XCOMET", "CometKiwi"]
OTHERS = ["BLEU", *PARSED, *PEERS]

metric = cache(Metric)


def all_scores(judged: Judgements, lang: str, model: str) -> dict[str, Scores]:
    metrics = {"default": metric(model)} | {name: metric(name, lang=lang) for name in PARSED if lang in PARSED[name]}
    surface = Baselines(judged.hypotheses, judged.references, lang)
    scores: dict[str, Scores] = {name: surface.scores(name) for name in ("chrF", "BLEU")}
    scores[CORPUS_CHRF] = CorpusCounts(surface.chrf_counts[judged.item], chrf_of_counts)
    scores |= {name: own.segment_scores(judged.hypotheses, [judged.references]) for name, own in metrics.items()}
    return scores | {name: RowScores(values) for name, values in judged.columns.items()}


def measured(paths: Sequence[Path], model: str) -> list[Estimates]:
    files = [read_judgements(path, numeric_columns=PEERS) for path in paths]
    scores = [all_scores(judged, path.name[3:5], model) for judged, path in zip(files, paths, strict=True)]
    return estimate_agreement(files, scores, ["pairwise", "system-pairwise"])


def row(label: str, found: Mapping[str, Estimate], baseline: str = "chrF") -> list[str]:
    gains = [figure((found[name] - found[baseline]).value, "pairwise", "+") if name in found else "" for name in OTHERS]
    ours = estimate_text(found["default"] - found[baseline], "pairwise", "+")
    return [label, figure(found[baseline].value, "pairwise"), ours, *gains]


def table(data: Path, model: str, splits: Sequence[str]) -> Iterator[list[str]]:
    yield ["Set", "chrF", "`default`", *(f"`{name}`" if name in PARSED else name for name in OTHERS)]
    estimates = {}
    for name, patterns in SETS.items():
        if patterns[0].startswith(tuple(splits)):
            paths = [path for pattern in patterns for path in sorted((data / "judgements").glob(pattern))]
            estimates[name] = measured(paths, model)
            for path, found in zip(paths, estimates[name], strict=True):
                yield row(f"{path.parent.name} {path.name[:5]}", found["pairwise"])
            if len(paths) > 1:
                yield row(f"**Mean, {name}**", mean_over_files(estimates[name])["pairwise"])
    if "test" in splits:
        for label, names in {"all test MQM": POOLED, POOLED[0]: POOLED[:1]}.items():
            pooled = pooled_system_pairs([file for name in names for file in estimates[name]])
            yield row(f"**{pooled['default'].pairs} pairs of systems, {label}**", pooled, CORPUS_CHRF)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-m", "--model", default="default", help="A model to measure in the place of `default`.")
@click.option("--dev", is_flag=True, help="Leave the test sets alone.")
def main(data: Path, model: str, dev: bool) -> None:
    warnings.filterwarnings("ignore", ".*are left out", LabdepWarning)  # rows that only the peers scored
    print_table(table(data, model, ["dev"] if dev else ["dev", "test"]))


if __name__ == "__main__":
    main()
