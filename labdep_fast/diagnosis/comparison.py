"""Everything that is measured on one pair of corpora."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from labdep_fast.diagnosis.corpus import MeasuredCorpus
from labdep_fast.diagnosis.distance import Distance, Estimate, measure_distance
from labdep_fast.diagnosis.features import Columns, FeatureSet
from labdep_fast.diagnosis.rules import Branch, read_tree
from labdep_fast.diagnosis.sampling import Cases, split_aligned, split_halves, split_unaligned
from labdep_fast.diagnosis.trees import FOLDS, BoostedTrees, Learner, Tree

REMOVALS = 10


class RankedFeature(NamedTuple):
    name: str
    description: str
    importance: float  # its share of the tree's gain in purity
    means: tuple[float, float]  # per line of each corpus


class Removal(NamedTuple):
    feature: str  # removed, along with those before it
    distance: Distance


class Transfer(NamedTuple):
    source_distance: Distance
    gain: Estimate


@dataclass(frozen=True)
class Comparison:
    """`first` and `second` are the corpora. Every distance is measured on held-out lines."""

    first: MeasuredCorpus = field(repr=False)
    second: MeasuredCorpus = field(repr=False)
    aligned: bool
    distance: Distance
    boosted: Distance
    control: Distance
    length_baseline: Distance
    features: list[RankedFeature]
    removal_curve: list[Removal]
    transfer: Transfer | None
    tree: Branch = field(repr=False)
    boosted_trees: BoostedTrees = field(repr=False)

    @property
    def told_apart(self) -> bool:
        """Whether the tree beats chance. If it does not, its features and rules are noise."""
        return self.distance.low > 0

    @property
    def verdict(self) -> tuple[str, str]:
        """Whether the corpora can be told apart, in a sentence, and the evidence in another."""
        lines = f"{self.distance.cases:,} held-out lines"
        if self.told_apart:
            rivalled = self.length_baseline.low > 0 and self.length_baseline.value >= self.distance.low
            by_length = ", but length alone does about as well" if rivalled else ""
            evidence = f"A decision tree is right about {self.distance.accuracy:.1f}% of {lines}{by_length}."
            return "The two texts can be told apart.", evidence
        if self.boosted.low > 0:
            evidence = (
                f"Boosted trees beat chance on {lines}, but a single tree does not, so there are no rules to show."
            )
            return "The two texts differ only slightly.", evidence
        evidence = f"On {lines}, no classifier does clearly better than chance. More lines may show a small difference."
        return "The two texts cannot be told apart.", evidence

    def to_json(self) -> dict[str, object]:
        transfer = self.transfer and {
            **self.transfer.gain.to_json("gain"),
            "source": self.transfer.source_distance.to_json(),
        }
        features, curve, leaves = (
            (self.features, self.removal_curve, self.tree.leaves()) if self.told_apart else ([], [], [])
        )
        return {
            "verdict": " ".join(self.verdict),
            "told_apart": self.told_apart,
            "pair": [self.first.name, self.second.name],
            **self.distance.to_json(),
            "accuracy": round(self.distance.accuracy, 2),
            "boosted": self.boosted.to_json(),
            "control": self.control.to_json(),
            "length_baseline": self.length_baseline.to_json(),
            **({"transfer": transfer} if transfer else {}),
            "aligned": self.aligned,
            "cases": {"training": sum(self.tree.training), "test": sum(self.tree.test)},
            "features": [
                {
                    **feature._asdict(),
                    "importance": round(feature.importance, 4),
                    "means": [round(mean, 4) for mean in feature.means],
                }
                for feature in features
            ],
            "removal_curve": [{"removed": step.feature, **step.distance.to_json()} for step in curve],
            "leaves": [leaf.to_json() for leaf in leaves],
        }


class _Experiment:
    """One split of two sets of features. The learner sees the training cases and nothing else."""

    def __init__(self, first: Columns, second: Columns, split: tuple[Cases, Cases]) -> None:
        self.train, self.test = split
        self.learner = Learner(self.train.gather(first, second), self.train.is_first, self.train.groups % FOLDS)
        self._test_columns = self.test.gather(first, second)

    def judge(self, classifier: Tree | BoostedTrees) -> Distance:
        return measure_distance(classifier.predict(self._test_columns), self.test)

    def tree_distance(self) -> Distance:
        return self.judge(self.learner.fit_tree()[0])


class Contrast:
    """Compares one corpus with others, which share its control and its distance from the source."""

    def __init__(self, first: MeasuredCorpus, source: MeasuredCorpus | None, features: FeatureSet, seed: int) -> None:
        self._first, self._source, self._features, self._seed = first, source, features, seed

    def compare(self, second: MeasuredCorpus) -> Comparison:
        first, split = self._first, self._split(second)
        aligned = len(first.texts) == len(second.texts)
        experiment = _Experiment(first.columns, second.columns, split)
        tree, importances = experiment.learner.fit_tree()
        distance = experiment.judge(tree)
        boosted_trees = experiment.learner.fit_boosted()
        transfer = None
        if source_distance := self._source_distance:
            transfer = Transfer(source_distance, source_distance.minus(distance, same_groups=aligned))
        return Comparison(
            first=first,
            second=second,
            aligned=aligned,
            distance=distance,
            boosted=experiment.judge(boosted_trees),
            control=self._control,
            length_baseline=_Experiment(first.lengths, second.lengths, split).tree_distance(),
            features=[self._rank(name, share, second, experiment.train) for name, share in importances.items()],
            removal_curve=_remove_one_by_one(experiment, importances),
            transfer=transfer,
            tree=read_tree(tree, first.columns, second.columns, *split),
            boosted_trees=boosted_trees,
        )

    @cached_property
    def _control(self) -> Distance:
        columns = self._first.columns
        return _Experiment(columns, columns, split_halves(self._first.texts, self._seed)).tree_distance()

    @cached_property
    def _source_distance(self) -> Distance | None:
        if self._source is None:
            return None
        return _Experiment(self._first.columns, self._source.columns, self._split(self._source)).tree_distance()

    def _split(self, second: MeasuredCorpus) -> tuple[Cases, Cases]:
        if len(self._first.texts) == len(second.texts):
            return split_aligned(self._first.texts, self._seed)
        return split_unaligned(self._first.texts, second.texts, self._seed)

    def _rank(self, name: str, importance: float, second: MeasuredCorpus, train: Cases) -> RankedFeature:
        ours, theirs = self._first.columns[name][train.lines[0]], second.columns[name][train.lines[1]]
        return RankedFeature(
            name, self._features.describe(name), importance, (float(ours.mean()), float(theirs.mean()))
        )


def _remove_one_by_one(experiment: _Experiment, importances: dict[str, float]) -> list[Removal]:
    """Each step takes away the top feature of the tree before it, and fits a new tree."""
    curve: list[Removal] = []
    removed: frozenset[str] = frozenset()
    while importances and len(curve) < REMOVALS:
        top = next(iter(importances))
        removed |= {top}
        tree, importances = experiment.learner.fit_tree(without=removed)
        curve.append(Removal(top, experiment.judge(tree)))
    return curve
