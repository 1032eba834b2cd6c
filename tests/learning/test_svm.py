import sys
import tracemalloc
import types

import device_arrays
import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, SVR

from labdep_fast.errors import InputError, LabdepError
from labdep_fast.learning.svm.fitting import Svm
from labdep_fast.model.functions import KERNELS, Kernel

pytestmark = pytest.mark.filterwarnings("error::labdep_fast.errors.LabdepWarning")


def make_problem(count, scale=0.5):
    """Sparse rows with noisy targets, in rankings of five."""
    random = np.random.default_rng(count)
    rows = random.random((count, 20)) * (random.random((count, 20)) < 0.3)
    targets = rows @ random.normal(size=20) + random.normal(size=count) + 3
    first, second = ((np.arange(0, count, 5)[:, None] + side).ravel() for side in np.triu_indices(5, 1))
    swap = targets[first] < targets[second]
    return rows * scale, targets, np.where(swap, second, first), np.where(swap, first, second)


def kernel_matrix(kernel, rows):
    return pairwise_kernels(rows, metric=kernel, filter_params=True, gamma=1, coef0=1, degree=3)


def ranking_oracle(kernel, rows, better, worse, C, weights):
    values = kernel_matrix(kernel, rows)
    against_items = np.vstack([values[better] - values[worse], values[worse] - values[better]])
    gram = against_items[:, np.r_[better, worse]] - against_items[:, np.r_[worse, better]]
    svc = SVC(kernel="precomputed", C=C / 2, tol=1e-4).fit(gram, np.repeat([1, -1], len(better)), np.tile(weights, 2))
    return svc.decision_function(against_items.T) - svc.intercept_


def regression_oracle(kernel, rows, targets, C):
    return SVR(kernel=kernel, gamma=1, coef0=1, C=C, epsilon=0.2, tol=1e-6).fit(rows, targets).predict(rows)


def assert_agrees(scores, oracle):
    assert np.abs(scores - oracle).max() <= 1e-3 * oracle.std()


# One megabyte holds 396 examples, so those cases go through several working sets.
CASES = [(kernel, 1024) for kernel in KERNELS] + [("poly", 1), ("rbf", 1)]


@pytest.mark.parametrize("C", [0.01, 3])
@pytest.mark.parametrize(("kernel", "memory_mb"), CASES)
def test_ranking_agrees_with_scikit_learn(kernel, memory_mb, C):
    rows, _, better, worse = make_problem(250)
    weights = 0.5 + np.arange(len(better)) % 3
    function = Svm(kernel=Kernel(kernel), memory_mb=memory_mb).fit_ranking(rows, better, worse, C, weights)
    assert_agrees(function(rows), ranking_oracle(kernel, rows, better, worse, C, weights))


@pytest.mark.parametrize("C", [0.01, 3])
@pytest.mark.parametrize(("kernel", "memory_mb"), CASES)
def test_regression_agrees_with_scikit_learn(kernel, memory_mb, C):
    rows, targets, _, _ = make_problem(600)
    function = Svm(kernel=Kernel(kernel), memory_mb=memory_mb).fit_regression(rows, targets, C, 0.2)
    assert_agrees(function(rows), regression_oracle(kernel, rows, targets, C))


def test_nonnegative_ranking_is_the_constrained_optimum():
    rows, _, better, worse = make_problem(40)
    differences = rows[better] - rows[worse]

    def dual(alpha):
        weights = np.maximum(alpha @ differences, 0)
        return weights @ weights / 2 - alpha.sum(), differences @ weights - 1

    start, bounds = np.zeros(len(better)), [(0, 2)] * len(better)
    alpha = minimize(dual, start, jac=True, bounds=bounds, options={"ftol": 0, "gtol": 1e-10}).x
    function = Svm(nonnegative=True).fit_ranking(rows, better, worse, 2)
    assert function.weights.min() == 0
    assert_agrees(function(rows), rows @ np.maximum(alpha @ differences, 0))


def test_nonnegative_regression_keeps_a_negative_bias():
    rows = make_problem(100)[0]
    function = Svm(nonnegative=True).fit_regression(rows, 3 * rows[:, 0] - 0.5 * rows[:, 1] - 5, 10, 0.01)
    assert function.weights.min() == function.weights[1] == 0
    assert function.weights[0] == pytest.approx(3, abs=0.2)
    assert function.bias == pytest.approx(-5, abs=0.2)


def test_kernel_training_stays_inside_its_memory_budget():
    rows, _, better, worse = make_problem(1500)  # the whole matrix of pairs would take 36 MB
    tracemalloc.start()
    Svm(kernel=Kernel("rbf"), memory_mb=16).fit_ranking(rows, better, worse, 0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * 2**20


@pytest.mark.parametrize("kernel", KERNELS)
def test_degenerate_data_gives_a_constant(kernel):
    svm, rows = Svm(kernel=Kernel(kernel)), make_problem(10)[0]
    np.testing.assert_allclose(svm.fit_regression(rows, np.full(10, 7.0), 1)(rows), 7)
    np.testing.assert_allclose(svm.fit_ranking(rows, [0, 1], [1, 0], 1)(rows), 0, atol=1e-9)
    np.testing.assert_allclose(svm.fit_ranking(0 * rows, [0], [1], 1)(rows), 0, atol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
def test_thundersvm_regression_agrees_with_scikit_learn(kernel):
    pytest.importorskip("thundersvm")
    rows, targets, _, _ = make_problem(100)
    function = Svm(kernel=Kernel(kernel), solver="thundersvm").fit_regression(rows, targets, 1, 0.2)
    assert_agrees(function(rows), regression_oracle(kernel, rows, targets, 1))


def test_thundersvm_ranking_agrees_with_scikit_learn():
    pytest.importorskip("thundersvm")
    rows, _, better, worse = make_problem(50)
    weights = 1 + np.arange(len(better)) % 2
    function = Svm(solver="thundersvm").fit_ranking(rows, better, worse, 1, weights)
    assert_agrees(function(rows), ranking_oracle("linear", rows, better, worse, 1, weights))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kernel": Kernel("rbf")}, "ranking with the rbf kernel"),
        ({"nonnegative": True}, "non-negative"),
        ({"device": "cuda"}, "GPU build"),
    ],
)
def test_thundersvm_refuses_the_rest_by_name(settings, message):
    pytest.importorskip("thundersvm")
    with pytest.raises(LabdepError, match=message):
        Svm(solver="thundersvm", **settings).check("rank")


@pytest.mark.parametrize(("kernel", "memory_mb"), CASES)
def test_the_solver_keeps_device_and_host_arrays_apart(kernel, memory_mb, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", device_arrays.cupy)
    rows, targets, better, worse = make_problem(450)
    cpu, cuda = (Svm(kernel=Kernel(kernel), memory_mb=memory_mb, device=device) for device in ("cpu", "cuda"))
    assert_agrees(cuda.fit_regression(rows, targets, 0.1)(rows), cpu.fit_regression(rows, targets, 0.1)(rows))
    assert_agrees(cuda.fit_ranking(rows, better, worse, 0.1)(rows), cpu.fit_ranking(rows, better, worse, 0.1)(rows))


def test_cuda_without_cupy_or_a_gpu_is_a_clear_error(monkeypatch):
    def no_device():
        raise RuntimeError("cudaErrorNoDevice")

    cupy = types.SimpleNamespace(cuda=types.SimpleNamespace(runtime=types.SimpleNamespace(getDeviceCount=no_device)))
    for module, message in [(None, r"labdep_fast\[cuda\]"), (cupy, "no usable GPU")]:
        monkeypatch.setitem(sys.modules, "cupy", module)
        with pytest.raises(LabdepError, match=message):
            Svm(device="cuda").check("regress")


@pytest.mark.parametrize(
    "arguments",
    [
        ([[np.nan], [1]], [0], [1], 1),
        ([1, 2], [0], [1], 1),
        ([[0], [1]], [0], [2], 1),
        ([[0], [1]], [0, 1], [1], 1),
        ([[0], [1]], [], [], 1),
        ([[0], [1]], [0], [1], 0),
        ([[0], [1]], [0], [1], 1, [-1]),
    ],
)
def test_bad_arrays_are_refused(arguments):
    with pytest.raises(InputError):
        Svm().fit_ranking(*arguments)
