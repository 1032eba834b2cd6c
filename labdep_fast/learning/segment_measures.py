"""Measures of agreement between people and a metric on single translations. Scores are given for each row.

Every measure is a function of a few sums over reference sentences. A resample only weights those sums,
so a thousand resamples cost one matrix product.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from labdep_fast.learning.judgements import Floats, Indices, Judgements


@dataclass(frozen=True)
class Statistic:
    evaluate: Callable[[Floats], Floats]  # how often each sentence is drawn [resamples, sentences] -> [resamples]
    pairs: int = 0  # for a share of pairs of systems: how many, which is its weight when files are pooled

    @classmethod
    def of_sums(cls, sums: Floats, finish: Callable[[Floats], Floats]) -> Statistic:
        """`sums` is [sentences, k], and `finish` takes their weighted totals, [resamples, k]."""
        return cls(lambda weights: finish(weights @ sums))


def _sums(sentence: Indices, judgements: Judgements, *terms: ArrayLike) -> Floats:
    count = judgements.sentence.max() + 1
    return np.stack([np.bincount(sentence, np.asarray(term, dtype=np.float64), count) for term in terms], axis=1)


def _share(sentence: Indices, judgements: Judgements, credit: ArrayLike, weight: ArrayLike) -> Statistic | None:
    if not np.any(weight):
        return None
    sums = _sums(sentence, judgements, np.multiply(credit, weight), weight)
    return Statistic.of_sums(sums, lambda totals: totals[:, 0] / totals[:, 1])


def _differences(judgements: Judgements, scores: Floats) -> tuple[Indices, Floats, Floats]:
    """For each comparison: its first row, and that row's lead according to people and to the metric."""
    first, second = judgements.comparisons
    return first, judgements.human[first] - judgements.human[second], scores[first] - scores[second]


def _pairwise_accuracy(judgements: Judgements, scores: Floats) -> Statistic | None:
    first, human, metric = _differences(judgements, scores)
    differ = judgements.item[first] != judgements.item[judgements.comparisons[1]]
    return _share(judgements.sentence[first], judgements, (np.sign(metric) + 1) / 2, (human > 0) & differ)


def _consistency(judgements: Judgements, scores: Floats) -> Statistic | None:
    first, human, metric = _differences(judgements, scores)
    return _share(judgements.sentence[first], judgements, metric > 0, human > 0)


def _tie_calibrated_accuracy(judgements: Judgements, scores: Floats) -> Statistic | None:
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


def _mean_spearman(judgements: Judgements, scores: Floats) -> Statistic | None:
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


def pearson_of_sums(totals: Floats) -> Floats:
    count, x, y, xx, xy, yy = totals.T
    return (count * xy - x * y) / np.sqrt((count * xx - x * x) * (count * yy - y * y))


def _pearson(judgements: Judgements, scores: Floats) -> Statistic | None:
    x, y = judgements.human, scores
    if judgements.ranked or not np.ptp(x) or not np.ptp(y):
        return None
    x, y = x - x.mean(), y - y.mean()
    return Statistic.of_sums(
        _sums(judgements.sentence, judgements, np.ones_like(x), x, y, x * x, x * y, y * y), pearson_of_sums
    )


def _tau(totals: Floats) -> Floats:
    return totals[:, 0] / np.sqrt(totals[:, 1] * totals[:, 2])


def _kendall(judgements: Judgements, scores: Floats) -> Statistic | None:
    """Tau-b: over the comparisons within rankings, or over every two rows where there are scores."""
    if judgements.ranked:
        first, human, metric = _differences(judgements, scores)
        terms = np.sign(human) * np.sign(metric), human != 0, metric != 0
        return Statistic.of_sums(_sums(judgements.sentence[first], judgements, *terms), _tau)
    x, y = (np.unique(values, return_inverse=True)[1] for values in (judgements.human, scores))
    untied = [len(ranks) - np.bincount(ranks)[ranks] for ranks in (x, y)]
    sums = _sums(judgements.sentence, judgements, _concordance(x, y), *untied)
    whole = sums.sum(axis=0, keepdims=True)
    # A resample weights both rows of a pair and the sums weight one, so to first order it moves tau twice as far.
    return Statistic.of_sums(sums, lambda totals: np.clip(2 * _tau(totals) - _tau(whole), -1, 1))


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


SEGMENT_MEASURES: dict[str, Callable[[Judgements, Floats], Statistic | None]] = {
    "pairwise": _pairwise_accuracy,
    "tie-calibrated": _tie_calibrated_accuracy,
    "consistency": _consistency,
    "spearman": _mean_spearman,
    "pearson": _pearson,
    "kendall": _kendall,
}
