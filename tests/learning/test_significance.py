import numpy as np
import pytest
from scipy import stats

from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.learning.significance import confidence_interval, paired_bootstrap, paired_randomization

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


def test_a_tiny_corpus_gets_a_warning():
    with pytest.warns(LabdepWarning, match="fewer than 30 segments"):
        assert confidence_interval([40.0]) == (40, 40, 40)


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
