import json

import numpy as np
import pytest
from sacrebleu import BLEU, CHRF

from labdep_fast import Metric
from labdep_fast.errors import InputError
from labdep_fast.tuning import TuningSet, read_nbest, read_references, read_weights, tune


class CountingMetric(Metric):
    """Notes the hypotheses that it is asked to score."""

    def __init__(self, *args, **settings):
        super().__init__(*args, **settings)
        self.asked = []

    def row_scores(self, hypotheses, references):
        self.asked += hypotheses
        return super().row_scores(hypotheses, references)


@pytest.fixture(scope="module")
def metric():
    return Metric()


@pytest.fixture
def inputs(examples):
    return [examples / "nbest.txt", "-r", examples / "reference.txt"]


@pytest.mark.parametrize("method", ["mert", "mira"])
def test_tuned_weights_rerank_to_the_reported_gain(labdep, inputs, examples, tmp_path, metric, method):
    report = json.loads(labdep("tune", *inputs, "--method", method, "-o", tmp_path / "weights").stdout)
    before, after = report["before"], report["after"]
    assert all(after[name] > before[name] + 5 for name in ("score", "bleu", "chrf"))
    assert before["length_ratio"] < 0.9 < after["length_ratio"] < 1.1
    sizes = {name: len(values) for name, values in read_weights(tmp_path / "weights").items()}
    assert sizes == {"LM0": 1, "TranslationModel0": 2, "WordPenalty0": 1}

    reranked = labdep("tune", *inputs, "--rerank", tmp_path / "weights")
    assert json.loads(reranked.stderr)["after"] == after
    assert labdep("tune", inputs[0], "--rerank", tmp_path / "weights").stdout == reranked.stdout
    texts = reranked.stdout.replace("@@ ", "").replace("&apos;", "'").splitlines()
    references = read_references([examples / "reference.txt"])
    assert after["score"] == pytest.approx(metric.corpus_score(texts, references).score)
    assert after["bleu"] == BLEU().corpus_score(texts, references).score
    assert after["chrf"] == CHRF().corpus_score(texts, references).score


def test_the_same_seed_gives_the_same_weights_also_from_repeated_lists(labdep, inputs):
    once = labdep("tune", *inputs, "-j", 1, "--restarts", 3, "-f", "text")
    assert labdep("tune", inputs[0], *inputs, "-j", 2, "--restarts", 3, "-f", "text").output == once.output
    assert once.stdout.startswith("LM0= ")
    assert "12 sentences, 48 hypotheses" in once.stderr


@pytest.mark.parametrize("method", ["mert", "mira"])
def test_sparse_features_are_tuned_and_unseen_weights_are_kept(metric, tmp_path, method):
    (tmp_path / "list").write_text("0 ||| it snows ||| A= 1 w_snows= 1 ||| 1\n0 ||| it rains ||| A= 1 w_rains= 1 ||| 0")
    initial = {"A": [2.0], "w_hails": [3.0]}
    tuned = tune(read_nbest(tmp_path / "list"), TuningSet(metric, [["it rains"]]), method, initial=initial)
    assert (tuned.translations, tuned.after.score) == (["it rains"], 100)
    assert tuned.weights["w_rains"] > tuned.weights["w_snows"]
    assert tuned.weights.items() >= initial.items()


def test_escapes_and_subword_marks_change_no_score(metric):
    plain = "Julie 's well-known band played rock & roll ."
    marked = [
        "Julie &apos;s well @-@ known band played rock &amp; roll .",
        "Ju@@ lie &ap@@ os;s well @-@ known band play@@ ed rock &amp; roll .",
        "▁Ju lie ▁' s ▁well - known ▁band ▁play ed ▁rock ▁& ▁roll ▁.",
    ]
    reference = "Julie 's famous band plays rock & roll ."
    expected = metric.sentence_score(plain, [reference]).score
    for written in (reference, "Ju@@ lie &apos;s fam@@ ous band plays rock &amp; roll ."):
        tuning_set = TuningSet(metric, [[written]])
        assert tuning_set.scores([0] * 4, [*marked, ""]).tolist() == [expected] * 3 + [0]
        assert {tuning_set.quality([text]) for text in marked} == {tuning_set.quality([plain])}


def test_lowercasing_and_absent_references(metric):
    tuning_set = TuningSet(metric, [["The Dog barked at us .", "x y z"], [None, "It RAINED all day ."]], lowercase=True)
    quality = tuning_set.quality(["the DOG barked at us .", "it rained all day ."])
    assert (quality.score, quality.bleu, quality.chrf, quality.length_ratio) == pytest.approx((100, 100, 100, 1))


def test_a_hypothesis_is_scored_once_across_rounds(tmp_path, metric):
    references = [["It rained all day.", "The dog barked."]]

    def new_round(ids, texts, references=references, **settings):
        counting = CountingMetric(**settings)
        return TuningSet(counting, references, cache=tmp_path / "cache").scores(ids, texts), counting.asked

    assert new_round([0, 0, 1], ["it rains", "it ra@@ ins", "a dog"])[1] == ["it rains", "a dog"]
    ids, texts = [1, 0, 1, 0], ["a dog", "it rains", "it rains", "rain all day"]
    scores, asked = new_round(ids, texts)
    assert asked == ["it rains", "rain all day"]
    np.testing.assert_array_equal(scores, TuningSet(metric, references).scores(ids, texts))
    assert new_round(ids, texts)[1] == []
    assert new_round([0], ["it rains"], nbest=3)[1] == ["it rains"]
    assert new_round([0], ["it rains"], [["It snowed."]])[1] == ["it rains"]


def test_a_foreign_or_damaged_cache_is_refused_and_left_alone(refused, labdep, inputs, tmp_path):
    cache = tmp_path / "cache"
    labdep("tune", *inputs, "--method", "mira", "--cache", cache)
    for content, message in [
        (cache.read_bytes()[:-24], "damaged"),
        (b"my own notes, not a cache", "not a score cache"),
    ]:
        cache.write_bytes(content)
        assert message in refused("tune", *inputs, "--cache", cache)
        assert cache.read_bytes() == content


def test_a_fault_leaves_the_old_weights(refused, examples, tmp_path):
    (tmp_path / "list").write_text((examples / "nbest.txt").read_text() + "12 ||| one too many ||| LM0= 1 ||| 1\n")
    (tmp_path / "weights").write_text("old")
    message = refused("tune", tmp_path / "list", "-r", examples / "reference.txt", "-o", tmp_path / "weights")
    assert "list, line 49: id 12 is past the end" in message
    assert {path.name for path in tmp_path.iterdir()} == {"list", "weights"}
    assert (tmp_path / "weights").read_text() == "old"


def test_options_that_would_do_nothing_are_refused(refused, inputs):
    assert "needs references" in refused("tune", inputs[0], status=2)
    assert "--epochs has no effect with --method mert" in refused("tune", *inputs, "--epochs", 3, status=2)


def test_wrong_shapes_are_refused(metric, examples):
    with pytest.raises(InputError, match="list of streams"):
        TuningSet(metric, ["one", "two"])
    with pytest.raises(InputError, match=r"lengths are \[2, 1\]"):
        TuningSet(metric, [["one", "two"], ["one"]])
    with pytest.raises(InputError, match="ids must be from 0 to 0"):
        TuningSet(metric, [["one"]]).scores([-1], ["one"])
    with pytest.raises(InputError, match="has 12 sentences, but the references have 1"):
        tune(read_nbest(examples / "nbest.txt"), TuningSet(metric, [["one"]]))
