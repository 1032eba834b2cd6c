"""Word states from a pretrained language model, which the teacher parser reads and the small encoder imitates."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig

from labdep_fast._util.batching import length_batches
from labdep_fast._util.pretrained import BATCH_PIECES, MOST_PIECES, cached_states, load_tokenizer, load_transformer

Words = Sequence[str]

# Language models were trained on running text, where these touch the word before them.
_ATTACHED = re.compile(r"[.,;:!?%)\]]+|n't|'(s|re|ve|ll|d|m)", re.IGNORECASE)
_MOST_WORD_PIECES = MOST_PIECES - 2


class LanguageModel:
    """A Hugging Face encoder. States are kept in `cache`, so an interrupted run resumes."""

    def __init__(self, name: str, cache: Path) -> None:
        self.name = name
        self._cache = cache
        self._tokenizer = load_tokenizer(name)
        self._pieces: dict[str, list[int]] = {}
        depth = AutoConfig.from_pretrained(name).num_hidden_layers
        # Syntax peaks in the middle layers.
        self._syntax_layers = slice(depth * 5 // 12, depth * 3 // 4 + 1)

    @cached_property
    def _model(self) -> Any:
        return load_transformer(self.name)

    def vocabulary(self) -> list[tuple[str, bool]]:
        """Each piece as text, with whether it starts a word, in the model's own order."""
        ids = self._tokenizer.get_vocab()
        anchor = self._tokenizer.tokenize("a")
        before = self._tokenizer.convert_tokens_to_string(anchor)
        texts = (
            self._tokenizer.convert_tokens_to_string([*anchor, token])[len(before) :]
            for token in sorted(ids, key=ids.__getitem__)
        )
        return [(text.strip(), text.startswith(" ")) for text in texts]

    def embeddings(self, words: Words) -> torch.Tensor:
        """The mean input embedding of each word's pieces."""
        lower = self._split([" " + word.strip() for word in words])
        upper = self._split([" " + word.strip().capitalize() for word in words])
        # A name is often one piece only with its capital, and the pieces of its lower case mean nothing.
        pieces = [capital if len(capital) < len(plain) else plain for plain, capital in zip(lower, upper, strict=True)]
        offsets = torch.tensor([0, *map(len, pieces)]).cumsum(0)[:-1]
        table = self._model.get_input_embeddings().weight.detach().float()
        return torch.nn.functional.embedding_bag(torch.tensor(list(chain(*pieces))), table, offsets, mode="mean")

    def states(self, sentences: Sequence[Words]) -> tuple[torch.Tensor, torch.Tensor]:
        """The syntax and meaning states of all words, each [words, width]."""
        key = hashlib.sha256("\n".join([self.name, *map("\t".join, sentences)]).encode()).hexdigest()[:16]
        syntax, meaning = cached_states(self._cache / f"states-{key}.pt", lambda: self._compute(sentences))
        return syntax, meaning

    def _split(self, words: Words) -> list[list[int]]:
        if unseen := list({word for word in words if word not in self._pieces}):
            for word, ids in zip(unseen, self._tokenizer(unseen, add_special_tokens=False)["input_ids"], strict=True):
                self._pieces[word] = ids or [self._tokenizer.unk_token_id]
        return [self._pieces[word] for word in words]

    def _compute(self, sentences: Sequence[Words]) -> torch.Tensor:
        spaced = [[word if _ATTACHED.fullmatch(word) else " " + word for word in words] for words in sentences]
        self._split(list(chain(*spaced)))
        split = [self._split(words) for words in spaced]
        for index, pieces in enumerate(split):
            if sum(map(len, pieces)) > _MOST_WORD_PIECES:
                split[index] = [word[: _MOST_WORD_PIECES // len(pieces)] for word in pieces]
        starts = np.cumsum([0, *map(len, sentences)])
        lengths = np.array([2 + sum(map(len, pieces)) for pieces in split])
        result = torch.empty(2, starts[-1], self._model.config.hidden_size, dtype=torch.bfloat16)
        for batch in length_batches(lengths, BATCH_PIECES):
            ids = np.full((len(batch), lengths[batch].max()), self._tokenizer.pad_token_id)
            owners = np.full(ids.shape, -1)
            for row, index in enumerate(batch):
                pieces, end = split[index], lengths[index]
                ids[row, :end] = [self._tokenizer.cls_token_id, *chain(*pieces), self._tokenizer.sep_token_id]
                owners[row, 1 : end - 1] = np.repeat(np.arange(starts[index], starts[index + 1]), [*map(len, pieces)])
            mask = torch.from_numpy(np.arange(ids.shape[1]) < lengths[batch, None])
            layers = self._model(torch.from_numpy(ids), attention_mask=mask, output_hidden_states=True).hidden_states
            both = torch.stack([torch.stack(layers[self._syntax_layers]).mean(0), layers[-1]])
            words, slots, counts = torch.from_numpy(owners[owners >= 0]).unique(return_inverse=True, return_counts=True)
            sums = torch.zeros(2, len(words), both.shape[-1])
            sums.index_add_(1, slots, both[:, torch.from_numpy(owners >= 0)].float())
            result[:, words] = (sums / counts[:, None]).bfloat16()
        return result
