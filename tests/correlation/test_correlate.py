import json

import numpy as np
import pytest
from sacrebleu import corpus_chrf
from sacrebleu.metrics import BLEU

from labdep_fast import InputError, Metric
from labdep_fast.correlation import correlate
from labdep_fast.learning.reading import read_judgements
from labdep_fast.training import train


@pytest.fixture(scope="module")
def judged(examples):
    return examples / "judgements.tsv"


@pytest.fixture
def with_peers(judged, tmp_path):
    """`Echo` repeats the judgements but for every fourth row, and `Errors` negates them."""
    header, *rows = judged.read_text().splitlines()[1:]
    scores = [row.split("\t")[4] for row in rows]
    echoes = [score if number % 4 else ["", "NaN", "None"][number % 3] for number, score in enumerate(scores)]
    lines = [f"{row}\t{echo}\t-{score}\t{score}" for row, echo, score in zip(rows, echoes, scores, strict=True)]
    (tmp_path / "peers.tsv").write_text("\n".join([f"{header}\tEcho\tErrors\tchrF", *lines]))
    return tmp_path / "peers.tsv"


def test_correlate_reports_each_file_and_their_mean(labdep, judged, tmp_path):
    lines = judged.read_text().splitlines(keepends=True)
    (tmp_path / "half.tsv").write_text("".join(lines[:20]) + "13\tbroken\tA.\tB.\t\t\n")
    train(judged, C=1, folds=0).model.save(tmp_path / "mine.model")
    arguments = "correlate", judged, tmp_path / "half.tsv", "-m", "lfg-f", tmp_path / "mine.model", "--types"
    result = labdep(*arguments, "--baseline", "lfg-f", "-f", "json")
    report = json.loads(result.stdout)
    assert "1 of 19 rows have no score" in result.stderr
    assert [(file["rows"], file["unjudged"]) for file in report["files"]] == [(36, 0), (18, 1)]
    pearsons = [file["agreement"]["pearson"]["mine"]["value"] for file in report["files"]]
    judgements = read_judgements(judged)
    scores = Metric(tmp_path / "mine.model").segment_scores(judgements.hypotheses, [judgements.references])
    assert pearsons == pytest.approx([np.corrcoef(scores[:n], judgements.human[:n])[0, 1] for n in (36, 18)])
    mean = report["mean"]["pearson"]
    assert list(mean) == ["lfg-f", "mine", "BLEU", "BLEU+1", "chrF"]
    assert mean["mine"]["difference"]["value"] == pytest.approx(np.mean(pearsons) - mean["lfg-f"]["value"])
    assert "wording:sense" in [row["type"] for row in report["types"]["mine"]["rows"]]
    assert "Mean over 2 files" in labdep(*arguments).stdout


def test_a_model_of_the_paper_relies_on_dependency_types(labdep, judged):
    report = json.loads(labdep("correlate", judged, "-m", "pr-hv-l", "--types", "-f", "json").stdout)
    assert "nsubj" in [row["type"] for row in report["types"]["pr-hv-l"]["rows"]]


def test_models_of_one_name_stay_apart(judged):
    result = correlate(judged, [Metric("lfg-f"), Metric("lfg-f", partial="none")], baselines=[], resamples=0)
    first, second = result.mean["pearson"].values()
    assert first.value != second.value and first.interval is None


def test_peers_skip_their_missing_values(labdep, with_peers, judged):
    arguments = "correlate", with_peers, judged, "-m", "lfg-f", "--peers", "Echo", "chrF", "--penalty-peers", "Errors"
    report = json.loads(labdep(*arguments, "--resamples", 50, "-f", "json").stdout)
    assert [file["missing"] for file in report["files"]] == [{"Echo": 9}, {"Echo": 36, "chrF#column": 36, "Errors": 36}]
    pearson = report["files"][0]["agreement"]["pearson"]
    assert [pearson[peer]["value"] for peer in ("Echo", "Errors", "chrF#column")] == pytest.approx([1, 1, 1])
    scored = read_judgements(judged).select(np.arange(36) % 4 > 0)
    chrf = correlate(scored, [Metric("lfg-f")], resamples=0).mean["pearson"]["chrF"].value
    assert chrf != pytest.approx(pearson["chrF"]["value"])
    assert pearson["Echo"]["difference"]["value"] == pytest.approx(1 - chrf)
    assert "Echo" not in report["mean"]["pearson"]
    assert "9 rows without Echo" in labdep(*arguments, "--resamples", 0, "--baseline", "echo").stdout


def test_a_peer_that_no_file_has_is_refused(with_peers):
    with pytest.raises(InputError, match="no file has scores in a column named 'COMET'"):
        correlate(with_peers, [Metric("lfg-f")], peers=["Echo", "COMET"])


def test_systems_are_compared_by_corpus_chrf_and_pooled(labdep, judged):
    report = json.loads(labdep("correlate", judged, judged, "-m", "lfg-f", "--resamples", 50, "-f", "json").stdout)
    judgements = read_judgements(judged)
    people, chrf = [], []
    for system in range(3):
        own = judgements.select(judgements.system == system)
        people.append(own.human.mean())
        chrf.append(corpus_chrf(own.hypotheses, [own.references]).score)
    assert report["mean"]["system-pearson"]["corpus-chrF"]["value"] == pytest.approx(np.corrcoef(people, chrf)[0, 1])
    assert "corpus-chrF" not in report["mean"]["soft-pairwise"]
    pooled = report["pooled"]
    assert (pooled["pairs"], pooled["baseline"]) == (6, "corpus-chrF")
    assert pooled["system-pairwise"]["lfg-f"]["difference"]["value"] == 0
    assert "Pooled over 6 pairs of systems" in labdep("correlate", judged, judged, "-m", "lfg-f").stdout


def test_sharing_parses_changes_no_score(judged):
    metrics = [Metric("lfg-f"), Metric(), Metric("r-h-l"), Metric("lfg-f", nbest=1)]
    together = correlate(judged, metrics, baselines=[], measures=["pearson"], resamples=0).mean["pearson"]
    judgements = read_judgements(judged)
    alone = [metric.segment_scores(judgements.hypotheses, [judgements.references]) for metric in metrics]
    expected = [np.corrcoef(scores, judgements.human)[0, 1] for scores in alone]
    assert [estimate.value for estimate in together.values()] == pytest.approx(expected)


def test_each_file_gets_its_own_scripts_tokeniser(labdep, judged, tmp_path):
    texts = {
        "zh": ["他昨天买了一辆红色的汽车。", "他昨天买了一辆红车。", "昨天他卖了一辆红色的汽车。", "她喜欢自行车。"],
        "char": [
            "彼は昨日赤い車を買った。",
            "彼は昨日赤い車を買いました。",
            "彼は赤い車を売った。",
            "自転車が好きだ。",
        ],
    }
    for tokenizer, (reference, *outputs) in texts.items():
        rows = [f"{reference}\t{output}\t{score}" for output, score in zip(outputs, [9, 4, 1], strict=True)]
        (tmp_path / f"{tokenizer}.tsv").write_text("\n".join(["reference\thypothesis\tscore", *rows]), "utf-8")
    arguments = "correlate", tmp_path / "zh.tsv", tmp_path / "char.tsv", judged, "--resamples", 0
    files = json.loads(labdep(*arguments, "-f", "json").stdout)["files"]
    assert [file["bleu_tokenizer"] for file in files] == ["zh", "char", "13a"]
    for file, (tokenizer, (reference, *outputs)) in zip(files, texts.items(), strict=False):
        bleu = BLEU(tokenize=tokenizer, smooth_method="add-k")
        scores = [bleu.corpus_score([output], [[reference]]).score for output in outputs]
        assert file["agreement"]["pearson"]["BLEU+1"]["value"] == pytest.approx(np.corrcoef(scores, [9, 4, 1])[0, 1])
    assert "BLEU's tokeniser is zh" in labdep(*arguments).stdout
