"""Ranking and regression SVMs on a feature matrix, by the chosen solver on the chosen device."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from labdep_fast.errors import InputError, LabdepError, MissingExtraError
from labdep_fast.learning.judgements import Floats, Indices
from labdep_fast.learning.svm import thunder
from labdep_fast.learning.svm.examples import Examples, Loss
from labdep_fast.learning.svm.kernel_solver import solve_kernel
from labdep_fast.learning.svm.linear_solver import solve_linear
from labdep_fast.model.functions import Function, Kernel

MAX_FEATURES = 5_000


@dataclass(frozen=True, kw_only=True)
class Svm:
    """Minimises ½|f|² + C × the sum of the losses, as scikit-learn and LIBSVM do."""

    kernel: Kernel = field(default_factory=Kernel)
    nonnegative: bool = False  # keep every weight of a linear model at 0 or above
    solver: str = "builtin"
    device: str = "cpu"
    memory_mb: int = 1024  # for kernel values

    def __post_init__(self) -> None:
        if self.solver not in ("builtin", "thundersvm") or self.device not in ("cpu", "cuda"):
            raise InputError(
                f"solver is builtin or thundersvm, and device cpu or cuda: got {self.solver}, {self.device}"
            )
        if self.nonnegative and self.kernel.name != "linear":
            raise InputError(f"only a linear model has weights to keep non-negative, and this is {self.kernel.name}")
        if self.memory_mb < 1:
            raise InputError("the memory budget must be at least 1 MB")

    def check(self, task: str) -> None:
        """Refuse what cannot run, before any time goes into features."""
        if task not in ("rank", "regress"):
            raise InputError(f"task must be rank or regress, not {task!r}")
        if self.solver == "thundersvm":
            thunder.check(task, self.kernel, self.nonnegative, self.device)
        else:
            array_module(self.device)

    def fit_ranking(
        self, features: ArrayLike, better: ArrayLike, worse: ArrayLike, C: float, weights: ArrayLike | None = None
    ) -> Function:
        """Hinge loss on f(features[better]) - f(features[worse]), each pair's times its weight."""
        self.check("rank")
        matrix = checked_matrix(features)
        plus, minus = _rows(better, len(matrix)), _rows(worse, len(matrix))
        if len(plus) != len(minus):
            raise InputError(f"{len(plus)} better rows against {len(minus)} worse ones")
        counts = _weights(weights, len(plus))
        if self.solver == "thundersvm":
            return thunder.fit_ranking(matrix, plus, minus, counts, _positive(C), self.memory_mb)
        xp, used = array_module(self.device), counts > 0
        upper = xp.asarray(_positive(C) * counts[used])
        loss = Loss(xp, xp.ones_like(upper), xp.zeros_like(upper), upper)
        return self._solve(matrix, Examples(xp, xp.asarray(plus[used]), xp.asarray(minus[used])), loss)

    def fit_regression(self, features: ArrayLike, targets: ArrayLike, C: float, epsilon: float = 0.1) -> Function:
        """Loss max(0, |target - f(row)| - epsilon), with a bias."""
        self.check("regress")
        matrix, values = checked_matrix(features), np.asarray(targets, dtype=np.float64)
        if values.shape != (len(matrix),) or not np.isfinite(values).all():
            raise InputError(f"expected a finite target for each of {len(matrix)} rows, not an array {values.shape}")
        if not 0 <= epsilon < math.inf:
            raise InputError(f"epsilon must be 0 or more, not {epsilon}")
        if self.solver == "thundersvm":
            return thunder.fit_regression(matrix, values, self.kernel, _positive(C), epsilon, self.memory_mb)
        xp, centre = array_module(self.device), float(np.median(values))
        upper = xp.full(len(values), _positive(C))
        loss = Loss(xp, xp.asarray(values - centre), -upper, upper, epsilon)
        function = self._solve(matrix, Examples(xp, xp.arange(len(values))), loss)
        function.bias += centre
        return function

    def _solve(self, matrix: Floats, examples: Examples, loss: Loss) -> Function:
        features = examples.xp.asarray(matrix)
        if self.kernel.name == "linear":
            return solve_linear(features, examples, loss, self.nonnegative)
        return solve_kernel(features, examples, loss, self.kernel, self.memory_mb)


def array_module(device: str) -> Any:
    if device == "cpu":
        return np
    try:
        import cupy
    except ImportError as error:
        raise MissingExtraError("--device cuda needs a GPU and CuPy: pip install 'labdep_fast[cuda]'") from error
    try:
        cupy.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        raise LabdepError(f"--device cuda: CuPy finds no usable GPU ({str(error).splitlines()[0]})") from error
    return cupy


def checked_matrix(features: ArrayLike) -> Floats:
    matrix = np.ascontiguousarray(features, dtype=np.float64)
    if matrix.ndim != 2 or not matrix.size or matrix.shape[1] > MAX_FEATURES:
        raise InputError(f"features must be a matrix of 1 to {MAX_FEATURES:,} columns, not an array {matrix.shape}")
    if not (matrix.min() > -1e9 and matrix.max() < 1e9):
        raise InputError("features must be numbers between -1e9 and 1e9")
    return matrix


def _rows(indices: ArrayLike, count: int) -> Indices:
    rows = np.asarray(indices)
    if rows.ndim != 1 or not len(rows) or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count:
        raise InputError(f"pairs must be given as two lists, not empty, of row numbers below {count}")
    return rows.astype(np.intp, copy=False)


def _weights(weights: ArrayLike | None, count: int) -> Floats:
    values = np.ones(count) if weights is None else np.asarray(weights, dtype=np.float64)
    if values.shape != (count,) or not (values.min() >= 0 and 0 < values.max() < math.inf):
        raise InputError(f"expected a weight of 0 or more for each of {count} pairs, and not all 0")
    return values


def _positive(C: float) -> float:
    if not 1e-12 <= C <= 1e12:
        raise InputError(f"C must lie between 1e-12 and 1e12, not {C}")
    return float(C)
