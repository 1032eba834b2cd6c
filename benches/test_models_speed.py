"""Every bundled model and BLEU as a multiple of chrF's speed, from raw text. Options as for test_raw_text.py."""

import time

from sacrebleu import BLEU, CHRF
from workloads import fresh_metric

MODELS = [(name, 50) for name in ("lfg-f", "pr-hv-l", "r-h-l", "syntactic", "default")]
MODELS += [(name, nbest) for name in ("lfg-f", "syntactic") for nbest in (1, 10)]


def test_every_model(benchmark, report, rows):
    hypotheses, references = map(list, zip(*rows, strict=True))

    def seconds(metric):
        start = time.process_time()
        metric.corpus_score(hypotheses, [references])
        return time.process_time() - start

    chrf = benchmark.pedantic(seconds, [CHRF()])
    report(BLEU=chrf / seconds(BLEU()), add_one_BLEU=chrf / seconds(BLEU(smooth_method="add-k")))
    for name, nbest in MODELS:
        report(**{f"{name} K={nbest}": chrf / seconds(fresh_metric(name, nbest=nbest))})
