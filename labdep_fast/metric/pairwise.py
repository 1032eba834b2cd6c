"""Every hypothesis against every reference, tile by tile."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, product
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.parallel import chunked, map_in_threads
from labdep_fast._util.progress import progress_bar
from labdep_fast.metric.scoring import Scorer
from labdep_fast.syntax.cache import TextOrParsed

# One block of each side is held parsed, about 30 MB. Longer sides are parsed again for each block of the other,
# which costs little beside the millions of comparisons between two blocks.
_BLOCK = {"most": 4096, "budget": 500_000}  # segments, characters
# A tile's features take a few megabytes, and its comparisons a fraction of a second.
_TILE = {"most": 64, "budget": 3000}  # segments, words
_TILE_CHARS = 15_000  # about as many words
_GROUPS = {"most": 1024, "budget": 250_000}  # groups, characters: enough to fill the cores

Segment = TypeVar("Segment")
Part = tuple[slice, list[Segment]]


def score_pairwise(
    scorer: Scorer, hypotheses: list[TextOrParsed], references: list[TextOrParsed], jobs: int, progress: bool
) -> NDArray[np.float64]:
    rows = {segment: index for index, segment in enumerate(dict.fromkeys(hypotheses))}
    columns = {segment: index for index, segment in enumerate(dict.fromkeys(references))}
    scores = np.empty((len(rows), len(columns)))

    def score_tile(tile: tuple[Part[Any], Part[Any]]) -> int:
        (row_span, left), (column_span, right) = tile
        scores[row_span, column_span] = scorer.cross(left, right)
        return len(left) * len(right)

    with progress_bar(scores.size, progress, "pairs") as bar:
        for (row_span, left), (column_span, right) in product(_parts(rows, 0, _BLOCK), _parts(columns, 0, _BLOCK)):
            parsed = scorer.analysis.prepare_all(left + right, jobs)
            row_parts = _parts(parsed[: len(left)], row_span.start, _TILE, scorer.analysis.words)
            column_parts = _parts(parsed[len(left) :], column_span.start, _TILE, scorer.analysis.words)
            for count in map_in_threads(score_tile, product(row_parts, column_parts), jobs):
                bar.update(count)
    if scores.shape == (len(hypotheses), len(references)):
        return scores
    return scores[np.ix_([rows[item] for item in hypotheses], [columns[item] for item in references])]


def score_within(
    scorer: Scorer,
    groups: Iterable[list[TextOrParsed]],
    jobs: int,
    check_language: Callable[[list[TextOrParsed], Iterable[TextOrParsed]], None],
) -> Iterator[NDArray[np.float64]]:
    """Yield each group's square matrix. A few segments alone fill no batch, so groups are analysed together."""

    def fits_a_tile(group: list[TextOrParsed]) -> bool:
        return 0 < len(group) <= _TILE["most"] and _size(group) <= _TILE_CHARS

    def score_small(batch: list[list[TextOrParsed]]) -> list[NDArray[np.float64]]:
        scores = np.concatenate([scorer.scores_of(block).ravel() for block in scorer.analysis.squares(batch)])
        ends = accumulate(len(group) ** 2 for group in batch)
        return [
            scores[end - size**2 : end].reshape(size, size) for end, size in zip(ends, map(len, batch), strict=True)
        ]

    for number, block in enumerate(chunked(groups, _size, **_GROUPS)):
        if not number:
            check_language(list(chain.from_iterable(block)), ())
        # A batch's features are held at once, so its pairs count beside its characters.
        batches = scorer.analysis.chunks(filter(fits_a_tile, block), lambda group: _size(group) + len(group) ** 2)
        small = chain.from_iterable(list(map_in_threads(score_small, batches, jobs)))
        for group in block:
            yield next(small) if fits_a_tile(group) else score_pairwise(scorer, group, group, jobs, progress=False)


def _size(group: list[TextOrParsed]) -> int:
    return sum(map(len, group))


def _parts(
    segments: Iterable[Segment], start: int, limits: dict[str, int], size: Callable[[Any], int] = len
) -> Iterator[Part[Segment]]:
    for part in chunked(segments, size, **limits):
        yield slice(start, start + len(part)), part
        start += len(part)
