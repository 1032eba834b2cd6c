"""Text or earlier parses in, segments ready to compare out."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from labdep_fast._util.parallel import chunked, map_in_threads
from labdep_fast._util.progress import progress_bar
from labdep_fast.errors import InputError
from labdep_fast.syntax.cache import SegmentCache, TextOrParsed
from labdep_fast.syntax.parser import Parser
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.cleaning import clean

Item = TypeVar("Item")

# Enough work to hide the cost of a native call, and little enough for Ctrl-C not to wait.
_CHUNK_ITEMS = 256
_CHUNK_CHARS = 32_000

_loading = threading.Lock()


def _renew_lock() -> None:
    """A thread that held the lock at the fork does not exist in the child."""
    global _loading
    _loading = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class SegmentSource:
    """Parses what its cache lacks. The parser is loaded at the first need, which parsed input may never have."""

    def __init__(self, load_parser: Callable[[], Parser], nbest: int, cache_bytes: int) -> None:
        self.loaded_parser: Parser | None = None
        self._load_parser = load_parser
        self._nbest = nbest
        self._cache = SegmentCache(cache_bytes)

    @property
    def parser(self) -> Parser:
        if self.loaded_parser is None:
            with _loading:
                if self.loaded_parser is None:
                    self.loaded_parser = self._load_parser()
        return self.loaded_parser

    def chunks(self, items: Iterable[Item], size: Callable[[Any], int] = len) -> Iterator[list[Item]]:
        """Split segments, or rows of them, into what one thread takes at a time. A slow parser asks for less."""
        most = getattr(self.loaded_parser, "segments_per_call", _CHUNK_ITEMS)
        return chunked(items, size, most=most, budget=_CHUNK_CHARS)

    def prepare(
        self, inputs: Sequence[TextOrParsed], encode: bool, keep: Container[TextOrParsed] | None = None
    ) -> list[ParsedSegment]:
        """One segment per input, with token vectors if `encode`. Given `keep`, only those inputs are cached."""
        if encode and not self.parser.has_encoder:
            raise InputError(f"these features need token vectors, and parser {self.parser.identity} gives none")
        segments, missing = self._cache.find(inputs)
        if missing:
            texts = [item for item in missing if isinstance(item, str)]
            computed: dict[TextOrParsed, ParsedSegment] = {}
            if texts:
                parsed = self.parser.parse(list(map(clean, texts)), self._nbest)
                computed.update(zip(texts, map(ParsedSegment.with_text, parsed, texts), strict=True))
            if len(texts) < len(missing):
                given = [item for item in missing if not isinstance(item, str)]
                ready = [segment.truncated(self._nbest) for segment in given]
                if encode:
                    ready = self.parser.encode(ready)
                for before, after in zip(given, ready, strict=True):
                    (computed if encode and after is not before else segments)[before] = after.with_text(before.text)
            segments.update(computed)
            self._cache.add(computed if keep is None else {key: computed[key] for key in computed if key in keep})
        return list(map(segments.__getitem__, inputs))

    def prepare_all(
        self, inputs: Sequence[TextOrParsed], encode: bool, jobs: int, *, cache: bool = True, progress: bool = False
    ) -> list[ParsedSegment]:
        """`prepare` for any number of inputs, in chunks on `jobs` threads."""
        distinct = dict.fromkeys(inputs)
        prepare = functools.partial(self.prepare, encode=encode, keep=None if cache else ())
        prepared: list[ParsedSegment] = []
        with progress_bar(len(distinct), progress) as bar:
            for segments in map_in_threads(prepare, self.chunks(distinct), jobs):
                prepared += segments
                bar.update(len(segments))
        return list(map(dict(zip(distinct, prepared, strict=True)).__getitem__, inputs))
