"""Options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import click

from labdep_fast.model.names import BUNDLED

INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
OUTPUT_FILE = click.Path(dir_okay=False, readable=False, writable=True, allow_dash=True)


class ListOption(click.Option):
    """An option that takes every value up to the next option, as in `-i A B C`. Its command must be a ListCommand."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "multiple": True})


class ListCommand(click.Command):
    """Reads `-i A B` as `-i A -i B` for each ListOption, since click has no such options of its own."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        list_flags = {flag for param in self.params if isinstance(param, ListOption) for flag in param.opts}
        spelled_out: list[str] = []
        flag = None
        for index, arg in enumerate(args):
            if arg == "--":
                spelled_out += args[index:]
                break
            if arg.startswith("-") and arg != "-":
                name = arg.partition("=")[0]
                flag = name if name in list_flags else None
            elif flag and spelled_out[-1] != flag:
                spelled_out.append(flag)
            spelled_out.append(arg)
        return super().parse_args(ctx, spelled_out)


model_option = click.option("-m", "--model", default="default", help=f"{', '.join(BUNDLED)}, or a model file.")
lang_option = click.option(
    "-l", "--lang", "--language-pair", help="Target language, or a pair such as de-en. A parser assumes en without it."
)
nbest_option = click.option("-k", "--nbest", type=int, help="Parses per segment, for work on parses.  [default: 50]")
lowercase_option = click.option("-lc", "--lowercase", is_flag=True, help="Ignore letter case.")
jobs_option = click.option("-j", "--jobs", type=click.IntRange(min=1), help="Threads.  [default: the available cores]")
parser_option = click.option("--parser", help="builtin, stanza, or a file from train-parser.  [default: builtin]")
partial_option = click.option(
    "--partial", type=click.Choice(["none", "half", "full"]), help="Partial-match rule.  [default: the model's own]"
)
synonyms_option = click.option(
    "--synonyms/--no-synonyms", default=None, help="Match WordNet synonyms.  [default: the model's own]"
)
encoding_option = click.option(
    "-e", "--encoding", default="utf-8", show_default=True, help="Encoding of the input files."
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress bar.")
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Score on this Dask cluster.")
output_option = click.option(
    "-o", "--output", type=OUTPUT_FILE, default="-", help="File to write, whole or not at all.  [default: stdout]"
)

METRIC_OPTIONS = {
    "model": model_option,
    "lang": lang_option,
    "lowercase": lowercase_option,
    "nbest": nbest_option,
    "jobs": jobs_option,
    "parser": parser_option,
    "partial": partial_option,
    "synonyms": synonyms_option,
}


def metric_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add -m, -l, -lc, -k, -j, --parser, --partial, --no-synonyms and -q, and pass the command their `metric`.

    It also takes the value of `scheduler_option`, on the commands that have one.
    """

    @functools.wraps(command)
    def with_metric(*, quiet: bool, scheduler: str | None = None, **arguments: Any) -> None:
        from labdep_fast.metric import Metric

        settings = {name: arguments.pop(name) for name in METRIC_OPTIONS}
        command(metric=Metric(**settings, scheduler=scheduler, progress=not quiet), **arguments)

    return with_options(with_metric, [*METRIC_OPTIONS.values(), quiet_option])


def with_options(command: Callable[..., None], options: Sequence[Callable[..., Any]]) -> Callable[..., None]:
    """Apply decorators of click's, so that --help lists them in this order."""
    for option in reversed(options):
        command = option(command)
    return command
