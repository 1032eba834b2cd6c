"""Kernel SVMs inside a memory budget, by decomposition of the dual at two levels.

A *working set* is the examples that are furthest from optimal. It is solved with the others fixed, every margin is
brought up to date, and the next set is chosen. The outer sets are as large as the budget can store. The inner ones fit
a CPU's cache, and only they leave the device, for coordinate descent on the host.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from labdep_fast.learning.svm._descent import descend
from labdep_fast.learning.svm.examples import Array, Examples, Loss, allowed_error, to_host, warn_unfinished
from labdep_fast.learning.svm.kernel_matrix import ComputedGram, StoredGram
from labdep_fast.model.functions import Kernel, KernelFunction

_TOLERANCE = 5e-5
_INNER_SIZE = 512
_INNER_STEPS = 20 * _INNER_SIZE
# A working set is solved until its worst violation is this share of what it was. Outer sets cost far more to change.
_INNER_SHRINK = 0.2
_OUTER_SHRINK = 0.03
_MAX_PASSES = 1_000


@dataclass(frozen=True)
class _Dual:
    """`coefficients` and `pulls` (target less margin) are updated in place."""

    loss: Loss
    balanced: bool  # whether the coefficients must sum to 0, as they must where there is a bias
    coefficients: Array
    pulls: Array

    def __getitem__(self, chosen: Array) -> _Dual:
        return _Dual(self.loss[chosen], self.balanced, self.coefficients[chosen], self.pulls[chosen])

    def violations(self) -> tuple[float, Array]:
        """The most that a unit move can gain, and the examples in order of what they have to gain."""
        xp, loss, coefficients = self.loss.xp, self.loss, self.coefficients
        rise = self.pulls + xp.where(coefficients < 0, loss.epsilon, -loss.epsilon)
        fall = xp.where(coefficients > 0, loss.epsilon, -loss.epsilon) - self.pulls
        rise = xp.where(coefficients < loss.upper, rise, -xp.inf)
        fall = xp.where(coefficients > loss.lower, fall, -xp.inf)
        if not self.balanced:
            gains = xp.maximum(rise, fall)
            return float(gains.max()), xp.argsort(-gains)
        # A rise needs a fall, so the two orders are interleaved.
        places = xp.empty((2, len(rise)))
        places[0, xp.argsort(-rise)] = xp.arange(len(rise))
        places[1, xp.argsort(-fall)] = xp.arange(len(rise)) + 0.5
        return float(rise.max() + fall.max()), xp.argsort(places.min(axis=0))


def solve_kernel(features: Array, examples: Examples, loss: Loss, kernel: Kernel, memory_mb: int) -> KernelFunction:
    xp, budget = examples.xp, memory_mb * 2**20
    # The stored part of Q takes 6/10 of the budget. A block of kernel values and its temporaries fit in the rest.
    capacity = min(len(examples), math.isqrt(budget * 6 // 10 // 4))
    # A CPU wants blocks that stay in cache, and a GPU few launches.
    block_values = min(budget // 200, 1 << 20 if xp is np else budget)
    gram = ComputedGram(features, examples, kernel, block_values, capacity)
    dual = _Dual(loss, examples.minus is None, xp.zeros(len(examples)), loss.targets.copy())

    def goal() -> float:
        return allowed_error(loss.targets - dual.pulls, _TOLERANCE)

    def solve_stored(values: Array, part: _Dual, goal: Callable[[], float]) -> bool:
        stored = StoredGram(xp, values, block_values // 8 if xp is np else block_values)
        return _decompose(stored, part, goal, _INNER_SIZE, _INNER_SHRINK, _solve_on_host)

    if capacity == len(examples):
        finished = solve_stored(gram.part(xp.arange(capacity)), dual, goal)
    else:
        finished = _decompose(gram, dual, goal, capacity, _OUTER_SHRINK, solve_stored)
    if not finished:
        warn_unfinished()
    weights = to_host(examples.scatter(dual.coefficients, len(features)))
    support = np.flatnonzero(weights)
    bias = loss.best_shift(loss.targets - dual.pulls) if dual.balanced else 0.0
    return KernelFunction(kernel, to_host(features)[support], weights[support], bias)


def _decompose(
    gram: ComputedGram | StoredGram,
    dual: _Dual,
    goal: Callable[[], float],
    size: int,
    shrink: float,
    solve: Callable[[Array, _Dual, Callable[[], float]], bool],
) -> bool:
    """Solve working sets of `size` until no violation is above the goal. False if the work's bound came first."""
    xp, count = dual.loss.xp, len(dual.pulls)
    kept = xp.arange(0)
    for _ in range(_MAX_PASSES * math.ceil(count / size)):
        worst, order = dual.violations()
        if worst <= goal():
            return True
        # Half of each set stays for the next. Without that, sets undo each other's work and twice as many are needed.
        waiting = xp.ones(count, dtype=bool)
        waiting[kept] = False
        fresh = order[waiting[order]][: size - len(kept)]
        chosen, kept = xp.sort(xp.concatenate([kept, fresh])), fresh[: size // 2]
        part, part_goal = dual[chosen], max(goal() / 2, shrink * worst)
        solved = solve(gram.part(chosen), part, lambda fixed=part_goal: fixed)  # type: ignore[misc]
        change = part.coefficients - dual.coefficients[chosen]
        dual.coefficients[chosen] = part.coefficients
        moved = xp.flatnonzero(change)
        if not len(moved):
            return False
        dual.pulls[:] -= gram.times(chosen[moved], change[moved])
        if not solved:
            return False
    return False


def _solve_on_host(values: Array, part: _Dual, goal: Callable[[], float]) -> bool:
    """A set that needs more steps than it gets is simply chosen again."""
    loss = part.loss
    vectors = to_host(loss.xp.concatenate([part.coefficients, part.pulls, loss.lower, loss.upper]))
    coefficients, pulls, lower, upper = vectors.reshape(4, -1)
    descend(to_host(values), coefficients, pulls, lower, upper, loss.epsilon, part.balanced, goal(), _INNER_STEPS)
    part.coefficients[:] = loss.xp.asarray(coefficients)
    return True
