"""The metric's front: it checks what callers pass, and hands chunks of rows to a Scorer."""

from __future__ import annotations

import functools
import os
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath
from labdep_fast._util.parallel import available_cores, map_in_threads
from labdep_fast._util.progress import progress_bar
from labdep_fast._version import __version__
from labdep_fast.errors import InputError
from labdep_fast.metric import rows as shapes
from labdep_fast.metric.analysis import Analysis
from labdep_fast.metric.error_spans import SegmentErrors, by_stream, find_errors, require_encoder
from labdep_fast.metric.features import FeatureChoice, Features, SpooledFeatures, widened
from labdep_fast.metric.pairwise import score_pairwise, score_within
from labdep_fast.metric.rows import Row, Stream
from labdep_fast.metric.score import Score
from labdep_fast.metric.scoring import Scorer
from labdep_fast.metric.settings import Settings
from labdep_fast.metric.signature import TEXT, Origin, Signature, origin_of
from labdep_fast.metric.streaming import StreamedRows
from labdep_fast.model.model import Model
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.reading import read_inputs
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.languages import target_language

if TYPE_CHECKING:
    from labdep_fast.matching.comparer import Comparer
    from labdep_fast.syntax.parser import Parser
    from labdep_fast.text.inputs import Inputs

Segments = Iterable[TextOrParsed]
References = Iterable[TextOrParsed | None]
Result = TypeVar("Result")
Work = Callable[[Scorer, list[Row]], Result]


class Metric:
    """Scores translations from 0 to 100. One object serves any number of threads and processes.

    Args:
        model: "default", "syntactic", "lfg-f", "pr-hv-l", "r-h-l", or a model file.
        lang: The language of the references, or a pair such as "de-en". Work on parses assumes English without it.
        parser: "builtin" (if not given), "stanza", a file from `labdep train-parser`, or a Stanza folder or Pipeline.
        nbest: Parses per segment: 50 if not given.
        jobs: Threads. None uses the available cores.
        lowercase: Ignore letter case.
        partial: The rule for partial matches: "none", "half" or "full". A trained model fixes its own.
        synonyms: Whether synonyms match. A trained model fixes this too.
        cache_mb: The most memory that recently analysed segments may take.
        scheduler: A Dask scheduler's address, or a Client, to score corpora on.
        progress: Show a bar on a terminal during long work.

    Attributes:
        lang: The code of the language that was given or that a named parser has, or else None.
        uses_parser: Whether scoring text needs a parser.
        max_chars: The longest segment that the model takes.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model = "default",
        lang: str | None = None,
        parser: Any = None,
        nbest: int | None = None,
        jobs: int | None = None,
        *,
        lowercase: bool = False,
        partial: str | None = None,
        synonyms: bool | None = None,
        cache_mb: float = 128,
        scheduler: Any = None,
        progress: bool = False,
    ) -> None:
        lang = None if lang is None else target_language(lang)
        settings = Settings(model, lang, parser, nbest, jobs, partial, synonyms, bool(lowercase), cache_mb)
        self._scorer = Scorer(settings)
        self._analysis = self._scorer.analysis
        self.model = self._scorer.model
        self.uses_parser = self.model.encoder is None
        self.lang = settings.named_parser.lang if self.uses_parser and settings.named_parser else lang
        self.nbest = settings.parses_per_segment
        self.lowercase = settings.lowercase
        self.max_chars = self._analysis.max_chars
        self.jobs = int(jobs or available_cores())
        self.progress = progress
        self._scheduler = scheduler
        self._portable_settings = settings.anchored()
        self._checks_language = True
        self._signatures: dict[tuple[int | str, Origin, Origin], str] = {}
        self._last_signature: str | None = None

    # Scores

    def sentence_score(self, hypothesis: TextOrParsed, references: References) -> Score:
        """Score one segment against the best of its references."""
        row = shapes.sentence_row(hypothesis, references)
        if self.uses_parser:
            self._check(row.references, [row.hypothesis])
            signature = self.signature_for(len(row.references), [row.hypothesis], row.references)
        else:
            signature = self._signature(len(row.references), TEXT, TEXT)
        scores = self._scorer.scores([row])
        self._last_signature = signature
        return Score(scores.item(), signature, scores)

    def corpus_score(self, hypotheses: Segments, references: Iterable[References]) -> Score:
        """The mean segment score. `references` is a list of streams, each as long as `hypotheses`."""
        hypotheses, streams = self._corpus(hypotheses, references)
        rows = shapes.corpus_rows(hypotheses, streams)
        scores = self._values(Scorer.scores, rows)
        self._last_signature = signature = self.corpus_signature(hypotheses, streams)
        return Score.mean_of(scores, signature, shapes.blank_rows(rows))

    def segment_scores(
        self, hypotheses: Segments, references: Iterable[References], *, raw: bool = False
    ) -> NDArray[np.float64]:
        """An array [N]. `raw` gives the model's own output, before it is mapped to 0-100 or overridden."""
        rows = shapes.corpus_rows(*self._corpus(hypotheses, references))
        return self._values(functools.partial(Scorer.scores, raw=raw), rows)

    def row_scores(
        self, hypotheses: Segments, references: Iterable[References], *, cache: bool = False
    ) -> NDArray[np.float64]:
        """An array [N] from a list of references for each hypothesis, as when reranking.

        The hypotheses stay out of the cache unless `cache` is set.
        """
        rows = shapes.listed_rows(hypotheses, references)
        if self.uses_parser:
            distinct = dict.fromkeys(chain.from_iterable(row.references for row in rows))
            self._check(list(distinct), (row.hypothesis for row in rows))
        # For a server's request or a trainer's batch, grouping and chunking would add a tenth to the time.
        if len(rows) == 1 or (rows and self._scheduler is None and self._analysis.fits_a_chunk(rows)):
            return self._scorer.scores(rows, reranking=not cache)
        return self._values(functools.partial(Scorer.scores, reranking=not cache), rows)

    def score_files(
        self,
        systems: Sequence[FilePath],
        references: Sequence[FilePath],
        encoding: str = "utf-8",
        *,
        plain_text: bool = False,
    ) -> list[Score]:
        """The corpus score of each system's file. The files are streamed: memory grows by 8 bytes a score.

        `plain_text` takes lines as they stand, even where they look like JSON, subtitles or a decoder's log.
        """
        paths = shapes.path_list(systems, "systems"), shapes.path_list(references, "references")
        return self.score_inputs(read_inputs(*paths, encoding, plain_text=plain_text))

    def score_inputs(self, inputs: Inputs) -> list[Score]:
        """`score_files` for files or a table that are already open."""
        rows, total = self._streamed(inputs, self._analysis)
        scores = array("d")
        for chunk in self._map(Scorer.scores, rows, total):
            scores.frombytes(chunk.tobytes())
        by_system = np.frombuffer(scores).reshape(-1, len(inputs.systems)).T
        signatures = [
            self._signature(inputs.reference_count, o, rows.reference_origin) for o in rows.hypothesis_origins
        ]
        self._last_signature = signatures[-1]
        return list(map(Score.mean_of, by_system, signatures, rows.blank_rows))

    def best_references(self, hypotheses: Segments, references: Iterable[References]) -> NDArray[np.intp]:
        """For each segment, the index of the stream whose reference gives its score."""
        hypotheses, streams = self._corpus(hypotheses, references)
        chosen = self._values(Scorer.best_references, shapes.corpus_rows(hypotheses, streams))
        present = np.array([[reference is not None for reference in stream] for stream in streams])
        return (present.cumsum(axis=0) > chosen).argmax(axis=0)

    def error_spans(self, hypotheses: Segments, references: Iterable[References]) -> list[SegmentErrors]:
        """For each segment, a list of its errors against its best reference, costliest first."""
        require_encoder(self.model)
        hypotheses, streams = self._corpus(hypotheses, references)
        return by_stream(self._map(find_errors, shapes.corpus_rows(hypotheses, streams), len(hypotheses)), streams)

    def stream_error_spans(self, inputs: Inputs) -> Iterator[SegmentErrors]:
        """`error_spans` for files of any length. Each line yields a list for each system in turn."""
        require_encoder(self.model)
        return chain.from_iterable(self._map(find_errors, *self._streamed(inputs, self._analysis)))

    def pairwise(self, hypotheses: Segments, references: Segments) -> NDArray[np.float64]:
        """An array [H, R]: the score of each hypothesis against each reference alone."""
        hypotheses = shapes.segment_list(hypotheses, "hypotheses")
        references = shapes.segment_list(references, "references")
        self._check(references, hypotheses)
        return score_pairwise(self._scorer, hypotheses, references, self.jobs, self.progress)

    def pairwise_within(self, groups: Iterable[Segments]) -> Iterator[NDArray[np.float64]]:
        """Yield `pairwise(group, group)` for each group. For many small groups this is faster."""
        checked = (shapes.segment_list(group, f"group {number}") for number, group in enumerate(groups, 1))
        return score_within(self._scorer, checked, self.jobs, self._check)

    # Features

    def features(
        self,
        hypotheses: Segments,
        references: Iterable[References],
        feature_set: str | None = None,
        types: Sequence[str] | None = None,
    ) -> Features:
        """A matrix [N, C] against each segment's best reference, and its column names.

        The columns are the trained model's, or those of `feature_set` ("PR-HV" under lfg-f) for the given
        triple `types`, which by default are all those that occur.
        """
        choice, analysis = self._feature_choice(feature_set, types)
        rows, positions = shapes.grouped_by_reference(
            shapes.corpus_rows(*self._corpus(hypotheses, references, analysis))
        )
        blocks = list(self._map(choice.measure, rows, len(rows), analysis))
        names = choice.names(self._scorer, chain.from_iterable(block.types for block in blocks))
        matrix, start = np.empty((len(rows), len(names))), 0
        for block, _ in blocks:
            matrix[start : start + len(block.matrix)] = widened(block, names)
            start += len(block.matrix)
        return Features(matrix[positions], names)

    @contextmanager
    def spooled_features(self, inputs: Inputs, feature_set: str | None = None) -> Iterator[SpooledFeatures]:
        """`features` for files of any length, kept on disk. Each line has a row for each system."""
        import tempfile

        choice, analysis = self._feature_choice(feature_set, None)
        with tempfile.TemporaryFile() as file:
            blocks = self._map(choice.measure, *self._streamed(inputs, analysis), analysis)
            yield SpooledFeatures(file, blocks, choice, self._scorer)

    # Parses, which any Metric gives, whatever its model needs

    def parse(self, texts: Segments, *, cache: bool = True, encode: bool | None = None) -> list[ParsedSegment]:
        """Parsed segments, which every method accepts in place of text.

        Those already parsed keep their parses, and get token vectors if the model needs them or `encode` is set.
        """
        parses = self._scorer.parses if encode is None else self._scorer.parses.with_vectors(encode)
        return parses.prepare_all(shapes.segment_list(texts, "texts"), self.jobs, cache=cache, progress=self.progress)

    def parse_file(
        self, path: FilePath, encoding: str = "utf-8", *, plain_text: bool = False
    ) -> Iterator[ParsedSegment]:
        """Yield a parsed segment for each line. A CoNLL-U file keeps its words, and is parsed afresh."""
        return self._scorer.parses.parse_file(path, encoding, plain_text, self.jobs, self.progress)

    def match_matrix(self, hypothesis: TextOrParsed, reference: TextOrParsed) -> NDArray[np.float64]:
        """F from 0 to 1 for each parse of the hypothesis (rows) and of the reference (columns)."""
        pair = [shapes.checked_segment(hypothesis, "hypothesis"), shapes.checked_segment(reference, "reference")]
        self._check(pair[1:], pair[:1], self._scorer.parses)
        return self.comparer.match_matrix(*self._scorer.parses.source.prepare(pair, encode=False))

    @property
    def parser(self) -> Parser:
        """The parser, loaded at the first need."""
        return self._scorer.parses.source.parser

    @property
    def parser_lang(self) -> str:
        """The language of work on parses: `lang`, the named parser's, or else "en"."""
        return self._scorer.parses.lang

    @property
    def comparer(self) -> Comparer:
        return self._scorer.parses.comparer

    @property
    def partial(self) -> str:
        return self.comparer.partial

    @property
    def synonyms(self) -> bool:
        return self.comparer.synonyms is not None

    # Signatures

    @property
    def signature(self) -> str:
        """The settings, for one reference. Each Score carries its own signature, with the true number."""
        origin = Origin(parses=self.nbest) if self.uses_parser and not self._scorer.parses.can_parse() else TEXT
        return self._signature(1, origin, origin)

    def get_signature(self) -> Signature:
        """The signature of the latest Score, as in sacreBLEU, or `signature` before there is one."""
        return Signature.parse(self._last_signature or self.signature)

    def signature_for(self, count: int | str, hypotheses: Segments = ("",), references: References = ()) -> str:
        """The signature for a number of references, and for inputs that are text, parsed, or some of each."""
        return self._signature(count, origin_of(hypotheses), origin_of(references))

    def corpus_signature(self, hypotheses: Segments, references: Sequence[Sequence[TextOrParsed | None]]) -> str:
        """The signature that `corpus_score` gives for these arguments."""
        counts = {len(references)}
        if any(None in stream for stream in references):
            counts = {len(column) - column.count(None) for column in zip(*references, strict=True)}
        return self.signature_for(counts.pop() if len(counts) == 1 else "var", hypotheses, chain(*references))

    # For programs that score piece by piece

    def load(self) -> None:
        """Load all that scoring text needs, so that a wrong setting shows now."""
        self._analysis.load()

    def check_language(self, references: Sequence[TextOrParsed | None]) -> None:
        """Raise InputError if the model needs a parser, and these references are plainly not in its language."""
        self._analysis.check_language(references, ())

    def why_unparsable(self, hypotheses: Segments, references: Sequence[References]) -> str | None:
        """What keeps this corpus from being parsed, for work that can go on without parses; or None."""
        return self._scorer.parses.obstacle(list(hypotheses), [list(stream) for stream in references])

    def without_language_check(self) -> Metric:
        """A view of this metric for the pieces of a corpus that `check_language` has passed as a whole."""
        view = object.__new__(type(self))
        view.__dict__ = self.__dict__ | {"_checks_language": False}
        return view

    def __repr__(self) -> str:
        parsing = f", lang={self.lang!r}, nbest={self.nbest}" if self.uses_parser else ""
        return f"Metric({self.model.name!r}{parsing}, jobs={self.jobs})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the settings travel. Each process builds the metric once, and checks that it is the same one."""
        return _restore, (self.signature, self._portable_settings, self._checks_language)

    def _signature(self, count: int | str, hypotheses: Origin, references: Origin) -> str:
        key = count, hypotheses, references
        if key not in self._signatures:
            fields: dict[str, object] = {"nrefs": count, "model": f"{self.model.name}@{self.model.digest}"}
            fields |= self._analysis.signature_fields(hypotheses, references)
            fields |= {"case": "lc" if self.lowercase else None, "version": __version__}
            self._signatures[key] = Signature(fields).format()
        return self._signatures[key]

    def _check(
        self, references: Sequence[TextOrParsed | None], hypotheses: Segments, analysis: Analysis[Any] | None = None
    ) -> None:
        if self._checks_language:
            (analysis or self._analysis).check_language(references, hypotheses)

    def _corpus(
        self, hypotheses: Any, references: Any, analysis: Analysis[Any] | None = None
    ) -> tuple[list[TextOrParsed], list[Stream]]:
        hypotheses = shapes.segment_list(hypotheses, "hypotheses")
        streams = shapes.reference_streams(references, len(hypotheses))
        for stream in streams:
            self._check(stream, hypotheses, analysis)
        return hypotheses, streams

    def _streamed(self, inputs: Inputs, analysis: Analysis[Any]) -> tuple[StreamedRows, int | None]:
        lines = ((line.hypotheses, line.references) for line in inputs)
        rows = StreamedRows(lines, len(inputs.systems), functools.partial(self._check, analysis=analysis))
        return rows, inputs.count and inputs.count * len(inputs.systems)

    def _feature_choice(
        self, feature_set: str | None, types: Sequence[str] | None
    ) -> tuple[FeatureChoice, Analysis[Any]]:
        choice = FeatureChoice("PR-HV" if feature_set is None and not self.model.trained else feature_set, types)
        return choice, choice.analysis(self._scorer)

    def _values(self, work: Work[NDArray[Any]], rows: list[Row]) -> NDArray[Any]:
        distinct, positions = shapes.grouped_by_reference(rows)
        return np.concatenate(list(self._map(work, distinct, len(distinct))) or [np.empty(0)])[positions]

    def _map(
        self, work: Work[Result], rows: Iterable[Row], total: int | None, analysis: Analysis[Any] | None = None
    ) -> Iterator[Result]:
        """Yield the result of `work` on each chunk of rows, in order, from threads or from a cluster."""
        run = functools.partial(_run_chunk, work)
        chunks = (analysis or self._analysis).chunks(rows, shapes.row_size)
        if self._scheduler is None:
            results = map_in_threads(functools.partial(run, self), chunks, self.jobs)
        else:
            from labdep_fast._util.cluster import map_on_cluster

            results = map_on_cluster(run, self, chunks, self._scheduler)
        with progress_bar(total, self.progress) as bar:
            for count, result in results:
                bar.update(count)
                yield result


def _run_chunk(work: Work[Result], metric: Metric, rows: list[Row]) -> tuple[int, Result]:
    return len(rows), work(metric._scorer, rows)


_RESTORED_AT_MOST = 4
_restored: dict[tuple[Any, ...], Metric] = {}


def _restore(signature: str, settings: Settings, checks_language: bool) -> Metric:
    # An encoder's signature leaves out the parser's settings, which `parse` still follows.
    parser = settings.parser if isinstance(settings.parser, str) else type(settings.parser)
    key = signature, settings.lang, parser, settings.nbest, settings.jobs, settings.cache_mb
    metric = _restored.get(key)
    if metric is None:
        metric = Metric(**vars(settings))
        if metric.signature != signature:
            raise InputError(f"this process has {metric.signature}, and the metric that it was sent had {signature}")
        for stale in list(_restored)[: 1 - _RESTORED_AT_MOST]:
            _restored.pop(stale, None)
        metric = _restored.setdefault(key, metric)
    return metric if checks_language else metric.without_language_check()
