"""Och's minimum error rate training on arrays."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labdep_fast._util.parallel import available_cores
from labdep_fast.errors import InputError
from labdep_fast.tuning._kernels import best_rows, line_search, weigh_columns
from labdep_fast.tuning.candidates import Candidates, Features, Optimum, check_count

MAX_FEATURES = 100
_MAX_SWEEPS = 50
_DIRECTIONS_PER_PASS = 10  # reading the features costs more than weighing them, so several directions share a pass
# A climb ends once a sweep gains less than this share of the gap between the best and the worst choices.
_TOLERANCE = 1e-3
# Smaller differences between hypotheses are rounding, and scaling them up would overflow.
_LEAST_SPREAD = 1e-30


def tune_mert(
    features: Features,
    scores: ArrayLike,
    ids: ArrayLike,
    *,
    initial: ArrayLike | None = None,
    restarts: int = 20,
    directions: int = 10,
    seed: int = 0,
    jobs: int | None = None,
) -> Optimum:
    """Find weights under which each sentence's best hypothesis has the highest mean score, by exact line searches.

    Row i of `features` is a hypothesis for sentence `ids[i]`, and has the score `scores[i]`. One climb starts
    from `initial`, and `restarts` more from random points. Each sweep searches along every feature and along
    `directions` random directions. The weights' absolute values add up as `initial`'s do, or else to 1.
    The result does not depend on `jobs`.
    """
    for name, value in (("restarts", restarts), ("directions", directions), ("seed", seed)):
        check_count(value, name, 0)
    jobs = available_cores() if jobs is None else jobs
    check_count(jobs, "jobs", 1)
    candidates = Candidates(features, ids)
    check_width(candidates.matrix.shape[1])
    gains = candidates.gains(scores)
    start = candidates.evaluate(candidates.weights(initial), gains)

    columns = candidates.matrix.T.toarray(order="C")
    spreads = _mean_range(columns, candidates.offsets)
    # A feature that never differs within a sentence cannot be judged, so it keeps its weight.
    free = spreads > _LEAST_SPREAD
    if not free.any():
        return start
    # In these units a random direction favours no feature. Powers of two keep the values, and so their ties, exact.
    units = 2.0 ** np.round(np.log2(spreads[free]))
    surface = _Surface(candidates.offsets, columns[free] / units[:, None], gains, directions)
    del columns

    randoms = np.random.default_rng(seed).spawn(restarts + 1)
    points = [start.weights[free] * units] + [random.standard_normal(len(units)) for random in randoms[1:]]
    climbs = surface.climb_all(points, randoms, jobs)

    weights = start.weights.copy()
    found = max(climbs, key=lambda climb: climb.score).point / units
    weights[free] = _unit_sum(found) * (np.abs(start.weights[free]).sum() or 1.0)
    tuned = candidates.evaluate(weights, gains)
    return tuned if tuned.score > start.score else start


def check_width(features: int) -> None:
    if features > MAX_FEATURES:
        raise InputError(f"MERT takes at most {MAX_FEATURES} features, not {features:,}; use MIRA (--method mira)")


class _Position(NamedTuple):
    point: NDArray[np.float64]
    score: float


class _Surface:
    """The corpus score as a function of the weights."""

    def __init__(
        self, offsets: NDArray[np.int64], columns: NDArray[np.float64], gains: NDArray[np.float64], directions: int
    ) -> None:
        self._offsets, self._columns, self._gains, self._directions = offsets, columns, gains, directions
        self._least_gain = _TOLERANCE * float(_mean_range(gains, offsets))
        self._abandoned = threading.Event()

    def climb_all(
        self, points: list[NDArray[np.float64]], randoms: list[np.random.Generator], jobs: int
    ) -> list[_Position]:
        if jobs == 1:
            return list(map(self._climb, points, randoms))
        with ThreadPoolExecutor(jobs) as pool:
            try:
                return list(pool.map(self._climb, points, randoms))
            finally:
                self._abandoned.set()  # after Ctrl-C, the pool then waits for a line search and not for a climb

    def _climb(self, point: NDArray[np.float64], random: np.random.Generator) -> _Position:
        point = _unit_sum(point)
        values = self._values(point)
        best = _Position(point, self._score(values))
        for _ in range(_MAX_SWEEPS):
            point = self._sweep(best, values, random)
            # The sweep's running values gather rounding errors, so the new point is judged afresh.
            values = self._values(point)
            score = self._score(values)
            gain = score - best.score
            if gain > 0:
                best = _Position(point, score)
            if gain <= self._least_gain:
                break
        return best

    def _sweep(self, start: _Position, values: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.float64]:
        """Move to the best point along each direction in turn."""
        point, score = start
        for direction, slopes in self._lines(random):
            if self._abandoned.is_set():
                raise CancelledError
            step, promised = line_search(self._offsets, values, slopes, self._gains)
            if promised > score + self._least_gain * 1e-6:
                moved = point + step * direction
                size = np.abs(moved).sum() or 1.0
                point, values, score = moved / size, (values + step * slopes) / size, promised
        return point

    def _lines(self, random: np.random.Generator) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]:
        """Each direction of a sweep, with every hypothesis's slope along it."""
        axes = np.eye(len(self._columns))
        for axis in random.permutation(len(axes)):
            yield axes[axis], self._columns[axis]
        for done in range(0, self._directions, _DIRECTIONS_PER_PASS):
            shape = (min(_DIRECTIONS_PER_PASS, self._directions - done), len(axes))
            directions = random.standard_normal(shape) / len(axes)
            yield from zip(directions, weigh_columns(self._columns, directions), strict=True)

    def _values(self, point: NDArray[np.float64]) -> NDArray[np.float64]:
        return weigh_columns(self._columns, point[None])[0]

    def _score(self, values: NDArray[np.float64]) -> float:
        return float(self._gains[best_rows(self._offsets, values)].mean())


def _mean_range(values: NDArray[np.float64], offsets: NDArray[np.int64]) -> NDArray[np.float64]:
    """The gap between a sentence's highest and lowest value along the last axis, averaged over sentences."""
    starts = offsets[:-1]
    return (np.maximum.reduceat(values, starts, axis=-1) - np.minimum.reduceat(values, starts, axis=-1)).mean(axis=-1)


def _unit_sum(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    return vector / (np.abs(vector).sum() or 1.0)
