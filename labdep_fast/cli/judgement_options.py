"""What `train` and `correlate` share: their judgement files, and how they show agreement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from labdep_fast.cli import options
from labdep_fast.reports.terminal import format_table

if TYPE_CHECKING:
    from labdep_fast.learning.agreement import Estimate
    from labdep_fast.learning.judgements import Judgements

_SHARES = ("pairwise", "tie-calibrated", "consistency", "system-pairwise", "soft-pairwise")

_OPTIONS = [
    click.argument("files", nargs=-1, required=True, type=options.INPUT_FILE, metavar="FILE..."),
    click.option("--target", metavar="COLUMN", help="The column of judgements.  [default: score or rank]"),
    click.option("--lower-is-better", is_flag=True, help="The judgements count errors or effort."),
    click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True),
    click.option("-f", "--format", "layout", type=click.Choice(["text", "json"]), default="text", show_default=True),
    options.lang_option,
    options.nbest_option,
    options.jobs_option,
    options.parser_option,
    options.partial_option,
    options.synonyms_option,
    options.encoding_option,
    options.quiet_option,
]


def judgement_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_files(files: Sequence[str], target: str | None, lower_is_better: bool, encoding: str) -> list[Judgements]:
    from labdep_fast.learning.reading import read_judgements

    return [read_judgements(path, target=target, lower_is_better=lower_is_better, encoding=encoding) for path in files]


def figure(value: float, measure: str, sign: str = "") -> str:
    """Accuracies are shown in per cent."""
    return f"{100 * value:{sign}.1f}" if measure in _SHARES else f"{value:{sign}.3f}"


def estimate_text(estimate: Estimate, measure: str, sign: str = "") -> str:
    text, interval = figure(estimate.value, measure, sign), estimate.interval
    return f"{text} [{', '.join(figure(end, measure, sign) for end in interval)}]" if interval else text


def estimates_json(estimates: dict[str, Estimate], baseline: str) -> dict[str, Any]:
    def entry(estimate: Estimate) -> dict[str, Any]:
        return {"value": estimate.value, "interval": estimate.interval}

    entries = {name: entry(estimate) for name, estimate in estimates.items()}
    for name in estimates.keys() - {baseline} if baseline in estimates else ():
        entries[name]["difference"] = entry(estimates[name] - estimates[baseline])
    return entries


def estimate_rows(estimates: dict[str, Estimate], measure: str, baseline: str) -> list[list[str]]:
    """A heading, and a row for each metric with its paired difference from the baseline."""
    base = estimates.get(baseline)
    rows = [[measure, "value [95% interval]", f"against {baseline}" if base else ""]]
    for name, estimate in estimates.items():
        difference = estimate_text(estimate - base, measure, "+") if base and name != baseline else ""
        rows.append([f"  {name}", estimate_text(estimate, measure), difference])
    return rows


def aligned(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(format_table(rows[0], rows[1:], left=len(rows[0]))) if rows else ""
