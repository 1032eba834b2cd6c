"""labdep errors"""

from __future__ import annotations

from dataclasses import replace
from itertools import tee
from typing import TYPE_CHECKING

import click

from labdep_fast._util.files import atomic_write
from labdep_fast.cli import options
from labdep_fast.cli.inputs import input_options
from labdep_fast.matching.faults import CATEGORIES

if TYPE_CHECKING:
    from labdep_fast.metric import Metric
    from labdep_fast.text.inputs import Inputs


@click.command("errors", cls=options.ListCommand)
@input_options
@options.output_option
@click.option("-f", "--format", "layout", type=click.Choice(["json", "text"]), default="json", show_default=True)
@click.option(
    "--category",
    "categories",
    cls=options.ListOption,
    type=click.Choice(sorted(CATEGORIES)),
    metavar="NAME...",
    help=f"List only these: {', '.join(sorted(CATEGORIES))}.",
)
@click.option("--severity", type=click.Choice(["minor", "major"]), help="List only errors of this severity.")
@options.scheduler_option
@options.metric_options
def command(
    metric: Metric, inputs: Inputs, output: str, layout: str, categories: tuple[str, ...], severity: str | None
) -> None:
    """List each segment's errors: category, severity, points, and the words on both sides.

    JSON Lines has a line for each segment and system. Text marks the errors in place, and leaves out segments with
    none. Errors are differences from a reference, and some of them will be right.
    """
    from labdep_fast.metric.rows import line_of
    from labdep_fast.reports.error_lines import json_line, marked_lines

    written = json_line if layout == "json" else marked_lines
    rows, scored_rows = tee(inputs.rows)
    results = metric.stream_error_spans(replace(inputs, rows=scored_rows))
    with atomic_write(output) as stream:
        for position, found in enumerate(results):
            line, system = divmod(position, len(inputs.systems))
            if not system:
                row = next(rows)
                source = line_of(row[-1]) if inputs.has_source else None
            shown = [error for error in found if error.category in categories] if categories else found
            if severity:
                shown = [error for error in shown if error.severity == severity]
            stream.write(written(line + 1, inputs.systems[system], found, shown, source))
