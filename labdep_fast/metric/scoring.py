"""What one thread does with one chunk: parse, compare, apply the model, and choose among references."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from labdep_fast.matching.columns import column_names, needs_encoder, triple_types
from labdep_fast.matching.comparer import Comparer, same_words_cross, same_words_rows
from labdep_fast.matching.synonyms import SynonymTable
from labdep_fast.metric.rows import Row
from labdep_fast.model.model import Model
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.syntax.source import SegmentSource


class Features(NamedTuple):
    matrix: NDArray[np.float64]  # [segments, columns]
    names: list[str]


class _Pairs(NamedTuple):
    """Each row's hypothesis beside each of its references that counts."""

    hypotheses: list[ParsedSegment]
    references: list[ParsedSegment]
    places: list[tuple[int, int]] | None  # (row, which of its references); None when each row has only one


class Scorer:
    def __init__(self, model: Model, source: SegmentSource, partial: str, synonyms: SynonymTable | None) -> None:
        self.model = model
        self.source = source
        self.encode = needs_encoder(model.columns)
        self._partial = partial
        self._synonyms = synonyms
        self.comparer = self._comparer(model.columns)

    def scores(self, rows: Sequence[Row], *, raw: bool = False, cache_hypotheses: bool = True) -> NDArray[np.float64]:
        pairs = self._pairs(rows, self.encode, cache_hypotheses)
        features, scores = self._score_pairs(pairs)
        values = self.model.raw(features) if raw else scores
        return values if pairs.places is None else values[_best_pairs(pairs.places, scores)]

    def best_references(self, rows: Sequence[Row]) -> NDArray[np.intp]:
        pairs = self._pairs(rows, self.encode)
        if pairs.places is None:
            return np.zeros(len(rows), np.intp)
        return np.array(pairs.places, np.intp)[_best_pairs(pairs.places, self._score_pairs(pairs)[1]), 1]

    def features(
        self, rows: Sequence[Row], *, feature_set: str | None, types: Sequence[str] | None
    ) -> tuple[Features, Sequence[str]]:
        """The model's own columns, or those of a feature set over `types`, or else over the types that are met."""
        encode = feature_set is not None and needs_encoder(column_names(feature_set, []))
        chooses = feature_set is None or max(map(len, rows)) > 2
        hypotheses, references, places = pairs = self._pairs(rows, encode or (chooses and self.encode))
        if places is not None:
            best = _best_pairs(places, self._score_pairs(pairs)[1]).tolist()
            hypotheses, references = [hypotheses[i] for i in best], [references[i] for i in best]
        if feature_set is None:
            return Features(self.comparer.rows(hypotheses, references), list(self.model.columns)), []
        if types is None:
            types = triple_types(hypotheses + references)
        names = column_names(feature_set, types)
        return Features(self._comparer(names).rows(hypotheses, references), names), types

    def cross(self, hypotheses: list[ParsedSegment], references: list[ParsedSegment]) -> NDArray[np.float64]:
        features = self.comparer.cross(hypotheses, references)
        scores = self.model.scores(features.reshape(-1, features.shape[2])).reshape(features.shape[:2])
        scores[_empty(hypotheses)] = 0
        scores[:, _empty(references)] = 0
        scores[same_words_cross(hypotheses, references)] = 100
        return scores

    def _comparer(self, columns: list[str]) -> Comparer:
        return Comparer(columns, partial=self._partial, synonyms=self._synonyms)

    def _pairs(self, rows: Sequence[Row], encode: bool, cache_hypotheses: bool = True) -> _Pairs:
        keep = None if cache_hypotheses else {reference for row in rows for reference in row[1:]}
        segments = self.source.prepare(list(chain.from_iterable(rows)), encode, keep)
        if len(segments) == 2 * len(rows):
            return _Pairs(segments[::2], segments[1::2], None)
        hypotheses, references, places = [], [], []
        start = 0
        for number, row in enumerate(rows):
            hypothesis, *candidates = segments[start : start + len(row)]
            start += len(row)
            # A blank reference is absent where another exists.
            for index in [index for index, reference in enumerate(candidates) if len(reference)] or [0]:
                hypotheses.append(hypothesis)
                references.append(candidates[index])
                places.append((number, index))
        return _Pairs(hypotheses, references, places)

    def _score_pairs(self, pairs: _Pairs) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        features = self.comparer.rows(pairs.hypotheses, pairs.references)
        scores = self.model.scores(features)
        for side in pairs.hypotheses, pairs.references:
            if not all(side):
                scores[_empty(side)] = 0
        scores[same_words_rows(pairs.hypotheses, pairs.references)] = 100
        return features, scores


def _empty(segments: list[ParsedSegment]) -> list[int]:
    return [index for index, segment in enumerate(segments) if not len(segment)]


def _best_pairs(places: list[tuple[int, int]], scores: NDArray[np.float64]) -> NDArray[np.intp]:
    """For each row, the first of its pairs with the highest score."""
    rows = np.array([row for row, _ in places])
    return np.lexsort((-scores, rows))[np.flatnonzero(np.diff(rows, prepend=-1))]
