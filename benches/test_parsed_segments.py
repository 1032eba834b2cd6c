"""Matching alone: 50 x 50 parses for each of 256 x 256 translations of one source, beside fastchrf on their text.

    pytest benches/test_parsed_segments.py --data DIR

Parsing is not timed. No source has 256 real translations, so the rest splice two real ones together.
"""

import random

import fastchrf
import numpy as np
import pytest
from workloads import by_reference

from labdep_fast import Metric
from labdep_fast.matching.counts import PARTIAL_RULES

SOURCES, TRANSLATIONS = 4, 256


def spliced(translations, rng):
    """Distinct lines, each the start of one translation, the middle of a second and the end of a third."""
    lines = dict.fromkeys(translations)
    for _ in range(100 * TRANSLATIONS):
        cuts = [0, *sorted((rng.random(), rng.random())), 1]
        parts = [rng.choice(translations).split() for _ in range(3)]
        pieces = (words[round(cuts[n] * len(words)) : round(cuts[n + 1] * len(words))] for n, words in enumerate(parts))
        lines[" ".join(word for piece in pieces for word in piece)] = None
        if len(lines) >= TRANSLATIONS:
            break
    return list(lines)[:TRANSLATIONS]


@pytest.fixture(scope="module")
def translations(rows):
    rng = random.Random(0)
    groups = [
        lines
        for reference, lines in by_reference(rows).items()
        if len(lines) >= 8 and 20 <= len(reference.split()) <= 30
    ]
    if len(groups) < SOURCES:
        pytest.skip("needs several systems' translations of each source")
    return [spliced(lines, rng) for lines in rng.sample(groups, SOURCES)]


@pytest.mark.parametrize("partial", PARTIAL_RULES)
def test_translations_of_one_source(race, report, translations, partial):
    metric = Metric("lfg-f", partial=partial, jobs=1)
    parsed = [metric.parse(lines) for lines in translations]
    report(words=np.mean([len(segment) for segments in parsed for segment in segments]))
    race(
        lambda: float(np.mean([metric.pairwise(segments, segments).mean() for segments in parsed])),
        lambda: float(np.mean([np.mean(fastchrf.pairwise_chrf([lines], [lines])) for lines in translations])),
        items=sum(len(lines) ** 2 for lines in translations),
    )


@pytest.mark.parametrize("partial", PARTIAL_RULES)
def test_a_word_repeated_five_thousand_times(benchmark, report, partial):
    metric = Metric("lfg-f", partial=partial, jobs=1)
    hypothesis, reference = metric.parse(["word " * 5000, "word " * 4000 + "and another word " * 300])
    report(score=benchmark(metric.sentence_score, hypothesis, [reference]).score)
