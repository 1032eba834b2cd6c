import random
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from plain_rules import Comparison
from random_segments import LEMMAS, SYNONYMS, SYNSETS, random_segment

from labdep_fast.errors import InputError
from labdep_fast.matching.columns import PAPER_SETS, column_names, triple_types
from labdep_fast.matching.comparer import Comparer, SynonymTable, same_words_cross, same_words_rows
from labdep_fast.matching.counts import PARTIAL_RULES
from labdep_fast.matching.synonyms import load_synonyms
from labdep_fast.syntax.conllu import read_conllu
from labdep_fast.syntax.segment import ParsedSegment

INSTRUCTION_SETS = ["baseline", "avx2", "avx512"]
each_rule = pytest.mark.parametrize("partial", PARTIAL_RULES)


@pytest.fixture(scope="module")
def worked_example(examples):
    return [next(iter(read_conllu(examples / f"{name}.conllu"))) for name in ("hypothesis", "reference")]


def check_against_plain_rules(hypothesis, reference, partial, monkeypatch, *, synonyms=True):
    plain = Comparison(hypothesis, reference, partial, SYNSETS if synonyms else ())
    columns = column_names("F,P,R,PR-HV", triple_types([hypothesis, reference]))
    for instruction_set in INSTRUCTION_SETS:
        monkeypatch.setenv("LABDEP_SIMD", instruction_set)
        comparer = Comparer(columns, partial=partial, synonyms=SYNONYMS if synonyms else None)
        assert comparer.match_matrix(hypothesis, reference).tolist() == plain.matrix.tolist()
        assert comparer.rows([hypothesis], [reference])[0].tolist() == [plain.column(name) for name in columns]
        counts = comparer.counts(hypothesis, reference)
        assert (counts.hypothesis_rank, counts.reference_rank) == plain.ranks
        assert counts.renamed == plain.renamed
        assert counts.types == {
            name: (
                plain.exact[name],
                plain.matches[name] - plain.exact[name],
                *(t[name] for t in plain.triples.values()),
            )
            for name in plain.triples["P"] + plain.triples["R"]
        }


@pytest.mark.parametrize(
    ("partial", "triples", "matches", "with_synonyms"),
    [("none", (10, 12), 3, 7), ("half", (15, 18), 7, 12), ("full", (10, 12), 7, 8)],
)
def test_worked_example(worked_example, partial, triples, matches, with_synonyms):
    hypothesis, reference = worked_example
    for synonyms, expected in [(None, matches), (load_synonyms("en"), with_synonyms)]:
        comparer = Comparer(["F"], partial=partial, synonyms=synonyms)
        totals = np.sum(list(comparer.counts(hypothesis, reference).types.values()), axis=0)
        assert totals.tolist() == [matches, expected - matches, *triples]
        assert comparer.rows([hypothesis], [reference]).item() == 2 * expected / sum(triples)


@each_rule
def test_short_segments_follow_the_plain_rules(partial, monkeypatch):
    rng = random.Random(1)
    for case in range(150):
        lemmas = LEMMAS[: rng.choice([2, 4, len(LEMMAS), len(LEMMAS)])]
        pair = [
            random_segment(
                rng, rng.choices(range(1, 10), k=rng.choice([0, 1, 1, 1, 2, 3])), rng.randint(1, 6), lemmas=lemmas
            )
            for _ in range(2)
        ]
        check_against_plain_rules(*pair, partial, monkeypatch, synonyms=case % 4 > 0)


@each_rule
@pytest.mark.parametrize("nbests", [(50, 50), (64, 17), (65, 9), (9, 130), (70, 66)])
def test_many_parses_follow_the_plain_rules(partial, nbests, monkeypatch):
    rng = random.Random(nbests[0])
    pair = [random_segment(rng, [7, 4], nbest, lemmas=rng.sample(LEMMAS, 7)) for nbest in nbests]
    check_against_plain_rules(*pair, partial, monkeypatch)


@each_rule
@pytest.mark.parametrize("lemmas", [2, 14, 60, 150])
def test_long_segments_follow_the_plain_rules(partial, lemmas, monkeypatch):
    # One relation makes the components of `full` large.
    rng = random.Random(lemmas)
    vocabulary = [*LEMMAS, *map(str, range(150))][:lemmas]
    pair = [random_segment(rng, [90, 70], 4, lemmas=vocabulary, relations=["dep"], changes=160) for _ in range(2)]
    check_against_plain_rules(*pair, partial, monkeypatch)


@pytest.mark.parametrize("partial", ["none", "half"])
def test_parses_that_differ_in_more_matches_than_a_narrow_cell_holds(partial, monkeypatch):
    words, heads = ["a"] * 700, [[-1, *range(699)]] * 3
    labels = [["obj"] * 700, ["obl"] * 700, ["det"] * 700]
    pair = [
        ParsedSegment.from_parses(words, words, ["NOUN"] * 700, ["_"] * 700, heads[:count], labels[-count:])
        for count in (3, 2)
    ]
    check_against_plain_rules(*pair, partial, monkeypatch)


@each_rule
def test_a_word_repeated_five_thousand_times(partial):
    rng = random.Random(2)
    segment = random_segment(rng, [5000], 20, lemmas=["a"])
    matrix = Comparer(["F"], partial=partial).match_matrix(segment, segment)
    assert (matrix.diagonal() == 1).all()
    assert (matrix == matrix.T).all()
    assert 0.99 < matrix.min() < 1


@each_rule
def test_a_row_depends_on_neither_batch_nor_thread_nor_other_columns(partial):
    rng = random.Random(3)
    segments = [random_segment(rng, [rng.randint(1, 12)], rng.choice([1, 5, 70])) for _ in range(12)]
    hypotheses, references = rng.choices(segments, k=270), [ParsedSegment(), *segments[:3]]
    columns = column_names("F,PR-HV", triple_types(segments))
    comparer = Comparer(columns, partial=partial, synonyms=SYNONYMS)
    alone = np.array([[comparer.rows([h], [r])[0] for r in references] for h in hypotheses])
    assert (comparer.cross(hypotheses, references) == alone).all()
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda reference: comparer.rows(hypotheses, [reference] * 270), references))
    assert (np.stack(rows, axis=1) == alone).all()
    for position, name in enumerate(columns):
        single = Comparer([name], partial=partial, synonyms=SYNONYMS).cross(hypotheses[:20], references)
        assert (single[..., 0] == alone[:20, :, position]).all()


def test_no_segments_give_no_rows():
    assert Comparer(["F", "P"]).rows([], []).shape == (0, 2)
    assert Comparer(["F", "P"]).cross([ParsedSegment()], []).shape == (1, 0, 2)


def test_a_signal_stops_a_long_call():
    def stop(*_):
        raise KeyboardInterrupt

    segments = [random_segment(random.Random(4), [3000], 2)] * 3000  # many minutes of work
    previous = signal.signal(signal.SIGALRM, stop)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            Comparer(["F"], partial="full").cross(segments, segments)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_same_words(worked_example):
    hypothesis, reference = worked_example
    assert same_words_rows([hypothesis, reference], [reference, reference]).tolist() == [False, True]
    assert same_words_cross([hypothesis, ParsedSegment()], [ParsedSegment(), reference, hypothesis]).tolist() == [
        [False, False, True],
        [True, False, False],
    ]


def test_the_nine_feature_sets(worked_example):
    types = ["Number", "obj", "obj_WN"]
    assert set(types) < set(triple_types(worked_example))
    assert not {"Number_WN", "punct"} & set(triple_types(worked_example))
    assert column_names("r-hv, F,R-V", types) == ["R-H:Number", "R-H:obj", "R-H:obj_WN", "R-V:Number", "R-V:obj", "F"]
    assert [len(column_names(name, types)) for name in PAPER_SETS] == [3, 2, 5, 3, 2, 5, 6, 4, 10]


@pytest.mark.parametrize(
    ("lang", "tag", "lemma", "other", "related"),
    [
        ("en", "NOUN", "car", "automobile", True),
        ("en", "ADJ", "big", "large", True),
        ("en", "NOUN", "buy", "purchase", False),
        ("en", "NOUN", "car", "dog", False),
        ("de", "NOUN", "Auto", "Wagen", True),
        ("es", "VERB", "empezar", "comenzar", True),
        ("fr", "NOUN", "voiture", "automobile", True),
    ],
)
def test_bundled_synonyms(lang, tag, lemma, other, related):
    pair = [ParsedSegment.from_parses([word], [word], [tag], ["_"], [[-1]], [["root"]]) for word in (lemma, other)]
    renamed = Comparer(["F"], synonyms=load_synonyms(lang)).counts(*pair).renamed
    assert renamed == ({lemma.lower(): other.lower()} if related else {})


def test_a_language_may_have_no_synonyms():
    assert load_synonyms("fi") is None


def test_the_instruction_set_can_be_capped(monkeypatch):
    monkeypatch.setenv("LABDEP_SIMD", "baseline")
    assert Comparer(["F"]).instruction_set == "baseline"
    monkeypatch.setenv("LABDEP_SIMD", "fastest")
    with pytest.raises(InputError, match="LABDEP_SIMD must be"):
        Comparer(["F"])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Comparer(["F"], partial="some"), InputError, "none, half, full"),
        (lambda: Comparer(["G:x"]), InputError, "G:x"),
        (lambda: column_names("PR-HV-L", []), InputError, "choose from .*P-H"),
        (lambda: Comparer(["F"]).rows([ParsedSegment()], []), InputError, "1 hypotheses and 0 references"),
        (lambda: Comparer(["F"]).cross([None], []), TypeError, "ParsedSegment"),
        (lambda: SynonymTable(b"n\ta\tb\nx"), ValueError, "synset 2"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
