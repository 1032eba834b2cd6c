"""What one thread does with one chunk of rows: analyse, apply the model, and choose among references."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labdep_fast.metric.analysis import Analysis, Compared
from labdep_fast.metric.rows import Row, is_blank
from labdep_fast.metric.settings import Settings
from labdep_fast.syntax.cache import TextOrParsed

if TYPE_CHECKING:
    from labdep_fast.metric.parses import ParseAnalysis


class _Pairs(NamedTuple):
    """Each row's hypothesis beside each of its references that counts."""

    hypotheses: list[TextOrParsed]
    references: list[TextOrParsed]
    places: list[tuple[int, int]] | None  # (row, which of its references); None when each row has only one


class Scorer:
    """A model joined to the analysis that it needs."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.model = settings.load_model()
        self.analysis: Analysis[Any]
        if self.model.encoder is None:
            self.analysis = self.parses
        else:
            from labdep_fast.metric.vectors import VectorAnalysis

            self.analysis = VectorAnalysis(self.model.encoder, settings, self.model.columns)

    @cached_property
    def parses(self) -> ParseAnalysis:
        """For all work on parses. Beside an encoder's model, it is not imported until there is some."""
        from labdep_fast.metric.parses import ParseAnalysis

        return ParseAnalysis(self.model, self.settings, self.model.columns if self.model.encoder is None else ["F"])

    def scores(self, rows: Sequence[Row], *, raw: bool = False, reranking: bool = False) -> NDArray[np.float64]:
        hypotheses, references, places = pairs_of(rows)
        compared = self.analysis.compare(hypotheses, references, reranking)
        scores = self.scores_of(compared)
        values = self.model.raw(compared.features) if raw else scores
        return values if places is None else values[best_pairs(places, scores)]

    def best_references(self, rows: Sequence[Row]) -> NDArray[np.intp]:
        """For each row, which of its references gives its score."""
        hypotheses, references, places = pairs_of(rows)
        if places is None:
            return np.zeros(len(rows), np.intp)
        scores = self.scores_of(self.analysis.compare(hypotheses, references))
        return np.array(places, np.intp)[best_pairs(places, scores), 1]

    def cross(self, hypotheses: list[Any], references: list[Any]) -> NDArray[np.float64]:
        """A matrix of scores between segments that the analysis has prepared."""
        return self.scores_of(self.analysis.cross(hypotheses, references))

    def scores_of(self, compared: Compared) -> NDArray[np.float64]:
        features, blank, same = compared
        if features.ndim == 2:
            scores = self.model.scores(features)
        else:
            scores = self.model.scores(features.reshape(-1, features.shape[2])).reshape(features.shape[:2])
        if blank is not None:
            scores[blank] = 0
        if same is not None:
            scores[same] = 100
        return scores


def pairs_of(rows: Sequence[Row]) -> _Pairs:
    references = [reference for row in rows for reference in row.references]
    if len(references) == len(rows):
        return _Pairs([row.hypothesis for row in rows], references, None)
    # A blank reference is absent where another exists.
    places = [
        (number, index)
        for number, row in enumerate(rows)
        for index in [index for index, reference in enumerate(row.references) if not is_blank(reference)] or [0]
    ]
    hypotheses = [rows[number].hypothesis for number, _ in places]
    return _Pairs(hypotheses, [rows[number].references[index] for number, index in places], places)


def best_pairs(places: list[tuple[int, int]], scores: NDArray[np.float64]) -> NDArray[np.intp]:
    """For each row, the first of its pairs with the highest score."""
    rows = np.array([row for row, _ in places])
    return np.lexsort((-scores, rows))[np.flatnonzero(np.diff(rows, prepend=-1))]
