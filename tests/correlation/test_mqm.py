import json

import pytest

from labdep_fast import InputError, LabdepWarning
from labdep_fast.correlation.mqm import error_weight
from labdep_fast.correlation.reading import read_with_peers

HEADER = "system doc doc_id seg_id rater source target category severity"
ROWS = [
    ("ref-A", "news", 1, 1, "r1", "Er kam.", "He came.", "No-error", "No-error"),
    ("ref-A", "blog", 1, 2, "r1", "„Ja“, sagte sie.", '"Yes," she <v>said</v>.', "Style/Awkward", "Minor"),
    ("one", "news", 1, 1, "r1", "Er kam.", "<v>She</v> came", "Accuracy/Mistranslation", "Major"),
    ("one", "news", 1, 1, "r1", "Er kam.", "She <v>came</v>", "Fluency/Punctuation", "Minor"),
    ("one", "news", 1, 1, "r2", "Er kam.", "<v>She</v> came", "Fluency/Grammar", "Minor"),
    ("two", "news", 1, 1, "r1", "Er kam.", "He banana came.", "Found", "HOTW-test"),
    ("two", "news", 1, 1, "r1", "Er kam.", "He arrived.", "No-error", "No-error"),
    ("one", "blog", 1, 2, "r1", "„Ja“, <v>sagte sie</v>.", '"Yes', "Accuracy/Omission", "Major"),
    ("two", "blog", 1, 2, "r1", "„Ja“, sagte sie.", "<v>Ja sagte</v>", "Non-translation!", "Major"),
]


@pytest.fixture
def write(tmp_path):
    def write(rows=ROWS, header=HEADER, end="\n"):
        lines = ["\t".join(map(str, row)) + end for row in [header.split(), *rows]]
        (tmp_path / "mqm.tsv").write_bytes("".join(lines).encode())
        return tmp_path / "mqm.tsv"

    return write


def rows_of(judgements):
    pairs = zip(judgements.item, judgements.human, strict=True)
    return [(judgements.hypotheses[item], judgements.references[item], score) for item, score in pairs]


@pytest.mark.parametrize("header", [HEADER, HEADER.replace("doc_id seg_id", "docSegId globalSegId") + " metadata"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_errors_are_summed_for_each_rater_and_the_raters_averaged(write, header, end):
    judgements = read_with_peers(write(header=header, end=end))
    assert rows_of(judgements) == [
        ("She came", "He came.", -3.05),
        ("He arrived.", "He came.", 0),
        ('"Yes', '"Yes," she said.', -5),
        ("Ja sagte", '"Yes," she said.', -25),
    ]
    assert (judgements.group.tolist(), judgements.system.tolist()) == ([0, 0, 1, 1], [0, 1, 0, 1])
    assert judgements.sources[2] == "„Ja“, sagte sie."


def test_spellings_of_a_name_are_one_system(write):
    respelled = [(name.upper() if number in (1, 3) else name, *rest) for number, (name, *rest) in enumerate(ROWS)]
    expected = rows_of(read_with_peers(write()))
    assert rows_of(read_with_peers(write(respelled))) == expected
    assert rows_of(read_with_peers(write(respelled), reference_system="REF-A")) == expected


@pytest.mark.parametrize(
    ("severity", "category", "weight"),
    [
        ("Major", "Fluency/Punctuation", 5),
        ("minor", "fluency/punctuation", 0.1),
        ("Neutral", "Style/Awkward", 0),
        ("no_error", "no_error", 0),
        ("critical", "Accuracy/Omission", 5),
        ("Major", "Source issue", 0),
        ("Minor", "Accuracy/Creative Reinterpretation", 0),
        ("Major", "Accuracy/Source language fragment", 5),
    ],
)
def test_weights(severity, category, weight):
    assert error_weight(severity, category) == weight


def test_one_of_several_human_translations_must_be_named(write):
    path = write([*ROWS, ("refB", "news", 1, 1, "r1", "Er kam.", "He has come.", "No-error", "No-error")])
    with pytest.raises(InputError, match=r"--reference-system .* from ref-A, refB"):
        read_with_peers(path)
    with pytest.raises(InputError, match="there is no system 'refC'"):
        read_with_peers(path, reference_system="refC")
    with pytest.warns(LabdepWarning, match="1 of 2 segments have no reference"):
        judgements = read_with_peers(path, reference_system="refB")
    assert judgements.hypotheses == ["He came.", "She came", "He arrived."]
    assert set(judgements.references) == {"He has come."}


@pytest.mark.parametrize("text", [{"references": {"A": "He came."}}, {"reference_tokens": {"A": ["He", " ", "came."]}}])
def test_metadata_may_hold_the_reference_and_peers(write, text):
    about = json.dumps({"segment": {"primary_reference": "A", "metrics": {"Bleurt-X": 0.25}, **text}})
    rows = [("one", "news", 1, 1, "", "Er kam.", "She came", "", "", about), (*ROWS[2], "a note"), (*ROWS[6], "{}")]
    judgements = read_with_peers(write(rows, HEADER + " metadata"), ["Bleurt-X"])
    assert rows_of(judgements) == [("She came", "He came.", -5), ("He arrived.", "He came.", 0)]
    assert judgements.columns["Bleurt-X"] == pytest.approx([0.25, float("nan")], nan_ok=True)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ((*ROWS[2][:-1], "Grave"), "line 11: the severity 'Grave' is not"),
        (ROWS[2][:7], "line 11: the severity '' is not"),
        (ROWS[2][:4], "line 11: 4 cells"),
        ((*ROWS[2], '{"segment": {"metrics": 3}}'), "line 11: the metadata"),
    ],
)
def test_a_broken_row_is_named(write, row, cause):
    with pytest.raises(InputError, match=cause):
        read_with_peers(write([*ROWS, row], HEADER + " metadata"))


def test_the_command_takes_annotations(labdep, refused, write):
    arguments = "correlate", write(), "-m", "lfg-f", "--reference-system", "ref-A"
    [file] = json.loads(labdep(*arguments, "-f", "json").stdout)["files"]
    assert (file["rows"], file["agreement"]["pairwise"]["chrF"]["value"]) == (4, 0.5)
    assert "leave out --target and --lower-is-better" in refused(*arguments, "--lower-is-better")
