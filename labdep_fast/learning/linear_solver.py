"""Linear SVMs, solved for their weights: a step costs two passes over the items, however many pairs there are."""

from __future__ import annotations

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.optimize import nnls

from labdep_fast.learning.examples import Examples, to_host
from labdep_fast.learning.functions import LinearFunction
from labdep_fast.learning.newton import BIAS_SCALE, Array, Loss, Step, minimise

_BLOCK_VALUES = 1 << 20


class _Weights:
    def __init__(self, features: Array, examples: Examples, nonnegative: bool) -> None:
        self.xp, self.features, self.examples, self.nonnegative = examples.xp, features, examples, nonnegative
        self.weights = np.zeros(features.shape[1])

    def newton_step(self, coefficients: Array, free: Array, sigma: float) -> Step:
        gradient = self.weights - to_host(self.examples.scatter(coefficients, len(self.features)) @ self.features)
        factor = self._hessian_factor(free, sigma)
        if self.nonnegative:
            centre = factor.T @ self.weights - solve_triangular(factor, gradient, lower=True)
            change = nnls(factor.T, centre, maxiter=30 * len(centre))[0] - self.weights
        else:
            change = -cho_solve((factor, True), gradient)
        margins = self.examples.gather(self.features @ self.xp.asarray(change))
        return Step(change, margins, float(self.weights @ change), float(change @ change))

    def advance(self, change: Array) -> None:
        self.weights += change

    def _hessian_factor(self, free: Array, sigma: float) -> Array:
        width = len(self.weights)
        products = self.xp.zeros((width, width))
        step = max(1, _BLOCK_VALUES // width)
        for start in range(0, len(free), step):
            rows = self.examples[free[start : start + step]].gather(self.features)
            products += rows.T @ rows
        hessian = sigma * to_host(products)
        # The relative part keeps it positive definite in floating point when columns are large and collinear.
        hessian[np.diag_indices(width)] += 1 + 1e-13 * hessian.diagonal()
        return np.linalg.cholesky(hessian)


def solve_linear(
    features: Array, examples: Examples, loss: Loss, nonnegative: bool, tolerance: float
) -> LinearFunction:
    xp, width = examples.xp, features.shape[1]
    sample = examples[:: max(1, len(examples) // 1000)].gather(features)
    constant = 0.0
    if examples.minus is None:
        constant = (BIAS_SCALE * max(float(xp.square(sample).sum(axis=1).mean()), 1e-12)) ** 0.5
        # Two constant columns of opposite sign leave the bias free where weights must not be negative.
        features = xp.hstack([features, xp.ones((len(features), 1)) * xp.asarray([constant, -constant])])
    space = _Weights(features, examples, nonnegative)
    # At first the loss is rounded over the whole distance to the targets.
    sigma = float(loss.upper.mean()) / (float(abs(loss.targets).mean()) or 1.0)
    margins = xp.zeros(len(examples))
    minimise(space, loss, xp.zeros(len(examples)), margins, sigma, tolerance)
    weights = np.maximum(space.weights, 0) if nonnegative else space.weights
    bias = constant * (weights[-2] - weights[-1]) + loss.best_shift(margins) if constant else 0.0
    return LinearFunction(weights[:width], bias)
