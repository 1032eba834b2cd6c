"""The hardest fair comparison: `default` beside fastChrF on raw text in which every string is different.

pytest benches/test_distinct_strings.py --data DIR
"""

import numpy as np
import pytest
from fastchrf import pairwise_chrf
from workloads import all_different, fresh_metric, judged_rows, one_per_reference, paragraphs

FILES = {
    "German": ["dev/wmt22-mqm/en-de"],
    "Russian": ["dev/wmt22-mqm/en-ru"],
    "Chinese": ["dev/bio-mqm/en-zh", "train/wmt24-esa/en-zh"],
}


@pytest.fixture
def against_fastchrf(race, report):
    def run(rows):
        hypotheses, references = map(list, zip(*rows, strict=True))
        nested = [[[text] for text in side] for side in (hypotheses, references)]
        report(characters_per_reference=sum(map(len, references)) / len(rows))
        race(
            lambda metric: metric.corpus_score(hypotheses, [references]).score,
            lambda: np.mean(pairwise_chrf(*nested)),
            setup=lambda: fresh_metric("default"),
            items=len(rows),
        )

    return run


def test_sentences(against_fastchrf, rows):
    against_fastchrf(all_different(one_per_reference(rows)))


@pytest.mark.parametrize("language", FILES)
def test_language(against_fastchrf, data, language):
    against_fastchrf(
        all_different(one_per_reference(row for name in FILES[language] for row in judged_rows(data, name)))
    )


def test_paragraphs(against_fastchrf, rows):
    against_fastchrf(paragraphs(all_different(one_per_reference(rows))))
