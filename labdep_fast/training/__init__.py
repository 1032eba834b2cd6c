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
from labdep_fast.matching.columns import FAULT_GROUPS, are_faults, column_names
from labdep_fast.metric import Metric
from labdep_fast.model.functions import Kernel, LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model, load_model
from labdep_fast.training.prior import PriorLearner, starting_from

_LINK_SAMPLE = 5_000
_WIDEST_SPAN = 100


@dataclass(frozen=True)
class Training:
    model: Model
    C: float
    measure: str  # pairwise accuracy for ranking, Pearson's r for regression
    tried: dict[float, float]  # held-out agreement under each C
    held_out: dict[str, Estimate]  # of the model and, where there is text, of chrF and lfg-f or the encoder's model
    held_out_rows: int


def train(
    files: JudgementFiles,
    *,
    task: str = "rank",
    features: str | None = None,
    kernel: str | Kernel = "linear",
    C: float | None = None,
    epsilon: float | None = None,
    folds: int = 5,
    seed: int = 0,
    metric: Metric | None = None,
    **solver: Any,
) -> Training:
    """Learn from judgement files, or from what `read_judgements` made of them.

    `features` are by default those of the encoder of `metric`, which is `Metric()`, or PR-HV if it has none.
    For a parser's features, `metric` gives the language, parser, K and matching rules: `Metric("lfg-f")` by default.
    The kernel "rbf" takes its gamma from the data; a `Kernel` gives its own.
    `solver` takes the further settings of `Svm`: nonnegative, solver, device and memory_mb.
    """
    if features is None:
        features = "PR-HV" if metric and metric.uses_parser else ",".join(FAULT_GROUPS)
    fixed_columns = column_names(features, [])
    faults = are_faults(fixed_columns)
    learner = _learner(task, kernel, C, epsilon, folds, solver, faults)
    judgements = Judgements.join(read_all(files))
    learner.check(judgements)
    metric = metric or Metric("default" if faults else "lfg-f")
    matrix, names = metric.features(judgements.hypotheses, [judgements.references], features)
    # Types that never matched would only cost time in scoring.
    used = np.flatnonzero(matrix.any(axis=0) | np.isin(names, fixed_columns))
    if not len(used):
        raise InputError(f"{judgements.name}: no hypothesis matches anything in its reference")
    matrix, names = checked_matrix(matrix[:, used]), [names[index] for index in used]
    notes: dict[str, Any] = {"features": features}
    if faults:
        settings, learner = _inherited(metric.model), starting_from(metric.model, names, learner)
    else:
        settings = {"partial": metric.partial, "synonyms": metric.synonyms, "parser_identity": metric.parser.identity}
        notes |= {"lang": metric.parser_lang, "nbest": metric.nbest}
    with _at_most(metric.jobs):
        learner = learner.with_gamma_for(matrix) if kernel == "rbf" else learner
        validation = learner.validate(matrix, judgements, C, folds, seed, metric.progress) if folds else None
        baselines = _baselines(judgements.select(validation.rows), metric, faults) if validation else {}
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
    init: Model | None = None,
    jobs: int | None = None,
    progress: bool = False,
    **solver: Any,
) -> Training:
    """Learn from a row of features for each target, where higher is better.

    Ranking compares the rows of a group. Rows of one sentence, or else of one group, are held out together.
    With the `names`, `partial` and `synonyms` of `Metric.features`, the model can score text.
    An encoder's features are taken to come from the default model, unless `init` is another.
    """
    faults = names is not None and are_faults(names)
    learner = _learner(task, kernel, C, epsilon, folds, solver, faults)
    rows, judgements = checked_matrix(matrix), Judgements.from_arrays(targets, groups, sentences)
    columns = [str(index + 1) for index in range(rows.shape[1])] if names is None else list(names)
    if rows.shape != (len(judgements), len(columns)):
        raise InputError(f"a matrix {list(rows.shape)} for {len(judgements)} targets and {len(columns)} names")
    if task == "rank" and groups is None:
        raise InputError("ranking needs to know which rows compare: give groups (a group column, or qid in a file)")
    learner.check(judgements)
    settings: dict[str, Any] = {"partial": partial, "synonyms": synonyms}
    if faults:
        init = init or load_model("default")
        settings, learner = _inherited(init), starting_from(init, columns, learner)
    units = np.ones(len(columns)) if faults else _units(rows, columns, learner.svm.kernel)
    rows = rows / units
    with _at_most(jobs or available_cores()):
        learner = learner.with_gamma_for(rows) if kernel == "rbf" else learner
        validation = learner.validate(rows, judgements, C, folds, seed, progress) if folds else None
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
    task: str,
    kernel: str | Kernel,
    C: float | None,
    epsilon: float | None,
    folds: int,
    solver: dict[str, Any],
    faults: bool,
) -> Learner:
    svm = Svm(kernel=Kernel(kernel) if isinstance(kernel, str) else kernel, **solver)
    if faults and "nonnegative" not in solver and (svm.kernel.name, svm.solver) == ("linear", "builtin"):
        svm = replace(svm, nonnegative=True)
    svm.check(task)
    if C is None and not folds:
        raise InputError("without folds to choose C on, give it with -C")
    return Learner(task, svm, epsilon)


def _inherited(source: Model) -> dict[str, Any]:
    """What a model takes over from the one whose encoder gave its features."""
    if source.encoder is None:
        raise InputError(f"these features come from an encoder, and model {source.name} has none")
    return {"encoder": source.encoder, "partial": source.partial, "synonyms": source.synonyms}


def _baselines(judgements: Judgements, metric: Metric, faults: bool) -> dict[str, Floats]:
    plain = metric
    if not faults:
        plain = Metric("lfg-f", metric.lang, metric.parser, metric.nbest, metric.jobs, progress=metric.progress)
        if (metric.model.trained, metric.partial, metric.synonyms) == (False, plain.partial, plain.synonyms):
            plain = metric  # its cache is warm
    name = "start" if plain.model.name in ("model", "chrF") else plain.model.name
    return {
        name: plain.segment_scores(judgements.hypotheses, [judgements.references]),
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
    if isinstance(learner, PriorLearner):
        link = learner.link_for(function, matrix)
    else:
        # With no weight below 0, nothing is above the output for no faults.
        best = function.bias if "encoder" in settings and learner.svm.nonnegative else None
        link = Link.spanning(function(matrix[:: max(1, len(matrix) // _LINK_SAMPLE)]), best=best)
    model = Model("trained", names, function, link, training=notes, **settings)
    if validation is None:
        return Training(model, chosen, learner.measure, {}, {}, 0)
    held_out, scores = judgements.select(validation.rows), {"model": validation.outputs, **baselines}
    [estimates] = estimate_agreement([held_out], [scores], [learner.measure])
    return Training(model, chosen, learner.measure, validation.tried, estimates.get(learner.measure, {}), len(held_out))
