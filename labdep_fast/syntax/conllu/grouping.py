"""Which sentences of a CoNLL-U file make one segment.

`parse` numbers its segments. Other tools mark paragraphs, which are the lines of their input or else mean something
of their own, and may use `# segment` for anything. The files beside it settle which, by their length.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Literal

from labdep_fast._util.files import FilePath
from labdep_fast.syntax.conllu._reader import SegmentReader
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.line_files import can_reread
from labdep_fast.text.lines import MAX_RECORD_CHARS, read_lines, read_utf8_blocks

# numbers: `# segment = N` from 1, without gaps. labels: a run of sentences with the same `# segment`.
Grouping = Literal["numbers", "labels", "paragraphs", "sentences"]


def read_grouped(path: FilePath, encoding: str, grouping: Grouping, words_only: bool) -> Iterator[ParsedSegment]:
    reader = SegmentReader(path, words_only, grouping)
    for block in read_utf8_blocks(path, encoding):
        yield from reader.feed(block)
    yield from reader.finish()


def choose_groupings(
    paths: Sequence[FilePath], encoding: str, count_text: Callable[[], int | None] = lambda: None
) -> list[Grouping]:
    """A grouping for each file, to make them as long as each other and as any text that stands beside them."""
    choices = [possible_groupings(path, encoding) for path in paths]
    if all(len(groupings) == 1 for groupings in choices):
        return [groupings[0] for groupings in choices]
    wanted = count_text()
    counts = [
        {grouping: sum(1 for _ in read_grouped(path, encoding, grouping, True)) for grouping in groupings}
        if can_reread(path) and (len(groupings) > 1 or wanted is None)
        else {groupings[0]: 0}
        for path, groupings in zip(paths, choices, strict=True)
    ]
    if wanted is None:
        wanted = next((sum(file.values()) for file in counts if len(file) == 1), None)
    if wanted is None:
        # One mark at the top, as UDPipe writes for sentences on lines of their own, groups nothing.
        counts = [{name: n for name, n in file.items() if n > 1 or name == "sentences"} for file in counts]
        lengths = list(counts[0].values())
        wanted = next((n for n in lengths if all(n in file.values() for file in counts)), lengths[0])
    return [min(file, key=lambda grouping: abs(file[grouping] - wanted)) for file in counts]


def possible_groupings(path: FilePath, encoding: str) -> list[Grouping]:
    """Those that the comments on the first sentence allow, with the likeliest first."""
    if not can_reread(path):
        return ["numbers"]
    lines = (line.strip() for line in read_lines(path, encoding, max_chars=MAX_RECORD_CHARS))
    comments = (line[1:].lower().partition("=") for line in takewhile(lambda line: line[:1] in ("#", ""), lines))
    values = {
        key.strip(): value.strip()
        for key, _, value in comments
        if key.strip() in ("segment", "rank", "newpar", "newpar id")
    }
    is_number = values.get("segment", "").isdecimal()
    if is_number and "rank" in values:
        return ["numbers"]
    groupings: list[Grouping] = ["labels"] if is_number else []
    if "newpar" in values or "newpar id" in values:
        groupings.append("paragraphs")
    groupings.append("sentences")
    return [*groupings, "labels"] if "segment" in values and not is_number else groupings
