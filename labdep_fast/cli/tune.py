"""labdep tune"""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from labdep_fast import tuning
from labdep_fast._util.files import atomic_write
from labdep_fast.cli.inputs import plain_text_option
from labdep_fast.cli.moses_options import cache_option
from labdep_fast.cli.options import (
    INPUT_FILE,
    ListCommand,
    ListOption,
    encoding_option,
    metric_options,
    output_option,
)
from labdep_fast.text.aligned import measure

if TYPE_CHECKING:
    from labdep_fast.metric import Metric

_METHOD_OPTIONS = {"mert": ("restarts", "directions", "seed"), "mira": ("epochs", "c", "seed")}
_COUNT = click.IntRange(min=0)


@click.command("tune", cls=ListCommand)
@click.argument("lists", nargs=-1, required=True, type=INPUT_FILE, metavar="NBEST...")
@click.option("-r", "--references", cls=ListOption, type=INPUT_FILE, metavar="REF...", help="A line per sentence.")
@click.option("--method", type=click.Choice(list(_METHOD_OPTIONS)), default="mert", show_default=True)
@output_option
@click.option("--init", type=INPUT_FILE, help="Weights or moses.ini to start from.  [default: fitted to the totals]")
@click.option("--rerank", type=INPUT_FILE, help="Do not tune: write the translations that these weights choose.")
@cache_option
@click.option("--seed", type=_COUNT, default=0, show_default=True)
@click.option("--restarts", type=_COUNT, default=20, show_default=True, help="MERT: random starting points.")
@click.option("--directions", type=_COUNT, default=10, show_default=True, help="MERT: random directions per sweep.")
@click.option("--epochs", type=click.IntRange(min=1), default=60, show_default=True, help="MIRA: passes over the data.")
@click.option(
    "-C", "c", type=click.FloatRange(0, min_open=True), default=0.01, show_default=True, help="MIRA: step cap."
)
@click.option("-f", "--format", "style", type=click.Choice(["json", "text"]), default="json", show_default=True)
@encoding_option
@plain_text_option
@metric_options
def command(
    metric: Metric,
    lists: tuple[str, ...],
    references: tuple[str, ...],
    method: str,
    output: str,
    init: str | None,
    rerank: str | None,
    cache: str | None,
    style: str,
    encoding: str,
    plain_text: bool,
    **settings: Any,
) -> None:
    """Tune a decoder's weights on its n-best lists, oldest first, or rerank them with given weights.

    The report compares the last list's first choices with the new ones. It goes to standard output, or to
    standard error when the weights or translations do.
    """
    if rerank:
        _refuse_unused(["method", "init", *settings], "--rerank")
    elif references:
        _refuse_unused([name for name in settings if name not in _METHOD_OPTIONS[method]], f"--method {method}")
    else:
        raise click.UsageError("tuning needs references: -r REF...", click.get_current_context())
    given = rerank or init
    weights = tuning.read_weights(given, encoding) if given else {}
    streams = tuning.read_references(references, encoding, plain_text=plain_text) if references else []
    nbest = tuning.read_nbest(
        lists, sentences=measure(zip(*streams, strict=True)) if streams else None, encoding=encoding
    )
    streams = [stream[: nbest.sentences] for stream in streams]
    tuning_set = tuning.TuningSet(metric, streams, cache=cache) if streams else None

    report: dict[str, Any] = {}
    with atomic_write(output) as file:
        if rerank:
            rows = tuning.rerank(nbest.features, nbest.ids, tuning.weight_vector(weights, nbest))
            if tuning_set:
                for name, choices in (("before", nbest.first_choices), ("after", rows)):
                    report[name] = asdict(tuning_set.quality([nbest.texts[row] for row in choices]))
            file.writelines(f"{nbest.texts[row]}\n" for row in rows)
        elif tuning_set:
            options = {name: settings[name] for name in _METHOD_OPTIONS[method]}
            threads = {"jobs": metric.jobs} if method == "mert" else {}
            tuned = tuning.tune(nbest, tuning_set, method, initial=weights or None, **options, **threads)
            report = {"before": asdict(tuned.before), "after": asdict(tuned.after), "method": method, **options}
            file.write(tuning.format_weights(tuned.weights))
    if tuning_set:
        report |= {"sentences": nbest.sentences, "hypotheses": len(nbest), "signature": tuning_set.signature}
        click.echo(json.dumps(report, indent=1) if style == "json" else _table(report), err=output == "-")


def _refuse_unused(names: list[str], reason: str) -> None:
    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name in names and context.get_parameter_source(parameter.name) == ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{parameter.opts[0]} has no effect with {reason}", context)


def _table(report: dict[str, Any]) -> str:
    row = "{:6}  {score:6.2f}  {bleu:6.2f}  {chrf:6.2f}  {length_ratio:12.3f}"
    rows = [row.format(name, **report[name]) for name in ("before", "after")]
    footer = "{sentences:,} sentences, {hypotheses:,} hypotheses; {signature}".format(**report)
    return "\n".join(["         score    BLEU    chrF  length ratio", *rows, footer])
