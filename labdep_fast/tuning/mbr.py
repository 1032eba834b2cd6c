"""Minimum Bayes risk selection: the sample that scores best against all the samples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labdep_fast.errors import InputError
from labdep_fast.text.shapes import as_list
from labdep_fast.tuning.runaways import find_runaways

if TYPE_CHECKING:
    from labdep_fast.metric import Metric

_PAIRS_PER_CALL = 1 << 20  # a larger matrix is made a few rows at a time


@dataclass(frozen=True, eq=False)
class Choice:
    index: int  # among its source's samples; the first of equals
    text: str
    expected_scores: NDArray[np.float64]  # of every sample: its mean score against all of them, itself included

    @property
    def expected_score(self) -> float:
        return float(self.expected_scores[self.index])


class _Source(NamedTuple):
    samples: list[str]
    distinct: list[str]  # those that can be scored

    @property
    def is_large(self) -> bool:
        return len(self.distinct) ** 2 > _PAIRS_PER_CALL


def select_mbr(metric: Metric, sources: Iterable[Sequence[str]]) -> Iterator[Choice]:
    """Yield a choice for each source's list of samples. A repeated sample is analysed once and counts each time.

    A sample over the length limit scores 0 against every sample, and every sample against it, with a warning.
    """
    waiting, ahead = tee(_checked(sources, metric.max_chars))
    matrices = metric.pairwise_within([] if source.is_large else source.distinct for source in ahead)
    for matrix, source in zip(matrices, waiting, strict=True):
        samples, distinct = source
        if len(matrix) == len(samples):
            expected = np.add.reduce(matrix, axis=1)
        else:
            expected = _weighted_sums(source, _blocks(metric, distinct) if source.is_large else [matrix])
        expected /= len(samples)
        index = int(expected.argmax())
        yield Choice(index, samples[index], expected)


def _blocks(metric: Metric, texts: list[str]) -> Iterator[NDArray[np.float64]]:
    height = max(1, _PAIRS_PER_CALL // len(texts))
    return (metric.pairwise(texts[start : start + height], texts) for start in range(0, len(texts), height))


def _weighted_sums(source: _Source, blocks: Iterable[NDArray[np.float64]]) -> NDArray[np.float64]:
    """For each sample, the sum of its scores against all the samples, from rows of the distinct ones' matrix."""
    counts = Counter(source.samples)
    weights = np.array([counts[text] for text in source.distinct], np.float64)
    sums = (total for block in blocks for total in np.add.reduce(block * weights, axis=1).tolist())
    by_text = dict(zip(source.distinct, sums, strict=True))
    return np.array([by_text.get(text, 0.0) for text in source.samples])


def _checked(sources: Iterable[Sequence[str]], max_chars: int) -> Iterator[_Source]:
    expected = "a list of one or more strings: [[sample, ...], ...]"
    for number, given in enumerate(sources, 1):
        samples = [] if isinstance(given, str) else as_list(given, f"source {number}", expected)
        if set(map(type, samples)) != {str} and not (samples and all(isinstance(text, str) for text in samples)):
            raise InputError(f"source {number} needs {expected}")
        distinct = list(dict.fromkeys(samples))
        for index in reversed(find_runaways(distinct, max_chars)):
            del distinct[index]
        yield _Source(samples, distinct)
