"""labdep score"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from labdep_fast._util.files import atomic_write, display_name
from labdep_fast.cli import options
from labdep_fast.learning import significance
from labdep_fast.reports.terminal import format_table

if TYPE_CHECKING:
    from labdep_fast.metric import Metric
    from labdep_fast.metric.score import Score

_SAMPLES = click.IntRange(1, significance.MAX_SAMPLES)
_SIGNIFICANT = 0.05


@click.command("score", cls=options.ListCommand)
@options.references_argument
@options.systems_option
@options.output_option
@click.option("-f", "--format", "layout", type=click.Choice(["json", "text"]), help="[default: json, or text with -sl]")
@click.option("-b", "--score-only", is_flag=True, help="Print numbers only.")
@click.option("-sl", "--sentence-level", is_flag=True, help="Print a line for each segment.")
@click.option("-w", "--width", type=click.IntRange(0, 20), default=2, show_default=True, help="Decimals.")
@click.option("-ci", "--confidence", is_flag=True, help="Add a 95% bootstrap interval.")
@click.option("-pbs", "--paired-bs", is_flag=True, help="Test each system against the first by paired bootstrap.")
@click.option("-par", "--paired-ar", is_flag=True, help="Test each against the first by approximate randomisation.")
@click.option(
    "--confidence-n",
    "--paired-bs-n",
    "resamples",
    type=_SAMPLES,
    default=significance.RESAMPLES,
    show_default=True,
    help="Bootstrap resamples.",
)
@click.option(
    "--paired-ar-n", "trials", type=_SAMPLES, default=significance.TRIALS, show_default=True, help="Randomised trials."
)
@click.option("--seed", type=click.IntRange(min=0), default=significance.SEED, show_default=True, help="For sampling.")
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
    **sampling_options: Any,
) -> None:
    """Score each system's output against the references, from 0 to 100.

    Each file has one segment a line and may be gzipped. A file named *.conllu is taken as parsed.
    """
    sampling = _Sampling(**sampling_options)
    sampling.check(len(systems), sentence_level or score_only)
    layout = "numbers" if score_only else layout or ("text" if sentence_level else "json")
    with atomic_write(output) as stream:
        scores = metric.score_files(systems, references, encoding)
        if sentence_level:
            lines = _segment_lines(scores, layout, width)
        else:
            results = [sampling.result(system, score, scores[0]) for system, score in zip(systems, scores, strict=True)]
            lines = _corpus_lines(results, layout, width)
        stream.writelines(line + "\n" for line in lines)


@dataclass
class _Result:
    system: str
    score: Score
    signature: str
    interval: significance.Interval | None = None
    p_value: float | None = None

    def figure(self, width: int) -> str:
        number = self.score.format(width, score_only=True)
        if self.interval is None:
            return number
        return f"{number} (95%: {self.interval.low:.{width}f} to {self.interval.high:.{width}f})"

    def record(self, width: int) -> dict[str, Any]:
        record: dict[str, Any] = {"name": self.score.name, "score": round(self.score.score, width)}
        if self.interval is not None:
            record |= {f"confidence_{name}": round(value, width) for name, value in self.interval._asdict().items()}
        if self.p_value is not None:
            record["p_value"] = self.p_value
        settings = dict(setting.split(":", 1) for setting in self.signature.split("|"))
        return {**record, "signature": self.signature, **settings}


@dataclass
class _Sampling:
    confidence: bool
    paired_bs: bool
    paired_ar: bool
    resamples: int
    trials: int
    seed: int

    def check(self, systems: int, bare_output: bool) -> None:
        if self.paired_bs and self.paired_ar:
            raise click.UsageError("choose one of --paired-bs and --paired-ar")
        if (self.paired_bs or self.paired_ar) and systems < 2:
            raise click.UsageError("a paired test needs a baseline and at least one more system: -i BASELINE SYS...")
        if (self.confidence or self.paired_bs or self.paired_ar) and bare_output:
            raise click.UsageError("-b and -sl have no room for intervals and p-values")

    def result(self, system: str, score: Score, baseline: Score) -> _Result:
        result = _Result(display_name(system), score, score.signature)
        before, after = baseline.segment_scores, score.segment_scores
        if self.confidence or self.paired_bs:
            result.interval = significance.confidence_interval(after, resamples=self.resamples, seed=self.seed)
            result.signature += f"|bs:{self.resamples}"
        if self.paired_ar:
            result.signature += f"|ar:{self.trials}"
        if result.signature != score.signature:
            result.signature += f"|seed:{self.seed}"
        if self.paired_bs and score is not baseline:
            result.p_value = significance.paired_bootstrap(before, after, resamples=self.resamples, seed=self.seed)
        if self.paired_ar and score is not baseline:
            result.p_value = significance.paired_randomization(before, after, trials=self.trials, seed=self.seed)
        return result


def _segment_lines(scores: list[Score], layout: str, width: int) -> Iterator[str]:
    label = "" if layout == "numbers" else f"{scores[0].name}|{scores[0].signature} = "
    for number, values in enumerate(zip(*(score.segment_scores for score in scores), strict=True), 1):
        if layout != "json":
            yield label + "\t".join(f"{value:.{width}f}" for value in values)
        elif len(values) == 1:
            yield json.dumps({"segment": number, "score": round(float(values[0]), width)})
        else:
            yield json.dumps({"segment": number, "scores": [round(float(value), width) for value in values]})


def _corpus_lines(results: list[_Result], layout: str, width: int) -> Iterator[str]:
    first = results[0]
    if layout == "numbers":
        yield from (result.figure(width) for result in results)
    elif layout == "json":
        several = [{"system": result.system, **result.record(width)} for result in results]
        yield json.dumps(several if len(results) > 1 else first.record(width), indent=1)
    elif len(results) == 1:
        yield f"{first.score.name}|{first.signature} = {first.figure(width)}"
    else:
        yield from _table(results, width)


def _table(results: list[_Result], width: int) -> Iterator[str]:
    header = ["system", results[0].score.name]
    rows = [[result.system, result.figure(width)] for result in results]
    tested = results[-1].p_value is not None
    if tested:
        header.append("p  ")
        for row, p in zip(rows, (result.p_value for result in results), strict=True):
            row.append("baseline  " if p is None else f"{p:.4f} {'*' if p < _SIGNIFICANT else ' '}")
    yield from format_table(header, rows)
    yield ""
    if tested:
        yield f"* differs from the baseline at p < {_SIGNIFICANT}"
    yield from dict.fromkeys(result.signature for result in results)
