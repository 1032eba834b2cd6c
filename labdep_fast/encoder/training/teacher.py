"""A pretrained multilingual transformer, whose vocabulary the encoder borrows and whose states it imitates."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from labdep_fast._util.batching import length_batches
from labdep_fast._util.pretrained import BATCH_PIECES, MOST_PIECES, cached_states, load_tokenizer, load_transformer
from labdep_fast.errors import InputError

_SHARD_LINES = 500
_SHARD_PIECES = 20_000


class PieceStates(NamedTuple):
    """What the teacher makes of some lines, with a row for each of its pieces."""

    counts: Tensor  # per line
    spans: Tensor  # [piece, 2], in characters of the line
    syntax: Tensor
    meaning: Tensor


class Teacher:
    """States are kept in `cache`, so an interrupted run resumes and a second one starts at once."""

    def __init__(self, name: str, revision: str | None, cache: Path, device: torch.device) -> None:
        self._name, self._revision, self._cache, self._device = name, revision, cache, device
        cache.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _tokenizer(self) -> Any:
        return load_tokenizer(self._name, self._revision)

    @cached_property
    def _model(self) -> Any:
        return load_transformer(self._name, self._revision, self._device)

    def vocabulary(self) -> list[tuple[str, float]]:
        """Each piece with its log-probability, in the model's own order. "▁" starts a word."""
        model = json.loads(self._tokenizer.backend_tokenizer.to_str())["model"]
        if model["type"] != "Unigram":
            raise InputError(f"teacher {self._name} has a {model['type']} vocabulary, and a Unigram one is needed")
        special = set(self._tokenizer.all_special_tokens)
        return [("" if piece in special else piece, score) for piece, score in model["vocab"]]

    def piece_vectors(self) -> Tensor:
        """[piece, 2, width]: each piece's input embedding, and its state when it is a whole sentence."""
        size = len(self.vocabulary())
        parts = [range(start, min(size, start + _SHARD_PIECES)) for start in range(0, size, _SHARD_PIECES)]
        return torch.cat([self._cached([str(ids)], self._alone, ids) for ids in parts])

    def states(self, lines: Sequence[str]) -> Iterator[tuple[Sequence[str], PieceStates]]:
        """The lines shard by shard, each with its states. A line's pieces past the model's reach are left out."""
        for start in range(0, len(lines), _SHARD_LINES):
            shard = lines[start : start + _SHARD_LINES]
            yield shard, PieceStates(*self._cached(shard, self._in_context, shard))

    def _cached(self, key: Sequence[str], compute: Callable[[Any], Any], argument: Any) -> Any:
        digest = hashlib.sha256("\n".join([self._name, str(self._revision), *key]).encode()).hexdigest()
        return cached_states(self._cache / f"{digest[:20]}.pt", lambda: compute(argument))

    def _alone(self, pieces: range) -> Tensor:
        ids = torch.tensor([[self._tokenizer.cls_token_id, piece, self._tokenizer.sep_token_id] for piece in pieces])
        ids = ids.to(self._device)
        states = torch.cat([self._model(part).last_hidden_state[:, 1] for part in ids.split(BATCH_PIECES // 3)])
        return torch.stack([self._model.get_input_embeddings()(ids[:, 1]), states], 1).bfloat16().cpu()

    def _in_context(self, lines: Sequence[str]) -> tuple[Tensor, ...]:
        split = self._tokenizer(list(lines), truncation=True, max_length=MOST_PIECES, return_offsets_mapping=True)
        lengths = np.array([len(ids) for ids in split["input_ids"]])
        found: list[Any] = [None] * len(lines)
        for batch in length_batches(lengths, BATCH_PIECES):
            ids = torch.full((len(batch), lengths[batch].max()), self._tokenizer.pad_token_id)
            for row, index in enumerate(batch):
                ids[row, : lengths[index]] = torch.tensor(split["input_ids"][index])
            ids = ids.to(self._device)
            mask = ids != self._tokenizer.pad_token_id
            layers = self._model(ids, attention_mask=mask, output_hidden_states=True).hidden_states
            both = torch.stack([layers[(len(layers) + 1) // 2], layers[-1]]).bfloat16().cpu()  # syntax peaks midway
            for row, index in enumerate(batch):
                found[index] = both[:, row, 1 : lengths[index] - 1]
        spans = torch.tensor([span for spans in split["offset_mapping"] for span in spans[1:-1]], dtype=torch.int32)
        syntax, meaning = torch.cat(found, 1)
        return torch.from_numpy(lengths - 2), spans.view(-1, 2), syntax.clone(), meaning.clone()
