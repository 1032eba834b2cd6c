"""What a model needs done to segments before it can weigh them. `parses.py` and `vectors.py` hold the two kinds."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.parallel import chunked, map_in_threads
from labdep_fast._util.progress import progress_bar
from labdep_fast.metric.rows import Row, row_size
from labdep_fast.metric.signature import Origin
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS

Analysed = TypeVar("Analysed")
Item = TypeVar("Item")

# Enough work to hide the cost of a native call, and little enough for Ctrl-C not to wait.
_CHUNK_ITEMS = 256
_CHUNK_CHARS = 32_000


class Compared(NamedTuple):
    """The features of some pairs, and the pairs whose score no model decides, as masks (None for none)."""

    features: NDArray[np.float64]  # [pairs, columns], or [hypotheses, references, columns] from `cross`
    blank: Any  # a side is blank, which scores 0
    same: Any  # the sides are equal, which scores 100, blank or not


class Analysis(ABC, Generic[Analysed]):
    """Each call works on the caller's thread, and no segment's result depends on the others in the call."""

    max_chars = MAX_SEGMENT_CHARS
    parses = False  # whether its segments are ParsedSegments

    @abstractmethod
    def with_columns(self, columns: list[str]) -> Analysis[Analysed]:
        """An analysis for other columns, with the same cache and rules."""

    @abstractmethod
    def prepare(self, inputs: Sequence[TextOrParsed], keep: Container[TextOrParsed] | None = None) -> list[Analysed]:
        """An analysed segment for each input. Given `keep`, only those inputs are cached."""

    @abstractmethod
    def compare(
        self, hypotheses: Sequence[TextOrParsed], references: Sequence[TextOrParsed], reranking: bool = False
    ) -> Compared:
        """Each hypothesis against the reference beside it. When `reranking`, only the references will come again."""

    @abstractmethod
    def cross(self, hypotheses: list[Analysed], references: list[Analysed]) -> Compared:
        """Each hypothesis against each reference."""

    @abstractmethod
    def words(self, segment: Analysed) -> int:
        """A segment's size, by which the time to compare it grows."""

    def squares(self, groups: list[list[TextOrParsed]]) -> Iterator[Compared]:
        """The pairs of `cross(group, group)` for each group, row by row, in blocks of any size. Nothing is cached."""
        segments = iter(self.prepare(list(chain.from_iterable(groups)), keep=()))
        return (self.cross(own := list(islice(segments, len(group))), own) for group in groups)

    def signature_fields(self, hypotheses: Origin, references: Origin) -> dict[str, object]:
        """What decides a score, beside the model and letter case."""
        return {}

    def check_language(self, references: Sequence[TextOrParsed | None], hypotheses: Iterable[TextOrParsed]) -> None:
        """Raise InputError if this analysis would misread references in that language."""
        return

    def load(self) -> None:
        """Load now whatever would wait for the first text."""
        return

    def chunks(self, items: Iterable[Item], size: Callable[[Any], int] = len) -> Iterator[list[Item]]:
        """Split segments, or rows of them, into what one thread takes at a time."""
        return chunked(items, size, most=self._items_per_call() or _CHUNK_ITEMS, budget=_CHUNK_CHARS)

    def fits_a_chunk(self, rows: Sequence[Row]) -> bool:
        return len(rows) <= (self._items_per_call() or _CHUNK_ITEMS) and sum(map(row_size, rows)) <= _CHUNK_CHARS

    def prepare_all(
        self, inputs: Sequence[TextOrParsed], jobs: int, *, cache: bool = True, progress: bool = False
    ) -> list[Analysed]:
        """`prepare` for any number of inputs, in chunks on `jobs` threads."""
        distinct = dict.fromkeys(inputs)
        prepare = functools.partial(self.prepare, keep=None if cache else ())
        prepared: list[Analysed] = []
        with progress_bar(len(distinct), progress) as bar:
            for segments in map_in_threads(prepare, self.chunks(distinct), jobs):
                prepared += segments
                bar.update(len(segments))
        return list(map(dict(zip(distinct, prepared, strict=True)).__getitem__, inputs))

    def _items_per_call(self) -> int | None:
        return None
