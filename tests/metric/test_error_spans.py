import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast import InputError, Metric

REFERENCE = "The committee approved the new budget after a long debate."
WRONG = "The committee approved the new purple banana giraffes after a long debate."
OTHER = "Heavy rain closed the northern motorway on Tuesday."


@pytest.fixture(scope="module")
def metric():
    return Metric(jobs=1)


def quoted(errors):
    return [
        (errors.hypothesis[slice(*e.hypothesis_span or (0, 0))], errors.reference[slice(*e.reference_span or (0, 0))])
        for e in errors
    ]


def test_a_wrong_word_is_found_with_what_the_reference_had(metric):
    wrong, right = metric.error_spans([WRONG, REFERENCE], [[REFERENCE] * 2])
    assert "banana" in quoted(wrong)[0][0]
    assert "budget" in quoted(wrong)[0][1]
    assert wrong[0].category == "mistranslation"
    assert (right, right.score, right.remainder) == ([], 100, 0)


def test_points_and_remainder_add_up_to_the_loss(metric):
    hypotheses = [WRONG, OTHER, "The committee approved."]
    references = [[REFERENCE] * len(hypotheses)]
    found = metric.error_spans(hypotheses, references)
    assert [errors.score for errors in found] == metric.segment_scores(hypotheses, references).tolist()
    for errors in found:
        points = [error.points for error in errors]
        assert points == sorted(points, reverse=True)
        assert points[-1] > 0
        assert sum(points) + errors.remainder == pytest.approx(100 - errors.score, abs=1e-3)
        assert {error.severity for error in errors} <= {"minor", "major"}


def test_errors_are_against_the_best_reference_that_is_there(metric):
    streams = [[OTHER, None, "", None], [REFERENCE, OTHER, REFERENCE, ""], [None, REFERENCE, None, None]]
    found = metric.error_spans([WRONG] * 4, streams)
    assert [errors.reference_index for errors in found] == [1, 2, 1, 1]
    assert [errors.reference_index for errors in found] == metric.best_references([WRONG] * 4, streams).tolist()
    assert found[:3] == metric.error_spans([WRONG], [[REFERENCE]]) * 3


def test_a_blank_side_is_one_error(metric):
    assert metric.error_spans([" ", "Yes. ", ""], [[" No.", "\u200b", ""]]) == [
        [("omission", "major", 100, None, (1, 4))],
        [("addition", "major", 100, (0, 4), None)],
        [],
    ]


@pytest.mark.parametrize("lowercase", [False, True])
def test_spans_index_the_callers_own_strings(lowercase):
    metric = Metric(lowercase=lowercase)
    start, untidy = "İİ cafés & 😀: ", "  İİ\u200b cafe\u0301s   &amp; 😀: "
    [plain] = metric.error_spans([start + WRONG], [[start + REFERENCE]])
    [errors] = metric.error_spans([untidy + WRONG], [["\t" + untidy + REFERENCE]])
    assert quoted(errors) == quoted(plain)
    assert "banana" in quoted(errors)[0][0].split()


def test_case_is_an_error_of_form_unless_ignored(metric):
    pair = [REFERENCE.replace("budget", "BUDGET")], [[REFERENCE]]
    [errors] = metric.error_spans(*pair)
    assert [(error.category, error.severity) for error in errors] == [("form", "minor")]
    assert Metric(lowercase=True).error_spans(*pair) == [[]]


def test_parsed_segments_stand_for_their_text(metric):
    hypothesis, reference = metric.parse([WRONG, REFERENCE])
    [errors] = metric.error_spans([hypothesis], [[reference]])
    assert [errors] == metric.error_spans([WRONG], [[REFERENCE]])
    assert (errors.hypothesis, errors.reference) == (WRONG, REFERENCE)


def test_threads_give_the_same_and_results_can_be_pickled(metric):
    pair = [f"{WRONG} {n}" for n in range(600)], [[f"{REFERENCE} {n}" for n in range(600)]]
    expected = metric.error_spans(*pair)
    assert Metric(jobs=3).error_spans(*pair) == expected
    copy = pickle.loads(pickle.dumps(expected[0]))
    assert (copy, copy.score, copy.reference) == (expected[0], expected[0].score, expected[0].reference)


def test_a_model_without_an_encoder_says_what_to_use():
    with pytest.raises(InputError, match=r"lfg-f .* cannot locate errors: use the default model"):
        Metric("lfg-f").error_spans([WRONG], [[REFERENCE]])


@pytest.mark.parametrize(
    ("hypothesis", "category", "words"),
    [
        ("The committee approved the new budget.", "omission", ("", "long debate")),
        (REFERENCE + " Please tell me whether my translation helps you!", "addition", ("translation helps", "")),
        (REFERENCE.replace("long debate", "purple giraffe"), "mistranslation", ("giraffe", "debate")),
    ],
)
def test_only_content_on_one_side_is_omitted_or_added(metric, hypothesis, category, words):
    [errors] = metric.error_spans([hypothesis], [[REFERENCE]])
    assert [error.category for error in errors] == [category]
    for expected, found in zip(words, quoted(errors)[0], strict=True):
        assert expected in found and bool(expected) == bool(found)
        assert "committee" not in found


def test_no_error_quotes_the_same_words_on_both_sides(metric, corpus):
    pairs = [pair for errors in metric.error_spans(corpus[0], [corpus[1]]) for pair in quoted(errors)]
    assert len(pairs) > 100
    assert all(own != other for own, other in pairs)


def test_japanese_loanwords_are_marked_whole(metric):
    [errors] = metric.error_spans(["彼は昨日テレビジョンを買いました。"], [["彼は昨日テレスコープを買いました。"]])
    assert quoted(errors) == [("テレビジョン", "テレスコープ")]


PARTS = [
    "cat ",
    "The ",
    "not ",
    "5 ",
    "<b>",
    "{0}",
    ".",
    " ",
    "テレビ",
    "ジョン",
    "予算",
    "は",
    "İ",
    "&amp;",
    "e\u0301",
    "\u200b",
    "לא ",
]
TEXTS = st.builds(str.__mul__, st.lists(st.sampled_from(PARTS), max_size=20).map("".join), st.sampled_from([1, 1, 40]))


@given(TEXTS, TEXTS, st.booleans())
def test_any_pair_gives_spans_within_its_texts(hypothesis, reference, lowercase):
    [errors] = Metric(lowercase=lowercase).error_spans([hypothesis], [[reference]])
    assert sum(error.points for error in errors) <= 100.001 - errors.score
    for error in errors:
        assert error.points > 0
        assert error.hypothesis_span or error.reference_span
        for span, text in (error.hypothesis_span, hypothesis), (error.reference_span, reference):
            assert span is None or 0 <= span[0] < span[1] <= len(text)
