"""From the systems' segment scores to their order, corrected p-values, rank ranges and clusters."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from labdep_fast.errors import InputError
from labdep_fast.learning import significance
from labdep_fast.learning.significance import Scores

# The strictest step of Holm's correction should leave room for a few trials as extreme as the data, not just for none.
_TRIALS_TO_SPARE = 5
_TRIALS_AT_LEAST = 3  # with no trial as extreme as the data, `upper_estimate` counts three


def trials_for(systems: int, alpha: float, at_least: int) -> int:
    """Enough trials that a difference can still be significant once it is corrected for the number of pairs."""
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}")
    needed = math.ceil(math.comb(systems, 2) / alpha)
    if _TRIALS_AT_LEAST * needed > significance.MAX_SAMPLES:
        raise InputError(
            f"testing every pair of {systems} systems at alpha {alpha:g} takes over {significance.MAX_SAMPLES:,} "
            "trials; compare fewer systems, or raise alpha"
        )
    return max(at_least, min(_TRIALS_TO_SPARE * needed, significance.MAX_SAMPLES))


def corrected(p_values: Scores) -> Scores:
    """A square matrix of p-values, corrected for its number of pairs."""
    first, second = np.triu_indices(len(p_values), 1)
    result = np.ones_like(p_values)
    result[first, second] = result[second, first] = significance.holm(p_values[first, second])
    return result


def clusters(beats: NDArray[np.bool_]) -> list[int]:
    """Number the clusters from 1. `beats[a, b]` says that a is significantly better than b, and the best is first.

    A cluster ends where each system above beats each system below.
    """
    return np.cumsum([beats[:place, place:].all() for place in range(len(beats))]).tolist()


def rank_ranges(beats: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The best and the worst rank that each system's significant losses and wins leave open."""
    return list(zip((1 + beats.sum(0)).tolist(), (len(beats) - beats.sum(1)).tolist(), strict=True))
