"""Text or earlier parses in, segments ready to compare out."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Container, Sequence

from labdep_fast.errors import InputError
from labdep_fast.syntax.cache import SegmentCache, TextOrParsed
from labdep_fast.syntax.parser import Parser
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.cleaning import clean

_loading = threading.Lock()


def _renew_lock() -> None:
    """A thread that held the lock at the fork does not exist in the child."""
    global _loading
    _loading = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class SegmentSource:
    """Parses what its cache lacks. The parser is loaded at the first need, which parsed input may never have."""

    def __init__(self, load_parser: Callable[[], Parser], nbest: int, cache_bytes: int, lowercase: bool) -> None:
        self.loaded_parser: Parser | None = None
        self._load_parser = load_parser
        self._nbest = nbest
        self._lowercase = lowercase
        self._cache_bytes = cache_bytes
        # The cache, and whether its parses go without token vectors. Threads read and replace the two as one.
        self._store: tuple[SegmentCache[ParsedSegment], bool] = SegmentCache(cache_bytes), True

    @property
    def parser(self) -> Parser:
        if self.loaded_parser is None:
            with _loading:
                if self.loaded_parser is None:
                    self.loaded_parser = self._load_parser()
        return self.loaded_parser

    def prepare(
        self,
        inputs: Sequence[TextOrParsed],
        encode: bool,
        keep: Container[TextOrParsed] | None = None,
        *,
        trees_only: bool = False,
    ) -> list[ParsedSegment]:
        """One segment per input, with token vectors if `encode`. Given `keep`, only those inputs are cached.

        Text gets its token vectors unasked, but not for as long as every call has wanted `trees_only`.
        """
        if encode and not self.parser.has_encoder:
            raise InputError(f"these features need token vectors, and parser {self.parser.identity} gives none")
        cache, is_bare = self._store
        if is_bare and not trees_only:
            cache, is_bare = self._store = SegmentCache(self._cache_bytes) if self._skips_vectors() else cache, False
        segments, missing = cache.find(inputs)
        if missing:
            texts = [item for item in missing if isinstance(item, str)]
            computed: dict[TextOrParsed, ParsedSegment] = {}
            if texts:
                cleaned = [clean(text).lower() for text in texts] if self._lowercase else list(map(clean, texts))
                parser = self.parser
                options = {"vectors": False} if is_bare and self._skips_vectors() else {}
                parsed = parser.parse(cleaned, self._nbest, **options)
                computed.update(zip(texts, map(ParsedSegment.with_text, parsed, texts), strict=True))
            if len(texts) < len(missing):
                given = [item for item in missing if not isinstance(item, str)]
                ready = [segment.truncated(self._nbest) for segment in given]
                if self._lowercase:
                    ready = list(map(_lower_cased, ready))
                if encode:
                    ready = self.parser.encode(ready)
                for before, after in zip(given, ready, strict=True):
                    (computed if encode and after is not before else segments)[before] = after.with_text(before.text)
            segments.update(computed)
            cache.add(computed, keep)
        return list(map(segments.__getitem__, inputs))

    def _skips_vectors(self) -> bool:
        return self.loaded_parser is not None and hasattr(type(self.loaded_parser), "can_skip_vectors")


def _lower_cased(segment: ParsedSegment) -> ParsedSegment:
    """The same trees over lower-case words."""
    words = [word.lower() for word in segment.words]
    if words == segment.words:
        return segment
    ranks = range(segment.nbest)
    trees = map(segment.heads, ranks), map(segment.relations, ranks), segment.sentence_ends, segment.logprobs
    return ParsedSegment.from_parses(words, segment.lemmas, segment.tags, segment.feats, *trees)
