"""CoNLL-U, as segments with n-best parses for scoring and as plain sentences for training."""

from __future__ import annotations

from collections.abc import Iterator

from labdep_fast._util.files import FilePath
from labdep_fast.syntax.conllu._reader import SegmentReader
from labdep_fast.syntax.conllu._writer import format_segment
from labdep_fast.syntax.conllu.sentences import Multiword, Sentence, Word, read_sentences
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.lines import read_utf8_blocks

__all__ = ["Multiword", "Sentence", "Word", "format_segment", "read_conllu", "read_sentences"]


def read_conllu(path: FilePath, encoding: str = "utf-8", *, words_only: bool = False) -> Iterator[ParsedSegment]:
    """Yield the segments that `# segment` and `# rank` comments mark out, or else one for each sentence.

    `words_only` is for words that are to be parsed afresh: it needs no other column, and makes each word a root.
    """
    reader = SegmentReader(path, words_only)
    for block in read_utf8_blocks(path, encoding):
        yield from reader.feed(block)
    yield from reader.finish()
