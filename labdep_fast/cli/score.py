"""labdep score"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click
from click.core import ParameterSource

from labdep_fast._util.files import atomic_write
from labdep_fast.cli import metrics as shared
from labdep_fast.cli import options
from labdep_fast.cli.inputs import input_options
from labdep_fast.comparing.results import Result, counted_rows, score_systems
from labdep_fast.learning import significance
from labdep_fast.reports.score_text import WMT_LAYOUT, Entry, corpus_lines, segment_lines, wmt_lines, wmt_names

if TYPE_CHECKING:
    from labdep_fast.text.inputs import Inputs


@click.command("score", cls=shared.MetricsCommand)
@input_options
@options.output_option
@click.option(
    "-f",
    "--format",
    "layout",
    type=click.Choice(["json", *shared.TABLE_FORMATS, WMT_LAYOUT]),
    help="[default: json, or text with -sl]",
)
@click.option("-b", "--score-only", is_flag=True, help="Print numbers only.")
@click.option("-sl", "--sentence-level", is_flag=True, help="Print a line for each segment.")
@shared.width_option
@shared.short_option
@shared.fail_under_option
@click.option("-ci", "--confidence", is_flag=True, help="Add a 95% bootstrap interval.")
@click.option("-pbs", "--paired-bs", is_flag=True, help="Test each system against the first by paired bootstrap.")
@click.option("-par", "--paired-ar", is_flag=True, help="Test each against the first by approximate randomisation.")
@shared.resamples_option
@shared.trials_option
@shared.seed_option
@shared.metrics_options
def command(
    metrics: list[Any],
    inputs: Inputs,
    output: str,
    layout: str | None,
    score_only: bool,
    sentence_level: bool,
    width: int,
    short: bool,
    fail_under: float | None,
    **sampling_options: Any,
) -> None:
    """Score each system's output against the references, from 0 to 100.

    Each file has one segment a line and may be gzipped. A file named *.conllu is taken as parsed.
    """
    layout = "numbers" if score_only else layout or ("text" if sentence_level else "json")
    sampling = _Sampling(**sampling_options)
    sampling.check(len(inputs.systems), sentence_level or layout in ("numbers", WMT_LAYOUT))
    if layout == WMT_LAYOUT:
        if len(metrics) > 1:
            raise click.UsageError(f"a file for {WMT_LAYOUT} holds one metric")
        wmt_names(inputs.systems)  # refuses names that it cannot hold, before the work
    failures = []
    with atomic_write(output) as stream:
        results = score_systems(metrics, inputs)
        if fail_under is not None:
            from labdep_fast.comparing.gate import under_threshold

            failures = under_threshold(dict(zip(inputs.systems, results[0], strict=True)), fail_under)
        columns = [sampling.entries(inputs.systems, column, short and layout != "json") for column in results]
        if layout == WMT_LAYOUT:
            # Rounding would make ties, which that tool counts.
            rounds = click.get_current_context().get_parameter_source("width") is not ParameterSource.DEFAULT
            lines = wmt_lines(columns[0], sentence_level, width if rounds else None)
        else:
            lines = (segment_lines if sentence_level else corpus_lines)(columns, layout, width)
        stream.writelines(line + "\n" for line in lines)
    shared.exit_on_failures(failures)


class _Sampling(NamedTuple):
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
            raise click.UsageError(f"-b, -sl and -f {WMT_LAYOUT} have no room for intervals and p-values")

    def entries(self, systems: Sequence[str], results: Sequence[Result], short: bool) -> list[Entry]:
        resamples = self.resamples if self.confidence or self.paired_bs else None
        ending = significance.signature_ending(resamples, self.trials if self.paired_ar else None, self.seed, short)
        return [
            Entry(system, result, result.signature(short) + ending, self._interval(result), self._p(results[0], result))
            for system, result in zip(systems, results, strict=True)
        ]

    def _interval(self, result: Result) -> significance.Interval | None:
        if not (self.confidence or self.paired_bs):
            return None
        statistics = result.statistics(counted_rows([result]))
        return significance.confidence_interval(
            statistics, resamples=self.resamples, seed=self.seed, bounds=result.bounds, formula=result.formula
        )

    def _p(self, baseline: Result, result: Result) -> float | None:
        if result is baseline or not (self.paired_bs or self.paired_ar):
            return None
        rows = counted_rows([baseline, result])
        before, after = baseline.statistics(rows), result.statistics(rows)
        if self.paired_bs:
            return significance.paired_bootstrap(
                before, after, resamples=self.resamples, seed=self.seed, formula=result.formula
            )
        return significance.paired_randomization(
            before, after, trials=self.trials, seed=self.seed, formula=result.formula
        )
