"""labdep compare"""

from __future__ import annotations

import functools
import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import click

from labdep_fast._util.files import atomic_write, display_name
from labdep_fast.cli import metrics as shared
from labdep_fast.cli import options
from labdep_fast.cli.inputs import input_options
from labdep_fast.comparing.breakdown import BY_LENGTH
from labdep_fast.comparing.comparison import compare
from labdep_fast.comparing.error_counts import error_finder
from labdep_fast.comparing.labels import read_labels
from labdep_fast.learning.significance import ALPHA
from labdep_fast.reports.comparison_tables import comparison_text
from labdep_fast.text.inputs import distinct_names
from labdep_fast.text.tables import column_key

if TYPE_CHECKING:
    from labdep_fast.text.inputs import Inputs


def _with_baseline_first(command: Callable[..., None]) -> Callable[..., None]:
    """Make a baseline's file the first system, once, since a pattern after -i may have matched it too."""

    @functools.wraps(command)
    def run(*, systems: tuple[str, ...], **arguments: Any) -> None:
        if arguments["baseline"] is not None and arguments["table"] is None:
            path = options.INPUT_FILE.convert(arguments["baseline"], None, click.get_current_context())
            others = [system for system in systems if os.path.realpath(system) != os.path.realpath(path)]
            systems = (str(path), *(others or systems or ["-"]))
        command(systems=systems, **arguments)

    return run


@click.command("compare", cls=shared.MetricsCommand)
@_with_baseline_first
@input_options
@options.output_option
@click.option(
    "-f", "--format", "layout", type=click.Choice([*shared.TABLE_FORMATS, "json"]), default="text", show_default=True
)
@click.option("--html", type=options.OUTPUT_FILE, help="Also write a self-contained page with plots.")
@click.option(
    "--labels",
    "label_files",
    type=options.INPUT_FILE,
    multiple=True,
    help="Break down by this file's label for each segment, or by each of its tabbed columns.",
)
@click.option("--by", multiple=True, metavar="NAME", help="Break down by length, or by a column of the --table.")
@click.option("--pairs", is_flag=True, help="List every pair's difference and corrected p-value.")
@click.option("--errors", is_flag=True, help="Count each system's errors by category.")
@click.option("--short-names", is_flag=True, help="Drop the folders and endings that all the systems' names share.")
@click.option(
    "--baseline",
    metavar="SYS",
    help="A file, or a system of the --table. Exit with status 3 if another is significantly worse or has more major "
    "errors.",
)
@click.option(
    "--allow-major", type=click.IntRange(min=0), default=0, metavar="N", help="Pass with N more major errors than it."
)
@shared.fail_under_option
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=ALPHA,
    show_default=True,
    help="The most that the chance of any false difference may be.",
)
@shared.width_option
@shared.short_option
@shared.resamples_option
@shared.trials_option
@shared.seed_option
@shared.metrics_options
def command(
    metrics: list[Any],
    inputs: Inputs,
    output: str,
    layout: str,
    html: str | None,
    label_files: tuple[str, ...],
    by: tuple[str, ...],
    pairs: bool,
    errors: bool,
    short_names: bool,
    baseline: str | None,
    width: int,
    short: bool,
    **settings: Any,
) -> None:
    """Rank systems with intervals, test every pair of them, and group them in clusters.

    The first metric after -m ranks them, and any others stand beside it.
    """
    given = click.get_current_context().params
    names = dict(zip(inputs.systems, _shortened(inputs.systems) if short_names else inputs.systems, strict=True))
    if baseline is not None:
        baseline = names.get(baseline if given["table"] else inputs.systems[0], baseline)
    with atomic_write(output) as stream, atomic_write(html) if html else nullcontext() as page:
        corpus = inputs.load()
        labels = _labels(inputs, by, label_files, len(corpus.references[0]), given["encoding"])
        systems = {names[system]: segments for system, segments in corpus.systems.items()}
        settings["errors"] = errors or bool(html and error_finder(metrics))
        comparison = compare(
            metrics, systems, corpus.references, labels=labels, source=corpus.source, baseline=baseline, **settings
        )
        if page:
            from labdep_fast.reports.comparison_page import comparison_page

            page.write(comparison_page(comparison, width=width))
        if layout == "json":
            stream.write(json.dumps(comparison.to_dict(width), indent=1) + "\n")
        else:
            shown = [*labels, *([BY_LENGTH] if BY_LENGTH in by else [])]
            stream.write(
                comparison_text(
                    comparison, layout, width=width, breakdowns=shown, pairs=pairs, errors=errors, short=short
                )
            )
    shared.exit_on_failures(comparison.failures)


def _labels(inputs: Inputs, by: Sequence[str], paths: Sequence[str], count: int, encoding: str) -> dict[str, list[str]]:
    found = []
    for name in (name for name in by if name != BY_LENGTH):
        if column_key(name) not in inputs.columns:
            choices = ", ".join([BY_LENGTH, *inputs.columns])
            raise click.UsageError(
                f"--by takes one of: {choices}, and not {name!r}. A file of labels goes after --labels"
            )
        found.append((name, inputs.columns[column_key(name)]))
    for path in paths:
        columns, name = read_labels(path, count, encoding), os.path.basename(display_name(path))
        plain = len(columns) == 1 and name != BY_LENGTH
        found += [(name if plain else f"{name}, column {place}", cells) for place, cells in enumerate(columns, 1)]
    return dict(zip(distinct_names([name for name, _ in found]), (cells for _, cells in found), strict=True))


def _shortened(paths: Sequence[str]) -> list[str]:
    """`out/a.de.txt` and `out/b.de.txt` become `a` and `b`, and so do `runs/a/test.txt` and `runs/b/test.txt`."""
    parts = [re.findall(r"[^/]*/|[^/]+", path) for path in paths]
    folders = _shared([each[:-1] for each in parts])
    parts = [re.findall(r"[./]?[^./]+|[./]", "".join(each[folders:])) for each in parts]
    endings = _shared([each[:0:-1] for each in parts])
    return ["".join(each[: len(each) - endings]) for each in parts]


def _shared(lists: Sequence[Sequence[str]]) -> int:
    """How many items at the start all the lists have in common."""
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))))
