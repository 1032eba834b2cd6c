"""Confidence intervals and paired tests for corpus scores, which are means of segment scores.

The defaults are sacreBLEU's. Each call draws from its seed afresh, so a result does not depend on earlier calls.
Samples are drawn a batch at a time, which keeps memory flat on large corpora.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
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
_ROUNDING = 1e-9  # a sampled difference this close to the observed one, in proportion, is as large
_NORMAL_975 = 1.959964
_UNBOUNDED = (-math.inf, math.inf)

Scores = NDArray[np.float64]


class Interval(NamedTuple):
    """The mean of the resampled corpus scores, and a 95% confidence interval."""

    mean: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


def confidence_interval(
    scores: ArrayLike, *, resamples: int = RESAMPLES, seed: int = SEED, bounds: tuple[float, float] = _UNBOUNDED
) -> Interval:
    """Bootstrap one system's segment scores. The interval stays within `bounds`, and fills them for one segment."""
    return confidence_intervals(np.asarray(scores)[None], resamples=resamples, seed=seed, bounds=bounds)[0]


def confidence_intervals(
    systems: ArrayLike, *, resamples: int = RESAMPLES, seed: int = SEED, bounds: tuple[float, float] = _UNBOUNDED
) -> list[Interval]:
    """`confidence_interval` for each row of an array [systems, segments]."""
    scores = _checked(systems)
    count = scores.shape[1]
    draws = (rng.integers(count, size=(size, count)) for rng, size in _batches(resamples, count, seed))
    if count == 1:
        return [Interval(float(score), *bounds) for score in scores[:, 0]]
    means = np.hstack([[row[drawn].mean(1) for row in scores] for drawn in draws])
    centres = scores.mean(1)
    ends = centres + _widening(count) * (np.quantile(means, [0.025, 0.975], axis=1) - centres)
    return [Interval(*row) for row in np.vstack([means.mean(1), ends]).clip(*bounds).T.tolist()]


def paired_bootstrap(baseline: ArrayLike, system: ArrayLike, *, resamples: int = RESAMPLES, seed: int = SEED) -> float:
    """Return the two-sided p-value for equal corpus scores, by resampling segments (Koehn 2004)."""
    before, after = _paired(baseline, system)
    differences, count = after - before, len(before)
    # Between equal systems a difference is as likely as its opposite, so both are drawn from. Centring the
    # differences instead understates their spread: on five segments it rejects one true hypothesis in six.
    null = np.concatenate([differences, -differences])
    threshold = _threshold(differences)
    as_large = sum(
        np.count_nonzero(np.abs(null[rng.integers(2 * count, size=(size, count))].sum(1)) >= threshold)
        for rng, size in _batches(resamples, count, seed)
    )
    return float(as_large + 1) / (resamples + 1)


def paired_randomization(baseline: ArrayLike, system: ArrayLike, *, trials: int = TRIALS, seed: int = SEED) -> float:
    """Return the two-sided p-value for equal corpus scores, by swapping outputs (Riezler and Maxwell 2005)."""
    return float(all_pairs_randomization(_paired(baseline, system), trials=trials, seed=seed)[0, 1])


def all_pairs_randomization(systems: ArrayLike, *, trials: int = TRIALS, seed: int = SEED) -> Scores:
    """`paired_randomization` between all rows of an array [systems, segments], as an uncorrected square matrix.

    Every pair swaps the same segments in a trial, so one matrix product serves them all.
    """
    scores = _checked(systems)
    gains = scores - scores[0]
    gains = gains[:, gains.any(0)]
    count = gains.shape[1]
    first, second = np.triu_indices(len(gains), 1)
    thresholds = np.array([_threshold(gains[a] - gains[b]) for a, b in zip(first, second, strict=True)])
    totals, as_large = gains.sum(1), np.zeros(len(first), np.int64)
    for rng, size in _batches(trials, max(count, len(first)), seed):
        coins = rng.integers(256, size=(size, (count + 7) // 8), dtype=np.uint8)
        swapped = totals - 2 * (np.unpackbits(coins, axis=1, count=count).astype(np.float64) @ gains.T)
        as_large += (np.abs(swapped[:, first] - swapped[:, second]) >= thresholds).sum(0)
    p_values = np.ones((len(gains), len(gains)))
    p_values[first, second] = p_values[second, first] = (as_large + 1) / (trials + 1)
    return p_values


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


def _threshold(differences: Scores) -> float:
    # Ties count, which gives identical systems p = 1.
    return float(abs(differences.sum()) - _ROUNDING * np.abs(differences).sum())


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


def _checked(systems: ArrayLike) -> Scores:
    values = np.asarray(systems, dtype=np.float64)
    if values.ndim != 2 or not values.size:
        shape = list(values.shape[1:])
        raise InputError(f"expected one score for each of one or more segments, got the shape {shape}")
    if not np.isfinite(values).all():
        raise InputError("segment scores must be finite")
    return values


def _paired(baseline: ArrayLike, system: ArrayLike) -> Scores:
    before, after = _checked(np.asarray(baseline)[None]), _checked(np.asarray(system)[None])
    if before.size != after.size:
        raise InputError(f"the baseline has {before.size} segment scores and the system has {after.size}")
    return np.vstack([before, after])
