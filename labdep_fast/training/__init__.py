"""Learning a model from human judgements: text in, model out."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_info, threadpool_limits

from labdep_fast._util.parallel import available_cores
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.learning.agreement import Estimate, estimate_agreement
from labdep_fast.learning.baselines import baseline_scores
from labdep_fast.learning.judgements import Floats, Judgements
from labdep_fast.learning.reading import JudgementFiles, read_all
from labdep_fast.learning.svm.fitting import Svm, checked_matrix
from labdep_fast.learning.validation import Learner, Validation
from labdep_fast.matching.columns import column_names
from labdep_fast.metric import Metric
from labdep_fast.model.functions import Kernel, LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model

_LINK_SAMPLE = 5_000
_WIDEST_SPAN = 100


@dataclass(frozen=True)
class Training:
    model: Model
    C: float
    measure: str  # pairwise accuracy for ranking, Pearson's r for regression
    tried: dict[float, float]  # held-out agreement under each C
    held_out: dict[str, Estimate]  # of the model and, where there is text, of lfg-f and chrF
    held_out_rows: int


def train(
    files: JudgementFiles,
    *,
    task: str = "rank",
    features: str = "PR-HV",
    kernel: str | Kernel = "linear",
    C: float | None = None,
    epsilon: float | None = None,
    folds: int = 5,
    seed: int = 0,
    metric: Metric | None = None,
    **solver: Any,
) -> Training:
    """Learn from judgement files, or from what `read_judgements` made of them.

    `metric` gives the language, parser, K and matching rules: `Metric("lfg-f")` by default.
    The kernel "rbf" takes its gamma from the data; a `Kernel` gives its own.
    `solver` takes the further settings of `Svm`: nonnegative, solver, device and memory_mb.
    """
    learner = _learner(task, kernel, C, epsilon, folds, solver)
    fixed_columns = column_names(features, [])
    judgements = Judgements.join(read_all(files))
    learner.check(judgements)
    metric = metric or Metric("lfg-f")
    matrix, names = metric.features(judgements.hypotheses, [judgements.references], features)
    # Types that never matched would only cost time in scoring.
    used = np.flatnonzero(matrix.any(axis=0) | np.isin(names, fixed_columns))
    if not len(used):
        raise InputError(f"{judgements.name}: no hypothesis matches anything in its reference")
    matrix, names = matrix[:, used], [names[index] for index in used]
    with _at_most(metric.jobs):
        matrix = checked_matrix(matrix)
        learner = learner.with_gamma_for(matrix) if kernel == "rbf" else learner
        validation = learner.validate(matrix, judgements, C, folds, seed, metric.progress) if folds else None
        settings = {"partial": metric.partial, "synonyms": metric.synonyms, "parser_identity": metric.parser.identity}
        notes = {"features": features, "lang": metric.parser_lang, "nbest": metric.nbest}
        baselines = _baselines(judgements.select(validation.rows), metric) if validation else {}
        return _finish(learner, matrix, names, judgements, validation, C, baselines, settings, notes)


def train_matrix(
    matrix: ArrayLike,
    targets: ArrayLike,
    groups: Sequence[Hashable] | None = None,
    *,
    names: Sequence[str] | None = None,
    sentences: Sequence[Hashable] | None = None,
    task: str = "rank",
    kernel: str | Kernel = "linear",
    C: float | None = None,
    epsilon: float | None = None,
    folds: int = 5,
    seed: int = 0,
    partial: str = "half",
    synonyms: bool = True,
    jobs: int | None = None,
    progress: bool = False,
    **solver: Any,
) -> Training:
    """Learn from a row of features for each target, where higher is better.

    Ranking compares the rows of a group. Rows of one sentence, or else of one group, are held out together.
    With the `names`, `partial` and `synonyms` of `Metric.features`, the model can score text.
    """
    learner = _learner(task, kernel, C, epsilon, folds, solver)
    rows, judgements = checked_matrix(matrix), Judgements.from_arrays(targets, groups, sentences)
    columns = [str(index + 1) for index in range(rows.shape[1])] if names is None else list(names)
    if rows.shape != (len(judgements), len(columns)):
        raise InputError(f"a matrix {list(rows.shape)} for {len(judgements)} targets and {len(columns)} names")
    if task == "rank" and groups is None:
        raise InputError("ranking needs to know which rows compare: give groups (a group column, or qid in a file)")
    learner.check(judgements)
    units = _units(rows, columns, learner.svm.kernel)
    rows = rows / units
    with _at_most(jobs or available_cores()):
        learner = learner.with_gamma_for(rows) if kernel == "rbf" else learner
        validation = learner.validate(rows, judgements, C, folds, seed, progress) if folds else None
        settings = {"partial": partial, "synonyms": synonyms}
        training = _finish(learner, rows, columns, judgements, validation, C, {}, settings, {})
    model = training.model
    if isinstance(model.function, LinearFunction):
        function = LinearFunction(model.function.weights / units, model.function.bias)
        model = replace(model, function=function)
    return replace(training, model=model)


def _units(rows: Floats, columns: list[str], kernel: Kernel) -> Floats:
    """What to divide each feature by, where one is so wide that an SVM would learn from it alone."""
    spans = np.ptp(rows, axis=0)
    if spans.max() <= _WIDEST_SPAN:
        return np.ones(len(spans))
    if kernel.name != "linear":
        message = f"feature {columns[spans.argmax()]} spans {spans.max():,.0f}, and a kernel learns best from features"
        warnings.warn(f"{message} that are scaled to about 0 to 1", LabdepWarning, stacklevel=3)
        return np.ones(len(spans))
    return 2.0 ** np.ceil(np.log2(np.maximum(spans, 1)))  # powers of two, which the weights take back exactly


def _at_most(threads: int) -> threadpool_limits:
    """A limit that the user's environment has set lower stays."""
    return threadpool_limits({pool["prefix"]: min(threads, pool["num_threads"]) for pool in threadpool_info()})


def _learner(
    task: str, kernel: str | Kernel, C: float | None, epsilon: float | None, folds: int, solver: dict[str, Any]
) -> Learner:
    svm = Svm(kernel=Kernel(kernel) if isinstance(kernel, str) else kernel, **solver)
    svm.check(task)
    if C is None and not folds:
        raise InputError("without folds to choose C on, give it with -C")
    return Learner(task, svm, epsilon)


def _baselines(judgements: Judgements, metric: Metric) -> dict[str, Floats]:
    plain = Metric("lfg-f", metric.lang, metric.parser, metric.nbest, metric.jobs, progress=metric.progress)
    if (metric.model.trained, metric.partial, metric.synonyms) == (False, plain.partial, plain.synonyms):
        plain = metric  # its cache is warm
    return {
        "lfg-f": plain.segment_scores(judgements.hypotheses, [judgements.references]),
        "chrF": baseline_scores("chrF", judgements.hypotheses, judgements.references),
    }


def _finish(
    learner: Learner,
    matrix: Floats,
    names: list[str],
    judgements: Judgements,
    validation: Validation | None,
    C: float | None,
    baselines: dict[str, Floats],
    settings: dict[str, Any],
    notes: dict[str, Any],
) -> Training:
    """Fit on everything, and gather the report."""
    chosen = validation.C if validation else float(C or 0)
    function = learner.fit(matrix, judgements, chosen)
    notes = {"task": learner.task, "C": chosen, "rows": len(judgements), "solver": learner.svm.solver, **notes}
    if learner.task == "regress":
        notes["epsilon"] = learner.epsilon_for(judgements)
    link = Link.spanning(function(matrix[:: max(1, len(matrix) // _LINK_SAMPLE)]))
    model = Model("trained", names, function, link, training=notes, **settings)
    if validation is None:
        return Training(model, chosen, learner.measure, {}, {}, 0)
    held_out, scores = judgements.select(validation.rows), {"model": validation.outputs, **baselines}
    [estimates] = estimate_agreement([held_out], [scores], [learner.measure])
    return Training(model, chosen, learner.measure, validation.tried, estimates.get(learner.measure, {}), len(held_out))
