from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from labdep_fast.errors import InputError
from labdep_fast.tuning import rerank, tune_mert, tune_mira
from labdep_fast.tuning._kernels import MiraLearner, best_rows, line_search, weigh_columns

OPTIMISERS = [tune_mert, tune_mira]


def mean_gain_at(step, sentences):
    """Each sentence is a list of (intercept, slope, gain); `max` keeps the first of equals."""
    return sum(max(lines, key=lambda line: line[0] + step * line[1])[2] for lines in sentences) / len(sentences)


def brute_force(sentences):
    """Try a point between every two neighbouring crossings of any two lines, in exact arithmetic."""
    crossings = {
        (a[0] - b[0]) / (b[1] - a[1]) for lines in sentences for a, b in combinations(lines, 2) if a[1] != b[1]
    }
    points = sorted(crossings | {Fraction(0)})
    steps = [points[0] - 1, *((a + b) / 2 for a, b in pairwise(points)), points[-1] + 1]
    return max(mean_gain_at(step, sentences) for step in steps)


def assert_line_search_is_exact(sentences):
    offsets = np.cumsum([0, *map(len, sentences)])
    step, score = line_search(offsets, *np.array([line for lines in sentences for line in lines], float).T.copy())
    exact = [[tuple(map(Fraction, line)) for line in lines] for lines in sentences]
    assert score == pytest.approx(float(brute_force(exact)))
    assert score == pytest.approx(float(mean_gain_at(Fraction(step), exact)))


small = st.integers(-4, 4)  # so that parallel, identical and concurrent lines are common


@settings(max_examples=200)
@given(st.lists(st.lists(st.tuples(small, small, st.integers(0, 9)), min_size=1, max_size=8), min_size=1, max_size=4))
def test_line_search_equals_brute_force_on_degenerate_lines(sentences):
    assert_line_search_is_exact(sentences)


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_line_search_equals_brute_force_on_real_numbers(seed):
    random = np.random.default_rng(seed)
    assert_line_search_is_exact([random.normal(size=(random.integers(1, 16), 3)).tolist() for _ in range(3)])


def test_line_search_when_every_line_is_on_the_envelope():
    assert_line_search_is_exact([[(-x * x, x, (x * 7) % 23) for x in range(-11, 12)]])


def test_line_search_ignores_a_sliver_made_by_rounding():
    # Both sentences change at a step of 0.3, one for the better and one for the worse.
    intercepts, slopes = np.array([0.3, 0, 0.1 + 0.2, 0]), np.array([0.0, 1, 0, 1])
    assert line_search(np.array([0, 2, 4]), intercepts, slopes, np.array([0.0, 10, 10, 0]))[1] == 5


def planted(sentences=40, hypotheses=12, width=5, seed=0):
    """A task whose scores are linear in features of very different sizes."""
    random = np.random.default_rng(seed)
    features = random.normal(size=(sentences * hypotheses, width))
    scores = 50 + 5 * features @ random.normal(size=width)
    return features * np.geomspace(1, 10, width), scores, np.repeat(np.arange(sentences), hypotheses)


@pytest.mark.parametrize("optimise", OPTIMISERS)
def test_finds_planted_weights_that_hold_on_other_sentences(optimise):
    features, scores, ids = planted(sentences=120)
    seen = ids < 80
    result = optimise(features[seen], scores[seen], ids[seen])
    assert result.rows.tolist() == rerank(features[seen], ids[seen], result.weights).tolist()
    assert result.score == scores[result.rows].mean()
    held_out = scores[~seen][rerank(features[~seen], ids[~seen], result.weights)].mean()
    assert held_out > scores[~seen].reshape(40, -1).max(axis=1).mean() - 0.3


@pytest.mark.parametrize("optimise", OPTIMISERS)
def test_seeded_and_indifferent_to_the_order_of_sentences_in_the_arrays(optimise):
    features, _, ids = planted()
    scores = np.random.default_rng(1).uniform(0, 100, len(ids))
    weights = optimise(features, scores, ids, seed=3).weights.tolist()
    interleaved = np.arange(len(ids)).reshape(40, -1).T.ravel()
    assert (
        optimise(features[interleaved], scores[interleaved], ids[interleaved] * 7, seed=3).weights.tolist() == weights
    )
    assert optimise(sparse.coo_array(features), scores, ids, seed=3).weights.tolist() == weights
    assert optimise(features, scores, ids, seed=4).weights.tolist() != weights


def test_mert_is_the_same_on_any_number_of_threads_and_restarts_help():
    features, _, ids = planted()
    scores = np.random.default_rng(1).uniform(0, 100, len(ids))
    one, three = (tune_mert(features, scores, ids, jobs=jobs) for jobs in (1, 3))
    assert one.weights.tolist() == three.weights.tolist()
    assert one.score > tune_mert(features, scores, ids, restarts=0, directions=0).score


def test_mert_keeps_the_scale_of_the_weights_and_those_it_cannot_judge():
    features, scores, ids = planted()
    features[:, 2] = ids
    weights = tune_mert(features, scores, ids, initial=[1, -1, 7, 1, 1], restarts=2).weights
    assert weights[2] == 7
    assert np.abs(weights).sum() == pytest.approx(11)


@pytest.mark.parametrize("optimise", OPTIMISERS)
@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 2), *[st.floats(-1e38, 1e38)] * 3), min_size=1, max_size=8))
def test_never_worse_than_the_start_on_any_finite_numbers(optimise, rows):
    ids, table = np.array([row[0] for row in rows]), np.array([row[1:] for row in rows])
    features, scores = table[:, :2], table[:, 2]
    result = optimise(features, scores, ids, initial=[1, -1], **({"restarts": 1} if optimise is tune_mert else {}))
    assert np.isfinite(result.weights).all()
    assert result.score >= scores[rerank(features, ids, [1, -1])].mean()


def test_mira_equals_a_plain_version():
    features, scores, _ = planted(sentences=6, hypotheses=5)
    features[np.random.default_rng(0).random(features.shape) < 0.5] = 0
    order = np.random.default_rng(0).integers(0, 6, 40)
    weights, history = np.ones(5), []
    for sentence in order:
        rows, gains = features[5 * sentence :][:5], scores[5 * sentence :][:5]
        hope, fear = np.argmax(rows @ weights + gains), np.argmax(rows @ weights - gains)
        difference = rows[hope] - rows[fear]
        if (loss := gains[hope] - gains[fear] - difference @ weights) > 0 and difference.any():
            weights = weights + min(0.1, loss / (difference @ difference)) * difference
        history.append(weights)
    matrix = sparse.csr_array(features)
    parts = (matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    learner = MiraLearner(np.arange(0, 31, 5), *parts, scores, np.ones(5), 0.1)
    learner.visit(order[:15])
    assert learner.visit(order[15:]) == pytest.approx(np.mean(history, axis=0))


def test_mira_learns_among_a_million_sparse_features():
    ids = np.repeat(np.arange(50), 2)
    columns = np.stack([np.tile([7, 999_999], 50), 100 + np.arange(100)], axis=1).ravel()
    features = sparse.csr_array((np.ones(200), columns, np.arange(0, 201, 2)), shape=(100, 1_000_000))
    result = tune_mira(features, np.tile([20, 60], 50), ids, epochs=2)
    assert result.score == 60
    assert (result.weights.argmin(), result.weights.argmax()) == (7, 999_999)
    with pytest.raises(InputError, match="use MIRA"):
        tune_mert(features, np.zeros(100), ids)


@pytest.mark.parametrize("optimise", OPTIMISERS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": [[1.0], [np.nan]]}, "finite"),
        ({"features": [1.0, 2.0]}, "a row per hypothesis"),
        ({"features": np.empty((0, 3))}, "a row per hypothesis"),
        ({"features": [["a"], ["b"]]}, "array of numbers"),
        ({"scores": [1.0]}, r"shape \(2,\)"),
        ({"scores": [1.0, np.inf]}, "finite"),
        ({"ids": [0.0, 0.5]}, "one integer"),
        ({"initial": [1.0, 2.0]}, r"shape \(1,\)"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_arrays_are_refused(optimise, change, message):
    with pytest.raises(InputError, match=message):
        optimise(**{"features": [[1.0], [2.0]], "scores": [1.0, 2.0], "ids": [0, 0], **change})


def test_kernels_check_every_index():
    two, offsets = np.ones(2), np.array([0, 2])
    broken = sparse.csr_array(np.ones((2, 2)))
    broken.indices[0] = 99
    starts, columns = np.array([0, 1, 2]), np.zeros(2, np.int32)
    for call in [
        lambda: line_search(np.array([0, 3]), two, two, two),
        lambda: line_search(np.array([0, 5, 2]), two, two, two),
        lambda: line_search(offsets, two, np.ones(1), two),
        lambda: line_search(offsets, two * np.nan, two, two),
        lambda: best_rows(np.array([0, 0, 2]), two),
        lambda: weigh_columns(np.ones((3, 2)), two[None]),
        lambda: MiraLearner(offsets, starts, columns + 2, two, two, two, 1),
        lambda: MiraLearner(offsets, np.array([0, 9, 2]), columns, two, two, two, 1),
        lambda: MiraLearner(offsets, starts, columns, two, two, two, 1).visit(np.array([1])),
        lambda: rerank(broken, [0, 0], two),
    ]:
        with pytest.raises(ValueError):
            call()
