"""What an SVM is trained on: rows of a feature matrix, or differences between two of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from labdep_fast.learning.newton import Array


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


def to_host(array: Array) -> Array:
    """A NumPy array, from either module."""
    return array.get() if hasattr(array, "get") else array
