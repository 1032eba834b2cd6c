"""Measures of agreement between people and a metric on whole systems."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from labdep_fast.learning.judgements import Floats, Judgements
from labdep_fast.learning.segment_measures import Statistic, pearson_of_sums

_MAX_SYSTEMS = 200
# mt-metrics-eval's number of permutations and its seed.
_PERMUTATIONS = 1000
_PERMUTATION_SEED = 4
_LEADS_AT_ONCE = 1 << 18
_ROUNDING = 1e-9  # a permuted lead this close to the observed one, in proportion, is as large


@dataclass(frozen=True)
class CorpusCounts:
    """A metric that scores a system from counts added up over its rows, as corpus-level chrF does."""

    counts: NDArray[np.number]  # [rows, k]
    score: Callable[[Floats], Floats]  # [..., k] -> [...]

    @classmethod
    def mean_of(cls, values: Floats, weights: Floats | None = None) -> CorpusCounts:
        counts = np.stack([values, np.ones(len(values)) if weights is None else weights], axis=1)
        return cls(counts, lambda totals: totals[..., 0] / totals[..., 1])


def _system_count(judgements: Judgements) -> int:
    """0 where there are too few or too many to compare."""
    systems = int(judgements.system.max()) + 1
    return systems if 3 <= systems <= _MAX_SYSTEMS else 0


def _system_scores(judgements: Judgements, metric: CorpusCounts) -> Callable[[Floats], Floats]:
    """From [resamples, sentences] to [resamples, systems], with NaN for a system that a resample misses."""
    systems, sentences = _system_count(judgements), judgements.sentence.max() + 1
    cell = judgements.sentence * systems + judgements.system
    terms = [*metric.counts.T, np.ones(len(cell))]
    sums = np.stack([np.bincount(cell, term, sentences * systems) for term in terms], axis=1).reshape(sentences, -1)

    def scores(weights: Floats) -> Floats:
        totals = (weights @ sums).reshape(len(weights), systems, -1)
        return np.where(totals[..., -1] > 0, metric.score(totals[..., :-1]), np.nan)

    return scores


def _human_scores(judgements: Judgements) -> Callable[[Floats], Floats]:
    """People give a system its mean score, or its share of wins in rankings."""
    if not judgements.ranked:
        return _system_scores(judgements, CorpusCounts.mean_of(judgements.human))
    first, second = judgements.comparisons
    decided = judgements.human[first] > judgements.human[second]
    wins, losses = (np.bincount(rows, decided, len(judgements)).astype(np.float64) for rows in (first, second))
    return _system_scores(judgements, CorpusCounts.mean_of(wins, wins + losses))


def _system_pearson(judgements: Judgements, counts: CorpusCounts) -> Statistic | None:
    if not _system_count(judgements):
        return None
    human, metric = _human_scores(judgements), _system_scores(judgements, counts)

    def evaluate(weights: Floats) -> Floats:
        x, y = human(weights), metric(weights)
        present = np.isfinite(x + y)
        x, y = np.where(present, x, 0), np.where(present, y, 0)
        return pearson_of_sums(np.stack([term.sum(axis=1) for term in (present, x, y, x * x, x * y, y * y)], axis=1))

    return Statistic(evaluate)


def _orders(scores: Floats) -> Floats:
    """For each pair of systems 1, -1, or 0 for a tie or a missing system."""
    first, second = np.triu_indices(scores.shape[1], 1)
    # Rounding keeps the order of a sum from breaking a tie between identical systems.
    return np.nan_to_num(np.sign(np.round(scores[:, first] - scores[:, second], 10)))


def _system_pairwise(judgements: Judgements, counts: CorpusCounts) -> Statistic | None:
    if not _system_count(judgements):
        return None
    human, metric = _human_scores(judgements), _system_scores(judgements, counts)

    def evaluate(weights: Floats) -> Floats:
        people = _orders(human(weights))
        return ((people * _orders(metric(weights))).sum(axis=1) / np.abs(people).sum(axis=1) + 1) / 2

    return Statistic(evaluate, int(np.count_nonzero(_orders(human(np.ones((1, judgements.sentence.max() + 1)))))))


def soft_pairwise_accuracy(judgements: Judgements, scores: Floats) -> Statistic | None:
    """Thompson et al. (2024): 1 less the mean gap between people's and the metric's p-values for pairs of systems.

    The value comes from paired permutation tests. A thousand more for each resample would take minutes,
    so resamples move the value as far as they move the tests' normal approximation.
    """
    from scipy.special import ndtr

    systems, segments = _system_count(judgements), int(judgements.group.max()) + 1
    if judgements.ranked or not systems:
        return None
    cell = judgements.system * segments + judgements.group
    rows = np.bincount(cell, minlength=systems * segments).reshape(systems, segments)
    judged = rows > 0
    first, second = np.nonzero(np.triu(judged @ judged.T, 1))
    if not len(first):
        return None
    tables = [
        np.bincount(cell, side, rows.size).reshape(rows.shape) / np.maximum(rows, 1)
        for side in (judgements.human, scores)
    ]
    sentence = np.empty(segments, dtype=np.intp)
    sentence[judgements.group] = judgements.sentence

    step = max(1, _LEADS_AT_ONCE // segments)

    @lru_cache(len(tables))  # as a rule one step takes all the pairs
    def leads(side: int, start: int) -> tuple[Floats, Floats]:
        """One system's lead over the other, [segments, pairs], and its square; 0 unless both were judged."""
        one, other = first[start : start + step], second[start : start + step]
        lead = ((tables[side][one] - tables[side][other]) * (judged[one] & judged[other])).T
        return lead, lead**2

    def accuracy(p_values: Callable[[Floats, Floats], Floats]) -> Floats:
        human, metric = (
            np.hstack([p_values(*leads(side, start)) for start in range(0, len(first), step)]) for side in (0, 1)
        )
        return 1 - np.abs(human - metric).mean(axis=-1)

    def approximated(weights: Floats) -> Floats:
        drawn = weights.take(sentence, axis=1)
        # Systems that never differ have p = 1, as in the permutation test.
        return accuracy(lambda lead, square: np.nan_to_num(ndtr(-(drawn @ lead) / np.sqrt(drawn @ square)), nan=1))

    coins = np.random.default_rng(_PERMUTATION_SEED).random((_PERMUTATIONS, segments), dtype=np.float32)
    swapped = (coins <= 0.5).astype(np.float64)
    # Swapping some segments leaves the lead at least as large when theirs add up to 0 or less.
    exact = accuracy(lambda lead, _: (swapped @ lead <= _ROUNDING * np.abs(lead).sum(axis=0)).mean(axis=0))
    shift = exact - approximated(np.ones((1, sentence.max() + 1)))
    return Statistic(lambda weights: np.clip(approximated(weights) + shift, 0, 1))


CORPUS_MEASURES: dict[str, Callable[[Judgements, CorpusCounts], Statistic | None]] = {
    "system-pearson": _system_pearson,
    "system-pairwise": _system_pairwise,
}
