"""labdep train"""

from __future__ import annotations

import json
import math
import os
from typing import TYPE_CHECKING, Any

import click

from labdep_fast.cli import judgement_options as shared
from labdep_fast.errors import InputError

if TYPE_CHECKING:
    from labdep_fast.training import Training

_POSITIVE = click.FloatRange(min=0, min_open=True)
_PARSE_OPTIONS = ("parser", "nbest", "partial", "synonyms")  # without --features, any of these asks for PR-HV


@click.command("train", context_settings={"show_default": True})
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False), metavar="MODEL", help="File to write.")
@click.option("--task", type=click.Choice(["rank", "regress"]), default="rank")
@click.option("--features", help="A feature set, or several joined by commas.  [default: wording,whole,meaning]")
@click.option("--init", metavar="MODEL", help="Whose encoder gives the features, and whose weights to start from.")
@click.option("--kernel", type=click.Choice(["linear", "poly", "rbf"]), default="linear")
@click.option("--gamma", type=_POSITIVE, help="Of the kernel.  [default: 1 for poly, from the data for rbf]")
@click.option("--degree", type=int, default=3, help="Of the poly kernel.")
@click.option("-C", "cost", type=_POSITIVE, help="Cost of errors.  [default: chosen by cross-validation]")
@click.option("--epsilon", type=click.FloatRange(min=0), help="Errors that regression ignores.  [default: 0.1 s.d.]")
@click.option(
    "--nonnegative/--signed",
    default=None,
    help="Keep every weight of a linear model at 0 or above.  [default: with the encoder's features]",
)
@click.option("--folds", type=click.IntRange(min=0), default=5, help="With -C, 0 holds nothing out.")
@click.option("--solver", type=click.Choice(["builtin", "thundersvm"]), default="builtin")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu")
@click.option("--memory", "memory_mb", type=click.IntRange(min=1), default=1024, help="MB for kernel values.")
@click.option("--matrix", type=click.Choice(["tsv", "svmlight"]), help="FILE is a feature matrix in this layout.")
@shared.judgement_options
def command(files: tuple[str, ...], output: str, layout: str, **given: Any) -> None:
    """Learn a model from files of human judgements (TSV, CSV or JSON Lines), and show how well it agrees with them."""
    from labdep_fast.model.functions import Kernel

    if output == "-" or not os.access(os.path.dirname(output) or ".", os.W_OK):
        raise InputError(f"cannot write the model to {output}: name a file in a folder that exists")
    if os.path.exists(output) and any(path != "-" and os.path.samefile(path, output) for path in files):
        raise InputError(f"{output} is an input: write the model to another file")
    settings = {name: given[name] for name in ("task", "epsilon", "folds", "seed", "solver", "device")}
    settings |= {} if given["nonnegative"] is None else {"nonnegative": given["nonnegative"]}
    kernel = Kernel(given["kernel"], given["gamma"] or 1.0, given["degree"])
    settings |= {"kernel": "rbf" if kernel.name == "rbf" and given["gamma"] is None else kernel}
    settings |= {"C": given["cost"], "memory_mb": given["memory_mb"]}
    training = (_from_matrix if given["matrix"] else _from_judgements)(files, given, settings)
    training.model.save(output)
    click.echo(json.dumps(_as_json(training, output), indent=1) if layout == "json" else _as_text(training, output))


def _from_judgements(files: tuple[str, ...], given: dict[str, Any], settings: dict[str, Any]) -> Training:
    from labdep_fast.matching.columns import are_faults, column_names
    from labdep_fast.metric import Metric
    from labdep_fast.training import train

    if given["features"] is None:
        wants_parses = given["init"] is None and any(given[name] is not None for name in _PARSE_OPTIONS)
    else:
        wants_parses = not are_faults(column_names(given["features"], []))
    options = {name: given[name] for name in ("lang", "jobs", *_PARSE_OPTIONS)}
    metric = Metric("lfg-f" if wants_parses else given["init"] or "default", **options, progress=not given["quiet"])
    if given["init"] is not None and metric.uses_parser:
        raise click.UsageError("--init takes a model with an encoder, and goes with that encoder's features")
    judgements = shared.read_files(files, given["target"], given["lower_is_better"], given["encoding"])
    return train(judgements, features=given["features"], metric=metric, **settings)


def _from_matrix(files: tuple[str, ...], given: dict[str, Any], settings: dict[str, Any]) -> Training:
    from labdep_fast.learning.matrices import read_matrix
    from labdep_fast.model.model import load_model
    from labdep_fast.training import train_matrix

    if len(files) > 1 or given["target"]:
        raise click.UsageError("--matrix takes one file, and no --target")
    matrix, names, targets, groups = read_matrix(files[0], given["matrix"], given["encoding"])
    return train_matrix(
        matrix,
        -targets if given["lower_is_better"] else targets,
        groups,
        names=names,
        partial=given["partial"] or "half",
        synonyms=given["synonyms"] is not False,
        init=given["init"] and load_model(given["init"]),
        jobs=given["jobs"],
        progress=not given["quiet"],
        **settings,
    )


def _as_json(training: Training, output: str) -> dict[str, Any]:
    return {
        "model": output,
        **training.model.training,
        "columns": len(training.model.columns),
        **({} if (kernel := training.model.function.kernel).name == "linear" else {"gamma": kernel.gamma}),
        "measure": training.measure,
        "tried": [{"C": C, "value": None if math.isnan(value) else value} for C, value in training.tried.items()],
        "held_out_rows": training.held_out_rows,
        "held_out": shared.estimates_json(training.held_out, "chrF"),
    }


def _as_text(training: Training, output: str) -> str:
    rows, columns = training.model.training["rows"], len(training.model.columns)
    lines = [f"Wrote {output}: {columns} features, {rows:,} rows, C = {training.C:g}"]
    if (kernel := training.model.function.kernel).name != "linear":
        lines[0] += f", gamma = {kernel.gamma:.3g}"
    if len(training.tried) > 1:
        tried = (f"{C:g}: {shared.figure(value, training.measure)}" for C, value in training.tried.items())
        lines.append(f"Cross-validation by C: {', '.join(tried)}")
    if training.held_out:
        lines += ["", f"Agreement on {training.held_out_rows:,} held-out rows"]
        lines.append(shared.aligned(shared.estimate_rows(training.held_out, training.measure, "chrF")))
    elif training.held_out_rows:
        lines.append(f"The {training.held_out_rows:,} held-out rows are too few to measure agreement on.")
    return "\n".join(lines)
