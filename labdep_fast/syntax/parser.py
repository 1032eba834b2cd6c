"""What the metric needs from a parser."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from labdep_fast.syntax.segment import ParsedSegment


class Parser(Protocol):
    """Each call works on the caller's thread, and no segment's result depends on the others in the call."""

    lang: str
    identity: str  # name and content hash, as in "builtin-en@1a2b3c4d"
    has_encoder: bool  # whether `encode` can give token vectors

    def parse(self, texts: Sequence[str], nbest: int) -> list[ParsedSegment]:
        """Parse cleaned lines of text. A parser with an encoder attaches its token vectors."""

    def reparse(self, segments: Sequence[ParsedSegment], nbest: int) -> list[ParsedSegment]:
        """Keep the words and sentence breaks, and parse them afresh."""

    def encode(self, segments: Sequence[ParsedSegment]) -> list[ParsedSegment]:
        """Return the same parses with this parser's token vectors, computed from the words unless already there."""
