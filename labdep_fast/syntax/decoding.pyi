from collections.abc import Iterable, Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike

from labdep_fast.syntax.segment import ParsedSegment

MAX_SENTENCE_WORDS: int

class ScoredSentence(NamedTuple):
    """n words with `head_scores` [n, n + 1] and `label_scores` [n, n + 1, relations]. Head 0 is the root."""

    words: Sequence[str]
    lemmas: Sequence[str]
    tags: Sequence[str]
    feats: Sequence[str]
    head_scores: ArrayLike
    label_scores: ArrayLike

class CandidateSentence(NamedTuple):
    words: Sequence[str]
    lemmas: Sequence[str]
    tags: Sequence[str]
    feats: Sequence[str]
    candidates: Sequence[Sequence[tuple[int, str, float]]]

def decode(
    sentences: Iterable[ScoredSentence],
    relations: Sequence[str],
    nbest: int = 50,
    *,
    root_relation: str | None = None,
    heads_first: bool = False,
) -> ParsedSegment: ...
def decode_candidates(sentences: Iterable[CandidateSentence], nbest: int = 50) -> ParsedSegment: ...
