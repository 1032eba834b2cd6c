"""Batch k-best MIRA on arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from labdep_fast.errors import InputError
from labdep_fast.tuning._kernels import MiraLearner
from labdep_fast.tuning.candidates import LARGEST_VALUE, Candidates, Features, Optimum, check_count


def tune_mira(
    features: Features,
    scores: ArrayLike,
    ids: ArrayLike,
    *,
    initial: ArrayLike | None = None,
    epochs: int = 60,
    c: float = 0.01,
    seed: int = 0,
) -> Optimum:
    """Find weights under which each sentence's best hypothesis scores well, by MIRA with hope and fear.

    Row i of `features` (dense or sparse) is a hypothesis for sentence `ids[i]`, and has the score `scores[i]`.
    `c` caps the step size; its default suits scores from 0 to 100. Each epoch visits the sentences in a new order.
    The result is the best of `initial` and the averaged weights after each epoch.
    """
    check_count(epochs, "epochs", 1)
    check_count(seed, "seed", 0)
    if not 0 < c <= LARGEST_VALUE:
        raise InputError(f"c must be a positive number, not {c!r}")
    candidates = Candidates(features, ids)
    gains, matrix = candidates.gains(scores), candidates.matrix
    best = candidates.evaluate(candidates.weights(initial), gains)
    starts, columns = np.asarray(matrix.indptr, np.int64), np.asarray(matrix.indices, np.int32)
    learner = MiraLearner(candidates.offsets, starts, columns, matrix.data, gains, best.weights, c)
    random = np.random.default_rng(seed)
    for _ in range(epochs):
        averaged = candidates.evaluate(learner.visit(random.permutation(len(best.rows))), gains)
        if averaged.score > best.score:
            best = averaged
    return best
