"""BLEU, chrF and TER are sampled as the corpus scores that they are."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import METRICS

from labdep_fast import read_segments
from labdep_fast.comparing import SacreMetric, compare
from labdep_fast.learning.significance import paired_bootstrap, paired_randomization
from labdep_fast.text.inputs import Corpus

SETTINGS = [
    *(
        ("bleu", {"smooth_method": method, "effective_order": effective})
        for method, effective in product(["exp", "none", "floor", "add-k"], [False, True])
    ),
    ("bleu", {"smooth_method": "add-k", "smooth_value": 0}),
    ("bleu", {"smooth_method": "floor", "smooth_value": 0.3, "max_ngram_order": 2}),
    ("chrf", {}),
    ("chrf", {"word_order": 2, "beta": 1}),
    ("chrf", {"eps_smoothing": True}),
    ("chrf", {"beta": 0}),
    ("ter", {}),
]
lines = st.lists(st.lists(st.sampled_from(["a", "b", "cd"]), max_size=7).map(" ".join), min_size=3, max_size=3)


@pytest.mark.parametrize(("name", "options"), SETTINGS, ids=str)
@given(hypotheses=lines, references=st.lists(lines, min_size=1, max_size=3))
def test_the_formulas_give_sacrebleus_scores(name, options, hypotheses, references):
    corpus = Corpus({"only": [*hypotheses, "a"]}, [[*stream, ""] for stream in references], None)
    [result] = SacreMetric(name, **options).results(corpus)
    statistics = result.statistics(np.arange(4))
    assert result.formula(statistics) == pytest.approx(result.segment_scores, abs=1e-9)
    assert result.formula(statistics.sum(0)) == pytest.approx(result.score, abs=1e-9)


@pytest.fixture(scope="module")
def texts(examples):
    return [read_segments(examples / f"{name}.txt")[:8] for name in ("system-a", "system-b", "reference")]


def shuffles(a, b):
    """Each way to deal out the two outputs of every segment."""
    for swaps in product([0, 1], repeat=len(a)):
        yield [[pair[side ^ swap] for *pair, swap in zip(a, b, swaps, strict=True)] for side in (0, 1)]


@pytest.mark.parametrize("name", ["bleu", "chrf", "ter"])
def test_randomization_agrees_with_scoring_every_shuffle(texts, name):
    a, b, reference = texts
    a, b = a[:6] + b[6:], b[:6] + a[6:]
    scorer = METRICS[name.upper()](references=[reference])
    gaps = [abs(scorer.corpus_score(x, None).score - scorer.corpus_score(y, None).score) for x, y in shuffles(a, b)]
    exact = np.mean(np.array(gaps) >= gaps[0] - 1e-9)
    assert exact <= compare(SacreMetric(name), {"a": a, "b": b}, [reference]).p_values[0, 1] < exact + 0.025


@pytest.mark.parametrize("test", [paired_randomization, paired_bootstrap])
@pytest.mark.parametrize("name", ["bleu", "chrf", "ter"])
def test_the_level_holds_on_few_segments(texts, name, test):
    a, b, reference = texts
    results = SacreMetric(name).results(Corpus({"a": a, "b": b}, [reference], None))
    statistics = [result.statistics(np.arange(len(a))) for result in results]
    p_values = [test(*pair, formula=results[0].formula) for pair in list(shuffles(*statistics))[:128]]
    assert np.mean(np.array(p_values) < 0.05) <= 0.05
