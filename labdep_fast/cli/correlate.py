"""labdep correlate"""

from __future__ import annotations

import json
import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from labdep_fast.cli import judgement_options as shared
from labdep_fast.cli import options
from labdep_fast.errors import InputError
from labdep_fast.learning.agreement import MEASURES, Estimates
from labdep_fast.learning.baselines import BASELINES, CORPUS_CHRF

if TYPE_CHECKING:
    from labdep_fast.correlation import Correlation
    from labdep_fast.correlation.reliance import Reliance

Reliances = dict[str, tuple[str, list["Reliance"]]]


@click.command("correlate", cls=options.ListCommand, context_settings={"show_default": True})
@click.option("-m", "--model", "models", cls=options.ListOption, default=["default"], metavar="MODEL...")
@click.option("--measure", "measures", cls=options.ListOption, type=click.Choice(MEASURES), help="[default: all]")
@click.option("--peers", cls=options.ListOption, metavar="COLUMN...", help="Columns with other metrics' scores.")
@click.option("--penalty-peers", cls=options.ListOption, metavar="COLUMN...", help="The same, where lower is better.")
@click.option("--reference-system", metavar="NAME", help="In MQM annotation files, the system that is the reference.")
@click.option("--baseline", default="chrF", help="The metric, model or peer that paired differences are taken from.")
@click.option("--bleu/--no-bleu", default=True, help="Also score BLEU and add-one BLEU.")
@click.option("--resamples", type=click.IntRange(0, 100_000), default=1000, help="Bootstrap resamples.")
@click.option("--types", is_flag=True, help="Add a table of the dependency types that each trained model relies on.")
@shared.judgement_options
def command(
    files: tuple[str, ...], models: tuple[str, ...], baseline: str, seed: int, layout: str, **given: Any
) -> None:
    """Measure how well models agree with human judgements or MQM annotations, beside BLEU, chrF and peers."""
    from labdep_fast.correlation import correlate, metric_labels, peer_label, type_reliance
    from labdep_fast.correlation.reading import read_with_peers
    from labdep_fast.metric import Metric

    settings = {name: given[name] for name in ("lang", "parser", "nbest", "jobs", "partial", "synonyms")}
    metrics = []
    for model in dict.fromkeys(models):
        metrics.append(Metric(model, **settings, progress=not given["quiet"]))
        if metrics[-1].uses_parser:
            settings["parser"] = metrics[-1].parser
    labels, baselines = metric_labels(metrics), BASELINES if given["bleu"] else ["chrF"]
    peers = [*given["peers"], *given["penalty_peers"]]
    names = [*(peer_label(peer, labels) for peer in peers), *labels, *baselines, CORPUS_CHRF]
    known = {name.lower(): name for name in names}
    known |= dict(zip((model.lower() for model in dict.fromkeys(models)), labels, strict=True))
    if baseline.lower() not in known:
        raise InputError(f"--baseline {baseline} is not one of {', '.join(names)}")
    trained = {label: metric for label, metric in zip(labels, metrics, strict=True) if metric.model.trained}
    if given["types"] and not trained:
        raise InputError("lfg-f counts every type alike: --types needs a trained model")
    reading = {name: given[name] for name in ("target", "lower_is_better", "reference_system", "encoding")}
    judgements = [read_with_peers(path, peers, **reading) for path in files]
    measuring = {name: given[name] for name in ("peers", "penalty_peers", "resamples")}
    measures = given["measures"] or MEASURES
    result = correlate(judgements, metrics, baselines=baselines, measures=measures, seed=seed, **measuring)
    reliances = {label: type_reliance(judgements, metric, seed) for label, metric in trained.items() if given["types"]}
    click.echo((_as_json if layout == "json" else _as_text)(result, known[baseline.lower()], reliances))


def _as_json(result: Correlation, baseline: str, reliances: Reliances) -> str:
    def figures(estimates: Estimates) -> dict[str, Any]:
        return {measure: shared.estimates_json(metrics, baseline) for measure, metrics in estimates.items()}

    def entry(row: Reliance) -> dict[str, Any]:
        return asdict(row) | ({"agreement_lost": None} if math.isnan(row.agreement_lost) else {})

    files = [
        {"file": file.name, "rows": len(file), "unjudged": file.unjudged, "missing": missing}
        | {"bleu_tokenizer": tokenizer, "agreement": figures(estimates)}
        for file, estimates, missing, tokenizer in zip(
            result.files, result.estimates, result.missing, result.tokenizers, strict=True
        )
    ]
    report = {"baseline": baseline, "signatures": result.signatures, "files": files, "mean": figures(result.mean)}
    if result.pooled:
        pairs, against = _pooled_heading(result, baseline)
        agreement = shared.estimates_json(result.pooled, against)
        report["pooled"] = {"pairs": pairs, "baseline": against, "system-pairwise": agreement}
    if reliances:
        report["types"] = {
            label: {"measure": measure, "rows": [entry(row) for row in rows]}
            for label, (measure, rows) in reliances.items()
        }
    return json.dumps(report, indent=1)


def _as_text(result: Correlation, baseline: str, reliances: Reliances) -> str:
    def table(estimates: Estimates) -> str:
        rows = [row for name, metrics in estimates.items() for row in shared.estimate_rows(metrics, name, baseline)]
        return shared.aligned(rows) or "No measure that was asked for is defined here."

    sections = []
    for file, estimates, missing, tokenizer in zip(
        result.files, result.estimates, result.missing, result.tokenizers, strict=True
    ):
        facts = [f"{len(file):,} rows", f"{file.pairs.counts.sum():,.0f} pairs"]
        facts += [f"{count:,} rows without {peer}" for peer, count in missing.items()]
        if tokenizer != "13a" and any("BLEU" in metrics for metrics in estimates.values()):
            facts.append(f"BLEU's tokeniser is {tokenizer}")
        sections.append(f"{file.name}: {', '.join(facts)}\n{table(estimates)}")
    if len(result.files) > 1:
        sections.append(f"Mean over {len(result.files)} files\n{table(result.mean)}")
    if len(result.files) > 1 and result.pooled:
        pairs, against = _pooled_heading(result, baseline)
        pooled = shared.aligned(shared.estimate_rows(result.pooled, "system-pairwise", against))
        sections.append(f"Pooled over {pairs:,} pairs of systems\n{pooled}")
    for label, (measure, types) in reliances.items():
        rows = [["type", "points", "matches", f"{measure} lost"]]
        for row in types:
            direction = "lower" if row.direction < 0 else "raise"
            rows.append([row.type, f"{row.points:.2f}", direction, shared.figure(row.agreement_lost, measure, "+")])
        sections.append(f"What {label} relies on\n{shared.aligned(rows)}")
    sections.append("\n".join(f"{label}: {signature}" for label, signature in result.signatures.items()))
    return "\n\n".join(sections)


def _pooled_heading(result: Correlation, baseline: str) -> tuple[int, str]:
    """The number of pairs and the baseline. Papers compare systems by corpus-level chrF, so it stands in for chrF."""
    pairs = max(estimate.pairs for estimate in result.pooled.values())
    return pairs, CORPUS_CHRF if baseline == "chrF" else baseline
