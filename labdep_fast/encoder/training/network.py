"""The encoder's network in PyTorch: a sum of piece vectors for each word, then dilated convolutions.

csrc/encoder/network.hpp computes the same in integers.
"""

from __future__ import annotations

from functools import cache
from typing import TypeAlias

import torch
from torch import Tensor, nn

from labdep_fast._util.batching import autocast, training_dtype
from labdep_fast.encoder.layout import HEAD_REACH, OUTPUTS, STEPS_PER_UNIT

Outputs: TypeAlias = dict[str, Tensor]  # [sentence, word, size] by the names of OUTPUTS

_STREAM_LIMIT = 127 / STEPS_PER_UNIT
_HIDDEN_LIMIT = 255 / STEPS_PER_UNIT
_ROW_MULTIPLE = 256  # the CPU library compiles a kernel for each shape that it meets


def padded_flat(rows: Tensor, value: float = 0) -> Tensor:
    return nn.functional.pad(rows, (0, 0, 0, -len(rows) % _ROW_MULTIPLE), value=value)


class Network(nn.Module):
    def __init__(self, width: int, hidden: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.dilations = dilations
        # Each read gives what a word adds to its right neighbour, to itself and to its left neighbour.
        self.reads = nn.ModuleList(nn.Linear(width, 3 * hidden, bias=False) for _ in dilations)
        self.biases = nn.Parameter(torch.zeros(len(dilations), hidden))
        self.writes = nn.ModuleList(nn.Linear(hidden, width) for _ in dilations)
        self.output = nn.Linear(width, sum(OUTPUTS.values()))

    def matrices(self) -> list[nn.Parameter]:
        return [layer.weight for layer in (*self.reads, *self.writes)]

    def forward(self, embedded: Tensor, real: Tensor) -> Outputs:
        """`embedded` is [sentence, word, width], and `real` says which of its words are not padding."""
        sentences = torch.where(real, torch.arange(len(real), device=real.device)[:, None], -1)
        owner = padded_flat(sentences.view(-1, 1), -1)
        dtype = training_dtype(real.device)
        stream = padded_flat(embedded.flatten(0, 1).to(dtype))
        with autocast(real.device):
            for step, read, bias, write in zip(self.dilations, self.reads, self.biases, self.writes, strict=True):
                left, own, right = read(_limited(stream)).chunk(3, 1)
                joined = (owner[step:] == owner[:-step]).to(dtype)
                hidden = own + bias.to(dtype) + nn.functional.pad(left[:-step] * joined, (0, 0, step, 0))
                hidden = hidden + nn.functional.pad(right[step:] * joined, (0, 0, 0, step))
                stream = stream + write(nn.functional.hardtanh(hidden, 0, _HIDDEN_LIMIT))
            outputs = self.output(_limited(stream))[: real.numel()].view(*real.shape, -1).float()
        return dict(zip(OUTPUTS, outputs.split(list(OUTPUTS.values()), -1), strict=True))


def _limited(stream: Tensor) -> Tensor:
    return nn.functional.hardtanh(stream, -_STREAM_LIMIT, _STREAM_LIMIT)


def distance_basis() -> Tensor:
    """[size, 2 × HEAD_REACH + 1]: the curves over a head's offset, which each word mixes to say where its head is."""
    offsets = torch.arange(-HEAD_REACH, HEAD_REACH + 1).float()
    reach = offsets.abs().clamp(min=1)
    curves = [torch.ones_like(reach), reach.log(), 2 / reach]
    return torch.stack([offsets == 0, *(curve * side for side in (offsets < 0, offsets > 0) for curve in curves)])


@cache
def _offset_table(length: int, device: torch.device) -> tuple[Tensor, Tensor]:
    offsets = torch.arange(length) - torch.arange(length)[:, None]
    curves = distance_basis()[:, offsets.clamp(-HEAD_REACH, HEAD_REACH) + HEAD_REACH]
    return curves.transpose(0, 1).contiguous().to(device), (offsets.abs() <= HEAD_REACH).to(device)


def head_scores(outputs: Outputs, real: Tensor) -> Tensor:
    """[sentence, dependent, head], where a word's own column stands for the root."""
    curves, within_reach = _offset_table(real.shape[1], real.device)
    query, key = (_limited(outputs[name]) for name in ("query", "key"))
    scores = query @ key.mT + (outputs["distance"].transpose(0, 1) @ curves).transpose(0, 1)
    return scores.masked_fill(~(real[:, None] & within_reach), -1e4)


def costs(outputs: Outputs) -> Tensor:
    """Positive, and 1 at 0. Unlike an exponential, a square root gives the same bits on every CPU."""
    raw = outputs["costs"]
    return ((raw + (raw * raw + 4).sqrt()) / 2).square()
