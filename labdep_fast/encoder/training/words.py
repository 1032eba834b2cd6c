"""Sentences as flat tables with a row for each word, and as the padded batches that a network reads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast._util.batching import padded_rows, starts_of
from labdep_fast.encoder.vocabulary import SplitTexts, Vocabulary

Integers: TypeAlias = NDArray[np.int64]

# A shape is 8 × form + the number of pieces - 1. Forms below CASINGS are those of letters (csrc/encoder/splitter.hpp).
SHAPES_A_FORM = 8
CASINGS = 4
OPENING_CAPITAL = 2

_LETTER_KINDS = 2


class Bags(NamedTuple):
    """The pieces of some words."""

    pieces: Tensor
    owners: Tensor  # of each piece, among the distinct words
    scales: Tensor  # of each distinct word
    places: Tensor  # [sentence, word], among the distinct words

    @classmethod
    def of(cls, table: Integers, firsts: Integers, counts: Integers, power: float, places: Tensor) -> Bags:
        """Each word has a stretch of `table`, and is divided by this `power` of the stretch's length."""
        owners = np.repeat(np.arange(len(counts)), counts)
        pieces = table[np.repeat(firsts - starts_of(counts), counts) + np.arange(len(owners))]
        return cls(torch.from_numpy(pieces), torch.from_numpy(owners), torch.from_numpy(counts) ** -power, places)

    def pooled(self, look_up: Callable[[Tensor], Tensor]) -> Tensor:
        vectors = look_up(self.pieces)
        sums = vectors.new_zeros(len(self.scales), vectors.shape[1]).index_add(0, self.owners, vectors)
        return nn.functional.embedding(self.places, sums * self.scales[:, None])


@dataclass(frozen=True)
class WordTable:
    lengths: Integers  # per sentence
    pieces: Integers
    piece_counts: Integers  # per word
    shapes: Integers  # per word

    @classmethod
    def of(cls, parts: Sequence[SplitTexts | WordTable]) -> WordTable:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in cls.__dataclass_fields__))

    @cached_property
    def _word_starts(self) -> Integers:
        return starts_of(self.lengths)

    @cached_property
    def _piece_starts(self) -> Integers:
        return starts_of(self.piece_counts)

    def rows(self, sentences: Integers) -> tuple[Tensor, Tensor]:
        """Row numbers [sentence, word], and which of them are real."""
        return padded_rows(self._word_starts[sentences], self.lengths[sentences])

    def bags(self, rows: Tensor) -> Bags:
        """A word is the sum of its pieces over the root of their number."""
        words, places = np.unique(rows.numpy(), return_inverse=True)
        found = torch.from_numpy(places).view_as(rows)
        return Bags.of(self.pieces, self._piece_starts[words], self.piece_counts[words], 0.5, found)


class Tokens(NamedTuple):
    """Texts in a teacher's own pieces, several to a row so that little is padding. Each tensor is [row, piece]."""

    ids: Tensor
    owners: Tensor  # the text of each piece
    positions: Tensor  # in that text
    bags: Bags  # for each word, the places of the pieces that overlap it


class Texts(NamedTuple):
    """Each tensor is [text, word], padded."""

    real: Tensor
    shapes: Tensor
    hashes: Tensor
    capitals: Tensor
    openers: Tensor
    in_letters: Tensor
    bags: Bags
    tokens: Tokens | None


class Reader(NamedTuple):
    vocabulary: Vocabulary
    tokenize: Callable[[Sequence[str], SplitTexts], Tokens] | None = None  # for a teacher

    def __call__(self, lines: Sequence[str]) -> tuple[Texts, SplitTexts]:
        split = SplitTexts(self.vocabulary, lines)
        words = WordTable.of([split])
        rows, real = words.rows(np.arange(len(lines)))
        facts = split.shapes, split.hashes, split.capitals, split.openers, split.kinds < _LETTER_KINDS
        tokens = self.tokenize(lines, split) if self.tokenize else None
        return Texts._make([real, *(torch.from_numpy(fact)[rows] for fact in facts), words.bags(rows), tokens]), split
