"""Divides a segment's score, and what it lacks of 100, among groups of features."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from labdep_fast.matching.columns import column_group
from labdep_fast.matching.comparer import types_by_kind
from labdep_fast.metric.metric import Metric
from labdep_fast.model.model import Model
from labdep_fast.syntax.segment import ParsedSegment

Floats = NDArray[np.float64]
Effects = dict[str, Floats]  # for each group, [segments, 2]: what it adds, and what more it would add at its best


def group_points(
    metric: Metric, hypotheses: list[ParsedSegment], references: list[ParsedSegment], scores: Floats
) -> dict[str, Floats]:
    """For each group of a model that scores parses, [segments, 2]: points earned and points lost."""
    if metric.model.columns == ["F"]:
        names, counts = metric.comparer.type_counts(hypotheses, references)
        effects = _f_score_effects(names, types_by_kind(hypotheses + references)[0], counts)
    else:
        features, best = (metric.comparer.rows(side, references) for side in (hypotheses, references))
        effects = _model_effects(metric.model, features, best)
    return dict(zip(effects, _points(effects, scores).swapaxes(0, 1), strict=True))


def _model_effects(model: Model, features: Floats, best_features: Floats) -> Effects:
    """How the raw output moves when one group is set to zero, and when it is set to its best."""
    groups = np.array([column_group(column) for column in model.columns])
    raw = model.raw(features)
    effects = {}
    for group in dict.fromkeys(groups.tolist()):
        without, at_best = (model.raw(np.where(groups == group, value, features)) for value in (0.0, best_features))
        effects[group] = np.column_stack([raw - without, at_best - raw])
    return effects


def _f_score_effects(types: Sequence[str], relations: Collection[str], counts: NDArray[np.int64]) -> Effects:
    """The F-score is one feature, but it is a sum over triples, so it can be divided by their kind."""
    predicate = np.array([name in relations for name in types], dtype=bool)
    effects = {}
    for group, chosen in ("relations", predicate), ("morphology", ~predicate):
        exact, synonym, hypothesis, reference = counts[:, chosen].sum(axis=1, dtype=np.float64).T
        effects[group] = np.column_stack([2 * exact, hypothesis + reference - 2 * (exact + synonym)])
    synonym = counts[:, :, 1].sum(axis=1, dtype=np.float64)
    return effects | {"synonyms": np.column_stack([2 * synonym, np.zeros_like(synonym)])}


def _points(effects: Effects, scores: Floats) -> Floats:
    """Return [segments, groups, 2]: points earned and points lost, in proportion to the effects.

    Effects of both signs can sum to almost nothing, so they are measured against the sum of their sizes.
    """
    stacked = np.stack(list(effects.values()), axis=1)
    sizes = np.abs(stacked).sum(axis=1, keepdims=True)
    shares = np.divide(stacked, sizes, out=np.zeros_like(stacked), where=sizes > 0)
    return shares * np.column_stack([scores, 100 - scores])[:, None, :]
