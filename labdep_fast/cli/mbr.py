"""labdep mbr"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING

import click

from labdep_fast._util.files import atomic_write, display_name
from labdep_fast._util.progress import progress_bar
from labdep_fast.cli.inputs import plain_text_option
from labdep_fast.cli.options import INPUT_FILE, encoding_option, metric_options, output_option
from labdep_fast.errors import InputError
from labdep_fast.text.aligned import measure
from labdep_fast.tuning import Choice, read_nbest, select_mbr
from labdep_fast.tuning.scoring import stream_hypotheses

if TYPE_CHECKING:
    from labdep_fast.metric import Metric


@click.command("mbr")
@click.argument("files", nargs=-1, type=INPUT_FILE, metavar="[FILE]...")
@click.option("-n", "--samples", type=click.IntRange(min=1), help="Consecutive lines per source in each file.")
@click.option("--nbest-list", is_flag=True, help="The files are n-best lists: id ||| text ||| features ||| total.")
@output_option
@click.option(
    "-f",
    "--format",
    "style",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="json: a line per source with index, text and expected_score.",
)
@encoding_option
@plain_text_option
@metric_options
def command(
    metric: Metric,
    files: tuple[str, ...],
    samples: int | None,
    nbest_list: bool,
    output: str,
    style: str,
    encoding: str,
    plain_text: bool,
) -> None:
    """For each source, print the sample with the highest mean score against all of that source's samples.

    Give one file (or standard input) with -n lines per source, several files with a line per source each,
    or --nbest-list.
    """
    context = click.get_current_context()
    if nbest_list and samples:
        raise click.UsageError("an n-best list has ids, and needs no -n", context)
    if not nbest_list and not samples and len(files) < 2:
        raise click.UsageError("say how many lines each source has with -n, or give several files", context)
    files = files or ("-",)
    sources = _by_id(files, encoding) if nbest_list else _by_position(files, samples or 1, encoding, plain_text)
    show_progress, metric.progress = metric.progress, False  # one bar for all sources, not one for each
    with atomic_write(output) as file:
        lines = []  # held back, because a fault in the input may show only at its end
        with progress_bar(None, show_progress, "sources") as progress:
            for choice in select_mbr(metric, sources):
                lines.append(f"{choice.text if style == 'text' else _as_json(choice)}\n")
                progress.update()
        file.writelines(lines)


def _as_json(choice: Choice) -> str:
    return json.dumps({"index": choice.index, "text": choice.text, "expected_score": choice.expected_score})


def _by_id(paths: Sequence[str], encoding: str) -> Iterator[list[str]]:
    nbest = read_nbest(paths, encoding=encoding, keep_duplicates=True)
    for _, rows in groupby(zip(nbest.ids.tolist(), nbest.texts, strict=True), key=lambda row: row[0]):
        yield [text for _, text in rows]


def _by_position(paths: Sequence[str], samples: int, encoding: str, plain_text: bool) -> Iterator[list[str]]:
    lines = stream_hypotheses(paths, encoding, plain_text)
    count = 0
    while group := list(islice(lines, samples)):
        count += len(group)
        if len(group) < samples:
            if count > len(group) and not measure(group).least:
                return  # blank lines past the last source
            raise InputError(f"{display_name(paths[0])} has {count} lines, which is not a multiple of -n {samples}")
        yield [text for from_one_file in zip(*group, strict=True) for text in from_one_file]
