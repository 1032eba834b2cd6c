"""Measuring models against human judgements, beside BLEU, chrF and other metrics' scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from labdep_fast._util.progress import progress_bar
from labdep_fast.correlation.reading import read_files
from labdep_fast.correlation.reliance import Reliance, measure_reliance
from labdep_fast.errors import InputError
from labdep_fast.learning.agreement import (
    MEASURES,
    Estimate,
    Estimates,
    RowScores,
    Scores,
    estimate_agreement,
    mean_over_files,
    pooled_system_pairs,
)
from labdep_fast.learning.baselines import BASELINES, CORPUS_CHRF, Baselines, chrf_of_counts
from labdep_fast.learning.judgements import Floats, Judgements, number_distinct
from labdep_fast.learning.reading import JudgementFiles
from labdep_fast.learning.system_measures import CorpusCounts
from labdep_fast.metric import Metric
from labdep_fast.syntax.segment import ParsedSegment

_CHUNK_ITEMS = 4_096
_RELIANCE_ITEMS = {True: 20_000, False: 2_000}  # by whether the model is linear: it is scored once for each type


@dataclass(frozen=True)
class Correlation:
    files: list[Judgements]
    estimates: list[Estimates]  # for each file: [measure][metric]
    mean: Estimates  # over the files
    signatures: dict[str, str]
    pooled: dict[str, Estimate]  # by metric: the share of all files' pairs of systems ordered as people did
    missing: list[dict[str, int]]  # for each file: the rows without a score, for each peer that lacks any
    tokenizers: list[str]  # for each file: the one that BLEU takes


def correlate(
    files: JudgementFiles,
    metrics: Sequence[Metric],
    *,
    baselines: Sequence[str] = BASELINES,
    peers: Sequence[str] = (),
    penalty_peers: Sequence[str] = (),
    reference_system: str | None = None,
    measures: Sequence[str] = MEASURES,
    resamples: int = 1000,
    seed: int = 0,
) -> Correlation:
    """Agreement of each metric, baseline and peer. Subtracting one Estimate from another gives a paired interval.

    peers, penalty_peers: columns that hold other metrics' scores, where higher is better and where lower is.
    reference_system: in MQM annotation files, the system that is the reference.
    """
    signs = dict.fromkeys(peers, 1) | dict.fromkeys(penalty_peers, -1)
    parts = read_files(files, list(signs), reference_system)
    if not metrics:
        raise InputError("name at least one metric")
    for peer in signs:
        if not any(peer in part.columns and not np.isnan(part.columns[peer]).all() for part in parts):
            raise InputError(f"no file has scores in a column named {peer!r}")
    for part, metric in product(parts, metrics):
        metric.check_language(part.references)

    labels = metric_labels(metrics)
    keys = (key for part in parts for key in zip(part.hypotheses, part.references, strict=True))
    positions, items = number_distinct(keys)
    scores = _metric_scores(metrics, [hypothesis for hypothesis, _ in items], [reference for _, reference in items])
    own_positions = np.split(positions, np.cumsum([len(part.references) for part in parts])[:-1])
    by_file, missing, tokenizers = [], [], []
    for part, own in zip(parts, own_positions, strict=True):
        surface = Baselines(part.hypotheses, part.references, metrics[0].lang)
        columns: dict[str, Scores] = dict(zip(labels, scores[:, own], strict=True))
        columns |= {name: surface.scores(name) for name in baselines}
        if "chrF" in baselines:
            columns[CORPUS_CHRF] = CorpusCounts(surface.chrf_counts[part.item], chrf_of_counts)
        absent = np.full(len(part), np.nan)
        others = {peer_label(peer, labels): sign * part.columns.get(peer, absent) for peer, sign in signs.items()}
        by_file.append(columns | {label: RowScores(values) for label, values in others.items()})
        missing.append({label: gaps for label, values in others.items() if (gaps := int(np.isnan(values).sum()))})
        tokenizers.append(surface.tokenizer)
    estimates = estimate_agreement(parts, by_file, measures, resamples=resamples, seed=seed)
    signatures = {label: metric.signature for label, metric in zip(labels, metrics, strict=True)}
    mean, pooled = mean_over_files(estimates), pooled_system_pairs(estimates)
    return Correlation(parts, estimates, mean, signatures, pooled, missing, tokenizers)


def metric_labels(metrics: Sequence[Metric]) -> list[str]:
    """Each model's name, with its position where that name is taken."""
    names = [metric.model.name for metric in metrics]
    taken = [*names, *BASELINES, CORPUS_CHRF]
    return [name if taken.count(name) == 1 else f"{name}#{number}" for number, name in enumerate(names, 1)]


def peer_label(column: str, labels: Sequence[str]) -> str:
    """The column's name, marked where a model or a baseline has that name."""
    return f"{column}#column" if column in (*labels, *BASELINES, CORPUS_CHRF) else column


def _metric_scores(metrics: Sequence[Metric], hypotheses: list[str], references: list[str]) -> Floats:
    """[metrics, hypotheses]. Each file's language has been checked, and a part of one might mislead that check."""
    metrics = [metric.without_language_check() for metric in metrics]
    parsing = [metric for metric in metrics if metric.uses_parser]
    scores = {}
    if len(parsing) > 1:
        scores = dict(zip(parsing, _scores_on_shared_parses(parsing, hypotheses, references), strict=True))
    scores |= {metric: metric.segment_scores(hypotheses, [references]) for metric in metrics if metric not in scores}
    return np.array([scores[metric] for metric in metrics])


def _scores_on_shared_parses(metrics: Sequence[Metric], hypotheses: list[str], references: list[str]) -> Floats:
    """Metrics with the same parser, K and case share the parses of each chunk."""
    scores = np.empty((len(metrics), len(hypotheses)))
    order = np.argsort(number_distinct(references)[0], kind="stable")
    with progress_bar(len(order), metrics[0].progress) as bar:
        for start in range(0, len(order), _CHUNK_ITEMS):
            chunk = order[start : start + _CHUNK_ITEMS].tolist()
            positions, texts = number_distinct(side[index] for side in (hypotheses, references) for index in chunk)
            parses: dict[tuple[str, int, bool], list[ParsedSegment]] = {}
            for metric, own_scores in zip(metrics, scores, strict=True):
                key = metric.parser.identity, metric.nbest, metric.lowercase
                parses[key] = metric.parse(parses.get(key, texts), cache=False)
                sides = [parses[key][position] for position in positions]
                own_scores[chunk] = metric.row_scores(sides[: len(chunk)], [[side] for side in sides[len(chunk) :]])
            bar.update(len(chunk))
    return scores


def type_reliance(files: JudgementFiles, metric: Metric, seed: int = 0) -> tuple[str, list[Reliance]]:
    """The measure of agreement used, and how far the metric's model relies on each type. Large files are sampled."""
    if not metric.model.trained:
        raise InputError(f"{metric.model.name} counts every type alike")
    judgements = Judgements.join(read_files(files))
    judgements = judgements.sample(_RELIANCE_ITEMS[metric.model.function.kernel.name == "linear"], seed)
    features = metric.features(judgements.hypotheses, [judgements.references]).matrix
    measure = "pairwise" if 10 * len(judgements.pairs) > len(judgements) or judgements.ranked else "pearson"
    return measure, measure_reliance(metric.model, features, judgements, measure)
