"""A real Dask cluster of two worker processes, on this machine alone."""

import logging
import os
import signal
import socket

import pytest
from languages import CLOSE, REFERENCES

from labdep_fast import LabdepError, Metric
from labdep_fast._util import cluster
from labdep_fast.metric import analysis

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None}
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def many_small_tasks(monkeypatch):
    monkeypatch.setattr(analysis, "_CHUNK_ITEMS", 10)
    monkeypatch.setattr(cluster, "_CHUNKS_PER_TASK", 2)


def metrics_loaded():
    from labdep_fast.metric.metric import _restored

    return len(_restored)


def test_the_command_gives_the_local_result(labdep, client, corpus, tmp_path):
    (tmp_path / "reference").write_text("\n".join(corpus[1]))
    arguments, stdin = ("score", tmp_path / "reference", "-sl", "-w", 17), "\n".join(corpus[0])
    remote = labdep(*arguments, "--scheduler", client.scheduler.address, stdin=stdin)
    assert remote.stdout == labdep(*arguments, stdin=stdin).stdout
    assert max(client.run(metrics_loaded).values()) == 1


def test_any_language_needs_no_option(client):
    remote = Metric(scheduler=client).corpus_score(CLOSE, [REFERENCES])
    assert remote.segment_scores.tolist() == Metric().segment_scores(CLOSE, [REFERENCES]).tolist()


@pytest.mark.parametrize("model", ["default", "syntactic"])
def test_features_of_parsed_input_equal_the_local_ones(client, corpus, model):
    local = Metric(model)
    arguments = local.parse(corpus[0][:30]), [corpus[1][:30]]
    assert (
        Metric(model, scheduler=client).features(*arguments).matrix.tolist()
        == local.features(*arguments).matrix.tolist()
    )


def test_a_killed_worker_loses_nothing(client, corpus, monkeypatch):
    victim = min(client.run(os.getpid).values())
    chunked = analysis.chunked

    def kill_midway(*args, **limits):
        for number, chunk in enumerate(chunked(*args, **limits)):
            if number == 30:
                os.kill(victim, signal.SIGKILL)
            yield chunk

    expected = Metric().segment_scores(corpus[0], [corpus[1]])
    monkeypatch.setattr(analysis, "chunked", kill_midway)
    assert Metric(scheduler=client).segment_scores(corpus[0], [corpus[1]]).tolist() == expected.tolist()
    assert victim not in client.run(os.getpid).values()


def test_an_absent_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        metric = Metric(scheduler=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
        with pytest.raises(LabdepError, match="cannot reach a Dask scheduler"):
            metric.corpus_score(["a"], [["b"]])


@pytest.mark.parametrize("chunks_before", [0, 3])
def test_a_scheduler_that_has_gone_is_an_error_without_tracebacks(monkeypatch, caplog, chunks_before):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 1)
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "processes": False, "protocol": "tcp"}
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    quick = pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "1s"})
    with quick, distributed.LocalCluster(n_workers=0, **settings) as local:

        def chunks():
            yield from range(chunks_before)
            local.sync(local.scheduler.close)
            yield from range(3)

        with pytest.raises(LabdepError, match="the Dask cluster failed"):
            list(cluster.map_on_cluster(max, 0, chunks(), local.scheduler_address))
    assert not [record for record in caplog.records if record.exc_info and record.name == "distributed.client"]


def test_a_cluster_finds_the_same_errors(client):
    pair = [f"The {n} cats flew." for n in range(30)], [["Heavy rain closed the road."] * 30]
    remote, local = Metric(scheduler=client).error_spans(*pair), Metric().error_spans(*pair)
    assert remote == local and all(local)
    assert [errors.score for errors in remote] == [errors.score for errors in local]
