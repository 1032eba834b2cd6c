"""Options of the commands that stand in for Moses' programs, where -l, -f and --nbest have Moses' meanings."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from labdep_fast.cli import options
from labdep_fast.cli.inputs import plain_text_option
from labdep_fast.errors import InputError
from labdep_fast.text.aligned import measure
from labdep_fast.tuning import TuningSet, read_references

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Command = Callable[..., None]

cache_option = click.option(
    "--cache", type=click.Path(dir_okay=False), help="File that keeps scores from one round for the next."
)


def _all_of(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


# The command gets the keywords of Metric, `encoding` and `plain_text`.
metric_settings = _all_of(
    options.model_option,
    click.option("--lang", help="Target language, or a pair such as de-en."),
    click.option("-k", "nbest", type=int, help="Parses per segment.  [default: 50]"),
    options.jobs_option,
    options.parser_option,
    options.partial_option,
    options.synonyms_option,
    options.encoding_option,
    plain_text_option,
)

# The command gets the keywords of MosesScorer.
scorer_options = _all_of(
    click.option("-s", "--sctype", type=click.Choice(["BLEU"]), help="The type that the scores travel under."),
    click.option("-c", "--scconfig", default="", help="case:false lower-cases both sides; reflen has no effect."),
    click.option("-f", "--factors", type=click.IntRange(min=0), help="The factor of word|tag|... that is the word."),
    click.option("-l", "--filter", "filter_command", help="Shell command that both sides pass through, line by line."),
    cache_option,
    metric_settings,
)


def split_paths(paths: str | None) -> list[str]:
    return [path for path in (paths or "").split(",") if path]


class MosesScorer:
    """A tuning set as Moses' scorer options describe it."""

    def __init__(
        self,
        references: str,
        *,
        sctype: str | None,
        scconfig: str,
        factors: int | None,
        filter_command: str | None,
        cache: str | None,
        encoding: str,
        plain_text: bool,
        **settings: Any,
    ) -> None:
        from labdep_fast.metric import Metric

        self.encoding, self.plain_text = encoding, plain_text
        self._factor, self._filter_command = factors, filter_command
        lowercase = _wants_lowercase(scconfig)
        files = read_references(split_paths(references), encoding, plain_text=plain_text)
        streams = list(map(self._preprocess, files))
        self._tuning_set = TuningSet(Metric(**settings, progress=True), streams, lowercase=lowercase, cache=cache)
        self.length = measure(zip(*files, strict=True))

    def scores(self, ids: Sequence[int] | NDArray[np.int64], texts: list[str]) -> NDArray[np.float64]:
        return self._tuning_set.scores(ids, self._preprocess(texts))

    def corpus_score(self, texts: list[str]) -> float:
        texts = self._preprocess(texts)
        return self._tuning_set.mean(texts, self._tuning_set.scores(range(len(texts)), texts))

    def _preprocess(self, texts: list[str]) -> list[str]:
        if self._filter_command:
            texts = _filtered(self._filter_command, texts)
        return texts if self._factor is None else [_factor_of(text, self._factor) for text in texts]


def _wants_lowercase(scconfig: str) -> bool:
    settings = dict(entry.partition(":")[::2] for entry in scconfig.split(",") if entry)
    if settings.get("case", "true") not in ("true", "false"):
        raise InputError(f"--scconfig takes case:true or case:false, not case:{settings['case']}")
    # The other entries are for the optimiser, which mert-moses.pl gives the same string.
    return settings.get("case") == "false"


def _filtered(command: str, texts: list[str]) -> list[str]:
    lines = "".join(f"{text}\n" for text in texts).encode()
    result = subprocess.run(command, shell=True, input=lines, stdout=subprocess.PIPE, check=False)
    try:
        filtered = result.stdout.decode().removesuffix("\n").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"the filter {command!r} must write UTF-8") from None
    if result.returncode or len(filtered) != len(texts):
        raise InputError(
            f"the filter {command!r} turned {len(texts)} lines into {len(filtered)}, with status {result.returncode}"
        )
    return filtered


def _factor_of(text: str, factor: int) -> str:
    try:
        return " ".join(word.split("|")[factor] for word in text.split())
    except IndexError:
        raise InputError(f"a word has no factor {factor} in {text[:80]!r}") from None
