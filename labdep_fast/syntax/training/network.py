"""The parser's network in PyTorch: dilated convolutions over a sentence's words, and scores for pairs of words.

Every layer is a matrix product or a row lookup, so the whole encoder runs in 8-bit integers with fixed scales.
The pair scores are computed again, for inference, in csrc/parser/scoring.cpp.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn

from labdep_fast._util.batching import training_dtype

# The encoder's outputs for each word, in order; the tags follow. Kept in step with csrc/parser/scoring.hpp.
OUTPUTS = {
    "query": 48,
    "key": 48,
    "barrier_query": 16,
    "barrier_key": 16,
    "distance": 16,
    "as_dependent": 64,
    "as_head": 64,
    "costs": 2,  # of leaving the word unmatched in a hypothesis, and in a reference
    "vector": 128,
}
VECTOR_WIDTH = OUTPUTS["vector"]
_DISTANCE_STEPS = (1, 2, 3, 4, 6, 10, 18)


@dataclass(frozen=True)
class Shape:
    width: int
    hidden: int
    dilations: tuple[int, ...]


class Dropout(nn.Module):
    """Dropout from one large stock of noise: drawing fresh bits would cost as much as the layers do."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return values
        noise = _noise(self.rate, values.dtype, 2 << (values.numel() - 1).bit_length())
        start = int(torch.randint(len(noise) // 2, ()))
        return values * noise[start : start + values.numel()].view_as(values)


@cache
def _noise(rate: float, dtype: torch.dtype, size: int) -> Tensor:
    return ((torch.rand(size) >= rate) / (1 - rate)).to(dtype)


def taps(real: Tensor, rows: int, dilation: int) -> Tensor:
    """For each of `rows` rows, the rows of its left neighbour, itself and its right one. Row 0 is the outside."""
    own = torch.arange(1, real.numel() + 1).view_as(real)
    padded = nn.functional.pad(own * real, (dilation, dilation))
    found = torch.stack([padded[:, : real.shape[1]], own, padded[:, 2 * dilation :]], -1).view(-1, 3)
    return nn.functional.pad(found, (0, 0, 1, rows - 1 - len(found))).view(-1)


class Network(nn.Module):
    def __init__(self, shape: Shape, tag_count: int, relation_count: int, dropout: float) -> None:
        super().__init__()
        self.shape = shape
        self.sizes = {**OUTPUTS, "tags": tag_count}
        self.outside = nn.Parameter(torch.randn(1, shape.width) * 0.5)
        self.reads = nn.ModuleList(nn.Linear(3 * shape.width, shape.hidden) for _ in shape.dilations)
        self.writes = nn.ModuleList(nn.Linear(shape.hidden, shape.width) for _ in shape.dilations)
        self.output = nn.Linear(shape.width, sum(self.sizes.values()))
        self.side = nn.Parameter(torch.zeros(2, OUTPUTS["as_head"]))  # the head is to the left, or to the right
        self.labels = nn.Linear(OUTPUTS["as_head"], relation_count)
        self.dropout = Dropout(dropout)
        with torch.no_grad():
            self.output.weight.mul_(0.5)

    def encode(self, embedded: Tensor, real: Tensor, rows: int = 0, trace: list[Tensor] | None = None) -> Tensor:
        """[sentence, word, width] to [sentence, word, outputs].

        Padding every batch to `rows` lets the CPU library reuse its kernels. `trace` collects what each layer gives.
        """
        rows = max(rows, real.numel()) + 1
        stream = torch.cat([self.outside.to(embedded.dtype), self.dropout(embedded).flatten(0, 1)])
        stream = nn.functional.pad(stream, (0, 0, 0, rows - len(stream)))
        neighbours = {dilation: taps(real, rows, dilation) for dilation in set(self.shape.dilations)}
        with torch.autocast("cpu", enabled=embedded.dtype == torch.bfloat16):
            for dilation, read, write in zip(self.shape.dilations, self.reads, self.writes, strict=True):
                hidden = read(stream.index_select(0, neighbours[dilation]).view(rows, -1)).relu_()
                update = write(self.dropout(hidden))
                stream = stream + update
                if trace is not None:
                    trace += [hidden, update, stream]
            return self.output(stream)[1 : real.numel() + 1].view(*real.shape, -1)

    def parts(self, outputs: Tensor) -> dict[str, Tensor]:
        return dict(zip(self.sizes, outputs.float().split(list(self.sizes.values()), -1), strict=True))

    def label_scores(self, parts: dict[str, Tensor], heads: Tensor) -> Tensor:
        as_head = parts["as_head"].gather(1, heads[..., None].expand_as(parts["as_head"]))
        to_right = (heads > torch.arange(heads.shape[1]))[..., None]
        hidden = (parts["as_dependent"] + as_head + torch.where(to_right, self.side[1], self.side[0])).relu()
        with torch.autocast("cpu", enabled=self.training and training_dtype() == torch.bfloat16):
            return self.labels(hidden).float()


def head_scores(parts: dict[str, Tensor], real: Tensor) -> Tensor:
    """[sentence, dependent, head], where a word's own column stands for the root.

    Convolutions cannot say "the nearest verb to the left". So each word also scores every other as a barrier, and
    an arc pays for the barriers that it passes over.
    """
    positions = torch.arange(real.shape[1])
    offsets = positions - positions[:, None]
    steps = torch.bucketize(offsets.abs(), torch.tensor(_DISTANCE_STEPS), right=True)
    buckets = torch.where(offsets > 0, steps + len(_DISTANCE_STEPS), steps)
    barriers = (parts["barrier_query"] @ parts["barrier_key"].mT).relu() * (offsets != 0)
    through = barriers.cumsum(-1)
    own = through.diagonal(dim1=1, dim2=2)[..., None]
    passed = (through - own) * offsets.sign() - barriers * (offsets > 0)
    scores = parts["query"] @ parts["key"].mT + parts["distance"].gather(2, buckets.expand(len(real), -1, -1)) - passed
    return scores.masked_fill(~real[:, None], -1e4)
