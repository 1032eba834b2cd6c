import json

import numpy as np
import pytest

from labdep_fast import Metric
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.tuning import mbr, select_mbr

SOURCES = [
    ["Bananas are yellow.", "The dog chased the cat.", "The dog chased a cat.", "A dog followed the cat.", ""],
    ["It snowed.", "It rained today.", "It snowed.", "It rained all day.", "It snowed."],
]


@pytest.fixture(scope="module")
def metric():
    return Metric()


@pytest.fixture(scope="module")
def expected_scores(metric):
    return [[np.mean([metric.sentence_score(a, [b]).score for b in samples]) for a in samples] for samples in SOURCES]


def test_expected_scores_are_means_over_all_samples(metric, expected_scores, monkeypatch):
    monkeypatch.setattr(mbr, "_PAIRS_PER_CALL", 10)
    first, second = select_mbr(metric, SOURCES)
    np.testing.assert_allclose([first.expected_scores, second.expected_scores], expected_scores)
    assert first.text.startswith("The dog chased")
    assert second.index == np.argmax(expected_scores[1])
    assert next(select_mbr(metric, [["Bananas.", *3 * ["It snowed."]]])).index == 1


def test_each_string_is_parsed_once(metric):
    class Recording:
        def __getattr__(self, name):
            return getattr(metric.parser, name)

        def parse(self, texts, nbest):
            parsed.extend(texts)
            return metric.parser.parse(texts, nbest)

    parsed = []
    list(select_mbr(Metric("lfg-f", parser=Recording(), cache_mb=0), SOURCES))
    assert sorted(text for text in parsed if text) == sorted({*SOURCES[0], *SOURCES[1]} - {""})


def test_the_three_layouts_agree(labdep, tmp_path, expected_scores):
    lines = "".join(f"{text}\n" for samples in SOURCES for text in samples)
    printed = labdep("mbr", "-n", 5, "-f", "json", stdin=lines).stdout
    for line, samples, scores in zip(printed.splitlines(), SOURCES, expected_scores, strict=True):
        best = int(np.argmax(scores))
        assert json.loads(line) == {"index": best, "text": samples[best], "expected_score": pytest.approx(max(scores))}

    rows = "".join(f"{id_} ||| {text} ||| F0= 0 ||| 0\n" for id_, samples in enumerate(SOURCES) for text in samples)
    assert labdep("mbr", "--nbest-list", "-f", "json", stdin=rows).stdout == printed
    systems = [tmp_path / f"system{number}" for number in range(5)]
    for path, texts in zip(systems, zip(*SOURCES, strict=True), strict=True):
        path.write_text("".join(f"{text}\n" for text in texts))
    assert labdep("mbr", *systems).stdout.splitlines() == [json.loads(line)["text"] for line in printed.splitlines()]


def test_a_runaway_sample_scores_nothing_and_the_run_goes_on(labdep, metric):
    runaway = "cat " * 300_000
    with pytest.warns(LabdepWarning, match="score of 0"):
        mixed, alone = select_mbr(metric, [[runaway, runaway, runaway, "It rained."], [runaway]])
    assert (mixed.expected_scores.tolist(), alone.expected_scores.tolist()) == ([0, 0, 0, 25], [0])
    rows = f"0 ||| {runaway} ||| F0= 0 ||| 0\n0 ||| It rained. ||| F0= 0 ||| 0\n"
    for result in labdep("mbr", "-n", 2, stdin=f"{runaway}\nIt rained.\n"), labdep("mbr", "--nbest-list", stdin=rows):
        assert result.stdout == "It rained.\n"
        assert "score of 0" in result.stderr


def test_wrong_shapes_are_refused(refused, metric):
    assert "has 5 lines, which is not a multiple of -n 2" in refused("mbr", "-n", 2, stdin="a\nb\nc\nd\ne\n")
    assert "with -n" in refused("mbr", stdin="a\n", status=2)
    for sources in (SOURCES[0], [[]]):
        with pytest.raises(InputError, match="source 1 needs a list"):
            list(select_mbr(metric, sources))
