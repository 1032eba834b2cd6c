"""What an SVM is trained on: examples (rows of a feature matrix, or differences between two) and their loss.

Ranking and regression share one dual. With a coefficient b[i] for each example, it is

    minimise ½ bᵀQb - targetsᵀb + epsilon |b|₁   for lower ≤ b ≤ upper,

and in regression the coefficients sum to 0. An example's *margin* is the function's value on it.
The solvers use only array operations that NumPy and CuPy share; `xp` is one of those modules.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

from labdep_fast.errors import LabdepWarning

Array = Any


@dataclass(frozen=True)
class Examples:
    """Example i is item `plus[i]`, less item `minus[i]` in ranking. Differences are never stored."""

    xp: Any
    plus: Array
    minus: Array | None = None

    def __len__(self) -> int:
        return len(self.plus)

    def __getitem__(self, chosen: Array) -> Examples:
        return Examples(self.xp, self.plus[chosen], None if self.minus is None else self.minus[chosen])

    def gather(self, values: Array, axis: int = 0) -> Array:
        """From a value or row for each item to one for each example."""
        gathered = values.take(self.plus, axis=axis)
        if self.minus is not None:
            gathered -= values.take(self.minus, axis=axis)
        return gathered

    def scatter(self, coefficients: Array, items: int) -> Array:
        """From a coefficient for each example to one for each item: the transpose of `gather`."""
        scattered = self.xp.bincount(self.plus, coefficients, items)
        if self.minus is not None:
            scattered -= self.xp.bincount(self.minus, coefficients, items)
        return scattered

    def compact(self) -> tuple[Array, Examples]:
        """The items in use, and the same examples numbered within them."""
        if self.minus is None:
            return self.plus, Examples(self.xp, self.xp.arange(len(self)))
        items, numbers = self.xp.unique(self.xp.concatenate([self.plus, self.minus]), return_inverse=True)
        return items, Examples(self.xp, numbers[: len(self)], numbers[len(self) :])


@dataclass(frozen=True)
class Loss:
    """Each example's loss has slope -upper below its target and -lower above, and is level within epsilon."""

    xp: Any
    targets: Array
    lower: Array
    upper: Array
    epsilon: float = 0.0

    def __getitem__(self, examples: Array) -> Loss:
        return Loss(self.xp, self.targets[examples], self.lower[examples], self.upper[examples], self.epsilon)

    def project(self, proposal: Array, sigma: float) -> Array:
        """The proximal map of the dual's bounds and epsilon term."""
        if self.epsilon:
            proposal = self.xp.sign(proposal) * self.xp.maximum(abs(proposal) - sigma * self.epsilon, 0)
        return self.xp.minimum(self.xp.maximum(proposal, self.lower), self.upper)

    def is_free(self, coefficients: Array) -> Array:
        return (coefficients > self.lower) & (coefficients < self.upper) & (coefficients != 0)

    def best_shift(self, margins: Array) -> float:
        """What to add to a regression's bias. Where a range is equally good, its middle, as in LIBSVM."""
        errors = self.targets - margins
        return float(self.xp.median(self.xp.concatenate([errors - self.epsilon, errors + self.epsilon])))


def allowed_error(margins: Array, tolerance: float) -> float:
    """Tolerances are shares of the margins' spread, which a small C makes small."""
    return tolerance * max(float(margins.std()), 1e-3 * float(abs(margins).max())) + 1e-11


def warn_unfinished() -> None:
    warnings.warn("the SVM stopped short of its optimum; try a smaller C", LabdepWarning, stacklevel=2)


def to_host(array: Array) -> Array:
    """A NumPy array, from either module."""
    return array.get() if hasattr(array, "get") else array
