"""Hypotheses as arrays, checked once and grouped by sentence, for the optimisers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labdep_fast.errors import InputError
from labdep_fast.tuning._kernels import best_rows

Features: TypeAlias = Any  # [hypotheses, features], as an array or any of SciPy's sparse matrices

# Moses holds features in single precision, and products of values this large still fit a double.
LARGEST_VALUE = 1e38


@dataclass(frozen=True, eq=False)
class Optimum:
    """An optimiser's result."""

    weights: NDArray[np.float64]
    rows: NDArray[np.int64]  # the hypothesis that the weights choose for each sentence, by ascending id
    score: float  # the mean score of those


class Candidates:
    """A private copy of the features, in CSR form, with each sentence's rows together and in their given order."""

    def __init__(self, features: Features, ids: ArrayLike) -> None:
        matrix = _checked_matrix(features)
        sentence_ids = np.asarray(ids)
        if sentence_ids.shape != matrix.shape[:1] or sentence_ids.dtype.kind not in "iu":
            raise InputError(
                f"ids must hold one integer for each row of the features, which have shape {matrix.shape}; "
                f"got {sentence_ids.dtype} of shape {sentence_ids.shape}"
            )
        self._given_rows = np.argsort(sentence_ids, kind="stable")
        starts = np.unique(sentence_ids[self._given_rows], return_index=True)[1]
        self.offsets: NDArray[np.int64] = np.append(starts, len(sentence_ids))
        self.matrix = matrix[self._given_rows]
        self.matrix.sum_duplicates()

    def gains(self, scores: ArrayLike) -> NDArray[np.float64]:
        """The caller's scores, in the order of `matrix`."""
        return _checked_vector(scores, "scores", self.matrix.shape[0], "row")[self._given_rows]

    def weights(self, weights: ArrayLike | None) -> NDArray[np.float64]:
        width = self.matrix.shape[1]
        return np.zeros(width) if weights is None else _checked_vector(weights, "weights", width, "column")

    def choose(self, weights: NDArray[np.float64]) -> NDArray[np.int64]:
        """Each sentence's best hypothesis, as a row of the caller's arrays."""
        return self._given_rows[self._leaders(weights)]

    def evaluate(self, weights: NDArray[np.float64], gains: NDArray[np.float64]) -> Optimum:
        leaders = self._leaders(weights)
        return Optimum(weights, self._given_rows[leaders], float(gains[leaders].mean()))

    def _leaders(self, weights: NDArray[np.float64]) -> NDArray[np.int64]:
        return best_rows(self.offsets, self.matrix @ weights)


def rerank(features: Features, ids: ArrayLike, weights: ArrayLike) -> NDArray[np.int64]:
    """The row with the highest `features @ weights` for each sentence, by ascending id. Of equals the first wins."""
    candidates = Candidates(features, ids)
    return candidates.choose(candidates.weights(weights))


def check_count(value: int, name: str, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")


def _checked_matrix(features: Features) -> Any:
    from scipy import sparse

    if not sparse.issparse(features):
        features = _as_floats(features, "features")
    elif hasattr(features, "check_format"):
        features.check_format(full_check=True)  # SciPy's own loops trust the indices
    if features.ndim != 2 or 0 in features.shape:
        raise InputError(f"features must have a row per hypothesis and a column per feature; got {features.shape}")
    matrix = sparse.csr_array(features, dtype=np.float64)
    _check_range(matrix.data, "features")
    return matrix


def _checked_vector(values: ArrayLike, name: str, length: int, axis: str) -> NDArray[np.float64]:
    vector = _as_floats(values, name)
    if vector.shape != (length,):
        raise InputError(f"{name} must have shape ({length},), one for each {axis} of the features; got {vector.shape}")
    _check_range(vector, name)
    return vector.copy()


def _as_floats(values: ArrayLike, name: str) -> NDArray[np.float64]:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None


def _check_range(values: NDArray[np.float64], name: str) -> None:
    if not (np.abs(values) <= LARGEST_VALUE).all():
        raise InputError(f"{name} must be finite and at most {LARGEST_VALUE:g} in size")
