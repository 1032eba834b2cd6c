import random
import unicodedata

import numpy as np
import pytest
from toy_encoder import toy_model

from labdep_fast import InputError, LabdepWarning, Metric, ParsedSegment, read_segments
from labdep_fast.metric import pairwise
from labdep_fast.model.functions import LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model
from labdep_fast.syntax.loading import load_parser

SENTENCE = "Julie bought a red car yesterday."
NEAR = "Julie bought a car."
FAR = "Heavy rain closed three roads."


@pytest.fixture(
    scope="module", params=["lfg-f", "syntactic", "default", toy_model()], ids=["lfg-f", "syntactic", "default", "toy"]
)
def metric(request):
    return Metric(request.param, jobs=1)


class CountingParser:
    def __init__(self):
        self.parser = load_parser("builtin", "en")
        self.texts = []

    def __getattr__(self, name):
        return getattr(self.parser, name)

    def parse(self, texts, nbest):
        self.texts += texts
        return self.parser.parse(texts, nbest)


def f_model(**settings):
    return Model("mine", ["F"], LinearFunction([2.0]), Link([-1, 3], [10, 90]), **settings)


@pytest.mark.parametrize(
    ("partial", "without", "with_synonyms"), [("none", 27.27, 63.64), ("half", 42.42, 72.73), ("full", 63.64, 72.73)]
)
def test_worked_example(examples, partial, without, with_synonyms):
    hypotheses, references = (read_segments(examples / f"{name}.conllu") for name in ("hypothesis", "reference"))
    for synonyms, expected in (False, without), (True, with_synonyms):
        metric = Metric("lfg-f", partial=partial, synonyms=synonyms)
        assert metric.corpus_score(hypotheses, [references]).score == pytest.approx(expected, abs=0.005)


def test_a_fronted_adverbial_costs_nothing():
    assert Metric("lfg-f").sentence_score("Julie arrived yesterday.", ["Yesterday Julie arrived."]).score == 100


def test_scores_depend_on_no_batch_order_thread_or_cache(metric, corpus):
    hypotheses, references = corpus
    expected = metric.segment_scores(hypotheses, [references])
    assert len(set(expected)) > 20
    order = random.Random(1).sample(range(len(expected)), len(expected))
    shuffled = [hypotheses[i] for i in order], [[references[i] for i in order]]
    uncached = Metric(metric.model, jobs=3, cache_mb=0)
    assert uncached.segment_scores(*shuffled).tolist() == expected[order].tolist()
    assert metric.corpus_score(*shuffled).score == metric.corpus_score(hypotheses, [references]).score
    assert metric.corpus_score(*shuffled).score == pytest.approx(expected.mean())
    assert [uncached.sentence_score(hypotheses[i], [references[i]]).score for i in order[:40]] == [
        *expected[order[:40]]
    ]
    assert metric.segment_scores(metric.parse(hypotheses), [metric.parse(references)]).tolist() == expected.tolist()
    assert metric.row_scores(hypotheses, [[reference] for reference in references]).tolist() == expected.tolist()


def test_pairwise_equals_each_pair_alone(metric, corpus, monkeypatch):
    monkeypatch.setattr(pairwise, "_BLOCK", {"most": 5, "budget": 10_000})
    monkeypatch.setattr(pairwise, "_TILE", {"most": 2, "budget": 10_000})
    hypotheses, references = [*corpus[0][:8], "", corpus[0][0]], ["", *corpus[1][:8], " ", ""]
    expected = [[metric.sentence_score(h, [r]).score for r in references] for h in hypotheses]
    assert Metric(metric.model, jobs=2).pairwise(hypotheses, references).tolist() == expected
    assert metric.pairwise([], references).shape == (0, len(references))


def test_equal_text_scores_100_and_an_empty_side_0():
    metric = Metric(f_model())
    hypotheses, references = (
        [SENTENCE, "", "?!", "", SENTENCE, NEAR],
        [SENTENCE, " \u200b", "?!", SENTENCE, "", SENTENCE],
    )
    *overridden, ordinary = metric.segment_scores(hypotheses, [references])
    assert overridden == [100, 100, 100, 0, 0] and 10 < ordinary < 90
    assert metric.segment_scores(hypotheses, [references], raw=True)[0] == 2


def test_the_best_reference_counts_and_supplies_the_features(metric):
    streams = [[FAR, None, "", None, ""], [NEAR, FAR, None, "", FAR], [NEAR, NEAR, FAR, None, ""]]
    hypotheses = [SENTENCE, SENTENCE, SENTENCE, "", ""]
    best = [[NEAR, NEAR, FAR, "", FAR]]
    assert metric.best_references(hypotheses, streams).tolist() == [1, 2, 2, 1, 1]
    assert metric.segment_scores(hypotheses, streams).tolist() == metric.segment_scores(hypotheses, best).tolist()
    for feature_set in None, "PR-HV":
        found, expected = (metric.features(hypotheses, references, feature_set) for references in (streams, best))
        assert found.names == expected.names and found.matrix.tolist() == expected.matrix.tolist()
    assert "nrefs:var|" in metric.corpus_score(hypotheses, streams).signature


def test_features_of_chunks_with_different_types_line_up(metric, corpus):
    hypotheses, references = ["Go!", *corpus[0], "Either he, Tom, or I."], ["Stop!", *corpus[1], "Oh, two cats."]
    matrix, names = metric.features(hypotheses, [references], "F,PR-HV")
    for row in 0, 300, -1:
        alone = metric.features([hypotheses[row]], [[references[row]]], "F,PR-HV")
        assert {n: v for n, v in zip(names, matrix[row], strict=True) if v} == {
            n: v for n, v in zip(alone.names, alone.matrix[0], strict=True) if v
        }
    assert metric.features([NEAR], [[SENTENCE]], "P-V", types=["nsubj", "unseen"]).matrix.tolist() == [[1, 0]]


def test_the_model_scores_its_own_features():
    metric = Metric()
    assert (
        metric.model.scores(metric.features([NEAR], [[SENTENCE]]).matrix)
        == metric.sentence_score(NEAR, [SENTENCE]).score
    )


def test_the_match_matrix_holds_the_untrained_score():
    metric = Metric("lfg-f", nbest=7)
    matrix = metric.match_matrix(NEAR, Metric("lfg-f").parse([SENTENCE])[0])
    assert matrix.shape == (7, 7)
    assert 100 * matrix.max() == pytest.approx(metric.sentence_score(NEAR, [SENTENCE]).score)


def test_spelling_variants_score_alike(metric):
    plain = 'Zoë\'s "well-known" café & bar closed.'
    variants = [
        unicodedata.normalize("NFD", plain),
        "  Zoë’s “well-known”\tcafé\xa0& \u200bbar\u2028closed. ",
        "Zoë&apos;s &quot;well @-@ known&quot; café &amp; bar closed.",
    ]
    assert metric.pairwise([plain, *variants], [plain, "Zoë's café closed."]).std(axis=0).tolist() == [0, 0]


@pytest.mark.parametrize(
    "text",
    [
        "the the the of " * 800,
        "x" * 10_000,
        " ".join(f"word{n % 97}" for n in range(5000)),
        "😀👩\u200d🔬" * 50,
        "".join(map(chr, range(256))) + "\ud800\uffff\U0010ffff",
        "\u202bשלום עולם مرحبا بالعالم\u202c",
        "." * 5000,
        "A. b! C? " * 1000,
        "e" + "\u0301" * 3000,
    ],
    ids=["loop", "long word", "no punctuation", "emoji", "controls", "right to left", "dots", "sentences", "accents"],
)
def test_hostile_text_gets_a_finite_score(metric, text):
    scores = metric.row_scores([text, SENTENCE, text], [[SENTENCE], [text], ["It " + text]])
    assert ((scores >= 0) & (scores <= 100)).all()


def test_each_distinct_string_is_parsed_once(corpus):
    parser = CountingParser()
    metric = Metric("lfg-f", parser=parser, jobs=1)
    hypotheses, references = corpus
    metric.corpus_score(2 * hypotheses, [2 * references])
    metric.pairwise(hypotheses[:5], references[:5])
    assert sorted(parser.texts) == sorted({*hypotheses, *references})


def test_reranked_hypotheses_stay_out_of_the_cache():
    parser = CountingParser()
    metric = Metric("lfg-f", parser=parser)
    for _ in range(2):
        metric.row_scores([NEAR, FAR], 2 * [[SENTENCE]])
    assert sorted(parser.texts) == sorted([SENTENCE, NEAR, FAR, NEAR, FAR])


def test_a_full_cache_drops_what_is_not_in_use(corpus):
    parser = CountingParser()
    metric = Metric("lfg-f", parser=parser, cache_mb=0.2)
    for hypothesis in [*corpus[0][:100], corpus[0][0]]:
        metric.sentence_score(hypothesis, [SENTENCE])
    assert (parser.texts.count(SENTENCE), parser.texts.count(corpus[0][0])) == (1, 2)


def test_any_ordered_collection_will_do(metric):
    expected = metric.corpus_score([NEAR, FAR], [[SENTENCE, SENTENCE]])
    assert metric.corpus_score(iter([NEAR, FAR]), np.array([[SENTENCE, SENTENCE]])) == expected


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        (["a", "b"], [["a"]], r"\[streams\]\[2\]; got shape \[1\]\[1\]"),
        (["a", "b"], [["a", "b"], ["a"]], r"got shape \[2\]\[1 to 2\]"),
        (["a", "b", "c"], [["a"], ["b"], ["c"]], r"\[streams\]\[3\]; got shape \[3\]\[1\], which looks transposed"),
        (["a", "b"], ["ab", "cd"], r"\[streams\]\[2\]; got shape \[2\], a flat list"),
        ("ab", [["a", "b"]], "hypotheses: expected a list of strings, got one string"),
        (["a"], "a", r"expected shape \[streams\]\[1\], got one string"),
        ({"a", "b"}, [["a", "b"]], "got one set"),
        (["a"], [], "no stream"),
        ([], [[]], "no segments"),
        (["a", "b"], [["a", None]], "segment 2 has no reference"),
        (["a", float("nan")], [["a", "b"]], "hypotheses, line 2: .* got nan"),
        (["a", ["b"]], [["a", "b"]], "hypotheses, line 2: .* got a list of 1"),
        (["a", "b"], [["a", "b" * 1_000_001]], r"references\[0\], line 2: .*1,000,000"),
    ],
)
def test_wrong_shapes_are_named(hypotheses, references, message):
    with pytest.raises(InputError, match=message):
        Metric("lfg-f").corpus_score(hypotheses, references)


@pytest.mark.parametrize(
    ("hypothesis", "references"), [("a", "a"), (["a"], ["a"]), ("a", []), ("a", [None]), (None, ["a"])]
)
def test_wrong_sentence_arguments_are_refused(hypothesis, references):
    with pytest.raises(InputError):
        Metric("lfg-f").sentence_score(hypothesis, references)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"nbest": 0}, "nbest"),
        ({"nbest": 2.5}, "nbest"),
        ({"jobs": 0}, "jobs"),
        ({"cache_mb": -1}, "cache_mb"),
        ({"partial": "most"}, "partial"),
        ({"lang": "english"}, "unknown language"),
        ({"lang": "fi", "synonyms": True}, "no synonym table"),
        ({"parser": "spacy"}, "spacy"),
        ({"model": "bleu"}, "bleu"),
        ({"model": f_model(), "partial": "full"}, "trained with partial=half"),
        ({"model": f_model(), "synonyms": False}, "takes no other rules"),
    ],
)
def test_wrong_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Metric(**{"model": "lfg-f", **settings})


def test_a_language_without_a_parser_scores_only_parses(examples):
    [segment] = read_segments(examples / "reference.conllu")
    metric = Metric("lfg-f", "fi")
    assert metric.sentence_score(segment, [segment, ParsedSegment()]).score == 100
    with pytest.raises(InputError, match=r"--parser stanza.*train-parser.*conllu"):
        metric.sentence_score("Hei", ["Hei"])


def test_references_in_another_language_are_refused():
    metric = Metric("lfg-f")
    german = [f"Der Zug ist am {day}. Tag nicht gekommen, und wir haben auf den Bus gewartet." for day in range(30)]
    english = [f"The train did not come on day {day}, and we waited for the bus." for day in range(30)]
    with pytest.raises(InputError, match="-l"):
        metric.corpus_score(english, [german])
    assert metric.corpus_score(german, [english]).score < 40


def test_a_model_from_another_parser_warns():
    with pytest.warns(LabdepWarning, match="stanza-en@0"):
        Metric(f_model(parser_identity="stanza-en@0")).sentence_score(NEAR, [SENTENCE])


def test_the_signature_names_the_settings(examples):
    metric = Metric("lfg-f", "de-en", nbest=5, partial="none", synonyms=False)
    signature = metric.sentence_score(NEAR, [SENTENCE, FAR]).signature
    assert signature.startswith(f"nrefs:2|model:lfg-f@{metric.model.digest}|parser:{metric.parser.identity}|")
    assert "|lang:en|nbest:5|partial:none|synonyms:no|version:" in signature
    parsed = read_segments(examples / "reference.conllu")
    assert "|parser:given|" in metric.corpus_score(parsed, [parsed]).signature


def test_text_that_was_scored_without_token_vectors_gets_them_when_needed():
    metric = Metric("lfg-f")
    metric.sentence_score(NEAR, [SENTENCE])
    expected = Metric("lfg-f").features([NEAR], [[SENTENCE]], "soft").matrix
    np.testing.assert_array_equal(metric.features([NEAR], [[SENTENCE]], "soft").matrix, expected)
