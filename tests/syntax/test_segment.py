import pickle

import pytest

from labdep_fast.errors import InputError
from labdep_fast.syntax.segment import ParsedSegment

COLUMNS = {
    "words": ["Zoë", "left", "Go", "!"],
    "lemmas": ["Zoë", "leave", "go", "!"],
    "tags": ["PROPN", "VERB", "VERB", "PUNCT"],
    "feats": ["Number=Sing", "Mood=Ind|Tense=Past", "_", "_"],
    "sentence_ends": [2, 4],
}
HEADS = [[1, -1, -1, 2], [-1, 0, -1, 2]]
RELATIONS = [["nsubj", "root", "root", "punct"], ["root", "acl", "root", "punct"]]


def build(**changes):
    parses = {"heads": HEADS, "relations": RELATIONS, "logprobs": [-0.5, -2.0]}
    return ParsedSegment.from_parses(**(COLUMNS | parses | changes))


@pytest.mark.parametrize("copy", [lambda segment: segment, lambda segment: pickle.loads(pickle.dumps(segment))])
def test_a_segment_gives_back_what_it_was_built_from(copy):
    segment = copy(build())
    assert {name: getattr(segment, name) for name in COLUMNS} == COLUMNS
    assert [segment.heads(rank) for rank in range(segment.nbest)] == HEADS
    assert [segment.relations(rank) for rank in range(segment.nbest)] == RELATIONS
    assert segment.logprobs == [-0.5, -2.0]


@pytest.mark.parametrize("k", [1, 63, 64, 65, 200])
def test_truncation_keeps_the_best_parses(k):
    relations = [[f"dep:{rank}", "root", "root", "punct"] for rank in range(70)]
    segment = build(heads=HEADS[:1] * 70, relations=relations, logprobs=None).truncated(k)
    assert [segment.relations(rank) for rank in range(segment.nbest)] == relations[:k]
    with pytest.raises(IndexError):
        segment.heads(segment.nbest)


def test_the_empty_segment_has_one_parse():
    for segment in ParsedSegment(), pickle.loads(pickle.dumps(ParsedSegment())):
        assert (len(segment), segment.nbest, segment.heads(), segment.sentence_ends) == (0, 1, [], [])


def test_same_words_sees_where_words_end():
    assert build().same_words(build(lemmas=list("abcd")))
    assert not build().same_words(build(words=["Zo", "ëleft", "Go", "!"]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"heads": [[1, 0, -1, 2], HEADS[1]]}, "cycle"),
        ({"heads": [[2, -1, -1, 2], HEADS[1]]}, "outside its sentence"),
        ({"heads": [[10**20, -1, -1, 2], HEADS[1]]}, "outside its sentence"),
        ({"heads": [[1, -1], HEADS[1]]}, "each of 4 words"),
        ({"heads": []}, "1 to 1024 parses"),
        ({"tags": ["X"]}, "1 tags"),
        ({"sentence_ends": [2, 5]}, "sentence ends"),
        ({"logprobs": [0.0, float("nan")]}, "log-probability nan"),
    ],
)
def test_faulty_parses_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        build(**changes)


def test_none_is_not_a_word():
    with pytest.raises(TypeError):
        build(words=[None] * 4)
