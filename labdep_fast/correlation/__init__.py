"""Measuring models against human judgements, beside BLEU and chrF."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labdep_fast._util.progress import progress_bar
from labdep_fast.correlation.reliance import Reliance, measure_reliance
from labdep_fast.errors import InputError
from labdep_fast.learning.agreement import MEASURES, Estimates, estimate_agreement, mean_over_files
from labdep_fast.learning.baselines import BASELINES, baseline_scores
from labdep_fast.learning.judgements import Floats, Judgements, number_distinct
from labdep_fast.learning.reading import JudgementFiles, read_all
from labdep_fast.metric import Metric
from labdep_fast.syntax.segment import ParsedSegment

_CHUNK_ITEMS = 4_096
_RELIANCE_ITEMS = {True: 20_000, False: 2_000}  # by whether the model is linear: it is scored once for each type


@dataclass(frozen=True)
class Correlation:
    files: list[Judgements]
    estimates: list[Estimates]  # for each file: [measure][metric]
    mean: Estimates  # over the files
    signatures: dict[str, str]


def correlate(
    files: JudgementFiles,
    metrics: Sequence[Metric],
    *,
    baselines: Sequence[str] = BASELINES,
    measures: Sequence[str] = MEASURES,
    resamples: int = 1000,
    seed: int = 0,
) -> Correlation:
    """Agreement of each metric and baseline. Subtracting one Estimate from another gives a paired interval."""
    parts = read_all(files)
    if not metrics:
        raise InputError("name at least one metric")
    for part in parts:
        metrics[0].check_language(part.references)
    keys = (key for part in parts for key in zip(part.hypotheses, part.references, strict=True))
    positions, items = number_distinct(keys)
    hypotheses, references = [hypothesis for hypothesis, _ in items], [reference for _, reference in items]
    labels = metric_labels(metrics)
    scores = dict(zip(labels, _metric_scores(metrics, hypotheses, references), strict=True))
    for name in baselines:
        scores[name] = baseline_scores(name, hypotheses, references, metrics[0].lang, metrics[0].progress)
    own_positions = np.split(positions, np.cumsum([len(part.references) for part in parts])[:-1])
    by_file = [{name: values[own] for name, values in scores.items()} for own in own_positions]
    estimates = estimate_agreement(parts, by_file, measures, resamples=resamples, seed=seed)
    signatures = {label: metric.signature for label, metric in zip(labels, metrics, strict=True)}
    return Correlation(parts, estimates, mean_over_files(estimates), signatures)


def metric_labels(metrics: Sequence[Metric]) -> list[str]:
    """Each model's name, with its position where that name is taken."""
    names = [metric.model.name for metric in metrics]
    taken = [*names, *BASELINES]
    return [name if taken.count(name) == 1 else f"{name}#{number}" for number, name in enumerate(names, 1)]


def _metric_scores(metrics: Sequence[Metric], hypotheses: list[str], references: list[str]) -> Floats:
    """Metrics with the same parser and K share the parses of each chunk."""
    scores = np.empty((len(metrics), len(hypotheses)))
    order = np.argsort(number_distinct(references)[0], kind="stable")
    with progress_bar(len(order), metrics[0].progress) as bar:
        for start in range(0, len(order), _CHUNK_ITEMS):
            chunk = order[start : start + _CHUNK_ITEMS].tolist()
            positions, texts = number_distinct(side[index] for side in (hypotheses, references) for index in chunk)
            parses: dict[tuple[str, int], list[ParsedSegment]] = {}
            for metric, own_scores in zip(metrics, scores, strict=True):
                key = metric.parser.identity, metric.nbest
                parses[key] = metric.parse(parses.get(key, texts), cache=False)
                sides = [parses[key][position] for position in positions]
                own_scores[chunk] = metric.row_scores(sides[: len(chunk)], [[side] for side in sides[len(chunk) :]])
            bar.update(len(chunk))
    return scores


def type_reliance(files: JudgementFiles, metric: Metric, seed: int = 0) -> tuple[str, list[Reliance]]:
    """The measure of agreement used, and how far the metric's model relies on each type. Large files are sampled."""
    if not metric.model.trained:
        raise InputError(f"{metric.model.name} counts every type alike")
    judgements = Judgements.join(read_all(files))
    judgements = judgements.sample(_RELIANCE_ITEMS[metric.model.function.kernel.name == "linear"], seed)
    features = metric.features(judgements.hypotheses, [judgements.references]).matrix
    measure = "pairwise" if 10 * len(judgements.pairs) > len(judgements) or judgements.ranked else "pearson"
    return measure, measure_reliance(metric.model, features, judgements, measure)
