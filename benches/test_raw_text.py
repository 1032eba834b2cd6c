"""Raw text to score with parsing or encoding included, beside sacreBLEU's chrF.

    pytest benches/test_raw_text.py --data DIR
    pytest benches/test_raw_text.py --reference REF --hypothesis SYS

Every round starts with an empty cache. Within a call a repeated string is read once, so each figure comes with
the strings per row.
"""

import time
from itertools import chain

import pytest
from sacrebleu import CHRF
from workloads import by_reference, fresh_metric, one_per_reference

pytestmark = pytest.mark.parametrize("model", ["lfg-f", "default"])


@pytest.fixture
def against_chrf(race, report, model):
    def run(rows, rounds=None):
        hypotheses, *references = map(list, zip(*rows, strict=True))
        report(strings_per_row=len(set(chain(*rows))) / len(rows))
        race(
            lambda metric: metric.corpus_score(hypotheses, references).score,
            lambda: CHRF().corpus_score(hypotheses, references).score,
            setup=lambda: fresh_metric(model),
            items=len(rows),
            rounds=rounds,
        )

    return run


def test_all_rows(against_chrf, rows):
    against_chrf(rows, rounds=1)  # chrF takes ten seconds


def test_every_reference_different(against_chrf, rows):
    against_chrf(one_per_reference(rows))


def test_four_references(against_chrf, rows):
    """Other systems' outputs stand in for the further references."""
    groups = [
        (others[0], reference, *others[1:4]) for reference, others in by_reference(rows).items() if len(others) > 3
    ]
    against_chrf(groups or pytest.skip("needs four translations of a reference"))


def test_two_jobs_against_one(race, rows, model):
    """By the wall clock, so it needs two idle cores."""
    hypotheses, references = map(list, zip(*rows, strict=True))

    def score(metric):
        return metric.corpus_score(hypotheses, [references]).score

    race(
        score,
        score,
        setup=lambda: fresh_metric(model, jobs=2),
        peer_setup=lambda: fresh_metric(model),
        items=len(rows),
        clock=time.perf_counter,
    )


def test_sentence_score_loop(race, rows, model):
    lines = one_per_reference(rows)

    def loop(metric):
        return sum(metric.sentence_score(hypothesis, [reference]).score for hypothesis, reference in lines) / len(lines)

    race(loop, loop, setup=lambda: fresh_metric(model), peer_setup=CHRF, items=len(lines))
