"""A sacreBLEU command line, given to `labdep score`."""

import csv
import json
import re
import shutil
import signal
import subprocess
import sys

import pytest
import sacrebleu.sacrebleu as sacre_command
from sacrebleu.metrics import BLEU, CHRF, TER

from labdep_fast import Metric, read_segments

# Importing sacreBLEU's command makes a closed pipe fatal, which would kill any test whose child exits unread.
signal.signal(signal.SIGPIPE, signal.SIG_IGN)

FILES = "reference.txt", "-i", "system-a.txt"
TEXTS = {
    # Escapes, subword marks and soft hyphens are nothing to our models, and must reach sacreBLEU as they are.
    "en": (
        ["It's the Cat, isn't it?", "", "Tom &amp; Jer@@ ry ran far a\u00adway from the house . ", "Nothing was said."],
        ["It's the cat, is it not?", "", "Tom & Jerry ran far away from the house.", "Not a word was said."],
    ),
    "zh": (
        ["火车没有来，我们等了很久。", "他昨天买了3本书。"],
        ["火车没有来，所以我们等了很长时间。", "他昨天买了三本书。"],
    ),
    "ja": (
        ["電車が来なかったので、長く待ちました。", "彼は本を買った。"],
        ["電車が来なかったので、駅で待ちました。", "彼は昨日本を買った。"],
    ),
}


@pytest.fixture(autouse=True)
def folder(examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for lang, sides in TEXTS.items():
        for name, lines in zip(["sys", "ref"], sides, strict=True):
            (tmp_path / f"{name}.{lang}").write_text("\n".join(lines) + "\n", "utf-8")
    return tmp_path


def sacrebleu(*arguments):
    return subprocess.run([sys.executable, "-m", "sacrebleu", *arguments], capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    "line",
    [
        "ref.en -i sys.en",
        "ref.zh -i sys.zh -l en-zh --ter-asian-support --ter-normalized",
        "ref.ja -i sys.ja -l en-ja",
        "ref.ja -i sys.ja -l en-ja -tok char -e utf-8 -q -nc --force --paired-jobs 0",
        "ref.en -i sys.en -lc -s add-k -sv 2 -cw 2 -cc 4 --chrf-beta 1 --ter-case-sensitive --ter-no-punct",
        "reference.txt system-b.txt -i system-a.txt -tok intl --chrf-whitespace --chrf-lowercase --chrf-eps-smoothing",
    ],
)
def test_scores_and_signatures_are_sacrebleus_own(labdep, line):
    arguments = *line.split(), "-m", "bleu", "chrf", "ter", "-w", "10"
    assert json.loads(labdep("score", *arguments).stdout) == json.loads(sacrebleu(*arguments))


@pytest.mark.parametrize("line", ["-m bleu -f text -sh", "-m bleu -sl -b", "-m chrf -sl", "-m ter -b"])
def test_lines_are_sacrebleus_own(labdep, line):
    arguments = *FILES, *line.split(), "-w", "3"
    assert labdep("score", *arguments).stdout == sacrebleu(*arguments).decode()


def test_tabbed_references_and_systems(labdep, folder):
    a, b, reference = (read_segments(f"{name}.txt") for name in ("system-a", "system-b", "reference"))
    (folder / "refs").write_text("".join(f"{x}\t{y}\n" for x, y in zip(reference, b, strict=True)))
    tabbed = "".join(f"{x}\t{y}\n" for x, y in zip(a, a[::-1], strict=True))
    printed = labdep("score", "refs", "-nr", 2, "-m", "bleu", "-b", stdin=tabbed).stdout
    assert printed.split() == [f"{BLEU().corpus_score(lines, [reference, b]).score:.2f}" for lines in (a, a[::-1])]


def test_each_of_sacrebleus_flags_is_taken_or_explained(labdep, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["sacrebleu"])
    flags = []
    monkeypatch.setattr("argparse.ArgumentParser.parse_args", lambda self: flags.extend(self._option_string_actions))
    monkeypatch.delenv("SACREBLEU_FORMAT", raising=False)
    sacre_command.parse_args()
    known = {*re.findall(r"(?<![\w-])--?[\w-]+", labdep("score", "-h").stdout), "-nc", "--no-color", "--paired-jobs"}
    assert len(flags) > 60
    for flag in set(flags) - known:
        assert f"{flag} is for sacreBLEU's test sets" in labdep("score", flag, "wmt14", status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "default", "chrf", "bleu", *FILES],
        [*FILES, "--metrics", "default", "chrF", "BLEU"],
        ["--model=default", "chrf", "reference.txt", "-m", "bleu", "-i", "system-a.txt"],
    ],
)
def test_several_metrics_in_one_table(labdep, arguments):
    hypotheses, references = read_segments("system-a.txt"), [read_segments("reference.txt")]
    [row] = csv.DictReader(labdep("score", *arguments, "-f", "csv").stdout.splitlines())
    for title, metric in ("labdep", Metric()), ("chrF2", CHRF()), ("BLEU", BLEU()):
        assert row[title] == f"{metric.corpus_score(hypotheses, references).score:.2f}"
        assert row[f"{title} signature"] == str(metric.get_signature())


def test_two_of_our_models_are_told_apart(labdep):
    lines = labdep("score", "-m", "lfg-f", "r-h-l", *FILES, "system-b.txt", "-f", "text").stdout.splitlines()
    assert lines[0].split() == ["system", "lfg-f", "r-h-l"]
    alone = labdep("score", "-m", "r-h-l", *FILES, "system-b.txt", "-b").stdout.split()
    assert [line.split()[2] for line in lines[1:3]] == alone


def test_segment_scores_as_a_table(labdep):
    rows = labdep("score", *FILES, "-m", "lfg-f", "ter", "-sl", "-f", "csv").stdout.splitlines()
    ter = TER().sentence_score(read_segments("system-a.txt")[0], read_segments("reference.txt")[:1]).score
    assert (rows[0], rows[1].split(",")[::2], len(rows)) == ("segment,labdep,TER", ["1", f"{ter:.2f}"], 13)


def test_short_signatures(labdep):
    line = labdep("score", *FILES, "-m", "lfg-f", "-sh", "-ci", "-cin", 50, "-f", "text").stdout
    assert line.startswith("labdep|#:1|m:lfg-f") and "|bs:50|rs:12345 = " in line


@pytest.mark.parametrize("metric", [BLEU(), CHRF(), TER()], ids=["bleu", "chrf", "ter"])
def test_intervals_agree_with_resampling_the_corpus_score(labdep, folder, corpus, metric):
    hypotheses, references = (side[:240] for side in corpus)
    (folder / "sys").write_text("\n".join(hypotheses))
    (folder / "ref").write_text("\n".join(references))
    record = json.loads(labdep("score", "ref", "-i", "sys", "-m", type(metric).__name__, "-ci").stdout)
    theirs = metric.corpus_score(hypotheses, [references], n_bootstrap=1000)
    assert (record["confidence_high"] - record["confidence_low"]) / 2 == pytest.approx(theirs._ci, rel=0.05)
    assert record["confidence_mean"] == pytest.approx(theirs._mean, abs=0.1)


@pytest.mark.parametrize("test", ["-pbs", "-par"])
def test_identical_systems_have_p_of_one_under_bleu(labdep, test):
    _, same, other = json.loads(labdep("score", *FILES, "system-a.txt", "system-b.txt", "-m", "bleu", test).stdout)
    assert same["p_value"] == 1 and other["p_value"] < 0.05


def test_chinese_without_a_language_gets_advice(labdep):
    assert "-l zh" in labdep("score", "ref.zh", "-i", "sys.zh", "-m", "bleu").stderr


def test_a_missing_tokeniser_is_named(refused, monkeypatch):
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    assert "pip install sacrebleu[ja]" in refused("score", "ref.ja", "-i", "sys.ja", "-m", "bleu", "-l", "ja")
    assert "choose from" in refused("score", *FILES, "-m", "bleu", "-tok", "moses")


def test_mistaken_chrf_settings_are_named(refused):
    assert "--chrf-word-order 2" in refused("score", *FILES, "-m", "bleu", "chrF++", status=2)
    assert "above 0" in refused("score", *FILES, "-m", "chrf", "-cc", 0)


def test_what_parse_writes_has_the_chrf_of_its_text(labdep):
    labdep("parse", "sys.en", "-k", 1, "-o", "sys.conllu")
    parsed, text = (labdep("score", "ref.en", "-i", name, "-m", "chrf").stdout for name in ("sys.conllu", "sys.en"))
    assert parsed == text


def test_the_layout_of_mt_metrics_eval(labdep, refused):
    arguments = "score", *FILES, "system-b.txt", "-f", "mt-metrics-eval"
    references = [read_segments("reference.txt")]
    scores = {
        name: Metric().corpus_score(read_segments(f"{name}.txt"), references) for name in ("system-a", "system-b")
    }

    def read(*more):
        return [(name, float(score)) for name, score in map(str.split, labdep(*arguments, *more).stdout.splitlines())]

    assert read() == [(name, score.score) for name, score in scores.items()]
    assert read("-sl") == [(name, value) for name, score in scores.items() for value in score.segment_scores]
    (_, better), (_, worse) = read("-m", "ter")
    assert 0 > better > worse
    shutil.copy("system-a.txt", "my system.txt")
    assert "without spaces" in refused(*arguments, "-i", "my system.txt")
    assert "one metric" in refused(*arguments, "-m", "bleu", "chrf", status=2)


def test_our_metric_alone_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "labdep_fast", "score", *FILES, "-ci", "-f", "latex"]
    log = subprocess.run([*command, "--fail-under", "1"], capture_output=True, text=True, check=True).stderr
    imported = set(re.findall(r"\| +(\w+)", log))
    assert "numpy" in imported and not imported & {"sacrebleu", "scipy", "jinja2", "sklearn"}
