"""Every hypothesis against every reference, tile by tile."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.parallel import chunked, map_in_threads
from labdep_fast._util.progress import progress_bar
from labdep_fast.metric.scoring import Scorer
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.segment import ParsedSegment

# One block of each side is held parsed, about 30 MB. Longer sides are parsed again for each block of the other,
# which costs little beside the millions of comparisons between two blocks.
_BLOCK = {"most": 4096, "budget": 500_000}  # segments, characters
# A tile's features take a few megabytes, and its comparisons a fraction of a second.
_TILE = {"most": 64, "budget": 3000}  # segments, words

Segment = TypeVar("Segment", bound=TextOrParsed)
Part = tuple[slice, list[Segment]]


def score_pairwise(
    scorer: Scorer, hypotheses: list[TextOrParsed], references: list[TextOrParsed], jobs: int, progress: bool
) -> NDArray[np.float64]:
    rows = {segment: index for index, segment in enumerate(dict.fromkeys(hypotheses))}
    columns = {segment: index for index, segment in enumerate(dict.fromkeys(references))}
    scores = np.empty((len(rows), len(columns)))

    def score_tile(tile: tuple[Part[ParsedSegment], Part[ParsedSegment]]) -> int:
        (row_span, left), (column_span, right) = tile
        scores[row_span, column_span] = scorer.cross(left, right)
        return len(left) * len(right)

    with progress_bar(scores.size, progress, "pairs") as bar:
        for (row_span, left), (column_span, right) in product(_parts(rows, 0, _BLOCK), _parts(columns, 0, _BLOCK)):
            parsed = scorer.source.prepare_all(left + right, scorer.encode, jobs)
            row_parts = _parts(parsed[: len(left)], row_span.start, _TILE)
            column_parts = _parts(parsed[len(left) :], column_span.start, _TILE)
            for count in map_in_threads(score_tile, product(row_parts, column_parts), jobs):
                bar.update(count)
    if scores.shape == (len(hypotheses), len(references)):
        return scores
    return scores[np.ix_([rows[item] for item in hypotheses], [columns[item] for item in references])]


def _parts(segments: Iterable[Segment], start: int, limits: dict[str, int]) -> Iterator[Part[Segment]]:
    for part in chunked(segments, len, **limits):
        yield slice(start, start + len(part)), part
        start += len(part)
