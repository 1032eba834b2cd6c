"""A metric for TorchMetrics and Lightning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torchmetrics

from labdep_fast.integrations._references import reference_streams
from labdep_fast.metric import Metric
from labdep_fast.metric.rows import blank_rows, corpus_rows, segment_list

# Whole numbers add up alike in any order, and survive the `half()` or `to(dtype)` of a model that holds the metric.
_UNITS_PER_POINT = 1 << 24


class LabdepScore(torchmetrics.Metric):
    """The corpus score, from 0 to 100, of all that `update` was given in all processes.

    metric: the `labdep_fast.Metric` to score with; by default `Metric()`. Other arguments go to TorchMetrics.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    plot_lower_bound = 0.0
    plot_upper_bound = 100.0

    def __init__(self, metric: Metric | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.metric = Metric() if metric is None else metric
        self.add_state("units", torch.tensor(0), dist_reduce_fx="sum")
        self.add_state("segments", torch.tensor(0), dist_reduce_fx="sum")

    def update(self, preds: str | Sequence[str], target: str | Sequence[str | Sequence[str]]) -> None:
        """`target` has a reference, or a list of them, for each of `preds`. One string takes its own references."""
        hypotheses = segment_list([preds] if isinstance(preds, str) else preds, "preds")
        streams = reference_streams([target] if isinstance(preds, str) else target, len(hypotheses))
        if hypotheses:
            scores = self.metric.segment_scores(hypotheses, streams)
            scores = np.delete(scores, blank_rows(corpus_rows(hypotheses, streams)))
            self.units += int(np.rint(scores * _UNITS_PER_POINT).sum())
            self.segments += len(scores)

    def compute(self) -> torch.Tensor:
        """NaN before any segment is scored."""
        return self.units / self.segments / _UNITS_PER_POINT
