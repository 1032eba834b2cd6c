from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from labdep_fast.errors import InputError
from labdep_fast.learning.agreement import agreement, estimate_agreement, mean_over_files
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
