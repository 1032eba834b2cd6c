import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from labdep_fast.diagnosis import trees
from labdep_fast.diagnosis._grower import Grower
from labdep_fast.diagnosis.distance import measure_distance
from labdep_fast.diagnosis.sampling import Cases, split_aligned, split_halves, split_unaligned


def noisy_cases(seed, count=3000):
    rng = np.random.default_rng(seed)
    matrix = rng.poisson([0.2, 1, 3, 8, 0.5, 2], (count, 6)).astype(np.uint8)
    log_odds = 2.0 * matrix[:, 0] - matrix[:, 1] * (matrix[:, 2] > 2) + 0.3 * (matrix[:, 3] - 8.0)
    return matrix, log_odds + rng.logistic(size=count) > 0


def as_columns(matrix):
    return {str(index): column for index, column in enumerate(matrix.T)}


def learner(matrix, labels):
    return trees.Learner(as_columns(matrix), labels, np.arange(len(labels)) % trees.FOLDS)


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_equals_scikit_learns_of_the_same_size(seed):
    matrix, labels = noisy_cases(seed)
    tree, importances = learner(matrix, labels).fit_tree()
    oracle = DecisionTreeClassifier(max_leaf_nodes=len(tree.splits) + 1, min_samples_split=50, min_samples_leaf=5)
    oracle.fit(matrix, labels)
    assert len(tree.splits) > 3
    assert tree.predict(as_columns(matrix)) == pytest.approx(oracle.predict_proba(matrix)[:, 1])
    assert [importances.get(name, 0) for name in as_columns(matrix)] == pytest.approx(oracle.feature_importances_)


def test_boosting_equals_scikit_learns_for_the_same_rounds():
    matrix, labels = noisy_cases(0)
    balanced = np.concatenate([np.flatnonzero(labels)[:1000], np.flatnonzero(~labels)[:1000]])
    matrix, labels = matrix[balanced], labels[balanced]
    first_rounds = trees.BoostedTrees(learner(matrix, labels).fit_boosted().trees[:5])
    oracle = HistGradientBoostingClassifier(
        learning_rate=trees.LEARNING_RATE, max_iter=5, max_leaf_nodes=6, l2_regularization=10, min_samples_leaf=9
    )
    expected = oracle.fit(matrix, labels).predict_proba(matrix)[:, 1]
    assert first_rounds.predict(as_columns(matrix)) == pytest.approx(expected, abs=1e-5)


def test_validation_keeps_a_tree_from_learning_noise():
    matrix, _ = noisy_cases(0)
    labels = (matrix[:, 1] > 0) ^ (np.random.default_rng(0).random(len(matrix)) < 0.2)
    tree, _ = learner(matrix, labels).fit_tree()
    assert tree.splits == [trees.Split(0, "1", 0.5)]


def test_features_with_many_values_of_any_sign_are_split():
    values = np.random.default_rng(0).normal(-5, 1e-3, (2000, 1))
    labels = values[:, 0] > np.median(values)
    tree, _ = learner(values, labels).fit_tree()
    assert ((tree.predict(as_columns(values)) > 0.5) == labels).mean() > 0.99


def test_the_grower_refuses_arrays_that_do_not_fit():
    with pytest.raises(ValueError, match="0 rows"):
        Grower(np.zeros((3, 0), np.uint8))
    grower = Grower(np.zeros((3, 10), np.uint8))
    with pytest.raises(ValueError, match="per row"):
        grower.grow(np.ones(9), np.ones(10), np.ones(3, np.uint8), trees.TREE_LIMITS)
    with pytest.raises(ValueError, match="leaves"):
        grower.grow(np.ones(10), np.ones(10), np.ones(3, np.uint8), {**trees.TREE_LIMITS, "max_leaves": 0})


TEXTS = [f"line {number % 200}" for number in range(300)] + ["", ""]


def test_aligned_lines_and_repeats_stay_together():
    train, test = split_aligned(TEXTS, seed=0)
    assert all(np.array_equal(*cases.lines) for cases in (train, test))
    trained, tested = ({TEXTS[line] for line in cases.lines[0]} for cases in (train, test))
    assert (len(trained), len(tested), trained & tested) == (140, 60, set())


@pytest.mark.parametrize("halves", [False, True])
def test_unaligned_classes_are_balanced_and_share_no_line_between_training_and_test(halves):
    other = TEXTS if halves else [f"line {number}" for number in range(100, 1500)]
    train, test = split_halves(TEXTS, seed=0) if halves else split_unaligned(TEXTS, other, seed=0)
    assert all(len(cases.lines[0]) == len(cases.lines[1]) for cases in (train, test))
    assert len(train.groups) / len(test.groups) == pytest.approx(7 / 3, rel=0.15)
    trained, tested = ({*(TEXTS[n] for n in c.lines[0]), *(other[n] for n in c.lines[1])} for c in (train, test))
    assert not trained & tested


def test_intervals_cover_the_true_distance_and_gain_when_lines_are_paired_and_repeated():
    rng = np.random.default_rng(0)
    lines = np.arange(600)
    test = Cases((lines, lines), np.tile(lines // 2, 2))
    covered = []
    for _ in range(1000):
        luck = rng.random(300).repeat(2)  # shared by a pair, its repeat and both classifiers
        near, far = (
            measure_distance(np.concatenate([luck < accuracy, luck < 1 - accuracy]) * 1.0, test)
            for accuracy in (0.6, 0.7)
        )
        gain = far.minus(near, same_groups=True)
        covered.append([near.low <= 20 <= near.high, gain.low <= 20 <= gain.high])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)
