"""The analysis of the papers' models: n-best parses, and the triples that two segments share."""

from __future__ import annotations

import copy
import functools
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from labdep_fast._util.files import FilePath
from labdep_fast._util.parallel import map_in_threads
from labdep_fast._util.progress import progress_bar
from labdep_fast.errors import InputError
from labdep_fast.matching.columns import needs_encoder
from labdep_fast.matching.comparer import Comparer, same_words_cross, same_words_rows
from labdep_fast.matching.synonyms import load_synonyms
from labdep_fast.metric.analysis import Analysis, Compared
from labdep_fast.metric.settings import Settings
from labdep_fast.metric.signature import Origin
from labdep_fast.model.model import Model, warn_of_other_parser
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.language import LINES_TO_SAMPLE, check_language
from labdep_fast.syntax.loading import builtin_languages, load_parser
from labdep_fast.syntax.parser import Parser
from labdep_fast.syntax.reading import count_lines, is_conllu, stream_segments
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.syntax.source import SegmentSource
from labdep_fast.text.cleaning import clean

# Aligning token vectors takes time in the product of two segments' lengths: about 0.1 s here.
_MAX_CHARS_WITH_VECTORS = 50_000
_SAMPLED_LINES, _SAMPLED_CHARS = 100, 500
_SEGMENTS_FOR_RELATIONS = 200  # enough of each side to show which scheme of relations it has


class ParseAnalysis(Analysis[ParsedSegment]):
    """Computes `columns` under the model's matching rules. The built-in parser is loaded when text first needs it."""

    parses = True

    def __init__(self, model: Model, settings: Settings, columns: list[str]) -> None:
        self.lang = settings.parser_lang
        self.nbest = settings.parses_per_segment
        self._model = model
        self._language_assumed = settings.lang is None and settings.named_parser is None
        self._parser_is_builtin = settings.named_parser is None
        self.source = SegmentSource(self._load_builtin, self.nbest, settings.cache_bytes, settings.lowercase)
        if settings.named_parser is not None:
            self.source.loaded_parser = settings.named_parser
            warn_of_other_parser(model, settings.named_parser.identity)

        synonyms = model.synonyms if settings.synonyms is None else settings.synonyms
        table = load_synonyms(self.lang) if synonyms else None
        if settings.synonyms and table is None:
            raise InputError(f"there is no synonym table for language {self.lang!r}")
        self._set_comparer(Comparer(columns, partial=settings.partial or model.partial, synonyms=table))

    def with_columns(self, columns: list[str]) -> ParseAnalysis:
        other = copy.copy(self)
        other._set_comparer(Comparer(columns, partial=self.comparer.partial, synonyms=self.comparer.synonyms))
        return other

    def with_vectors(self, wanted: bool) -> ParseAnalysis:
        other = copy.copy(self)
        other.token_vectors = wanted
        return other

    def prepare(
        self, inputs: Sequence[TextOrParsed], keep: Container[TextOrParsed] | None = None, *, to_compare: bool = False
    ) -> list[ParsedSegment]:
        if self.max_chars < Analysis.max_chars and (longest := max(map(len, inputs), default=0)) > self.max_chars:
            raise InputError(
                f"a segment of {longest:,} characters is over the limit of {self.max_chars:,} for features that align "
                "a parser's token vectors; split it, or use another model"
            )
        return self.source.prepare(inputs, self.token_vectors, keep, trees_only=to_compare and not self.token_vectors)

    def compare(
        self, hypotheses: Sequence[TextOrParsed], references: Sequence[TextOrParsed], reranking: bool = False
    ) -> Compared:
        segments = self.prepare([*hypotheses, *references], set(references) if reranking else None, to_compare=True)
        left, right = segments[: len(hypotheses)], segments[len(hypotheses) :]
        blank = None if all(segments) else _blank(left) | _blank(right)
        return Compared(self.comparer.rows(left, right), blank, same_words_rows(left, right))

    def cross(self, hypotheses: list[ParsedSegment], references: list[ParsedSegment]) -> Compared:
        blank = _blank(hypotheses)[:, None] | _blank(references)
        return Compared(self.comparer.cross(hypotheses, references), blank, same_words_cross(hypotheses, references))

    def words(self, segment: ParsedSegment) -> int:
        return len(segment)

    def signature_fields(self, hypotheses: Origin, references: Origin) -> dict[str, object]:
        parsers = [self.source.parser.identity] if hypotheses.text or references.text or self.token_vectors else []
        sides = {"hyp": hypotheses.parses, "ref": references.parses}
        given = ",".join(f"{side}{min(parses, self.nbest)}" for side, parses in sides.items() if parses)
        return {
            "parser": "+".join([*parsers, "given"] if given else parsers),
            "given": given or None,
            "lang": self.lang,
            "nbest": self.nbest,
            "partial": self.comparer.partial,
            "synonyms": self.comparer.synonyms is not None,
        }

    def check_language(self, references: Sequence[TextOrParsed | None], hypotheses: Iterable[TextOrParsed]) -> None:
        """Given parses may meet each other in any language, unless the model was made for one parser's."""
        hypotheses = list(hypotheses)
        if ParsedSegment in map(type, chain(references, hypotheses)):
            self._check_schemes(references, hypotheses)
        tied = self.token_vectors or self._model.parser_identity is not None
        if tied or str in map(type, chain(references, hypotheses)):
            check_language(references, self.lang)

    def obstacle(self, hypotheses: list[TextOrParsed], streams: list[list[TextOrParsed | None]]) -> str | None:
        if not self.can_parse() and str in map(type, chain(hypotheses, *streams)):
            return f"there is no built-in parser for {self.lang!r}; --parser takes stanza or a file from train-parser"
        if self._language_assumed and (other := self._other_language(streams[0])):
            remedy = "" if other in builtin_languages() else " with --parser stanza"
            return f"the references look like {other!r}, and English is assumed; -l {other}{remedy} parses them"
        try:
            for stream in streams:
                self.check_language(stream, hypotheses)
        except InputError as error:
            return str(error)
        return None

    def load(self) -> None:
        self.prepare(["Test."], (), to_compare=True)

    def can_parse(self) -> bool:
        return self.source.loaded_parser is not None or self.lang in builtin_languages()

    def parse_file(
        self, path: FilePath, encoding: str, plain_text: bool, jobs: int, progress: bool
    ) -> Iterator[ParsedSegment]:
        """With no language given, text that is plainly not English is refused: its parses would look like any other."""
        inputs: Iterator[Any]
        parse: Callable[[Any], list[ParsedSegment]]
        if is_conllu(path):
            from labdep_fast.syntax.conllu import read_conllu

            inputs, parse = read_conllu(path, encoding, words_only=True), self._reparse
        else:
            inputs = stream_segments(path, encoding, plain_text=plain_text)
            parse = functools.partial(self.source.prepare, encode=False)
        if self._language_assumed:
            first = list(islice(inputs, LINES_TO_SAMPLE))
            check_language(first, self.lang, "lines")
            inputs = chain(first, inputs)
        with progress_bar(count_lines([path], encoding, plain_text=plain_text), progress) as bar:
            chunks: Iterator[list[Any]] = self.chunks(inputs)
            for segments in map_in_threads(parse, chunks, jobs):
                bar.update(len(segments))
                yield from segments

    def _other_language(self, references: list[TextOrParsed | None]) -> str | None:
        """An encoder tells more languages from the parser's than `check_language` does, and from less text."""
        if self._model.encoder is None or self.lang not in self._model.encoder.engine.languages:
            return None
        texts = [text for text in references if isinstance(text, str)]
        sample = [clean(text[:_SAMPLED_CHARS]) for text in texts[:: 1 + len(texts) // _SAMPLED_LINES]]
        votes = Counter(code for segment in self._model.encoder.encode(sample) for code in segment.languages)
        return next((code for code, count in votes.most_common(1) if count > 2 * votes[self.lang]), None)

    def _check_schemes(self, *sides: Sequence[TextOrParsed | None]) -> None:
        from labdep_fast.syntax.conllu import schemes

        samples = [list(islice(filter(None, side), _SEGMENTS_FOR_RELATIONS)) for side in sides]
        parsed = functools.partial(self.source.prepare, encode=False)
        found = []
        for sample in samples:
            is_builtin = self._parser_is_builtin and str in map(type, sample)
            found.append(schemes.UNIVERSAL if is_builtin else schemes.relations_of(parsed(sample)))
        schemes.check_relations(*found)
        for sample, other in samples, samples[::-1]:
            given = [segment for segment in sample if isinstance(segment, ParsedSegment)]
            for column in schemes.empty_columns(given):
                schemes.check_column(column, given, parsed(other))

    def _reparse(self, segments: list[ParsedSegment]) -> list[ParsedSegment]:
        parsed = self.source.parser.reparse(segments, self.nbest)
        return [after.with_text(before.text) for before, after in zip(segments, parsed, strict=True)]

    def _set_comparer(self, comparer: Comparer) -> None:
        self.comparer = comparer
        self.token_vectors = needs_encoder(comparer.columns)
        self.max_chars = _MAX_CHARS_WITH_VECTORS if self.token_vectors else Analysis.max_chars

    def _load_builtin(self) -> Parser:
        parser = load_parser("builtin", self.lang)
        warn_of_other_parser(self._model, parser.identity)
        return parser

    def _items_per_call(self) -> int | None:
        return getattr(self.source.loaded_parser, "segments_per_call", None)  # a slow parser asks for less


def _blank(segments: list[ParsedSegment]) -> np.ndarray:
    return np.array([not segment for segment in segments], bool)
