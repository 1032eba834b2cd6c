"""The further feature groups against plain versions of their definitions."""

from collections import Counter

import numpy as np
import pytest

from labdep_fast import Metric
from labdep_fast.errors import InputError
from labdep_fast.matching.columns import GROUPS, column_names
from labdep_fast.matching.comparer import Comparer
from labdep_fast.syntax.engine import token_vectors
from labdep_fast.syntax.segment import ParsedSegment

COLUMNS = column_names("expected,soft,softdep,chars,words,facts,confidence,length", [])
SIDES = ("precision", "recall")
KINDS = {"NOUN": "words:content", "VERB": "words:content", "ADJ": "words:content", "ADV": "words:content"}
KINDS |= {"NUM": "facts:number", "PROPN": "facts:name"}
ROLES = {"nsubj": 1, "obl:agent": 1, "obj": -1, "nsubj:pass": -1}


def trigrams(segment):
    text = "\0\0" + "".join(segment.words)
    return Counter(text[start : start + 3] for start in range(len(text) - 2))


def expected_triples(segment):
    odds = np.exp(segment.logprobs)
    lemmas = [lemma.lower() for lemma in segment.lemmas]
    counts = Counter()
    for rank, share in enumerate(odds / odds.sum()):
        for word, (head, relation) in enumerate(zip(segment.heads(rank), segment.relations(rank), strict=True)):
            if segment.tags[word] != "PUNCT":
                counts[relation, lemmas[word if head < 0 else head], lemmas[word]] += share
    return counts


def lemmas_of(segment, kind=None):
    return Counter(
        lemma.lower()
        for lemma, tag in zip(segment.lemmas, segment.tags, strict=True)
        if tag != "PUNCT" and kind in (None, KINDS.get(tag, "words:function"))
    )


def soft_faults(own, other, side):
    (vectors, costs), (other_vectors, _) = token_vectors(own), token_vectors(other)
    cosines = np.round(np.clip(vectors @ other_vectors.T, 0, 1) * 32767) / 32767
    heads, other_heads = (np.array([h if h >= 0 else w for w, h in enumerate(s.heads())]) for s in (own, other))
    partners, close, cost = cosines.argmax(1), cosines.max(1), costs[:, side]
    relations = np.array(own.relations()), np.array(other.relations())[partners]
    arc = close * cosines[heads, other_heads[partners]]
    return {
        "soft:": cost @ (1 - close),
        "soft:squared-": cost @ (1 - close) ** 2,
        "soft:mutual-": cost @ (1 - close * (cosines.argmax(0)[partners] == np.arange(len(own)))),
        "softdep:arc-": cost @ (1 - arc),
        "softdep:triple-": cost @ (1 - arc * (relations[0] == relations[1])),
        "softdep:role-": arc @ [ROLES.get(a, 0) * ROLES.get(b, 0) < 0 for a, b in zip(*relations, strict=True)],
    }


def plain_features(hypothesis, reference):
    values = {}
    words = lemmas_of(reference).total()
    for side, (own, other) in enumerate([(hypothesis, reference), (reference, hypothesis)]):
        for name, count in (("chars:", trigrams), ("expected:", expected_triples)):
            values[name + SIDES[side]] = (count(own) & count(other)).total() / count(own).total()
        for kind in {*KINDS.values(), "words:function"}:
            values[f"{kind}-{SIDES[side]}"] = words / (words + (lemmas_of(own, kind) - lemmas_of(other)).total())
        for name, faults in soft_faults(own, other, side).items():
            values[name + SIDES[side]] = len(reference) / (len(reference) + faults)
    both = hypothesis, reference
    ratio = trigrams(hypothesis).total() / trigrams(reference).total()
    negations = [sum(feats.count("=Neg") for feats in segment.feats) for segment in both]
    confidences = [segment.logprobs[0] / len(segment) for segment in both]
    return values | {
        "length:short": min(ratio, 1),
        "length:long": min(1 / ratio, 1),
        "facts:negation": 1 / (1 + abs(negations[0] - negations[1])),
        "confidence:parse": 1 / (1 + max(confidences[1] - confidences[0], 0)),
    }


@pytest.fixture(scope="module")
def pairs(corpus):
    hypotheses = [*corpus[0][:24], "The cat never chased the dog.", "Né à Zürich, 1951 😀", " ".join(corpus[0][:6])]
    references = [*corpus[1][:24], "The dog chased the cat.", "Born in Geneva in 1950", " ".join(corpus[1][:5])]
    metric = Metric(nbest=70)
    return metric.parse(hypotheses), metric.parse(references)


@pytest.mark.parametrize("instructions", ["baseline", "avx2", "avx512"])
def test_every_variant_follows_the_definitions(pairs, instructions, monkeypatch):
    widest = Comparer(COLUMNS).rows(*pairs)
    monkeypatch.setenv("LABDEP_SIMD", instructions)
    found = Comparer(COLUMNS).rows(*pairs)
    assert np.array_equal(found, widest)
    for row, pair in zip(found, zip(*pairs, strict=True), strict=True):
        assert dict(zip(COLUMNS, row, strict=True)) == pytest.approx(plain_features(*pair), abs=1e-4)
    assert (found.min(0) < 1).all()


def test_equal_text_is_at_the_best_of_every_feature(pairs):
    repeats = Metric().parse(["", ".", "No. No. No.", "very " * 300, "A dog ran. It sat. A dog ran."])
    segments = [*pairs[0], *repeats]
    assert (Comparer(COLUMNS).rows(segments, segments) == 1).all()


def test_features_stay_in_range_and_ignore_their_company(pairs):
    segments = [*pairs[0][-8:], *Metric().parse(["", "?", "a"])]
    crossed = Comparer(COLUMNS).cross(segments, segments)
    assert ((crossed >= 0) & (crossed <= 1)).all()
    for group in {name.partition(":")[0] for name in COLUMNS}:
        alone = Comparer(GROUPS[group]).rows(segments, segments[::-1])
        places = [COLUMNS.index(name) for name in GROUPS[group]]
        assert np.array_equal(alone, np.fliplr(crossed).diagonal().T[:, places])


def test_a_passive_keeps_its_roles_and_a_swap_does_not():
    hypotheses = ["The thief was arrested by the officer.", "The thief arrested the officer."]
    matrix, names = Metric().features(hypotheses, [2 * ["The officer arrested the thief."]], "softdep")
    passive, swapped = matrix[:, names.index("softdep:role-recall")]
    assert swapped < passive == 1


def test_soft_matching_without_vectors_is_an_error():
    bare = ParsedSegment.from_parses(["Go"], ["go"], ["VERB"], ["_"], [[-1]], [["root"]])
    with pytest.raises((InputError, ValueError), match="token vectors"):
        Comparer(["soft:recall"]).rows([bare], [bare])
