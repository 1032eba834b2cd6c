import itertools
import math
import random

import networkx
import numpy as np
import pytest

from labdep_fast.errors import InputError
from labdep_fast.syntax.decoding import CandidateSentence, ScoredSentence, decode, decode_candidates

UNIT = 1 / 1024
RELATIONS = ["root", "nsubj", "obj", "obl", "det"]


def columns(size):
    words = [f"w{index}" for index in range(size)]
    return words, words, ["NOUN"] * size, ["_"] * size


def with_candidates(candidates):
    return CandidateSentence(*columns(len(candidates)), candidates)


def with_scores(head_scores, label_scores):
    return ScoredSentence(*columns(len(head_scores)), head_scores, label_scores)


def is_tree(heads):
    ancestors = list(heads)
    for _ in heads:
        ancestors = [heads[word] if word >= 0 else -1 for word in ancestors]
    return heads.count(-1) == 1 and set(ancestors) == {-1}


def parses(segment):
    return [tuple(zip(segment.heads(rank), segment.relations(rank), strict=True)) for rank in range(segment.nbest)]


def random_candidates(rng, size, most, spread, labels="ab"):
    """A small spread makes many ties."""
    arcs = list(itertools.product(range(-1, size), labels))
    return [
        [(*arc, -rng.randrange(spread) * UNIT) for arc in rng.sample(arcs, min(len(arcs), rng.randint(2, most)))]
        for _ in range(size)
    ]


def brute_force(candidates):
    trees = (tree for tree in itertools.product(*candidates) if is_tree([head for head, _, _ in tree]))
    return sorted((sum(score for _, _, score in tree) for tree in trees), reverse=True)


def assert_sound(segment, sentences=None):
    """The parses are distinct trees, best first, and with the candidates given each has the score that it claims."""
    assert len(set(parses(segment))) == segment.nbest
    assert segment.logprobs == sorted(segment.logprobs, reverse=True)
    for parse, logprob in zip(parses(segment), segment.logprobs, strict=True):
        total = 0
        for number, (start, end) in enumerate(itertools.pairwise([0, *segment.sentence_ends])):
            arcs = [(head - start if head >= 0 else -1, relation) for head, relation in parse[start:end]]
            assert is_tree([head for head, _ in arcs])
            for arc, options in zip(arcs, sentences[number] if sentences else [], strict=False):
                total += next(option[2] for option in options if option[:2] == arc)
        assert math.isfinite(logprob) if sentences is None else total == logprob


@pytest.mark.parametrize("spread", [1, 3, 5000, 10**9])
def test_trees_equal_brute_force(spread):
    rng = random.Random(spread)
    without_tree = 0
    for _ in range(80):
        candidates = random_candidates(rng, rng.randint(1, 5), 6, spread)
        nbest = rng.choice([1, 7, 50, 64, 65, 200])
        if expected := brute_force(candidates):
            segment = decode_candidates([with_candidates(candidates)], nbest)
            assert segment.logprobs == expected[:nbest]
            assert_sound(segment, [candidates])
        else:
            without_tree += 1
            with pytest.raises(InputError, match="no tree"):
                decode_candidates([with_candidates(candidates)], nbest)
    assert 0 < without_tree < 40


@pytest.mark.parametrize("spread", [2, 5000])
def test_sentences_combine_as_by_brute_force(spread):
    rng = random.Random(spread)
    for _ in range(30):
        drawn = (random_candidates(rng, rng.randint(1, 4), 5, spread) for _ in range(5))
        sentences = [candidates for candidates in drawn if brute_force(candidates)]
        nbest = rng.choice([1, 10, 50, 130])
        expected = [0]
        for candidates in sentences:
            expected = sorted(map(sum, itertools.product(expected, brute_force(candidates))), reverse=True)[:nbest]
        segment = decode_candidates(map(with_candidates, sentences), nbest)
        assert segment.logprobs == expected
        assert_sound(segment, sentences)


def knotted_candidates(rng, size, spread, labels="ab"):
    """Words prefer their own group of six, at many equal prices: too many cycles for the fast search."""
    return [
        [
            (head, label, -(rng.randrange(spread) + (0 if head // 6 == word // 6 else 50 * spread)) * UNIT)
            for head in range(-1, size)
            for label in labels
            if head != word
        ]
        for word in range(size)
    ]


@pytest.mark.parametrize("spread", [3, 1000])
def test_hard_scores_equal_networkx(spread):
    candidates = knotted_candidates(random.Random(spread), 12, spread, labels="a")
    graph = networkx.DiGraph()
    for word, options in enumerate(candidates):
        for head, _, score in options:
            graph.add_edge(head, word, weight=10**6 + score - (10**4 if head < 0 else 0))
    trees = itertools.islice(networkx.ArborescenceIterator(graph, minimum=False), 12)
    expected = [tree.size("weight") - 12 * 10**6 + 10**4 for tree in trees]
    segment = decode_candidates([with_candidates(candidates)], 12)
    assert segment.logprobs == expected
    assert_sound(segment, [candidates])


@pytest.mark.parametrize("size", [31, 32, 33, 64, 65, 128])
def test_word_order_does_not_change_the_scores(size):
    rng = random.Random(size)
    candidates = [
        [(head, "a", -rng.randrange(4000) * UNIT) for head in {word - 1, *rng.sample(range(-1, size), 3)}]
        for word in range(size)
    ]
    mirrored = [[(size - 1 - head if head >= 0 else -1, *rest) for head, *rest in word] for word in candidates[::-1]]
    segment = decode_candidates([with_candidates(candidates)], 20)
    assert_sound(segment, [candidates])
    assert segment.logprobs == decode_candidates([with_candidates(mirrored)], 20).logprobs


@pytest.mark.parametrize("size", [3, 7, 12])
def test_shorter_lists_are_prefixes_despite_ties(size):
    rng = random.Random(size)
    for sentences in [knotted_candidates(rng, size, 2)], [knotted_candidates(rng, size, 1) for _ in range(3)]:
        longest = parses(decode_candidates(map(with_candidates, sentences), 100))
        for nbest in 1, 2, 13, 50:
            assert parses(decode_candidates(map(with_candidates, sentences), nbest)) == longest[:nbest]


def test_thousands_of_sentences():
    sentences = [[[(-1, "a", 0.0), (-1, "b", -(3000 + number) * UNIT)]] for number in range(3000, 0, -1)]
    segment = decode_candidates(map(with_candidates, sentences), 50)
    assert segment.logprobs == [0.0] + [-(3000 + number) * UNIT for number in range(1, 50)]
    assert segment.relations(3).index("b") == 2997


def log_softmax(scores):
    scores = scores - scores.max(-1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(-1, keepdims=True))


def parser_like_scores(seed, size, confidence=5.0):
    rng = np.random.default_rng(seed)
    head_scores = rng.normal(0, 1.5, (size, size + 1))
    for word in range(size):
        head_scores[word, rng.integers(word) + 1 if word else 0] += confidence
    return head_scores, rng.normal(0, 3, (size, size + 1, len(RELATIONS)))


def unpruned(head_scores, label_scores, heads_first=False):
    size = len(head_scores)
    heads = log_softmax(np.where(np.eye(size, size + 1, 1), -np.inf, head_scores))
    labels = label_scores - label_scores.max(-1, keepdims=True) if heads_first else log_softmax(label_scores)
    arcs = list(itertools.product(range(-1, size), enumerate(RELATIONS)))
    return with_candidates(
        [
            [
                (head, name, heads[word, head + 1] + labels[word, head + 1, at])
                for head, (at, name) in arcs
                if head != word
            ]
            for word in range(size)
        ]
    )


@pytest.mark.parametrize("size", [1, 2, 5, 15, 16, 30])
def test_pruning_keeps_the_best_parses(size):
    for seed in range(5):
        scores = parser_like_scores(seed, size)
        segment = decode([with_scores(*scores)], RELATIONS, 10)
        assert segment.logprobs == pytest.approx(decode_candidates([unpruned(*scores)], 10).logprobs, abs=0.01)
        assert_sound(segment)


@pytest.mark.parametrize("knots", [0, 6, 40])
def test_heads_first_gives_the_best_unlabelled_tree_however_dear(knots):
    for seed in range(10):
        head_scores, label_scores = parser_like_scores(seed, 24, confidence=0)
        for word in range(24):
            head_scores[word, (word ^ 1) + 1] += knots
        segment = decode([with_scores(head_scores, label_scores)], RELATIONS, heads_first=True)
        expected = decode_candidates([unpruned(head_scores, label_scores, heads_first=True)], 1)
        assert segment.logprobs[0] == pytest.approx(expected.logprobs[0], abs=0.01)
        best_labels = label_scores[np.arange(24), np.array(segment.heads()) + 1].argmax(-1)
        assert segment.relations() == [RELATIONS[label] for label in best_labels]


def test_roots_and_only_roots_take_the_root_relation():
    segment = decode([with_scores(*parser_like_scores(0, 6, confidence=0))], RELATIONS, root_relation="root")
    assert segment.nbest == 50
    assert all((head == -1) == (relation == "root") for parse in parses(segment) for head, relation in parse)


def test_pruned_lists_are_prefixes_of_the_50_best():
    sentences = [with_scores(*parser_like_scores(seed, 20, confidence=2)) for seed in range(2)]
    longest = parses(decode(sentences, RELATIONS, 50))
    assert all(parses(decode(sentences, RELATIONS, nbest)) == longest[:nbest] for nbest in (1, 10, 49))


def test_every_instruction_set_gives_the_same_bits(monkeypatch):
    sentences = [with_scores(*parser_like_scores(size, size)) for size in (3, 15, 16, 47)]
    results = []
    for isa in "baseline", "avx2", "avx512":
        monkeypatch.setenv("LABDEP_SIMD", isa)
        segment = decode(sentences, RELATIONS)
        results.append((segment.logprobs, parses(segment)))
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("value", [0.0, -np.inf, 3e38])
def test_flat_scores_on_the_longest_sentence(value):
    segment = decode([with_scores(np.full((128, 129), value), np.full((128, 129, 5), value))], RELATIONS)
    assert segment.logprobs == pytest.approx([-128 * math.log(128 * 5)] * 50, abs=0.2)
    assert_sound(segment)


def test_extreme_scores_still_give_trees():
    rng = np.random.default_rng(0)
    values = [-np.inf, -3e38, -1e9, -40.0, -1.0, 0.0, 1e-40, 1e9, 3e38]
    for _ in range(60):
        size, labels = rng.integers(1, 20), rng.integers(1, 6)
        sentence = with_scores(rng.choice(values, (size, size + 1)), rng.choice(values, (size, size + 1, labels)))
        assert_sound(decode([sentence], RELATIONS[:labels], 10, root_relation=rng.choice(["root", None])))


def test_no_words_give_the_empty_segment():
    for sentences in [], [with_scores(np.zeros((0, 1)), np.zeros((0, 1, 5)))]:
        segment = decode(sentences, RELATIONS)
        assert (len(segment), segment.logprobs, segment.sentence_ends) == (0, [0.0], [])


GOOD = with_scores(np.zeros((2, 3)), np.zeros((2, 3, 5)))


@pytest.mark.parametrize(
    ("sentence", "options", "message"),
    [
        (GOOD._replace(head_scores=np.zeros((2, 2))), {}, r"head scores of sentence 1 .* \(2, 2\), not \(2, 3\)"),
        (GOOD._replace(label_scores=np.zeros((2, 3, 4))), {}, "label scores"),
        (GOOD._replace(head_scores=np.full((2, 3), np.nan)), {}, "NaN"),
        (GOOD._replace(label_scores=np.full((2, 3, 5), np.inf)), {}, "infinity"),
        (GOOD._replace(tags=["X"]), {}, "1 tags"),
        (with_scores(np.zeros((129, 130)), None), {}, "at most 128"),
        (GOOD, {"nbest": 0}, "from 1 to 1024"),
        (GOOD, {"nbest": 1025}, "from 1 to 1024"),
        (GOOD, {"root_relation": "top"}, "'top'"),
        (GOOD, {"relations": ["a"] * 5}, "all different"),
    ],
)
def test_bad_scores_are_refused(sentence, options, message):
    with pytest.raises(InputError, match=message):
        decode([sentence], **{"relations": RELATIONS, **options})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "no tree"),
        ([(1, "a", 0.0)], "head 1"),
        ([(-1, "a", math.nan)], "log-probability nan"),
        ([(-1, "a", 0.0), (-1, "a", -1.0)], "same head and relation"),
        ([(-1, str(label), 0.0) for label in range(256)], "limit is 255"),
    ],
)
def test_bad_candidates_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        decode_candidates([with_candidates([options])])
