"""labdep score"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from labdep_fast.cli import options
from labdep_fast.files import atomic_write

if TYPE_CHECKING:
    from labdep_fast.metric import Metric
    from labdep_fast.score import Score


@click.command("score", cls=options.ListCommand)
@options.references_argument
@options.systems_option
@options.output_option
@click.option("-f", "--format", "layout", type=click.Choice(["json", "text"]), help="[default: json, or text with -sl]")
@click.option("-b", "--score-only", is_flag=True, help="Print numbers only.")
@click.option("-sl", "--sentence-level", is_flag=True, help="Print a line for each segment.")
@click.option("-w", "--width", type=click.IntRange(0, 20), default=2, show_default=True, help="Decimals.")
@options.encoding_option
@options.scheduler_option
@options.metric_options
def command(
    metric: Metric,
    references: tuple[str, ...],
    systems: tuple[str, ...],
    output: str,
    layout: str | None,
    score_only: bool,
    sentence_level: bool,
    width: int,
    encoding: str,
) -> None:
    """Score each system's output against the references, from 0 to 100.

    Each file has one segment a line and may be gzipped. A file named *.conllu is taken as parsed.
    """
    with atomic_write(output) as stream:
        scores = metric.score_files(systems, references, encoding)
        if sentence_level:
            lines = _segment_lines(systems, scores, "numbers" if score_only else layout or "text", width)
        else:
            lines = _corpus_lines(systems, scores, "numbers" if score_only else layout or "json", width)
        stream.writelines(line + "\n" for line in lines)


def _segment_lines(systems: tuple[str, ...], scores: list[Score], layout: str, width: int) -> Iterator[str]:
    label = "" if layout == "numbers" else f"{scores[0].name}|{scores[0].signature} = "
    for number, values in enumerate(zip(*(score.segment_scores for score in scores), strict=True), 1):
        if layout != "json":
            yield label + "\t".join(f"{value:.{width}f}" for value in values)
        elif len(values) == 1:
            yield json.dumps({"segment": number, "score": round(float(values[0]), width)})
        else:
            yield json.dumps({"segment": number, "scores": [round(float(value), width) for value in values]})


def _corpus_lines(systems: tuple[str, ...], scores: list[Score], layout: str, width: int) -> Iterator[str]:
    if layout == "json":
        records = [_record(score, width) for score in scores]
        named = [{"system": system, **record} for system, record in zip(systems, records, strict=True)]
        yield json.dumps(named if len(named) > 1 else records[0], indent=1)
    else:
        yield from (score.format(width, score_only=layout == "numbers") for score in scores)


def _record(score: Score, width: int) -> dict[str, Any]:
    settings = dict(setting.split(":", 1) for setting in score.signature.split("|"))
    return {"name": score.name, "score": round(score.score, width), "signature": score.signature, **settings}
