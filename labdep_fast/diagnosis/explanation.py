"""What `explain` finds, as plain records."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from labdep_fast.diagnosis.alignment import Alignment


@dataclass
class TypeResult:
    """Counts summed over the corpus. Precision, recall and F run from 0 to 100, and are None with nothing to count."""

    type: str
    kind: str  # "relation" or "feature"
    matches: int  # synonyms included
    synonym_matches: int
    hypothesis_triples: int
    reference_triples: int
    precision: float | None
    recall: float | None
    f: float

    @property
    def unmatched(self) -> int:
        return self.hypothesis_triples + self.reference_triples - 2 * self.matches


@dataclass
class GroupShare:
    group: str
    earned: float  # points of the score
    lost: float  # points of what it lacks of 100


@dataclass
class SegmentResult:
    segment: int  # from 1
    score: float
    hypothesis: str
    reference: str  # the one that gave the score
    groups: list[GroupShare]
    alignment: Alignment


@dataclass
class SystemResult:
    system: str
    score: float
    signature: str
    types: list[TypeResult]  # most unmatched triples first
    groups: list[GroupShare]
    segments: list[SegmentResult]  # the worst first, or those asked for


@dataclass
class TypeDifference:
    type: str
    reference_triples: int
    baseline_f: float
    system_f: float


@dataclass
class SegmentDifference:
    baseline: SegmentResult
    system: SegmentResult


@dataclass
class Difference:
    baseline: str
    system: str
    difference: float  # the system's score less the baseline's
    p_value: float  # by paired randomization
    types: list[TypeDifference]  # the largest difference first, weighted by how often the type occurs
    segments: list[SegmentDifference]  # the largest difference in score first


@dataclass
class Explanation:
    segment_count: int
    partial: str
    segments_chosen: bool  # whether the caller named the segments to show
    systems: list[SystemResult]
    differences: list[Difference]  # each later system against the first

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
