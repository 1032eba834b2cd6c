"""Learning from a model that already works: few judgements leave its weights nearly as they are, and many move them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from labdep_fast.errors import InputError
from labdep_fast.learning.judgements import Floats, Judgements
from labdep_fast.learning.validation import Learner
from labdep_fast.model.functions import Function, LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model

# The SVM pays this squared times less for following the whole prior than for stressing one of its features.
_TRUST = 3.0
_PRIOR_ROWS = 500  # with this many judgements, half of each weight is the prior's
_LEAST_PRIOR = 0.25  # judgements seldom hold a wrong number or a lost tag, and those must still cost
_LEAST_STRETCH = 1e-9  # beside the bias. Below it, the knots of a link would run together


@dataclass(frozen=True, kw_only=True)
class PriorLearner(Learner):
    """Learns non-negative weights for faults: features that are 0 for equal texts, and otherwise below 0."""

    weights: Floats
    link: Link  # of the weighted sum, without a bias

    def fit(self, features: Floats, judgements: Judgements, C: float) -> Function:
        found = super().fit(self._expanded(features), judgements, C)
        assert isinstance(found, LinearFunction)
        learned = self.weights * (found.weights[:-1] + _TRUST * found.weights[-1])
        kept = max(_LEAST_PRIOR, _PRIOR_ROWS / (_PRIOR_ROWS + len(judgements)))
        return LinearFunction((1 - kept) * learned + kept * self._stretch(learned, features) * self.weights, found.bias)

    def candidates(self, features: Floats, judgements: Judgements) -> list[float]:
        return super().candidates(self._expanded(features), judgements)

    def link_for(self, function: Function, features: Floats) -> Link:
        """The prior's scale, stretched so that equal text is 100 and the mean of these rows keeps its score."""
        assert isinstance(function, LinearFunction)
        stretch = self._stretch(function.weights, features)
        if stretch <= _LEAST_STRETCH * abs(function.bias):
            raise InputError("no feature agrees with these judgements: if they count errors, give --lower-is-better")
        return Link(function.bias + stretch * self.link.raw, self.link.scores)

    def _expanded(self, features: Floats) -> Floats:
        """What the SVM learns from: each weighted feature, and then their sum."""
        weighted = features * self.weights
        return np.column_stack([weighted, _TRUST * weighted.sum(axis=1)])

    def _stretch(self, weights: Floats, features: Floats) -> float:
        """How many times the prior's loss these weights give the rows."""
        total = features.sum(axis=0)
        return float(total @ weights / (total @ self.weights)) if total.any() else 0.0


def starting_from(model: Model, columns: list[str], learner: Learner) -> Learner:
    """The learner with `model` as its prior. That takes weights above 0 in the model, and none below 0 to learn."""
    function = model.function
    if not (learner.svm.nonnegative and isinstance(function, LinearFunction)):
        return learner
    known = dict(zip(model.columns, function.weights, strict=True))
    weights = np.array([known.get(column, 0.0) for column in columns])
    if weights.min() <= 0:
        return learner
    return PriorLearner(**vars(learner), weights=weights, link=Link(model.link.raw - function.bias, model.link.scores))
