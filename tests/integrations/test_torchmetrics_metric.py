import json
import os
import pickle
import subprocess
import sys

import pytest
from doc_examples import example
from languages import CLOSE, REFERENCES

from labdep_fast import InputError, Metric

torchmetrics = pytest.importorskip("torchmetrics", minversion="1")

import torch  # noqa: E402

from labdep_fast.integrations.torchmetrics import LabdepScore  # noqa: E402

WORKER = """
import datetime, json, sys
import torch.distributed as dist
from labdep_fast import Metric
from labdep_fast.integrations.torchmetrics import LabdepScore

rank, store, epochs = json.loads(sys.argv[1])
dist.init_process_group("gloo", f"file://{store}", datetime.timedelta(seconds=120), world_size=2, rank=rank)
metric = LabdepScore(Metric("lfg-f", jobs=1))
for batches in epochs:
    for batch in batches:
        metric(*batch)
    print(metric.compute().item())
    metric.reset()
dist.destroy_process_group()
"""


def corpus_score(hypotheses, references):
    return pytest.approx(Metric("lfg-f").corpus_score(hypotheses, [references]).score, rel=1e-6)


def test_the_guides_example():
    names = {}
    exec(example("TorchMetrics"), names)
    expected = Metric().corpus_score(
        ["Julie bought a car.", "It rained."], [["Julie bought a red car.", "It was raining."]]
    )
    assert names["labdep"].compute().item() == pytest.approx(expected.score, rel=1e-6)


def test_two_processes_with_unequal_shares_give_the_corpus_score(corpus, tmp_path):
    def rows(start, end):
        return [side[start:end] for side in corpus]

    shares = [[[rows(0, 9), rows(9, 11)], [rows(20, 24)]], [[rows(11, 14)], []]]  # by process, epoch and batch
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    commands = [[sys.executable, "-c", WORKER, json.dumps([n, str(tmp_path / "store"), shares[n]])] for n in (0, 1)]
    workers = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for command in commands]
    results = [list(map(float, worker.communicate()[0].split())) for worker in workers]
    assert results == [[corpus_score(*rows(0, 14)), corpus_score(*rows(20, 24))]] * 2


def test_it_lives_in_a_half_precision_model_and_is_copied(corpus):
    hypotheses, references = (side[:12] for side in corpus)
    model = torch.nn.ModuleDict({"metrics": torchmetrics.MetricCollection([LabdepScore(Metric("lfg-f"))])}).half()
    batch = model["metrics"](hypotheses[:5], references[:5])
    assert batch["LabdepScore"].item() == corpus_score(hypotheses[:5], references[:5])
    copied = pickle.loads(pickle.dumps(model["metrics"].clone()))
    copied.update(hypotheses[5:], references[5:])
    assert copied.compute()["LabdepScore"].item() == corpus_score(hypotheses, references)


def test_shapes():
    metric = LabdepScore(Metric("lfg-f"))
    metric.update([], [])
    metric.update("We left.", ["They stayed.", "We left."])
    assert metric.compute().item() == 100
    metric.update(["", " "], ["", ["", ""]])
    metric.update(["", ""], ["It rained.", ""])
    assert metric.compute().item() == 50  # rows that are blank on every side do not count
    with pytest.raises(InputError, match="2 predictions need a reference, or a list of references, each; got 1"):
        metric.update(["We left.", "It rained."], [["We left.", "It rained."]])
    with pytest.raises(InputError, match="references"):
        metric.update(["We left."], [{"en": "We left."}])


def test_any_language_needs_no_option():
    assert LabdepScore()(CLOSE, REFERENCES).item() == pytest.approx(Metric().corpus_score(CLOSE, [REFERENCES]).score)
