"""Human judgements of translations, as flat arrays."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labdep_fast.errors import InputError

MAX_PAIRS = 20_000_000

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]
Key = TypeVar("Key", bound=Hashable)


def number_distinct(keys: Iterable[Key]) -> tuple[Indices, list[Key]]:
    """Each key's number, counting distinct keys in order of appearance, and those keys."""
    numbers: dict[Key, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp), list(numbers)


@dataclass(frozen=True)
class Pairs:
    """Items of which people preferred one, each such pair once, and how often they did."""

    better: Indices
    worse: Indices
    counts: Floats

    def __len__(self) -> int:
        return len(self.counts)


@dataclass(frozen=True, eq=False)
class Judgements:
    """A *row* is one judgement. An *item* is a distinct hypothesis and reference, and many rows may judge one.

    Features and metric scores are computed per item. `item`, `group` and `system` number from 0 without gaps.
    """

    name: str
    ranked: bool  # whether `human` holds ranks, which mean nothing outside their group
    human: Floats  # per row; higher is better, so ranks are negated
    item: Indices  # per row
    group: Indices  # per row: the ranking, or else the segment, within which rows compare
    system: Indices  # per row
    references: list[Any]  # per item; where there is no text, any label that stands for the reference sentence
    hypotheses: list[str] = field(default_factory=list)  # per item
    sources: list[str] = field(default_factory=list)  # per item
    segments: list[str] = field(default_factory=list)  # per row, as the file spells them
    unjudged: int = 0  # rows left out for want of a judgement
    columns: dict[str, Floats] = field(default_factory=dict)  # further numbers by name, per row; NaN where missing

    def __len__(self) -> int:
        return len(self.human)

    @classmethod
    def from_arrays(
        cls, human: ArrayLike, groups: Sequence[Hashable] | None = None, sentences: Sequence[Hashable] | None = None
    ) -> Judgements:
        """One item a row. Rows compare within a group, and are held out together with those of their sentence."""
        values = np.asarray(human, dtype=np.float64)
        if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
            raise InputError("judgements must be a list of finite numbers, and not empty")
        groups = range(len(values)) if groups is None else groups
        sentences = groups if sentences is None else sentences
        if not len(values) == len(groups) == len(sentences):
            raise InputError(f"{len(values)} judgements, {len(groups)} groups and {len(sentences)} sentences")
        group, _ = number_distinct(zip(groups, sentences, strict=True))
        return cls("matrix", False, values, np.arange(len(values)), group, np.zeros_like(group), list(sentences))

    @classmethod
    def join(cls, parts: Sequence[Judgements]) -> Judgements:
        """Pool several files. Their groups and systems stay apart, and equal items become one."""
        if len(parts) == 1:
            return parts[0]
        keys = (key for part in parts for key in zip(part.hypotheses, part.references, strict=True))
        renumbered, items = number_distinct(keys)
        sources = [source for part in parts for source in part.sources]
        return cls(
            ", ".join(part.name for part in parts),
            any(part.ranked for part in parts),
            np.concatenate([part.human for part in parts]),
            renumbered[_stacked([part.item for part in parts])],
            _stacked([part.group for part in parts]),
            _stacked([part.system for part in parts]),
            [reference for _, reference in items],
            [hypothesis for hypothesis, _ in items],
            _picked(sources, np.unique(renumbered, return_index=True)[1]),
            [segment for part in parts for segment in part.segments],
            sum(part.unjudged for part in parts),
            {
                name: np.concatenate([part.columns.get(name, np.full(len(part), np.nan)) for part in parts])
                for name in dict.fromkeys(name for part in parts for name in part.columns)
            },
        )

    def select(self, keep: NDArray[np.bool_]) -> Judgements:
        """The rows where `keep` is true. Their items are `np.unique(self.item[keep])`, in that order."""
        items, item = np.unique(self.item[keep], return_inverse=True)
        return Judgements(
            self.name,
            self.ranked,
            self.human[keep],
            item,
            np.unique(self.group[keep], return_inverse=True)[1],
            np.unique(self.system[keep], return_inverse=True)[1],
            _picked(self.references, items),
            _picked(self.hypotheses, items),
            _picked(self.sources, items),
            _picked(self.segments, np.flatnonzero(keep)),
            columns={name: values[keep] for name, values in self.columns.items()},
        )

    def sample(self, items: float, seed: int = 0) -> Judgements:
        """Whole reference sentences, drawn at random until there are at least this many items or none is left."""
        order = np.random.default_rng(seed).permutation(self.sentence.max() + 1)
        sizes = np.bincount(number_distinct(self.references)[0])[order]
        return self.select(np.isin(self.sentence, order[np.cumsum(sizes) - sizes < items]))

    @cached_property
    def sentence(self) -> Indices:
        """Per row, the number of its reference sentence: the unit that is held out and resampled."""
        return number_distinct(self.references)[0][self.item]

    @cached_property
    def comparisons(self) -> tuple[Indices, Indices]:
        """Every two rows of one group, with the one that people liked at least as much first."""
        order = np.lexsort((-self.human, self.group))
        sizes = np.bincount(self.group)
        later = np.repeat(np.cumsum(sizes), sizes) - np.arange(len(self)) - 1
        if later.sum() > MAX_PAIRS:
            raise InputError(
                f"{self.name}: {later.sum():,} pairs of rows to compare, over the limit of {MAX_PAIRS:,} "
                f"(the largest ranking or segment has {sizes.max():,} rows)"
            )
        first = np.repeat(np.arange(len(self)), later)
        second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
        return order[first], order[second]

    @cached_property
    def pairs(self) -> Pairs:
        """The comparisons of differing translations that people did not tie."""
        first, second = self.comparisons
        keep = (self.human[first] > self.human[second]) & (self.item[first] != self.item[second])
        items = len(self.references)
        keys, counts = np.unique(self.item[first[keep]] * items + self.item[second[keep]], return_counts=True)
        return Pairs(keys // items, keys % items, counts.astype(np.float64))


def _stacked(numberings: Sequence[Indices]) -> Indices:
    starts = np.cumsum([0, *(numbers.max(initial=-1) + 1 for numbers in numberings[:-1])])
    return np.concatenate([numbers + start for numbers, start in zip(numberings, starts, strict=True)])


def _picked(values: list[Any], indices: Indices) -> list[Any]:
    return [values[index] for index in indices.tolist()] if values else []
