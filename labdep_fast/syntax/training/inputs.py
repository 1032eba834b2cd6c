"""What a network reads for each word: embeddings for the built-in parser, language-model states for its teacher."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import torch
from torch import Tensor, nn

from labdep_fast._util.batching import autocast, training_dtype
from labdep_fast.syntax.lexicon import SPELLING_TABLE_ROWS, Lexicon
from labdep_fast.syntax.training.network import VECTOR_WIDTH, Dropout

_LOWER_CASED_SHARE = 0.12  # of sentences: tuning data is often lower-cased
_PRIOR_HIDDEN = 384


@dataclass
class WordTypes:
    """A corpus as numbers: each word's type, and each type's embedding rows."""

    types: Tensor
    lowered: Tensor  # for each type, the type of its lower case
    pieces: Tensor
    spelling: Tensor

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]], lexicon: Lexicon) -> WordTypes:
        written = Counter(chain.from_iterable(sentences))
        index = {word: row for row, word in enumerate(dict.fromkeys(chain(written, map(str.lower, written))))}
        pieces, spelling = lexicon.rows(list(index))
        return cls(
            torch.tensor([index[word] for words in sentences for word in words]),
            torch.tensor([index.get(word.lower(), row) for word, row in index.items()]),
            torch.from_numpy(pieces).long(),
            torch.from_numpy(spelling).long(),
        )


class Embeddings(nn.Module):
    """Gives each word the encoder's input, followed by the part of its token vector that needs no context.

    With `priors` (pretrained embeddings), a piece's row is a learned function of its prior plus a learned
    correction, so pieces that training never meets still get a useful row.
    """

    def __init__(self, piece_count: int, width: int, priors: Tensor | None, piece_dropout: float) -> None:
        super().__init__()
        self.width = width
        self.piece_dropout = piece_dropout
        size = width + VECTOR_WIDTH
        self.pieces = nn.Embedding(piece_count, size, sparse=True)
        self.spelling = nn.Parameter(torch.randn(SPELLING_TABLE_ROWS, size) * 0.05)
        nn.init.normal_(self.pieces.weight, std=0.2 if priors is None else 0.0)
        self.priors = priors
        if priors is not None:
            self.direct = nn.Linear(priors.shape[1], size)
            self.indirect = nn.Sequential(
                nn.Linear(priors.shape[1], _PRIOR_HIDDEN), nn.ReLU(), nn.Linear(_PRIOR_HIDDEN, size)
            )

    def piece_rows(self, pieces: Tensor) -> Tensor:
        rows: Tensor = self.pieces(pieces)
        if self.priors is None:
            return rows
        # Rounding the row count lets the CPU library reuse its kernels.
        priors = self.priors[nn.functional.pad(pieces, (0, -len(pieces) % 256))]
        with autocast(torch.device("cpu")):
            return rows + (self.direct(priors) + self.indirect(priors))[: len(pieces)]

    def forward(self, words: WordTypes, rows: Tensor, together: int = 1) -> tuple[Tensor, Tensor]:
        """Runs of `together` sentences are lower-cased all or none."""
        types = words.types[rows]
        if self.training:
            lowered = torch.rand(len(rows) // together, 1).repeat_interleave(together, 0) < _LOWER_CASED_SHARE
            types = torch.where(lowered, words.lowered[types], types)
        types, type_slots = types.unique(return_inverse=True)
        pieces = words.pieces[types]
        used, piece_slots = pieces.clamp(min=0).unique(return_inverse=True)
        shares = (pieces >= 0) / (pieces >= 0).sum(1, keepdim=True)
        known = nn.functional.embedding_bag(piece_slots, self.piece_rows(used), per_sample_weights=shares, mode="sum")
        spelled = nn.functional.embedding_bag(words.spelling[types], self.spelling, mode="sum")
        both = known + spelled
        # A dropped word keeps its spelling and its static vector, and the encoder must guess the rest.
        dropped = torch.rand(rows.shape) < self.piece_dropout * self.training
        inputs = torch.cat([both[:, : self.width], spelled[:, : self.width]])
        return (
            nn.functional.embedding(type_slots + dropped * len(types), inputs).to(training_dtype()),
            nn.functional.embedding(type_slots, both[:, self.width :]),
        )


class StateInputs(nn.Module):
    def __init__(self, sample: Tensor, width: int) -> None:
        super().__init__()
        # A few dimensions of these models are far larger than the rest.
        self.mean = sample.float().mean(0).to(training_dtype())
        self.scale = (1 / sample.float().std(0).clamp(min=1e-3)).to(training_dtype())
        self.dropout = Dropout(0.25)
        self.project = nn.Linear(sample.shape[1], width)

    def forward(self, states: Tensor, rows: Tensor) -> tuple[Tensor, None]:
        chosen = states[nn.functional.pad(rows.view(-1), (0, -rows.numel() % 256))].to(training_dtype())
        with autocast(torch.device("cpu")):
            projected = self.project(self.dropout((chosen - self.mean) * self.scale))
        return projected[: rows.numel()].view(*rows.shape, -1), None
