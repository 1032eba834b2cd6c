"""How the trainers of the parser and of the encoder make things small: fewer dimensions, and weights as bytes."""

from __future__ import annotations

import torch
from torch import Tensor

# Processors without VNNI add two products of a byte and a weight in 16 bits, which larger weights could overflow.
_LARGEST_WEIGHT = 63


def whole_weights(weight: Tensor, least_range: float) -> tuple[Tensor, Tensor]:
    """A layer's weights as whole numbers, and for each row what a step of 1 is worth."""
    steps = weight.abs().amax(1).clamp(min=least_range) / _LARGEST_WEIGHT
    return (weight / steps[:, None]).round(), steps


def principal_directions(sample: Tensor, count: int) -> Tensor:
    """The columns project centred rows onto their `count` directions of most variance, padded with zeros."""
    directions = torch.linalg.eigh(torch.cov(sample.T)).eigenvectors.flip(1)[:, :count]
    return torch.nn.functional.pad(directions, (0, count - directions.shape[1]))


def whitening_directions(centred: Tensor, count: int) -> Tensor:
    """The principal directions of a teacher's standardised states, with their variances slightly evened out."""
    scale = 1 / (centred.std(0) + 1e-3)
    directions = scale[:, None] * principal_directions(centred * scale, count)
    return directions / ((centred @ directions).std(0) + 1e-6) ** 0.25
