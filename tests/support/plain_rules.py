"""The matching rules of docs/how-it-works/metric.md, written as plainly as possible, to judge the compiled ones."""

from collections import Counter
from unicodedata import normalize

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

WORDNET_TAGS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


def lemmas_of(segment):
    return [normalize("NFC", lemma).lower() for lemma in segment.lemmas]


def predicate_triples(segment, rank, renamed):
    lemmas = [renamed.get(lemma, lemma) for lemma in lemmas_of(segment)]
    return [
        ("root", lemma, lemma) if head < 0 else (relation, lemmas[head], lemma)
        for lemma, tag, head, relation in zip(
            lemmas, segment.tags, segment.heads(rank), segment.relations(rank), strict=True
        )
        if tag != "PUNCT"
    ]


def atomic_triples(segment):
    return [
        (entry.split("=")[0], lemma, entry.split("=")[1])
        for lemma, tag, feats in zip(lemmas_of(segment), segment.tags, segment.feats, strict=True)
        if tag != "PUNCT" and feats != "_"
        for entry in feats.split("|")
    ]


def halved(triples):
    return [half for kind, head, modifier in triples for half in [(kind, head, None), (kind, None, modifier)]]


def renaming(hypothesis, reference, synsets):
    """`synsets` is a list of (part of speech, set of lemmas)."""
    own, other = (set(zip(lemmas_of(segment), segment.tags, strict=True)) for segment in (hypothesis, reference))
    own_lemmas, other_lemmas = set(lemmas_of(hypothesis)), set(lemmas_of(reference))
    renamed = {}
    for lemma in sorted(own_lemmas - other_lemmas):
        for candidate in sorted(other_lemmas - own_lemmas - set(renamed.values())):
            shared = {pos for tag, pos in WORDNET_TAGS.items() if (lemma, tag) in own and (candidate, tag) in other}
            if any(pos in shared and {lemma, candidate} <= members for pos, members in synsets):
                renamed[lemma] = candidate
                break
    return renamed


def types_of(triples):
    return Counter(kind for kind, _, _ in triples)


def equal_matches(left, right):
    return types_of((Counter(left) & Counter(right)).elements())


def full_matches(left, right):
    if not left or not right:
        return Counter()
    edges = [[a[0] == b[0] and (a[1] == b[1] or a[2] == b[2]) for b in right] for a in left]
    partners = maximum_bipartite_matching(csr_array(np.array(edges)), perm_type="column")
    return types_of(triple for triple, partner in zip(left, partners, strict=True) if partner >= 0)


class Comparison:
    def __init__(self, hypothesis, reference, partial, synsets=()):
        split = halved if partial == "half" else list
        match = full_matches if partial == "full" else equal_matches
        self.renamed = renaming(hypothesis, reference, synsets)
        left = [split(predicate_triples(hypothesis, rank, self.renamed)) for rank in range(hypothesis.nbest)]
        right = [split(predicate_triples(reference, rank, {})) for rank in range(reference.nbest)]
        atomic = equal_matches(atomic_triples(hypothesis), atomic_triples(reference))
        matches = np.array([[(match(a, b) + atomic).total() for b in right] for a in left])

        self.ranks = h, r = np.unravel_index(matches.argmax(), matches.shape)
        self.matches = match(left[h], right[r]) + atomic
        self.exact = match(split(predicate_triples(hypothesis, h, {})), right[r]) + atomic
        self.triples = {
            "P": types_of(left[h] + atomic_triples(hypothesis)),
            "R": types_of(right[r] + atomic_triples(reference)),
        }
        self.matrix = 2 * matches / max(self.triples["P"].total() + self.triples["R"].total(), 1)

    def column(self, name):
        if name == "F":
            return self.matrix.max()
        group, _, kind = name.partition(":")
        triples = self.triples[group[0]]
        if not kind:
            matches, total = self.matches.total(), triples.total()
        elif group.endswith("V"):
            matches, total = self.matches[kind], triples[kind]
        elif kind.endswith("_WN"):
            matches, total = self.matches[kind[:-3]] - self.exact[kind[:-3]], triples.total()
        else:
            matches, total = self.exact[kind], triples.total()
        return matches / total if total else 0.0
