"""What an SVM learns: a function from a row of features to a number.

A row's result is the same to the last bit in any batch. That rules out BLAS, whose sums follow the shape.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labdep_fast.errors import InputError
from labdep_fast.model._products import ordered_products, weighted_sums

KERNELS = ("linear", "poly", "rbf")
_BLOCK_VALUES = 1 << 18  # kernel values held at once while scoring


@dataclass(frozen=True)
class Kernel:
    """x·z, (offset + gamma x·z)^degree or exp(-gamma |x - z|²). The defaults are He and Way's."""

    name: str = "linear"
    gamma: float = 1.0
    degree: int = 3
    offset: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in KERNELS:
            raise InputError(f"unknown kernel {self.name!r}: choose from {', '.join(KERNELS)}")
        if not (0 < self.gamma < math.inf and 0 <= self.offset < math.inf and self.degree in range(1, 11)):
            raise InputError("a kernel needs gamma above 0, an offset of 0 or more, and a degree from 1 to 10")

    def from_products(self, products: Any, row_squares: Any, column_squares: Any) -> Any:
        """Turn a NumPy or CuPy matrix of dot products into kernel values, in place."""
        if self.name == "poly":
            base = products * self.gamma
            base += self.offset
            products[...] = base
            for _ in range(int(self.degree) - 1):
                products *= base
        elif self.name == "rbf":
            products *= 2 * self.gamma
            products -= self.gamma * row_squares[:, None]
            products -= self.gamma * column_squares
            np.exp(products, out=products)
        return products


def _finite(values: ArrayLike, dimensions: int, what: str) -> NDArray[np.float64]:
    array = np.array(values, dtype=np.float64)
    if array.ndim != dimensions or not np.isfinite(array).all():
        raise InputError(f"a model's {what} must be finite and have {dimensions} dimensions")
    return array


class LinearFunction:
    """weights · x + bias."""

    kernel = Kernel("linear")

    def __init__(self, weights: ArrayLike, bias: float = 0.0) -> None:
        self.weights = _finite(weights, 1, "weights")
        self.bias = float(_finite(bias, 0, "bias"))
        self.width = len(self.weights)

    def __call__(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        return weighted_sums(np.asarray(rows, np.float64), self.weights, self.bias)


class KernelFunction:
    """The sum over i of coefficients[i] × kernel(support[i], x), plus bias."""

    def __init__(self, kernel: Kernel, support: ArrayLike, coefficients: ArrayLike, bias: float = 0.0) -> None:
        self.kernel = kernel
        self.coefficients = _finite(coefficients, 1, "coefficients")
        self.bias = float(_finite(bias, 0, "bias"))
        self._by_column = np.ascontiguousarray(_finite(support, 2, "support vectors").T)
        self.support = self._by_column.T
        self.width = len(self._by_column)
        if len(self.support) != len(self.coefficients):
            raise InputError("a model needs one coefficient for each support vector")
        self._squares = np.square(self._by_column).sum(axis=0)

    def __call__(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        outputs = np.empty(len(rows))
        step = max(1, _BLOCK_VALUES // max(1, len(self.coefficients)))
        for start in range(0, len(rows), step):
            block = np.ascontiguousarray(rows[start : start + step], dtype=np.float64)
            products = ordered_products(block, self._by_column)
            values = self.kernel.from_products(products, np.square(block).sum(axis=1), self._squares)
            values *= self.coefficients
            outputs[start : start + step] = values.sum(axis=1, initial=self.bias)
        return outputs


Function = LinearFunction | KernelFunction
