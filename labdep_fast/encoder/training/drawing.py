"""What each step of learning from judgements reads: translations of some sentences, and pairs of unrelated lines."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labdep_fast._util.fitting import Schedule
from labdep_fast.encoder.training.damage import DAMAGES, shuffled
from labdep_fast.encoder.training.faults import MOST_WORDS, Pairs
from labdep_fast.encoder.training.groups import Group, JudgedSet, Spans
from labdep_fast.encoder.training.words import Reader, Texts
from labdep_fast.encoder.vocabulary import SplitTexts, Vocabulary
from labdep_fast.errors import InputError

_MOST_HYPOTHESES = 8  # of one group in one batch
_DAMAGED_SHARE = 0.5  # of groups
_BORROWED_SHARE = 0.3  # of groups
# Shuffling hides errors of meaning, so it has to lose by a wider margin than the rest.
_PRACTISED = (*DAMAGES, shuffled)
_TIE_WEIGHT = 0.3
_LONGEST_PLAIN = 64


class Plain(NamedTuple):
    texts: Texts
    pairs: Pairs


class Judged(NamedTuple):
    """A tensor of whole numbers holds places in `pairs`, unless it says otherwise."""

    texts: Texts
    pairs: Pairs
    sets: Tensor  # the number of each pair's set
    levels: Tensor  # for each pair, or NaN
    rivals: Tensor  # [2, contest]: two translations of one sentence
    votes: Tensor  # [3, contest]: the vote for the first, its weight, and the weight that a sure vote would have
    damaged: Tensor  # [2, contest]: a sound output, and one that must lose to it
    copied_sources: Tensor
    marked_pairs: Tensor
    marks: Tensor  # [marked pair, word]: the share of the raters who marked the word


def draw_groups(vocabulary: Vocabulary, sets: Sequence[JudgedSet], schedule: Schedule) -> list[NDArray[np.int64]]:
    """Rows of (set, group) for each step. The groups of a batch are of similar length."""
    rng, drawn = np.random.default_rng(schedule.seed), []
    total = sum(judged.share for judged in sets)
    for number, (groups, share) in enumerate(sets):
        longest = [max(group.reference, *group.hypotheses, key=len) for group in groups]
        lengths = SplitTexts(vocabulary, longest).lengths
        sizes = lengths * np.array([1 + min(len(group.hypotheses), _MOST_HYPOTHESES) for group in groups])
        usable = np.flatnonzero(lengths <= MOST_WORDS)
        if len(usable):
            count = int(1.2 * schedule.words * share / total / sizes[usable].mean()) + 1
            chosen = np.resize(rng.permutation(usable), count)
            drawn.append(np.stack([np.full(count, number), chosen, lengths[chosen], sizes[chosen]], 1))
    if not drawn:
        raise InputError(f"every judged segment has over {MOST_WORDS} words; split them into sentences or paragraphs")
    table = np.concatenate(drawn)
    table = table[np.argsort(table[:, 2] + 2 * rng.random(len(table)))]
    ends = np.flatnonzero(np.diff(np.cumsum(table[:, 3]) // schedule.batch_words)) + 1
    batches = np.split(table[:, :2], ends)
    return [batches[index] for index in np.resize(rng.permutation(len(batches)), schedule.steps)]


def judged_batch(reader: Reader, sets: Sequence[JudgedSet], members: NDArray[np.int64], rng: random.Random) -> Judged:
    draft = _Draft()
    for number, index in members.tolist():
        draft.add_group(number, sets[number].groups[index], rng.choice(sets[number].groups), rng)
    texts, split = reader(draft.texts)
    places = np.split(split.spans, np.cumsum(split.lengths))
    marks = np.zeros((len(draft.spans), texts.real.shape[1]), np.float32)
    for row, (pair, spans) in zip(marks, draft.spans.items(), strict=True):
        starts, ends = places[draft.pairs[pair][0]].T
        for start, end, share in spans:
            row[: len(starts)] += share * ((starts < end) & (ends > start))
    contests = torch.from_numpy(np.concatenate(draft.contests, 1))
    return Judged(
        texts,
        Pairs.of(split, draft.pairs),
        torch.tensor(draft.sets),
        torch.tensor(draft.levels, dtype=torch.float32),
        contests[:2].long(),
        contests[2:].float(),
        torch.tensor(draft.damaged, dtype=torch.long).view(-1, 2).T,
        torch.tensor(draft.copied_sources, dtype=torch.long),
        torch.tensor(list(draft.spans), dtype=torch.long),
        torch.from_numpy(marks).clamp(max=1),
    )


class _Draft:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self.pairs: list[tuple[int, int]] = []
        self.sets: list[int] = []
        self.levels: list[float] = []
        self.spans: dict[int, Spans] = {}
        self.contests: list[NDArray[np.float64]] = []
        self.damaged: list[tuple[int, int]] = []
        self.copied_sources: list[int] = []

    def add_group(self, number: int, group: Group, other: Group, rng: random.Random) -> None:
        reference, first = len(self.texts), len(self.pairs)
        candidates = list(range(len(group.hypotheses)))
        if len(candidates) > 4 and rng.random() < _BORROWED_SHARE:
            # The best translation stands in for the reference, since there are few references to learn from.
            self.texts.append(group.hypotheses[candidates.pop(np.nansum(group.votes, 1).argmax())])
        else:
            self.texts.append(group.reference)

        def add(text: str, level: float = np.nan) -> int:
            self.pairs.append((len(self.texts), reference))
            self.texts.append(text)
            self.sets.append(number)
            self.levels.append(float(level))
            return len(self.pairs) - 1

        chosen = rng.sample(candidates, min(len(candidates), _MOST_HYPOTHESES))
        for index in chosen:
            pair = add(group.hypotheses[index], group.levels[index])
            if (spans := group.spans[index]) is not None:
                self.spans[pair] = spans
        one, another = np.nonzero(np.tri(len(chosen), k=-1))
        votes = group.votes[np.ix_(chosen, chosen)][one, another]
        sizes = np.full(len(votes), len(group.reference) / len(chosen))
        weights = np.where(votes == 0, _TIE_WEIGHT, ~np.isnan(votes)) * sizes
        self.contests.append(np.stack([first + one, first + another, np.nan_to_num(votes), weights, sizes]))

        sound = group.hypotheses[chosen[0]]
        if rng.random() < _DAMAGED_SHARE:
            damaged = rng.choice(_PRACTISED)(sound, other.reference, rng).strip()
            # Long text is not doubled, since the whole batch would be padded to it.
            if damaged and damaged != sound and len(damaged) < len(sound) + 40:
                # It also loses to another system's output, which says how much such damage should cost.
                self.damaged += [(first, spoilt := add(damaged)), (first + len(chosen) - 1, spoilt)]
        elif rng.random() < _DAMAGED_SHARE / 2 and 20 < len(group.source) < 1.3 * len(group.reference) + 100:
            self.copied_sources.append(add(group.source))


def short_lines(vocabulary: Vocabulary, plain: Sequence[Sequence[str]]) -> list[list[str]]:
    """Those of each language, in order of length."""
    lines = [short for texts in plain if (short := _by_length(vocabulary, texts))]
    if not lines:
        raise InputError(f"every line of the text has over {MOST_WORDS} words; give a sentence or a paragraph a line")
    return lines


def _by_length(vocabulary: Vocabulary, texts: Sequence[str]) -> list[str]:
    lengths = SplitTexts(vocabulary, texts).lengths
    longest = np.clip(np.median(lengths), _LONGEST_PLAIN, MOST_WORDS)  # the text may be all paragraphs
    return [texts[index] for index in np.argsort(lengths, kind="stable") if 0 < lengths[index] <= longest]


def plain_batch(reader: Reader, lines: Sequence[Sequence[str]], words: float, rng: random.Random) -> Plain:
    """Pairs of unrelated lines, each pair of one language, and all about equally long."""
    place, drawn, characters = rng.random(), [], 0
    while characters < 4 * words:
        ordered = rng.choice(lines)
        for _ in range(2):
            drawn.append(line := ordered[int(len(ordered) * (0.9 * place + 0.1 * rng.random()))])
            characters += max(len(line.encode()) // 2, len(line), 20)
    texts, split = reader(drawn)
    return Plain(texts, Pairs.of(split, [(first, first + 1) for first in range(0, len(drawn), 2)]))
