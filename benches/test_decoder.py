"""What the decoder's pruning loses, and what its search costs."""

import time

import numpy as np
import pytest

from labdep_fast import Metric
from labdep_fast.syntax.decoding import MAX_SENTENCE_WORDS, ScoredSentence, decode
from labdep_fast.syntax.reading import read_segments
from labdep_fast.syntax.segment import MAX_PARSES


@pytest.fixture(scope="module")
def lines(data):
    return read_segments(data / "parallel/ntrex/en.txt")


@pytest.fixture(scope="module")
def parser():
    return Metric("lfg-f").parser


def parses(segment):
    return [(*segment.heads(rank), *segment.relations(rank)) for rank in range(segment.nbest)]


def test_pruning_against_twenty_times_the_candidates(parser, lines, benchmark, report):
    pruned = [parses(segment) for segment in benchmark.pedantic(parser.parse, (lines, 50))]
    wide = [parses(parser.parse([line], MAX_PARSES)[0].truncated(50)) for line in lines]
    pairs = list(zip(pruned, wide, strict=True))
    report(
        same_best_percent=100 * np.mean([ours[0] == best[0] for ours, best in pairs]),
        of_50_best_percent=100 * sum(len({*ours} & {*best}) for ours, best in pairs) / sum(map(len, wide)),
        shorter_lists_percent=100 * np.mean([len(ours) < len(best) for ours, best in pairs]),
    )


def test_50_parses_against_one(parser, lines, race):
    race(lambda: parser.parse(lines, 50), lambda: parser.parse(lines, 1), items=len(lines))


@pytest.mark.parametrize("spread", [0.0, 0.1])
def test_flat_scores_on_the_longest_sentence(spread, benchmark, report):
    size, relations = MAX_SENTENCE_WORDS, [f"relation{number}" for number in range(50)]
    rng = np.random.default_rng(0)
    scores = (rng.normal(0, spread, shape).astype(np.float32) for shape in [(size, size + 1), (size, size + 1, 50)])
    sentence = ScoredSentence(["a"] * size, ["a"] * size, ["X"] * size, ["_"] * size, *scores)
    start = time.process_time()
    assert benchmark.pedantic(decode, ([sentence], relations)).nbest == 50
    report(milliseconds=1000 * (time.process_time() - start))
