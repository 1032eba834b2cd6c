"""Sentences as flat tables with a row for each word, and the embedding of any choice of those rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast._util.batching import padded_rows, starts_of
from labdep_fast.encoder.vocabulary import SplitTexts

# A shape is 8 × form + the number of pieces - 1. Forms below CASINGS are those of letters (csrc/encoder/splitter.hpp).
SHAPES_A_FORM = 8
CASINGS = 4
OPENING_CAPITAL = 2


@dataclass(frozen=True)
class WordTable:
    lengths: NDArray[np.int64]  # per sentence
    pieces: NDArray[np.int64]
    piece_counts: NDArray[np.int64]  # per word
    shapes: NDArray[np.int64]  # per word

    @classmethod
    def of(cls, parts: Sequence[SplitTexts]) -> WordTable:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in cls.__dataclass_fields__))

    @cached_property
    def _word_starts(self) -> NDArray[np.int64]:
        return starts_of(self.lengths)

    @cached_property
    def _piece_starts(self) -> NDArray[np.int64]:
        return starts_of(self.piece_counts)

    def rows(self, sentences: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
        """Row numbers [sentence, word], and which of them are real."""
        return padded_rows(self._word_starts[sentences], self.lengths[sentences])

    def pooled(self, rows: Tensor, look_up: Callable[[Tensor], Tensor]) -> Tensor:
        """For each of `rows`, the sum of its pieces' vectors over the root of their number."""
        words, places = np.unique(rows.numpy(), return_inverse=True)
        counts = self.piece_counts[words]
        owners = np.repeat(np.arange(len(words)), counts)
        ids = self.pieces[self._piece_starts[words][owners] + np.arange(len(owners)) - starts_of(counts)[owners]]
        vectors = look_up(torch.from_numpy(ids))
        sums = vectors.new_zeros(len(words), vectors.shape[1])
        sums = sums.index_add(0, torch.from_numpy(owners).to(sums.device), vectors)
        sums = sums * torch.from_numpy(counts).to(sums).rsqrt()[:, None]
        return nn.functional.embedding(torch.from_numpy(places).view_as(rows).to(sums.device), sums)
