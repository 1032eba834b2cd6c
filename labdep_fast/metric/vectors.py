"""The analysis of a model that brings its own encoder. It reads text alone: no parser, language or K."""

from __future__ import annotations

import copy
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labdep_fast.errors import InputError
from labdep_fast.matching.faults import FaultFinder
from labdep_fast.metric.analysis import Analysis, Compared
from labdep_fast.metric.rows import line_of
from labdep_fast.metric.settings import Settings
from labdep_fast.syntax.cache import SegmentCache, TextOrParsed
from labdep_fast.text.cleaning import clean

_MOSTLY_DISTINCT = 0.9  # above this share of a chunk's references, the few repeats are cheaper to encode again


class Encoded(NamedTuple):
    text: str  # cleaned
    native: Any
    nbytes: int


def _numbered(texts: Iterable[str], numbers: dict[str, int]) -> NDArray[np.intp]:
    return np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.intp)


class VectorAnalysis(Analysis[Encoded]):
    def __init__(self, encoder: FaultFinder, settings: Settings, columns: list[str]) -> None:
        self.encoder = encoder
        self._lowercase = settings.lowercase
        self._cache: SegmentCache[Encoded] = SegmentCache(settings.cache_bytes)
        self._pick(columns)

    def with_columns(self, columns: list[str]) -> VectorAnalysis:
        other = copy.copy(self)
        other._pick(columns)
        return other

    def cleaned(self, inputs: Sequence[TextOrParsed]) -> list[str]:
        """What the encoder reads."""
        texts = [clean(item if type(item) is str else line_of(item)) for item in inputs]
        return [text.lower() for text in texts] if self._lowercase else texts

    def prepare(self, inputs: Sequence[TextOrParsed], keep: Container[TextOrParsed] | None = None) -> list[Encoded]:
        segments, missing = self._cache.find(inputs)
        if missing:
            texts = self.cleaned(missing)
            computed = {
                key: Encoded(text, native, native.nbytes + len(text))
                for key, text, native in zip(missing, texts, self.encoder.encode(texts), strict=True)
            }
            segments.update(computed)
            self._cache.add(computed, keep)
        return list(map(segments.__getitem__, inputs))

    def compare(
        self, hypotheses: Sequence[TextOrParsed], references: Sequence[TextOrParsed], reranking: bool = False
    ) -> Compared:
        """Text that will not come again goes straight through the encoder, with no object made for a segment."""
        left = self.cleaned(hypotheses)
        if reranking or (len(left) > 1 and len(set(references)) <= _MOSTLY_DISTINCT * len(left)):
            segments = self.prepare(references)
            right = [segment.text for segment in segments]
            features = self._against(left, [segment.native for segment in segments])
        else:
            right = self.cleaned(references)
            features = self.encoder.text_rows(left, right)
        return self.compared(features, left, right)

    def compared(self, features: NDArray[np.float64], left: list[str], right: list[str]) -> Compared:
        """From the encoder's features of pairs of cleaned texts."""
        same = list(map(str.__eq__, left, right))
        blank = None if all(left) and all(right) else [not (a and b) for a, b in zip(left, right, strict=True)]
        return Compared(self._own_columns(features), blank, same if True in same else None)

    def cross(self, hypotheses: list[Encoded], references: list[Encoded]) -> Compared:
        features = self.encoder.cross([each.native for each in hypotheses], [each.native for each in references])
        numbers = {"": 0}
        left, right = (_numbered((each.text for each in side), numbers) for side in (hypotheses, references))
        return self._compared_by_number(features, left[:, None], right)

    def squares(self, groups: list[list[TextOrParsed]]) -> Iterator[Compared]:
        texts, numbers = list(map(self.cleaned, groups)), {"": 0}
        numbered = [_numbered(group, numbers) for group in texts]
        left = np.concatenate([group.repeat(len(group)) for group in numbered])
        right = np.concatenate([group for group in numbered for _ in range(len(group))])
        yield self._compared_by_number(self.encoder.squares(texts), left, right)

    def words(self, segment: Encoded) -> int:
        return len(segment.native)

    def _against(self, texts: list[str], references: list[Any]) -> NDArray[np.float64]:
        """Systems and samples often agree, and each distinct pair is compared once."""
        if len(set(texts)) == len(texts):
            return self.encoder.rows(texts, references)
        numbers: dict[tuple[str, Any], int] = {}
        positions = [numbers.setdefault(pair, len(numbers)) for pair in zip(texts, references, strict=True)]
        return self.encoder.rows([text for text, _ in numbers], [reference for _, reference in numbers])[positions]

    def _compared_by_number(
        self, features: NDArray[np.float64], left: NDArray[np.intp], right: NDArray[np.intp]
    ) -> Compared:
        """Equal texts have equal numbers, and a blank one has 0."""
        return Compared(self._own_columns(features), left * right == 0, left == right)

    def _pick(self, columns: list[str]) -> None:
        offered = list(self.encoder.columns)
        if unknown := [column for column in columns if column not in offered]:
            raise InputError(f"encoder {self.encoder.identity} gives no feature {unknown[0]!r}")
        self._picked = None if columns == offered else [offered.index(column) for column in columns]

    def _own_columns(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        return features if self._picked is None else features[..., self._picked]
