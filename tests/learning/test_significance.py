import numpy as np
import pytest
from scipy import stats

from labdep_fast.errors import InputError
from labdep_fast.learning.significance import (
    all_pairs_randomization,
    confidence_interval,
    holm,
    paired_bootstrap,
    paired_randomization,
)

each_test = pytest.mark.parametrize("test", [paired_bootstrap, paired_randomization])


def systems(gain, size=400, seed=0):
    rng = np.random.default_rng(seed)
    baseline = rng.uniform(20, 80, size)
    return baseline, baseline + rng.normal(gain, 10, size)


@each_test
def test_identical_systems_give_one(test):
    baseline, _ = systems(0)
    assert test(baseline, baseline.copy()) == 1


@each_test
@pytest.mark.parametrize("gain", [0, 0.6, 1.2, 5])
def test_p_agrees_with_a_paired_t_test_either_way_round(test, gain):
    baseline, system = systems(gain)
    assert test(baseline, system) == pytest.approx(stats.ttest_rel(baseline, system).pvalue, abs=0.03)
    assert test(baseline, system) == test(system, baseline) > 0


def test_randomization_agrees_with_the_exact_test():
    # Few distinct differences make many ties, which rounding must not break.
    baseline, system = np.full(10, 0.3), 0.3 + np.array([1, 1, 1, -1, 1, 0, 1, -1, 1, 1]) / 10
    assert paired_randomization(baseline, system) == pytest.approx(stats.binomtest(7, 9).pvalue, abs=0.015)


def test_equally_good_systems_differ_at_the_stated_rate():
    p_values = np.array([paired_bootstrap(*systems(0, 100, seed), resamples=200) for seed in range(400)])
    assert 0.02 < (p_values < 0.05).mean() < 0.09


def test_the_interval_agrees_with_the_standard_error():
    scores, _ = systems(0, 2000)
    interval = confidence_interval(scores)
    assert interval.low < scores.mean() < interval.high
    assert interval.half_width == pytest.approx(1.96 * stats.sem(scores), rel=0.1)
    assert interval == confidence_interval(scores) != confidence_interval(scores, seed=1)


DIFFERENCES = {
    "normal": lambda rng, size: rng.normal(0, 10, size),
    "skewed scores": lambda rng, size: 100 * (rng.beta(5, 1, size) - rng.beta(5, 1, size)),
    "mostly ties": lambda rng, size: rng.choice([-20, 0, 0, 0, 20], size),
}


@pytest.mark.parametrize("kind", DIFFERENCES)
@pytest.mark.parametrize("size", [1, 2, 3, 5, 10, 20, 29])
def test_the_bootstrap_holds_its_level_on_few_segments(kind, size):
    rng, runs = np.random.default_rng(size), 600
    p_values = [
        paired_bootstrap(np.zeros(size), DIFFERENCES[kind](rng, size), resamples=199, seed=seed) for seed in range(runs)
    ]
    assert sum(p < 0.05 for p in p_values) <= stats.binom.ppf(0.95, runs, 0.05)


def test_the_bootstrap_still_finds_a_clear_difference_on_few_segments():
    assert np.mean([paired_bootstrap(*systems(15, 10, seed)) < 0.05 for seed in range(50)]) > 0.9


@pytest.mark.parametrize("size", [3, 5, 10, 29])
def test_intervals_cover_the_true_mean_on_few_segments(size):
    samples = np.random.default_rng(size).normal(60, 10, (2000, size))
    intervals = [confidence_interval(sample, resamples=400) for sample in samples]
    assert 0.92 < np.mean([interval.low < 60 < interval.high for interval in intervals]) < 0.98


def test_intervals_stay_within_their_bounds_and_one_segment_fills_them():
    assert confidence_interval([40.0], bounds=(0, 100)) == (40, 0, 100)
    assert confidence_interval([99, 100, 80], bounds=(0, 100)).high == 100


def test_all_pairs_at_once_equal_each_pair_alone():
    scores = np.random.default_rng(0).normal(50, 10, (4, 60))
    alone = [[paired_randomization(a, b, trials=500) for b in scores] for a in scores]
    assert all_pairs_randomization(scores, trials=500).tolist() == alone


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])
    assert holm([0.6, 0.7]).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: paired_randomization([1, 2], [1]), "2 segment scores and the system has 1"),
        (lambda: paired_randomization([1], [2], trials=0), "from 1 to"),
        (lambda: paired_randomization([1], [2], seed=-1), "seed"),
        (lambda: confidence_interval([]), "one or more segments"),
        (lambda: confidence_interval([1, np.nan]), "finite"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
