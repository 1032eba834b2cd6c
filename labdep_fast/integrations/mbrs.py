"""A metric for mbrs, the library of minimum Bayes risk decoders. Importing this module registers it as "labdep"."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import torch
from mbrs import metrics, timer

from labdep_fast.metric import Metric


@metrics.register("labdep")
class MetricLabdep(metrics.Metric):
    """Scores run from 0 to 100. mbrs also passes sources, which no score depends on."""

    @dataclass
    class Config(metrics.Metric.Config):
        """The arguments of `labdep_fast.Metric`."""

        model: str = "default"
        lang: str | None = None
        parser: str | None = None
        nbest: int | None = None
        jobs: int | None = None
        lowercase: bool = False

    def __init__(self, cfg: MetricLabdep.Config) -> None:
        super().__init__(cfg)
        self.scorer = Metric(**asdict(cfg))

    def score(self, hypothesis: str, reference: str, *_: Any, **__: Any) -> float:
        return self.scorer.sentence_score(hypothesis, [reference]).score

    def scores(self, hypotheses: list[str], references: list[str], *_: Any, **__: Any) -> torch.Tensor:
        with timer.measure("score") as clock:
            clock.set_delta_ncalls(len(hypotheses))
            return torch.from_numpy(self.scorer.segment_scores(hypotheses, [references])).float()

    def pairwise_scores(self, hypotheses: list[str], references: list[str], *_: Any, **__: Any) -> torch.Tensor:
        with timer.measure("score") as clock:
            clock.set_delta_ncalls(len(hypotheses) * len(references))
            return torch.from_numpy(self.scorer.pairwise(hypotheses, references)).float()

    def corpus_score(self, hypotheses: list[str], references_lists: list[list[str]], *_: Any, **__: Any) -> float:
        return self.scorer.corpus_score(hypotheses, references_lists).score
