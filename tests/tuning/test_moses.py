import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import labdep_fast
from labdep_fast import Metric
from labdep_fast.tuning import read_nbest
from labdep_fast.tuning.moses_files import write_round

REFERENCES = ["The dog barked at us .", "It rained all day ."]
LIST = """\
0 ||| The dog barked at us . ||| LM0= -1.5 TM0= -2 -3 ||| -1
0 ||| The dog barked at us . ||| LM0= -1.5 TM0= -2 -3 ||| -1
0 |||  ||| LM0= 0 w_b= 2 w_a= 1 TM0= -4 -0.125 ||| -2
1 ||| It rains . ||| LM0= -6 TM0= -7 -8 ||| -3
"""
FEATURES = """\
FEATURES_TXT_BEGIN_0 0 2 3 LM0_0 TM0_0 TM0_1
-1.5 -2 -3
0 -4 -0.125 w_a=1 w_b=2
FEATURES_TXT_END_0
FEATURES_TXT_BEGIN_0 1 1 3 LM0_0 TM0_0 TM0_1
-6 -7 -8
FEATURES_TXT_END_0
"""
SCORES = """\
SCORES_TXT_BEGIN_0 0 2 9 BLEU
1000 1000 1000 1000 1000 1000 1000 1000 1000
0 1000 0 1000 0 1000 0 1000 1000
SCORES_TXT_END_0
SCORES_TXT_BEGIN_0 1 1 9 BLEU
{0} 1000 {0} 1000 {0} 1000 {0} 1000 1000
SCORES_TXT_END_0
"""
SCORER = ["--sctype", "BLEU", "--scconfig", "reflen:closest,case:true"]
EXTRACT = [*SCORER, "--scfile", "scores.dat", "--ffile", "features.dat", "-r", "ref", "-n", "list"]


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("list").write_text(LIST)
    Path("ref").write_text("\n".join(REFERENCES))


def rain_score(model="default"):
    return Metric(model).sentence_score("It rains .", REFERENCES[1:]).score


def test_extractor_writes_moses_files(labdep):
    labdep("extractor", *EXTRACT)
    assert Path("features.dat").read_text() == FEATURES
    assert Path("scores.dat").read_text() == SCORES.format(round(10 * rain_score()))
    labdep("extractor", *EXTRACT, "-d")
    assert Path("features.dat").read_text().count("-1.5 -2 -3\n") == 2


@pytest.mark.parametrize("sentences", [3, 20_000])
def test_bleu_of_the_statistics_in_single_precision_is_the_mean_score(sentences):
    Path("list").write_text("".join(f"{number} ||| a ||| A= 1 ||| 1\n" for number in range(sentences)))
    scores = np.random.default_rng(0).uniform(0, 100, sentences)
    write_round(read_nbest("list"), scores, "features.dat", "scores.dat")
    totals = np.loadtxt("scores.dat", comments="SCORES", dtype=np.int64).sum(axis=0)
    assert totals.max() < 2**24
    bleu = np.exp(np.log(totals[0:8:2] / totals[1:8:2]).mean() + min(0, 1 - totals[8] / totals[1]))
    assert 100 * bleu == pytest.approx(scores.mean(), abs=0.05)


def test_earlier_rounds_are_merged_in(labdep, refused):
    labdep("extractor", *EXTRACT)
    Path("list").write_text(LIST.replace("-6 TM0", "-9 TM0"))
    earlier = ["--prev-ffile", "features.dat", "--prev-scfile", "scores.dat"]
    labdep("extractor", *EXTRACT, *earlier)
    merged = FEATURES.replace("1 1 3", "1 2 3").replace("-6 -7 -8\n", "-6 -7 -8\n-9 -7 -8\n")
    assert Path("features.dat").read_text() == merged
    assert "names swapped" in refused("extractor", *EXTRACT, *earlier, "--scfile", "features.dat", "--ffile", "new")
    Path("scores.dat").write_text(Path("scores.dat").read_text().replace("0 1000 0 1000 0", "3 7 1 6 0"))
    assert "another metric's statistics" in refused("extractor", *EXTRACT, *earlier)
    Path("features.dat").write_text(merged.replace("-9 -7 -8\n", ""))
    assert "features.dat, line 5: expected the header" in refused("extractor", *EXTRACT, *earlier)


@pytest.mark.parametrize(
    ("list_text", "message"),
    [
        (LIST + "2 ||| more ||| LM0= 1 TM0= 1 1 ||| 1\n", "list, line 5: id 2 is past the end"),
        (LIST[:-30], "list, line 4: expected 'id"),
        (LIST.replace("\n1 |||", "\n0 |||"), "list, line 4: the list ends with no row for id 1"),
    ],
)
def test_a_fault_leaves_no_output(refused, list_text, message):
    Path("list").write_text(list_text)
    assert message in refused("extractor", *EXTRACT)
    assert sorted(os.listdir()) == ["list", "ref"]


def test_one_unwritable_file_leaves_neither(refused):
    assert "No such file" in refused("extractor", *EXTRACT, "--scfile", "missing/scores.dat")
    assert sorted(os.listdir()) == ["list", "ref"]


def test_evaluator_scores_first_choices_or_candidates(labdep, refused):
    expected = f"{(100 + rain_score()) / 200:.6f}\n"
    assert labdep("evaluator", "--reference", "ref", *SCORER, "--nbest", "list").stdout == expected
    Path("out").write_text("The dog barked at us .\nIt rains .\n")
    assert labdep("evaluator", "-R", "ref", "-C", "out,ref").stdout == f"out\t{expected}ref\t1.000000\n"
    assert labdep("evaluator", "-R", "ref,out", "-C", "out").stdout == "1.000000\n"
    assert "is an n-best list" in refused("evaluator", "-R", "ref", "-C", "list")
    assert "list has 4 lines, but the references have 2" in refused(
        "evaluator", "-R", "ref", "-C", "list", "--plain-text"
    )


def test_case_factors_and_filter(labdep, refused):
    Path("ref").write_text("A|x dog|x barked|x\n")
    Path("out").write_text("a|y CAT|y barked|y\n")
    options = ["-R", "ref", "-C", "out", "-c", "case:false", "--factors", 0]
    assert labdep("evaluator", *options, "--filter", "sed s/CAT/DOG/").stdout == "1.000000\n"
    assert "with status 3" in refused("evaluator", *options, "--filter", "exit 3")
    assert "no factor 2" in refused("evaluator", *options, "--factors", 2)


@pytest.fixture
def moses_bin():
    Path("moses bin").mkdir()
    for name in ("mert", "kbmira", "pro", "extractor"):
        Path("moses bin", name).write_text(f"#!/bin/sh\necho {name}\n")
        Path("moses bin", name).chmod(0o755)
    return Path("moses bin")


def test_mertdir_runs_as_mert_moses_calls_it(labdep, moses_bin):
    def run(*command):
        environment = {**os.environ, "PYTHONPATH": str(Path(labdep_fast.__file__).parent.parent)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    labdep("mertdir", "bin", "--moses", moses_bin)
    labdep("mertdir", "bin", "--moses", moses_bin, "-m", "lfg-f")
    assert [run(f"bin/{name}") for name in ("mert", "kbmira", "pro")] == ["mert\n", "kbmira\n", "pro\n"]
    run("bin/extractor", *EXTRACT)
    assert Path("scores.dat").read_text() == SCORES.format(round(10 * rain_score("lfg-f")))
    assert Path("labdep.cache").exists()
    best = run("bin/evaluator", "--reference", "ref", *SCORER, "--nbest", "list")
    assert float(best) == pytest.approx((100 + rain_score("lfg-f")) / 200, abs=1e-6)


def test_mertdir_overwrites_nothing_of_moses(refused, moses_bin):
    assert "would overwrite an input" in refused("mertdir", moses_bin, "--moses", moses_bin)
    Path("links").mkdir()
    Path("links/extractor").symlink_to(moses_bin.resolve() / "extractor")
    assert "was not made by labdep" in refused("mertdir", "links", "--moses", moses_bin)
    assert "has no program 'mert'" in refused("mertdir", "new", "--moses", "links")
    assert (moses_bin / "extractor").read_text() == "#!/bin/sh\necho extractor\n"
