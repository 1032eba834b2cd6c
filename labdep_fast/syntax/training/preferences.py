"""A loss that teaches the encoder which mismatches people mind.

Each word has a cost of going unmatched, one as part of a hypothesis and one as part of a reference. Their sums over
a pair of segments, which csrc/similarity computes in the same way, are trained to rank as people did.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast.errors import InputError
from labdep_fast.syntax.lexicon import Lexicon
from labdep_fast.syntax.training.batching import length_batches, padded_rows
from labdep_fast.syntax.training.corpus import extents
from labdep_fast.syntax.training.fitting import Learner, Schedule
from labdep_fast.syntax.training.inputs import WordTypes

# A reference, its hypotheses, and how clearly people preferred each row's hypothesis to each column's.
Group = tuple[str, list[str], NDArray[np.float64]]

_HYPOTHESES = 5  # of one reference in a batch
_LONGEST = 100
_BATCH_WORDS = 4096
_WEIGHT = 2.0  # against the losses for parsing and for the teacher's vectors
_SHARPNESS = 8.0  # of the logistic loss, for costs that start at about 1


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
    def __init__(
        self, groups: Sequence[Group], split: Callable[[str], list[list[str]]], lexicon: Lexicon, seed: int
    ) -> None:
        texts = dict.fromkeys(text for reference, hypotheses, _ in groups for text in (reference, *hypotheses))
        segments = {text: words for text in texts if 0 < len(words := list(chain(*split(text)))) <= _LONGEST}
        numbers = {text: number for number, text in enumerate(segments)}
        self._groups = []
        for reference, hypotheses, weights in groups:
            usable = [index for index, text in enumerate(hypotheses) if text in numbers]
            if reference in numbers and (weights := weights[np.ix_(usable, usable)]).any():
                members = np.array([numbers[hypotheses[index]] for index in usable])
                self._groups.append((numbers[reference], members, weights))
        if not self._groups:
            raise InputError("the judgements hold no two translations of one sentence that people ranked apart")
        self._words = WordTypes.of(list(segments.values()), lexicon)
        self._starts, self._lengths = extents(list(segments.values()))
        self._longest = np.array([self._lengths[[first, *rest]].max() for first, rest, _ in self._groups])
        self._rng = np.random.default_rng(seed)
        self._waiting = self._batches()
        # One pass: more only overfit. Each step also takes a half-size batch of the parser's own data.
        words = len(self._waiting) * _BATCH_WORDS // 2
        self.schedule = Schedule(words, _BATCH_WORDS // 2, rate=1e-3, weight_decay=0.02, seed=seed + 1)

    def _batches(self) -> list[NDArray[np.int64]]:
        return length_batches(self._longest * (1 + _HYPOTHESES), _BATCH_WORDS, self._rng)

    def __call__(self, learner: Learner) -> Tensor:
        self._waiting = self._waiting or self._batches()
        segments, weights = map(np.array, zip(*map(self._sample, self._waiting.pop()), strict=True))
        rows, real = padded_rows(self._starts[segments.ravel()], self._lengths[segments.ravel()])
        embedded = learner.inputs(self._words, rows, together=1 + _HYPOTHESES)
        parts = learner.encode(*embedded, real, _BATCH_WORDS) | {"real": real}
        grouped = {name: parts[name].unflatten(0, segments.shape) for name in ("vector", "costs", "real")}
        costs = mismatch_costs(
            *({name: part[:, at] for name, part in grouped.items()} for at in (np.s_[1:], np.s_[:1]))
        )
        scores = -_SHARPNESS * costs.sum(-1)
        losses = nn.functional.softplus(scores[:, None, :] - scores[:, :, None])
        return _WEIGHT * (losses * torch.from_numpy(weights).float()).sum() / weights.sum()

    def _sample(self, group: int) -> tuple[list[int], NDArray[np.float64]]:
        """A reference and a few hypotheses that were compared with each other, with repeats if there are too few."""
        reference, members, weights = self._groups[group]
        links = weights + weights.T
        first = self._rng.choice(len(members), p=links.sum(1) / links.sum())
        order = np.argsort(self._rng.random(len(members)) - (links[first] > 0) - 2 * (np.arange(len(members)) == first))
        chosen = np.resize(order[:_HYPOTHESES], _HYPOTHESES)
        fresh = np.arange(_HYPOTHESES) < len(members)
        return [reference, *members[chosen]], weights[np.ix_(chosen, chosen)] * np.outer(fresh, fresh)
