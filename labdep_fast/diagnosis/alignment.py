"""Marks each triple of the best pair of parses as exact, synonym, partial or missed.

The kernels only count matches. This finds one matching of that size, in which equal triples are paired first.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from labdep_fast.matching.comparer import Comparer
from labdep_fast.syntax.segment import ParsedSegment, fold_lemma

Triple = tuple[str, str, str]  # relation, head lemma, own lemma
Half = tuple[str, str | None, str | None]


@dataclass
class MarkedWord:
    form: str
    lemma: str
    tag: str
    head: int  # index in the segment, or -1 for a root
    relation: str
    mark: str | None  # of its predicate triple: exact, synonym, partial or missed; None for punctuation
    matches: int  # what that triple adds to the count of matches; up to 2 under `half`
    missed_features: list[str]


@dataclass
class Alignment:
    hypothesis: list[MarkedWord]
    reference: list[MarkedWord]
    hypothesis_rank: int  # from 1, as in CoNLL-U
    reference_rank: int
    synonyms: dict[str, str]  # hypothesis lemma to reference lemma


def align(comparer: Comparer, hypothesis: ParsedSegment, reference: ParsedSegment) -> Alignment:
    counts = comparer.counts(hypothesis, reference)
    left = _Side(hypothesis, counts.hypothesis_rank, counts.renamed)
    right = _Side(reference, counts.reference_rank, {})
    synonyms = set(counts.renamed.values())
    rest = []
    for side, other in (left, right), (right, left):
        side.mark_features(other)
        rest.append(side.mark_equal_triples(other, synonyms, 2 if comparer.partial == "half" else 1))
    triples = [left.triples[word] for word in rest[0]], [right.triples[word] for word in rest[1]]
    if comparer.partial == "half":
        left.mark_partial(rest[0], _half_matches(*triples))
        right.mark_partial(rest[1], _half_matches(*reversed(triples)))
    elif comparer.partial == "full":
        equal = Counter(left.triples.values()) & Counter(right.triples.values())
        for side, words, matches in zip((left, right), rest, _full_matches(*triples, equal), strict=True):
            side.mark_partial(words, matches)
    return Alignment(left.words, right.words, counts.hypothesis_rank + 1, counts.reference_rank + 1, counts.renamed)


class _Side:
    def __init__(self, segment: ParsedSegment, rank: int, renamed: dict[str, str]) -> None:
        columns = segment.words, segment.lemmas, segment.tags, segment.heads(rank), segment.relations(rank)
        self.words = [
            MarkedWord(form, fold_lemma(lemma), tag, head, relation if head >= 0 else "root", None, 0, [])
            for form, lemma, tag, head, relation in zip(*columns, strict=True)
        ]
        lemmas = [renamed.get(word.lemma, word.lemma) for word in self.words]
        self.triples = {
            index: (word.relation, lemmas[word.head if word.head >= 0 else index], lemmas[index])
            for index, word in enumerate(self.words)
            if word.tag != "PUNCT"
        }
        feats = segment.feats
        self._owners = [(i, entry) for i in self.triples for entry in feats[i].split("|") if entry not in ("", "_")]
        self.atoms = [(self.words[index].lemma, entry) for index, entry in self._owners]

    def mark_features(self, other: _Side) -> None:
        for (index, entry), found in zip(self._owners, _found(self.atoms, other.atoms), strict=True):
            if not found:
                self.words[index].missed_features.append(entry)

    def mark_equal_triples(self, other: _Side, synonyms: set[str], worth: int) -> list[int]:
        """Return the words that are left over."""
        rest = []
        for index, found in zip(self.triples, _found(self.triples.values(), other.triples.values()), strict=True):
            word = self.words[index]
            if found:
                word.mark = "exact" if synonyms.isdisjoint(self.triples[index][1:]) else "synonym"
                word.matches = worth
            else:
                word.mark = "missed"
                rest.append(index)
        return rest

    def mark_partial(self, indices: list[int], matches: Iterable[int]) -> None:
        for index, count in zip(indices, matches, strict=True):
            if count:
                self.words[index].mark, self.words[index].matches = "partial", count


def _found(items: Iterable[Hashable], among: Iterable[Hashable]) -> list[bool]:
    """Whether each item finds an equal one that no earlier item has taken."""
    stock = Counter(among)
    found = []
    for item in items:
        found.append(stock[item] > 0)
        stock[item] -= 1
    return found


def _halves(triples: Iterable[Triple]) -> list[Half]:
    return [half for kind, head, modifier in triples for half in ((kind, head, None), (kind, None, modifier))]


def _half_matches(triples: Sequence[Triple], others: Sequence[Triple]) -> list[int]:
    found = _found(_halves(triples), _halves(others))
    return [head + modifier for head, modifier in zip(found[::2], found[1::2], strict=True)]


def _full_matches(left: list[Triple], right: list[Triple], equal: Counter[Triple]) -> tuple[list[int], list[int]]:
    """Which leftover triples a maximum matching covers: a flow from the left ones through halves to the right ones.

    A pair of equal triples stays matched, but each may take another partner, which carries a unit between its halves.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    if not left or not right:
        return [0] * len(left), [0] * len(right)
    source, sink = 0, 1
    left_nodes = range(2, 2 + len(left))
    right_nodes = range(left_nodes.stop, left_nodes.stop + len(right))
    halves = dict.fromkeys(_halves([*left, *right, *equal]))
    node_of = {half: node for node, half in enumerate(halves, right_nodes.stop)}
    edges = []
    for node, triple in zip(left_nodes, left, strict=True):
        edges += [(source, node, 1), *((node, node_of[half], 1) for half in _halves([triple]))]
    for node, triple in zip(right_nodes, right, strict=True):
        edges += [(node, sink, 1), *((node_of[half], node, 1) for half in _halves([triple]))]
    for triple, count in equal.items():
        head, modifier = (node_of[half] for half in _halves([triple]))
        edges += [(head, modifier, count), (modifier, head, count)]
    starts, ends, capacities = zip(*edges, strict=True)
    graph = csr_array((capacities, (starts, ends)), shape=(right_nodes.stop + len(halves),) * 2, dtype="int32")
    from_source, from_sink = maximum_flow(graph, source, sink).flow[[source, sink], :].toarray()
    return from_source[left_nodes].tolist(), (-from_sink[right_nodes]).tolist()
