"""Stanza's tokeniser, tagger, lemmatiser and parser scores, with our decoder for the n-best list.

Each segment goes through Stanza alone and on one thread. In a batch, padding enters its arc softmax and the
rounding of its matrix products changes, and either would let a segment's score depend on its neighbours.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import pairwise
from threading import Lock

import numpy as np

from labdep_fast.errors import InputError
from labdep_fast.syntax.decoding import MAX_SENTENCE_WORDS, ScoredSentence, decode
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.syntax.stanza_models import load_pipeline, pipeline_digest

# isort: split
# These come after stanza_models, which explains a missing extra.
import stanza
import torch
from stanza.models.common.vocab import VOCAB_PREFIX_SIZE
from stanza.models.depparse.data import DataLoader
from stanza.models.depparse.trainer import unpack_batch
from stanza.pipeline.tokenize_processor import TOKEN_TOO_LONG_REPLACEMENT

# The models see this much of a word. They pad a sentence's words to the longest, so one huge word would be slow.
_MAX_WORD_CHARS = 100


class StanzaParser:
    """`source` is a ready pipeline, a folder of Stanza models, or None for the models that Stanza fetches."""

    has_encoder = False
    segments_per_call = 1  # more would be no faster, and would keep a worker from noticing Ctrl-C

    def __init__(self, lang: str, source: stanza.Pipeline | str | os.PathLike[str] | None = None) -> None:
        self._pipeline = load_pipeline(lang, source)
        code = self._pipeline.lang
        self.lang: str = "zh-hans" if code == "zh" else code  # Stanza's own alias
        self.identity = f"stanza-{code}@{pipeline_digest(self._pipeline)}"
        # As `lemma_store_results=False`, for a caller's own pipeline too: the lemmatiser's cache races under threads.
        self._pipeline.processors["lemma"].store_results = False
        self._depparse = self._pipeline.processors["depparse"]
        self._depparse.trainer.model.eval()
        labels = self._depparse.vocab["deprel"]
        self._relations = labels.unmap(range(VOCAB_PREFIX_SIZE, len(labels)))
        self._torch_threads = torch.get_num_threads()
        # A transformer is shared by the processors, which switch its adapters as they run.
        shares_transformer = any(processor.config.get("bert_model") for processor in self._pipeline.loaded_processors)
        self._turn = Lock() if shares_transformer else nullcontext()

    def parse(self, texts: Sequence[str], nbest: int) -> list[ParsedSegment]:
        with self._running():
            return [self._parse_words(self._tokenize(text), nbest) for text in texts]

    def reparse(self, segments: Sequence[ParsedSegment], nbest: int) -> list[ParsedSegment]:
        with self._running():
            return [self._parse_words(_sentences(segment), nbest) for segment in segments]

    def encode(self, segments: Sequence[ParsedSegment]) -> list[ParsedSegment]:
        raise InputError("Stanza gives no token vectors; use a model that needs none, such as -m lfg-f")

    @contextmanager
    def _running(self) -> Iterator[None]:
        with self._turn, torch.no_grad():
            # Asking first makes PyTorch set up this thread, which would otherwise undo the limit.
            torch.get_num_threads()
            torch.set_num_threads(1)
            try:
                yield
            finally:
                torch.set_num_threads(self._torch_threads)

    def _tokenize(self, text: str) -> list[list[str]]:
        if not text.strip():
            return []

        def form(word: stanza.models.common.doc.Word) -> str:
            token = word.parent
            return text[token.start_char : token.end_char] if word.text == TOKEN_TOO_LONG_REPLACEMENT else word.text

        document = self._pipeline(text, processors="tokenize")
        return [[form(word) for word in sentence.words] for sentence in document.sentences]

    def _parse_words(self, sentences: list[list[str]], nbest: int) -> ParsedSegment:
        pieces = [piece for words in sentences for piece in _pieces(words)]
        if not pieces:
            return ParsedSegment()
        # Stanza chooses the tree and then the labels; `heads_first` makes our best parse the same.
        return decode(self._score(pieces), self._relations, nbest, heads_first=True)

    def _score(self, sentences: list[list[str]]) -> Iterator[ScoredSentence]:
        rows = [[{"id": at, "text": form[:_MAX_WORD_CHARS]} for at, form in enumerate(forms, 1)] for forms in sentences]
        document = self._pipeline(stanza.Document(rows), processors="pos,lemma")
        depparse, model = self._depparse, self._depparse.trainer.model
        # A batch size of one word gives each sentence a batch of its own, in order.
        batches = DataLoader(document, 1, depparse.config, depparse.pretrain, vocab=depparse.vocab, evaluation=True)
        if len(batches) != len(sentences):
            raise InputError("a sentence is too long for the transformer in this Stanza pipeline")
        for index, (forms, sentence) in enumerate(zip(sentences, document.sentences, strict=True)):
            inputs, _, *lengths_and_text = unpack_batch(batches[index], model.get_device())
            _, ([head_scores], _, [label_scores]) = model(*inputs, *lengths_and_text)
            if depparse.config.get("reversed"):
                order = np.r_[0, len(forms) : 0 : -1]
                head_scores, label_scores = head_scores[order][:, order], label_scores[order][:, order]
            words = sentence.words
            lemmas = [
                word.lemma if word.lemma and word.text == form else form
                for word, form in zip(words, forms, strict=True)
            ]
            tags, feats = [word.upos or "X" for word in words], [word.feats or "_" for word in words]
            yield ScoredSentence(forms, lemmas, tags, feats, head_scores[1:], label_scores[1:])


def _sentences(segment: ParsedSegment) -> list[list[str]]:
    words = segment.words
    return [words[start:end] for start, end in pairwise([0, *segment.sentence_ends])]


def _pieces(words: list[str]) -> list[list[str]]:
    """Cut a sentence into the fewest equal pieces that the decoder takes."""
    count = -(-len(words) // MAX_SENTENCE_WORDS)
    return [words[len(words) * piece // count : len(words) * (piece + 1) // count] for piece in range(count)]
