"""Pairwise scoring beside fastChrF, and the tuning commands beside it and sacreBLEU's chrF.

pytest benches/test_tuning_speed.py --data DIR
pytest benches/test_tuning_speed.py --data DIR --large --rounds 1
"""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from fastchrf import pairwise_chrf
from sacrebleu import CHRF
from workloads import fresh_metric, one_per_reference

from labdep_fast import tuning
from labdep_fast.tuning.weights import decoder_weights

LABDEP = sys.executable, "-m", "labdep_fast"
ROUND_SIZES = [200, pytest.param(2000, marks=pytest.mark.large)]


def sentence_chrf():
    """A function from hypotheses and their references to scores, by a loop of sacreBLEU's calls."""
    chrf = CHRF()
    return lambda *sides: [chrf.sentence_score(text, [other]).score for text, other in zip(*sides, strict=True)]


def fast_chrf():
    """The same in one call to fastChrF."""
    return lambda *sides: [row[0][0] for row in pairwise_chrf(*([[text] for text in side] for side in sides))]


@pytest.fixture(params=[sentence_chrf, fast_chrf], ids=["sentence-chrf", "fastchrf"])
def peer(request):
    return request.param()


def variants(sentence, count, vocabulary, rng):
    """{text: edits} for so many different seeded edits of a sentence, as sampling or beam search would give."""
    found = {}
    while len(found) < count:
        words, edits = sentence.split(), rng.randint(1, 4)
        for _ in range(edits):
            place, kind = rng.randrange(len(words) + 1), rng.choice(["replace", "insert", "delete", "swap"])
            if kind == "swap":
                words[place : place + 2] = words[place : place + 2][::-1]
            else:
                words[place : place + (kind != "insert")] = [] if kind == "delete" else [rng.choice(vocabulary)]
        found.setdefault(" ".join(words), edits)
    return found


@pytest.fixture(scope="module")
def lines(rows):
    return one_per_reference(rows)


@pytest.fixture(scope="module")
def vocabulary(lines):
    return [word for hypothesis, _ in lines for word in hypothesis.split()]


@pytest.fixture(scope="module")
def typical_sentence(lines):
    return sorted((hypothesis for hypothesis, _ in lines), key=len)[len(lines) // 2]


@pytest.mark.parametrize("workload", ["variants", "unrelated"])
def test_pairwise(race, report, lines, vocabulary, typical_sentence, workload):
    """All 512 strings differ, and all are parsed within the timed call."""
    rng = random.Random(0)
    if workload == "variants":
        texts = list(variants(typical_sentence, 512, vocabulary, rng))
    else:
        texts = rng.sample([reference for _, reference in lines], 512)
    hypotheses, references = texts[:256], texts[256:]
    report(words_per_text=len(" ".join(texts).split()) / 512)
    race(
        lambda metric: metric.pairwise(hypotheses, references).mean(),
        lambda: np.mean(pairwise_chrf([hypotheses], [references])),
        setup=lambda: fresh_metric("default"),
        items=256 * 256,
    )
    matrix, alone = fresh_metric("default").pairwise(hypotheses, references), fresh_metric("default")
    for row, column in np.random.default_rng(0).integers(256, size=(1000, 2)):
        assert matrix[row, column] == alone.sentence_score(hypotheses[row], [references[column]]).score


@pytest.mark.parametrize("samples", [8, 64])
def test_mbr(race, lines, vocabulary, samples):
    rng = random.Random(0)
    sources = [list(variants(text, samples, vocabulary, rng)) for text, _ in lines[: 2048 // samples]]
    race(
        lambda metric: list(tuning.select_mbr(metric, sources)),
        lambda: np.mean(pairwise_chrf(sources, sources), axis=2).argmax(axis=1),
        setup=lambda: fresh_metric("default"),
        items=len(sources) * samples**2,
    )


@pytest.mark.parametrize("references", ["shared", "different"])
def test_reward(race, lines, vocabulary, peer, references):
    """Batches of 8: one prompt's completions, as GRPO sends them, or eight prompts with one each."""
    rng = random.Random(0)
    if references == "shared":
        batches = [(list(variants(text, 8, vocabulary, rng)), [reference] * 8) for text, reference in lines[:256]]
    else:
        batches = [tuple(map(list, zip(*lines[n : n + 8], strict=True))) for n in range(0, len(lines) - 7, 8)]
    race(
        lambda reward: 100 * np.mean([reward(completions=texts, reference=cells) for texts, cells in batches]),
        lambda: np.mean([peer(*batch) for batch in batches]),
        setup=lambda: tuning.Reward(fresh_metric("default")),
        items=8 * len(batches),
    )


@pytest.fixture(scope="module", params=ROUND_SIZES)
def tuning_round(request, data, tmp_path_factory):
    """Files with 100 distinct hypotheses per sentence: edits of real output, with a real list's features.

    Two features are replaced by the length and a noisy count of the edits, so that there is something to learn.
    """
    rng, folder = random.Random(0), tmp_path_factory.mktemp("round")
    news = data / "parallel/newstest2013"
    references, outputs = tuning.read_references([news / "en.txt", news / "mt/de-en/uedin-wmt13.2636.txt"])
    words = " ".join(outputs).split()
    real = tuning.read_nbest(data / "nbest/moses-europarl-100/nbest.txt")
    weights = decoder_weights(real)
    template = "{} ||| {} ||| d=" + " {:g}" * 7 + " lm= {:g} {:g} tm=" + " {:g}" * 5 + " w= {:g} ||| {:g}\n"
    with open(folder / "nbest", "w", encoding="utf-8") as file:
        for sentence, output in enumerate(outputs[: request.param]):
            for text, edits in variants(output, 100, words, rng).items():
                values = real.dense[sentence % 100 * 100 + rng.randrange(100)].copy()
                values[8], values[14] = rng.gauss(-3 * edits, 5), -len(text.split())
                file.write(template.format(sentence, text, *values, values @ weights))
    (folder / "reference").write_text("\n".join(references[: request.param]), encoding="utf-8")
    return folder, tuning.read_nbest(folder / "nbest"), references[: request.param]


def extractor(folder):
    """As `labdep mertdir` sets it up, in the first round, when the cache is empty."""
    (folder / "cache").unlink(missing_ok=True)
    files = {"-r": "reference", "-n": "nbest", "--scfile": "scores", "--ffile": "features", "--cache": "cache"}
    return [*LABDEP, "extractor", "-j", "1", *(part for flag, name in files.items() for part in (flag, folder / name))]


@pytest.mark.parametrize("chrf_references", ["per row", "cached"])
def test_extractor(race, tuning_round, chrf_references):
    """The whole command, with start-up and files, against chrF on rows that are already in memory."""
    folder, nbest, references = tuning_round

    def chrf():
        scorer = CHRF(references=[references]) if chrf_references == "cached" else CHRF()
        for rank in range(100):
            scorer.corpus_score(nbest.texts[rank::100], None if chrf_references == "cached" else [references])

    race(lambda: subprocess.run(extractor(folder), check=True), chrf, items=len(nbest))


def test_extractor_memory(measure, tuning_round):
    measure(extractor(tuning_round[0]), len(tuning_round[1]))


def test_optimisers_against_scoring(benchmark, report, tuning_round):
    _, nbest, references = tuning_round
    tuning_set = tuning.TuningSet(fresh_metric("default"), [references])

    def timed(name, call):
        start = time.process_time()
        result = call()
        report(**{f"{name}_seconds": time.process_time() - start})
        return result

    def run():
        scores = timed("scoring", lambda: tuning_set.scores(nbest.ids, nbest.texts))
        arguments = nbest.features, scores, nbest.ids
        timed("mert", lambda: tuning.tune_mert(*arguments, initial=decoder_weights(nbest), jobs=1))
        timed("mira", lambda: tuning.tune_mira(*arguments, initial=decoder_weights(nbest)))

    benchmark.pedantic(run)


class Server:
    """`labdep serve` behind real pipes, asked one request at a time. Time and memory come from Linux's /proc."""

    def __init__(self):
        self.process = subprocess.Popen([*LABDEP, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def score(self, hypothesis, reference):
        self.process.stdin.write(f"SCORE ||| {reference} ||| {hypothesis}\n".encode())
        self.process.stdin.flush()
        return 100 * float(self.process.stdout.readline().split()[0])

    def cpu_seconds(self):
        # In nanoseconds, where `stat` counts ticks that are a tenth of a round.
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def resident_mb(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@pytest.fixture
def server():
    server = Server()
    with server.process:
        yield server


@pytest.fixture
def new_requests(lines, vocabulary):
    """Each call gives a fresh hypothesis for each of the same references."""
    rng = random.Random(0)
    return lambda: [(next(iter(variants(text, 1, vocabulary, rng))), reference) for text, reference in lines]


def test_serve(race, server, new_requests, peer):
    """The CPU time of the server and of this client together, pipes included. The peer runs in this process."""

    def mean(score, requests):
        return sum(score(*request) for request in requests) / len(requests)

    warm_up = new_requests()
    mean(server.score, warm_up)
    race(
        lambda requests: mean(server.score, requests),
        lambda requests: mean(lambda text, reference: peer([text], [reference])[0], requests),
        setup=new_requests,
        peer_setup=new_requests,
        items=len(warm_up),
        clock=lambda: time.process_time() + server.cpu_seconds(),
    )


@pytest.mark.large
def test_serve_memory(benchmark, report, server, new_requests):
    def run():
        answered = 0
        for mark in (10_000, 50_000, 100_000, 200_000):
            while answered < mark:
                answered += len([server.score(*request) for request in new_requests()[: mark - answered]])
            report(requests=answered, resident_mb=server.resident_mb())

    benchmark.pedantic(run)
