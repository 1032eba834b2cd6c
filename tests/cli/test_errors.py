import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast import Metric
from labdep_fast.reports.marking import MOST_CHARS, abridged, pieces

REFERENCES = ["The committee approved the new budget.", "It rained.", "", 'She said "stop" \\ and\u2028left.']
OUTPUTS = ["The committee approved  the purple banana giraffes.", "It rained.", "", ""]


@pytest.fixture
def files(tmp_path):
    sources = [f"Quelle {number}" for number in range(1, 5)]
    for name, lines in ("ref", REFERENCES), ("sys", OUTPUTS), ("src", sources):
        (tmp_path / name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return tmp_path / "ref", tmp_path / "sys", tmp_path / "src"


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_json_lines_are_the_error_spans_with_their_words(labdep, files):
    found = records(labdep("errors", files[0], "-i", files[1]))
    assert [record["segment"] for record in found] == [1, 2, 3, 4]
    assert found[0]["errors"]
    for record, errors in zip(found, Metric().error_spans(OUTPUTS, [REFERENCES]), strict=True):
        points = [error["points"] for error in record["errors"]]
        assert record["score"] + sum(points) + record["remainder"] == pytest.approx(100, abs=0.01)
        for written, error in zip(record["errors"], errors, strict=True):
            assert (written["category"], written["severity"]) == error[:2]
            for side in "hypothesis", "reference":
                span = getattr(error, f"{side}_span")
                assert written[f"{side}_span"] == (span and list(span))
                assert written[f"{side}_text"] == (span and record[side][slice(*span)])
    assert found[3]["errors"][0]["reference_text"] == REFERENCES[3]


def test_each_line_gives_every_system_with_its_source(labdep, files):
    reference, system, source = files
    found = records(labdep("errors", reference, "-i", system, reference, "--source", source))
    expected = [(n, str(name), f"Quelle {n}") for n in range(1, 5) for name in (system, reference)]
    assert [(record["segment"], record["system"], record["source"]) for record in found] == expected
    assert not any(record["errors"] for record in found[1::2])


def test_text_marks_errors_in_place_and_skips_sound_lines(labdep, files):
    first, last = labdep("errors", files[0], "-i", files[1], "--source", files[2], "-f", "text").stdout.split("\n\n")[
        :-1
    ]
    assert "source     Quelle 1" in first
    assert "banana" in first.partition("output")[2].partition("⟦")[2].partition("⟧")[0]
    assert "and\\u2028left.⟧¹" in last
    assert "output     (empty)" in last
    assert "-100.0  major omission" in last


def test_filters_keep_a_line_for_each_segment(labdep, files):
    found = records(labdep("errors", files[0], "-i", files[1], "--category", "omission", "name", "--severity", "major"))
    assert [len(record["errors"]) for record in found] == [0, 0, 0, 1]


def test_a_failure_leaves_no_file(refused, files, tmp_path):
    assert "cannot locate errors" in refused("errors", files[0], "-i", files[1], "-m", "lfg-f", "-o", tmp_path / "out")
    assert "4" in refused("errors", files[0], "-o", tmp_path / "out", stdin="One line.\n")
    assert not (tmp_path / "out").exists()


@given(st.lists(st.none() | st.tuples(st.integers(0, 12), st.integers(0, 12)).map(sorted).map(tuple), max_size=5))
def test_pieces_give_each_character_to_its_first_span(spans):
    text = "abcdefghijkl"
    owners = [next((i for i, span in enumerate(spans) if span and span[0] <= at < span[1]), None) for at in range(12)]
    found = [(character, error) for part, error in pieces(text, spans) for character in part]
    assert found == list(zip(text, owners, strict=True))


def test_a_long_text_keeps_its_errors_when_abridged():
    parts = abridged("a" * 50_000 + "wrong" + "b" * 50_000, [(50_000, 50_005)])
    assert parts[1] == ("wrong", 0)
    assert sum(len(part.text) for part in parts) <= MOST_CHARS
