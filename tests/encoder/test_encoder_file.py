"""A model's file with an encoder in it opens whole, or is refused in one line."""

from dataclasses import replace

import numpy as np
import pytest
from any_text import short_texts
from hypothesis import given
from hypothesis import strategies as st
from json_damage import change_one_value
from languages import CLOSE, REFERENCES
from unshrunk import unshrunk

from labdep_fast import InputError, Metric
from labdep_fast.encoder.stored import EncoderFile
from labdep_fast.matching.faults import FaultFinder
from labdep_fast.model.model import read_model

HYPOTHESES = [*CLOSE, "He did not pay $1,200.50 on Monday, <b>two</b> km away."]
TARGETS = [*REFERENCES, "She paid 1.200 euros on Friday, <i>three million</i> miles off."]


@pytest.fixture(scope="module")
def small(metric, tmp_path_factory):
    """A saved model with few pieces, so that it is quick to write again."""
    stored = metric.model.encoder.stored
    arrays = stored.arrays | {name: stored.arrays[name][:100] for name in ("pieces", "piece_scales")}
    arrays |= {"entries": arrays["entries"][:99], "buckets": np.minimum(arrays["buckets"], 99)}
    path = tmp_path_factory.mktemp("encoder") / "small.model"
    replace(metric.model, encoder=FaultFinder(EncoderFile(stored.header, arrays))).save(path)
    return path


def refusal(path):
    with pytest.raises(InputError) as caught:
        Metric(path)
    [line] = str(caught.value).splitlines()
    assert str(path) in line
    return line


def test_a_copy_scores_alike_even_after_its_file_is_overwritten(metric, tmp_path):
    metric.model.save(tmp_path / "copy.model")
    copied = Metric(tmp_path / "copy.model")
    (tmp_path / "copy.model").write_bytes(b"")
    assert copied.model.digest == metric.model.digest
    assert copied.pairwise(HYPOTHESES, TARGETS).tolist() == metric.pairwise(HYPOTHESES, TARGETS).tolist()


@unshrunk
@given(st.integers(0, 40) | st.integers(0, 30_000) | st.integers(-100_000, -1))
def test_a_truncated_file_is_refused(small, size):
    path = small.with_name("cut.model")
    path.write_bytes(small.read_bytes()[:size])
    assert "damaged" in (line := refusal(path)) or "not a model file" in line


@unshrunk
@given(st.data(), st.integers(0, 7))
def test_a_flipped_bit_is_refused(small, data, bit):
    content, path = bytearray(small.read_bytes()), small.with_name("flipped.model")
    start = content.index(b"\n") + 1
    content[data.draw(st.integers(start, 30_000) | st.integers(start, len(content) - 1))] ^= 1 << bit
    path.write_bytes(content)
    assert "checksum does not match" in refusal(path)


def test_newer_formats_ask_for_an_upgrade(small, tmp_path):
    path = tmp_path / "newer.model"
    path.write_bytes(small.read_bytes().replace(b"labdep-encoder 1", b"labdep-encoder 2", 1))
    assert "upgrade" in refusal(path)
    stored = EncoderFile.load(small)
    stored.header["model"]["version"] += 1
    stored.save(path)
    assert "upgrade" in refusal(path)


INCONSISTENCIES = {
    "no model": lambda header, arrays: header.pop("model"),
    "another encoder's model": lambda header, arrays: header["encoder"].update(digest="0"),
    "a layer too many": lambda header, arrays: header["encoder"]["dilations"].append(1),
    "a language too many": lambda header, arrays: header["encoder"]["languages"].append("xx"),
    "a weight too few": lambda header, arrays: header["encoder"]["marking"]["weights"].pop(),
    "an array missing": lambda header, arrays: arrays.pop("curves"),
    "a piece too few": lambda header, arrays: arrays.update(pieces=arrays["pieces"][1:]),
    "another type": lambda header, arrays: arrays.update(shapes=arrays["shapes"].view("<u4")),
    "buckets past the end": lambda header, arrays: arrays.update(buckets=arrays["buckets"] + 1),
    "not a number": lambda header, arrays: arrays.update(shapes=arrays["shapes"] * np.float32("nan")),
}


@pytest.mark.parametrize("change", INCONSISTENCIES.values(), ids=INCONSISTENCIES)
def test_parts_that_do_not_fit_together_are_refused(small, tmp_path, change):
    stored = EncoderFile.load(small)
    change(stored.header, stored.arrays)
    stored.save(tmp_path / "odd.model")
    assert "damaged" in refusal(tmp_path / "odd.model")


@unshrunk
@given(st.data())
def test_any_setting_is_refused_or_scores_in_range(unless_refused, small, data):
    stored, path = EncoderFile.load(small), small.with_name("set.model")
    change_one_value(data, stored.header)
    stored.save(path)
    with unless_refused():
        model = read_model(path)
        scores = model.scores(model.encoder.errors(HYPOTHESES, TARGETS)[0])
        assert ((scores >= 0) & (scores <= 100)).all()


@pytest.mark.parametrize("share", [0.001, 0.5])
@unshrunk
@given(data=st.data(), seed=st.integers(0, 2**32), text=short_texts)
def test_any_contents_are_refused_or_stay_inside_the_text(unless_refused, small, share, data, seed, text):
    """The checksum catches accidents, so the damage is done after reading. This earns most under .ci/sanitizers."""
    stored, rng = EncoderFile.load(small), np.random.default_rng(seed)
    tables = [name for name in ("characters", "lexicon") if name in stored.arrays]
    name = data.draw(st.sampled_from(tables) | st.sampled_from(sorted(stored.arrays)))
    content = stored.arrays[name].reshape(-1).view(np.uint8)
    places = rng.integers(len(content), size=1 + int(share * len(content)))
    content[places] = rng.integers(256, size=len(places))
    hypotheses = [*HYPOTHESES, text]
    with unless_refused():
        finder = FaultFinder(stored)
        finder.errors(hypotheses, [*TARGETS, text[::-1]])
        for hypothesis, segment in zip(hypotheses, finder.encode(hypotheses), strict=True):
            assert all(0 <= start < end <= len(hypothesis) for start, end in segment.spans)
            assert all(-1 <= head < len(segment) for head in segment.heads)


def test_a_tag_of_which_damage_leaves_one_letter(small):
    """Under .ci/sanitizers, reading past it aborts."""
    stored = EncoderFile.load(small)
    stored.arrays["characters"][[ord("b"), ord(">")]] = 0
    assert np.isfinite(FaultFinder(stored).text_rows(["Press <b>"], ["Hit <b>"])).all()
