"""score, parse and features."""

import gzip
import json
import shutil

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from labdep_fast import Metric, read_segments
from labdep_fast.cli import COMMANDS

SCORE = "score", "-m", "lfg-f", "reference.txt"
FEATURES = "features", "-m", "lfg-f", "reference.txt", "-i", "system-a.txt"


@pytest.fixture(autouse=True)
def folder(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def expected(system, *references):
    streams = [read_segments(name) for name in ("reference.txt", *references)]
    return Metric("lfg-f").corpus_score(read_segments(system), streams)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(labdep, name):
    assert name in labdep("--help").stdout
    assert f"labdep {name}" in labdep(name, "--help").stdout


def test_json_is_the_default(labdep):
    result = labdep(*SCORE, "system-b.txt", "-i", "system-a.txt", "-w", 4)
    score, record = expected("system-a.txt", "system-b.txt"), json.loads(result.stdout)
    assert (record["score"], record["signature"], record["nrefs"]) == (round(score.score, 4), score.signature, "2")
    assert result.stderr == ""


def test_text_and_bare_numbers(labdep):
    a, b = expected("system-a.txt"), expected("system-b.txt")
    assert labdep(*SCORE, "-i", "system-a.txt", "-f", "text").stdout == f"{a}\n"
    assert labdep(*SCORE, "-i", "system-a.txt", "system-b.txt", "-b").stdout == f"{a.score:.2f}\n{b.score:.2f}\n"
    table = labdep(*SCORE, "--input=system-a.txt", "system-b.txt", "-f", "text").stdout.splitlines()
    assert table[2].split() == ["system-b.txt", f"{b.score:.2f}"] and table[-1] == a.signature


def test_a_line_for_each_segment(labdep):
    a, b = expected("system-a.txt").segment_scores, expected("system-b.txt").segment_scores
    numbers = labdep(*SCORE, "-i", "system-a.txt", "system-b.txt", "-sl", "-b", "-w", 17).stdout
    assert np.loadtxt(numbers.splitlines()).T.tolist() == [a.tolist(), b.tolist()]
    lines = labdep(*SCORE, "-i", "system-a.txt", "-sl").stdout.splitlines()
    assert [line.split(" = ")[1] for line in lines] == [f"{score:.2f}" for score in a]
    lines = labdep(*SCORE, "-i", "system-a.txt", "-sl", "-f", "json").stdout.splitlines()
    assert json.loads(lines[2]) == {"segment": 3, "score": round(a[2], 2)}


@pytest.mark.parametrize("test", ["--paired-bs", "--paired-ar"])
def test_paired_tests_and_intervals(labdep, test):
    arguments = *SCORE, "-i", "system-a.txt", "system-a.txt", "system-b.txt", test, "-ci"
    result = labdep(*arguments)
    baseline, same, worse = json.loads(result.stdout)
    assert "p_value" not in baseline and same["p_value"] == 1 and worse["p_value"] < 0.2
    assert worse["confidence_low"] < worse["score"] < worse["confidence_high"] and worse["seed"] == "12345"
    assert labdep(*arguments, "-f", "text").stdout.splitlines()[2].endswith("1.0000")


def test_files_as_users_save_them(labdep, folder):
    text = (folder / "system-a.txt").read_text()
    clean = labdep(*SCORE, "-i", "system-a.txt").stdout
    (folder / "a.gz").write_bytes(gzip.compress(text.encode()))
    (folder / "notepad.txt").write_text(text.strip().replace(" a ", "\ra\x85"), "utf-8-sig", newline="\r\n")
    assert labdep(*SCORE, "-i", "a.gz").stdout == clean
    assert labdep(*SCORE, "-i", "notepad.txt").stdout == clean
    assert labdep(*SCORE, stdin=(folder / "notepad.txt").read_bytes()).stdout == clean
    (folder / "reference.txt").write_text((folder / "reference.txt").read_text(), "utf-16")
    assert labdep(*SCORE, "--encoding", "utf-16", stdin=text.encode("utf-16")).stdout == clean


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["-sl"], "a\n" * 11, "standard input has 11, and reference.txt has 12"),
        (["-sl"], "a\n" * 3000, "standard input has 3000, and reference.txt has 12"),
        (["-i", "hypothesis.conllu"], "", "hypothesis.conllu has 1, and reference.txt has 12"),
        ([], b"ok\ncaf\xe9\n", "standard input, line 2: not valid utf-8; name the file's encoding with --encoding"),
        ([], "ok\n" + "a" * 1_000_001, "standard input, line 2: longer than the limit of 1,000,000"),
        (["-"], "", "only one file"),
        (["-k", "0"], "", "-k"),
        (["-l", "xx"], "a\n" * 12, "--parser stanza"),
        (["-o", "nowhere/out.json"], "a\n" * 12, "nowhere/out.json: No such file"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_mistakes_get_one_line_and_no_results(refused, arguments, stdin, message):
    assert message in refused(*SCORE, *arguments, stdin=stdin)


@pytest.mark.parametrize(
    "arguments", [["-i", "missing.txt"], ["--paired-bs"], ["-ci", "-sl"], ["--nosuch"], ["-j", "0"]]
)
def test_wrong_options_get_one_line(refused, arguments):
    assert "labdep score --help" in refused(*SCORE, *arguments, status=2)


def test_a_late_mistake_leaves_the_previous_output(refused, folder, corpus):
    (folder / "reference.txt").write_text("\n".join(2 * corpus[1]))
    (folder / "out").write_text("previous")
    assert "has 1199" in refused(*SCORE, "-sl", "-o", "out", stdin="\n".join(2 * corpus[0]).partition("\n")[2])
    assert (folder / "out").read_text() == "previous"


def test_an_empty_corpus_is_an_error(refused, folder):
    (folder / "reference.txt").write_text("")
    assert "no segments" in refused(*SCORE, stdin="")


def test_references_in_another_language_are_refused(refused, folder):
    (folder / "reference.txt").write_text("火车没有来，所以我们在车站等了很长时间。\n" * 12)
    assert "-l" in refused(*SCORE, "-i", "system-a.txt")


@pytest.mark.parametrize("model", ["lfg-f", "default"])
@pytest.mark.parametrize("nbest", [50, 3])
def test_what_parse_writes_scores_as_its_text(labdep, folder, model, nbest):
    odd = ["", "It rained. We left!  Why?", "_ __ # 1-2 “Zoë’s” İstanbul &amp; 😀", "and so on " * 100, " "]
    for name, extra in ("reference", odd), ("system-a", ["", *(line + " Yes." for line in odd[1:])]):
        with open(f"{name}.txt", "a") as file:
            file.writelines(line + "\n" for line in extra)
        labdep("parse", f"{name}.txt", "-o", f"{name}.conllu.gz")

    def scores(reference, system):
        return labdep("score", reference, "-i", system, "-m", model, "-k", nbest, "-sl", "-b", "-w", 17).stdout

    from_text = scores("reference.txt", "system-a.txt")
    assert scores("reference.conllu.gz", "system-a.conllu.gz") == from_text
    assert scores("reference.conllu.gz", "system-a.txt") == from_text


def test_parse_marks_segments_and_ranks(labdep):
    blocks = labdep("parse", "-k", 2, stdin="\nJulie bought a car.\n").stdout.split("\n\n")
    assert [block.splitlines()[:2] for block in blocks[:-1]] == [
        [f"# segment = {segment}", f"# rank = {rank}"] for segment, rank in [(1, 1), (2, 1), (2, 2)]
    ]
    assert blocks[1].splitlines()[2].startswith("# logprob = ")


def test_parse_keeps_the_words_of_conllu(labdep, folder):
    words = ["She", "likes", "New York", "cafés."]
    (folder / "words.conllu").write_text("".join(f"{n}\t{word}" + "\t_" * 8 + "\n" for n, word in enumerate(words, 1)))
    labdep("parse", "words.conllu", "-k", 4, "-o", "parsed.conllu")
    [segment] = read_segments("parsed.conllu")
    assert (segment.words, segment.nbest, segment.relations()[0]) == (words, 4, "nsubj")


def test_features_as_tsv(labdep):
    matrix, names = Metric("lfg-f").features(read_segments("system-a.txt"), [read_segments("reference.txt")], "R-H")
    header, *rows = labdep(*FEATURES, "--features", "R-H").stdout.splitlines()
    assert header.split("\t") == names
    assert np.loadtxt(rows).tolist() == matrix.tolist()


def test_features_for_svmlight(labdep, refused, folder):
    (folder / "targets").write_text("1\n" * 12 + "-0.5\n" * 12)
    table = np.loadtxt(labdep(*FEATURES, "system-b.txt").stdout.splitlines()[1:])
    labdep(*FEATURES, "system-b.txt", "-f", "svmlight", "--targets", "targets", "-o", "train.dat")
    matrix, targets, queries = load_svmlight_file(
        "train.dat", n_features=table.shape[1], zero_based=False, query_id=True
    )
    assert matrix.toarray().tolist() == table.reshape(2, 12, -1).transpose(1, 0, 2).reshape(24, -1).tolist()
    assert (targets[:3].tolist(), queries[:3].tolist()) == ([1, -0.5, 1], [1, 1, 2])
    assert "24 targets for 12 rows" in refused(*FEATURES, "--targets", "targets")
    assert "line 1: expected a number" in refused(*FEATURES, "--targets", "reference.txt")
