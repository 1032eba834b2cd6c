"""A pretrained multilingual transformer, whose vocabulary the encoder borrows and whose outputs it imitates."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from labdep_fast._util.batching import autocast, padded_rows, starts_of, training_dtype
from labdep_fast._util.pretrained import BATCH_PIECES, MOST_PIECES, load_tokenizer, load_transformer
from labdep_fast._util.shrinking import principal_directions, whitening_directions
from labdep_fast.encoder.layout import OUTPUTS
from labdep_fast.encoder.training.network import Outputs
from labdep_fast.encoder.training.words import Bags, Integers, Texts, Tokens
from labdep_fast.encoder.vocabulary import SplitTexts
from labdep_fast.errors import InputError

_GPU_BATCH_PIECES = 32_768
_ROW_PIECES = 192
# cuDNN's is left out: it compiles a kernel for each shape, and here every batch has another.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_MOST_LANGUAGE_DIRECTIONS = 24
_COST_PACE = 80  # the layer of costs learns as fast as one with so many inputs, however many it has


class States(NamedTuple):
    """Each is [text, word, width]."""

    syntax: Tensor
    meaning: Tensor


class Teacher(nn.Module):
    """It gives each word a vector and costs, as the encoder does, but no parse and no language."""

    mean: Tensor
    spread: Tensor

    def __init__(self, name: str, revision: str | None, device: torch.device) -> None:
        super().__init__()
        self.name, self.device = name, device
        self.batch_pieces = BATCH_PIECES if device.type == "cpu" else _GPU_BATCH_PIECES
        self.tokenizer = load_tokenizer(name, revision)
        self.transformer = load_transformer(name, revision, device)
        width = self.transformer.config.hidden_size
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.vector = nn.Linear(width, OUTPUTS["vector"], bias=False)
        self.costs = nn.Linear(width, OUTPUTS["costs"], bias=False)
        nn.init.zeros_(self.costs.weight)
        self.to(device).freeze()

    def freeze(self) -> Self:
        self.transformer.to(training_dtype(self.device))
        return self.requires_grad_(False).eval()

    def thaw(self) -> list[nn.Parameter]:
        """Returns the pretrained weights. Those of the pieces stay fixed, since most pieces are in no judgement."""
        self.transformer.float()
        self.costs.requires_grad_()
        return [*self.transformer.encoder.requires_grad_().parameters(), *self.vector.requires_grad_().parameters()]

    def vocabulary(self) -> list[tuple[str, float]]:
        """Each piece with its log-probability, in the model's own order. "▁" starts a word."""
        model = json.loads(self.tokenizer.backend_tokenizer.to_str())["model"]
        if model["type"] != "Unigram":
            raise InputError(f"teacher {self.name} has a {model['type']} vocabulary, and a Unigram one is needed")
        special = set(self.tokenizer.all_special_tokens)
        return [("" if piece in special else piece, score) for piece, score in model["vocab"]]

    def piece_states(self, pieces: Tensor) -> Tensor:
        """[piece, 2, width]: each piece's input embedding, and its state when it is a whole sentence."""
        marks = (torch.full_like(pieces, mark) for mark in (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id))
        ids = torch.stack([next(marks), pieces, next(marks)], 1).to(self.device)
        states = [self.transformer(part).last_hidden_state[:, 1] for part in ids.split(self.batch_pieces // 3)]
        return torch.stack([self.transformer.get_input_embeddings()(ids[:, 1]), torch.cat(states)], 1)

    def tokens(self, lines: Sequence[str], split: SplitTexts) -> Tokens:
        """Words past the model's reach get its last piece."""
        found = self.tokenizer(list(lines), truncation=True, max_length=MOST_PIECES).encodings
        counts = np.array([len(line) for line in found])
        starts, owners = starts_of(counts), np.repeat(np.arange(len(found)), counts)
        positions = np.arange(len(owners)) - starts[owners]
        offsets = chain.from_iterable(chain.from_iterable(line.offsets for line in found))
        spans = np.fromiter(offsets, np.int64).reshape(-1, 2)
        spans[starts + counts - 1] = 1 << 30  # the closing mark
        # With its line's number in the high bits, every place in the batch sorts after those before it.
        spans += owners[:, None] << 32
        line = np.repeat(np.arange(len(found)), split.lengths)
        words = split.spans + (line[:, None] << 32)
        firsts = np.minimum(np.searchsorted(spans[:, 1], words[:, 0], side="right"), (starts + counts - 2)[line])
        sizes = np.maximum(np.searchsorted(spans[:, 0], words[:, 1]) - firsts, 1)

        places, shape = _packed(counts)
        places = places[owners] + positions
        table = np.zeros((3, shape[0] * shape[1]), np.int64)
        table[1] = -1
        table[:, places] = np.concatenate([line.ids for line in found]), owners, positions
        ids, texts, within = torch.from_numpy(table).view(3, *shape)
        rows = padded_rows(starts_of(split.lengths), split.lengths)[0]
        return Tokens(ids, texts, within, Bags.of(places, firsts, sizes, 1.0, rows))

    def layers(self, tokens: Tokens) -> Sequence[Tensor]:
        # RoBERTa counts positions from just past its padding mark.
        positions = tokens.positions + getattr(self.transformer.embeddings, "padding_idx", -1) + 1
        together = (tokens.owners[:, :, None] == tokens.owners[:, None])[:, None]
        with autocast(self.device) if self.training else nullcontext(), sdpa_kernel(_ATTENTION):
            # Dropout would make a word differ from itself.
            return self.transformer.eval()(
                tokens.ids, attention_mask=together, position_ids=positions, output_hidden_states=True
            ).hidden_states

    def states(self, tokens: Tokens) -> States:
        layers = self.layers(tokens)
        midway = layers[(len(layers) + 1) // 2]  # where syntax peaks
        return States(_by_word(midway, tokens), _by_word(layers[-1], tokens))

    def outputs_of(self, meaning: Tensor) -> Outputs:
        standard = (meaning - self.mean) / self.spread
        outputs = {name: standard.new_zeros(*standard.shape[:2], size) for name, size in OUTPUTS.items()}
        outputs["distance"][..., 0] = 1  # every word is a root
        return outputs | {
            "vector": self.vector(standard),
            "costs": self.costs(standard) * (_COST_PACE / len(self.mean)),
        }

    def forward(self, texts: Texts) -> Outputs:
        assert texts.tokens is not None
        return self.outputs_of(_by_word(self.layers(texts.tokens)[-1], texts.tokens))

    def centre(self, samples: Sequence[Tensor]) -> None:
        """From states of words in each language: vectors become their principal components, less the language's."""
        means = torch.stack([sample.mean(0) for sample in samples])
        self.mean.copy_(means.mean(0))
        centred = torch.cat([sample - mean for sample, mean in zip(samples, means, strict=True)])
        self.spread.copy_(centred.std(0) + 1e-3)
        kept = torch.eye(len(self.mean), device=self.device)
        if count := min(_MOST_LANGUAGE_DIRECTIONS, len(samples) // 2):
            languages = principal_directions(means / self.spread, count)
            kept -= languages @ languages.T
        directions = kept @ whitening_directions(centred / self.spread @ kept, OUTPUTS["vector"])
        self.vector.weight.copy_(directions.T)


def _by_word(states: Tensor, tokens: Tokens) -> Tensor:
    return tokens.bags.pooled(lambda places: states.flatten(0, 1).index_select(0, places).float())


def _packed(counts: Integers) -> tuple[Integers, tuple[int, int]]:
    """Where each text starts in a flat table that no text straddles two rows of, and the table's shape."""
    width = -(-max(int(counts.max()), min(_ROW_PIECES, int(counts.sum()))) // 16) * 16  # as GPUs' kernels like it
    waiting, starts, at = deque(np.argsort(counts, kind="stable").tolist()), np.zeros_like(counts), 0
    while waiting:
        room = width - at % width
        if counts[waiting[0]] > room:
            at += room
            continue
        text = waiting.pop() if counts[waiting[-1]] <= room else waiting.popleft()
        starts[text], at = at, at + int(counts[text])
    return starts, (-(-at // width), width)
