"""Scoring a decoder's hypotheses against a tuning set."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError
from labdep_fast.metric.rows import is_blank, segment_list
from labdep_fast.syntax.reading import is_conllu, stream_aligned
from labdep_fast.text.cleaning import clean
from labdep_fast.text.shapes import as_list
from labdep_fast.tuning.runaways import find_runaways, without_runaways
from labdep_fast.tuning.score_cache import KEY_BYTES, cached_scores

if TYPE_CHECKING:
    from labdep_fast.metric import Metric


@dataclass(frozen=True)
class Quality:
    """How good one translation of the tuning set is."""

    score: float
    bleu: float
    chrf: float
    length_ratio: float  # its tokens over those of the closest references, as BLEU counts them


class TuningSet:
    """References in sacreBLEU's shape (a list of streams), and the metric that scores hypotheses against them.

    With `cache`, scores are kept in that file for later rounds.
    """

    def __init__(
        self,
        metric: Metric,
        references: Sequence[Sequence[str | None]],
        *,
        lowercase: bool = False,
        cache: FilePath | None = None,
    ) -> None:
        expected = "a list of streams, each with a line per sentence: [[ref, ...], ...]"
        streams = as_list(references, "references", expected)
        if not streams or any(isinstance(stream, str) for stream in streams):
            raise InputError(f"references must be {expected}")
        references = [segment_list(stream, "references", absent_allowed=True) for stream in streams]
        lengths = [len(stream) for stream in references]
        if min(lengths) != max(lengths) or not lengths[0]:
            raise InputError(f"the reference streams must be equally long and not empty; their lengths are {lengths}")
        self._metric, self._cache = metric.without_language_check(), cache
        self._lowercase = lowercase or metric.lowercase
        self._references = [
            [self._cased(text) for text in texts if text is not None] for texts in zip(*references, strict=True)
        ]
        if [] in self._references:
            raise InputError(f"sentence {self._references.index([])} has no reference")
        for stream in references:
            metric.check_language([text and clean(text) for text in stream])
        self.signature = metric.signature_for(len(references), [""])

    def __len__(self) -> int:
        return len(self._references)

    def scores(self, ids: Sequence[int] | NDArray[np.int64], texts: Sequence[str]) -> NDArray[np.float64]:
        """The score of each text as a translation of sentence `ids[i]`. A repeated one is scored once."""
        texts = self._checked(ids, texts)
        runaways = find_runaways(texts, self._metric.max_chars)
        if runaways:
            texts = without_runaways(texts, self._metric.max_chars)
        numbers: dict[tuple[int, str], int] = {}
        texts = list(map(self._cased, texts))
        pairs = zip(np.asarray(ids).tolist(), map(clean, texts), strict=True)
        positions = [numbers.setdefault(pair, len(numbers)) for pair in pairs]
        distinct, spellings = list(numbers), dict(zip(reversed(positions), reversed(texts), strict=True))

        def compute(rows: Sequence[int]) -> NDArray[np.float64]:
            references = [self._references[distinct[row][0]] for row in rows]
            return self._metric.row_scores([spellings[row] for row in rows], references)

        if self._cache is None:
            scores = compute(range(len(distinct)))[positions]
        else:
            scores = cached_scores(self._cache, self._keys(distinct), compute)[positions]
        scores[runaways] = 0
        return scores

    def quality(self, texts: Sequence[str], scores: NDArray[np.float64] | None = None) -> Quality:
        """Judge one hypothesis per sentence. `scores` are theirs, where already known."""
        from sacrebleu import BLEU, CHRF

        from labdep_fast.learning.baselines import Baselines

        texts = self._checked(range(len(self)), texts)
        scores = self.scores(range(len(self)), texts) if scores is None else scores
        hypotheses = [clean(self._cased(text)) for text in without_runaways(texts, self._metric.max_chars)]
        present = [[text for text in map(clean, references) if text] or [""] for references in self._references]
        # Repeating a sentence's reference fills the streams and changes neither BLEU nor chrF.
        streams = [[group[i % len(group)] for group in present] for i in range(max(map(len, present)))]
        bleu = BLEU(force=True, tokenize=Baselines(hypotheses, streams[0], lang=self._metric.lang).tokenizer)
        result = bleu.corpus_score(hypotheses, streams)
        chrf = CHRF().corpus_score(hypotheses, streams)
        return Quality(self.mean(texts, scores), result.score, chrf.score, result.ratio)

    def mean(self, texts: Sequence[str], scores: NDArray[np.float64]) -> float:
        """The corpus score from a hypothesis for each of the first sentences. Rows blank on every side do not count."""
        counted = [not all(map(is_blank, [text, *own])) for text, own in zip(texts, self._references, strict=False)]
        return float(scores[counted].mean()) if any(counted) else 0.0

    def _cased(self, text: str) -> str:
        return clean(text).lower() if self._lowercase else text

    def _checked(self, ids: Sequence[int] | NDArray[np.int64], texts: Sequence[str]) -> list[str]:
        texts = as_list(texts, "hypotheses", f"a list of {len(ids)} strings")
        if len(ids) != len(texts) or not all(isinstance(text, str) for text in texts):
            raise InputError(f"expected a list of {len(ids)} hypotheses, each a string, not this list of {len(texts)}")
        if len(ids) and not 0 <= np.min(ids) <= np.max(ids) < len(self):
            raise InputError(f"ids must be from 0 to {len(self) - 1}, but run from {np.min(ids)} to {np.max(ids)}")
        return texts

    def _keys(self, pairs: list[tuple[int, str]]) -> list[bytes]:
        """Each key covers all that a score depends on, so a cache from other settings or references is harmless."""
        contexts = [blake2b(json.dumps([self.signature, texts]).encode()).digest() for texts in self._references]
        return [
            blake2b(contexts[id_] + text.encode(errors="surrogatepass"), digest_size=KEY_BYTES).digest()
            for id_, text in pairs
        ]


def read_references(paths: Sequence[FilePath], encoding: str = "utf-8", *, plain_text: bool = False) -> list[list[str]]:
    """One stream for each file, or for each of the references that an SGML or XML file holds."""
    lines = stream_aligned(_text_files(paths), encoding, plain_text=plain_text, role="reference")
    return [list(stream) for stream in zip(*lines, strict=True)]


def stream_hypotheses(paths: Sequence[FilePath], encoding: str, plain_text: bool) -> Iterator[tuple[str, ...]]:
    """Yield a line from each of several equally long text files, even one that is too long to score."""
    lines = stream_aligned(_text_files(paths), encoding, plain_text=plain_text, runaways=True)
    return cast("Iterator[tuple[str, ...]]", lines)


def _text_files(paths: Sequence[FilePath]) -> Sequence[FilePath]:
    for path in filter(is_conllu, paths):
        raise InputError(f"{display_name(path)}: this needs text with a segment per line, not CoNLL-U")
    if not paths:
        raise InputError("no file of text was given")
    return paths
