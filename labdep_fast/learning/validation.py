"""Fitting an SVM to judgements, and choosing its C on reference sentences that it has not seen."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.progress import progress_bar
from labdep_fast.errors import InputError
from labdep_fast.learning.agreement import agreement
from labdep_fast.learning.judgements import Floats, Indices, Judgements
from labdep_fast.learning.svm.fitting import Svm
from labdep_fast.model.functions import Function

HELD_OUT_ITEMS = 4_000  # enough to compare metrics, where no C has to be chosen


@dataclass(frozen=True)
class Validation:
    rows: NDArray[np.bool_]  # those held out
    outputs: Floats  # for their items, under the best C
    C: float
    tried: dict[float, float]  # the agreement under each C


@dataclass(frozen=True)
class Learner:
    """A task and the SVM that learns it. Without `epsilon`, regression takes a tenth of the targets' deviation."""

    task: str
    svm: Svm
    epsilon: float | None = None

    @property
    def measure(self) -> str:
        return "pairwise" if self.task == "rank" else "pearson"

    def check(self, judgements: Judgements) -> None:
        self.svm.check(self.task)
        if self.task == "rank" and not len(judgements.pairs):
            raise InputError(
                f"{judgements.name}: no ranking or segment has two translations that were judged differently; "
                "for single scores use --task regress"
            )
        if self.task == "regress" and judgements.ranked:
            raise InputError(f"{judgements.name}: ranks compare only within one ranking, so use --task rank")
        if not np.ptp(judgements.human):
            raise InputError(f"{judgements.name}: every judgement is the same, so there is nothing to learn")

    def epsilon_for(self, judgements: Judgements) -> float:
        return 0.1 * float(judgements.human.std()) if self.epsilon is None else self.epsilon

    def with_gamma_for(self, features: Floats) -> Learner:
        """Gamma is one over the items' mean squared distance, so that the kernel is neither flat nor a spike."""
        distance = 2 * float(features.var(axis=0).sum())
        kernel = replace(self.svm.kernel, gamma=1 / distance if distance > 1e-12 else 1.0)
        return replace(self, svm=replace(self.svm, kernel=kernel))

    def fit(self, features: Floats, judgements: Judgements, C: float) -> Function:
        """`features` has a row for each item."""
        if self.task == "regress":
            return self.svm.fit_regression(features[judgements.item], judgements.human, C, self.epsilon_for(judgements))
        pairs = judgements.pairs
        return self.svm.fit_ranking(features, pairs.better, pairs.worse, C, pairs.counts)

    def candidates(self, features: Floats, judgements: Judgements) -> list[float]:
        """Six powers of ten, placed by the spread of the items under the kernel, as SVMlight places its default C."""
        sample = features[:: max(1, len(features) // 500)]
        squares = np.square(sample).sum(axis=1)
        values = self.svm.kernel.from_products(sample @ sample.T, squares, squares)
        spread = max(float(values.diagonal().mean() - values.mean()), 1e-9)
        unit = 1.0 if self.task == "rank" else float(judgements.human.std())
        centre = min(max(round(math.log10(unit / spread)), -8), 11)  # within the costs that an Svm takes
        return [float(f"1e{centre + power}") for power in range(-4, 2)]

    def validate(
        self, features: Floats, judgements: Judgements, C: float | None, folds: int, seed: int, progress: bool = False
    ) -> Validation:
        """Cross-validate to choose C. Given C, only hold out one fold, or a part of it where that is large."""
        fold = _folds(judgements, folds, seed)
        if C is None:
            candidates, splits = self.candidates(features, judgements), [fold == number for number in range(folds)]
        else:
            parts = max(folds, math.ceil(len(features) / HELD_OUT_ITEMS))
            candidates, splits = [C], [_folds(judgements, min(parts, judgements.sentence.max() + 1), seed) == 0]
        rows = np.logical_or.reduce(splits)
        judged, items = judgements.select(rows), np.unique(judgements.item[rows])
        rests = [judgements.select(~held_out) for held_out in splits]
        if self.task == "rank" and not all(len(rest.pairs) for rest in rests):
            raise InputError(f"{judgements.name}: too few pairs to hold some out; give -C and --folds 0")
        outputs: dict[float, Floats] = {}

        def held_out_agreement(candidate: float) -> float:
            unseen_outputs = np.zeros(len(features))
            for held_out, rest in zip(splits, rests, strict=True):
                seen, unseen = (np.unique(judgements.item[side]) for side in (~held_out, held_out))
                unseen_outputs[unseen] = self.fit(features[seen], rest, candidate)(features[unseen])
                bar.update()
            outputs[candidate] = unseen_outputs[items]
            return agreement(judged, outputs[candidate], self.measure)

        with progress_bar(len(splits) * len(candidates), progress, unit="fits") as bar:
            best, tried = choose_cost(candidates, held_out_agreement)
        return Validation(rows, outputs[best], best, tried)


def choose_cost(candidates: list[float], evaluate: Callable[[float], float]) -> tuple[float, dict[float, float]]:
    """The best of the rising candidates, and the agreement under each that was tried."""
    tried: dict[float, float] = {}
    best = candidates[0]
    for candidate in candidates:
        tried[candidate] = evaluate(candidate)
        if tried[candidate] > np.nan_to_num(tried[best], nan=-np.inf):
            best = candidate
        # The largest costs take by far the longest, and are not worth it once agreement is clearly falling.
        if len(tried) >= 4 and tried[candidate] < tried[best] - 0.005:
            break
    return best, tried


def _folds(judgements: Judgements, folds: int, seed: int) -> Indices:
    """Each row's fold. All rows of one reference sentence share it."""
    sentences = int(judgements.sentence.max()) + 1
    if not 2 <= folds <= sentences:
        raise InputError(
            f"{judgements.name}: cannot split {sentences} reference sentences into {folds} folds; "
            "change --folds, or give -C and --folds 0"
        )
    return (np.random.default_rng(seed).permutation(sentences) % folds)[judgements.sentence]
