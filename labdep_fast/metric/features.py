"""Feature matrices, chunk by chunk. The papers' columns follow the triple types met, so they are known last."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labdep_fast.errors import InputError
from labdep_fast.metric.analysis import Analysis
from labdep_fast.metric.rows import Row
from labdep_fast.metric.scoring import Scorer


class Features(NamedTuple):
    """A matrix [segments, columns], and the columns' names."""

    matrix: NDArray[np.float64]
    names: list[str]


class Block(NamedTuple):
    """One chunk's features. It lacks the columns of the types that it never met, where its features are 0."""

    features: Features
    types: Sequence[str]


class FeatureChoice(NamedTuple):
    """The model's own columns, or those of a feature set over `types`, or else over the types that are met."""

    feature_set: str | None
    types: Sequence[str] | None = None

    def analysis(self, scorer: Scorer) -> Analysis[Any]:
        if self.feature_set is None:
            return scorer.analysis
        from labdep_fast.matching.columns import are_faults

        names = self.names(scorer)
        if are_faults(names) and scorer.model.encoder is None:
            raise InputError(
                f"features {self.feature_set} come from an encoder, and model {scorer.model.name} has none"
            )
        return (scorer.analysis if are_faults(names) else scorer.parses).with_columns(names)

    def names(self, scorer: Scorer, met: Iterable[str] = ()) -> list[str]:
        if self.feature_set is None:
            return list(scorer.model.columns)
        from labdep_fast.matching.columns import column_names

        return column_names(self.feature_set, sorted(set(met)) if self.types is None else self.types)

    def measure(self, scorer: Scorer, rows: Sequence[Row]) -> Block:
        """The features of each row's hypothesis against its best reference."""
        hypotheses = [row.hypothesis for row in rows]
        references = [row.references[index] for row, index in zip(rows, scorer.best_references(rows), strict=True)]
        analysis = self.analysis(scorer)
        if self.feature_set is None or not analysis.parses:
            return Block(Features(analysis.compare(hypotheses, references).features, self.names(scorer)), [])
        from labdep_fast.matching.columns import triple_types

        segments = analysis.prepare(hypotheses + references)
        met = triple_types(segments) if self.types is None else []
        comparer = scorer.parses.with_columns(self.names(scorer, met)).comparer
        return Block(Features(comparer.rows(segments[: len(rows)], segments[len(rows) :]), comparer.columns), met)


def widened(features: Features, names: list[str]) -> NDArray[np.float64]:
    """The matrix with a column for each of `names`."""
    if features.names == names:
        return features.matrix
    columns = {name: index for index, name in enumerate(names)}
    matrix = np.zeros((len(features.matrix), len(names)))
    matrix[:, [columns[name] for name in features.names]] = features.matrix
    return matrix


class SpooledFeatures:
    """A matrix of any height in a private temporary file. It can be read in blocks of rows, any number of times."""

    def __init__(self, file: IO[bytes], blocks: Iterable[Block], choice: FeatureChoice, scorer: Scorer) -> None:
        self._file = file
        self._blocks = self.rows = 0
        met: set[str] = set()
        for (matrix, names), types in blocks:
            present = matrix != 0  # most types are absent from any one segment
            pickle.dump((names, np.packbits(present, axis=1), matrix[present]), file)
            met.update(types)
            self._blocks += 1
            self.rows += len(matrix)
        self.names = choice.names(scorer, met)

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        self._file.seek(0)
        for _ in range(self._blocks):
            names, bits, values = pickle.load(self._file)
            matrix = np.zeros((len(bits), len(names)))
            matrix[np.unpackbits(bits, axis=1, count=len(names)).view(bool)] = values
            yield widened(Features(matrix, names), self.names)
