from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from labdep_fast.errors import InputError
from labdep_fast.learning.agreement import (
    MEASURES,
    RowScores,
    agreement,
    estimate_agreement,
    mean_over_files,
    pooled_system_pairs,
)
from labdep_fast.learning.judgements import Judgements


def make_judgements(groups, ranked=False, seed=0):
    """Groups of up to five systems, with ties on both sides and some identical outputs."""
    random = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), random.integers(1, 6, groups))
    system = np.concatenate([random.permutation(5)[:size] for size in np.bincount(group)])
    keys, item = np.unique(group * 5 + np.minimum(system, 3), return_inverse=True)
    human = np.round(random.normal(size=len(group)) + system / 2)
    scores = np.round(np.bincount(item, human) / np.bincount(item) + 2 * random.normal(size=len(keys)), 1) // 0.5
    return Judgements("made", ranked, human, item, group, system, (keys // 5).tolist()), scores


@pytest.mark.parametrize("seed", range(3))
def test_measures_equal_their_plain_definitions(seed):
    judgements, scores = make_judgements(60, seed=seed)
    human, metric, item = judgements.human, scores[judgements.item], judgements.item
    groups = [np.flatnonzero(judgements.group == group) for group in range(60)]
    leads = [
        [(human[a] - human[b], metric[a] - metric[b], item[a] != item[b]) for a, b in combinations(rows, 2)]
        for rows in groups
    ]
    decided = [(np.sign(h * m), differ) for pairs in leads for h, m, differ in pairs if h]
    systems = [[side[judgements.system == system].mean() for system in range(5)] for side in (human, metric)]

    def tie_accuracy(threshold):
        return np.mean(
            [np.mean([np.sign(h) == np.sign(m) * (abs(m) > threshold) for h, m, _ in p]) for p in leads if p]
        )

    expected = {
        "pairwise": np.mean([(sign + 1) / 2 for sign, differ in decided if differ]),
        "consistency": np.mean([sign > 0 for sign, _ in decided]),
        "tie-calibrated": max(map(tie_accuracy, range(30))),
        "spearman": np.mean(
            [stats.spearmanr(human[g], metric[g])[0] if np.ptp(metric[g]) else 0 for g in groups if np.ptp(human[g])]
        ),
        "pearson": stats.pearsonr(human, metric)[0],
        "kendall": stats.kendalltau(human, metric)[0],
        "system-pearson": stats.pearsonr(*systems)[0],
        "system-pairwise": (stats.kendalltau(*systems)[0] + 1) / 2,
    }
    assert {measure: agreement(judgements, scores, measure) for measure in expected} == pytest.approx(expected)


def test_ranks_compare_only_within_a_ranking():
    rows = np.arange(6)
    judgements = Judgements("r", True, -np.array([1.0, 2, 3, 1, 1, 2]), rows, rows // 3, rows % 3, list("aaabbb"))
    scores = [9, 8, 7, 3, 2, 2]
    assert agreement(judgements, scores, "kendall") == pytest.approx(4 / 5)
    assert agreement(judgements, scores, "system-pearson") == pytest.approx(np.corrcoef([3, 2, 0], [6, 5, 4.5])[0, 1])
    assert np.isnan(agreement(judgements, scores, "pearson"))


@pytest.mark.parametrize("measure", ["pairwise", "pearson", "kendall", "spearman"])
def test_replicates_spread_as_fresh_samples_do(measure):
    fresh = [agreement(*make_judgements(150, seed=seed), measure) for seed in range(120)]
    judgements, scores = make_judgements(150)
    estimate = estimate_agreement([judgements], [{"m": scores}], [measure])[0][measure]["m"]
    assert estimate.replicates.std() == pytest.approx(np.std(fresh), rel=0.25)
    assert estimate.interval[0] < estimate.value < estimate.interval[1]


def test_differences_are_paired_and_a_repeated_file_adds_no_certainty():
    judgements, scores = make_judgements(80)
    files = estimate_agreement([judgements] * 2, [{"a": scores, "b": 2 * scores}] * 2, ["pairwise"], resamples=200)
    mean = mean_over_files(files)["pairwise"]
    assert (mean["a"] - mean["b"]).interval == (0, 0)
    assert mean["a"].interval == files[0]["pairwise"]["a"].interval


def test_too_many_pairs_are_refused_at_once():
    with pytest.raises(InputError, match="largest ranking or segment has 100,000 rows"):
        agreement(Judgements.from_arrays(np.arange(100_000), [0] * 100_000), np.arange(100_000))


def test_soft_pairwise_accuracy_compares_permutation_tests():
    judgements, scores = make_judgements(14, seed=3)
    tables = np.full((2, 5, 14), np.nan)
    tables[:, judgements.system, judgements.group] = judgements.human, scores[judgements.item]

    def p_value(first, second):
        leads = (first - second)[~np.isnan(first - second)]
        return np.mean([np.dot(signs, leads) >= leads.sum() for signs in product((1, -1), repeat=len(leads))])

    gaps = [np.ptp([p_value(table[a], table[b]) for table in tables]) for a, b in combinations(range(5), 2)]
    assert agreement(judgements, scores, "soft-pairwise") == pytest.approx(1 - np.mean(gaps), abs=0.01)
    assert np.isnan(agreement(*make_judgements(14, ranked=True), "soft-pairwise"))


def test_wmts_measures_equal_mt_metrics_evals():
    """The figures are those of its Correlation class, at commit 68a481a, on these scores."""
    segment, system = np.divmod(np.arange(240), 6)
    human = np.round(3 * np.sin(segment * system + segment) + system / 3)
    scores = human + 4 * np.cos(7 * segment + system * system * segment)
    judgements = Judgements("made", False, human, np.arange(240), segment, system, segment.tolist())
    expected = {
        "soft-pairwise": 0.8842,
        "tie-calibrated": 0.655,
        "pearson": 0.62502779,
        "kendall": 0.46006442,
        "system-pairwise": 1.0,
        "system-pearson": 0.99336365,
    }
    assert {measure: agreement(judgements, scores, measure) for measure in expected} == pytest.approx(expected)


def test_a_metric_with_gaps_is_compared_on_the_rows_that_it_scored():
    judgements, scores = make_judgements(80)
    scored = judgements.group % 3 > 0
    metrics = {"whole": scores, "gaps": RowScores(np.where(scored, scores[judgements.item], np.nan))}
    files = estimate_agreement([judgements] * 2, [metrics, metrics | {"gaps": scores}], resamples=100)
    part = judgements.select(scored)
    for measure in MEASURES:
        whole, gaps = files[0][measure].values()
        assert whole.value == pytest.approx(agreement(judgements, scores, measure))
        assert gaps.value == pytest.approx(agreement(part, scores[np.unique(judgements.item[scored])], measure))
        mean = mean_over_files(files)[measure]
        for difference in (whole - gaps, gaps - whole, mean["gaps"] - mean["whole"]):
            assert (difference.value, *difference.interval) == pytest.approx((0, 0, 0))
    assert files[0]["pearson"]["whole"].value != files[0]["pearson"]["gaps"].value


def test_pooling_counts_each_pair_of_systems_once():
    def one_segment(systems):
        rows = np.arange(systems)
        return Judgements("made", False, rows.astype(float), rows, rows * 0, rows, ["a"] * systems)

    scores = [{"m": [3, 2, 1], "only here": [1, 2, 3]}, {"m": [1, 2, 3, 5, 4]}, {"m": [1, 2]}]
    files = estimate_agreement([one_segment(3), one_segment(5), one_segment(2)], scores, resamples=0)
    [pooled] = pooled_system_pairs(files).values()
    assert (pooled.value, pooled.pairs) == (pytest.approx(9 / 13), 13)
