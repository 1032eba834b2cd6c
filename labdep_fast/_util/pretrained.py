"""A pretrained transformer as the trainers of the parser and of the encoder read it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer, logging

from labdep_fast._util.batching import training_dtype
from labdep_fast._util.files import atomic_write
from labdep_fast.errors import InputError

BATCH_PIECES = 1024
MOST_PIECES = 512  # of one text, with the marks of its start and end


def load_tokenizer(name: str, revision: str | None = None) -> Any:
    try:
        return AutoTokenizer.from_pretrained(name, revision=revision)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load {name} as a Hugging Face model, by name or folder: {error}") from error


def load_transformer(name: str, revision: str | None = None, device: torch.device | None = None) -> Any:
    """Without its top layers: agreement with people peaks just below the top, at layer 10 of 12."""
    logging.set_verbosity_error()  # it would list the unused pretraining weights
    logging.disable_progress_bar()
    model = AutoModel.from_pretrained(name, revision=revision, dtype=training_dtype(device)).eval()
    model.encoder.layer = model.encoder.layer[: max(1, round(len(model.encoder.layer) * 5 / 6))]
    return model.to(device)


def cached_states(path: Path, compute: Callable[[], Any]) -> Any:
    """Tensors that are computed once and then mapped from disk, since all of them would not fit in memory."""
    if not path.exists():
        with torch.no_grad():
            states = compute()
        with atomic_write(path, "wb") as file:
            torch.save(states, file)
    return torch.load(path, mmap=True)
