"""ThunderSVM as a solver, for what it can do: regression, and linear ranking.

It is given only dense arrays and kernel names that it knows, because it answers anything else with garbage or an exit.
"""

from __future__ import annotations

import importlib.metadata
import threading
from typing import Any

import numpy as np

from labdep_fast.errors import InputError, LabdepError, MissingExtraError
from labdep_fast.learning.judgements import Floats, Indices
from labdep_fast.model.functions import Function, Kernel, KernelFunction, LinearFunction

_KERNEL_NAMES = {"linear": "linear", "poly": "polynomial", "rbf": "rbf"}
_TOLERANCE = 1e-4  # its arithmetic is single precision


def check(task: str, kernel: Kernel, nonnegative: bool, device: str) -> None:
    if task == "rank" and kernel.name != "linear":
        raise InputError(f"ThunderSVM cannot train ranking with the {kernel.name} kernel: use --solver builtin")
    if nonnegative:
        raise InputError("ThunderSVM cannot keep weights non-negative: use --solver builtin")
    _library()
    if device == "cuda" and any(importlib.metadata.distributions(name="thundersvm-cpu")):
        raise LabdepError("--device cuda needs ThunderSVM's GPU build, and thundersvm-cpu is installed")


def fit_ranking(
    features: Floats, better: Indices, worse: Indices, counts: Floats, C: float, memory_mb: int
) -> Function:
    """Each difference is classified along with its mirror image, which holds the bias at 0, at half the cost each."""
    if (counts % 1).any():
        raise InputError("ThunderSVM has no weights for pairs, only whole repeats: use --solver builtin")
    needed_mb = 40 * counts.sum() * features.shape[1] / 2**20
    if needed_mb > memory_mb:
        raise InputError(
            f"ThunderSVM stores every pair, which takes {needed_mb:,.0f} MB: raise --memory or use --solver builtin"
        )
    differences = np.repeat(features[better] - features[worse], counts.astype(np.intp), axis=0)
    rows, labels = np.vstack([differences, -differences]), np.repeat([1.0, -1.0], len(differences))
    svm = _fit(_library().SVC(kernel="linear", C=C / 2, tol=_TOLERANCE, max_mem_size=memory_mb), rows, labels)
    # The sign of its coefficients follows its own order of the classes.
    return LinearFunction((np.abs(svm.dual_coef_[0]) * labels[svm.support_]) @ rows[svm.support_])


def fit_regression(
    features: Floats, targets: Floats, kernel: Kernel, C: float, epsilon: float, memory_mb: int
) -> Function:
    if np.ptp(targets) <= 2 * epsilon:
        raise InputError(f"epsilon {epsilon:g} covers every target, so there is nothing to learn")
    settings = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.offset, "max_mem_size": memory_mb}
    svm = _library().SVR(kernel=_KERNEL_NAMES[kernel.name], C=C, epsilon=epsilon, tol=_TOLERANCE, **settings)
    _fit(svm, features, targets)
    support, coefficients, bias = features[svm.support_], svm.dual_coef_[0], -svm.intercept_[0]
    if kernel.name == "linear":
        return LinearFunction(coefficients @ support, bias)
    return KernelFunction(kernel, support, coefficients, bias)


def _library() -> Any:
    try:
        import thundersvm
    except (ImportError, OSError) as error:
        raise MissingExtraError(
            f"--solver thundersvm needs ThunderSVM ({error}): pip install 'labdep_fast[thundersvm]'"
        ) from error
    return thundersvm


def _fit(svm: Any, rows: Floats, targets: Floats) -> Any:
    """The native call does not look at signals, so it gets a thread that Ctrl-C can leave behind."""
    worker = threading.Thread(target=svm.fit, args=(rows, targets), daemon=True)
    worker.start()
    worker.join()
    if not hasattr(svm, "shape_fit_"):
        raise LabdepError("ThunderSVM failed to train; try --solver builtin")
    return svm
