"""CoNLL-U, as segments with n-best parses for scoring and as plain sentences for training."""

from __future__ import annotations

from collections.abc import Iterator

from labdep_fast._util.files import FilePath
from labdep_fast.syntax.conllu._writer import format_segment
from labdep_fast.syntax.conllu.grouping import choose_groupings, possible_groupings, read_grouped
from labdep_fast.syntax.conllu.sentences import Multiword, Sentence, Word, read_sentences
from labdep_fast.syntax.segment import ParsedSegment

__all__ = ["Multiword", "Sentence", "Word", "format_segment", "read_conllu", "read_sentences"]


def read_conllu(
    path: FilePath, encoding: str = "utf-8", *, words_only: bool = False, treebank: bool = False
) -> Iterator[ParsedSegment]:
    """Yield the segments that `# segment` or `# newpar` comments mark out, or else one for each sentence.

    `words_only` is for words that are to be parsed afresh: it needs no other column, and makes each word a root.
    In a `treebank`, only the numbers that `parse` writes join sentences.
    """
    if treebank and "sentences" in possible_groupings(path, encoding):
        yield from read_grouped(path, encoding, "sentences", words_only)
    else:
        yield from read_grouped(path, encoding, choose_groupings([path], encoding)[0], words_only)
