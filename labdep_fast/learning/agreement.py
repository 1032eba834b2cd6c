"""How well metrics agree with people, with bootstrap intervals. All metrics and files see the same resamples."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labdep_fast.errors import InputError
from labdep_fast.learning.judgements import Floats, Indices, Judgements, number_distinct
from labdep_fast.learning.segment_measures import SEGMENT_MEASURES, Statistic
from labdep_fast.learning.system_measures import CORPUS_MEASURES, CorpusCounts, soft_pairwise_accuracy

_RESAMPLES_AT_ONCE = 100

_ROW_MEASURES = {**SEGMENT_MEASURES, "soft-pairwise": soft_pairwise_accuracy}
MEASURES = (*SEGMENT_MEASURES, *CORPUS_MEASURES, "soft-pairwise")


@dataclass(frozen=True)
class RowScores:
    """A score for each row rather than each item, with NaN where the metric gave none."""

    values: Floats


Scores = ArrayLike | RowScores | CorpusCounts  # a plain array has a score for each item
_Rows = NDArray[np.bool_]


@dataclass(frozen=True)
class Estimate:
    """A value and its bootstrap replicates.

    The difference of two from one call has a paired interval, and is taken on the rows that both metrics scored.
    """

    value: float
    replicates: Floats
    metric: str = ""
    pairs: int = 0  # of systems, where the value is a share of those
    narrowed: Mapping[str, Estimate] = field(default_factory=dict, repr=False)  # to the rows of each metric with gaps

    def beside(self, metric: str) -> Estimate:
        """This estimate on the rows that another metric scored too."""
        return self.narrowed.get(metric, self)

    def __sub__(self, other: Estimate) -> Estimate:
        left, right = self.beside(other.metric), other.beside(self.metric)
        return Estimate(left.value - right.value, left.replicates - right.replicates)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The central 95%, or None without resamples or where so few sentences count that resamples miss them all."""
        finite = self.replicates[np.isfinite(self.replicates)]
        if len(finite) <= 0.99 * len(self.replicates):
            return None
        low, high = np.quantile(finite, [0.025, 0.975])
        return float(low), float(high)


Estimates = dict[str, dict[str, Estimate]]  # measure -> metric -> estimate


def agreement(judgements: Judgements, scores: ArrayLike, measure: str = "pairwise") -> float:
    """One measure of agreement for a score per item; NaN where these judgements do not define it."""
    [estimates] = estimate_agreement([judgements], [{"": scores}], [measure], resamples=0)
    return estimates[measure][""].value if estimates else np.nan


def estimate_agreement(
    files: Sequence[Judgements],
    scores: Sequence[Mapping[str, Scores]],
    measures: Sequence[str] = MEASURES,
    *,
    resamples: int = 1000,
    seed: int = 0,
) -> list[Estimates]:
    """For each file and its metrics' scores, every measure that is defined. Files share draws for shared references."""
    for measure in measures:
        if measure not in MEASURES:
            raise InputError(f"unknown measure {measure!r}: choose from {', '.join(MEASURES)}")
    draws = _Draws(number_distinct(reference for file in files for reference in file.references)[1], resamples, seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        return [_file_estimates(file, own, measures, draws) for file, own in zip(files, scores, strict=True)]


def mean_over_files(files: Sequence[Estimates]) -> Estimates:
    """The mean of each figure that every file has."""
    means: Estimates = {}
    for measure, metrics in files[0].items():
        for metric in metrics:
            if all(metric in file.get(measure, {}) for file in files):
                means.setdefault(measure, {})[metric] = _average([file[measure][metric] for file in files])
    return means


def pooled_system_pairs(files: Sequence[Estimates]) -> dict[str, Estimate]:
    """`system-pairwise` over all files that define it, with each pair of systems counting once."""
    defined = [file["system-pairwise"] for file in files if "system-pairwise" in file]
    metrics = [metric for first in defined[:1] for metric in first if all(metric in file for file in defined)]
    return {metric: _average([file[metric] for file in defined], by_pairs=True) for metric in metrics}


def _average(parts: Sequence[Estimate], by_pairs: bool = False) -> Estimate:
    pairs = [part.pairs for part in parts]
    figures = np.array([np.append(part.value, part.replicates) for part in parts])
    mean = np.average(figures, axis=0, weights=pairs if by_pairs and any(pairs) else None)
    others = {other for part in parts for other in part.narrowed}
    narrowed = {other: _average([part.beside(other) for part in parts], by_pairs) for other in others}
    return Estimate(float(mean[0]), mean[1:], parts[0].metric, sum(pairs), narrowed)


class _Draws:
    def __init__(self, references: Sequence[object], resamples: int, seed: int) -> None:
        self.numbers = {reference: number for number, reference in enumerate(references)}
        self.resamples, self.seed = resamples, seed

    def weights(self, judgements: Judgements) -> Iterator[Floats]:
        """How often each of these sentences is drawn: first once each, which gives the value, and then resamples."""
        wanted: Indices = np.array([self.numbers[reference] for reference in dict.fromkeys(judgements.references)])
        yield np.ones((1, len(wanted)))
        random, sentences = np.random.default_rng(self.seed), len(self.numbers)
        for start in range(0, self.resamples, _RESAMPLES_AT_ONCE):
            drawn = random.integers(sentences, size=(min(_RESAMPLES_AT_ONCE, self.resamples - start), sentences))
            yield np.array([np.bincount(draw, minlength=sentences)[wanted] for draw in drawn], dtype=np.float64)


def _file_estimates(file: Judgements, given: Mapping[str, Scores], measures: Sequence[str], draws: _Draws) -> Estimates:
    scores = {metric: _by_row(file, values) for metric, values in given.items()}
    scored = {
        metric: np.ones(len(file), dtype=np.bool_) if isinstance(values, CorpusCounts) else ~np.isnan(values)
        for metric, values in scores.items()
    }
    # Each metric is measured on its own rows, and on those that it shares with each other metric. Most are the same.
    subsets: dict[bytes, tuple[_Rows, set[str]]] = {}
    subset_of = {}
    for metric in scores:
        for other in scores:
            rows = scored[metric] & scored[other]
            key = subset_of[metric, other] = rows.tobytes()
            subsets.setdefault(key, (rows, set()))[1].add(metric)
    found = {
        key: _subset_estimates(file, rows, {metric: scores[metric] for metric in metrics}, measures, draws)
        for key, (rows, metrics) in subsets.items()
    }
    undefined = Estimate(np.nan, np.full(draws.resamples, np.nan))
    estimates: Estimates = {}
    for measure in measures:
        for metric in scores:
            own = subset_of[metric, metric]
            if (measure, metric) in found[own]:
                narrowed = {
                    other: found[subset_of[metric, other]].get((measure, metric), undefined)
                    for other in scores
                    if subset_of[metric, other] != own
                }
                estimates.setdefault(measure, {})[metric] = replace(found[own][measure, metric], narrowed=narrowed)
    return estimates


def _by_row(judgements: Judgements, scores: Scores) -> Floats | CorpusCounts:
    if isinstance(scores, RowScores):
        return scores.values
    if isinstance(scores, CorpusCounts):
        return scores
    values = np.asarray(scores, dtype=np.float64)
    if values.shape != (len(judgements.references),) or not np.isfinite(values).all():
        raise InputError(f"expected a finite score for each of {len(judgements.references)} items: got {values.shape}")
    return values[judgements.item]


def _subset_estimates(
    file: Judgements, rows: _Rows, scores: Mapping[str, Floats | CorpusCounts], measures: Sequence[str], draws: _Draws
) -> dict[tuple[str, str], Estimate]:
    if not rows.any():
        return {}
    judgements = file if rows.all() else file.select(rows)
    statistics = {
        (measure, metric): statistic
        for measure in measures
        for metric, values in scores.items()
        if (statistic := _statistic(judgements, values, rows, measure)) is not None
    }
    blocks: dict[tuple[str, str], list[Floats]] = {key: [] for key in statistics}
    for weights in draws.weights(judgements):
        for key, statistic in statistics.items():
            blocks[key].append(statistic.evaluate(weights))
    return {
        key: Estimate(float(parts[0][0]), np.concatenate(parts)[1:], key[1], statistics[key].pairs)
        for key, parts in blocks.items()
        if np.isfinite(parts[0][0])
    }


def _statistic(judgements: Judgements, scores: Floats | CorpusCounts, rows: _Rows, measure: str) -> Statistic | None:
    if measure in _ROW_MEASURES:
        return None if isinstance(scores, CorpusCounts) else _ROW_MEASURES[measure](judgements, scores[rows])
    counts = scores if isinstance(scores, CorpusCounts) else CorpusCounts.mean_of(scores)
    return CORPUS_MEASURES[measure](judgements, replace(counts, counts=counts.counts[rows]))
