"""Linear SVMs, by proximal steps on the dual that Newton's method solves for the weights.

Adding |b - anchor|² / 2σ to the dual rounds the corners of the loss, and its curvature then comes only from the *free*
examples, those strictly inside their bounds. Moving the anchor removes the rounding again. This is the semismooth
Newton augmented Lagrangian method. A step costs two passes over the items, however many pairs there are.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.optimize import nnls
from threadpoolctl import ThreadpoolController

from labdep_fast.learning.svm.examples import Array, Examples, Loss, allowed_error, to_host, warn_unfinished
from labdep_fast.model.functions import LinearFunction

# A linear SVM's objective is nearly level in places: with 1e-4 here, outputs were 4e-3 from the optimum.
_TOLERANCE = 1e-6
# The bias is learned as the weight of a constant feature whose square is this many times a row's: all but unpenalised.
_BIAS_SCALE = 1e5
_MAX_STEPS = 2_000
_BLOCK_VALUES = 1 << 20


# NumPy's and SciPy's BLAS each keep threads spinning, and steps that alternate between them crawl.
@ThreadpoolController().wrap(limits=1, user_api="blas")
def solve_linear(features: Array, examples: Examples, loss: Loss, nonnegative: bool) -> LinearFunction:
    xp, width = examples.xp, features.shape[1]
    if examples.minus is not None:
        return LinearFunction(_minimise(features, examples, loss, nonnegative))
    constant = (_BIAS_SCALE * max(float(xp.einsum("ij,ij->i", features, features).mean()), 1e-12)) ** 0.5
    # Two constant columns of opposite sign leave the bias free where weights must not be negative.
    padded = xp.hstack([features, xp.ones((len(features), 1)) * xp.asarray([constant, -constant])])
    weights = _minimise(padded, examples, loss, nonnegative)[:width]
    return LinearFunction(weights, loss.best_shift(examples.gather(features @ xp.asarray(weights))))


def _minimise(features: Array, examples: Examples, loss: Loss, nonnegative: bool) -> Array:
    """The weights and their Newton system are small and stay on the host."""
    xp = examples.xp
    weights, anchor, margins = np.zeros(features.shape[1]), xp.zeros(len(examples)), xp.zeros(len(examples))
    # At first the loss is rounded over the whole distance to the targets.
    sigma = float(loss.upper.mean()) / (float(abs(loss.targets).mean()) or 1.0)
    max_sigma, last_gap = 1e7 * sigma, np.inf
    for _ in range(_MAX_STEPS):
        proposal = anchor + sigma * (loss.targets - margins)
        coefficients = loss.project(proposal, sigma)
        gradient = weights - to_host(examples.scatter(coefficients, len(features)) @ features)
        factor = _hessian_factor(features, examples[xp.flatnonzero(loss.is_free(coefficients))], sigma)
        if nonnegative:
            centre = factor.T @ weights - solve_triangular(factor, gradient, lower=True)
            step = nnls(factor.T, centre, maxiter=30 * len(centre))[0] - weights
        else:
            step = -cho_solve((factor, True), gradient)
        shift, descent = examples.gather(features @ xp.asarray(step)), -float(gradient @ step)
        length = _step_length(loss, proposal, coefficients, sigma, shift, float(step @ step), descent)
        weights += length * step
        margins += length * shift

        coefficients = loss.project(proposal - length * sigma * shift, sigma)
        moved, allowed = coefficients - anchor, allowed_error(margins, _TOLERANCE)
        gap, settled = float(abs(moved).max()) / sigma, float(abs(shift).max()) <= allowed
        if settled and gap <= allowed:
            break
        # The anchor moves once that gains more than another Newton step would.
        if settled or descent <= float(moved @ moved) / (2 * sigma):
            if gap > max(allowed, last_gap / 10):
                sigma = min(4 * sigma, max_sigma)
            anchor, last_gap = coefficients, gap
    else:
        warn_unfinished()
    return np.maximum(weights, 0) if nonnegative else weights


def _hessian_factor(features: Array, free: Examples, sigma: float) -> Array:
    width = features.shape[1]
    products, step = free.xp.zeros((width, width)), max(1, _BLOCK_VALUES // width)
    for start in range(0, len(free), step):
        rows = free[start : start + step].gather(features)
        products += rows.T @ rows
    hessian = sigma * to_host(products)
    # The relative part keeps it positive definite in floating point when columns are large and collinear.
    hessian[np.diag_indices(width)] += 1 + 1e-13 * hessian.diagonal()
    return np.linalg.cholesky(hessian)


def _step_length(
    loss: Loss, proposal: Array, start: Array, sigma: float, shift: Array, square: float, descent: float
) -> float:
    """Where the objective's slope along the step, which is piecewise linear and increasing, is about 0."""
    # An example with the same coefficient at both ends of the step adds a constant to the slope.
    moving = loss.xp.flatnonzero(loss.project(proposal - sigma * shift, sigma) != start)
    loss, proposal, start, shift = loss[moving], proposal[moving], start[moving], shift[moving]
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(60 if descent > 0 and len(moving) else 0):
        coefficients = loss.project(proposal - length * sigma * shift, sigma)
        slope = length * square - descent - float((coefficients - start) @ shift)
        if abs(slope) <= 0.05 * descent or (length == 1 and slope < 0):
            break
        low, high = (length, high) if slope < 0 else (low, length)
        guess = length - slope / (square + sigma * float((shift * loss.is_free(coefficients)) @ shift))
        length = guess if low < guess < high else (low + high) / 2
    return length
