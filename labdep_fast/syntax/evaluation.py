"""A parser's accuracy against a treebank."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from labdep_fast._util.files import FilePath
from labdep_fast.syntax.conllu import read_conllu, read_sentences
from labdep_fast.syntax.parser import Parser
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.cleaning import clean


def evaluate_parser(parser: Parser, treebank: FilePath, nbest: int = 50) -> dict[str, float]:
    """Percentages over all words, punctuation included.

    The words are given, except "from text", where the parser gets each sentence's text and the figure is an F-score.
    """
    gold = list(read_conllu(treebank, treebank=True))
    texts = [clean(sentence.text) for sentence in read_sentences(treebank)]
    total = sum(map(len, gold))
    right: Counter[str] = Counter()
    lowered = parser.reparse([_lower_cased(segment) for segment in gold], 1)
    for wanted, found, lower in zip(gold, parser.reparse(gold, nbest), lowered, strict=True):
        arcs = _arcs(wanted)
        right["UAS"] += _agreeing(wanted.heads(), found.heads())
        right["LAS"] += _agreeing(arcs, _arcs(found))
        right["LAS without subtypes"] += _agreeing(_universal(arcs), _universal(_arcs(found)))
        right["LAS lower-cased"] += _agreeing(arcs, _arcs(lower))
        right[f"LAS best of {nbest}"] += max(_agreeing(arcs, _arcs(found, rank)) for rank in range(found.nbest))
        right["UPOS"] += _agreeing(wanted.tags, found.tags)
        right["features"] += _agreeing(wanted.feats, found.feats)
        right["lemmas"] += _agreeing(wanted.lemmas, found.lemmas)
    figures = {name: 100 * count / total for name, count in right.items()}
    from_text = parser.parse(texts, 1)
    aligned = sum(_aligned_arcs(wanted, found) for wanted, found in zip(gold, from_text, strict=True))
    return figures | {"LAS from text": 200 * aligned / (total + sum(map(len, from_text)))}


def _agreeing(wanted: Sequence[object], found: Sequence[object]) -> int:
    return sum(a == b for a, b in zip(wanted, found, strict=True))


def _arcs(segment: ParsedSegment, rank: int = 0) -> list[tuple[int, str]]:
    return list(zip(segment.heads(rank), segment.relations(rank), strict=True))


def _universal(arcs: list[tuple[int, str]]) -> list[tuple[int, str]]:
    return [(head, relation.partition(":")[0]) for head, relation in arcs]


def _lower_cased(segment: ParsedSegment) -> ParsedSegment:
    words = [word.lower() for word in segment.words]
    return ParsedSegment.from_parses(
        words, segment.lemmas, segment.tags, segment.feats, [segment.heads()], [segment.relations()]
    )


def _aligned_arcs(wanted: ParsedSegment, found: ParsedSegment) -> int:
    blocks = SequenceMatcher(None, found.words, wanted.words, autojunk=False).get_matching_blocks()
    place = {start + step: target + step for start, target, size in blocks for step in range(size)} | {-1: -1}
    arcs = _arcs(wanted)
    return sum(
        word in place and arcs[place[word]] == (place.get(head), relation)
        for word, (head, relation) in enumerate(_arcs(found))
    )
