"""What counts under the default model, and what does not. These hold for any weights that are fit to ship."""

import json
from pathlib import Path

import pytest
from languages import CLOSE, REFERENCES, UNRELATED

from labdep_fast import Metric

PINNED = Path(__file__).with_name("pinned_scores.json")
REFERENCE = 'On Monday, Mr Müller said: "We didn\'t pay 12 euros (in cash) - not yet!"'


@pytest.mark.parametrize(
    "changed",
    [
        REFERENCE.lower(),
        REFERENCE.upper(),
        REFERENCE.replace("Monday", "monday"),
        REFERENCE.replace("Müller", "Muller"),
        REFERENCE.replace("euros", "eruos"),
    ],
)
def test_case_accents_and_spelling_count_and_lc_ignores_case(metric, changed):
    assert metric.sentence_score(changed, [REFERENCE]).score < 99.99
    caseless = Metric(lowercase=True).sentence_score(changed, [REFERENCE])
    assert (caseless.score == 100) == (changed.lower() == REFERENCE.lower())
    assert "|case:lc|" in caseless.signature


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        (REFERENCE, "On Monday, Mr Müller said: “We didn’t pay 12 euros (in cash) – not yet!”"),
        (REFERENCE, "On Monday, Mr Müller said: « We didn't pay 12 euros (in cash) — not yet ! »"),
        (
            REFERENCE,
            "On Monday , Mr Mu\u0308ller said : &quot; We didn &apos;t pay 12 euros ( in cash ) - not yet ! &quot;",
        ),
        ('他说:"GDP增长了12%!"', "他说：「ＧＤＰ 增长 了 １２％！」"),
        ("Wait...", "Wait…"),
    ],
)
def test_tokenising_quotation_marks_and_full_width_forms_do_not(metric, plain, other):
    assert metric.pairwise([plain, other], [plain, other]).min() == 100
    near = f"Well {plain}"
    assert metric.sentence_score(near, [other]).score == pytest.approx(
        metric.sentence_score(near, [plain]).score, abs=0.5
    )


def test_bad_outputs_are_still_told_apart(metric):
    scores = metric.pairwise([" ".join(["spam"] * count) for count in (30, 300, 3000)], [REFERENCE])[:, 0]
    assert 20 > scores[0] > scores[1] > scores[2] > 0


def test_no_fault_raises_a_score(metric):
    assert metric.model.function.weights.min() > 0


def test_pinned_scores(metric, examples, pytestconfig):
    """A change here is a release decision. To take it: pytest tests/encoder/test_rules.py --refresh-pinned"""
    hypotheses, references = ((examples / name).read_text().splitlines() for name in ("system-a.txt", "reference.txt"))
    scores = metric.segment_scores(hypotheses + CLOSE + UNRELATED, [references + 2 * REFERENCES]).round(4).tolist()
    if pytestconfig.getoption("refresh_pinned"):
        PINNED.write_text(json.dumps({"model": metric.model.digest, "scores": scores}, indent=1) + "\n")
    pinned = json.loads(PINNED.read_text())
    assert (metric.model.digest, scores) == (pinned["model"], pytest.approx(pinned["scores"], abs=2e-4))
