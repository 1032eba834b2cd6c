"""The `labdep` command: finds the subcommand, and turns what goes wrong into one line and an exit status."""

from __future__ import annotations

import copy
import errno
import functools
import importlib
import io
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import click

from labdep_fast._util.files import display_name
from labdep_fast._util.termination import unwinding_on_termination
from labdep_fast._version import __version__
from labdep_fast.cli.overwriting import refuse_overwriting
from labdep_fast.errors import LabdepError, LabdepWarning

# Each lives in the module of its name, as `command`. The summaries stand here so that --help imports none of them.
COMMANDS = {
    "score": "Score translations against references.",
    "compare": "Rank systems, with intervals, tests and clusters.",
    "explain": "Sum up a system's errors, and show its costliest segments.",
    "errors": "List each segment's errors, with their words.",
    "diagnose": "Find what sets one corpus apart from another.",
    "native-likeness": "Score sentences with a classifier from diagnose.",
    "parse": "Write n-best parses as CoNLL-U.",
    "features": "Write the features of each segment.",
    "train": "Learn a model from human judgements.",
    "correlate": "Measure agreement with human judgements.",
    "tune": "Tune a decoder's weights on n-best lists.",
    "mbr": "Choose among samples by minimum Bayes risk.",
    "extractor": "Stand in for Moses' extractor.",
    "evaluator": "Stand in for Moses' evaluator.",
    "mertdir": "Set up a --mertdir for mert-moses.pl.",
    "serve": "Answer requests in Meteor's pipe protocol.",
    "train-encoder": "Adapt the default model's encoder, or train a new one.",
    "train-parser": "Train a fast parser on CoNLL-U.",
}

# What a shell reports for a program ended by SIGINT or SIGPIPE.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Labdep(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = copy.copy(importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command)
        command.callback = functools.partial(_run_guarded, command.callback)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> None:
        sys.stdin = sys.stdin or io.TextIOWrapper(_ClosedStream())
        sys.stdout = sys.stdout or io.TextIOWrapper(_ClosedStream(), write_through=True)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            with unwinding_on_termination(), warnings.catch_warnings():
                warnings.simplefilter("default", LabdepWarning)
                warnings.showwarning = functools.partial(_show_warning, set())
                super().invoke(ctx)
            sys.stdout.flush()
        except click.UsageError as error:
            hint = f" (see '{error.ctx.command_path} --help')" if error.ctx else ""
            _fail(error.format_message() + hint, error.exit_code)
        except (LabdepError, click.ClickException) as error:
            _fail(str(error))
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
        except MemoryError:
            _fail("out of memory")
        except BrokenPipeError:
            _drop_unwritable_output()
            sys.exit(_PIPE_CLOSED)
        except OSError as error:
            _drop_unwritable_output()
            cause = error.strerror or str(error)
            _fail(f"{display_name(error.filename)}: {cause}" if isinstance(error.filename, str) else cause)


class _ClosedStream(io.BytesIO):
    """Stands in for a standard stream that the shell has closed. Python's None would drop results in silence."""

    def write(self, data: Any) -> int:
        if data:
            raise OSError(errno.EBADF, "cannot write to standard output: it is closed")
        return 0

    def read1(self, size: int | None = -1) -> bytes:
        raise OSError(errno.EBADF, "it is closed")


def _run_guarded(callback: Callable[..., None], /, **arguments: Any) -> None:
    refuse_overwriting(click.get_current_context())
    callback(**arguments)


def _show_warning(shown: set[str], message: Warning | str, *_: Any, **__: Any) -> None:
    if str(message) not in shown:
        shown.add(str(message))
        click.echo(f"labdep: warning: {message}", err=True)


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo("labdep: error: " + " ".join(line.strip() for line in message.splitlines()), err=True)
    sys.exit(status)


def _drop_unwritable_output() -> None:
    """Python flushes standard output again at exit, and would report the same failure with a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group("labdep", cls=_Labdep, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, "-V", "--version", prog_name="labdep")
def main() -> None:
    """A fast machine-translation metric over labelled dependencies."""
