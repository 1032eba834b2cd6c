"""What the encoder should say about each word of its training text: the teacher's vector, a parse and a language."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast._util.batching import autocast, length_batches, repeated_batches, starts_of
from labdep_fast._util.fitting import Schedule, run_steps
from labdep_fast._util.shrinking import whitening_directions
from labdep_fast.encoder.layout import OUTPUTS
from labdep_fast.encoder.training.network import Network, Outputs, head_scores, padded_flat
from labdep_fast.encoder.training.teacher import PieceStates, Teacher
from labdep_fast.encoder.training.trees import Syntax, gold_syntax, written
from labdep_fast.encoder.training.words import WordTable
from labdep_fast.encoder.vocabulary import SHAPES, SplitTexts, Vocabulary
from labdep_fast.syntax.training.treebank import Tree

log = logging.getLogger(__name__)

_PARSER_WIDTH = 192
_PARSER_PASSES = 4
_BATCH_WORDS = 2048
_SAMPLE_WORDS = 4000  # of each language


@dataclass(frozen=True)
class Lessons:
    words: WordTable
    languages: NDArray[np.int64]  # per sentence
    gold: NDArray[np.bool_]  # per sentence: whether its parse is a treebank's
    vectors: Tensor  # per word, of length 1
    syntax: Syntax


class _Shard(NamedTuple):
    language: int
    split: SplitTexts
    states: PieceStates
    gold: Syntax | None

    def pooled(self, states: Tensor) -> Tensor:
        """For each word, the mean of the states of the teacher's pieces that overlap it."""
        line_starts = np.arange(len(self.split.lengths)) << 32
        pieces = self.states.spans.numpy() + np.repeat(line_starts, self.states.counts.numpy())[:, None]
        words = self.split.spans + np.repeat(line_starts, self.split.lengths)[:, None]
        firsts = np.minimum(np.searchsorted(pieces[:, 1], words[:, 0], side="right"), len(pieces) - 1)
        counts = np.maximum(np.searchsorted(pieces[:, 0], words[:, 1]) - firsts, 1)
        ids = np.repeat(firsts - starts_of(counts), counts) + np.arange(counts.sum())
        return nn.functional.embedding_bag(torch.from_numpy(ids), states, torch.from_numpy(starts_of(counts)))


def syntax_losses(outputs: Outputs, wanted: Syntax, real: Tensor) -> dict[str, Tensor]:
    """For each word. `wanted` is padded as `outputs` are."""
    heads = head_scores(outputs, real).log_softmax(-1).gather(2, wanted.heads.long()[..., None])[..., 0]
    names = outputs["name"][..., 0]
    return {
        "heads": -heads * wanted.head_weights,
        "relations": -(outputs["relation"].log_softmax(-1) * wanted.relations).sum(-1),
        "names": nn.functional.binary_cross_entropy_with_logits(names, wanted.names.float(), reduction="none"),
    }


class _TeacherParser(nn.Module):
    """A parser that reads the teacher's states. They are alike in all languages, so it needs no treebank of each."""

    def __init__(self, shards: Sequence[_Shard], checkpoint: Path, device: torch.device) -> None:
        super().__init__()
        states, words = torch.cat([self._states(shard) for shard in shards]), WordTable.of([s.split for s in shards])
        gold = Syntax.joined([shard.gold for shard in shards if shard.gold])
        self.project = nn.Linear(states.shape[1], _PARSER_WIDTH)
        self.shapes = nn.Embedding(SHAPES, _PARSER_WIDTH, _weight=torch.zeros(SHAPES, _PARSER_WIDTH))
        self.network = Network(_PARSER_WIDTH, _PARSER_WIDTH, (1, 2, 4, 1))
        self.to(device)
        schedule = Schedule(_PARSER_PASSES * len(states), _BATCH_WORDS, rate=4e-3, weight_decay=0.1, seed=1)
        batches = repeated_batches(words.lengths, _BATCH_WORDS, schedule.steps, np.random.default_rng(schedule.seed))

        def losses_at(step: int) -> dict[str, Tensor]:
            rows, real = words.rows(batches[step])
            outputs, real = self(states, words, rows, real), real.to(device)
            losses = syntax_losses(outputs, Syntax(*(part[rows].to(device) for part in gold)), real)
            return {name: loss[real].mean() for name, loss in losses.items()}

        run_steps(self, losses_at, schedule, checkpoint, matrices=self.network.matrices())

    @staticmethod
    def _states(shard: _Shard) -> Tensor:
        states = shard.pooled(shard.states.syntax).float()
        return ((states - states.mean(0)) / (states.std(0) + 1e-3)).bfloat16()  # takes the language out

    def forward(self, states: Tensor, words: WordTable, rows: Tensor, real: Tensor) -> Outputs:
        device = self.shapes.weight.device
        with autocast(device):
            projected = self.project(padded_flat(states[rows.flatten()].to(device).float()))[: rows.numel()]
        shapes = self.shapes(torch.from_numpy(words.shapes)[rows].to(device))
        return self.network(projected.view_as(shapes) + shapes, real.to(device))

    @torch.no_grad()
    def parse(self, shard: _Shard) -> Syntax:
        states, words = self._states(shard), WordTable.of([shard.split])
        parts, order = [], []
        for batch in length_batches(words.lengths, _BATCH_WORDS):
            rows, real = words.rows(batch)
            outputs = self(states, words, rows, real)
            shares, heads = head_scores(outputs, real.to(outputs["key"].device)).softmax(-1).max(-1)
            relations, names = outputs["relation"].softmax(-1), outputs["name"][..., 0].sigmoid()
            found = heads.short(), shares.half(), relations.half(), names.half()
            parts.append(Syntax(*(part.cpu()[real] for part in found)))
            order.append(rows[real])
        return Syntax(*(part[torch.cat(order).argsort()] for part in Syntax.joined(parts)))


def prepare_lessons(
    texts: Mapping[str, Sequence[str]],
    treebanks: Mapping[str, Sequence[Tree]],
    vocabulary: Vocabulary,
    teacher: Teacher,
    parser_checkpoint: Path,
    device: torch.device,
) -> Lessons:
    """Both mappings go by language, and languages are numbered in the order of their codes."""
    languages = sorted({*texts, *treebanks})
    log.info("reading the text with the teacher")
    plain = [s for code in texts for s in _shards(languages.index(code), texts[code], [], vocabulary, teacher)]
    parsed = [
        shard
        for code, trees in treebanks.items()
        for shard in _shards(languages.index(code), [written(tree)[0] for tree in trees], trees, vocabulary, teacher)
    ]
    log.info("training a parser on the teacher's states")
    parser = _TeacherParser(parsed, parser_checkpoint, device)
    shards = plain + parsed
    return Lessons(
        WordTable.of([shard.split for shard in shards]),
        np.concatenate([np.full(len(shard.split.lengths), shard.language) for shard in shards]),
        np.concatenate([np.full(len(shard.split.lengths), shard.gold is not None) for shard in shards]),
        _vectors(shards),
        Syntax.joined([shard.gold or parser.parse(shard) for shard in shards]),
    )


def _shards(
    language: int, lines: Sequence[str], trees: Sequence[Tree], vocabulary: Vocabulary, teacher: Teacher
) -> Iterator[_Shard]:
    done = 0
    for part, states in teacher.states(lines):
        split = SplitTexts(vocabulary, part)
        yield _Shard(language, split, states, gold_syntax(trees[done : done + len(part)], split) if trees else None)
        done += len(part)


def _vectors(shards: Sequence[_Shard]) -> Tensor:
    """The principal components of the states less their language's mean, slightly whitened."""
    firsts = {shard.language: shard for shard in reversed(shards)}
    samples = {code: shard.pooled(shard.states.meaning).float() for code, shard in firsts.items()}
    means = {code: sample.mean(0) for code, sample in samples.items()}
    sample = torch.cat([samples[code][:: 1 + len(samples[code]) // _SAMPLE_WORDS] - means[code] for code in samples])
    directions = whitening_directions(sample, OUTPUTS["vector"])
    projected = ((shard.pooled(shard.states.meaning).float() - means[shard.language]) @ directions for shard in shards)
    return torch.cat([nn.functional.normalize(vectors).bfloat16() for vectors in projected])
