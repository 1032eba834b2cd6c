"""labdep features"""

from __future__ import annotations

from typing import IO, TYPE_CHECKING

import click

from labdep_fast._util.files import atomic_write
from labdep_fast.cli import options
from labdep_fast.errors import InputError

if TYPE_CHECKING:
    from labdep_fast.metric import Metric
    from labdep_fast.metric.scoring import Features


@click.command("features", cls=options.ListCommand)
@options.references_argument
@options.systems_option
@options.output_option
@click.option("--features", "feature_set", help="Such as PR-HV, or PR-HV,chars.  [default: the model's own]")
@click.option("-f", "--format", "layout", type=click.Choice(["tsv", "svmlight"]), default="tsv", show_default=True)
@click.option("--targets", type=options.INPUT_FILE, help="A number for each row, such as a human score.")
@options.encoding_option
@options.scheduler_option
@options.metric_options
def command(
    metric: Metric,
    references: tuple[str, ...],
    systems: tuple[str, ...],
    output: str,
    feature_set: str | None,
    layout: str,
    targets: str | None,
    encoding: str,
) -> None:
    """Write a row of features for each segment, against its best reference. Systems follow one another."""
    from labdep_fast.syntax.reading import stream_aligned

    files = list(zip(*stream_aligned([*systems, *references], encoding), strict=True))
    segments = len(files[0])
    labels = _read_targets(targets, encoding, segments * len(systems)) if targets else None
    hypotheses = [hypothesis for system in files[: len(systems)] for hypothesis in system]
    features = metric.features(hypotheses, [stream * len(systems) for stream in files[len(systems) :]], feature_set)
    with atomic_write(output) as stream:
        if layout == "tsv":
            _write_tsv(stream, features, labels)
        else:
            _write_svmlight(stream, features, labels or [0] * len(hypotheses), segments)


def _read_targets(path: str, encoding: str, rows: int) -> list[float]:
    import math

    from labdep_fast._util.files import display_name
    from labdep_fast.text.lines import line_error, read_lines

    targets = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        try:
            targets.append(float(line))
        except ValueError:
            targets.append(math.nan)
        if not math.isfinite(targets[-1]):
            raise line_error(path, number, f"expected a number, got {line[:40]!r}")
    if len(targets) != rows:
        raise InputError(f"{display_name(path)} has {len(targets)} targets for {rows} rows of features")
    return targets


def _write_tsv(stream: IO[str], features: Features, targets: list[float] | None) -> None:
    print(*(["target"] if targets else []), *features.names, sep="\t", file=stream)
    for index, row in enumerate(features.matrix):
        values = [repr(value) if value else "0" for value in row.tolist()]
        stream.write((f"{targets[index]}\t" if targets else "") + "\t".join(values) + "\n")


def _write_svmlight(stream: IO[str], features: Features, targets: list[float], segments: int) -> None:
    """With several systems, `qid` is the segment. SVM-rank needs rising qids, so the rows then go by segment."""
    stream.writelines(f"# {index} {name}\n" for index, name in enumerate(features.names, 1))
    for segment in range(segments):
        query = [f"qid:{segment + 1}"] if len(targets) > segments else []
        for index in range(segment, len(targets), segments):
            row = features.matrix[index]
            [columns] = row.nonzero()
            entries = map("{}:{!r}".format, (columns + 1).tolist(), row[columns].tolist())
            stream.write(" ".join([str(targets[index]), *query, *entries]) + "\n")
