"""The paper's distance, 2 × (accuracy − 50), with a 95% interval."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from labdep_fast.diagnosis.sampling import Cases

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:z.1f} ({self.low:z.1f} to {self.high:z.1f})"

    def to_json(self, name: str = "distance") -> dict[str, object]:
        return {name: round(self.value, 2), "interval": [round(self.low, 2), round(self.high, 2)]}


@dataclass(frozen=True)
class Distance(Estimate):
    """0 where a classifier does no better than chance on held-out lines, and 100 where it is always right."""

    cases: int
    _deviations: NDArray[np.float64] = field(repr=False, compare=False)  # each group's share of the sampling error

    @property
    def accuracy(self) -> float:
        return 50 + self.value / 2

    def minus(self, other: Distance, *, same_groups: bool) -> Estimate:
        """The difference. Where both were tested on the same groups of lines, their errors partly cancel."""
        ours, theirs = self._deviations, other._deviations
        deviations = ours - theirs if same_groups else np.concatenate([ours, theirs])
        value, margin = self.value - other.value, _margin(deviations, min(self.cases, other.cases))
        return Estimate(value, value - margin, value + margin)


def measure_distance(probabilities: NDArray[np.float64], test: Cases) -> Distance:
    """From a classifier's probability of the first corpus for each test case. An even guess counts half."""
    signs = np.sign(probabilities - 0.5) * np.where(test.is_first, 1, -1)
    by_class = signs.reshape(2, -1)
    deviations = np.bincount(test.groups, (by_class - by_class.mean(axis=1, keepdims=True)).ravel()) * 100 / len(signs)
    value, margin = 100 * float(signs.mean()), _margin(deviations, len(signs))
    return Distance(value, max(value - margin, -100), min(value + margin, 100), len(signs), deviations)


def _margin(deviations: NDArray[np.float64], cases: int) -> float:
    # One more pair judged right and one judged wrong keep the interval open when all test cases agree.
    return _Z * math.sqrt(np.square(deviations).sum() + 2 * (200 / cases) ** 2)
