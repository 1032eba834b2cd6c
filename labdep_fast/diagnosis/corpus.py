"""The inputs of a diagnosis, and their parsing."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from labdep_fast._util.parallel import chunked
from labdep_fast._util.progress import progress_bar
from labdep_fast.diagnosis._graph import without_vectors
from labdep_fast.diagnosis.features import Columns, FeatureSet
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.metric import Metric
from labdep_fast.metric.rows import line_of
from labdep_fast.metric.settings import ASSUMED_LANGUAGE
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.cleaning import clean
from labdep_fast.text.languages import same_language
from labdep_fast.text.shapes import as_list

Segments = Iterable[str | ParsedSegment]

GIVEN_PARSES = "given"


class Corpus:
    """Lines of text or parsed segments, with a name. A language or parser given here overrides that of the call."""

    def __init__(self, segments: Segments, name: str = "", *, lang: str | None = None, parser: Any = None) -> None:
        if isinstance(segments, str | bytes | os.PathLike) or not isinstance(segments, Iterable):
            raise InputError(f"a corpus is a list of lines or parsed segments, not one {type(segments).__name__}")
        self.segments = as_list(segments, "a corpus", "a list of lines or parsed segments")
        self.name, self.lang, self.parser = name, lang, parser
        self.texts = [_text_of(segment, line) for line, segment in enumerate(self.segments, 1)]

    def __len__(self) -> int:
        return len(self.segments)

    @property
    def is_parsed(self) -> bool:
        return not any(isinstance(segment, str) for segment in self.segments)


@dataclass(frozen=True)
class MeasuredCorpus:
    name: str
    lang: str
    parser: str  # its identity, or GIVEN_PARSES
    texts: list[str]
    segments: list[ParsedSegment]
    columns: Columns

    @property
    def lengths(self) -> Columns:
        return {"words": np.fromiter(map(len, self.segments), np.int32)}

    def to_json(self) -> dict[str, object]:
        return {"name": self.name, "lang": self.lang, "parser": self.parser, "lines": len(self.texts)}


class Measurer:
    """Parses corpora, loading each parser once, and measures their logical forms."""

    def __init__(
        self, features: FeatureSet, *, lang: str | None, parser: Any, jobs: int | None, progress: bool
    ) -> None:
        self._features, self._lang, self._parser = features, lang, parser
        self._jobs, self._progress = jobs, progress
        self._metrics: dict[tuple[str | None, str | int], Metric] = {}

    def check(self, corpus: Corpus) -> None:
        """Text in another language than its parser's would give a large distance that means nothing."""
        if corpus.is_parsed:
            return
        metric = self._metric(corpus)
        try:
            metric.check_language(corpus.segments)
        except InputError as error:
            raise InputError(str(error).replace("the references", f"the lines of {corpus.name}")) from None

    def parsed_alike(self, corpora: list[Corpus]) -> list[Corpus]:
        """Given parses beside text in their language go back to text, or the trees would tell the parsers apart."""
        return [self._like_text(corpus, corpora) for corpus in corpora]

    def _like_text(self, corpus: Corpus, corpora: list[Corpus]) -> Corpus:
        if all(isinstance(segment, str) for segment in corpus.segments):
            return corpus
        for other in (other for other in corpora if not other.is_parsed):
            lang = self._metric(other).parser_lang
            if not same_language(corpus.lang or self._lang or lang, lang):
                continue
            as_text = Corpus(map(line_of, corpus.segments), corpus.name, lang=other.lang, parser=other.parser)
            with suppress(InputError):  # parses in another language, which nobody named
                self.check(as_text)
                message = f"{corpus.name} is parsed afresh like {other.name}, so that no parser's habits count"
                warnings.warn(message, LabdepWarning, stacklevel=5)
                return as_text
        return corpus

    def measure(self, corpus: Corpus) -> MeasuredCorpus:
        if corpus.is_parsed:
            segments = [segment for segment in corpus.segments if isinstance(segment, ParsedSegment)]
            lang, parser = corpus.lang or self._lang or ASSUMED_LANGUAGE, GIVEN_PARSES
        else:
            metric = self._metric(corpus)
            segments = []
            with progress_bar(len(corpus), self._progress) as bar:
                for block in chunked(corpus.segments, len, most=2048 * metric.jobs, budget=250_000 * metric.jobs):
                    segments += map(without_vectors, metric.parse(block, cache=False))
                    bar.update(len(block))
            lang, parser = metric.parser_lang, metric.parser.identity
        return MeasuredCorpus(corpus.name, lang, parser, corpus.texts, segments, self._features.measure(segments))

    def _metric(self, corpus: Corpus) -> Metric:
        lang, parser = corpus.lang or self._lang, corpus.parser or self._parser
        key = lang, parser if isinstance(parser, str) else id(parser)
        if key not in self._metrics:
            self._metrics[key] = Metric("lfg-f", lang=lang, parser=parser, nbest=1, synonyms=False, jobs=self._jobs)
        return self._metrics[key]


def as_corpus(segments: Corpus | Segments, default_name: str) -> Corpus:
    if not isinstance(segments, Corpus):
        return Corpus(segments, default_name)
    if segments.name:
        return segments
    return Corpus(segments.segments, default_name, lang=segments.lang, parser=segments.parser)


def _text_of(segment: object, line: int) -> str:
    if isinstance(segment, str):
        return clean(segment)
    if isinstance(segment, ParsedSegment):
        return " ".join(segment.words)
    raise InputError(f"line {line} is {type(segment).__name__}, not a string or a parsed segment")
