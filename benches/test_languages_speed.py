"""The `syntactic` models of German, Spanish and French beside chrF, on the rows that their agreement is measured on."""

import pytest
from recipes.segment_split import kept_for_testing
from sacrebleu import CHRF

from labdep_fast import Metric
from labdep_fast.learning.reading import read_judgements


@pytest.mark.parametrize(
    "name", ["dev/wmt22-mqm/en-de", "train/wmt12-rr/en-de", "train/wmt12-rr/en-es", "train/wmt12-rr/en-fr"]
)
def test_raw_text(race, report, data, name):
    judged = read_judgements(data / "judgements" / f"{name}.tsv.gz")
    if "wmt12" in name:
        judged = judged.select(kept_for_testing(judged))
    hypotheses, references = ([texts[item] for item in judged.item] for texts in (judged.hypotheses, judged.references))

    def setup():
        metric = Metric("syntactic", lang=name[-2:], jobs=1)
        assert metric.parser
        return metric

    report(parsed_per_row=len({*hypotheses, *references}) / len(hypotheses))
    race(
        lambda metric: metric.corpus_score(hypotheses, [references]).score,
        lambda: CHRF().corpus_score(hypotheses, [references]).score,
        setup=setup,
        items=len(hypotheses),
    )
