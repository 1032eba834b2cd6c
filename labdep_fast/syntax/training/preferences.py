"""A loss that teaches the encoder which mismatches people mind.

Each word has a cost of going unmatched, one as part of a hypothesis and one as part of a reference. Their sums over
a pair of segments, which csrc/similarity computes in the same way, are trained to rank as people did.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain, cycle
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast._util.batching import length_batches, padded_rows
from labdep_fast._util.fitting import Schedule
from labdep_fast.errors import InputError
from labdep_fast.syntax.lexicon import Lexicon
from labdep_fast.syntax.training.corpus import extents
from labdep_fast.syntax.training.fitting import Learner
from labdep_fast.syntax.training.inputs import WordTypes

# A reference, its hypotheses, how clearly people preferred each row's to each column's, and their levels in the file.
Group = tuple[str, list[str], NDArray[np.float64], NDArray[np.float64]]

_HYPOTHESES = 5  # of one reference in a batch
_LONGEST = 100
_BATCH_WORDS = 4096
_WEIGHT = 2.0  # against the losses for parsing and for the teacher's vectors
_ACROSS_WEIGHT = 2.0  # of comparisons between sentences
_LEAST_EVIDENCE = 20.0  # a batch with few preferences counts for less
_SHARPNESS = 8.0  # of the logistic loss, for costs that start at about 1


class _Sample(NamedTuple):
    segments: NDArray[np.int64]  # the reference, then the hypotheses
    weights: NDArray[np.float64]
    levels: NDArray[np.float64]

    def padded(self, size: int) -> _Sample:
        lack = 0, size - len(self.segments)
        levels = np.pad(self.levels, lack, constant_values=np.nan)
        return _Sample(np.pad(self.segments, lack, "edge"), np.pad(self.weights, lack), levels)


def mismatch_costs(hypotheses: dict[str, Tensor], references: dict[str, Tensor]) -> Tensor:
    """[reference, hypothesis, side], from parts of shape [reference, hypothesis or 1, word, ...]."""
    vectors = [nn.functional.normalize(side["vector"], dim=-1) for side in (hypotheses, references)]
    similarities = vectors[0] @ vectors[1].mT
    similarities = similarities * hypotheses["real"][..., None] * references["real"][..., None, :]
    totals = []
    for index, side in enumerate((hypotheses, references)):
        scores = side["costs"][..., index]
        costs = (scores + (scores.square() + 4).sqrt()) / 2
        totals.append((costs * side["real"] * (1 - similarities.amax(3 - index).relu())).sum(-1))
    return torch.stack(totals, -1) / references["real"].sum(-1, keepdim=True)


class PreferenceLoss:
    """Each call gives the loss on one batch, whose references come from one file and are about equally long."""

    def __init__(
        self, files: Sequence[Sequence[Group]], split: Callable[[str], list[list[str]]], lexicon: Lexicon, seed: int
    ) -> None:
        texts = dict.fromkeys(text for groups in files for group in groups for text in (group[0], *group[1]))
        segments = {text: words for text in texts if 0 < len(words := list(chain(*split(text)))) <= _LONGEST}
        numbers = {text: number for number, text in enumerate(segments)}
        self._words = WordTypes.of(list(segments.values()), lexicon)
        self._starts, self._lengths = extents(list(segments.values()))
        self._rng = np.random.default_rng(seed)
        batches = []
        for groups in files:
            samples = [sample for group in groups if (sample := self._sample(group, numbers))]
            if samples:
                size = max(len(sample.segments) for sample in samples)
                padded = [sample.padded(size) for sample in samples]
                longest = np.array([self._lengths[sample.segments].max() for sample in padded])
                for batch in length_batches(longest * size, _BATCH_WORDS, self._rng):
                    batches.append(_Sample(*map(np.array, zip(*(padded[index] for index in batch), strict=True))))
        if not batches:
            raise InputError("the judgements hold no two translations that people rated apart")
        self._batches = cycle([batches[index] for index in self._rng.permutation(len(batches))])
        # One pass: more only overfit. Each step also takes a half-size batch of the parser's own data.
        half = _BATCH_WORDS // 2
        self.schedule = Schedule(len(batches) * half, half, rate=1e-3, weight_decay=0.02, seed=seed + 1)

    def _sample(self, group: Group, numbers: dict[str, int]) -> _Sample | None:
        """A reference and a few hypotheses that were compared with each other."""
        reference, hypotheses, weights, levels = group
        usable = np.array([text in numbers for text in hypotheses])
        links = (weights + weights.T) * np.outer(usable, usable)
        if reference not in numbers or not (links.any() or levels[usable].any()):
            return None
        first = np.argmax(usable * (links.sum(1) + 1e-9) * self._rng.random(len(usable)))
        closeness = self._rng.random(len(usable)) + (links[first] > 0) + 2 * (np.arange(len(usable)) == first)
        chosen = np.argsort(-closeness * usable)[: min(_HYPOTHESES, usable.sum())]
        segments = np.array([numbers[reference], *(numbers[hypotheses[index]] for index in chosen)])
        return _Sample(segments, weights[np.ix_(chosen, chosen)], levels[chosen])

    def __call__(self, learner: Learner) -> Tensor:
        segments, weights, levels = next(self._batches)
        rows, real = padded_rows(self._starts[segments.ravel()], self._lengths[segments.ravel()])
        embedded, static = learner.inputs(self._words, rows, together=segments.shape[1])
        parts = learner.encode(embedded, static, real, _BATCH_WORDS) | {"real": real}
        grouped = {name: parts[name].unflatten(0, segments.shape) for name in ("vector", "costs", "real")}
        sides = ({name: part[:, at] for name, part in grouped.items()} for at in (np.s_[1:], np.s_[:1]))
        scores = -_SHARPNESS * mismatch_costs(*sides).sum(-1)
        gaps = np.nan_to_num(levels.reshape(1, -1, 1) - levels.reshape(1, 1, -1)).clip(0, 2)
        return _WEIGHT * _ranking_loss(scores, weights) + _ACROSS_WEIGHT * _ranking_loss(scores.view(1, -1), gaps)


def _ranking_loss(scores: Tensor, weights: NDArray[np.float64]) -> Tensor:
    losses = nn.functional.softplus(scores[:, None, :] - scores[:, :, None])
    return (losses * torch.from_numpy(weights).float()).sum() / max(weights.sum(), _LEAST_EVIDENCE)
