"""The second stage: the encoder learns from judgements what each word costs, and which likenesses matter."""

from __future__ import annotations

import copy
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast._util.fitting import Schedule, run_steps
from labdep_fast.encoder.layout import OUTPUTS
from labdep_fast.encoder.stored import EncoderFile
from labdep_fast.encoder.training.damage import DAMAGES
from labdep_fast.encoder.training.export import piece_vectors, restored_network
from labdep_fast.encoder.training.faults import MOST_WORDS, Analysed, Compared, compare
from labdep_fast.encoder.training.network import Network, Outputs, head_scores
from labdep_fast.encoder.training.words import WordTable
from labdep_fast.encoder.vocabulary import SplitTexts, Vocabulary
from labdep_fast.errors import InputError

UNRELATED_LOSS = 1.0  # what unrelated text is trained to lose, in every language
NEIGHBOUR_SHARE = 0.2  # as in csrc/faults/errors.cpp

_MOST_HYPOTHESES = 8  # of one group in one batch
_DAMAGED_SHARE = 0.5  # of groups
_TIE_WEIGHT = 0.3
_LEVEL_SLOPE = 0.1  # of the loss, for a standard deviation of people's scores
_PLAIN_SHARE = 0.25  # words of plain text for each judged word
_DROPOUT = 0.25
_LONGEST_PLAIN = 64
_LEVELLING_WORDS, _LEVELLING_RATE = 1500, 4e-3
_WEIGHTS = {"ranks": 1.0, "damage": 0.08, "levels": 0.02, "spans": 0.3, "scale": 0.03, "vectors": 0.2, "classes": 0.2}

Spans = Sequence[tuple[int, int, float]]  # characters, and the share of the raters who marked them


@dataclass(frozen=True)
class Group:
    """The cleaned translations of one sentence."""

    reference: str
    source: str
    hypotheses: list[str]
    votes: NDArray[np.float32]  # how clearly the row's is better than the column's, from -1 to 1; NaN if not compared
    levels: NDArray[np.float32]  # standard scores that compare across sentences, or NaN
    spans: list[Spans | None]


class JudgedSet(NamedTuple):
    groups: list[Group]
    share: float  # of the training, relative to the other sets


class _Read(NamedTuple):
    split: SplitTexts
    rows: Tensor
    real: Tensor
    embedded: Tensor


class Tuner(nn.Module):
    """The piece vectors stay as they are, so that words and languages without judgements keep their places."""

    def __init__(self, stored: EncoderFile, weights: NDArray[np.float64], sets: int) -> None:
        super().__init__()
        arrays = stored.arrays
        self.vocabulary = Vocabulary(arrays["characters"], arrays["buckets"], arrays["entries"])
        self.register_buffer("pieces", piece_vectors(arrays), persistent=False)
        self.register_buffer("shapes", torch.tensor(arrays["shapes"]), persistent=False)
        self.network = restored_network(arrays, tuple(stored.header["encoder"]["dilations"]))
        self.log_weights = nn.Parameter(torch.tensor(weights).float().clamp(min=1e-4).log() / 10)
        # For each set: how sharply it follows differences in loss, its usual loss, and how readily its raters mark.
        self.habits = nn.Parameter(torch.zeros(3, sets))

    @property
    def weights(self) -> Tensor:
        return (10 * self.log_weights).exp()  # the factor lets them move faster than the network

    def read(self, texts: Sequence[str]) -> _Read:
        split = SplitTexts(self.vocabulary, texts)
        words = WordTable.of([split])
        rows, real = words.rows(np.arange(len(texts)))
        embedded = words.pooled(rows, lambda ids: self.pieces[ids]) + self.shapes[torch.from_numpy(words.shapes)[rows]]
        return _Read(split, rows, real.to(embedded.device), embedded)

    def compared(self, read: _Read, outputs: Outputs, pairs: Sequence[tuple[int, int]]) -> Compared:
        return compare(Analysed.of(outputs, *read[:3]), read.split, *np.array(pairs).T.copy())


def tune_averaged(
    tuner: Tuner,
    sets: Sequence[JudgedSet],
    plain: Sequence[Sequence[str]],
    schedule: Schedule,
    checkpoints: Sequence[Path],
) -> None:
    """Leaves the tuner at the mean of several runs from one start: one for each checkpoint, with its own seed."""
    start, ends = copy.deepcopy(tuner.state_dict()), []
    for run, checkpoint in enumerate(checkpoints):
        tuner.load_state_dict(start)
        _tune(tuner, sets, plain, replace(schedule, seed=schedule.seed + run), checkpoint)
        ends.append(copy.deepcopy(tuner.state_dict()))
    tuner.load_state_dict({name: torch.stack([end[name] for end in ends]).mean(0) for name in start})


def _tune(
    tuner: Tuner, sets: Sequence[JudgedSet], plain: Sequence[Sequence[str]], schedule: Schedule, checkpoint: Path
) -> None:
    """`plain` holds lines of each language, on which the encoder is kept near what it was."""
    before = copy.deepcopy(tuner.network).requires_grad_(False)
    batches = _batches(tuner.vocabulary, sets, schedule)
    lines = _short_lines(tuner.vocabulary, plain)

    def losses_at(step: int) -> dict[str, Tensor]:
        rng = random.Random(schedule.seed << 32 | step)
        torch.manual_seed(rng.getrandbits(32))  # so that a resumed run drops what a whole one would
        unrelated = list(_plain_lines(lines, _PLAIN_SHARE * schedule.batch_words, rng))
        losses = _judged_losses(tuner, sets, batches[step], rng) | _plain_losses(tuner, before, unrelated)
        return {name: _WEIGHTS[name] * loss for name, loss in losses.items()}

    run_steps(tuner, losses_at, schedule, checkpoint, matrices=tuner.network.matrices())


def _batches(vocabulary: Vocabulary, sets: Sequence[JudgedSet], schedule: Schedule) -> list[NDArray[np.int64]]:
    """Rows of (set, group) for each step. The groups of a batch are of similar length."""
    rng, drawn = np.random.default_rng(schedule.seed), []
    total = sum(judged.share for judged in sets)
    for number, (groups, share) in enumerate(sets):
        lengths = np.array([SplitTexts(vocabulary, [g.reference, *g.hypotheses]).lengths.max() for g in groups])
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


def _short_lines(vocabulary: Vocabulary, plain: Sequence[Sequence[str]]) -> list[list[str]]:
    lines = [short for texts in plain if (short := _by_length(vocabulary, texts))]
    if not lines:
        raise InputError(f"every line of the text has over {MOST_WORDS} words; give a sentence or a paragraph a line")
    return lines


def _by_length(vocabulary: Vocabulary, texts: Sequence[str]) -> list[str]:
    lengths = SplitTexts(vocabulary, texts).lengths
    longest = np.clip(np.median(lengths), _LONGEST_PLAIN, MOST_WORDS)  # the text may be all paragraphs
    return [texts[index] for index in np.argsort(lengths, kind="stable") if 0 < lengths[index] <= longest]


class _Batch:
    """Texts, the pairs of them to compare, and what is known about those pairs."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.pairs: list[tuple[int, int]] = []
        self.sets: list[int] = []
        self.levels: list[float] = []
        self.spans: dict[int, Spans] = {}
        self.votes: list[NDArray[np.float64]] = []  # rows of (pair, pair, vote, weight)
        self.damaged: list[tuple[int, int]] = []
        self.copied_sources: list[int] = []

    def add_group(self, number: int, group: Group, other: Group, rng: random.Random) -> None:
        reference, first = len(self.texts), len(self.pairs)
        self.texts.append(group.reference)

        def add(text: str, level: float = np.nan) -> int:
            self.pairs.append((len(self.texts), reference))
            self.texts.append(text)
            self.sets.append(number)
            self.levels.append(level)
            return len(self.pairs) - 1

        chosen = rng.sample(range(len(group.hypotheses)), min(len(group.hypotheses), _MOST_HYPOTHESES))
        for index in chosen:
            pair = add(group.hypotheses[index], group.levels[index])
            if (spans := group.spans[index]) is not None:
                self.spans[pair] = spans
        votes = group.votes[np.ix_(chosen, chosen)]
        better, worse = np.nonzero(np.triu(~np.isnan(votes), 1))
        weights = np.where(votes[better, worse] == 0, _TIE_WEIGHT, 1) * len(group.reference) / len(chosen)
        self.votes.append(np.stack([first + better, first + worse, votes[better, worse], weights], 1))

        sound = group.hypotheses[chosen[0]]
        if rng.random() < _DAMAGED_SHARE:
            damaged = rng.choice(DAMAGES)(sound, other.reference, rng).strip()
            # Long text is not doubled, since the whole batch would be padded to it.
            if damaged and damaged != sound and len(damaged) < len(sound) + 40:
                # It also loses to another system's output, which says how much such damage should cost.
                self.damaged += [(first, spoilt := add(damaged)), (first + len(chosen) - 1, spoilt)]
        elif rng.random() < _DAMAGED_SHARE / 2 and 20 < len(group.source) < 1.3 * len(group.reference) + 100:
            self.copied_sources.append(add(group.source))


def _judged_losses(
    tuner: Tuner, sets: Sequence[JudgedSet], members: NDArray[np.int64], rng: random.Random
) -> dict[str, Tensor]:
    batch = _Batch()
    for number, index in members.tolist():
        batch.add_group(number, sets[number].groups[index], rng.choice(sets[number].groups), rng)
    read = tuner.read(batch.texts)
    compared = tuner.compared(
        read, tuner.network(nn.functional.dropout(read.embedded, _DROPOUT), read.real), batch.pairs
    )
    loss = compared.rates(fixed_mass=True) @ tuner.weights
    sharpness, usual, readiness = 10 * tuner.habits[:, batch.sets]
    # One fault moves a long sentence's rate less, and people's preference as much.
    words = read.real.sum(1)[[reference for _, reference in batch.pairs]]
    steep = loss * words.sqrt() * 2

    table = torch.from_numpy(np.concatenate(batch.votes)).to(loss.device)
    (better, worse), (votes, weights) = table[:, :2].T.long(), table[:, 2:].T.float()
    odds = (steep[worse] - steep[better]) * sharpness[better].exp()
    surprises = nn.functional.binary_cross_entropy_with_logits(odds, (1 + votes) / 2, weights, reduction="sum")
    losses = {"ranks": surprises / weights.sum().clamp(min=1)}
    levels = np.array(batch.levels)
    if len(known := np.flatnonzero(~np.isnan(levels))):
        found = (0.4 + usual / 10 - compared.rates() @ tuner.weights) / _LEVEL_SLOPE
        losses["levels"] = nn.functional.huber_loss(found[known], loss.new_tensor(levels[known]))
    sound, spoilt = steep[np.array(batch.damaged, np.int64).reshape(-1, 2).T]
    copied = loss[np.array(batch.copied_sources, np.int64)]
    shortfalls = nn.functional.softplus(2 * (sound - spoilt)), 10 * (1.1 * UNRELATED_LOSS - copied).relu().square()
    losses["damage"] = torch.cat(shortfalls).sum() / max(1, len(sound) + len(copied))
    if batch.spans:
        losses["spans"] = _span_loss(batch, read, compared.blame(tuner.weights), readiness)
    return losses


def _span_loss(batch: _Batch, read: _Read, blame: Tensor, readiness: Tensor) -> Tensor:
    pairs = list(batch.spans)
    texts = [batch.pairs[pair][0] for pair in pairs]
    places, real = read.split.spans[read.rows[texts].numpy()], read.real[texts]
    marked = np.zeros(real.shape, np.float32)
    for row, pair in enumerate(pairs):
        for start, end, share in batch.spans[pair]:
            marked[row] += share * ((places[row, :, 0] < end) & (places[row, :, 1] > start))
    padded = nn.functional.pad(blame[pairs] * real, (1, 1))
    smoothed = (1 - 2 * NEIGHBOUR_SHARE) * padded[:, 1:-1] + NEIGHBOUR_SHARE * (padded[:, :-2] + padded[:, 2:])
    # The floor stands for errors that no reference can show.
    hazard = 0.02 + smoothed * (readiness[pairs, None] - 1.5).exp()
    wanted = torch.from_numpy(marked).to(hazard).clamp(max=1)
    surprises = hazard * (1 - wanted) - wanted * torch.log(-torch.expm1(-hazard))
    return (surprises * real).sum() / read.real.sum()


def _plain_lines(lines: Sequence[Sequence[str]], words: float, rng: random.Random) -> Iterator[str]:
    """Pairs of unrelated lines, each pair of one language, and all about equally long."""
    place, characters = rng.random(), 0
    while characters < 4 * words:
        ordered = rng.choice(lines)
        for _ in range(2):
            line = ordered[int(len(ordered) * (0.9 * place + 0.1 * rng.random()))]
            characters += max(len(line.encode()) // 2, len(line), 20)
            yield line


def _plain_losses(tuner: Tuner, before: Network, lines: Sequence[str]) -> dict[str, Tensor]:
    read = tuner.read(lines)
    now, then = tuner.network(read.embedded, read.real), before(read.embedded, read.real)

    def drift(name: str) -> Tensor:
        return 1 - nn.functional.cosine_similarity(now[name], then[name], dim=-1)

    def divergence(found: Tensor, wanted: Tensor) -> Tensor:
        return (wanted.softmax(-1) * (wanted.log_softmax(-1) - found.log_softmax(-1))).sum(-1)

    classes = divergence(head_scores(now, read.real), head_scores(then, read.real)) + 3 * drift("language")
    classes += divergence(now["relation"], then["relation"]) + 0.05 * (now["name"] - then["name"])[..., 0].square()
    return {
        "vectors": (drift("vector") * read.real).sum() / read.real.sum(),
        "classes": (classes * read.real).sum() / read.real.sum(),
        "scale": _scale_loss(tuner, read, now),
    }


def _scale_loss(tuner: Tuner, read: _Read, outputs: Outputs) -> Tensor:
    unrelated = tuner.compared(read, outputs, [(first, first + 1) for first in range(0, len(read.real), 2)])
    errors = (unrelated.rates() @ tuner.weights / UNRELATED_LOSS).clamp(min=0.1).log()
    return nn.functional.huber_loss(errors, torch.zeros_like(errors))


def level_languages(tuner: Tuner, plain: Sequence[Sequence[str]], steps: int, seed: int) -> None:
    """Unrelated text comes to lose alike in every language, as it does not where only some have judgements.

    Only a word's share of its reference's length is trained, which hardly reorders a sentence's translations.
    """
    lines = _short_lines(tuner.vocabulary, plain)
    output, rng = tuner.network.output, random.Random(seed)
    tuner.requires_grad_(False)
    optimizer = torch.optim.Adam(output.requires_grad_().parameters())
    row = sum(list(OUTPUTS.values())[: list(OUTPUTS).index("costs") + 1]) - 1
    others = torch.arange(output.out_features) != row
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = _LEVELLING_RATE * (1 - step / steps)
        read = tuner.read(list(_plain_lines(lines, _LEVELLING_WORDS, rng)))
        optimizer.zero_grad()
        _scale_loss(tuner, read, tuner.network(read.embedded, read.real)).backward()
        for parameter in output.parameters():
            assert parameter.grad is not None
            parameter.grad[others] = 0
        optimizer.step()
