"""Training on the encoder's features, which is what `train` does unasked."""

import json

import numpy as np
import pytest

from labdep_fast import InputError, Metric
from labdep_fast.encoder.layout import FEATURES
from labdep_fast.learning.reading import read_judgements
from labdep_fast.model.model import load_model
from labdep_fast.training import train, train_matrix


@pytest.fixture(scope="module")
def judged(examples):
    return examples / "judgements.tsv"


@pytest.mark.parametrize("task", ["rank", "regress"])
def test_unasked_it_learns_positive_weights_and_keeps_the_scale(labdep, judged, tmp_path, task):
    report = json.loads(labdep("train", judged, "-o", tmp_path / "mine.model", "--task", task, "-f", "json").stdout)
    assert (report["features"], report["held_out"].keys()) == ("wording,whole,meaning", {"model", "default", "chrF"})
    mine, default, judgements = Metric(tmp_path / "mine.model"), Metric(), read_judgements(judged)
    assert (mine.model.columns, mine.model.encoder.identity) == (list(FEATURES), default.model.encoder.identity)
    assert mine.model.function.weights.min() > 0
    assert mine.model.scores(np.zeros((1, len(FEATURES)))) == [100]
    ours, theirs = (each.segment_scores(judgements.hypotheses, [judgements.references]) for each in (mine, default))
    assert 0 < np.abs(ours - theirs).mean() < 5


@pytest.mark.parametrize("options", [["--kernel", "rbf"], ["--kernel", "poly"], ["--signed"], ["--features", "whole"]])
def test_other_kinds_of_model_learn_from_them_and_can_be_started_from(labdep, judged, tmp_path, options):
    labdep("train", judged, "-o", tmp_path / "first.model", "-C", 1, *options)
    assert (
        "\n  first "
        in labdep("train", judged, "-o", tmp_path / "next.model", "--init", tmp_path / "first.model").stdout
    )
    judgements = read_judgements(judged)
    for name in "first.model", "next.model":
        scores = Metric(tmp_path / name).segment_scores(judgements.hypotheses, [judgements.references])
        assert scores[0::3].mean() > scores[2::3].mean()


def test_many_judgements_move_the_weights_further_than_few():
    prior = load_model("default").function.weights
    rows = -np.random.default_rng(0).random((3000, len(FEATURES))) / prior / 100

    def stress(count):
        """On the first feature, which alone decides the judgements."""
        training = train_matrix(rows[:count], rows[:count, 0], np.arange(count) // 3, names=FEATURES, C=1e3, folds=0)
        factors = training.model.function.weights / prior
        return factors[0] / np.median(factors)

    assert 1 < stress(30) < 5 < 20 < stress(3000)
    with pytest.raises(InputError, match="--lower-is-better"):
        train_matrix(np.outer(np.arange(9), rows[0]), np.arange(9), np.zeros(9), names=FEATURES, C=1, folds=0)


def test_asking_for_parses_gives_the_papers_features(labdep, refused, judged, tmp_path):
    assert train(judged, C=1, folds=0, metric=Metric("lfg-f")).model.training["features"] == "PR-HV"
    arguments = "train", judged, "-o", tmp_path / "mine.model", "-C", 1, "--folds", 0, "-f", "json"
    assert json.loads(labdep(*arguments, "--partial", "full").stdout)["features"] == "PR-HV"
    assert json.loads(labdep(*arguments, "-l", "de").stdout)["features"] == "wording,whole,meaning"
    assert "--init takes" in refused(*arguments, "--init", "lfg-f", status=2)


def test_groups_are_columns_of_the_whole():
    texts = ["He paid 13 euros."], [["He paid 12 euros."]]
    whole, part = Metric().features(*texts), Metric().features(*texts, "meaning,whole")
    assert [name.partition(":")[0] for name in part.names] == 11 * ["meaning"] + 3 * ["whole"]
    assert part.matrix[0].tolist() == [whole.matrix[0, whole.names.index(name)] for name in part.names]
    with pytest.raises(InputError, match="lfg-f has none"):
        Metric("lfg-f").features(*texts, "wording")
