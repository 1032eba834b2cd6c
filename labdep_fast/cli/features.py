"""labdep features"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import chain
from typing import IO, TYPE_CHECKING

import click

from labdep_fast._util.files import atomic_write, display_name
from labdep_fast.cli import options
from labdep_fast.cli.inputs import input_options
from labdep_fast.errors import InputError
from labdep_fast.text.lines import line_error, read_lines
from labdep_fast.text.numbers import read_numbers

if TYPE_CHECKING:
    from labdep_fast.metric import Metric
    from labdep_fast.metric.features import SpooledFeatures
    from labdep_fast.text.inputs import Inputs


@click.command("features", cls=options.ListCommand)
@options.output_option
@click.option("--features", "feature_set", help="Such as wording,meaning or PR-HV.  [default: the model's own]")
@click.option("-f", "--format", "layout", type=click.Choice(["tsv", "svmlight"]), default="tsv", show_default=True)
@click.option("--targets", type=options.INPUT_FILE, help="A number for each row, such as a human score.")
@options.scheduler_option
@input_options
@options.metric_options
def command(
    metric: Metric, inputs: Inputs, output: str, feature_set: str | None, layout: str, targets: str | None
) -> None:
    """Write a row of features for each segment, against its best reference. Systems follow one another."""
    systems = len(inputs.systems)
    labels = _read_targets(targets, click.get_current_context().params["encoding"]) if targets else array("d")

    def check_targets(rows: int) -> None:
        if targets and len(labels) != rows:
            raise InputError(f"{display_name(targets)} has {len(labels)} targets for {rows} rows of features")

    if inputs.count is not None:
        check_targets(inputs.count * systems)
    with metric.spooled_features(inputs, feature_set) as features:
        check_targets(features.rows)
        with atomic_write(output) as stream:
            (_write_tsv if layout == "tsv" else _write_svmlight)(stream, features, labels, systems)


def _read_targets(path: str, encoding: str) -> Sequence[float]:
    def error(row: int, cause: str) -> InputError:
        return line_error(path, row + 1, f"expected a number: {cause}")

    cells = [line.strip() for line in read_lines(path, encoding)]
    while cells and not cells[-1]:
        cells.pop()
    return array("d", read_numbers(cells, error, required=True))


def _write_tsv(stream: IO[str], features: SpooledFeatures, targets: Sequence[float], systems: int) -> None:
    print(*(["target"] if targets else []), *features.names, sep="\t", file=stream)
    labels = iter(targets)
    for system in range(systems):
        start = 0
        for block in features:
            for row in block[(system - start) % systems :: systems].tolist():
                values = "\t".join([repr(value) if value else "0" for value in row])
                stream.write(f"{next(labels)}\t{values}\n" if targets else f"{values}\n")
            start += len(block)


def _write_svmlight(stream: IO[str], features: SpooledFeatures, targets: Sequence[float], systems: int) -> None:
    """With several systems, `qid` is the segment. SVM-rank needs rising qids, so the rows then go by segment."""
    stream.writelines(f"# {index} {name}\n" for index, name in enumerate(features.names, 1))
    segments = features.rows // systems
    for number, row in enumerate(chain.from_iterable(features)):
        segment, system = divmod(number, systems)
        target = targets[system * segments + segment] if targets else 0
        query = [f"qid:{segment + 1}"] if systems > 1 else []
        [columns] = row.nonzero()
        entries = map("{}:{!r}".format, (columns + 1).tolist(), row[columns].tolist())
        stream.write(" ".join([str(target), *query, *entries]) + "\n")
