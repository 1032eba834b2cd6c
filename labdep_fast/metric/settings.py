"""What a caller asked of a Metric, checked once."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

from labdep_fast.errors import InputError
from labdep_fast.matching.counts import PARTIAL_RULES
from labdep_fast.model.model import Model, load_model
from labdep_fast.model.names import BUNDLED, BUNDLED_BY_LANGUAGE
from labdep_fast.syntax.loading import load_parser
from labdep_fast.syntax.parser import Parser
from labdep_fast.syntax.segment import MAX_PARSES
from labdep_fast.text.languages import same_language

ASSUMED_LANGUAGE = "en"
DEFAULT_NBEST = 50


@dataclass(frozen=True)
class Settings:
    """The arguments of `Metric` that travel to other processes. None stands for "not given"."""

    model: str | os.PathLike[str] | Model
    lang: str | None  # a code from `target_language`
    parser: Any
    nbest: int | None
    jobs: int | None
    partial: str | None
    synonyms: bool | None
    lowercase: bool
    cache_mb: float

    def __post_init__(self) -> None:
        if self.nbest is not None and not (isinstance(self.nbest, Integral) and 1 <= self.nbest <= MAX_PARSES):
            raise InputError(f"nbest (-k) must be a whole number from 1 to {MAX_PARSES}, not {self.nbest!r}")
        if self.jobs is not None and not (isinstance(self.jobs, Integral) and self.jobs >= 1):
            raise InputError(f"jobs must be 1 or more, or None for all the available cores, not {self.jobs!r}")
        if not 0 <= self.cache_mb < math.inf:
            raise InputError(f"cache_mb must be 0 or more, not {self.cache_mb!r}")
        if self.partial not in (None, *PARTIAL_RULES):
            raise InputError(f"partial must be one of {', '.join(PARTIAL_RULES)}, not {self.partial!r}")

    @property
    def cache_bytes(self) -> int:
        return int(self.cache_mb * 2**20)

    @property
    def parses_per_segment(self) -> int:
        return int(self.nbest or DEFAULT_NBEST)

    @cached_property
    def named_parser(self) -> Parser | None:
        """A parser other than the built-in one. It is loaded when asked for, since it decides the language."""
        if self.parser is None or self.parser == "builtin":
            return None
        parser = load_parser(self.parser, self.lang or ASSUMED_LANGUAGE)
        if self.lang is not None and not same_language(parser.lang, self.lang):
            raise InputError(f"parser {parser.identity} is for {parser.lang!r}, and the language is {self.lang!r}")
        return parser

    @property
    def parser_lang(self) -> str:
        return self.named_parser.lang if self.named_parser else self.lang or ASSUMED_LANGUAGE

    def load_model(self) -> Model:
        if self.model in BUNDLED_BY_LANGUAGE:
            model = load_model(self.model, self.parser_lang, self.named_parser.identity if self.named_parser else None)
        else:
            model = load_model(self.model)
        if model.trained and (self.partial not in (None, model.partial) or self.synonyms not in (None, model.synonyms)):
            raise InputError(
                f"model {model.name} was trained with partial={model.partial} and synonyms={model.synonyms}, "
                "and takes no other rules; lfg-f takes any"
            )
        return model

    def anchored(self) -> Settings:
        """The same with absolute paths, since a worker may start in another folder."""
        return replace(self, model=_anchored(self.model, BUNDLED), parser=_anchored(self.parser, ("builtin", "stanza")))


def _anchored(name_or_path: Any, names: tuple[str, ...]) -> Any:
    is_path = isinstance(name_or_path, (str, os.PathLike)) and name_or_path not in names
    return os.path.abspath(name_or_path) if is_path else name_or_path
