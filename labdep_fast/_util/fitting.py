"""The training loop of the parser and of the encoder: a rising and falling rate, with checkpoints that resume."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from labdep_fast._util.files import atomic_write
from labdep_fast._util.muon import Muon

log = logging.getLogger(__name__)

_REPORTS = 20
_LEAST_STEPS_A_REPORT = 200


@dataclass(frozen=True)
class Schedule:
    words: int  # in all, counting repeats
    batch_words: int
    rate: float
    weight_decay: float
    seed: int

    @property
    def steps(self) -> int:
        return max(1, self.words // self.batch_words)


def run_steps(
    learner: nn.Module,
    losses_at: Callable[[int], Mapping[str, Tensor]],
    schedule: Schedule,
    checkpoint: Path,
    *,
    matrices: Sequence[nn.Parameter],
    sparse: Sequence[nn.Parameter] = (),
    progress_note: Callable[[], str] = str,
) -> None:
    """Minimise the sum of `losses_at(step)` for each step from 0, going on from `checkpoint` if it exists.

    `matrices` are the weights of the layers, and `sparse` those of embeddings with sparse gradients.
    """
    optimizers = _optimizers(learner, schedule, matrices, sparse)
    stateful: list[nn.Module | torch.optim.Optimizer] = [learner, *optimizers]
    peak_rates = [optimizer.param_groups[0]["lr"] for optimizer in optimizers]
    dense = [parameter for optimizer in optimizers[:2] for parameter in optimizer.param_groups[0]["params"]]
    done, steps = 0, schedule.steps
    if checkpoint.exists():
        done, states = torch.load(checkpoint, map_location="cpu")
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)

    history: defaultdict[str, list[Tensor]] = defaultdict(list)
    for step in range(done + 1, steps + 1):
        learner.train()
        share = min(step / min(100, steps / 10), 1.0, 1.25 * (1 - (step - 1) / steps))
        for optimizer, peak in zip(optimizers, peak_rates, strict=True):
            optimizer.param_groups[0]["lr"] = peak * share
        losses = losses_at(step - 1)
        learner.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(dense, 1.0, foreach=True)
        for optimizer in optimizers:
            optimizer.step()
        for name, loss in losses.items():
            history[name].append(loss.detach())
        if step == steps or step % max(_LEAST_STEPS_A_REPORT, steps // _REPORTS) == 0:
            with atomic_write(checkpoint, "wb") as file:
                torch.save((step, [part.state_dict() for part in stateful]), file)
            means = ", ".join(f"{name} {torch.stack(values).mean():.3f}" for name, values in history.items())
            log.info("step %d of %d: %s%s", step, steps, means, progress_note())
            history.clear()
    learner.eval()


def _optimizers(
    learner: nn.Module, schedule: Schedule, matrices: Sequence[nn.Parameter], sparse: Sequence[nn.Parameter]
) -> list[torch.optim.Optimizer]:
    taken = set(map(id, [*matrices, *sparse]))
    rest = [parameter for parameter in learner.parameters() if parameter.requires_grad and id(parameter) not in taken]
    rate, decay = schedule.rate, schedule.weight_decay
    optimizers: list[torch.optim.Optimizer] = [
        # Muon takes the layers much further than Adam does in the same number of steps.
        Muon(matrices, rate, decay),
        torch.optim.AdamW(rest, rate / 2, (0.9, 0.98), weight_decay=decay, fused=True),
    ]
    return [*optimizers, torch.optim.SparseAdam(sparse, rate)] if sparse else optimizers
