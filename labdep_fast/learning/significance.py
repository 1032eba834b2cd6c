"""Confidence intervals and paired tests for corpus scores, which are means of segment scores.

The defaults are sacreBLEU's. Each call draws from its seed afresh, so a result does not depend on which other systems
are tested. Samples are drawn a batch at a time, which keeps memory flat on large corpora.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labdep_fast.errors import InputError, LabdepWarning

SEED = 12345
RESAMPLES = 1000
TRIALS = 10_000
MAX_SAMPLES = 1_000_000
_FEW_SEGMENTS = 30
_BATCH_VALUES = 1 << 18
_ROUNDING = 1e-9  # a sampled difference this close to the observed one, in proportion, is as large

Scores = NDArray[np.float64]


class Interval(NamedTuple):
    """The mean of the resampled corpus scores, and the range that holds the middle 95% of them."""

    mean: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


def confidence_interval(scores: ArrayLike, *, resamples: int = RESAMPLES, seed: int = SEED) -> Interval:
    """Bootstrap one system's segment scores."""
    means = _resampled_means(_checked(scores), resamples, seed)
    low, high = np.quantile(means, [0.025, 0.975])
    return Interval(float(means.mean()), float(low), float(high))


def paired_bootstrap(baseline: ArrayLike, system: ArrayLike, *, resamples: int = RESAMPLES, seed: int = SEED) -> float:
    """Return the two-sided p-value for equal corpus scores, by resampling segments (Koehn 2004)."""
    differences = _differences(baseline, system)
    # Centring the resampled differences makes them a sample from the null hypothesis.
    return _p_value(_resampled_means(differences, resamples, seed) - differences.mean(), differences)


def paired_randomization(baseline: ArrayLike, system: ArrayLike, *, trials: int = TRIALS, seed: int = SEED) -> float:
    """Return the two-sided p-value for equal corpus scores, by swapping outputs (Riezler and Maxwell 2005)."""
    differences = _differences(baseline, system)
    unequal = differences[differences != 0]
    swapped = []
    for rng, size in _batches(trials, len(unequal), seed):
        coins = rng.integers(256, size=(size, (len(unequal) + 7) // 8), dtype=np.uint8)
        swapped.append(np.einsum("ts,s->t", np.unpackbits(coins, axis=1, count=len(unequal)), unequal))
    return _p_value((unequal.sum() - 2 * np.concatenate(swapped)) / len(differences), differences)


def _p_value(null_sample: Scores, differences: Scores) -> float:
    # Ties count, which gives identical systems p = 1.
    threshold = abs(differences.mean()) - _ROUNDING * np.abs(differences).mean()
    return float(np.count_nonzero(np.abs(null_sample) >= threshold) + 1) / (len(null_sample) + 1)


def _resampled_means(values: Scores, resamples: int, seed: int) -> Scores:
    if len(values) < _FEW_SEGMENTS:
        message = f"with fewer than {_FEW_SEGMENTS} segments, bootstrap intervals and p-values come out too small"
        warnings.warn(message, LabdepWarning, stacklevel=3)
    batches = _batches(resamples, len(values), seed)
    return np.concatenate(
        [values[rng.integers(len(values), size=(size, len(values)))].mean(1) for rng, size in batches]
    )


def _batches(samples: int, segments: int, seed: int) -> Iterator[tuple[np.random.Generator, int]]:
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"the number of samples must be from 1 to {MAX_SAMPLES:,}, not {samples}")
    if seed < 0:
        raise InputError(f"the seed must not be negative, got {seed}")
    rng = np.random.default_rng(seed)
    step = max(1, _BATCH_VALUES // max(1, segments))
    return ((rng, min(step, samples - start)) for start in range(0, samples, step))


def _checked(scores: ArrayLike) -> Scores:
    values = np.asarray(scores, dtype=np.float64)
    if values.ndim != 1 or not values.size:
        raise InputError(f"expected one score for each of one or more segments, got the shape {list(values.shape)}")
    if not np.isfinite(values).all():
        raise InputError("segment scores must be finite")
    return values


def _differences(baseline: ArrayLike, system: ArrayLike) -> Scores:
    before, after = _checked(baseline), _checked(system)
    if len(before) != len(after):
        raise InputError(f"the baseline has {len(before)} segment scores and the system has {len(after)}")
    return after - before
