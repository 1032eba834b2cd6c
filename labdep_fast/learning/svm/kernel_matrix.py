"""The matrix Q between a kernel SVM's examples: computed from features on demand, or a stored part of it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from labdep_fast.errors import InputError
from labdep_fast.learning.svm.examples import Array, Examples
from labdep_fast.model.functions import Kernel


class StoredGram:
    """In single precision, as LIBSVM keeps its cache."""

    def __init__(self, xp: Array, values: Array, block_values: int) -> None:
        self.xp, self.values, self.block_rows = xp, values, max(1, block_values // len(values))

    def part(self, chosen: Array) -> Array:
        part = self.xp.empty((len(chosen), len(chosen)), dtype=np.float32)
        for start in range(0, len(chosen), self.block_rows):
            rows = slice(start, start + self.block_rows)
            part[rows] = self.values.take(chosen[rows], axis=0).take(chosen, axis=1)
        return part

    def times(self, chosen: Array, coefficients: Array) -> Array:
        product, single = self.xp.zeros(len(self.values)), coefficients.astype(np.float32)
        for start in range(0, len(chosen), self.block_rows):
            rows = slice(start, start + self.block_rows)
            product += single[rows] @ self.values.take(chosen[rows], axis=0)
        return product


class ComputedGram:
    """Between pairs, Q is K(a,c) - K(a,d) - K(b,c) + K(b,d). The kernel is evaluated between items, in blocks.

    Between rows, the kernel's mean is taken off. Their coefficients sum to 0, so that changes no margin,
    and it saves the digits of a kernel whose values are all alike.
    """

    def __init__(self, features: Array, examples: Examples, kernel: Kernel, block_values: int, capacity: int) -> None:
        xp = self.xp = examples.xp
        self.features, self.examples, self.kernel, self.block_values = features, examples, kernel, block_values
        self.squares = xp.einsum("ij,ij->i", features, features)
        longest = xp.argsort(self.squares)[-1:]
        largest = float(self._against(longest)(longest, 0).sum())
        if not largest < 1e12:
            raise InputError(f"the {kernel.name} kernel reaches {largest:.3g}: scale the features down, or lower gamma")
        sample = xp.arange(0, len(features), len(features) // 64 + 1)
        self.mean = float(self._against(sample)(sample, 0).mean())
        # NumPy would ask for huge pages, whose first touch in a virtual machine took longer than computing the kernel.
        memory = (
            np.frombuffer(bytearray(4 * capacity**2), np.float32) if xp is np else xp.empty(capacity**2, np.float32)
        )
        self._buffer = memory.reshape(capacity, capacity)

    def part(self, chosen: Array) -> Array:
        """Valid until the next call."""
        examples, part = self.examples[chosen], self._buffer
        items, local = examples.compact()
        block, step = self._against(items), max(1, self.block_values // len(items))
        for start in range(0, len(examples), step):
            rows = slice(start, start + step)
            if examples.minus is None:
                values = block(items[rows], start)
                values -= self.mean
            else:
                own, within = examples[rows].compact()
                # Q is symmetric, so only the pairs from here on are needed, and only their items.
                later = local[start:]
                first = int(self.xp.minimum(later.plus, later.minus).min())
                later = Examples(self.xp, later.plus - first, later.minus - first)  # type: ignore[operator]
                values = later.gather(within.gather(block(own, first)), axis=1)
            part[rows, start:] = values
            part[start:, rows] = part[rows, start:].T.copy()
        return part

    def times(self, chosen: Array, coefficients: Array) -> Array:
        weights = self.examples[chosen].scatter(coefficients, len(self.features))
        used, product = self.xp.flatnonzero(weights), self.xp.zeros(len(weights))
        if len(used):
            block, step = self._against(used), max(1, self.block_values // len(used))
            for start in range(0, len(weights), step):
                rows = slice(start, start + step)
                product[rows] = block(rows, 0) @ weights[used]
        return self.examples.gather(product)

    def _against(self, columns: Array) -> Callable[[Array, int], Array]:
        features, squares = self.features.take(columns, axis=0), self.squares[columns]

        def block(rows: Array, first_column: int) -> Array:
            products = self.features[rows] @ features[first_column:].T
            return self.kernel.from_products(products, self.squares[rows], squares[first_column:])

        return block
