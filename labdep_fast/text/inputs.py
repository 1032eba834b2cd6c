"""Systems' outputs beside their references, wherever they came from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Line(NamedTuple):
    """One segment of the test set. Each member is a string or a parsed segment, and an absent reference is blank."""

    hypotheses: tuple[Any, ...]
    references: tuple[Any, ...]
    source: Any = None


class Corpus(NamedTuple):
    systems: dict[str, list[Any]]
    references: list[list[Any]]  # streams, as `corpus_score` takes them
    source: list[Any] | None


@dataclass
class Inputs:
    """Aligned lines, streamed: iterate over them once, or `load` them."""

    systems: list[str]  # their names, which are distinct
    reference_count: int
    has_source: bool
    rows: Iterator[tuple[Any, ...]]  # the hypotheses, the references, and then any source
    count: int | None = None  # unknown where no file can be read twice
    columns: dict[str, list[str]] = field(default_factory=dict)  # a table's other columns, with a cell for each line

    def __iter__(self) -> Iterator[Line]:
        first, last = len(self.systems), len(self.systems) + self.reference_count
        return (Line(row[:first], row[first:last], *row[last:]) for row in self.rows)

    def load(self) -> Corpus:
        streams = [list(stream) for stream in zip(*self.rows, strict=True)]
        source = streams.pop() if self.has_source else None
        return Corpus(dict(zip(self.systems, streams, strict=False)), streams[len(self.systems) :], source)


def distinct_names(names: Sequence[str]) -> list[str]:
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({place})" for place, name in enumerate(names, 1)]
