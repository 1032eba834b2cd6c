import os
import subprocess
import sys
from pathlib import Path

import pytest
from doc_examples import example
from languages import CLOSE, REFERENCES

from labdep_fast import Metric
from labdep_fast.tuning.mbr import select_mbr

decoders = pytest.importorskip("mbrs.decoders")

from labdep_fast.integrations.mbrs import MetricLabdep  # noqa: E402

SAMPLES = ["Julie sold a bicycle.", "Julie bought a car.", "Julie bought a red car.", "Julie has bought a car."]


def test_the_guides_example():
    names = {}
    exec(example("mbrs"), names)
    [choice] = select_mbr(Metric(), [names["samples"]])
    output = names["decoder"].decode(names["samples"], names["samples"])
    assert (output.sentence, output.score) == ([choice.text], [pytest.approx(choice.expected_score)])


def test_every_kind_of_score_is_the_metrics():
    ours, adapter = Metric("lfg-f", nbest=2), MetricLabdep(MetricLabdep.Config(model="lfg-f", nbest=2))
    matrix, others = ours.pairwise(SAMPLES, SAMPLES[1:]), [*SAMPLES[1:], SAMPLES[0]]
    assert adapter.pairwise_scores(SAMPLES, SAMPLES[1:], "source").numpy() == pytest.approx(matrix)
    assert adapter.scores(SAMPLES[:3], SAMPLES[1:], ["source"] * 3).numpy() == pytest.approx(matrix.diagonal())
    assert adapter.score(SAMPLES[0], SAMPLES[2], source="source") == pytest.approx(matrix[0, 1])
    assert adapter.corpus_score(SAMPLES, [others], None) == ours.corpus_score(SAMPLES, [others]).score


@pytest.mark.parametrize("name", ["pruning_mbr", "probabilistic_mbr"])
def test_approximate_decoders_pick_the_common_sample(name):
    samples = [SAMPLES[0], *[SAMPLES[1]] * 30, SAMPLES[3]]
    decoder = decoders.get_decoder(name)
    config = decoder.Config(reduction_factor=2, rank=1) if name == "probabilistic_mbr" else decoder.Config()
    metric = MetricLabdep(MetricLabdep.Config(model="lfg-f"))
    assert decoder(config, metric).decode(samples, samples).sentence == [SAMPLES[1]]


def test_the_command_takes_the_plugin(tmp_path, monkeypatch):
    (tmp_path / "samples.txt").write_text("\n".join(SAMPLES))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    command = example("mbrs", "sh").rstrip() + " --metric.model lfg-f --metric.lang en"
    result = subprocess.run(["bash", "-ec", command], cwd=tmp_path, capture_output=True, text=True)
    [choice] = select_mbr(Metric("lfg-f"), [SAMPLES])
    assert result.stdout == f"{choice.text}\n", result.stderr


def test_any_language_needs_no_option():
    found = MetricLabdep(MetricLabdep.Config()).pairwise_scores(CLOSE, REFERENCES)
    assert found.numpy() == pytest.approx(Metric().pairwise(CLOSE, REFERENCES))
