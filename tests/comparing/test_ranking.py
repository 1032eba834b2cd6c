from itertools import product

import numpy as np
import pytest

from labdep_fast import InputError, Metric, Score, read_segments
from labdep_fast.comparing import SacreMetric, compare
from labdep_fast.comparing.ranking import clusters, rank_ranges
from labdep_fast.comparing.results import MeanResult


class Given:
    """A metric whose segment scores the test chooses."""

    def __init__(self, scores):
        self.scores = np.asarray(scores, float)

    def results(self, corpus):
        return [MeanResult(Score.mean_of(row.copy(), "nrefs:1")) for row in self.scores]


def compared(scores, **options):
    lines = ["x"] * len(scores[0])
    return compare(Given(scores), {str(place): lines for place in range(len(scores))}, [lines], **options)


def noisy(*gains, size=300):
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 5, (len(gains), size))
    return rng.uniform(40, 70, size) + noise - noise.mean(1, keepdims=True) + np.array(gains)[:, None]


def test_systems_are_ranked_and_clustered():
    result = compared(noisy(0, 10, 5.1, 5, 9.9))
    assert [(each.system, each.cluster, each.rank) for each in result.systems] == [
        ("1", 1, (1, 2)),
        ("4", 1, (1, 2)),
        ("2", 2, (3, 4)),
        ("3", 2, (3, 4)),
        ("0", 3, (5, 5)),
    ]
    assert all(each.interval.low < each.score < each.interval.high for each in result.systems)


def test_a_cluster_ends_only_where_all_above_beat_all_below():
    beats = np.array([[0, 0, 1, 1], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]], bool)
    assert (clusters(beats), rank_ranges(beats)) == ([1, 1, 1, 2], [(1, 2), (1, 3), (2, 3), (4, 4)])
    beats[0, 1], beats[0, 2] = True, False
    assert clusters(beats) == [1, 1, 1, 2]


@pytest.mark.parametrize(
    "metric", [Metric("lfg-f"), SacreMetric("bleu"), SacreMetric("ter")], ids=["ours", "bleu", "ter"]
)
def test_identical_systems_share_a_cluster(metric, examples):
    a, b, reference = (read_segments(examples / f"{name}.txt") * 3 for name in ("system-a", "system-b", "reference"))
    result = compare(metric, {"b": b, "a": a, "copy": list(a)}, [reference])
    assert [(each.system, each.cluster) for each in result.systems] == [("a", 1), ("copy", 1), ("b", 2)]
    assert result.p_values[0, 1] == 1


@pytest.mark.parametrize(("systems", "segments"), [(6, 100), (12, 40), (20, 20)])
def test_shuffled_copies_of_equal_systems_differ_in_at_most_one_run_in_twenty(systems, segments):
    rng, runs = np.random.default_rng(0), 300
    pool = 100 * rng.beta(5, 2, (systems, segments))
    found = [
        compared(rng.permuted(pool, axis=0), resamples=1, trials=1000, seed=seed).p_values.min() < 0.05
        for seed in range(runs)
    ]
    assert 0 < sum(found) <= 0.05 * runs


def test_two_systems_hold_the_level_over_every_shuffle():
    pool = 100 * np.random.default_rng(0).beta(5, 2, (2, 11))
    # Swapping all the segments gives the same test, so the first stays as it is.
    swaps = np.array([(0, *rest) for rest in product([0, 1], repeat=10)], bool)
    found = [compared(np.where(swap, pool[::-1], pool), resamples=1).p_values[0, 1] < 0.05 for swap in swaps]
    assert 0.04 < np.mean(found) <= 0.05


def test_many_systems_get_enough_trials_to_be_told_apart():
    result = compared(noisy(*range(0, 400, 10), size=40) / 5, resamples=10)
    assert [each.cluster for each in result.systems] == list(range(1, 41))


def test_the_gate_counts_only_significant_losses():
    result = compared(noisy(0, 3, -0.2, -3), baseline="0")
    assert [failure.split(" (")[0] for failure in result.failures] == ["3: significantly worse than 0"]
    assert [each.change and round(each.change.difference, 1) for each in result.systems] == [3, None, -0.2, -3]


@pytest.mark.parametrize("metric", [Metric("lfg-f"), SacreMetric("bleu")], ids=["ours", "bleu"])
def test_a_group_scores_as_its_own_corpus_and_blank_rows_change_nothing(metric, examples):
    a, b, reference = (read_segments(examples / f"{name}.txt") for name in ("system-a", "system-b", "reference"))
    domains = ["news", "talk", None] * 4
    whole = compare(metric, {"a": a, "b": b}, [reference], labels={"domain": domains})
    talk = compare(metric, {"a": a[1::3], "b": b[1::3]}, [reference[1::3]])
    assert [group.label for group in whole.breakdowns["domain"]] == ["news", "talk", "(none)"]
    assert whole.breakdowns["domain"][1].scores == pytest.approx([each.score for each in talk.systems])
    assert sum(group.segments for group in whole.breakdowns["length"]) == 12

    gaps = compare(metric, {"a": ["", *a], "b": [" ", *b]}, [["", *reference]], labels={"domain": ["gap", *domains]})
    assert gaps.to_dict() == whole.to_dict()


@pytest.mark.parametrize("absent", [None, float("nan")])
def test_a_reference_may_be_absent_from_any_stream(examples, absent):
    a, b, reference = (read_segments(examples / f"{name}.txt") for name in ("system-a", "system-b", "reference"))
    streams, metric = [[absent, *a[1:]], [*reference[:-1], absent]], Metric()
    [ranked] = compare([metric, SacreMetric("chrf")], {"b": b}, streams, errors=True).systems
    assert ranked.score == pytest.approx(metric.corpus_score(b, streams).score)


def test_a_row_that_only_another_system_fills_does_not_move_an_interval(examples):
    a, reference = (read_segments(examples / f"{name}.txt") for name in ("system-b", "reference"))
    systems = {"quiet": a + [""] * 30, "chatty": a + ["Thank you."] * 30}
    quiet, chatty = compare(Metric("lfg-f"), systems, [reference + [""] * 30]).systems
    assert chatty.interval.high < quiet.interval.low < quiet.score < quiet.interval.high


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"metric": "bleu"}, "SacreMetric"),
        ({"systems": [["a"], ["b"]]}, "map each name"),
        ({"systems": {"old": ["a"], "new": ["a", "b"]}}, "old has 1 segments, and new has 2"),
        ({"references": [[None]]}, "segment 1 has no reference"),
        ({"source": ["a", "b"]}, "the source has 2"),
        ({"labels": {"domain": ["a", "b"]}}, "2 labels"),
        ({"labels": ["a"]}, "map a name"),
        ({"baseline": "older"}, "not among the systems: old, new"),
        ({"alpha": 1e-9}, "raise alpha"),
        ({"fail_under": float("nan")}, "finite"),
        ({"metric": SacreMetric("ter"), "fail_under": 50}, "a lower TER is better"),
    ],
)
def test_mistakes_are_named(changes, message):
    arguments = {"metric": SacreMetric("chrf"), "systems": {"old": ["a"], "new": ["b"]}, "references": [["a"]]}
    with pytest.raises(InputError, match=message):
        compare(**arguments | changes)
