"""`compare`, and what it returns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from labdep_fast.comparing import gate, ranking
from labdep_fast.comparing.breakdown import BY_LENGTH, Group, break_down, rows_by_label, rows_by_length
from labdep_fast.comparing.error_counts import ErrorCounts, count_errors, error_finder
from labdep_fast.comparing.results import CorpusMetric, Result, counted_rows, json_number, score_corpus, text_of
from labdep_fast.errors import InputError
from labdep_fast.learning import significance
from labdep_fast.learning.significance import Interval, Scores
from labdep_fast.metric.rows import corpus_rows, reference_streams, segment_list
from labdep_fast.text.inputs import Corpus
from labdep_fast.text.shapes import as_list, is_absent

if TYPE_CHECKING:
    from labdep_fast.metric.metric import Metric, References, Segments


@dataclass(frozen=True)
class RankedSystem:
    """`rank` is the best and the worst place that the tests leave open, and `change` is set if there is a baseline."""

    system: str
    score: float
    interval: Interval
    cluster: int
    rank: tuple[int, int]
    change: gate.Change | None
    errors: ErrorCounts | None  # if they were counted
    results: Sequence[Result] = field(repr=False)  # one for each metric; the first gives `score`


@dataclass(frozen=True, eq=False)
class Comparison:
    """`systems` has the best first. `p_values` is a square matrix in that order, corrected for the number of pairs."""

    systems: list[RankedSystem]
    p_values: Scores
    breakdowns: dict[str, list[Group]]
    baseline: str | None
    failures: list[str]  # empty if the gate is passed
    segments: int
    alpha: float
    resamples: int
    trials: int
    seed: int
    corpus: Corpus = field(repr=False)
    error_metric: Metric | None = field(repr=False)  # the one that counted errors

    def signatures(self, short: bool = False) -> list[str]:
        """Each metric's name and signature. The first has the settings of the intervals and tests too."""
        ending = significance.signature_ending(self.resamples, self.trials, self.seed, short)
        columns = zip(*(system.results for system in self.systems), strict=True)
        lines = (
            f"{result.name}|{result.signature(short)}{'' if place else ending}"
            for place, column in enumerate(columns)
            for result in column
        )
        return list(dict.fromkeys(lines))

    def to_dict(self, width: int | None = None) -> dict[str, Any]:
        """What `labdep compare -f json` writes, with scores rounded to `width` decimals."""

        def estimate(score: float, interval: Interval) -> dict[str, Any]:
            ends = [json_number(end, width) for end in (interval.low, interval.high)]
            return {"score": json_number(score, width), "interval": ends}

        def system_record(system: RankedSystem) -> dict[str, Any]:
            record = {"system": system.system, **estimate(system.score, system.interval)}
            record |= {"cluster": system.cluster, "rank": list(system.rank)}
            record["scores"] = {result.title: json_number(result.score, width) for result in system.results}
            if change := system.change:
                record["change"] = change._asdict() | {"difference": json_number(change.difference, width)}
            if errors := system.errors:
                record["major_errors"] = errors.major.total()
                record["errors"] = {
                    severity: dict(counts.most_common()) for severity, counts in errors._asdict().items()
                }
            return record

        def pair_record(first: int, second: int) -> dict[str, Any]:
            better, worse, p_value = self.systems[first], self.systems[second], float(self.p_values[first, second])
            return {
                "systems": [better.system, worse.system],
                "difference": json_number(better.score - worse.score, width),
                "p_value": p_value,
                "significant": p_value < self.alpha,
            }

        def group_record(group: Group) -> dict[str, Any]:
            entries = zip(self.systems, group.scores, group.intervals, strict=True)
            systems = [{"system": system.system, **estimate(score, interval)} for system, score, interval in entries]
            return {"label": group.label, "segments": group.segments, "systems": systems}

        return {
            "metric": self.systems[0].results[0].title,
            "signatures": self.signatures(),
            "segments": self.segments,
            "alpha": self.alpha,
            "systems": [system_record(system) for system in self.systems],
            "pairs": [pair_record(*pair) for pair in combinations(range(len(self.systems)), 2)],
            "breakdowns": {name: list(map(group_record, groups)) for name, groups in self.breakdowns.items()},
            "baseline": self.baseline,
            "failures": self.failures,
        }


def compare(
    metric: Metric | CorpusMetric | Sequence[Metric | CorpusMetric],
    systems: Mapping[str, Segments],
    references: Iterable[References],
    *,
    labels: Mapping[str, Iterable[Any]] | None = None,
    source: Segments | None = None,
    errors: bool = False,
    baseline: str | None = None,
    allow_major: int = 0,
    fail_under: float | None = None,
    alpha: float = significance.ALPHA,
    resamples: int = significance.RESAMPLES,
    trials: int = significance.TRIALS,
    seed: int = significance.SEED,
) -> Comparison:
    """Rank systems, and test every pair of them.

    Args:
        metric: A Metric or a SacreMetric. Of a list, the first ranks the systems and the others stand beside it.
        systems: Each system's segments, by its name.
        references: A list of streams, as for `corpus_score`.
        labels: For each breakdown, such as "domain", a label for every segment. One by length is always made.
        source: The source segments, for the page.
        errors: Count each system's errors. One of the metrics must be able to locate them, as the default can.
        baseline: The name of a system. Those that are significantly worse are listed in `failures`, and so are those
            with more major errors, if one of the metrics can locate errors.
        allow_major: How many more major errors than the baseline's a system may have.
        fail_under: Systems that score less, other than the baseline, are listed in `failures`.
        alpha: The most that the chance of any false difference may be.
        resamples: For each interval.
        trials: For the tests. Many systems get more.
        seed: For both.
    """
    metrics = list(metric) if isinstance(metric, Sequence) else [metric]
    if not metrics or any(isinstance(each, str) for each in metrics):
        raise InputError("metric must be a Metric, a SacreMetric, or a list of them")
    corpus = _corpus(systems, references, source)
    label_lists = _label_lists({} if labels is None else labels, len(corpus.references[0]))
    if baseline is not None and baseline not in corpus.systems:
        raise InputError(f"the baseline {baseline!r} is not among the systems: {', '.join(corpus.systems)}")
    if baseline is not None and len(corpus.systems) < 2:
        raise InputError("a baseline needs another system to be compared with")
    finder = error_finder(metrics) if errors or baseline is not None else None
    if errors and finder is None:
        raise InputError("none of these metrics can locate errors; add the default model, as in -m chrf default")
    trials = ranking.trials_for(len(corpus.systems), alpha, trials)

    results = dict(zip(corpus.systems, zip(*score_corpus(metrics, corpus), strict=True), strict=True))
    sign = -1 if next(iter(results.values()))[0].lower_is_better else 1
    names = sorted(results, key=lambda name: -sign * results[name][0].score)
    ranked = [results[name][0] for name in names]
    rows = counted_rows(ranked)
    statistics, formula = np.array([result.statistics(rows) for result in ranked]), ranked[0].formula
    intervals = significance.confidence_intervals(
        statistics, resamples=resamples, seed=seed, bounds=ranked[0].bounds, formula=formula
    )
    sampled = significance.all_pairs_randomization(statistics, trials=trials, seed=seed, formula=formula)
    uncorrected = significance.upper_estimate(sampled, trials)
    p_values = ranking.corrected(uncorrected)
    beats = np.triu(p_values < alpha)

    counts = {} if finder is None else count_errors(finder, corpus)
    changes, failures = {}, []
    if fail_under is not None:
        failures += gate.under_threshold({name: results[name][0] for name in names if name != baseline}, fail_under)
    if baseline is not None:
        changes = gate.changes(dict(zip(names, ranked, strict=True)), baseline, uncorrected, alpha)
        failures += gate.worse_than_baseline(changes, baseline)
        majors = {name: count.major.total() for name, count in counts.items()}
        failures += gate.more_major_errors(majors, baseline, allow_major)

    groups = {name: rows_by_label(values, rows) for name, values in label_lists.items()}
    groups[BY_LENGTH] = rows_by_length(list(map(first_text, zip(*corpus.references, strict=True))), rows)
    places = zip(names, ranked, intervals, ranking.clusters(beats), ranking.rank_ranges(beats), strict=True)
    return Comparison(
        systems=[
            RankedSystem(
                name, result.score, interval, cluster, rank, changes.get(name), counts.get(name), results[name]
            )
            for name, result, interval, cluster, rank in places
        ],
        p_values=p_values,
        breakdowns={name: break_down(ranked, members, resamples, seed) for name, members in groups.items()},
        baseline=baseline,
        failures=failures,
        segments=len(rows),
        alpha=alpha,
        resamples=resamples,
        trials=trials,
        seed=seed,
        corpus=corpus,
        error_metric=finder,
    )


def first_text(references: Iterable[Any]) -> str:
    """The first of a segment's references that is not blank."""
    return next(filter(str.strip, map(text_of, references)), "")


def _corpus(systems: Mapping[str, Segments], references: Iterable[References], source: Segments | None) -> Corpus:
    if not hasattr(systems, "items") or not len(systems):
        raise InputError("systems must map each name to that system's segments, as in {'old': [...], 'new': [...]}")
    outputs = {str(name): segment_list(segments, f"system {name!r}") for name, segments in systems.items()}
    sources = None if source is None else segment_list(source, "source")
    (first, count), *others = ((name, len(segments)) for name, segments in outputs.items())
    for name, other in others if sources is None else [*others, ("the source", len(sources))]:
        if other != count:
            raise InputError(f"{first} has {count} segments, and {name} has {other}")
    streams = reference_streams(references, count)
    corpus_rows(outputs[first], streams)  # refuses a segment that has no reference
    return Corpus(outputs, streams, sources)


def _label_lists(labels: Mapping[str, Iterable[Any]], count: int) -> dict[str, list[str]]:
    if not hasattr(labels, "items"):
        raise InputError("labels must map a name to a label for each segment, as in {'domain': [...]}")
    lists = {}
    for name, values in labels.items():
        if name == BY_LENGTH:
            raise InputError(f"the breakdown by {BY_LENGTH} is built in; give these labels another name")
        lists[name] = ["" if is_absent(label) else str(label) for label in as_list(values, name, "a list of labels")]
        if len(lists[name]) != count:
            raise InputError(f"{name} has {len(lists[name])} labels, and there are {count} segments")
    return lists
