"""The parser's losses, and prediction with a network that is still in PyTorch."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast._util.batching import length_batches, padded_rows, repeated_batches
from labdep_fast._util.fitting import Schedule, run_steps
from labdep_fast.syntax.training.corpus import HEAD_CHOICES, Corpus, Targets, extents
from labdep_fast.syntax.training.inputs import Embeddings, StateInputs, WordTypes
from labdep_fast.syntax.training.network import Network, head_scores

Source: TypeAlias = WordTypes | Tensor  # what the inputs look words up in

_VECTOR_LOSS_WEIGHT = 3.0


class Learner(nn.Module):
    def __init__(self, inputs: Embeddings | StateInputs, network: Network) -> None:
        super().__init__()
        self.inputs = inputs
        self.network = network

    def forward(self, source: Source, rows: Tensor, real: Tensor, pad_to: int) -> dict[str, Tensor]:
        embedded, static = self.inputs(source, rows)
        return self.encode(embedded, static, real, pad_to)

    def encode(self, embedded: Tensor, static: Tensor | None, real: Tensor, pad_to: int) -> dict[str, Tensor]:
        parts = self.network.parts(self.network.encode(embedded, real, pad_to))
        if static is not None:
            parts["vector"] = parts["vector"] + static
        return parts

    def loss(self, source: Source, corpus: Corpus, rows: Tensor, real: Tensor, pad_to: int) -> Tensor:
        parts = self(source, rows, real, pad_to)
        heads, head_shares, relation_shares, tags = (target[rows] for target in corpus.targets)
        heads = heads.long()
        losses = -(head_scores(parts, real).log_softmax(-1).gather(2, heads) * head_shares).sum(-1)
        losses -= (self.network.label_scores(parts, heads[..., 0]).log_softmax(-1) * relation_shares).sum(-1)
        tag_losses = nn.functional.cross_entropy(parts["tags"].flatten(0, 1), tags.view(-1), reduction="none")
        losses += 0.5 * tag_losses.view_as(losses)
        if corpus.vectors is not None:
            agreement = (parts["vector"] * corpus.vectors[rows]).sum(-1) / (parts["vector"].norm(dim=-1) + 1e-6)
            losses += _VECTOR_LOSS_WEIGHT * (1 - agreement)
        return (losses * real).sum() / real.sum()

    @torch.no_grad()
    def predict(self, source: Source, sentences: list[list[str]]) -> Targets:
        """Each word's likeliest heads, taken one by one, with its relations and tag."""
        self.eval()
        starts, lengths = extents(sentences)
        parts_found, rows_found = [], []
        for batch in length_batches(lengths, 2048):
            rows, real = padded_rows(starts[batch], lengths[batch])
            parts = self(source, rows, real, 2048)
            shares, heads = nn.functional.pad(head_scores(parts, real).softmax(-1), (0, HEAD_CHOICES)).topk(
                HEAD_CHOICES
            )
            heads = torch.where(shares > 0, heads, heads[..., :1])
            relations = self.network.label_scores(parts, heads[..., 0]).softmax(-1)
            found = heads.short(), shares.half(), relations.half(), parts["tags"].argmax(-1)
            parts_found.append(Targets(*(part[real] for part in found)))
            rows_found.append(rows[real])
        order = torch.cat(rows_found).argsort()
        return Targets(*(part[order] for part in Targets.joined(parts_found)))


def fit(
    learner: Learner,
    source: Source,
    corpus: Corpus,
    epoch: NDArray[np.int64],
    schedule: Schedule,
    checkpoint: Path,
    dev: tuple[Source, Corpus] | None,
    further_loss: Callable[[Learner], Tensor] | None = None,
) -> None:
    """Train on passes over the sentences that `epoch` lists, going on from `checkpoint` if it exists."""
    starts, lengths = (values[epoch] for values in extents(corpus.sentences))
    batches = repeated_batches(lengths, schedule.batch_words, schedule.steps, np.random.default_rng(schedule.seed))

    def losses_at(step: int) -> dict[str, Tensor]:
        rows, real = padded_rows(starts[batches[step]], lengths[batches[step]])
        losses = {"loss": learner.loss(source, corpus, rows, real, schedule.batch_words)}
        return losses | {"preferences": further_loss(learner)} if further_loss else losses

    run_steps(
        learner,
        losses_at,
        schedule,
        checkpoint,
        matrices=[layer.weight for layer in (*learner.network.reads, *learner.network.writes)],
        sparse=[learner.inputs.pieces.weight] if isinstance(learner.inputs, Embeddings) else [],
        progress_note=lambda: _accuracy(learner, dev),
    )


def _accuracy(learner: Learner, dev: tuple[Source, Corpus] | None) -> str:
    if dev is None:
        return ""
    source, corpus = dev
    found, wanted = learner.predict(source, corpus.sentences), corpus.targets
    attached = found.heads[:, 0] == wanted.heads[:, 0]
    labelled = attached & (wanted.relation_shares.gather(1, found.relation_shares.argmax(1)[:, None])[:, 0] > 0)
    uas, las, tags = (100 * right.float().mean() for right in (attached, labelled, found.tags == wanted.tags))
    return f"; with greedy heads, UAS {uas:.2f}, LAS {las:.2f}, tags {tags:.2f}"
