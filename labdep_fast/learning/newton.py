"""The method behind every SVM here: proximal steps on the dual, each solved by Newton's method in the primal.

Ranking and regression share one dual. With a coefficient b[i] for each example (a pair, or a row), it is

    minimise ½ bᵀQb - targetsᵀb + epsilon |b|₁   for lower ≤ b ≤ upper.

Adding |b - anchor|² / 2σ rounds the corners of the primal loss, and its curvature then comes only from the *free*
examples, those strictly inside their bounds. So each Newton system is small, and moving the anchor removes the
rounding again. This is the semismooth Newton augmented Lagrangian method. It uses only array operations that
NumPy and CuPy share; `xp` is one of those modules.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any, Protocol

from labdep_fast.errors import LabdepWarning

Array = Any

# The bias is learned as the weight of a constant feature, whose square is this many times a row's.
# That leaves it all but unpenalised, and spares the dual its equality constraint.
BIAS_SCALE = 1e4

_MAX_STEPS = 500
_ANCHOR_WHEN = 0.5  # the anchor moves once a step gains less than this share of what the move will
_SIGMA_GROWTH = 4
_MAX_SIGMA_GROWTH = 1e7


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

    def project(self, proposal: Array, sigma: Array) -> Array:
        """The proximal map of the dual's bounds and epsilon term."""
        if self.epsilon:
            proposal = self.xp.sign(proposal) * self.xp.maximum(abs(proposal) - sigma * self.epsilon, 0)
        return self.xp.minimum(self.xp.maximum(proposal, self.lower), self.upper)

    def best_shift(self, margins: Array) -> float:
        """What to add to a regression's bias. Where a range is equally good, its middle, as in LIBSVM."""
        errors = self.targets - margins
        return float(self.xp.median(self.xp.concatenate([errors - self.epsilon, errors + self.epsilon])))

    def is_free(self, coefficients: Array) -> Array:
        return (coefficients > self.lower) & (coefficients < self.upper) & (coefficients != 0)


@dataclass(frozen=True)
class Step:
    """A move d of the function f."""

    change: Array  # in the space's own coordinates
    margins: Array  # what it adds to each example's margin
    along: float  # <f, d>
    square: float  # <d, d>


class Space(Protocol):
    """The function being learned, as weights or as coefficients of examples."""

    def newton_step(self, coefficients: Array, free: Array, sigma: float) -> Step: ...

    def advance(self, change: Array) -> None: ...


def tolerance_for(margins: Array, tolerance: float) -> float:
    """Tolerances are shares of the margins' spread, which a small C makes small."""
    return tolerance * (float(margins.std()) or float(abs(margins).max())) + 1e-11


def minimise(space: Space, loss: Loss, anchor: Array, margins: Array, sigma: float, tolerance: float) -> None:
    """Move `space`, and its `margins` in place, to the optimum."""
    max_sigma = sigma * _MAX_SIGMA_GROWTH
    last_gap = float("inf")
    for _ in range(_MAX_STEPS):
        proposal = anchor + sigma * (loss.targets - margins)
        coefficients = loss.project(proposal, sigma)
        step = space.newton_step(coefficients, loss.xp.flatnonzero(loss.is_free(coefficients)), sigma)
        descent = float(coefficients @ step.margins) - step.along
        length = _step_length(loss, proposal, coefficients, sigma, step, descent)
        space.advance(length * step.change)
        margins += length * step.margins
        coefficients = loss.project(proposal - length * sigma * step.margins, sigma)
        moved = coefficients - anchor
        gap, allowed = float(abs(moved).max()) / sigma, tolerance_for(margins, tolerance)
        settled = float(abs(step.margins).max()) <= allowed
        if gap <= allowed and settled:
            return
        if settled or descent <= _ANCHOR_WHEN * float(moved @ moved) / sigma:
            anchor = coefficients
            if gap > max(allowed, last_gap / 10):
                sigma = min(_SIGMA_GROWTH * sigma, max_sigma)
            last_gap = gap
    warnings.warn("the SVM stopped short of its optimum; try a smaller C", LabdepWarning, stacklevel=2)


def _step_length(loss: Loss, proposal: Array, start: Array, sigma: float, step: Step, descent: float) -> float:
    """Where the objective's slope along the step, which is piecewise linear and increasing, is about 0."""
    # An example with the same coefficient at both ends of the step adds a constant to the slope.
    moving = loss.xp.flatnonzero(loss.project(proposal - sigma * step.margins, sigma) != start)
    loss, proposal, start, margins = loss[moving], proposal[moving], start[moving], step.margins[moving]
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(60 if descent > 0 else 0):
        coefficients = loss.project(proposal - length * sigma * margins, sigma)
        slope = length * step.square - descent - float((coefficients - start) @ margins)
        if abs(slope) <= 0.05 * descent or (length == 1 and slope < 0):
            break
        low, high = (length, high) if slope < 0 else (low, length)
        curvature = step.square + sigma * float((margins * margins) @ loss.is_free(coefficients).astype(float))
        guess = length - slope / curvature if curvature > 0 else low
        length = guess if low < guess < high else (low + high) / 2
    return length
