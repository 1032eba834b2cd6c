"""Aligned lines to rows, a block at a time, so that memory does not grow with a file's length."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product

from labdep_fast._util.parallel import chunked
from labdep_fast.metric.rows import Row, blank_rows
from labdep_fast.metric.signature import Origin
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.language import LINES_TO_SAMPLE

Line = tuple[Sequence[TextOrParsed], Sequence[TextOrParsed]]  # each system's hypothesis, and the references
LanguageCheck = Callable[[Sequence[TextOrParsed], Sequence[TextOrParsed]], None]

# The first block is also the sample whose language is checked. Its size is in characters, or in words of parses.
_BLOCK = {"most": LINES_TO_SAMPLE, "budget": 100_000}


class StreamedRows:
    """Yields each line's rows, one for each system, and notes on the way what their Scores need."""

    def __init__(self, lines: Iterable[Line], systems: int, check_language: LanguageCheck) -> None:
        self._lines, self._check_language = lines, check_language
        self.hypothesis_origins = [Origin()] * systems
        self.reference_origin = Origin()
        self.blank_rows = [array("q") for _ in range(systems)]

    def __iter__(self) -> Iterator[Row]:
        done = 0
        for block in chunked(self._lines, lambda line: len(line[1][0]), **_BLOCK):
            references = [tuple(each) for _, each in block]
            systems = list(zip(*(hypotheses for hypotheses, _ in block), strict=True))
            if not done:
                self._check(references, systems)
            self.reference_origin = self.reference_origin.including(chain.from_iterable(references))
            self.hypothesis_origins = list(map(Origin.including, self.hypothesis_origins, systems))
            rows_by_system = [list(map(Row, hypotheses, references)) for hypotheses in systems]
            for blank, rows in zip(self.blank_rows, rows_by_system, strict=True):
                blank.extend(done + index for index in blank_rows(rows))
            done += len(block)
            yield from chain.from_iterable(zip(*rows_by_system, strict=True))

    def _check(self, references: list[tuple[TextOrParsed, ...]], systems: list[tuple[TextOrParsed, ...]]) -> None:
        """Each parsed system may come from a parser of its own. Those that are text all get the same one."""
        texts = [system for system in systems if isinstance(system[0], str)]
        parsed = [system for system in systems if not isinstance(system[0], str)]
        for stream, system in product(zip(*references, strict=True), texts[:1] + parsed):
            self._check_language(stream, system)
