"""The metric: text or parses in, scores out."""

from __future__ import annotations

import functools
import math
import os
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath
from labdep_fast._util.parallel import available_cores, map_in_threads
from labdep_fast._util.progress import progress_bar
from labdep_fast._version import __version__
from labdep_fast.errors import InputError
from labdep_fast.matching.columns import PARTIAL_RULES, column_names
from labdep_fast.matching.synonyms import SynonymTable, load_synonyms
from labdep_fast.metric import rows as shapes
from labdep_fast.metric.rows import Row
from labdep_fast.metric.score import Score
from labdep_fast.metric.scoring import Features, Scorer
from labdep_fast.model.model import BUNDLED, Model, load_model
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.conllu import read_conllu
from labdep_fast.syntax.language import check_language
from labdep_fast.syntax.loading import builtin_languages, load_parser, target_language
from labdep_fast.syntax.parser import Parser
from labdep_fast.syntax.reading import count_lines, is_conllu, stream_aligned, stream_segments
from labdep_fast.syntax.segment import MAX_PARSES, ParsedSegment
from labdep_fast.syntax.source import SegmentSource

Segments = Iterable[TextOrParsed]
References = Iterable[TextOrParsed | None]

_LINES_FOR_LANGUAGE = 1000  # of a streamed file, these first lines are sampled to check its language


class Metric:
    """Scores translations from 0 to 100. One object serves any number of threads and processes.

    model: "default", "lfg-f", "pr-hv-l", "r-h-l", or a file from `labdep train`.
    lang: the language of the references, or a pair such as "de-en".
    parser: "builtin", "stanza", a file from `labdep train-parser`, or a Stanza model folder or Pipeline.
    nbest: parses per segment.
    jobs: threads; None uses the available cores.
    partial, synonyms: the matching rules. A trained model fixes its own.
    cache_mb: the most memory that recent parses may take.
    scheduler: a Dask scheduler's address, or a Client, to score corpora on.
    progress: show a bar on a terminal during long work.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model = "default",
        lang: str = "en",
        parser: Any = "builtin",
        nbest: int = 50,
        jobs: int | None = None,
        *,
        partial: str | None = None,
        synonyms: bool | None = None,
        cache_mb: float = 128,
        scheduler: Any = None,
        progress: bool = False,
    ) -> None:
        if not isinstance(nbest, (int, np.integer)) or not 1 <= nbest <= MAX_PARSES:
            raise InputError(f"nbest (-k) must be a whole number from 1 to {MAX_PARSES}, not {nbest!r}")
        if jobs is not None and (not isinstance(jobs, (int, np.integer)) or jobs < 1):
            raise InputError(f"jobs must be 1 or more, or None for all the available cores, not {jobs!r}")
        if not 0 <= cache_mb < math.inf:
            raise InputError(f"cache_mb must be 0 or more, not {cache_mb!r}")
        self.lang = target_language(lang)
        self.nbest = int(nbest)
        self.jobs = int(jobs or available_cores())
        self.progress = progress
        self._scheduler = scheduler

        # Another parser decides the language and the default model. The built-in one can wait until there is text.
        other = None if parser == "builtin" else load_parser(parser, self.lang)
        if other is not None and other.lang != self.lang:
            if self.lang != "en":
                raise InputError(f"parser {other.identity} is for {other.lang!r}, and the language is {self.lang!r}")
            self.lang = other.lang
        self.model = load_model(model, self.lang, None if other is None else other.identity)
        self.partial, table = _matching_rules(self.model, self.lang, partial, synonyms)
        self.synonyms = table is not None

        load = functools.partial(_load_builtin_parser, self.model, self.lang)
        self._source = SegmentSource(load, self.nbest, int(cache_mb * 2**20))
        self._source.loaded_parser = other
        self._scorer = Scorer(self.model, self._source, self.partial, table)
        self.comparer = self._scorer.comparer
        self._signatures: dict[tuple[int | str, frozenset[type]], str] = {}
        self._settings = {
            "model": _anchored(model, BUNDLED),
            "lang": self.lang,
            "parser": _anchored(parser, ("builtin", "stanza")),
            "nbest": self.nbest,
            "jobs": jobs,
            "partial": partial,
            "synonyms": synonyms,
            "cache_mb": cache_mb,
        }

    @property
    def parser(self) -> Parser:
        return self._source.parser

    @property
    def signature(self) -> str:
        """The settings, for one reference. Each Score carries its own signature, with the true number."""
        return self.signature_for(1, ["" if self._has_parser() else ParsedSegment()])

    def signature_for(self, references: int | str, inputs: Iterable[TextOrParsed | None]) -> str:
        """The signature for a number of references, and for inputs that are text, parsed, or some of each."""
        key = references, frozenset(map(type, inputs))
        if key not in self._signatures:
            self._signatures[key] = self._format_signature(*key)
        return self._signatures[key]

    def _format_signature(self, references: int | str, kinds: frozenset[type]) -> str:
        parsers = [self.parser.identity] if kinds - {ParsedSegment, NoneType} or self._scorer.encode else []
        if ParsedSegment in kinds:
            parsers.append("given")
        return (
            f"nrefs:{references}|model:{self.model.name.replace('|', '_')}@{self.model.digest}"
            f"|parser:{'+'.join(parsers)}|lang:{self.lang}|nbest:{self.nbest}|partial:{self.partial}"
            f"|synonyms:{'yes' if self.synonyms else 'no'}|version:{__version__}"
        )

    def corpus_signature(self, hypotheses: Segments, references: Sequence[Sequence[TextOrParsed | None]]) -> str:
        """The signature that `corpus_score` gives for these arguments."""
        counts = {len(column) - column.count(None) for column in zip(*references, strict=True)}
        return self.signature_for(counts.pop() if len(counts) == 1 else "var", chain(hypotheses, *references))

    def sentence_score(self, hypothesis: TextOrParsed, references: References) -> Score:
        """Score one segment against the best of its references."""
        row = shapes.sentence_row(hypothesis, references)
        scores = self._scorer.scores([row])
        return Score(scores.item(), self.signature_for(len(row) - 1, row), scores)

    def corpus_score(self, hypotheses: Segments, references: Iterable[References]) -> Score:
        """The mean segment score. `references` is a list of streams, each as long as `hypotheses`."""
        hypotheses, streams = self._corpus(hypotheses, references)
        scores = self._values(shapes.corpus_rows(hypotheses, streams), "scores")
        return Score.mean_of(scores, self.corpus_signature(hypotheses, streams))

    def segment_scores(
        self, hypotheses: Segments, references: Iterable[References], *, raw: bool = False
    ) -> NDArray[np.float64]:
        """An array [N]. `raw` gives the model's own output, before it is mapped to 0-100 or overridden."""
        return self._values(shapes.corpus_rows(*self._corpus(hypotheses, references)), "scores", raw=raw)

    def row_scores(
        self, hypotheses: Segments, references: Iterable[References], *, cache: bool = False
    ) -> NDArray[np.float64]:
        """An array [N] from a list of references for each hypothesis, as when reranking.

        The hypotheses stay out of the cache unless `cache` is set, and the references' language is not checked.
        """
        rows = shapes.listed_rows(hypotheses, references)
        if len(rows) == 1:  # a server's request: grouping and chunking would add a tenth to its time
            return self._scorer.scores(rows, cache_hypotheses=cache)
        return self._values(rows, "scores", cache_hypotheses=cache)

    def score_files(
        self, systems: Sequence[FilePath], references: Sequence[FilePath], encoding: str = "utf-8"
    ) -> list[Score]:
        """The corpus score of each system's file. The files are streamed: memory grows by 8 bytes a score."""
        paths = shapes.path_list(systems, "systems") + shapes.path_list(references, "references")
        total = count_lines(paths, encoding)
        lines = stream_aligned(paths, encoding)
        first_lines = list(islice(lines, _LINES_FOR_LANGUAGE))
        for stream in list(zip(*first_lines, strict=True))[len(systems) :]:
            self.check_language(stream)
        signatures = [
            self.signature_for(len(references), [hypothesis, *first_lines[0][len(systems) :]])
            for hypothesis in first_lines[0][: len(systems)]
        ]
        rows = (
            (hypothesis, *line[len(systems) :])
            for line in chain(first_lines, lines)
            for hypothesis in line[: len(systems)]
        )
        scores = array("d")
        for chunk in self._map(rows, total and total * len(systems), "scores"):
            scores.frombytes(chunk.tobytes())
        return list(map(Score.mean_of, np.frombuffer(scores).reshape(-1, len(systems)).T, signatures))

    def best_references(self, hypotheses: Segments, references: Iterable[References]) -> NDArray[np.intp]:
        """For each segment, the index of the stream whose reference gives its score."""
        hypotheses, streams = self._corpus(hypotheses, references)
        chosen = self._values(shapes.corpus_rows(hypotheses, streams), "best_references")
        present = np.array([[reference is not None for reference in stream] for stream in streams])
        return (present.cumsum(axis=0) > chosen).argmax(axis=0)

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
        if feature_set is None and not self.model.trained:
            feature_set = "PR-HV"
        names = list(self.model.columns) if feature_set is None else column_names(feature_set, types or [])
        rows = shapes.corpus_rows(*self._corpus(hypotheses, references))
        distinct, positions = shapes.grouped_by_reference(rows)
        blocks = list(self._map(distinct, len(distinct), "features", feature_set=feature_set, types=types))
        if feature_set is not None and types is None:
            names = column_names(feature_set, sorted({name for _, met in blocks for name in met}))
        return Features(_stack([block for block, _ in blocks], names)[positions], names)

    def pairwise(self, hypotheses: Segments, references: Segments) -> NDArray[np.float64]:
        """An array [H, R]: the score of each hypothesis against each reference alone."""
        from labdep_fast.metric.pairwise import score_pairwise

        hypotheses = shapes.segment_list(hypotheses, "hypotheses")
        references = shapes.segment_list(references, "references")
        return score_pairwise(self._scorer, hypotheses, references, self.jobs, self.progress)

    def match_matrix(self, hypothesis: TextOrParsed, reference: TextOrParsed) -> NDArray[np.float64]:
        """F from 0 to 1 for each parse of the hypothesis (rows) and of the reference (columns)."""
        shapes.check_segment(hypothesis, "hypothesis")
        shapes.check_segment(reference, "reference")
        return self.comparer.match_matrix(*self._source.prepare([hypothesis, reference], encode=False))

    def parse(self, texts: Segments, *, cache: bool = True, encode: bool | None = None) -> list[ParsedSegment]:
        """Parsed segments, which every method accepts in place of text.

        Those already parsed keep their parses, and get token vectors if the model needs them or `encode` is set.
        """
        texts = shapes.segment_list(texts, "texts")
        encode = self._scorer.encode if encode is None else encode
        return self._source.prepare_all(texts, encode, self.jobs, cache=cache, progress=self.progress)

    def parse_file(self, path: FilePath, encoding: str = "utf-8") -> Iterator[ParsedSegment]:
        """Yield a parsed segment for each line. A `*.conllu` file keeps its words, and is parsed afresh."""
        parse: Callable[[Any], list[ParsedSegment]]
        if is_conllu(path):
            inputs: Iterator[TextOrParsed] = read_conllu(path, encoding, words_only=True)
            parse = functools.partial(self.parser.reparse, nbest=self.nbest)
        else:
            inputs = stream_segments(path, encoding)
            parse = functools.partial(self._source.prepare, encode=False)
        with progress_bar(count_lines([path], encoding), self.progress) as bar:
            for segments in map_in_threads(parse, self._source.chunks(inputs), self.jobs):
                bar.update(len(segments))
                yield from segments

    def check_language(self, references: Sequence[TextOrParsed | None]) -> None:
        """Raise InputError if these references are plainly not in the metric's language."""
        check_language([text for text in references if isinstance(text, str)], self.lang)

    def __repr__(self) -> str:
        return f"Metric({self.model.name!r}, lang={self.lang!r}, nbest={self.nbest}, jobs={self.jobs})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the settings travel. Each process builds the metric once, and checks that it is the same one."""
        return _restore, (self.signature, self._settings)

    def _has_parser(self) -> bool:
        return self._source.loaded_parser is not None or self.lang in builtin_languages()

    def _corpus(self, hypotheses: Any, references: Any) -> tuple[list[TextOrParsed], list[list[TextOrParsed | None]]]:
        hypotheses = shapes.segment_list(hypotheses, "hypotheses")
        streams = shapes.reference_streams(references, len(hypotheses))
        for stream in streams:
            self.check_language(stream)
        return hypotheses, streams

    def _values(self, rows: list[Row], method: str, **options: Any) -> NDArray[Any]:
        distinct, positions = shapes.grouped_by_reference(rows)
        return np.concatenate(list(self._map(distinct, len(distinct), method, **options)) or [np.empty(0)])[positions]

    def _map(self, rows: Iterable[Row], total: int | None, method: str, **options: Any) -> Iterator[Any]:
        """Yield the results of one of Scorer's methods on each chunk of rows, in order."""
        work = functools.partial(_run_chunk, method, options)
        chunks = self._source.chunks(rows, shapes.row_size)
        if self._scheduler is None:
            results = map_in_threads(functools.partial(work, self), chunks, self.jobs)
        else:
            from labdep_fast._util.cluster import map_on_cluster

            results = map_on_cluster(work, self, chunks, self._scheduler)
        with progress_bar(total, self.progress) as bar:
            for count, result in results:
                bar.update(count)
                yield result


def _run_chunk(method: str, options: dict[str, Any], metric: Metric, rows: list[Row]) -> tuple[int, Any]:
    return len(rows), getattr(metric._scorer, method)(rows, **options)


def _matching_rules(
    model: Model, lang: str, partial: str | None, synonyms: bool | None
) -> tuple[str, SynonymTable | None]:
    if partial not in (None, *PARTIAL_RULES):
        raise InputError(f"partial must be one of {', '.join(PARTIAL_RULES)}, not {partial!r}")
    if model.trained and (partial not in (None, model.partial) or synonyms not in (None, model.synonyms)):
        raise InputError(
            f"model {model.name} was trained with partial={model.partial} and synonyms={model.synonyms}, "
            "and takes no other rules; lfg-f takes any"
        )
    table = load_synonyms(lang) if (model.synonyms if synonyms is None else synonyms) else None
    if synonyms and table is None:
        raise InputError(f"there is no synonym table for language {lang!r}")
    return partial or model.partial, table


def _load_builtin_parser(model: Model, lang: str) -> Parser:
    parser = load_parser("builtin", lang)
    load_model(model, lang, parser.identity)  # warns if the model was trained with another parser
    return parser


def _anchored(name_or_path: Any, names: Sequence[str]) -> Any:
    """A path made absolute, since a worker may start in another folder."""
    is_path = isinstance(name_or_path, (str, os.PathLike)) and name_or_path not in names
    return os.path.abspath(name_or_path) if is_path else name_or_path


def _stack(blocks: list[Features], names: list[str]) -> NDArray[np.float64]:
    """A block lacks the columns of the types that it never met, and those features are 0."""
    columns = {name: index for index, name in enumerate(names)}
    matrix = np.zeros((sum(len(block.matrix) for block in blocks), len(names)))
    start = 0
    for block in blocks:
        matrix[start : start + len(block.matrix), [columns[name] for name in block.names]] = block.matrix
        start += len(block.matrix)
    return matrix


_RESTORED_AT_MOST = 4
_restored: dict[tuple[Any, ...], Metric] = {}


def _restore(signature: str, settings: dict[str, Any]) -> Metric:
    key = signature, settings["jobs"], settings["cache_mb"]
    metric = _restored.get(key)
    if metric is None:
        metric = Metric(**settings)
        if metric.signature != signature:
            raise InputError(f"this process has {metric.signature}, and the metric that it was sent had {signature}")
        for stale in list(_restored)[: 1 - _RESTORED_AT_MOST]:
            _restored.pop(stale, None)
        metric = _restored.setdefault(key, metric)
    return metric
