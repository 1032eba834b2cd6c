"""What `score` and `compare` share: several metrics after -m, sacreBLEU's flags, and the gate's exit status."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from labdep_fast._version import __version__
from labdep_fast.cli import options
from labdep_fast.learning import significance
from labdep_fast.model.names import BUNDLED

GATE_FAILED = 3
TABLE_FORMATS = ("text", "markdown", "latex", "csv")
SAMPLES = click.IntRange(1, significance.MAX_SAMPLES)

_SACRE_METRICS = ("bleu", "chrf", "ter")
_MODEL_FLAGS = ("-m", "--model", "--metrics")

# Each flag's value goes to sacreBLEU's class for the metric that its name starts with, as the keyword that follows.
_SACRE_FLAGS: dict[str, tuple[Sequence[str], Any]] = {
    "bleu_tokenize": (["-tok", "--tokenize"], click.STRING),
    "bleu_smooth_method": (["-s", "--smooth-method"], click.Choice(["none", "floor", "add-k", "exp"])),
    "bleu_smooth_value": (["-sv", "--smooth-value"], click.FloatRange(0, 1e6)),
    "bleu_force": (["--force"], bool),
    "chrf_char_order": (["-cc", "--chrf-char-order"], click.IntRange(0, 100)),
    "chrf_word_order": (["-cw", "--chrf-word-order"], click.IntRange(0, 100)),
    "chrf_beta": (["--chrf-beta"], click.IntRange(0, 100)),
    "chrf_whitespace": (["--chrf-whitespace"], bool),
    "chrf_lowercase": (["--chrf-lowercase"], bool),
    "chrf_eps_smoothing": (["--chrf-eps-smoothing"], bool),
    "ter_case_sensitive": (["--ter-case-sensitive"], bool),
    "ter_asian_support": (["--ter-asian-support"], bool),
    "ter_no_punct": (["--ter-no-punct"], bool),
    "ter_normalized": (["--ter-normalized"], bool),
}

_NO_TEST_SETS = (
    "labdep downloads no test sets. Write the reference with `sacrebleu -t SET -l PAIR --echo ref > ref.txt`, "
    "and name that file"
)
_NO_SUBSETS = (
    "labdep knows no test sets to divide. `labdep compare --labels FILE` breaks scores down by your own labels"
)
_REFUSED_FLAGS = {
    **dict.fromkeys(["-t", "--test-set", "--list", "--download", "--echo", "--citation", "--cite"], _NO_TEST_SETS),
    **dict.fromkeys(["-ol", "--origlang", "--subset", "-d", "--detail"], _NO_SUBSETS),
}

width_option = click.option("-w", "--width", type=click.IntRange(0, 20), default=2, show_default=True, help="Decimals.")
short_option = click.option("-sh", "--short", is_flag=True, help="Abbreviate signatures, except in JSON.")
fail_under_option = click.option(
    "--fail-under", type=float, metavar="X", help="Exit with status 3 if a system's first metric is below X."
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=significance.SEED, show_default=True, help="For sampling."
)
resamples_option = click.option(
    "-cin",
    "--confidence-n",
    "-pbsn",
    "--paired-bs-n",
    "resamples",
    type=SAMPLES,
    default=significance.RESAMPLES,
    show_default=True,
    help="Bootstrap resamples.",
)
trials_option = click.option(
    "-parn",
    "--paired-ar-n",
    "trials",
    type=SAMPLES,
    default=significance.TRIALS,
    show_default=True,
    help="Randomised trials.",
)

_OPTIONS = [
    click.option(
        *_MODEL_FLAGS,
        "models",
        multiple=True,
        default=["default"],
        metavar="NAME...",
        help=f"{', '.join([*BUNDLED, *_SACRE_METRICS])}. A model file needs its own -m.  [default: default]",
    ),
    *(option for name, option in options.METRIC_OPTIONS.items() if name != "model"),
    options.scheduler_option,
    options.quiet_option,
    *(
        click.option(*flags, name, type=kind, is_flag=kind is bool, default=None, help="As in sacreBLEU.")
        for name, (flags, kind) in _SACRE_FLAGS.items()
    ),
    # There is no colour to turn off, and the tests are too quick to share out.
    click.option("-nc", "--no-color", is_flag=True, hidden=True, expose_value=False),
    click.option("--paired-jobs", type=int, hidden=True, expose_value=False),
    click.version_option(__version__, "-V", "--version", prog_name="labdep"),
]


class MetricsCommand(options.ListCommand):
    """Reads `-m default chrf` as `-m default -m chrf`. Only known names run on, so `-m MODEL REF` stays what it was."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        in_names = False
        for index, arg in enumerate(args):
            if arg == "--":
                spelled_out += args[index:]
                break
            flag = arg.partition("=")[0]
            if flag in _REFUSED_FLAGS:
                raise click.UsageError(f"{flag} is for sacreBLEU's test sets: {_REFUSED_FLAGS[flag]}", ctx)
            if arg.lower() == "chrf++" and (in_names or args[index - 1] in _MODEL_FLAGS):
                raise click.UsageError("for chrF++, write -m chrf --chrf-word-order 2", ctx)
            if in_names and (arg in BUNDLED or arg.lower() in _SACRE_METRICS):
                spelled_out.append("-m")
            else:
                is_value = bool(index) and args[index - 1] in _MODEL_FLAGS
                in_names = is_value or (flag in _MODEL_FLAGS and flag != arg)
            spelled_out.append(arg)
        return super().parse_args(ctx, spelled_out)


def metrics_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add -m and the settings of every metric, and pass the command its `metrics`. It must be a MetricsCommand."""

    @functools.wraps(command)
    def with_metrics(*, models: tuple[str, ...], scheduler: str | None, quiet: bool, **arguments: Any) -> None:
        from labdep_fast.metric import Metric

        settings = {name: arguments.pop(name) for name in options.METRIC_OPTIONS if name != "model"}
        flags = {name: arguments.pop(name) for name in _SACRE_FLAGS}
        flags |= {"bleu_lowercase": settings["lowercase"], "bleu_effective_order": arguments.get("sentence_level")}
        metrics = [
            _sacre_metric(name, settings["lang"], flags, quiet)
            if name in _SACRE_METRICS
            else Metric(name, **settings, scheduler=scheduler, progress=not quiet)
            for name in dict.fromkeys(name.lower() if name.lower() in _SACRE_METRICS else name for name in models)
        ]
        command(metrics=metrics, **arguments)

    return options.with_options(with_metrics, _OPTIONS)


def _sacre_metric(name: str, lang: str | None, flags: dict[str, Any], quiet: bool) -> Any:
    from labdep_fast.comparing.sacre import SacreMetric

    own = {key.removeprefix(f"{name}_"): value for key, value in flags.items() if key.startswith(f"{name}_")}
    return SacreMetric(
        name, lang, progress=not quiet, **{key: value for key, value in own.items() if value is not None}
    )


def exit_on_failures(failures: Sequence[str]) -> None:
    if failures:
        from labdep_fast.reports.terminal import visible

        sys.stdout.flush()
        for failure in failures:
            click.echo(f"labdep: failed: {visible(failure)}", err=True)
        sys.exit(GATE_FAILED)
