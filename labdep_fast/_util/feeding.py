"""Batches for training. A GPU would wait for one core to make them, so several processes work ahead of it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

Item = TypeVar("Item")
Batch = TypeVar("Batch")

_MOST_WORKERS = 7


def fed(prepare: Callable[[Item], Batch], items: Sequence[Item], device: torch.device) -> Iterator[Batch]:
    """What `prepare` makes of each item, on the device. A batch is a tensor, or tuples of them to any depth."""
    workers = 0 if device.type == "cpu" else min(_MOST_WORKERS, len(os.sched_getaffinity(0)), len(items))
    # Arrays go through a pipe. Tensors would go through shared memory, of which containers have little.
    loader: DataLoader = DataLoader(
        items,
        batch_size=None,
        collate_fn=lambda item: _mapped(prepare(item), Tensor, Tensor.numpy),
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
        generator=torch.Generator(),
    )
    for batch in loader:
        yield _mapped(batch, np.ndarray, lambda array: torch.from_numpy(array).to(device, non_blocking=True))


class Feed(Generic[Batch]):
    """Gives the batch of each step in turn, from whichever step is asked for first."""

    def __init__(self, prepare: Callable[[int], Batch], steps: int, device: torch.device) -> None:
        self._start = lambda first: fed(prepare, range(first, steps), device)
        self._batches: Iterator[Batch] | None = None

    def __call__(self, step: int) -> Batch:
        self._batches = self._batches or self._start(step)
        return next(self._batches)


def _mapped(batch: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    if isinstance(batch, tuple):
        return getattr(batch, "_make", tuple)(_mapped(part, kind, change) for part in batch)
    return change(batch) if isinstance(batch, kind) else batch
