"""A pair's features are the same to the last bit however they are reached, and finite for any text."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from any_text import texts
from hypothesis import given
from languages import CLOSE, REFERENCES, UNRELATED

from labdep_fast import InputError, Metric
from labdep_fast.encoder.stored import EncoderFile
from labdep_fast.matching.faults import FaultFinder


@pytest.fixture(scope="module")
def pairs(corpus):
    """Every length up to past a block of columns, then some past the aligner's band and the network's window."""
    long = [" ".join(side[:70]).split() for side in corpus]
    sizes = [*range(36), 255, 257, 511, 513, 700]
    hypotheses = [*(" ".join(long[0][:size]) for size in sizes), *CLOSE, *UNRELATED, "", "a"]
    return hypotheses, [*(" ".join(long[1][2 : 2 + size]) for size in sizes), *REFERENCES, *REFERENCES, "a", ""]


@pytest.fixture(scope="module")
def expected(finder, pairs):
    return finder.text_rows(*pairs)


@pytest.mark.parametrize("simd", ["baseline", "avx2", "avx512"])
def test_every_instruction_set(finder, pairs, expected, monkeypatch, simd):
    monkeypatch.setenv("LABDEP_SIMD", simd)
    other = FaultFinder(finder.stored)
    features, errors = other.errors(*pairs)
    assert (features.tobytes(), errors) == (expected.tobytes(), finder.errors(*pairs)[1])
    for ours, theirs in zip(finder.encode(pairs[0]), other.encode(pairs[0]), strict=True):
        assert (ours.heads, ours.relations, ours.languages) == (theirs.heads, theirs.relations, theirs.languages)


@pytest.mark.parametrize("largest", [1, 12, 30, 63])
@pytest.mark.parametrize("loudness", [0.3, 1, 30])
def test_every_instruction_set_at_any_size_of_sums(finder, monkeypatch, largest, loudness):
    """AVX2 adds in 16 bits where that is safe. With inputs and weights all of one sign, the sums reach their bound."""
    arrays = dict(finder.stored.arrays)
    arrays["shapes"] = np.full_like(arrays["shapes"], loudness)
    for name in [name for name in arrays if name.endswith(".weights")]:
        arrays[name] = np.where(arrays[name] > -largest, largest, -largest).astype(np.int8)
    results = set()
    for simd in ("baseline", "avx2", "avx512"):
        monkeypatch.setenv("LABDEP_SIMD", simd)
        other = FaultFinder(EncoderFile(finder.stored.header, arrays))
        results.add((other.text_rows(CLOSE, REFERENCES).tobytes(), *other.encode(CLOSE)[0].names))
    assert len(results) == 1


def test_an_unknown_instruction_set_is_named(monkeypatch):
    monkeypatch.setenv("LABDEP_SIMD", "avx3")
    with pytest.raises(InputError, match=r"^LABDEP_SIMD must be"):
        Metric()


def test_any_batch_order_and_thread(finder, pairs, expected):
    """Scratch space is kept between pairs, so each order leaves something else in it."""

    def shuffled(seed):
        order = random.Random(seed).sample(range(len(expected)), len(expected) // (1 + seed % 3))
        return finder.text_rows(*([side[i] for i in order] for side in pairs)).tobytes() == expected[order].tobytes()

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(shuffled, range(6)))


@pytest.mark.parametrize(("jobs", "cache_mb"), [(1, 0), (3, 0.05), (2, 128)])
def test_any_cache(metric, pairs, jobs, cache_mb):
    hypotheses, references = pairs
    alone = [metric.sentence_score(h, [r]).score for h, r in zip(*pairs, strict=True)]
    other = Metric(jobs=jobs, cache_mb=cache_mb)
    for _ in range(2):
        assert other.segment_scores(hypotheses, [references]).tolist() == alone
        assert other.row_scores(hypotheses, [[reference] for reference in references], cache=True).tolist() == alone


def test_text_rows_rows_and_cross_agree(finder, pairs, expected):
    hypotheses, references = map(finder.encode, pairs)
    assert finder.rows(pairs[0], references).tobytes() == expected.tobytes()
    crossed = finder.cross(hypotheses[::5], references[::3])
    for row, hypothesis in zip(crossed, pairs[0][::5], strict=True):
        assert row.tobytes() == finder.text_rows([hypothesis] * len(row), pairs[1][::3]).tobytes()


def test_squares_agree_with_cross(finder, pairs):
    """One direction of a pair takes its cosines from the other, unless a side is too long to be compared whole."""
    groups = [pairs[0][::4], pairs[1][1::4], ["a"], [], ["", "a", "a"], pairs[0][35:40]]
    crossed = (finder.cross(segments, segments) for segments in map(finder.encode, groups))
    assert finder.squares(groups).tobytes() == b"".join(square.tobytes() for square in crossed)


def test_a_pickled_encoder_agrees_and_keeps_to_its_own_segments(finder, pairs, expected):
    other = pickle.loads(pickle.dumps(finder))
    assert other.text_rows(*pairs).tobytes() == expected.tobytes()
    with pytest.raises(InputError, match="not analysed by this encoder"):
        other.rows(["a"], finder.encode(["a"]))


@given(texts, texts)
def test_any_text_gives_faults_and_errors_inside_it(finder, hypothesis, reference):
    # Texts that share a part reach the code for aligned words.
    hypotheses, references = [hypothesis, hypothesis + reference[1:], reference], 3 * [reference]
    features, errors = finder.errors(hypotheses, references)
    assert np.isfinite(features).all() and features.max() <= 0 and not features[2].any()
    assert features.tobytes() == finder.rows(hypotheses, finder.encode(references)).tobytes()
    for text, found in zip(hypotheses, errors, strict=True):
        assert sum(error[2] for error in found) < 1.001
        for *_, in_hypothesis, in_reference in found:
            assert in_hypothesis is None or 0 <= in_hypothesis[0] < in_hypothesis[1] <= len(text)
            assert in_reference is None or 0 <= in_reference[0] < in_reference[1] <= len(reference)


@given(texts, texts)
def test_any_text_scores_from_0_to_100(metric, hypothesis, reference):
    score, equal = metric.segment_scores([hypothesis, np.str_(reference)], [2 * [reference]])
    assert 0 <= score <= 100 == equal
