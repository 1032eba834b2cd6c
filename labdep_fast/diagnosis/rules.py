"""A decision tree as people read it: branches with their conditions, counts and lines."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from labdep_fast.diagnosis.features import Columns
from labdep_fast.diagnosis.sampling import Cases, Indices
from labdep_fast.diagnosis.trees import Tree, sum_by_node


@dataclass(frozen=True)
class Condition:
    feature: str
    is_count: bool
    above: float = -math.inf
    up_to: float = math.inf

    def __str__(self) -> str:
        if self.is_count:
            least = math.floor(self.above) + 1 if self.above > -math.inf else 0
            if self.up_to == math.inf:
                return f"{self.feature} ≥ {least}"
            most = math.floor(self.up_to)
            if least == most:
                return f"{self.feature} = {most}"
            return f"{least} ≤ {self.feature} ≤ {most}" if least else f"{self.feature} ≤ {most}"
        if self.up_to == math.inf:
            return f"{self.feature} > {self.above:.4g}"
        return (f"{self.above:.4g} < " if self.above > -math.inf else "") + f"{self.feature} ≤ {self.up_to:.4g}"


@dataclass(frozen=True)
class Branch:
    """A node of the tree. Each pair holds the first corpus's value, then the second's."""

    condition: Condition | None  # the last one on the way here
    rule: list[Condition]  # all of them, one for each feature
    training: tuple[int, int]
    test: tuple[int, int]
    children: list[Branch]
    lines: tuple[Indices, Indices] = field(repr=False)  # of a leaf's training and test cases, counted from 0

    @property
    def probabilities(self) -> tuple[float, float]:
        first, second = self.training
        return first / (first + second), second / (first + second)

    def leaves(self) -> Iterator[Branch]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    def to_json(self) -> dict[str, object]:
        return {
            "rule": [str(condition) for condition in self.rule],
            "training": list(self.training),
            "test": list(self.test),
            "probabilities": [round(probability, 4) for probability in self.probabilities],
            "first_lines": [(lines[:10] + 1).tolist() for lines in self.lines],
        }


def read_tree(tree: Tree, first: Columns, second: Columns, train: Cases, test: Cases) -> Branch:
    used = {split.feature for split in tree.splits}
    counts = {name for name in used if _holds_counts(first[name]) and _holds_counts(second[name])}
    leaves = tree.find_leaves(first), tree.find_leaves(second)
    a_train, b_train, a_test, b_test = (
        sum_by_node(tree.splits, leaves[side][lines], np.ones(len(lines))).astype(int).tolist()
        for cases in (train, test)
        for side, lines in enumerate(cases.lines)
    )
    a_lines, b_lines = (np.union1d(train.lines[side], test.lines[side]) for side in (0, 1))
    a_leaves, b_leaves = leaves[0][a_lines], leaves[1][b_lines]
    split_number = {split.node: number for number, split in enumerate(tree.splits)}

    def read(node: int, condition: Condition | None, rule: dict[str, Condition]) -> Branch:
        children = []
        if (number := split_number.get(node)) is not None:
            _, feature, threshold = tree.splits[number]
            so_far = rule.get(feature, Condition(feature, feature in counts))
            narrowed = replace(so_far, up_to=threshold), replace(so_far, above=threshold)
            children = [read(child, new, {**rule, feature: new}) for child, new in enumerate(narrowed, 2 * number + 1)]
            # The shorter branch first, so that a lopsided tree reads as a list of rules.
            if len(list(children[1].leaves())) <= len(list(children[0].leaves())):
                children.reverse()
        training, tested = (a_train[node], b_train[node]), (a_test[node], b_test[node])
        lines = a_lines[a_leaves == node], b_lines[b_leaves == node]
        return Branch(condition, list(rule.values()), training, tested, children, lines)

    return read(0, None, {})


def _holds_counts(values: np.ndarray) -> bool:
    return bool((values == np.abs(np.floor(values))).all())
