"""The training loop, and prediction with a network that is still in PyTorch."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast._util.files import atomic_write
from labdep_fast.syntax.training.batching import length_batches, padded_rows
from labdep_fast.syntax.training.corpus import HEAD_CHOICES, Corpus, Targets, extents
from labdep_fast.syntax.training.inputs import Embeddings, StateInputs, WordTypes
from labdep_fast.syntax.training.network import Network, head_scores

log = logging.getLogger(__name__)

Source: TypeAlias = WordTypes | Tensor  # what the inputs look words up in

_VECTOR_LOSS_WEIGHT = 3.0
_REPORTS = 20


@dataclass(frozen=True)
class Schedule:
    words: int  # in all, counting repeats
    batch_words: int
    rate: float
    weight_decay: float
    seed: int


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


def _optimizers(learner: Learner, schedule: Schedule) -> list[torch.optim.Optimizer]:
    # Muon takes the layers much further than Adam does in the same number of steps.
    matrices = [layer.weight for layer in (*learner.network.reads, *learner.network.writes)]
    sparse = [learner.inputs.pieces.weight] if isinstance(learner.inputs, Embeddings) else []
    taken = set(map(id, matrices + sparse))
    rest = [parameter for parameter in learner.parameters() if id(parameter) not in taken]
    rate, decay = schedule.rate, schedule.weight_decay
    optimizers: list[torch.optim.Optimizer] = [
        torch.optim.Muon(matrices, rate, decay, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, rate / 2, (0.9, 0.98), weight_decay=decay, fused=True),
    ]
    return [*optimizers, torch.optim.SparseAdam(sparse, rate)] if sparse else optimizers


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
    rng = np.random.default_rng(schedule.seed)
    steps = max(1, schedule.words // schedule.batch_words)
    batches: list[NDArray[np.int64]] = []
    while len(batches) < steps:
        batches += length_batches(lengths, schedule.batch_words, rng)

    optimizers = _optimizers(learner, schedule)
    stateful: list[nn.Module | torch.optim.Optimizer] = [learner, *optimizers]
    peak_rates = [optimizer.param_groups[0]["lr"] for optimizer in optimizers]
    dense = [parameter for optimizer in optimizers[:2] for parameter in optimizer.param_groups[0]["params"]]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)

    losses = []
    for step in range(done + 1, steps + 1):
        learner.train()
        for optimizer, peak in zip(optimizers, peak_rates, strict=True):
            optimizer.param_groups[0]["lr"] = peak * min(step / min(100, steps / 10), 1.0, 1.25 * (1 - step / steps))
        batch = batches[step - 1]
        loss = learner.loss(source, corpus, *padded_rows(starts[batch], lengths[batch]), schedule.batch_words)
        if further_loss:
            loss = loss + further_loss(learner)
        learner.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(dense, 1.0, foreach=True)
        for optimizer in optimizers:
            optimizer.step()
        losses.append(loss.item())
        if step == steps or step % max(200, steps // _REPORTS) == 0:
            with atomic_write(checkpoint, "wb") as file:
                torch.save((step, [part.state_dict() for part in stateful]), file)
            log.info("step %d of %d: loss %.3f%s", step, steps, np.mean(losses), _accuracy(learner, dev))
            losses.clear()
    learner.eval()


def _accuracy(learner: Learner, dev: tuple[Source, Corpus] | None) -> str:
    if dev is None:
        return ""
    source, corpus = dev
    found, wanted = learner.predict(source, corpus.sentences), corpus.targets
    attached = found.heads[:, 0] == wanted.heads[:, 0]
    labelled = attached & (wanted.relation_shares.gather(1, found.relation_shares.argmax(1)[:, None])[:, 0] > 0)
    uas, las, tags = (100 * right.float().mean() for right in (attached, labelled, found.tags == wanted.tags))
    return f"; with greedy heads, UAS {uas:.2f}, LAS {las:.2f}, tags {tags:.2f}"
