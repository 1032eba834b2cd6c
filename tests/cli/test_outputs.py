"""No command loses a file, and a broken output or an odd file name gets one line."""

import os
import signal
import subprocess
import sys

import click
import pytest

from labdep_fast.cli import COMMANDS, main
from labdep_fast.cli.overwriting import refuse_overwriting
from labdep_fast.errors import InputError

LABDEP = f"'{sys.executable}' -m labdep_fast"
SCORE = "score ref.txt -i sys.txt -m lfg-f -k 1 -b"
TEXT = "The dog slept.\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ref.txt", "sys.txt":
        (tmp_path / name).write_text(TEXT)
    return tmp_path


def shell(line):
    return subprocess.run(line, shell=True, capture_output=True, text=True)


@pytest.mark.parametrize("output", ["sys.txt", "./ref.txt", "soft", "hard", "here/sys.txt"])
def test_an_output_that_is_an_input_is_refused(refused, folder, output):
    os.symlink("sys.txt", "soft")
    os.link("sys.txt", "hard")
    os.symlink(".", "here")
    assert "would overwrite an input" in refused(*SCORE.split(), "-o", output)
    assert (folder / "sys.txt").read_text() == (folder / "ref.txt").read_text() == TEXT


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_that_writes_is_checked_against_every_input(name):
    command = main.get_command(None, name)
    paths = [parameter for parameter in command.params if isinstance(parameter.type, click.Path)]
    named = [parameter for parameter in command.params if parameter.name in ("model", "parser", "reference")]
    writing = {"output", "html", "record", "cache", "save_classifier", "scfile", "ffile"}
    outputs = [parameter for parameter in paths if not parameter.type.exists]
    assert writing & {parameter.name for parameter in command.params} <= {parameter.name for parameter in outputs}
    for output in outputs:
        for read in {*paths, *named} - {*outputs}:
            context = click.Context(command)
            context.params = {output.name: "sys.txt", read.name: ("ref.txt", "sys.txt")}
            with pytest.raises(InputError, match="would overwrite"):
                refuse_overwriting(context)


def test_moses_lists_of_files_are_inputs(refused):
    assert "would overwrite" in refused("extractor", "-r", "ref.txt,sys.txt", "-n", "ref.txt", "-S", "sys.txt")


def test_two_outputs_need_two_files(refused):
    line = refused("explain", "ref.txt", "-i", "sys.txt", "-o", "new", "--html", "./new", status=2)
    assert "must name different files" in line


def test_an_output_may_be_named_after_a_model_or_a_language(labdep, folder):
    for name in "lfg-f", "en":
        (folder / name).write_text("previous")
        labdep(*SCORE.split(), "-l", "en", "-o", name)
        assert (folder / name).read_text() == "100.00\n"


@pytest.mark.parametrize("line", ["score ref.txt -o sys.txt < sys.txt", "score ref.txt -i sys.txt >> sys.txt"])
def test_the_shells_redirections_count(folder, line):
    assert "would overwrite an input" in shell(f"{LABDEP} {line}").stderr
    assert (folder / "sys.txt").read_text() == TEXT


@pytest.mark.parametrize("redirection", ["-o /dev/stdout >> log", "-o /dev/fd/3 3>> log"])
def test_a_log_is_appended_to(folder, redirection):
    (folder / "log").write_text("earlier\n")
    assert shell(f"{LABDEP} {SCORE} {redirection}").returncode == 0
    assert (folder / "log").read_text() == "earlier\n100.00\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [(f"{SCORE} >&-", "standard output: it is closed"), ("score ref.txt <&-", "input: it is closed")],
)
def test_a_closed_stream_gets_one_line(line, message):
    result = shell(f"{LABDEP} {line}")
    assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1


def test_a_file_needs_no_standard_output(folder):
    assert shell(f"{LABDEP} {SCORE} -o out >&-").returncode == 0
    assert (folder / "out").read_text() == "100.00\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_spelled_out(labdep, refused, folder):
    name = os.fsdecode(b"caf\xe9.txt")
    (folder / name).write_text(TEXT)
    labdep("score", "ref.txt", "-i", "sys.txt", name, "-m", "lfg-f", "-f", "text", "-o", "out")
    assert "caf\\xe9.txt" in (folder / "out").read_text()
    (folder / name).write_text(2 * TEXT)
    assert "caf\\xe9.txt has 2" in refused("score", "ref.txt", "-i", name)


def test_sigterm_leaves_the_previous_output_and_no_other_file(folder):
    (folder / "out").write_text("previous")
    os.mkfifo("slow")
    process = subprocess.Popen([sys.executable, "-m", "labdep_fast", "parse", "slow", "-o", "out"])
    with open("slow", "w"):  # returns once the command is reading
        assert any(name.endswith(".tmp") for name in os.listdir())
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM
    assert sorted(os.listdir()) == ["out", "ref.txt", "slow", "sys.txt"]
    assert (folder / "out").read_text() == "previous"
