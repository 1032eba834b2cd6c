"""Training and kernel models on real judgements."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from labdep_fast import Metric
from labdep_fast.learning.judgements import Judgements
from labdep_fast.learning.reading import read_all
from labdep_fast.learning.svm.fitting import Svm
from labdep_fast.model.functions import Kernel
from labdep_fast.training import train

RBF = Svm(kernel=Kernel("rbf"))


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def files_of(data, name):
    return sorted((data / "judgements" / "train" / name).glob("*-en.tsv.gz"))


def features_of(judgements, feature_set):
    matrix = Metric("lfg-f").features(judgements.hypotheses, [judgements.references], feature_set).matrix
    return np.ascontiguousarray(matrix[:, matrix.any(axis=0)])


@pytest.mark.parametrize("feature_set", ["PR-HV", "R-H"])
def test_rbf_regression_against_scikit_learn(data, race, report, feature_set):
    judgements = Judgements.join(read_all(files_of(data, "wmt22-da"))).sample(7_000)
    rows, targets = features_of(judgements, feature_set)[judgements.item[:7_000]], judgements.human[:7_000]
    fitted = {}
    race(
        lambda: fitted.update(ours=RBF.fit_regression(rows, targets, C=1, epsilon=0.1)),
        lambda: fitted.update(peer=SVR(gamma=1, C=1, epsilon=0.1).fit(rows, targets)),
        items=len(rows),
    )

    def objective(support, coefficients, bias):
        def outputs(points):
            return rbf_kernel(points, support, gamma=1) @ coefficients

        return coefficients @ outputs(support) / 2 + np.maximum(abs(targets - outputs(rows) - bias) - 0.1, 0).sum()

    ours = objective(fitted["ours"].support, fitted["ours"].coefficients, fitted["ours"].bias)
    peer = objective(fitted["peer"].support_vectors_, fitted["peer"].dual_coef_[0], fitted["peer"].intercept_[0])
    report(columns=rows.shape[1], our_objective=ours, peer_objective=peer)
    assert ours <= peer * (1 + 1e-5)


@pytest.mark.large
def test_linear_ranking_against_scoring(data, race, report, tmp_path):
    """Both are whole commands with one job. A ratio of 1/3 is three times the time of scoring."""
    files = files_of(data, "wmt13-rr")
    judgements = Judgements.join(read_all(files))
    for name, texts in (("hypotheses", judgements.hypotheses), ("references", judgements.references)):
        (tmp_path / name).write_text("".join(texts[item] + "\n" for item in judgements.item), encoding="utf-8")
    peaks = {}

    def labdep(command, *arguments):
        process = subprocess.Popen([sys.executable, "-m", "labdep_fast", command, "-j", "1", *arguments])
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        peaks[command] = usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)

    race(
        lambda: labdep("train", *files, "-C", "0.01", "-o", tmp_path / "ranking.model"),
        lambda: labdep("score", tmp_path / "references", "-i", tmp_path / "hypotheses", "-m", "lfg-f"),
        items=len(judgements),
        rounds=1,
    )
    # A child's peak starts at its parent's, so this is an upper bound.
    report(train_peak_mb=peaks["train"])


@pytest.mark.large
def test_rbf_ranking_on_50000_pairs(data, benchmark, report):
    judgements = Judgements.join(read_all(files_of(data, "wmt13-rr"))).sample(24_000)
    rows, pairs = features_of(judgements, "PR-HV"), judgements.pairs
    assert len(pairs) >= 50_000
    start = time.process_time()
    arguments = rows, pairs.better[:50_000], pairs.worse[:50_000], 0.1, pairs.counts[:50_000]
    function = benchmark.pedantic(RBF.fit_ranking, arguments, rounds=1)
    report(cpu_seconds=time.process_time() - start, support_vectors=len(function.support))


def test_scoring_with_a_kernel_model_against_lfg_f(data, race):
    model = train(files_of(data, "wmt15-da"), task="regress", kernel="rbf", C=1, folds=0).model
    judgements = Judgements.join(read_all(files_of(data, "wmt16-da")))

    def score(metric):
        return metric.corpus_score(judgements.hypotheses, [judgements.references]).score

    setups = {"setup": lambda: Metric(model, jobs=1), "peer_setup": lambda: Metric("lfg-f", jobs=1)}
    race(score, score, items=len(judgements.hypotheses), **setups)
