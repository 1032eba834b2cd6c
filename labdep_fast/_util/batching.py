"""Batches of sentences of similar length, for the trainers of the parser and of the encoder."""

from __future__ import annotations

import numpy as np
import torch
from numpy.typing import NDArray


def length_batches(
    lengths: NDArray[np.int64], budget: int, rng: np.random.Generator | None = None
) -> list[NDArray[np.int64]]:
    """Split the indices of `lengths` into batches of at most `budget` padded words, shuffled if `rng` is given."""
    order = np.argsort(lengths + (rng.random(len(lengths)) if rng else 0), kind="stable")
    batches, start = [], 0
    for end, length in enumerate(lengths[order].tolist()):
        if end > start and (end - start + 1) * length > budget:
            batches.append(order[start:end])
            start = end
    batches.append(order[start:])
    return [batches[i] for i in rng.permutation(len(batches))] if rng else batches


def padded_rows(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> tuple[torch.Tensor, torch.Tensor]:
    """Row numbers [sentence, word] into a flat table of words, and which of them are real."""
    positions = np.arange(lengths.max())
    rows = starts[:, None] + np.minimum(positions, lengths[:, None] - 1)
    return torch.from_numpy(rows), torch.from_numpy(positions < lengths[:, None])


def training_dtype(device: torch.device | None = None) -> torch.dtype:
    """bfloat16 is four times as fast as float32 on CPUs that have it, and far slower on the rest."""
    if device is not None and device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float32
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=training_dtype(device) == torch.bfloat16)


def repeated_batches(
    lengths: NDArray[np.int64], budget: int, count: int, rng: np.random.Generator
) -> list[NDArray[np.int64]]:
    """At least `count` batches, from as many shuffled passes as that takes."""
    batches: list[NDArray[np.int64]] = []
    while len(batches) < count:
        batches += length_batches(lengths, budget, rng)
    return batches


def starts_of(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.cumsum(lengths) - lengths
