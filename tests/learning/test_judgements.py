import csv
import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.learning.judgements import Judgements
from labdep_fast.learning.reading import read_judgements

HEADER = ["segment", "system", "reference", "hypothesis", "score"]
ROWS = [
    ["1", "a", "Yes; he left, at last.", '"Yes; he left', "0.5"],
    ["1", "b", "Yes; he left, at last.", "", "-1.25"],
    ["1", "c", "Yes; he left, at last.", "NA", "3"],
    ["2", "a", "Déjà vu.", 'Déjà "vu', "2"],
    ["2", "b", "Déjà vu.", "Seen before.", "2"],
]


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read(tmp_path, text, name="judged.txt", **options):
    path = tmp_path / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return read_judgements(path, **options)


FORMS = {
    "tsv": tsv([HEADER, *ROWS]),
    "tsv.gz": tsv([HEADER, *ROWS]),
    "csv": delimited([HEADER, *ROWS]),
    "jsonl": "\n".join(json.dumps(dict(zip(HEADER, [*row[:4], float(row[4])], strict=True))) for row in ROWS),
    "reordered": tsv([[name.upper() for name in HEADER[::-1]], *(row[::-1] for row in ROWS)]),
    "semicolons": delimited([HEADER, *([*row[:4], row[4].replace(".", ",")] for row in ROWS)], delimiter=";"),
    "titled": "\ufeff" + delimited([["Scores, March", ""], [], HEADER, ROWS[0], [""] * 5, *ROWS[1:], []]),
    "all quoted": delimited([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "joined": tsv([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_judgements(tmp_path, form):
    judgements = read(tmp_path, FORMS[form], f"judged.{form}")
    assert judgements.hypotheses == [row[3] for row in ROWS]
    assert judgements.references == [row[2] for row in ROWS]
    assert judgements.human.tolist() == [0.5, -1.25, 3, 2, 2]
    assert (judgements.group.tolist(), judgements.system.tolist()) == ([0, 0, 0, 1, 1], [0, 1, 2, 0, 1])
    assert list(zip(judgements.pairs.better, judgements.pairs.worse, strict=True)) == [(0, 1), (2, 0), (2, 1)]


def test_tsv_is_unquoted_only_when_a_whole_file_shows_a_spreadsheets_quoting(tmp_path):
    text = delimited([HEADER, *ROWS], delimiter="\t")
    assert read(tmp_path, text).hypotheses == [row[3] for row in ROWS]
    assert read(tmp_path, text + '3\ta\tr\t"stray\t1\n').hypotheses[0] == '"""Yes; he left"'


def test_rows_without_a_judgement_are_counted(tmp_path):
    with pytest.warns(LabdepWarning, match="3 of 4 rows have no fluency.*line 3"):
        judgements = read(
            tmp_path, "reference\thypothesis\tFluency\nr\ta\t4\nr\tb\t\nr\tc\tN/A\nr\td\n", target="fluency"
        )
    assert (judgements.hypotheses, judgements.unjudged) == (["a"], 3)


def test_pairs_stay_within_a_ranking_and_repeats_are_counted(tmp_path):
    text = "Ranking ID,ref,hyp,rank\n1,r,a,1\n1,r,b,2\n2,r,a,2\n2,r,b,3\n2,r,a,1\n3,r,c,5\n"
    pairs = read(tmp_path, text).pairs
    assert (pairs.better.tolist(), pairs.worse.tolist(), pairs.counts.tolist()) == ([0], [1], [3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("reference,hypothesis,score\n", "no row has a judgement"),
        ("reference,hypothesis,score,rank\n", "line 1: there is both a score and a rank"),
        ("reference,hypothesis,fluency\n", "line 1: no column score or rank.*fluency"),
        ("reference,hypothesis,score,Score\n", "line 1: two columns are named score"),
        ("reference,hypothesis,score\nr,h,good\n", "line 2: the score 'good'"),
        ("reference,hypothesis,score\nr,h,1\nr,h,0,5\n", "line 3: 4 cells"),
        ('reference,hypothesis,score\nr,"h,1\nr,h,2\n', "line 2: not valid CSV"),
        ("reference\thypothesis\tscore\nr\nr\th\t1\n", "line 2: 1 cells"),
        ("reference\thypothesis\tscore\nr\th\t1,234\n", "line 2: the score '1,234' may be thousands"),
        ("reference;hypothesis;score\nr;h;1.5\nr;g;1,5\n", "line 3: the score '1,5' has a comma"),
        ("reference,hypothesis,score\nr,,1\n", "every hypothesis is empty"),
        ('{"ref": "r", "hyp": "h", "score": 1}\n{"ref": "r", "score": 1}', "line 2: the keys are ref, score; expected"),
        ("system,reference,hypothesis,rank\na,r,h,1\na,r,h,2\n", "line 3: line 2 ranks.*ranking_id"),
        ("segment,reference,hypothesis,score\n1,r,h,1\n,r,g,2\n", "line 3: this row names no segment"),
        ('{"reference": ["r"], "hypothesis": "h", "score": 1}', "line 1: the reference must be one text"),
        ('{"reference": "r", "hypothesis": "h", "score": 1}\n{"ref', "line 2: not one JSON object"),
        pytest.param(
            f"reference,hypothesis,score\nr,{'h' * 1_000_001},1\n", "line 2: the hypothesis is longer", id="long"
        ),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"judged.txt.*{message}"):
        read(tmp_path, text)


def test_joining_shares_items_and_keeps_groups_apart(tmp_path):
    part = read(tmp_path, FORMS["tsv"])
    joined = Judgements.join([part, part.select(np.array([False, True, True, False, True]))])
    assert joined.item.tolist() == [0, 1, 2, 3, 4, 1, 2, 4]
    assert joined.group.tolist() == [0, 0, 0, 1, 1, 2, 2, 3]
    assert joined.sentence.tolist() == [0, 0, 0, 1, 1, 0, 0, 1]
    assert joined.pairs.counts.tolist() == [1, 1, 2]


@given(st.sampled_from([text for form, text in FORMS.items() if form != "tsv.gz"]), st.data())
@pytest.mark.filterwarnings("ignore::labdep_fast.errors.LabdepWarning")
def test_a_damaged_file_is_read_or_refused(unless_refused, tmp_path, text, data):
    start = len(text) - data.draw(st.integers(0, len(text)))
    junk = data.draw(st.text('ab1.,;"{}:\t\n\r \0-', max_size=3))
    with unless_refused("judged.txt"):
        judgements = read(tmp_path, text[:start] + junk + text[start + data.draw(st.sampled_from([0, 1, 9])) :])
        assert np.isfinite(judgements.human).all() and len(judgements.item) == len(judgements)


def test_further_columns_of_numbers_follow_the_rows(tmp_path):
    text = "system,ref,hyp,score,COMET\nA,r,a,1,0.5\na,q,b,2,\n"
    judgements = read(tmp_path, text, numeric_columns=["comet", "absent"])
    assert judgements.system.tolist() == [0, 0] and list(judgements.columns) == ["comet"]
    joined = Judgements.join([judgements, judgements.select(np.array([True, False]))])
    np.testing.assert_equal(joined.columns["comet"], [0.5, np.nan, 0.5])
