"""A diagnosis, from raw text to its page, beside scoring as many lines; and its trees beside scikit-learn's."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier
from workloads import distinct_lines

from labdep_fast import Metric
from labdep_fast.diagnosis import trees
from labdep_fast.diagnosis.features import FeatureSet

LINES = 10_000


@pytest.fixture(scope="module")
def corpora(rows):
    hypotheses, references = zip(*rows, strict=True)
    return [list(distinct_lines(lines, LINES)) for lines in (references, hypotheses)]


def labdep(*arguments):
    subprocess.run([sys.executable, "-m", "labdep_fast", *arguments, "-j", "1"], check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("model", ["default", "lfg-f"])
def test_text_to_page_against_scoring(race, report, corpora, tmp_path, model):
    native, output, page = (tmp_path / name for name in ("native.txt", "output.txt", "page.html"))
    for path, lines in zip((native, output), corpora, strict=True):
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    ratio = race(
        lambda: labdep("diagnose", native, output, "--html", page),
        lambda: labdep("score", native, "-i", output, "-m", model),
        items=LINES,
    )
    report(times_as_long=1 / ratio, page_mb=page.stat().st_size / 1e6)


def test_one_cross_validated_tree_against_scikit_learn(race, corpora):
    columns = FeatureSet().measure(Metric("lfg-f", nbest=1).parse([*corpora[0], *corpora[1]]))
    matrix = np.stack([values for values in columns.values() if values.any()], axis=1, dtype=np.float32)
    labels, folds = np.arange(2 * LINES) < LINES, np.arange(2 * LINES) % trees.FOLDS
    peer = DecisionTreeClassifier(max_leaf_nodes=32, min_samples_split=50, min_samples_leaf=5)
    race(
        lambda: trees.Learner(columns, labels, folds).fit_tree(),
        lambda: [peer.fit(matrix[folds != fold], labels[folds != fold]) for fold in range(trees.FOLDS + 1)],
        items=2 * LINES,
        rounds=1,
    )
