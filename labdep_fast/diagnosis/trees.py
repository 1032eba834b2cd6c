"""Decision trees and boosted trees for two classes, with their size chosen on validation folds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labdep_fast.diagnosis._grower import Grower
from labdep_fast.diagnosis.features import Columns

if TYPE_CHECKING:
    from labdep_fast.diagnosis._grower import GrowthLimits

FOLDS = 5
MAX_BINS = 64

# 50 cases is the paper's rule. More than 32 leaves cannot be read; the boosted trees are there for finer differences.
TREE_LIMITS: GrowthLimits = {"max_leaves": 32, "min_cases_to_split": 50, "min_leaf_weight": 5, "regularisation": 0}
BOOSTING_LIMITS: GrowthLimits = {"max_leaves": 6, "min_cases_to_split": 50, "min_leaf_weight": 2, "regularisation": 10}
LEARNING_RATE = 0.15
MAX_ROUNDS = 150
PATIENCE = 15

Floats = NDArray[np.float64]


class Split(NamedTuple):
    """Split number k sends the cases of `node` up to `threshold` to node 2k + 1, and the rest to node 2k + 2."""

    node: int
    feature: str
    threshold: float


@dataclass(frozen=True)
class Tree:
    splits: list[Split]
    values: Floats  # for each node: the first class's probability, or under boosting a step in its log-odds

    def find_leaves(self, columns: Columns) -> NDArray[np.intp]:
        nodes = np.zeros(_count_cases(columns), np.intp)
        for number, (node, feature, threshold) in enumerate(self.splits):
            cases = np.flatnonzero(nodes == node)
            nodes[cases] = 2 * number + 1 + (columns[feature][cases] > np.float64(threshold))
        return nodes

    def predict(self, columns: Columns) -> Floats:
        return self.values[self.find_leaves(columns)]


@dataclass(frozen=True)
class BoostedTrees:
    trees: list[Tree]

    def predict(self, columns: Columns) -> Floats:
        """The first class's probability."""
        return _logistic(sum((tree.predict(columns) for tree in self.trees), np.zeros(_count_cases(columns))))


class Learner:
    """Holds training cases, binned once for all the classifiers that are fitted to them."""

    def __init__(self, columns: Columns, is_first: NDArray[np.bool_], folds: NDArray[np.intp]) -> None:
        thresholds = {name: _choose_thresholds(values) for name, values in columns.items()}
        # With nothing that varies, any one feature gives the tree without splits.
        self._names = [name for name in columns if len(thresholds[name])] or list(columns)[:1]
        self._thresholds = [thresholds[name] for name in self._names]
        self._grower = Grower(np.stack([_find_bins(columns[name], thresholds[name]) for name in self._names]))
        self._labels = is_first.astype(np.float64)
        self._folds = folds

    def fit_tree(self, without: frozenset[str] = frozenset()) -> tuple[Tree, dict[str, float]]:
        """The tree whose size did best in cross-validation, and each feature's share of its gain, largest first."""
        allowed = np.array([name not in without for name in self._names], np.uint8)
        correct = sum(self._count_correct_by_size(allowed, self._folds == fold) for fold in range(FOLDS))
        # One split at least, so that the test decides whether there is a difference, with an honest interval.
        limits: GrowthLimits = {**TREE_LIMITS, "max_leaves": 2 + int(np.argmax(correct))}
        everything = np.ones_like(self._labels)
        grown, leaves = self._grower.grow(self._labels, everything, allowed, limits)
        splits = self._name_splits(grown)
        tree = Tree(splits, sum_by_node(splits, leaves, self._labels) / sum_by_node(splits, leaves, everything))
        gains: dict[str, float] = {}
        for split, (*_, gain) in zip(splits, grown, strict=True):
            gains[split.feature] = gains.get(split.feature, 0) + gain
        return tree, {name: gains[name] / sum(gains.values()) for name in sorted(gains, key=lambda name: -gains[name])}

    def fit_boosted(self) -> BoostedTrees:
        """Gradient boosting on all cases, for as many rounds as helped on one fold that was held back."""
        held_back = self._folds == 0
        signs = 1 - 2 * self._labels[held_back]
        log_odds = np.zeros_like(self._labels)
        losses: list[float] = []
        while len(losses) < MAX_ROUNDS and (not losses or len(losses) - np.argmin(losses) <= PATIENCE):
            self._boost(log_odds, ~held_back)
            losses.append(np.logaddexp(0, signs * log_odds[held_back]).sum())
        log_odds[:] = 0
        return BoostedTrees([self._boost(log_odds, np.True_) for _ in range(1 + np.argmin(losses))])

    def _boost(self, log_odds: Floats, learn_from: NDArray[np.bool_] | np.bool_) -> Tree:
        """Fit the next tree, and add its steps to `log_odds`."""
        probabilities = _logistic(log_odds)
        gradients = (self._labels - probabilities) * learn_from
        weights = np.maximum(probabilities * (1 - probabilities), 1e-9) * learn_from
        grown, leaves = self._grower.grow(gradients, weights, np.ones(len(self._names), np.uint8), BOOSTING_LIMITS)
        splits = self._name_splits(grown)
        curvature = sum_by_node(splits, leaves, weights) + BOOSTING_LIMITS["regularisation"]
        steps = LEARNING_RATE * sum_by_node(splits, leaves, gradients) / curvature
        log_odds += steps[leaves]
        return Tree(splits, steps)

    def _count_correct_by_size(self, allowed: NDArray[np.uint8], held_back: NDArray[np.bool_]) -> Floats:
        """How many more held-back cases are right after one split, two splits and so on, than with none."""
        grown, leaves = self._grower.grow(self._labels, (~held_back).astype(np.float64), allowed, TREE_LIMITS)
        splits = self._name_splits(grown)
        signs = 2 * self._labels - 1
        verdicts = np.sign(sum_by_node(splits, leaves, signs * ~held_back))
        correct = verdicts * sum_by_node(splits, leaves, signs * held_back) / 2
        changes = np.zeros(TREE_LIMITS["max_leaves"] - 1)
        changes[: len(splits)] = correct[1::2] + correct[2::2] - correct[[split.node for split in splits]]
        return changes.cumsum()

    def _name_splits(self, grown: list[tuple[int, int, int, float]]) -> list[Split]:
        return [
            Split(node, self._names[feature], float(self._thresholds[feature][last_bin]))
            for node, feature, last_bin, _ in grown
        ]


def sum_by_node(splits: list[Split], leaves: NDArray[np.integer], amounts: NDArray[np.generic]) -> Floats:
    """For each node of a tree, the sum of `amounts` over the cases that pass through it."""
    sums = np.bincount(leaves, amounts.astype(np.float64, copy=False), 2 * len(splits) + 1).astype(np.float64)
    for number in reversed(range(len(splits))):
        sums[splits[number].node] = sums[2 * number + 1] + sums[2 * number + 2]
    return sums


def _choose_thresholds(values: NDArray[np.number]) -> Floats:
    """Midpoints between neighbouring values: all of them, or those at quantiles where they are too many."""
    if values.dtype == np.uint8:
        counts = np.bincount(values)
        distinct, counts = np.flatnonzero(counts).astype(np.float64), counts[counts > 0]
    else:
        distinct, counts = np.unique(values.astype(np.float64), return_counts=True)
    midpoints = distinct[:-1] / 2 + distinct[1:] / 2
    if len(distinct) <= MAX_BINS:
        return midpoints
    quantiles = np.searchsorted(counts.cumsum(), np.arange(1, MAX_BINS) * len(values) / MAX_BINS)
    return midpoints[np.unique(quantiles.clip(max=len(midpoints) - 1))]


def _find_bins(values: NDArray[np.number], thresholds: Floats) -> NDArray[np.uint8]:
    if values.dtype == np.uint8:
        return np.searchsorted(thresholds, np.arange(256)).astype(np.uint8).take(values.view(np.uint8))
    return np.searchsorted(thresholds, values).astype(np.uint8)


def _count_cases(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _logistic(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
