"""The encoder and its teacher, each with a weight for every feature, as they learn to judge translations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast.encoder.stored import EncoderFile
from labdep_fast.encoder.training.export import piece_vectors, restored_network
from labdep_fast.encoder.training.network import Outputs
from labdep_fast.encoder.training.words import Reader, Texts
from labdep_fast.encoder.vocabulary import Vocabulary

if TYPE_CHECKING:  # adapting a model needs no Transformers
    from labdep_fast.encoder.training.teacher import Teacher


class Judge(nn.Module):
    """Called on texts from its reader, it gives the outputs of their words."""

    def __init__(self, reader: Reader, weights: NDArray[np.float64], sets: int) -> None:
        super().__init__()
        self.reader = reader
        self.log_weights = nn.Parameter(torch.tensor(weights).float().clamp(min=1e-4).log() / 10)
        # For each set: how sharply it follows differences in loss, its usual loss, and how readily its raters mark.
        self.habits = nn.Parameter(torch.zeros(3, sets))

    @property
    def weights(self) -> Tensor:
        return (10 * self.log_weights).exp()  # the factor lets them move faster than the network

    @property
    def device(self) -> torch.device:
        return self.log_weights.device

    def plain_weights(self) -> NDArray[np.float64]:
        return self.weights.detach().cpu().double().numpy()


class Tuner(Judge):
    pieces: Tensor
    shapes: Tensor

    def __init__(self, stored: EncoderFile, weights: NDArray[np.float64], sets: int, dropout: float = 0.1) -> None:
        arrays = stored.arrays
        super().__init__(Reader(Vocabulary(arrays["characters"], arrays["buckets"], arrays["entries"])), weights, sets)
        self.register_buffer("pieces", piece_vectors(arrays), persistent=False)
        self.register_buffer("shapes", torch.tensor(arrays["shapes"]), persistent=False)
        self.network = restored_network(arrays, tuple(stored.header["encoder"]["dilations"]))
        self.boldness = nn.Parameter(torch.ones(()))  # how sure it is of a contest, beside a teacher
        self._dropout = dropout

    def thaw_pieces(self) -> nn.Parameter:
        self.pieces = nn.Parameter(self.pieces.clone())
        return self.pieces

    def forward(self, texts: Texts, dropout: bool = True) -> Outputs:
        embedded = texts.bags.pooled(lambda ids: nn.functional.embedding(ids, self.pieces, sparse=True))
        embedded = nn.functional.dropout(embedded + self.shapes[texts.shapes], self._dropout, dropout and self.training)
        return self.network(embedded, texts.real)


class TeacherJudge(Judge):
    def __init__(self, teacher: Teacher, vocabulary: Vocabulary, weights: NDArray[np.float64], sets: int) -> None:
        super().__init__(Reader(vocabulary, teacher.tokens), weights, sets)
        self.teacher = teacher
        self.to(teacher.device)

    def forward(self, texts: Texts) -> Outputs:
        return self.teacher(texts)
