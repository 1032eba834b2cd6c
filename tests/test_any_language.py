"""Each command and call takes the default model with no option, in languages that have no built-in parser."""

import json
import multiprocessing
import os
import pickle
import subprocess
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from languages import SENTENCES

import labdep_fast
from labdep_fast import Metric
from labdep_fast.tuning import Reward, TuningSet

EXTRACT = ["--sctype", "BLEU", "--scfile", "scores.dat", "--ffile", "features.dat", "-r", "ref", "-n", "list"]


@pytest.fixture(scope="module")
def metric():
    return Metric(jobs=1)


@pytest.fixture(params=SENTENCES)
def rows(request, tmp_path, monkeypatch):
    """The sentences, which are also in the working folder. The n-best list puts the unrelated translation first."""
    monkeypatch.chdir(tmp_path)
    rows = SENTENCES[request.param]
    files = dict(zip(["ref", "close", "far"], zip(*rows, strict=True), strict=True))
    files["list"] = [
        f"{number} ||| {text} ||| LM0= {-place} TM0= {place} ||| {-place}"
        for number, (_, close, far) in enumerate(rows)
        for place, text in enumerate([far, close])
    ]
    files["judged.tsv"] = ["reference\thypothesis\tscore"]
    files["judged.tsv"] += [f"{row[0]}\t{text}\t{-place}" for row in rows for place, text in enumerate(row[1:])]
    for name, lines in files.items():
        Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return rows


@pytest.fixture
def scores(metric, rows):
    """[close or unrelated, sentence]"""
    return np.array([[metric.sentence_score(row[side], row[:1]).score for row in rows] for side in (1, 2)])


def test_score(labdep, scores):
    printed = labdep("score", "ref", "-i", "close", "far", "-sl", "-b", "-w", 12)
    np.testing.assert_allclose(np.loadtxt(printed.stdout.splitlines()).T, scores, atol=1e-9)
    assert printed.stderr == "" and scores[0].min() > scores[1].max() + 20


def test_parser_options_change_nothing(labdep, rows):
    options = "-l", "en-fi", "-k", 2, "--parser", "stanza"
    assert labdep("score", "ref", "-i", "close", *options).output == labdep("score", "ref", "-i", "close").output


def test_features(labdep, metric, scores):
    header, *lines = labdep("features", "ref", "-i", "close").stdout.splitlines()
    assert header.split("\t") == metric.model.columns
    assert metric.model.scores(np.loadtxt(lines)).tolist() == scores[0].tolist()


def test_tune(labdep, scores):
    report = json.loads(labdep("tune", "list", "-r", "ref", "-o", "weights").stdout)
    assert report["after"]["score"] == pytest.approx(scores[0].mean())


def test_extractor_and_evaluator(labdep, scores):
    labdep("extractor", *EXTRACT)
    assert np.loadtxt("scores.dat", comments="SCORES")[:, 0].tolist() == np.round(10 * scores[::-1].T.ravel()).tolist()
    assert labdep("evaluator", "-R", "ref", "-C", "close").stdout == f"{scores[0].mean() / 100:.6f}\n"


def test_mertdir(labdep, scores):
    Path("moses").mkdir()
    for name in "mert", "kbmira", "pro":
        Path("moses", name).touch(0o755)
    labdep("mertdir", "bin", "--moses", "moses")
    environment = {**os.environ, "PYTHONPATH": str(Path(labdep_fast.__file__).parent.parent)}
    printed = subprocess.check_output(["bin/evaluator", "-R", "ref", "--nbest", "list"], env=environment)
    assert float(printed) == pytest.approx(scores[1].mean() / 100, abs=1e-6)


def test_compare(labdep, scores):
    systems = json.loads(labdep("compare", "ref", "-i", "far", "close", "-f", "json").stdout)["systems"]
    assert [system["system"] for system in systems] == ["close", "far"]
    assert [system["score"] for system in systems] == pytest.approx(scores.mean(axis=1), abs=0.01)


def test_mbr(labdep, rows):
    chosen = labdep("mbr", "far", "close", "ref").stdout.splitlines()
    assert all(text in row[:2] for text, row in zip(chosen, rows, strict=True))


def test_serve_and_reward(labdep, rows, scores):
    replies = labdep("serve", stdin="".join(f"SCORE ||| {row[0]} ||| {row[1]}\n" for row in rows)).stdout
    np.testing.assert_allclose(np.loadtxt(replies.splitlines())[:, 0], scores[0] / 100)
    reward = pickle.loads(pickle.dumps(Reward(Metric())))
    rewards = reward(completions=[row[1] for row in rows], reference=[row[0] for row in rows])
    np.testing.assert_allclose(rewards, scores[0] / 100)


def test_threads_and_a_forked_process(metric, rows, scores):
    arguments = [row[1] for row in rows], [[row[0] for row in rows]]
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as processes, ThreadPoolExecutor(1) as threads:
        for pool in processes, threads:
            assert pool.submit(metric.segment_scores, *arguments).result().tolist() == scores[0].tolist()


def test_correlate_and_train(labdep, rows):
    assert "default  100.0" in labdep("correlate", "judged.tsv", "--measure", "pairwise", "--no-bleu").stdout
    labdep("train", "judged.tsv", "-o", "mine.model", "--folds", 2)
    close, far = Metric("mine.model").score_files(["close", "far"], ["ref"])
    assert close.score > far.score


def test_a_score_cache_serves_only_the_model_that_filled_it(examples, tmp_path):
    references = [(examples / "reference.txt").read_text().splitlines()]
    found = []
    for metric in Metric("syntactic"), Metric(), Metric(lowercase=True):
        found += TuningSet(metric, references, cache=tmp_path / "cache").scores([0], ["JULIE got a car."]).tolist()
        assert found[-1] == metric.sentence_score("JULIE got a car.", references[0][:1]).score
    assert len(set(found)) == 3


@pytest.mark.parametrize("options", [["-l", "en"], ["-l", "de"]], ids=" ".join)
def test_what_parse_writes_scores_as_its_text(labdep, tmp_path, options):
    lines = ["Julie can't buy  “the” <b>U.S.</b> car &amp; bike.", "", "Wir gehen zum Bahnhof #1\t|", "It is 北京 😀"]
    text, parsed, other = tmp_path / "text", tmp_path / "text.conllu", tmp_path / "other"
    text.write_text("\n".join(lines), encoding="utf-8")
    other.write_text("\n".join(line.replace("i", "e") for line in lines), encoding="utf-8")
    labdep("parse", text, "-o", parsed, "-k", 1, *options)
    results = [labdep("score", other, "-i", path, "-sl", "-b", "-w", 17).stdout for path in (text, parsed)]
    assert results[0] == results[1]


@pytest.mark.parametrize(("first_letter", "joint"), [(0x13A0, " "), (0x0780, " "), (0x0F49, "་")])
def test_scripts_that_the_vocabulary_lacks_are_on_the_scale(metric, first_letter, joint):
    """Made-up words in Cherokee, Thaana and Tibetan letters."""
    letters = np.random.default_rng(0).integers(first_letter, first_letter + 30, (2, 20, 4))
    reference, unrelated = (["".join(map(chr, word)) for word in words] for words in letters)
    close = [*reference[:9], unrelated[0], *reference[10:]]
    near, far = metric.pairwise([joint.join(close), joint.join(unrelated)], [joint.join(reference)])[:, 0]
    assert near > 70 and far < 30
