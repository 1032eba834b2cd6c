"""Segments longer than the network's window of 512 words and the aligner's band of 256."""

import random

import pytest


@pytest.fixture(scope="module")
def sentences(examples):
    """200 sentences of 12 words, so that most pairs of neighbours occur once, as in a real document."""
    vocabulary = sorted(
        {word.lower() for word in (examples / "diagnosis/native.txt").read_text().split() if word.isalpha()}
    )
    rng = random.Random(0)
    return [" ".join(rng.choices(vocabulary, k=11)).capitalize() + "." for _ in range(200)]


def test_windows_leave_no_seam(finder, sentences):
    """Starting later moves each seam to other words. Only the words near the new start may change."""
    whole, later = finder.encode([" ".join(sentences), " ".join(sentences[17:])])
    shift, margin = len(whole) - len(later), 100
    assert len(later) > 2000
    assert (later.relations[margin:], later.names[margin:]) == (
        whole.relations[shift + margin :],
        whole.names[shift + margin :],
    )
    assert [head + shift * (head >= 0) for head in later.heads[margin:]] == whole.heads[shift + margin :]


@pytest.mark.parametrize("start", [0, 70, 150])
@pytest.mark.parametrize("fuller", ["reference", "hypothesis"])
def test_the_rest_aligns_around_a_missing_block(metric, sentences, start, fuller):
    """The block is 600 words, so a band along the diagonal would lose most of the other words too."""
    whole, cut = " ".join(sentences), " ".join(sentences[:start] + sentences[start + 50 :])
    pair, side = ((cut, whole), "precision") if fuller == "reference" else ((whole, cut), "recall")
    unrelated = " ".join(" ".join(sentences[::-1]).split()[::-1])
    pairs = [pair, (unrelated, whole)]
    matrix, names = metric.features([hypothesis for hypothesis, _ in pairs], [[reference for _, reference in pairs]])
    around_block, disordered = -matrix[:, names.index(f"wording:order-{side}")]
    assert around_block < 0.1 * disordered
    assert metric.sentence_score(pair[0], pair[1:]).score < 100


def test_one_wrong_word_costs_less_in_a_longer_segment(metric, sentences):
    texts = [" ".join(sentences[:count]) for count in (2, 20, 200)]
    short, middle, long = metric.segment_scores([text.replace(" ", " zebra ", 1) for text in texts], [texts])
    assert short < middle < long < 100


@pytest.mark.parametrize("unit", ["a ", "中", "<", "<b>", "{", "a@", "not "], ids=ascii)
def test_runaway_words_score_near_0(metric, unit):
    reference = "Julie bought a red car yesterday."
    runaway = f"{reference} {unit * 5000}"
    assert metric.sentence_score(runaway, [reference]).score < 5
    assert metric.sentence_score(runaway, [runaway + " More."]).score < 100


@pytest.mark.parametrize("unit", ["a", "1", "1,", "www.", "\u0301"], ids=ascii)
def test_a_runaway_word_scores_less_the_longer_it_is(metric, unit):
    reference = "Julie bought a red car yesterday."
    short, middle, long = metric.pairwise([f"{reference} {unit * count}" for count in (5, 500, 50_000)], [reference])
    assert short > middle > long < 5
