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
from labdep_fast.syntax.reading import is_conllu, stream_aligned
from labdep_fast.text.cleaning import clean
from labdep_fast.text.languages import primary_language
from labdep_fast.text.marks import join_subwords
from labdep_fast.tuning.score_cache import KEY_BYTES, cached_scores

if TYPE_CHECKING:
    from labdep_fast.metric import Metric

_BLEU_TOKENISERS = {"zh": "zh", "ja": "char"}  # sacreBLEU's own choice for Japanese needs MeCab


@dataclass(frozen=True)
class Quality:
    """How good one translation of the tuning set is."""

    score: float
    bleu: float
    chrf: float
    length_ratio: float  # its tokens over those of the closest references, as BLEU counts them


class TuningSet:
    """References in sacreBLEU's shape (a list of streams), and the metric that scores hypotheses against them.

    Subword pieces are joined on both sides. With `cache`, scores are kept in that file for later rounds.
    """

    def __init__(
        self,
        metric: Metric,
        references: Sequence[Sequence[str | None]],
        *,
        lowercase: bool = False,
        cache: FilePath | None = None,
    ) -> None:
        if isinstance(references, str) or not references or any(isinstance(stream, str) for stream in references):
            raise InputError("references must be a list of streams, each with a line per sentence: [[ref, ...], ...]")
        lengths = [len(stream) for stream in references]
        if min(lengths) != max(lengths) or not lengths[0]:
            raise InputError(f"the reference streams must be equally long and not empty; their lengths are {lengths}")
        self._metric, self._lowercase, self._cache = metric.without_language_check(), lowercase, cache
        self._references = [
            [self._prepare(text) for text in texts if text is not None] for texts in zip(*references, strict=True)
        ]
        if [] in self._references:
            raise InputError(f"sentence {self._references.index([])} has no reference")
        for stream in references:
            metric.check_language([text and self._prepare(text) for text in stream])
        self.signature = metric.signature_for(len(references), [""])

    def __len__(self) -> int:
        return len(self._references)

    def scores(self, ids: Sequence[int] | NDArray[np.int64], texts: Sequence[str]) -> NDArray[np.float64]:
        """The score of each text as a translation of sentence `ids[i]`. A repeated one is scored once."""
        self._check_ids(ids, texts)
        numbers: dict[tuple[int, str], int] = {}
        pairs = zip(np.asarray(ids).tolist(), map(self._prepare, texts), strict=True)
        positions = [numbers.setdefault(pair, len(numbers)) for pair in pairs]
        distinct = list(numbers)
        if self._cache is None:
            return self._compute(distinct)[positions]
        keys = self._keys(distinct)
        return cached_scores(self._cache, keys, lambda rows: self._compute([distinct[row] for row in rows]))[positions]

    def quality(self, texts: Sequence[str], scores: NDArray[np.float64] | None = None) -> Quality:
        """Judge one hypothesis per sentence. `scores` are theirs, where already known."""
        from sacrebleu import BLEU, CHRF

        self._check_ids(range(len(self)), texts)
        scores = self.scores(range(len(self)), texts) if scores is None else scores
        hypotheses = [clean(self._prepare(text)) for text in texts]
        present = [[text for text in map(clean, references) if text] or [""] for references in self._references]
        # Repeating a sentence's reference fills the streams and changes neither BLEU nor chrF.
        streams = [[group[i % len(group)] for group in present] for i in range(max(map(len, present)))]
        bleu = BLEU(force=True, tokenize=_BLEU_TOKENISERS.get(primary_language(self._metric.lang or ""), "13a"))
        result = bleu.corpus_score(hypotheses, streams)
        return Quality(float(scores.mean()), result.score, CHRF().corpus_score(hypotheses, streams).score, result.ratio)

    def _prepare(self, text: str) -> str:
        text = join_subwords(text)
        return clean(text).lower() if self._lowercase else text

    def _check_ids(self, ids: Sequence[int] | NDArray[np.int64], texts: Sequence[str]) -> None:
        if isinstance(texts, str) or len(ids) != len(texts):
            raise InputError(f"expected a list of {len(ids)} hypotheses, not a {type(texts).__name__} of {len(texts)}")
        if len(ids) and not 0 <= np.min(ids) <= np.max(ids) < len(self):
            raise InputError(f"ids must be from 0 to {len(self) - 1}, but run from {np.min(ids)} to {np.max(ids)}")

    def _compute(self, pairs: list[tuple[int, str]]) -> NDArray[np.float64]:
        return self._metric.row_scores([text for _, text in pairs], [self._references[id_] for id_, _ in pairs])

    def _keys(self, pairs: list[tuple[int, str]]) -> list[bytes]:
        """Each key covers all that a score depends on, so a cache from other settings or references is harmless."""
        contexts = [blake2b(json.dumps([self.signature, texts]).encode()).digest() for texts in self._references]
        return [
            blake2b(contexts[id_] + text.encode(errors="surrogatepass"), digest_size=KEY_BYTES).digest()
            for id_, text in pairs
        ]


def read_references(paths: Sequence[FilePath], encoding: str = "utf-8") -> list[list[str]]:
    """One stream for each file."""
    return [list(stream) for stream in zip(*stream_texts(paths, encoding), strict=True)]


def stream_texts(paths: Sequence[FilePath], encoding: str) -> Iterator[tuple[str, ...]]:
    """Yield a line from each of several equally long text files."""
    for path in filter(is_conllu, paths):
        raise InputError(f"{display_name(path)}: this needs text with a segment per line, not CoNLL-U")
    if not paths:
        raise InputError("no file of text was given")
    return cast("Iterator[tuple[str, ...]]", stream_aligned(paths, encoding))
