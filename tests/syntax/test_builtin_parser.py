import json
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast._util.files import DATA_FOLDER
from labdep_fast.errors import InputError
from labdep_fast.syntax.builtin import BuiltinParser
from labdep_fast.syntax.conllu import format_segment
from labdep_fast.syntax.engine import token_vectors
from labdep_fast.syntax.loading import load_parser
from labdep_fast.syntax.network_file import read_network
from labdep_fast.syntax.parser_file import ParserFile
from labdep_fast.text.cleaning import clean


@pytest.fixture(scope="module")
def parser():
    return load_parser("builtin", "en")


@pytest.fixture(scope="module")
def stored():
    return ParserFile.load(DATA_FOLDER / "en.parser")


def everything(segment):
    return format_segment(segment, 1), *(array.tobytes() for array in token_vectors(segment))


def test_a_plain_sentence(parser):
    [parsed] = parser.parse(["The children bought two red cars."], 50)
    assert parsed.lemmas == ["the", "child", "buy", "two", "red", "car", "."]
    assert parsed.tags == ["DET", "NOUN", "VERB", "NUM", "ADJ", "NOUN", "PUNCT"]
    assert parsed.feats[1] == "Number=Plur"
    assert parsed.heads() == [1, 2, -1, 5, 5, 2, 2]
    assert parsed.relations() == ["det", "nsubj", "root", "nummod", "amod", "obj", "punct"]
    assert len({(*parsed.heads(rank), *parsed.relations(rank)) for rank in range(parsed.nbest)}) == 50


def test_lemmas_of_words_outside_the_treebank(parser):
    [parsed] = parser.parse(["Zorblatt's refineries were dismantling and polluting the estuaries."], 1)
    assert parsed.lemmas == ["Zorblatt", "'s", "refinery", "be", "dismantle", "and", "pollute", "the", "estuary", "."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't know, it's John's.", "I do n't know , it 's John 's ."),
        ("i don 't know , it ' s john 's .", "i do n't know , it 's john 's ."),
        ("We can ' t and cannot.", "We ca n't and can not ."),
        ("Mr. J. Smith left the U.S. in 1990.", "Mr. J. Smith left the U.S. in 1990 ."),
        ("Up 3.5%, or $1,200, at 10:30.", "Up 3.5 % , or $ 1,200 , at 10:30 ."),
        ("A well-known, non-stop e-mail.", "A well - known , non-stop e-mail ."),
        (
            "See https://example.com/a-b?c=1, or a.b@example.com.",
            "See https://example.com/a-b?c=1 , or a.b@example.com .",
        ),
        ('He left. "Why?" she asked. (No reply.) Fine!', 'He left . | " Why ? " she asked . | ( No reply . ) | Fine !'),
        ('he said " go . " we went .', 'he said " go . " | we went .'),
        ("It ended.Then it began... again", "It ended . | Then it began ... again"),
    ],
)
def test_words_and_sentences(stored, text, expected):
    assert " | ".join(map(" ".join, stored.lexicon().sentences(text))) == expected


@given(st.text(st.sampled_from("ant's'-.,?\"@:/3İΣß😀中 ") | st.characters(codec="utf-8")).map(clean))
def test_no_character_is_lost_and_every_sentence_has_one_root(parser, text):
    [parsed] = parser.parse([text], 5)
    assert "".join(parsed.words) == "".join(text.split())
    assert all(parsed.words) and all(parsed.lemmas)
    for rank in range(parsed.nbest):
        assert parsed.heads(rank).count(-1) == parsed.relations(rank).count("root") == len(parsed.sentence_ends)


def test_a_very_long_sentence_is_parsed_in_pieces(parser):
    [parsed] = parser.parse(["the dog saw a cat in the old garden , " * 100], 50)
    assert len(parsed) == 1000
    assert np.diff([0, *parsed.sentence_ends]).max() <= 128
    assert {parsed.words[end - 1] for end in parsed.sentence_ends} == {","}


def test_results_depend_on_neither_batch_nor_instruction_set(parser, corpus, monkeypatch):
    texts = ["", *corpus[0][:80], "word " * 200]
    together = list(map(everything, parser.parse(texts, 50)))
    assert [everything(parser.parse([text], 50)[0]) for text in texts] == together
    for name in ("baseline", "avx2"):
        monkeypatch.setenv("LABDEP_SIMD", name)
        assert list(map(everything, load_parser("builtin", "en").parse(texts, 50))) == together


def test_stored_words_give_the_same_parses_and_vectors(parser, corpus):
    parsed = parser.parse([*corpus[0][:20], "One came. Two left."], 10)
    bare = [type(one).from_parses(*words_and_trees(one), sentence_ends=one.sentence_ends) for one in parsed]
    assert list(map(everything, parser.reparse(bare, 10))) == list(map(everything, parsed))
    assert [everything(one)[1:] for one in parser.encode(bare)] == [everything(one)[1:] for one in parsed]
    assert {one.nbest for one in parser.encode(bare)} == {1}


def words_and_trees(segment):
    return segment.words, segment.lemmas, segment.tags, segment.feats, [segment.heads()], [segment.relations()]


def test_a_copy_has_the_same_hash_and_is_not_called_builtin(parser, stored, tmp_path):
    stored.save(tmp_path / "copy.parser")
    assert BuiltinParser(tmp_path / "copy.parser").identity == parser.identity.replace("builtin", "file")


@pytest.mark.parametrize(
    "change",
    [
        {"arrays": {"pieces": np.zeros((3, 256), np.int8)}},
        {"arrays": {"labels": np.zeros((65, 64))}},
        {"arrays": {"characters": np.zeros(0, np.uint32)}},
        {"tables": {"network.onnx": b"nonsense"}},
        {"tables": {"pieces": b""}},
        {"settings": {"tags": []}},
        {"settings": {"tags": [["NOUN", "_"]]}},
        {"settings": {"relations": ["a", "b"]}},
        {"arrays": {"outside": np.zeros(64, np.uint8)}},
    ],
)
def test_parts_that_do_not_fit_are_refused(stored, tmp_path, change):
    [(part, values)] = change.items()
    replace(stored, **{part: getattr(stored, part) | values}).save(tmp_path / "bad.parser")
    with pytest.raises(InputError, match=r"damaged|does not fit"):
        BuiltinParser(tmp_path / "bad.parser").parse(["A test."], 1)


def test_cut_flipped_and_newer_files_are_refused(tmp_path):
    content = (DATA_FOLDER / "en.parser").read_bytes()
    middle = len(content) // 2
    path = tmp_path / "bad.parser"
    for damaged in (b"", content[:middle], content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            BuiltinParser(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("parser.json", json.dumps({"format": "labdep-parser", "version": 2}))
    with pytest.raises(InputError, match="upgrade"):
        BuiltinParser(path)


def test_parsing_never_calls_onnx_runtime(monkeypatch):
    """Its builds report their usage, and whoever imports it first decides that."""
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    [segment] = BuiltinParser(DATA_FOLDER / "en.parser").parse(["Dogs bark."], 1)
    assert segment.relations() == ["nsubj", "root", "punct"]


def test_weights_that_would_overflow_without_vnni_are_refused(stored, tmp_path):
    network = stored.tables["network.onnx"]
    weights = read_network(network)[1].weights.tobytes()
    changed = network.replace(weights, b"\x40" + weights[1:])
    replace(stored, tables=stored.tables | {"network.onnx": changed}).save(tmp_path / "bad.parser")
    with pytest.raises(InputError, match="out of range"):
        BuiltinParser(tmp_path / "bad.parser")
