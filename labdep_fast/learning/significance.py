"""Confidence intervals and paired tests for corpus scores.

A corpus score is the mean of its segment scores. For a metric such as BLEU, each segment has a row of statistics in
place of a score, and `formula` turns their sums [..., values] into corpus scores [...].

The defaults are sacreBLEU's. Each call draws from its seed afresh, so a result does not depend on earlier calls.
Samples are drawn a batch at a time, which keeps memory flat on large corpora.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labdep_fast.errors import InputError

SEED = 12345
RESAMPLES = 1000
TRIALS = 10_000
MAX_SAMPLES = 1_000_000
ALPHA = 0.05
_BATCH_VALUES = 1 << 18
_ROUNDING = 1e-12  # a sampled difference this close to the observed one, in proportion to the scores, is as large
_NORMAL_975 = 1.959964
_UNBOUNDED = (-math.inf, math.inf)

Scores = NDArray[np.float64]
Formula = Callable[[Scores], Scores]


class Interval(NamedTuple):
    """The mean of the resampled corpus scores, and a 95% confidence interval."""

    mean: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


def confidence_interval(
    scores: ArrayLike,
    *,
    resamples: int = RESAMPLES,
    seed: int = SEED,
    bounds: tuple[float, float] = _UNBOUNDED,
    formula: Formula | None = None,
) -> Interval:
    """Bootstrap one system's segment scores. The interval stays within `bounds`, and fills them for one segment."""
    systems = np.asarray(scores)[None]
    return confidence_intervals(systems, resamples=resamples, seed=seed, bounds=bounds, formula=formula)[0]


def confidence_intervals(
    systems: ArrayLike,
    *,
    resamples: int = RESAMPLES,
    seed: int = SEED,
    bounds: tuple[float, float] = _UNBOUNDED,
    formula: Formula | None = None,
) -> list[Interval]:
    """`confidence_interval` for each row of an array [systems, segments]."""
    values, formula = _checked(systems, formula)
    count, centres = len(values), formula(values.sum(0))
    batches = _batches(resamples, max(count, values[0].size), seed)
    if count == 1:
        return [Interval(score, *bounds) for score in centres.tolist()]
    sampled = np.vstack([formula(_sums(_drawn(rng, size, count, count), values)) for rng, size in batches])
    ends = centres + _widening(count) * (np.quantile(sampled, [0.025, 0.975], axis=0) - centres)
    return [Interval(*row) for row in np.vstack([sampled.mean(0), ends]).clip(*bounds).T.tolist()]


def corpus_scores(systems: ArrayLike, formula: Formula | None = None) -> Scores:
    values, formula = _checked(systems, formula)
    return formula(values.sum(0))


def paired_bootstrap(
    baseline: ArrayLike,
    system: ArrayLike,
    *,
    resamples: int = RESAMPLES,
    seed: int = SEED,
    formula: Formula | None = None,
) -> float:
    """Return the two-sided p-value for equal corpus scores, by resampling segments (Koehn 2004)."""
    values, formula = _checked(_paired(baseline, system), formula)
    count = len(values)
    # Between equal systems a pair of outputs is as likely either way round, so both ways are drawn from. Centring the
    # differences instead understates their spread: on five segments it rejects one true hypothesis in six.
    null = np.concatenate([values, values[:, ::-1]])
    threshold = _thresholds(values, formula)[0, 1]
    as_large = sum(
        np.count_nonzero(np.abs(np.diff(formula(_sums(_drawn(rng, size, count, 2 * count), null)))) >= threshold)
        for rng, size in _batches(resamples, count, seed)
    )
    return float(as_large + 1) / (resamples + 1)


def paired_randomization(
    baseline: ArrayLike, system: ArrayLike, *, trials: int = TRIALS, seed: int = SEED, formula: Formula | None = None
) -> float:
    """Return the two-sided p-value for equal corpus scores, by swapping outputs (Riezler and Maxwell 2005)."""
    return float(all_pairs_randomization(_paired(baseline, system), trials=trials, seed=seed, formula=formula)[0, 1])


def all_pairs_randomization(
    systems: ArrayLike, *, trials: int = TRIALS, seed: int = SEED, formula: Formula | None = None
) -> Scores:
    """`paired_randomization` between all rows of an array [systems, segments], as an uncorrected square matrix.

    Every pair swaps the same segments in a trial, so one matrix product serves them all.
    """
    values, formula = _checked(systems, formula)
    gains = values - values[:, :1]
    gains = gains[gains.any((1, 2))]
    count, totals = len(gains), values.sum(0)
    first, second = np.triu_indices(len(totals), 1)
    thresholds, as_large = _thresholds(values, formula)[first, second], np.zeros(len(first), np.int64)
    pairs_of = [np.flatnonzero(first == system) for system in range(len(totals) - 1)]
    for rng, size in _batches(trials, max(count, totals.size), seed):
        coins = rng.integers(256, size=(size, (count + 7) // 8), dtype=np.uint8)
        swapped = _sums(np.unpackbits(coins, axis=1, count=count), gains)
        swapped = np.ascontiguousarray(swapped.T)  # with the trials last, all that follows runs along memory
        for system, pairs in enumerate(pairs_of):
            moved = (swapped[:, system, None] - swapped[:, system + 1 :]).T
            gaps = formula(totals[system] - moved) - formula(totals[system + 1 :] + moved)
            as_large[pairs] += (np.abs(gaps) >= thresholds[pairs]).sum(0)
    p_values = np.ones((len(totals), len(totals)))
    p_values[first, second] = p_values[second, first] = (as_large + 1) / (trials + 1)
    return p_values


def upper_estimate(p_values: Scores, trials: int) -> Scores:
    """Sampled p-values plus twice their standard error, so that the luck of the trials cannot lift a test's level."""
    return np.minimum(p_values + 2 * np.sqrt(p_values * (1 - p_values) / trials), 1)


def holm(p_values: ArrayLike) -> Scores:
    """Correct p-values for their number (Holm 1979), so that the level bounds the chance of any false finding."""
    values = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(values)
    corrected = np.empty_like(values)
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(corrected, 1)


def signature_ending(resamples: int | None, trials: int | None, seed: int, short: bool = False) -> str:
    """What sampling adds to a signature, in sacreBLEU's words."""
    ending = "".join(f"|{name}:{count}" for name, count in [("bs", resamples), ("ar", trials)] if count)
    return ending and f"{ending}|{'rs' if short else 'seed'}:{seed}"


def _thresholds(values: Scores, formula: Formula) -> Scores:
    """For each pair of systems, the least difference that is as large as theirs. Identical ones so get p = 1."""
    scores, sizes = formula(values.sum(0)), formula(np.abs(values).sum(0))
    return np.abs(scores[:, None] - scores) - _ROUNDING * (sizes[:, None] + sizes)


def _drawn(rng: np.random.Generator, samples: int, draws: int, rows: int) -> NDArray[np.intp]:
    """How often each sample [samples, rows] draws each row."""
    places = rng.integers(rows, size=(samples, draws)) + rows * np.arange(samples)[:, None]
    return np.bincount(places.ravel(), minlength=samples * rows).reshape(samples, rows)


def _sums(weights: NDArray[np.integer], values: Scores) -> Scores:
    return np.tensordot(weights.astype(np.float64), values, 1)


@cache
def _widening(count: int) -> float:
    """How much wider Student's interval is than the bootstrap's, which takes the sample's spread for the true one."""
    freedom = count - 1
    # With t = sqrt(freedom) tan(angle), Student's density is a power of the cosine. SciPy takes too long to import.
    edges = np.linspace(0, min(math.pi / 2, 8 / math.sqrt(freedom)), 2001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(count) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:])) / _NORMAL_975


def _batches(samples: int, values_each: int, seed: int) -> Iterator[tuple[np.random.Generator, int]]:
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"the number of samples must be from 1 to {MAX_SAMPLES:,}, not {samples}")
    if seed < 0:
        raise InputError(f"the seed must not be negative, got {seed}")
    rng = np.random.default_rng(seed)
    step = max(1, _BATCH_VALUES // max(1, values_each))
    return ((rng, min(step, samples - start)) for start in range(0, samples, step))


def _checked(systems: ArrayLike, formula: Formula | None) -> tuple[Scores, Formula]:
    """Statistics [segments, systems, values], and their formula. A mean has one value."""
    values = np.asarray(systems, dtype=np.float64)
    if values.ndim != (2 if formula is None else 3) or not values.size:
        each = "one score" if formula is None else "a row of statistics"
        raise InputError(f"expected {each} for each of one or more segments, got the shape {list(values.shape[1:])}")
    if not np.isfinite(values).all():
        raise InputError("segment scores must be finite")
    count = values.shape[1]
    by_segment = np.ascontiguousarray(values.reshape(len(values), count, -1).swapaxes(0, 1))
    return by_segment, formula or (lambda totals: totals[..., 0] / count)


def _paired(baseline: ArrayLike, system: ArrayLike) -> Scores:
    before, after = np.asarray(baseline, dtype=np.float64), np.asarray(system, dtype=np.float64)
    if before.shape != after.shape:
        raise InputError(f"the baseline has {before.size} segment scores and the system has {after.size}")
    return np.stack([before, after])
