import json

import numpy as np
import pytest

from labdep_fast import Metric
from labdep_fast.correlation.reliance import measure_reliance
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.learning.judgements import Judgements
from labdep_fast.learning.reading import read_judgements
from labdep_fast.model.functions import Kernel
from labdep_fast.model.model import load_model
from labdep_fast.training import train, train_matrix


@pytest.fixture(scope="module")
def judged(examples):
    return examples / "judgements.tsv"


@pytest.mark.parametrize("task", ["rank", "regress"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_a_trained_model_scores_text_as_it_was_taught(labdep, judged, tmp_path, task, kernel):
    path = tmp_path / "mine.model"
    options = "--task", task, "--kernel", kernel, "--features", "R-H,F", "--partial", "full", "-f", "json"
    report = json.loads(labdep("train", judged, "-o", path, *options).stdout)
    assert report["C"] == max(report["tried"], key=lambda tried: tried["value"])["C"]
    assert report["held_out"].keys() == {"model", "lfg-f", "chrF"}
    assert report["held_out"]["model"]["value"] > 0.6
    metric, judgements = Metric(path), read_judgements(judged)
    assert (metric.partial, metric.model.parser_identity) == ("full", metric.parser.identity)
    fluent, _, broken = metric.segment_scores(judgements.hypotheses, [judgements.references]).reshape(-1, 3).T
    assert (fluent > broken).all()


def test_cross_validation_cannot_see_a_held_out_sentence():
    """Each sentence has a column of its own, so only a leak could predict its targets."""
    sentences = np.repeat(np.arange(60), 4)
    targets = np.random.default_rng(0).normal(size=60)[sentences]
    leaky = train_matrix(np.eye(60)[sentences], targets, task="regress")
    sound = train_matrix(np.eye(60)[sentences], targets, sentences=sentences, task="regress")
    assert leaky.held_out["model"].value > 0.9
    assert sound.held_out["model"].value < 0.2


@pytest.mark.parametrize("model", ["default", "lfg-f"])
@pytest.mark.parametrize(("layout", "task"), [("svmlight", "rank"), ("tsv", "regress")])
def test_a_feature_matrix_gives_the_model_that_its_text_does(labdep, judged, tmp_path, layout, task, model):
    judgements = read_judgements(judged)
    files = {"reference": judgements.references[::3], "targets": judgements.human.reshape(-1, 3).T.ravel()}
    files |= {f"system{number}": judgements.hypotheses[number::3] for number in range(3)}
    for name, lines in files.items():
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
    reference, targets, *systems = (tmp_path / name for name in files)
    matrix, path = tmp_path / "matrix", tmp_path / "mine.model"
    labdep("features", reference, "-i", *systems, "--targets", targets, "-m", model, "-f", layout, "-o", matrix)
    labdep("train", matrix, "--matrix", layout, "--task", task, "-C", 1, "-o", path)
    texts = judgements.hypotheses, [judgements.references]
    expected = Metric(train(judged, task=task, C=1, metric=Metric(model)).model).segment_scores(*texts)
    np.testing.assert_allclose(Metric(path).segment_scores(*texts), expected, atol=0.05)


def test_further_options_reach_the_model(labdep, judged, tmp_path):
    path = tmp_path / "mine.model"
    output = labdep("train", judged, "-o", path, "--nonnegative", "--no-synonyms", "--target", "Fluency").stdout
    model = load_model(path)
    assert model.function.weights.min() == 0 and not model.synonyms
    assert not any(column.endswith("_WN") for column in model.columns)
    assert "against chrF" in output


def test_further_feature_groups_can_be_trained_on(judged):
    model = train(judged, features="F,soft,chars", C=1, folds=0, nonnegative=True).model
    assert {column.partition(":")[0] for column in model.columns} == {"F", "soft", "chars"}
    fluent, broken = Metric(model).pairwise(["Julie purchased a red car.", "Car the of."], ["Julie bought a red car."])
    assert fluent > broken


@pytest.mark.parametrize("name", ["pr-hv-l", "r-h-l"])
def test_the_papers_models_were_built_with_the_bundled_parser(judged, name):
    metric, judgements = Metric(name), read_judgements(judged)
    assert (metric.partial, metric.model.parser_identity) == ("full", metric.parser.identity)
    fluent, _, broken = metric.segment_scores(judgements.hypotheses, [judgements.references]).reshape(-1, 3).T
    assert (fluent > broken).all()


def test_thundersvm_gives_the_same_model_file(labdep, judged, tmp_path):
    pytest.importorskip("thundersvm")
    path = tmp_path / "mine.model"
    labdep("train", judged, "-o", path, "--solver", "thundersvm", "-C", 1, "--folds", 0)
    expected = train(judged, C=1, folds=0, nonnegative=False).model.function.weights
    np.testing.assert_allclose(load_model(path).function.weights, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("score\nr,a,1\ns,b,2", [], "use --task regress"),
        ("rank\nr,a,1\nr,b,2", ["--task", "regress"], "use --task rank"),
        ("rank\nr,r,1\nr,b,2", [], "1 reference sentences into 5 folds"),
        ("rank\nr,a,1\nr,b,2", ["--features", "XY"], "XY"),
        ("rank\nr,a,1\nr,b,2", ["--features", "wording,F"], "mixes the encoder's features"),
        ("rank\nr,a,1\nr,b,2", ["--folds", 0], "-C"),
        ("rank\nr,a,1\nr,b,2", ["--kernel", "rbf", "--nonnegative"], "only a linear model"),
        ("rank\nr,a,1\nr,b,2", ["--matrix", "svmlight"], "line 1: not in SVMlight's format"),
        ("rank\nr,a,1\nr,b,2", ["--matrix", "tsv"], "column named target"),
    ],
)
def test_what_cannot_be_learned_is_refused(refused, tmp_path, rows, options, message):
    (tmp_path / "judged.csv").write_text(f"reference,hypothesis,{rows}")
    assert message in refused("train", tmp_path / "judged.csv", "-o", tmp_path / "mine.model", *options)
    assert not (tmp_path / "mine.model").exists()


def test_mismatched_arrays_are_refused():
    with pytest.raises(InputError, match=r"\[3, 3\] for 2 targets"):
        train_matrix(np.eye(3), [1, 2], [0, 0])


def test_a_wide_feature_does_not_drown_the_others():
    rows = np.random.default_rng(0).random((100, 2)) * [1, 1e6]
    training = train_matrix(rows, rows[:, 0], np.arange(100) // 5)
    assert training.held_out["model"].value > 0.97
    assert np.corrcoef(training.model.scores(rows), rows[:, 0])[0, 1] > 0.99
    with pytest.warns(LabdepWarning, match="feature 2 spans"):
        train_matrix(rows, rows[:, 0], np.arange(100) // 5, kernel="rbf", C=1)


def test_rbf_takes_its_gamma_from_the_data():
    rows = np.random.default_rng(0).random((150, 12)) * 10
    chosen, papers = (
        train_matrix(rows, rows.sum(axis=1), task="regress", kernel=kernel, C=100) for kernel in ("rbf", Kernel("rbf"))
    )
    assert papers.model.function.kernel.gamma == 1
    assert chosen.model.function.kernel.gamma == pytest.approx(1 / np.square(rows[:, None] - rows).sum(axis=2).mean())
    assert chosen.held_out["model"].value > 0.9 > papers.held_out["model"].value


def test_the_command_reports_its_gamma_and_keeps_a_given_one(labdep, examples, tmp_path):
    arguments = ["train", examples / "judgements.tsv", "-o", tmp_path / "model", "--kernel", "rbf", "-C", 1]
    arguments += ["--features", "PR-HV"]
    assert json.loads(labdep(*arguments, "-f", "json").stdout)["gamma"] < 0.2
    assert "gamma = 1\n" in labdep(*arguments, "--gamma", 1).stdout


def test_reliance_names_the_type_that_people_followed():
    rows = np.random.default_rng(0).random((300, 4))
    targets, groups = rows[:, 1] + rows[:, 2] - 0.5 * rows[:, 3], np.arange(300) // 5
    names = ["P-H:det", "R-H:nmod:poss", "R-H:nmod:poss_WN", "length:long"]
    model = train_matrix(rows, targets, groups, names=names, C=10, folds=0).model
    table = measure_reliance(model, rows, Judgements.from_arrays(targets, groups), "pairwise")
    assert [row.type for row in table] == ["nmod:poss", "length", "det"]
    assert [row.direction for row in table[:2]] == [1, -1]
    assert table[0].agreement_lost > 0.2 > 0.02 > abs(table[2].agreement_lost)
