"""From a network in floats to the arrays of an encoder's file, and back for further training."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast._util.shrinking import whole_weights
from labdep_fast.encoder.layout import STEPS_PER_UNIT, WIDTH
from labdep_fast.encoder.training.network import Network, distance_basis

Arrays = dict[str, NDArray[Any]]

_BLOCK_COLUMNS = 16
_SIGNED_ZERO = 128
_MIDDLE_LEVEL = 7.5
_STEPS_TRIED = (0.27, 0.3, 0.335, 0.37, 0.42)  # between two levels, in standard deviations of the row


@torch.no_grad()
def piece_arrays(vectors: Tensor) -> Arrays:
    """Four bits for each component, and for each row the step between levels that loses least."""
    packed, scales = [], []
    for rows in vectors.float().cpu().split(4096):
        steps = rows.square().mean(1, keepdim=True).sqrt().clamp(min=1e-6) * torch.tensor(_STEPS_TRIED)[:, None, None]
        levels = (rows / steps + _MIDDLE_LEVEL).round().clamp(0, 15)
        best = ((levels - _MIDDLE_LEVEL) * steps - rows).square().sum(-1).argmin(0), torch.arange(len(rows))
        low, high = levels[best].byte().chunk(2, 1)
        packed.append(low | high << 4)
        scales.append(steps[best][:, 0])
    return {"pieces": torch.cat(packed).numpy(), "piece_scales": torch.cat(scales).numpy()}


def piece_vectors(arrays: Mapping[str, NDArray[Any]]) -> Tensor:
    packed = torch.tensor(arrays["pieces"])
    return (torch.cat([packed & 15, packed >> 4], 1) - _MIDDLE_LEVEL) * torch.tensor(arrays["piece_scales"])[:, None]


@torch.no_grad()
def network_arrays(network: Network) -> Arrays:
    arrays = {"curves": distance_basis().numpy()} | _linear("output", network.output.weight, network.output.bias, True)
    for index, (read, bias, write) in enumerate(zip(network.reads, network.biases, network.writes, strict=True)):
        arrays |= _linear(f"read{index}", torch.cat(read.weight.chunk(3), 1), bias, True)
        arrays |= _linear(f"write{index}", write.weight, write.bias, False)
    return arrays


@torch.no_grad()
def restored_network(arrays: Mapping[str, NDArray[Any]], dilations: tuple[int, ...]) -> Network:
    network = Network(WIDTH, len(arrays["read0.scales"]), dilations)
    _restore(network.output, *_floats(arrays, "output", True))
    for index, (read, write) in enumerate(zip(network.reads, network.writes, strict=True)):
        weight, network.biases[index] = _floats(arrays, f"read{index}", True)
        read.weight.copy_(torch.cat(weight.chunk(3, 1)))
        _restore(write, *_floats(arrays, f"write{index}", False))
    return network


def _linear(name: str, weight: Tensor, bias: Tensor, signed_input: bool) -> Arrays:
    weight, bias = weight.cpu(), bias.cpu()
    whole, steps = whole_weights(weight, 1e-8)
    scales = steps / STEPS_PER_UNIT
    blocks = whole.view(-1, _BLOCK_COLUMNS, weight.shape[1] // 4, 4).transpose(1, 2).contiguous()
    return {
        f"{name}.weights": blocks.numpy().astype(np.int8),
        f"{name}.scales": scales.numpy(),
        f"{name}.biases": (bias - signed_input * _SIGNED_ZERO * whole.sum(1) * scales).numpy(),
    }


def _floats(arrays: Mapping[str, NDArray[Any]], name: str, signed_input: bool) -> tuple[Tensor, Tensor]:
    blocks, scales, biases = (torch.tensor(arrays[f"{name}.{part}"]) for part in ("weights", "scales", "biases"))
    whole = blocks.transpose(1, 2).reshape(len(scales), -1).float()
    return whole * (scales * STEPS_PER_UNIT)[:, None], biases + signed_input * _SIGNED_ZERO * whole.sum(1) * scales


def _restore(layer: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    layer.weight.copy_(weight)
    layer.bias.copy_(bias)
