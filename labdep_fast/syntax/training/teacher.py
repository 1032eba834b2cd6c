"""What pretrained models teach the small parser: parses of unlabelled text, and token vectors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from labdep_fast._util.fitting import Schedule
from labdep_fast._util.shrinking import whitening_directions
from labdep_fast.syntax.training.corpus import Corpus, Inventory, Targets
from labdep_fast.syntax.training.fitting import Learner, fit
from labdep_fast.syntax.training.inputs import StateInputs
from labdep_fast.syntax.training.language_model import LanguageModel
from labdep_fast.syntax.training.network import VECTOR_WIDTH, Network, Shape

Sentences = list[list[str]]

_SHAPE = Shape(width=256, hidden=256, dilations=(1, 2, 4, 1))
_EPOCHS = 13
_LEAST_WORDS = 1_500_000  # small treebanks need more passes
_SHARD_SENTENCES = 4000
_SAMPLE_WORDS = 50_000


def _shards(sentences: Sentences) -> Iterator[Sentences]:
    return (sentences[start : start + _SHARD_SENTENCES] for start in range(0, len(sentences), _SHARD_SENTENCES))


class TeacherParser:
    """A parser that reads a frozen language model: several points more accurate, and hundreds of times slower."""

    def __init__(self, model: LanguageModel, gold: Corpus, dev: Corpus | None, inventory: Inventory, checkpoint: Path):
        self._model = model
        states = self._states(gold.sentences)
        network = Network(_SHAPE, len(inventory.tags), len(inventory.relations), dropout=0.2)
        self._learner = Learner(StateInputs(states[:_SAMPLE_WORDS], _SHAPE.width), network)
        words = max(_EPOCHS * len(states), min(_LEAST_WORDS, 4 * _EPOCHS * len(states)))
        schedule = Schedule(words, batch_words=2048, rate=3e-3, weight_decay=0.1, seed=1)
        held_out = (self._states(dev.sentences), dev) if dev else None
        fit(self._learner, states, gold, np.arange(len(gold.sentences)), schedule, checkpoint, held_out)

    def _states(self, sentences: Sentences) -> Tensor:
        return torch.cat([torch.cat(self._model.states(shard), 1) for shard in _shards(sentences)])

    def label(self, sentences: Sentences) -> list[Targets]:
        return [self._learner.predict(self._states(shard), shard) for shard in _shards(sentences)]


def token_vectors(model: LanguageModel, groups: Sequence[Sentences]) -> Tensor:
    """Unit vectors for all words: the principal components of the model's states, slightly whitened."""
    shards = [shard for sentences in groups for shard in _shards(sentences)]
    step = 1 + sum(len(words) for shard in shards for words in shard) // _SAMPLE_WORDS
    sample = torch.cat([model.states(shard)[1][::step] for shard in shards]).float()
    mean = sample.mean(0)
    directions = whitening_directions(sample - mean, VECTOR_WIDTH)
    projected = ((model.states(shard)[1].float() - mean) @ directions for shard in shards)
    return torch.cat([torch.nn.functional.normalize(vectors).bfloat16() for vectors in projected])
