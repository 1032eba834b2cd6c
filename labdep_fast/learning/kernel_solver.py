"""Kernel SVMs inside a memory budget.

The matrix Q of as many examples as fit (the working set) is held, and those are solved with the others fixed.
The kernel is then evaluated in blocks to bring every margin up to date, and the next set is chosen.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable

import numpy as np

from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.learning.examples import Examples, to_host
from labdep_fast.learning.functions import Kernel, KernelFunction
from labdep_fast.learning.newton import BIAS_SCALE, Array, Loss, Step, minimise, tolerance_for

_LANDMARKS = 400  # free examples that the preconditioner treats exactly
_MAX_CONJUGATE_STEPS = 200
_MAX_PASSES = 100
_ALLOWED_ERROR = 0.1  # of a Newton step, as a share of its descent


class _Coefficients:
    """A function as coefficients of the working set's examples."""

    def __init__(self, xp: Array, gram: Array, coefficients: Array, block_rows: int, landmarks: int) -> None:
        self.xp, self.gram, self.coefficients, self.block_rows = xp, gram, coefficients.copy(), block_rows
        self.landmarks = landmarks

    def newton_step(self, coefficients: Array, free: Array, sigma: float) -> Step:
        change = coefficients - self.coefficients
        margins = self._times(change)
        if len(free):
            correction = self.xp.zeros_like(change)
            correction[free] = self._solve(free, sigma, -margins[free], float(change @ margins))
            change += correction
            margins += self._times(correction)
        return Step(change, margins, float(self.coefficients @ margins), float(change @ margins))

    def advance(self, change: Array) -> None:
        self.coefficients += change

    def _times(self, vector: Array) -> Array:
        used = self.xp.flatnonzero(vector)
        if 2 * len(used) > len(vector):
            return vector @ self.gram
        product = self.xp.zeros_like(vector)
        for start in range(0, len(used), self.block_rows):
            rows = used[start : start + self.block_rows]
            product += vector[rows] @ self.gram.take(rows, axis=0)
        return product

    def _solve(self, free: Array, sigma: float, right: Array, descent: float) -> Array:
        """Conjugate gradients on (Q + I/σ) among the free examples, until the error is small beside the descent."""
        xp = self.xp
        system = xp.empty((len(free), len(free)))
        for start in range(0, len(free), self.block_rows):
            rows = slice(start, start + self.block_rows)
            system[rows] = self.gram.take(free[rows], axis=0).take(free, axis=1)
        system[xp.arange(len(free)), xp.arange(len(free))] += 1 / sigma + 1e-13 * system.diagonal()
        precondition = _partial_cholesky(xp, system, min(self.landmarks, len(free)), 1 / sigma)
        solution, residual = xp.zeros_like(right), right.copy()
        direction = precondition(residual)
        size = float(residual @ direction)
        for _ in range(_MAX_CONJUGATE_STEPS):
            image = system @ direction
            curvature = float(direction @ image)
            if curvature <= 0:
                break
            solution += size / curvature * direction
            residual -= size / curvature * image
            descent -= size * size / curvature
            if sigma * float(residual @ residual) <= _ALLOWED_ERROR * descent or float(abs(residual).max()) < 1e-12:
                break
            preconditioned = precondition(residual)
            size, last_size = float(residual @ preconditioned), size
            direction = preconditioned + size / last_size * direction
        return solution


def _partial_cholesky(xp: Array, system: Array, count: int, floor: float) -> Callable[[Array], Array]:
    """An approximate inverse: exact on evenly spaced landmarks, and diagonal in what they leave unexplained."""
    landmarks = xp.arange(count) * len(system) // count
    rows = system.take(landmarks, axis=0)
    whiten = xp.linalg.inv(xp.linalg.cholesky(rows.take(landmarks, axis=1)))
    explained = whiten @ rows
    scale = 1 / xp.maximum(system.diagonal() - xp.square(explained).sum(axis=0), floor)
    scale[landmarks] = 0

    def apply(vector: Array) -> Array:
        whitened = whiten @ vector[landmarks]
        result = scale * (vector - whitened @ explained)
        result[landmarks] = (whitened - explained @ result) @ whiten
        return result

    return apply


class _KernelMatrix:
    """The kernel between items, evaluated a block at a time."""

    def __init__(self, xp: Array, features: Array, kernel: Kernel, block_values: int) -> None:
        self.xp, self.features, self.kernel, self.block_values = xp, features, kernel, block_values
        self.squares = xp.einsum("ij,ij->i", features, features)

    def largest(self) -> float:
        square = self.squares.max(keepdims=True)
        return float(self.kernel.from_products(square.reshape(1, 1).copy(), square, square)[0, 0])

    def _against(self, columns: Array) -> Callable[[Array, int], Array]:
        features, squares = self.features.take(columns, axis=0), self.squares[columns]

        def block(rows: Array, first_column: int) -> Array:
            products = self.features[rows] @ features[first_column:].T
            return self.kernel.from_products(products, self.squares[rows], squares[first_column:])

        return block

    def gram(self, examples: Examples, constant: float) -> Array:
        """Q, which between pairs is K(a,c) - K(a,d) - K(b,c) + K(b,d)."""
        items, local = examples.compact()
        block, gram = self._against(items), self.xp.empty((len(examples), len(examples)))
        step = max(1, self.block_values // len(items))
        for start in range(0, len(examples), step):
            rows = slice(start, start + step)
            if examples.minus is None:
                gram[rows, start:] = block(items[rows], start) + constant
                gram[start + step :, rows] = gram[rows, start + step :].T
            else:
                own, within = examples[rows].compact()
                gram[rows] = local.gather(within.gather(block(own, 0)), axis=1)
        return gram

    def times(self, weights: Array) -> Array:
        used = self.xp.flatnonzero(weights)
        product = self.xp.zeros(len(weights))
        if len(used):
            block, step = self._against(used), max(1, self.block_values // len(used))
            for start in range(0, len(weights), step):
                rows = slice(start, start + step)
                product[rows] = block(rows, 0) @ weights[used]
        return product


def solve_kernel(
    features: Array, examples: Examples, loss: Loss, kernel: Kernel, memory_mb: int, tolerance: float
) -> KernelFunction:
    xp = examples.xp
    # Q and its free part take 4/10 of the budget each. A block and its temporaries fit in the rest.
    values = memory_mb * 2**20 // 8
    capacity = math.isqrt(values * 4 // 10)
    # A CPU wants blocks that stay in cache, and a GPU few launches.
    block_values = min(values // 40, 1 << 20 if xp is np else values)
    matrix = _KernelMatrix(xp, features, kernel, block_values)
    largest = max(matrix.largest(), 1e-12)
    if largest > 1e12:
        raise InputError(
            f"the {kernel.name} kernel reaches {largest:.3g} here: scale the features down, or lower gamma"
        )
    constant = BIAS_SCALE * largest if examples.minus is None else 0.0
    coefficients, margins = xp.zeros(len(examples)), xp.zeros(len(examples))
    sigma = float(loss.upper.mean()) / (float(abs(loss.targets).mean()) or 1.0)
    for _ in range(_MAX_PASSES * math.ceil(len(examples) / capacity)):
        urgency = _urgency(loss, coefficients, margins, largest)
        worst, allowed = float(urgency.max()), tolerance_for(margins, tolerance)
        if worst <= 2 * allowed:
            break
        chosen = xp.sort(xp.argsort(-urgency)[:capacity])
        whole = len(chosen) == len(examples)
        working, before = examples[chosen], coefficients[chosen]
        block_rows, landmarks = max(1, block_values // 8 // len(chosen)), min(_LANDMARKS, capacity // 10)
        space = _Coefficients(xp, matrix.gram(working, constant), before, block_rows, landmarks)
        # The other examples' part in the margins moves into the targets.
        own = before @ space.gram
        part = loss[chosen]
        part = Loss(xp, part.targets - margins[chosen] + own, part.lower, part.upper, loss.epsilon)
        minimise(
            space,
            part,
            before,
            own,
            sigma,
            tolerance if whole else max(tolerance / 2, min(0.02, 0.02 * tolerance * worst / allowed)),
        )
        coefficients[chosen] = space.coefficients
        del space
        if whole:
            margins = own
            break
        change = coefficients[chosen] - before
        margins += examples.gather(matrix.times(working.scatter(change, len(features)))) + constant * change.sum()
    else:
        warnings.warn(
            "the SVM stopped short of its optimum; try more memory or a smaller C", LabdepWarning, stacklevel=2
        )
    weights = to_host(examples.scatter(coefficients, len(features)))
    support = np.flatnonzero(abs(weights) > 1e-12 * abs(weights).max())
    bias = constant * weights.sum() + loss.best_shift(margins) if constant else 0.0
    return KernelFunction(kernel, to_host(features[xp.asarray(support)]), weights[support], bias)


def _urgency(loss: Loss, coefficients: Array, margins: Array, largest: float) -> Array:
    """How far each margin is from what its coefficient requires; negative by the room to spare at a bound."""
    xp = loss.xp
    pull, slack = loss.targets - margins, 1e-6 * xp.minimum(loss.upper, 1 / largest)
    up = xp.where(
        coefficients < loss.upper - slack, pull - xp.where(coefficients < -slack, -1, 1) * loss.epsilon, -xp.inf
    )
    down = xp.where(
        coefficients > loss.lower + slack, xp.where(coefficients > slack, 1, -1) * loss.epsilon - pull, -xp.inf
    )
    # A working set that was solved roughly may leave coefficients just outside their bounds.
    outside = xp.maximum(coefficients - loss.upper, loss.lower - coefficients)
    return xp.maximum(xp.maximum(up, down), xp.where(outside > slack, 10 * largest * outside, -xp.inf))
