"""Threads, other processes, signals and pipes."""

import copy
import multiprocessing
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from labdep_fast import InputError, Metric
from labdep_fast.model.functions import LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model

LABDEP = [sys.executable, "-m", "labdep_fast"]
PATIENCE = 120  # seconds; only a hang takes so long


@pytest.fixture(scope="module", params=["default", "syntactic"])
def scored(corpus, request):
    metric = Metric(request.param, jobs=2)
    return metric, metric.segment_scores(corpus[0], [corpus[1]]).tolist()


def test_one_metric_serves_many_threads(scored, corpus):
    metric = Metric(scored[0].model.name, jobs=2, cache_mb=4)

    def score(start):
        return metric.segment_scores(corpus[0][start:], [corpus[1][start:]]).tolist()

    starts = [0, 200, 500, 590, 599]
    with ThreadPoolExecutor(len(starts)) as pool:
        assert list(pool.map(score, starts)) == [scored[1][start:] for start in starts]


def score_in_child(metric, hypotheses, references, results):
    results.put(metric.segment_scores([" " + text for text in hypotheses], [references]).tolist())


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_used_metric_works_in_a_child_process(scored, corpus, method):
    context = multiprocessing.get_context(method)
    results = context.Queue()
    child = context.Process(target=score_in_child, args=(scored[0], *corpus, results), daemon=True)
    child.start()
    assert results.get(timeout=PATIENCE) == scored[1]
    child.join()


def test_a_metric_pickles_small_and_loads_once(scored):
    data = pickle.dumps(scored[0])
    assert len(data) < 1000
    assert pickle.loads(data) is pickle.loads(data)
    assert copy.deepcopy(scored[0]).signature == scored[0].signature


def test_a_model_file_that_changed_is_noticed(tmp_path):
    def save(weight):
        Model("mine", ["F"], LinearFunction([weight]), Link([0, 3], [1, 99])).save(tmp_path / "mine.model")

    save(1.0)
    data = pickle.dumps(Metric(tmp_path / "mine.model"))
    save(2.0)
    with pytest.raises(InputError, match="this process has"):
        pickle.loads(data)


def test_scoring_imports_little_and_one_job_starts_no_thread(corpus):
    script = (
        "import os, sys, numpy\nfrom labdep_fast import Metric\nfrom labdep_fast.cli import score\n"
        "threads = len(os.listdir('/proc/self/task'))\nlines = sys.stdin.readlines()\n"
        "metric = Metric(jobs=1)\nmetric.corpus_score(lines, [lines[::-1]])\n"
        "print(len(os.listdir('/proc/self/task')) - threads, *sys.modules)"
    )
    new_threads, *modules = subprocess.check_output(
        [sys.executable, "-c", script], input="\n".join(corpus[0]), text=True
    ).split()
    assert new_threads == "0"
    assert not {"scipy", "sklearn", "torch", "jinja2", "sacrebleu", "distributed", "tqdm"} & set(modules)


@pytest.fixture
def long_parse(corpus, tmp_path):
    """A command that has begun to write, and has far more to write than a pipe holds."""
    (tmp_path / "text").write_text("\n".join(corpus[0] * 100))
    command = [*LABDEP, "parse", "-j", "2", tmp_path / "text"]
    # A test runner started in the background hands down an ignored SIGINT.
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"# segment = 1\n"
        yield process
        process.kill()


def test_a_closed_pipe_ends_quietly(long_parse):
    long_parse.stdout.close()
    assert (long_parse.wait(PATIENCE), long_parse.stderr.read()) == (141, b"")


def test_ctrl_c_ends_quietly(long_parse):
    long_parse.send_signal(signal.SIGINT)
    assert (long_parse.communicate(timeout=PATIENCE)[1], long_parse.returncode) == (b"", 130)


def test_a_full_disk_gets_one_line(examples):
    with open("/dev/full", "w") as full:
        command = [*LABDEP, "score", "-m", "lfg-f", "reference.conllu", "-i", "hypothesis.conllu"]
        result = subprocess.run(command, cwd=examples, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (1, "labdep: error: No space left on device\n")
