"""BLEU and chrF, to stand beside our models. Scores equal sacreBLEU's, with the n-grams counted in compiled code."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast.errors import InputError
from labdep_fast.learning._ngrams import ngram_matches
from labdep_fast.learning.judgements import Floats, number_distinct
from labdep_fast.text.languages import primary_language

BASELINES = ("BLEU", "BLEU+1", "chrF")
CORPUS_CHRF = "corpus-chrF"

Counts = NDArray[np.int64]
Symbols = tuple[NDArray[np.uint32], list[int]]  # all texts end to end, and the length of each

_ADDED = {"BLEU": 0, "BLEU+1": 1}  # to the counts of each order but the first
_WORD_ORDERS, _CHARACTER_ORDERS, _BETA = 4, 6, 2
_PAIRS_AT_ONCE = 10_000

# sacreBLEU's own tokenisers for Japanese and Korean need MeCab, and it has none for the other scripts without spaces.
_TOKENIZERS = {"zh": "zh"} | dict.fromkeys(["ja", "ko", "th", "lo", "km", "my", "bo"], "char")
_HAN = re.compile("[\u3400-\u9fff]")
_BY_CHARACTER = re.compile("[\u3040-\u30ff\uac00-\ud7af\u0e00-\u109f\u1780-\u17ff]")  # kana, Hangul, Thai to Khmer
# 13a takes off a word's brackets, quotation marks and stop, and keeps its hyphens and apostrophes unless after a digit.
_PLAIN_WORD = re.compile(r"""([("]?)((?:[^\W\d_]|['’“”-])+|[^\W_]+)([.,;:!?]?)([)"]?)""")
_SAMPLE_LINES, _SAMPLE_CHARS_PER_LINE = 200, 200


class Baselines:
    """Scores for hypotheses with one reference each. Without `lang`, the references' script picks BLEU's tokeniser."""

    def __init__(self, hypotheses: Sequence[str], references: Sequence[str], lang: str | None = None) -> None:
        self._positions, self._pairs = number_distinct(zip(hypotheses, references, strict=True))
        self.tokenizer = _TOKENIZERS.get(primary_language(lang), "13a") if lang else _tokenizer_for_script(references)

    def scores(self, name: str) -> Floats:
        """A sentence-level score for each hypothesis."""
        if name not in BASELINES:
            raise InputError(f"unknown baseline {name!r}: choose from {', '.join(BASELINES)}")
        if name == "chrF":
            return chrf_of_counts(self.chrf_counts)
        return _sentence_bleu(*self._word_matches, _ADDED[name])[self._positions]

    @cached_property
    def chrf_counts(self) -> Counts:
        """[hypotheses, 18]: for each order, the n-grams of the hypothesis, of the reference, and of both."""
        lengths, matches = self._matches(_characters, _CHARACTER_ORDERS)
        hypothesis, reference = (_ngram_totals(side, _CHARACTER_ORDERS) for side in lengths.T)
        counts = np.stack([hypothesis * (reference > 0), reference, matches], axis=2)
        return counts.reshape(-1, 3 * _CHARACTER_ORDERS)[self._positions]

    @cached_property
    def _word_matches(self) -> tuple[Counts, Counts]:
        return self._matches(_word_numberer(self.tokenizer), _WORD_ORDERS)

    def _matches(self, to_symbols: Callable[[list[str]], Symbols], orders: int) -> tuple[Counts, Counts]:
        """For each distinct pair, the lengths of its two sides and its matches of each order."""
        lengths, matches = (np.empty((len(self._pairs), width), dtype=np.int64) for width in (2, orders))
        for start in range(0, len(self._pairs), _PAIRS_AT_ONCE):
            chunk = slice(start, start + _PAIRS_AT_ONCE)
            sides, texts = number_distinct(chain.from_iterable(self._pairs[chunk]))
            symbols, sizes = to_symbols(texts)
            bounds = np.cumsum([0, *sizes], dtype=np.int64)
            lengths[chunk] = np.diff(bounds)[sides].reshape(-1, 2)
            spans = np.stack([bounds[sides], bounds[sides + 1]], axis=1).reshape(-1, 4)
            matches[chunk] = ngram_matches(symbols, spans, orders)
        return lengths, matches


def baseline_scores(name: str, hypotheses: Sequence[str], references: Sequence[str], lang: str | None = None) -> Floats:
    """One of BASELINES for each hypothesis."""
    return Baselines(hypotheses, references, lang).scores(name)


def chrf_of_counts(counts: NDArray[np.number]) -> Floats:
    """From [..., 18] to [...]. The counts are one segment's, or their sum over a corpus."""
    hypothesis, reference, matches = (counts[..., side::3] for side in range(3))
    orders = np.maximum(np.count_nonzero((hypothesis > 0) & (reference > 0), axis=-1), 1)
    precision, recall = ((matches / np.maximum(side, 1)).sum(axis=-1) / orders for side in (hypothesis, reference))
    denominator = _BETA**2 * precision + recall
    return 100 * ((1 + _BETA**2) * precision * recall / np.where(denominator > 0, denominator, 1))


def _sentence_bleu(lengths: Counts, matches: Counts, added: int) -> Floats:
    """Sums, logarithms and powers are Python's, since NumPy's differ from sacreBLEU's in their last bits."""
    smoothing = added * (np.arange(_WORD_ORDERS) > 0)
    rows = (matches + smoothing).all(axis=1)
    own, wanted = lengths[rows].T
    precisions = 100.0 * (matches[rows] + smoothing) / (_ngram_totals(own, _WORD_ORDERS) + smoothing)
    means = (sum(map(math.log, row)) / _WORD_ORDERS for row in precisions.tolist())
    brevity = np.minimum(0, 1 - wanted / own).tolist()
    scores = np.zeros(len(lengths))
    scores[rows] = np.multiply(list(map(math.exp, brevity)), list(map(math.exp, means)))
    return scores


def _ngram_totals(lengths: Counts, orders: int) -> Counts:
    return np.maximum(lengths[:, None] - np.arange(orders), 0)


def _characters(texts: list[str]) -> Symbols:
    joined = ["".join(text.split()) for text in texts]
    return np.frombuffer("".join(joined).encode("utf-32-le", "surrogatepass"), dtype="<u4"), list(map(len, joined))


def _word_numberer(tokenizer: str) -> Callable[[list[str]], Symbols]:
    from sacrebleu.metrics import BLEU

    tokenize: Any = BLEU(tokenize=tokenizer).tokenizer
    numbers: dict[str, int] = {}

    @cache
    def numbered(text: str) -> list[int]:
        plain = _PLAIN_WORD.fullmatch(text) if tokenizer == "13a" else None
        tokens = filter(None, plain.groups()) if plain else tokenize(text).split()
        return [numbers.setdefault(token, len(numbers)) for token in tokens]

    def pieces(text: str) -> Iterator[list[int]]:
        # Only a hyphen before a line break makes 13a look across white space, so most words are tokenised once.
        return map(numbered, text.split() if tokenizer == "13a" and "\n" not in text else [text.rstrip()])

    def to_symbols(texts: list[str]) -> Symbols:
        words = [list(chain.from_iterable(pieces(text))) for text in texts]
        return np.fromiter(chain.from_iterable(words), dtype=np.uint32), list(map(len, words))

    return to_symbols


def _tokenizer_for_script(references: Sequence[str]) -> str:
    lines = references[:: len(references) // _SAMPLE_LINES + 1]
    sample = "".join(line[:_SAMPLE_CHARS_PER_LINE] for line in lines)
    han, others = len(_HAN.findall(sample)), len(_BY_CHARACTER.findall(sample))
    # One such character stands for about three letters. Japanese has more than one kana to every ten Han characters.
    if 4 * (han + others) <= sum(map(str.isalpha, sample)):
        return "13a"
    return "char" if 10 * others > han else "zh"
