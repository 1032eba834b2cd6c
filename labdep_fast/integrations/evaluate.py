"""A module for Hugging Face's `evaluate`, which copies this file to its cache: so imports must be absolute."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import datasets
import evaluate

from labdep_fast.integrations._references import reference_streams
from labdep_fast.metric import Metric

_INPUTS = """
Args:
    predictions: a translation of each segment.
    references: a reference for each segment, or a list of them.
    model, lang, ...: any other argument of labdep_fast.Metric.
Returns:
    score: from 0 to 100.
    segment_scores: one for each prediction.
    signature: the settings that the score depends on.
"""

# A trainer computes after every epoch, and need not load the model each time.
_metric = lru_cache(maxsize=2)(Metric)


class Labdep(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="A fast machine-translation metric over labelled dependencies.",
            citation="",
            inputs_description=_INPUTS,
            features=[
                datasets.Features({"predictions": text, "references": references})
                for references in (datasets.Sequence(text), text)
            ],
        )

    def _compute(self, predictions: list[str], references: list[Any], **settings: Any) -> dict[str, Any]:
        result = _metric(**settings).corpus_score(predictions, reference_streams(references, len(predictions)))
        return {"score": result.score, "segment_scores": result.segment_scores.tolist(), "signature": result.signature}
