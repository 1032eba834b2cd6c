"""How well a metric agrees with people, with bootstrap intervals.

Every measure is a function of a few sums over reference sentences. A resample only weights those sums,
so a thousand resamples cost one matrix product, and all metrics see the same ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from labdep_fast.errors import InputError
from labdep_fast.learning.judgements import Floats, Indices, Judgements, number_distinct

_RESAMPLES_AT_ONCE = 100
_MAX_SYSTEMS = 200


@dataclass(frozen=True)
class _Statistic:
    sums: Floats  # [sentences, k]
    finish: Callable[[Floats], Floats]  # [resamples, k] -> [resamples]


def _sums(sentence: Indices, judgements: Judgements, *terms: ArrayLike) -> Floats:
    count = judgements.sentence.max() + 1
    return np.stack([np.bincount(sentence, np.asarray(term, dtype=np.float64), count) for term in terms], axis=1)


def _share(sentence: Indices, judgements: Judgements, credit: ArrayLike, weight: ArrayLike) -> _Statistic | None:
    if not np.any(weight):
        return None
    sums = _sums(sentence, judgements, np.multiply(credit, weight), weight)
    return _Statistic(sums, lambda totals: totals[:, 0] / totals[:, 1])


def _pairwise_accuracy(judgements: Judgements, scores: Floats) -> _Statistic | None:
    pairs = judgements.pairs
    sentence = np.empty(len(scores), dtype=np.intp)
    sentence[judgements.item] = judgements.sentence
    credit = (np.sign(scores[pairs.better] - scores[pairs.worse]) + 1) / 2
    return _share(sentence[pairs.better], judgements, credit, pairs.counts)


def _differences(judgements: Judgements, scores: Floats) -> tuple[Indices, Floats, Floats]:
    """For each comparison: its first row, and that row's lead according to people and to the metric."""
    first, second = judgements.comparisons
    rows = scores[judgements.item]
    return first, judgements.human[first] - judgements.human[second], rows[first] - rows[second]


def _consistency(judgements: Judgements, scores: Floats) -> _Statistic | None:
    first, human, metric = _differences(judgements, scores)
    return _share(judgements.sentence[first], judgements, metric > 0, human > 0)


def _tie_calibrated_accuracy(judgements: Judgements, scores: Floats) -> _Statistic | None:
    """Deutsch et al. (2023), with each group counting equally. Resamples keep the threshold of the whole file."""
    first, human, metric = _differences(judgements, scores)
    if not len(first):
        return None
    weight = 1 / np.bincount(judgements.group[first])[judgements.group[first]]
    right_if_tied, right_if_not = human == 0, (human > 0) & (metric > 0)
    thresholds, step = np.unique(np.append(np.abs(metric), 0), return_inverse=True)
    gains = np.bincount(step[:-1], weight * right_if_tied - weight * right_if_not, len(thresholds))
    tied = np.abs(metric) <= thresholds[np.cumsum(gains).argmax()]
    return _share(judgements.sentence[first], judgements, np.where(tied, right_if_tied, right_if_not), weight)


def _mean_spearman(judgements: Judgements, scores: Floats) -> _Statistic | None:
    """A group that people tied throughout is left out, and one that only the metric tied counts 0."""
    first, second = judgements.comparisons
    _, human, metric = _differences(judgements, scores)
    # Wins less losses is a row's average rank, centred and doubled.
    x, y = (
        np.bincount(first, np.sign(lead), len(judgements)) - np.bincount(second, np.sign(lead), len(judgements))
        for lead in (human, metric)
    )
    xx, xy, yy = (np.bincount(judgements.group, term) for term in (x * x, x * y, y * y))
    sentence = np.empty(len(xx), dtype=np.intp)
    sentence[judgements.group] = judgements.sentence
    return _share(sentence, judgements, xy / np.sqrt(np.maximum(xx * yy, 1)), xx > 0)


def _correlation(totals: Floats) -> Floats:
    count, x, y, xx, xy, yy = totals.T
    return (count * xy - x * y) / np.sqrt((count * xx - x * x) * (count * yy - y * y))


def _pearson(judgements: Judgements, scores: Floats) -> _Statistic | None:
    x, y = judgements.human, scores[judgements.item]
    if judgements.ranked or not np.ptp(x) or not np.ptp(y):
        return None
    x, y = x - x.mean(), y - y.mean()
    return _Statistic(_sums(judgements.sentence, judgements, np.ones_like(x), x, y, x * x, x * y, y * y), _correlation)


def _tau(totals: Floats) -> Floats:
    return totals[:, 0] / np.sqrt(totals[:, 1] * totals[:, 2])


def _kendall(judgements: Judgements, scores: Floats) -> _Statistic | None:
    """Tau-b: over the comparisons within rankings, or over every two rows where there are scores."""
    if judgements.ranked:
        first, human, metric = _differences(judgements, scores)
        terms = np.sign(human) * np.sign(metric), human != 0, metric != 0
        return _Statistic(_sums(judgements.sentence[first], judgements, *terms), _tau)
    x, y = (np.unique(values, return_inverse=True)[1] for values in (judgements.human, scores[judgements.item]))
    untied = [len(ranks) - np.bincount(ranks)[ranks] for ranks in (x, y)]
    sums = _sums(judgements.sentence, judgements, _concordance(x, y), *untied)
    whole = sums.sum(axis=0, keepdims=True)
    # A resample weights both rows of a pair and the sums weight one, so to first order it moves tau twice as far.
    return _Statistic(sums, lambda totals: np.clip(2 * _tau(totals) - _tau(whole), -1, 1))


def _concordance(x: Indices, y: Indices) -> Indices:
    """For each row, its concordant less its discordant pairs. A pair is counted at the top bit where its x differ."""
    span = y.max() + 1
    balance = np.zeros(len(x), dtype=np.intp)
    for bit in range(int(x.max()).bit_length()):
        prefix = x >> bit
        keys = np.sort(prefix * span + y)
        rival = (prefix ^ 1) * span
        start, below, above, end = (np.searchsorted(keys, rival + offset) for offset in (0, y, y + 1, span))
        balance += np.where(prefix & 1, 1, -1) * ((below - start) - (end - above))
    return balance


def _system_level(
    judgements: Judgements, scores: Floats, compare: Callable[[Floats, Floats], Floats]
) -> _Statistic | None:
    """People give a system its mean score, or its share of wins in rankings. A metric gives it its mean score."""
    systems = judgements.system.max() + 1
    if not 3 <= systems <= _MAX_SYSTEMS:
        return None
    human, weight = judgements.human, np.ones(len(judgements))
    if judgements.ranked:
        first, second = judgements.comparisons
        decided = human[first] > human[second]
        human = np.bincount(first, decided, len(judgements)).astype(np.float64)
        weight = human + np.bincount(second, decided, len(judgements))
    cell, sentences = judgements.sentence * systems + judgements.system, judgements.sentence.max() + 1
    terms = human, weight, scores[judgements.item], np.ones(len(judgements))
    sums = np.hstack([np.bincount(cell, term, sentences * systems).reshape(sentences, systems) for term in terms])

    def finish(totals: Floats) -> Floats:
        people, judged, metric, rows = np.split(totals, 4, axis=1)
        return compare(people / judged, metric / rows)

    return _Statistic(sums.astype(np.float64), finish)


def _pearson_across(x: Floats, y: Floats) -> Floats:
    present = np.isfinite(x + y)  # a resample may miss a system
    x, y = np.where(present, x, 0), np.where(present, y, 0)
    return _correlation(np.stack([term.sum(axis=1) for term in (present, x, y, x * x, x * y, y * y)], axis=1))


def _accuracy_across(x: Floats, y: Floats) -> Floats:
    first, second = np.triu_indices(x.shape[1], 1)
    # Rounding keeps the order of a sum from breaking a tie between identical systems.
    human, metric = (np.nan_to_num(np.sign(np.round(side[:, first] - side[:, second], 10))) for side in (x, y))
    return ((human * metric).sum(axis=1) / np.abs(human).sum(axis=1) + 1) / 2


_MEASURES: dict[str, Callable[[Judgements, Floats], _Statistic | None]] = {
    "pairwise": _pairwise_accuracy,
    "tie-calibrated": _tie_calibrated_accuracy,
    "consistency": _consistency,
    "spearman": _mean_spearman,
    "pearson": _pearson,
    "kendall": _kendall,
    "system-pearson": lambda judgements, scores: _system_level(judgements, scores, _pearson_across),
    "system-pairwise": lambda judgements, scores: _system_level(judgements, scores, _accuracy_across),
}
MEASURES = tuple(_MEASURES)


def _statistic(judgements: Judgements, scores: ArrayLike, measure: str) -> _Statistic | None:
    if measure not in _MEASURES:
        raise InputError(f"unknown measure {measure!r}: choose from {', '.join(MEASURES)}")
    values = np.asarray(scores, dtype=np.float64)
    if values.shape != (len(judgements.references),) or not np.isfinite(values).all():
        raise InputError(f"expected a finite score for each of {len(judgements.references)} items: got {values.shape}")
    return _MEASURES[measure](judgements, values) if len(judgements) else None


def _evaluate(statistic: _Statistic, weights: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return statistic.finish(weights @ statistic.sums)


def agreement(judgements: Judgements, scores: ArrayLike, measure: str = "pairwise") -> float:
    """One measure of agreement for a score per item; NaN where these judgements do not define it."""
    statistic = _statistic(judgements, scores, measure)
    return np.nan if statistic is None else float(_evaluate(statistic, np.ones((1, len(statistic.sums))))[0])


@dataclass(frozen=True)
class Estimate:
    """A value and its bootstrap replicates. The difference of two from one call has a paired interval."""

    value: float
    replicates: Floats

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.replicates - other.replicates)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The central 95%, or None without resamples or where so few sentences count that resamples miss them all."""
        finite = self.replicates[np.isfinite(self.replicates)]
        if len(finite) <= 0.99 * len(self.replicates):
            return None
        low, high = np.quantile(finite, [0.025, 0.975])
        return float(low), float(high)


Estimates = dict[str, dict[str, Estimate]]  # measure -> metric -> estimate


def estimate_agreement(
    files: Sequence[Judgements],
    scores: Sequence[Mapping[str, ArrayLike]],
    measures: Sequence[str] = MEASURES,
    *,
    resamples: int = 1000,
    seed: int = 0,
) -> list[Estimates]:
    """For each file and its metrics' scores, every measure that is defined. Files share draws for shared references."""
    references = [number_distinct(file.references)[1] for file in files]
    numbers, distinct = number_distinct(reference for own in references for reference in own)
    positions = np.split(numbers, np.cumsum([len(own) for own in references])[:-1])
    results = []
    for file, metrics, position in zip(files, scores, positions, strict=True):
        statistics = {
            (measure, metric): statistic
            for measure in measures
            for metric, values in metrics.items()
            if (statistic := _statistic(file, values, measure)) is not None
        }
        blocks: dict[tuple[str, str], list[Floats]] = {key: [] for key in statistics}
        for weights in _draws(len(distinct), position, resamples, seed):
            for key, statistic in statistics.items():
                blocks[key].append(_evaluate(statistic, weights))
        estimates: Estimates = {}
        for (measure, metric), parts in blocks.items():
            if np.isfinite(parts[0][0]):
                estimates.setdefault(measure, {})[metric] = Estimate(float(parts[0][0]), np.concatenate(parts)[1:])
        results.append(estimates)
    return results


def _draws(sentences: int, wanted: Indices, resamples: int, seed: int) -> Iterator[Floats]:
    """How often each wanted sentence is drawn: first once each, which gives the value itself, and then resamples."""
    yield np.ones((1, len(wanted)))
    random = np.random.default_rng(seed)
    for start in range(0, resamples, _RESAMPLES_AT_ONCE):
        drawn = random.integers(sentences, size=(min(_RESAMPLES_AT_ONCE, resamples - start), sentences))
        yield np.array([np.bincount(draw, minlength=sentences)[wanted] for draw in drawn], dtype=np.float64)


def mean_over_files(files: Sequence[Estimates]) -> Estimates:
    """The mean of each figure that every file has."""
    means: Estimates = {}
    for measure, metrics in files[0].items():
        for metric in metrics:
            if all(metric in file.get(measure, {}) for file in files):
                parts = [file[measure][metric] for file in files]
                value, replicates = np.mean([p.value for p in parts]), np.mean([p.replicates for p in parts], axis=0)
                means.setdefault(measure, {})[metric] = Estimate(float(value), replicates)
    return means
