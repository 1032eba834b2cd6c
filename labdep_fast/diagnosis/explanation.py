"""What `explain` finds, as plain records."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

Span = tuple[int, int]


@dataclass
class QuotedError:
    """An ErrorSpan with its words."""

    category: str
    severity: str
    points: float
    hypothesis_span: Span | None
    reference_span: Span | None
    hypothesis_text: str | None
    reference_text: str | None


@dataclass
class MarkedWord:
    form: str
    lemma: str
    tag: str
    head: int  # index in the segment, or -1 for a root
    relation: str
    mark: str | None  # how much of its dependency the other tree has: exact, synonym, partial or missed
    missed_features: list[str]


@dataclass
class Alignment:
    """The pair of parses that match best. Punctuation has no mark."""

    hypothesis: list[MarkedWord]
    reference: list[MarkedWord]
    hypothesis_rank: int  # from 1, as in CoNLL-U
    reference_rank: int
    synonyms: dict[str, str]  # hypothesis lemma to reference lemma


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
    source: str | None
    errors: list[QuotedError]  # costliest first
    groups: list[GroupShare] = field(default_factory=list)
    alignment: Alignment | None = None


@dataclass
class WrongWords:
    """An error that recurs: the same words of the output, or for an omission the same words of the reference."""

    category: str
    hypothesis: str | None
    references: list[tuple[str | None, int]]  # what the reference had, and how often; the most frequent first
    count: int
    segments: list[int]  # the first few, from 1


@dataclass
class ErrorCount:
    """The errors of one category, or under the names "all" and "major", of every category."""

    category: str
    count: int
    major: int
    per_thousand: float  # words of the reference
    points: float  # of the corpus score
    wrong_words: list[WrongWords]  # the most frequent first
    segments: list[SegmentResult]  # where these errors do most damage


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
    misused: int | None  # triples that the other side lacks although it has their words; counted beside errors only

    @property
    def unmatched(self) -> int:
        return self.hypothesis_triples + self.reference_triples - 2 * self.matches

    @property
    def is_echo(self) -> bool:
        """Whether all that it misses follows from changed words, which the errors already report."""
        return self.misused == 0


@dataclass
class SystemResult:
    system: str
    score: float
    signature: str
    errors: dict[str, ErrorCount]  # "all", "major" and each category that some system has; empty without an encoder
    types: list[TypeResult]  # most misused, then most unmatched triples first; empty without a parser
    groups: list[GroupShare]  # for models that score parses
    segments: list[SegmentResult]  # the most damaged first, or those asked for


@dataclass
class ErrorDifference:
    category: str
    difference: float  # per thousand words: the system's less the baseline's
    p_value: float  # corrected for all the categories and systems
    significant: bool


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
    errors: dict[str, ErrorDifference]
    types: list[TypeDifference]  # the largest difference first, weighted by how often the type occurs
    segments: list[SegmentDifference]  # the largest difference in score first, weighted by length


@dataclass
class Explanation:
    segment_count: int
    word_count: int  # of the first reference
    partial: str | None  # None without dependencies
    segments_chosen: bool  # whether the caller named the segments to show
    systems: list[SystemResult]
    differences: list[Difference]  # each later system against the first
    notes: list[str]  # what is left out, and why

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
