"""labdep explain"""

from __future__ import annotations

import json
from contextlib import nullcontext
from typing import TYPE_CHECKING

import click

from labdep_fast._util.files import atomic_write
from labdep_fast.cli import options
from labdep_fast.cli.inputs import input_options

if TYPE_CHECKING:
    from labdep_fast.metric import Metric
    from labdep_fast.text.inputs import Inputs


@click.command("explain", cls=options.ListCommand)
@input_options
@options.output_option
@click.option("-f", "--format", "layout", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--html", type=options.OUTPUT_FILE, help="Also write a self-contained page, with filters and trees.")
@click.option("--worst", type=int, default=5, show_default=True, help="Segments to show for each system and pair.")
@click.option(
    "--segment", "segments", cls=options.ListOption, type=int, metavar="N...", help="Show these lines instead."
)
@click.option(
    "--rows", "--types", "types", type=click.IntRange(min=1), default=12, show_default=True, help="Rows in each table."
)
@click.option("--no-dependencies", is_flag=True, help="Leave out the tables by type and the trees, which need parsing.")
@options.metric_options
def command(
    metric: Metric,
    inputs: Inputs,
    output: str,
    layout: str,
    html: str | None,
    worst: int,
    segments: tuple[int, ...],
    types: int,
    no_dependencies: bool,
) -> None:
    """Show errors by category, the most frequent wrong words, and the costliest segments with their errors marked.

    With several systems, also show where each later one differs from the first. Tables by dependency type follow
    where there is a parser for the language.
    """
    from labdep_fast.diagnosis.explain import explain
    from labdep_fast.reports.explain_text import explanation_text

    if html == output:
        raise click.UsageError("--html and -o must name different files")
    with atomic_write(output) as stream, atomic_write(html) if html else nullcontext() as page:
        corpus = inputs.load()
        explanation = explain(
            metric,
            corpus.systems,
            corpus.references,
            source=corpus.source,
            worst=worst,
            segments=segments,
            dependencies=not no_dependencies,
        )
        if page:
            from labdep_fast.reports.explain_page import explanation_page

            page.write(explanation_page(explanation, types=types))
        if layout == "json":
            stream.write(json.dumps(explanation.to_dict(), indent=1, ensure_ascii=False) + "\n")
        else:
            stream.write(explanation_text(explanation, types=types))
