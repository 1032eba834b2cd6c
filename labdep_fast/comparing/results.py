"""One system under one metric, in the form that intervals, tests and tables need of every metric."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from labdep_fast.learning.significance import Formula, Scores
from labdep_fast.metric import Metric
from labdep_fast.metric.signature import Signature
from labdep_fast.text.inputs import Corpus, Inputs, distinct_names

if TYPE_CHECKING:
    from labdep_fast.metric.score import Score

Rows = NDArray[np.intp]


class Result(Protocol):
    name: str
    title: str  # heads a column, and so tells two of our models apart
    score: float
    counted: NDArray[np.bool_]  # false where a row is blank on every side
    bounds: tuple[float, float]
    lower_is_better: bool
    details: str
    formula: Formula | None  # from sums of `statistics` to corpus scores; None for their mean

    @property
    def segment_scores(self) -> Scores: ...

    def signature(self, short: bool = False) -> str: ...

    def statistics(self, rows: Rows) -> Scores:
        """What each of these rows adds to their corpus score. Intervals and tests sample them."""


class CorpusMetric(Protocol):
    """A metric other than ours."""

    def results(self, corpus: Corpus) -> Sequence[Result]: ...


class MeanResult:
    """The Result of one of our models."""

    bounds = (0.0, 100.0)
    lower_is_better = False
    details = ""
    formula: Formula | None = None

    def __init__(self, score: Score, title: str | None = None) -> None:
        self.name, self.title, self.score = score.name, title or score.name, score.score
        self.segment_scores, self.counted = score.segment_scores, score.counted
        self._signature = score.signature

    def signature(self, short: bool = False) -> str:
        return Signature.parse(self._signature).format(short=True) if short else self._signature

    def statistics(self, rows: Rows) -> Scores:
        scores, counted = self.segment_scores[rows], self.counted[rows]
        # A row may count only because another system wrote something there. It must not move this one's score.
        return np.where(counted, scores, scores[counted].mean()) if counted.any() else scores


def counted_rows(results: Sequence[Result]) -> Rows:
    """The rows that are not blank for all the systems."""
    return np.flatnonzero(np.any([result.counted for result in results], axis=0))


def score_systems(metrics: Sequence[Metric | CorpusMetric], inputs: Inputs) -> list[Sequence[Result]]:
    """Results [metric][system]. One of our models alone streams its input, and anything else needs it in memory."""
    if len(metrics) == 1 and isinstance(metrics[0], Metric):
        return [[MeanResult(score) for score in metrics[0].score_inputs(inputs)]]
    return score_corpus(metrics, inputs.load())


def score_corpus(metrics: Sequence[Metric | CorpusMetric], corpus: Corpus) -> list[Sequence[Result]]:
    models = distinct_names([metric.model.name for metric in metrics if isinstance(metric, Metric)])
    titles = iter(models if len(models) > 1 else [None])
    columns: list[Sequence[Result]] = []
    for metric in metrics:
        if isinstance(metric, Metric):
            title = next(titles)
            columns.append([MeanResult(score, title) for score in metric.score_inputs(as_inputs(corpus))])
        else:
            columns.append(metric.results(corpus))
    return columns


def as_inputs(corpus: Corpus) -> Inputs:
    """Line by line, so that the systems share the work on each reference."""
    references = (["" if segment is None else segment for segment in stream] for stream in corpus.references)
    streams = [*corpus.systems.values(), *references]
    return Inputs(list(corpus.systems), len(corpus.references), False, zip(*streams, strict=True), len(streams[0]))


def text_of(segment: Any) -> str:
    """The text of a string, a parsed segment or an absent reference."""
    if segment is None or isinstance(segment, str):
        return segment or ""
    return " ".join(segment.words) if segment.text is None else segment.text


def json_number(value: float, width: int | None) -> float | None:
    """JSON has no infinity, which is where TER's interval on one segment ends."""
    if not math.isfinite(value):
        return None
    return value if width is None else round(value, width)
