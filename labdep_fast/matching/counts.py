"""What matching counts on the best pair of parses."""

from typing import NamedTuple

PARTIAL_RULES = ("none", "half", "full")
SYNONYM_SUFFIX = "_WN"


class TypeCounts(NamedTuple):
    matches: int  # with no lemma renamed
    synonym_matches: int  # what renaming adds
    hypothesis_triples: int
    reference_triples: int


class PairCounts(NamedTuple):
    hypothesis_rank: int  # from 0
    reference_rank: int
    types: dict[str, TypeCounts]  # in code-point order
    renamed: dict[str, str]  # hypothesis lemma to reference lemma
