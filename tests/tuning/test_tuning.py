import json
import multiprocessing

import numpy as np
import pytest
from sacrebleu import BLEU, CHRF
from toy_encoder import toy_model

from labdep_fast import Metric
from labdep_fast.errors import InputError
from labdep_fast.tuning import TuningSet, read_nbest, read_references, read_weights, tune
from labdep_fast.tuning.score_cache import cached_scores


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


SILENT_LIST = """\
0 ||| it snows ||| LM0= -1 Unknown0= 0 TM0= -1 -3 ||| -1
0 ||| it rains ||| LM0= -2 Unknown0= 0 TM0= -2 -1 ||| -2
1 ||| a cat ||| LM0= -1 Unknown0= -100 TM0= -2 -3 ||| -101
1 ||| a dog ||| LM0= -3 Unknown0= -100 TM0= -1 -2 ||| -103
"""


@pytest.fixture
def silent_inputs(tmp_path):
    (tmp_path / "list").write_text(SILENT_LIST)
    (tmp_path / "references").write_text("it rains\na dog\n")
    return [tmp_path / "list", "-r", tmp_path / "references", "-o", tmp_path / "weights"]


@pytest.mark.parametrize("method", ["mert", "mira"])
def test_a_feature_that_the_lists_say_nothing_about_gets_no_weight(labdep, silent_inputs, tmp_path, method):
    assert "no weight is given for Unknown0" in labdep("tune", *silent_inputs, "--method", method).stderr
    assert list(read_weights(tmp_path / "weights")) == ["LM0", "TM0"]
    assert labdep("tune", tmp_path / "list", "--rerank", tmp_path / "weights").stdout == "it rains\na dog\n"

    (tmp_path / "old").write_text("LM0= 1\nUnknown0= 0.7\nTM0= 0.1 0.1\n")
    assert labdep("tune", *silent_inputs, "--method", method, "--init", tmp_path / "old").stderr == ""
    assert read_weights(tmp_path / "weights")["Unknown0"] == [0.7]


def test_one_silent_value_of_a_feature_is_named(labdep, silent_inputs, tmp_path):
    (tmp_path / "list").write_text(SILENT_LIST.replace("Unknown0=", ""))
    assert "a value of LM0 never differs" in labdep("tune", *silent_inputs).stderr


def test_untuneable_values_keep_their_places(labdep, silent_inputs, tmp_path):
    ini = "[weight]\nUnknown0 UNTUNEABLECOMPONENT\nLM0= 1\nTM0= 0.1 UNTUNEABLECOMPONENT 0.1\n"
    (tmp_path / "moses.ini").write_text(ini)
    assert json.loads(labdep("tune", *silent_inputs, "--init", tmp_path / "moses.ini").stdout)["after"]["score"] == 100
    language_model, translation_model = map(str.split, (tmp_path / "weights").read_text().splitlines())
    assert (language_model[0], len(translation_model), translation_model[2]) == ("LM0=", 4, "UNTUNEABLECOMPONENT")
    assert labdep("tune", tmp_path / "list", "--rerank", tmp_path / "weights").stdout == "it rains\na dog\n"


def test_a_runaway_hypothesis_scores_nothing_and_tuning_goes_on(labdep, silent_inputs, tmp_path):
    (tmp_path / "list").write_text(SILENT_LIST.replace("it snows", "it rains " * 300_000).replace("a cat", "a dog"))
    result = labdep("tune", *silent_inputs)
    assert [json.loads(result.stdout)[name]["score"] for name in ("before", "after")] == [50, 100]
    assert "score of 0" in result.stderr


def test_rows_that_are_blank_on_both_sides_earn_no_points(metric):
    assert TuningSet(metric, [["It rained.", ""]]).quality(["", ""]).score == 0


def test_bleu_splits_chinese_without_being_told():
    references, texts = ["今天下午下了一场大雨。"], ["今天下午下了一场小雨。"]
    quality = TuningSet(Metric(toy_model()), [references]).quality(texts)
    assert quality.bleu == BLEU(tokenize="zh").corpus_score(texts, [references]).score > 50


def test_processes_that_share_a_cache_keep_each_others_scores(tmp_path):
    names, context = [b"a", b"b", b"c"], multiprocessing.get_context("fork")
    everyone_has_read = context.Barrier(len(names))

    def compute(rows):
        everyone_has_read.wait(30)
        return np.array(rows, float)

    def work(name):
        for number in range(10):
            cached_scores(tmp_path / "cache", [b"%s%d-%d" % (name, number, row) for row in range(3)], compute)

    processes = [context.Process(target=work, args=(name,)) for name in names]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    keys = [b"%s%d-%d" % (name, number, row) for name in names for number in range(10) for row in range(3)]
    assert cached_scores(tmp_path / "cache", keys, pytest.fail).tolist() == [0, 1, 2] * 30
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


def test_an_unwritable_cache_shows_before_scoring_and_a_fault_leaves_none(tmp_path):
    with pytest.raises(FileNotFoundError):
        cached_scores(tmp_path / "missing/cache", [b"a"], pytest.fail)
    with pytest.raises(ZeroDivisionError):
        cached_scores(tmp_path / "cache", [b"a"], lambda rows: 1 / 0)
    assert not list(tmp_path.iterdir())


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
    assert new_round([0], ["it rains"], model="lfg-f")[1] == ["it rains"]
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
