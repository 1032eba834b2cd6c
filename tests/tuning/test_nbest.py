import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast.errors import InputError
from labdep_fast.text.marks import join_subwords
from labdep_fast.tuning import format_weights, read_nbest, read_weights, weight_vector
from labdep_fast.tuning.weights import decoder_weights, named_weights

LIST = """\
0 ||| the cat ||| LM0= -1.5 TM0= -2 -3 ||| -1
0 |||  ||| LM0= 0 TM0= -4 -50e-2 ||| -2
1 ||| a dog ||| LM0= -6 TM0= -7 -8 ||| -3
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="run.txt"):
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (LIST, "run.txt"),
        (LIST, "run.gz"),
        ("\ufeff" + LIST.replace("\n", "\r\n\r\n").rstrip(), "windows.txt"),
        (LIST.replace(" ||| ", "|||"), "tight.txt"),
        (LIST.replace(" ||| ", " \t|||  "), "loose.txt"),
        (LIST.replace("=", ":"), "old.txt"),
        (LIST.replace("\n", " ||| 0-0 1-1 ||| 0=0\n"), "aligned.txt"),
        (LIST.replace("||| LM0", "||| 0-0 1-1 ||| LM0"), "marian-alignment.txt"),
        (LIST.replace("||| LM0", "||| 0.9,1e-05 0.5,0.5 ||| LM0"), "marian-soft-alignment.txt"),
        (LIST.replace("||| LM0", "||| WordScores= -0.1 -2 ||| LM0"), "marian-word-scores.txt"),
        (LIST.replace("||| LM0", "|||  ||| WordScores= -0.1 ||| LM0"), "marian-both.txt"),
        (LIST.replace("LM0= -6 TM0= -7 -8", "TM0= -7 -8 LM0= -6"), "reordered.txt"),
        ("".join(LIST.splitlines(keepends=True)[i] for i in (2, 0, 1)), "unsorted.txt"),
    ],
    ids=lambda value: value if "|" not in value else "",
)
def test_forms_of_one_list(write, text, name):
    nbest = read_nbest(write(text, name), sentences=2)
    assert nbest.ids.tolist() == [0, 0, 1]
    assert nbest.texts == ["the cat", "", "a dog"]
    assert nbest.names == ["LM0", "TM0", "TM0"]
    assert nbest.features.tolist() == [[-1.5, -2, -3], [0, -4, -0.5], [-6, -7, -8]]
    assert nbest.totals.tolist() == [-1, -2, -3]
    assert nbest.first_choices.tolist() == [0, 2]


def test_sparse_features_may_stand_anywhere(write):
    nbest = read_nbest(write("0 ||| a ||| A= 1 w_== 2 B= 3 w_x= 4 ||| 0\n0 ||| b ||| w_x= 5 A= 6 B= 7 Glue=8 ||| 0"))
    assert nbest.names == ["A", "B", "w_=", "w_x", "Glue"]
    assert nbest.features.toarray().tolist() == [[1, 3, 2, 4, 0], [6, 7, 0, 5, 8]]


def test_merging_drops_rows_with_the_same_text_and_features(write):
    later = """\
0 ||| the cat ||| LM0= -9 TM0= -2 -3 ||| 5
0 |||  ||| LM0= -0.0 TM0= -4.0 -0.5 ||| 4
1 ||| a dog ||| LM0= -6 TM0= -7 -8 ||| 3
1 ||| a dog ||| LM0= -6 TM0= -7 -8 x_y= 1 ||| 2
1 ||| one dog ||| LM0= -6 TM0= -7 -8 ||| 1
"""
    paths = [write(LIST), write(later, "run2.txt")]
    nbest = read_nbest(paths)
    assert nbest.texts == ["the cat", "", "the cat", "a dog", "a dog", "one dog"]
    assert nbest.first_choices.tolist() == [2, 3]
    np.testing.assert_array_equal(nbest.totals, [np.nan, 4, 5, 3, 2, 1])
    assert len(read_nbest(paths, keep_duplicates=True)) == 8


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" ||| -3", "", "line 3: expected 'id"),
        ("1 |||", "x |||", "line 3: the id must be"),
        ("1 |||", "-1 |||", "line 3: the id must be"),
        ("1 |||", "2 |||", "line 3: id 2 is past the end.*references have 2 lines"),
        ("1 |||", "0 |||", "line 3: the list ends with no row for id 1"),
        ("0 |||", "1 |||", "line 1: id 1 is here, but id 0 has no row"),
        ("a dog", "a ||| dog", "line 3: expected a feature's name.*'dog'"),
        ("-7 -8", "-7", "line 3: the feature 'TM0' has 1 values here and 2"),
        ("-7 -8", "-7 -8 X= 1", "line 3: the feature 'X' has 1 values here and 0"),
        ("-7 -8", "-7 nan", "line 3: TM0 must be finite"),
        ("-7 -8", "-7 -8 x_y=", "line 3: expected a number for x_y"),
        ("-7 -8", "-7 -8 x_y= 1 2", "line 3: expected a feature's name"),
        ("-1.5", "-1,5", "line 1: expected a number for LM0, not '-1,5'"),
        ("-1.5", "-1.5 LM0= 1", "line 1: the feature 'LM0' occurs twice"),
        ("-1.5", "", "line 1: the feature 'LM0' has no value"),
        ("||| -3", "||| high", "line 3: expected a number for the total"),
        (LIST, "\n", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named_with_file_and_line(write, old, new, message):
    with pytest.raises(InputError, match=f"run.txt.*{message}"):
        read_nbest(write(LIST.replace(old, new)), sentences=2)


def test_without_references_the_first_list_sets_the_sentences(write):
    with pytest.raises(InputError, match=r"short.txt, line 1: .*id 1, but .*run.txt has 2 sentences"):
        read_nbest([write(LIST), write(LIST.splitlines()[0], "short.txt")])
    with pytest.raises(InputError, match="line 3: id 99999999999 is here, but id 1"):
        read_nbest(write(LIST.replace("1 |||", "99999999999 |||")))


@given(st.integers(0, len(LIST)), st.integers(0, 8), st.text("|=:_ \n\r\x00-.019eaé٣", max_size=5))
def test_a_damaged_list_is_read_or_refused(unless_refused, tmp_path_factory, start, length, insert):
    path = tmp_path_factory.getbasetemp() / "damaged.txt"
    path.write_bytes((LIST[:start] + insert + LIST[start + length :]).encode())
    with unless_refused("damaged.txt"):
        nbest = read_nbest(path)
        assert nbest.features.shape == (len(nbest.texts), len(nbest.names))
        assert nbest.ids[nbest.first_choices].tolist() == list(range(nbest.sentences))


@pytest.mark.parametrize(
    "text", ["an un@@ seen cat", "an un@@ se@@  en cat@@", "▁an ▁un seen ▁cat", "▁ an ▁unseen ▁c at", "an unseen cat"]
)
def test_subwords_are_joined(text):
    assert join_subwords(text) == "an unseen cat"


@pytest.mark.parametrize(
    "text",
    [
        "LM0= 0.5\nTM0= 1 -2\n",
        "# tuned\nTM0= 1\nTM0= -2\n\nLM0 0.5",
        "LM0=0.5\r\nTM0: 1 -2\r\nUnknownWordPenalty0 UNTUNEABLE\r\n",
        "[weight]\nUnknownWordPenalty0 UNTUNEABLECOMPONENT\nOther0= x x\nLM0= 0.5\nTM0= 1 -2\n",
        "[feature]\nKENLM name=LM0 order=5\n\n[weight]\nLM0= 0.5\nTM0= 1 -2\n[distortion-limit]\n6\n",
    ],
)
def test_forms_of_weights(write, text):
    assert read_weights(write(text)) == {"LM0": [0.5], "TM0": [1, -2]}


def test_weights_survive_a_round_trip(write):
    nbest = read_nbest(write(LIST.replace("-8", "-8 w_== 1")))
    vector = np.array([0.1 + 0.2, -1e-17, 3, 4])
    weights = read_weights(write(format_weights(named_weights(vector, nbest)), "weights.txt"))
    assert weight_vector(weights, nbest).tolist() == vector.tolist()
    assert weight_vector({"LM0": [1], "TM0": [2, 3], "Other": [4]}, nbest).tolist() == [1, 2, 3, 0]


def test_wrong_weights_are_refused(write):
    with pytest.raises(InputError, match="'TM0' has 2 values in the n-best list and 0 weights"):
        weight_vector({"LM0": [1]}, read_nbest(write(LIST)))
    with pytest.raises(InputError, match="line 2: expected a number for TM0"):
        read_weights(write("LM0= 1\nTM0=\n"))
    with pytest.raises(InputError, match="found no weights"):
        read_weights(write("[feature]\nWordPenalty\n"))


def test_the_decoders_weights_are_recovered_from_its_totals(examples):
    assert decoder_weights(read_nbest(examples / "nbest.txt")) == pytest.approx([0.2, 0.1, 0.1, 0.1], abs=1e-3)
