"""Minimum Bayes risk selection: the sample that scores best against all the samples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.parallel import chunked, map_in_threads
from labdep_fast.errors import InputError
from labdep_fast.text.marks import join_subwords

if TYPE_CHECKING:
    from labdep_fast.metric import Metric
    from labdep_fast.syntax.segment import ParsedSegment

# Several sources are parsed together, because a few samples alone do not fill the parser's batches or the cores.
_CHUNK = {"most": 1024, "budget": 250_000}  # sources, characters
_FEW_SAMPLES = 64  # up to here `pairwise` uses one thread, so sources are shared out instead
_PAIRS_PER_CALL = 1 << 20


@dataclass(frozen=True, eq=False)
class Choice:
    index: int  # among its source's samples; the first of equals
    text: str
    expected_scores: NDArray[np.float64]  # of every sample: its mean score against all of them, itself included

    @property
    def expected_score(self) -> float:
        return float(self.expected_scores[self.index])


def select_mbr(metric: Metric, sources: Iterable[Sequence[str]]) -> Iterator[Choice]:
    """Yield a choice for each source's list of samples. A repeated sample is parsed once and counts each time."""
    for chunk in chunked(_checked(sources), lambda samples: sum(map(len, samples)), **_CHUNK):
        distinct = list(dict.fromkeys(chain.from_iterable(chunk)))
        segments = metric.parse([join_subwords(text) for text in distinct], cache=False)
        parsed = dict(zip(distinct, segments, strict=True))
        jobs = metric.jobs if max(map(len, chunk)) <= _FEW_SAMPLES else 1
        yield from list(map_in_threads(partial(_choose, metric, parsed), chunk, jobs))


def _choose(metric: Metric, parsed: dict[str, ParsedSegment], samples: Sequence[str]) -> Choice:
    counts = Counter(samples)
    segments = [parsed[text] for text in counts]
    shares = np.array(list(counts.values())) / len(samples)
    height = max(1, _PAIRS_PER_CALL // len(segments))
    blocks = (metric.pairwise(segments[start : start + height], segments) for start in range(0, len(segments), height))
    by_text = dict(zip(counts, np.concatenate([(block * shares).sum(axis=1) for block in blocks]), strict=True))
    expected = np.array([by_text[text] for text in samples])
    index = int(expected.argmax())
    return Choice(index, samples[index], expected)


def _checked(sources: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
    for number, samples in enumerate(sources, 1):
        if isinstance(samples, str) or not len(samples) or not all(isinstance(text, str) for text in samples):
            raise InputError(f"source {number} needs a list of one or more strings: [[sample, ...], ...]")
        yield samples
