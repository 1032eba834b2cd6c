"""Files of segments, whether text or CoNLL-U, alone or side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from labdep_fast._util.files import FilePath, display_name, has_suffix
from labdep_fast.errors import InputError
from labdep_fast.text.aligned import common_length, measure, zip_files
from labdep_fast.text.inputs import Inputs, distinct_names
from labdep_fast.text.line_files import SegmentFile, can_reread, open_line_file

if TYPE_CHECKING:
    from labdep_fast.syntax.segment import ParsedSegment
    from labdep_fast.text.sgml import Role


class _Request(NamedTuple):
    path: FilePath
    role: Role = "hypothesis"
    columns: int | None = 1  # between tabs; None for as many as the file shows
    runaways: bool = False


def is_conllu(path: FilePath) -> bool:
    return has_suffix(path, ".conllu") or has_suffix(path, ".conll")


def read_inputs(
    systems: Sequence[FilePath],
    references: Sequence[FilePath],
    encoding: str = "utf-8",
    *,
    source: FilePath | None = None,
    references_per_line: int = 1,
    plain_text: bool = False,
) -> Inputs:
    """Open systems' files beside their references. Standard input ("-") may hold several systems between tabs."""
    requests = [_Request(path, "reference", references_per_line) for path in references]
    requests += [_Request(path, "hypothesis", None if path == "-" else 1) for path in systems]
    requests += [] if source is None else [_Request(source, "source")]
    files, count = _open_files(requests, encoding, plain_text)
    reference_files, system_files = files[: len(references)], files[len(references) :][: len(systems)]
    source_files = [] if source is None else [_single(files[-1])]
    return Inputs(
        distinct_names([name for file in system_files for name in file.names]),
        sum(len(file.names) for file in reference_files),
        source is not None,
        zip_files(system_files + reference_files + source_files),
        count,
    )


def stream_aligned(
    paths: Sequence[FilePath],
    encoding: str = "utf-8",
    *,
    plain_text: bool = False,
    role: Role = "hypothesis",
    runaways: bool = False,
) -> Iterator[tuple[str | ParsedSegment, ...]]:
    """Yield one segment from each file at a time. Files of unequal length, or with no segments, are an error.

    `role` says which texts to take from an XML file that has several kinds. `runaways` is `open_line_file`'s.
    """
    files, _ = _open_files(
        [_Request(path, role, runaways=runaways) for path in paths], encoding, plain_text, count=False
    )
    yield from zip_files(files if role == "reference" else list(map(_single, files)))


def stream_segments(
    path: FilePath, encoding: str = "utf-8", *, plain_text: bool = False, role: Role = "hypothesis"
) -> Iterator[str | ParsedSegment]:
    """Yield the parsed segments of a file named `*.conllu`, the `seg` elements of SGML or XML, or else the lines."""
    [file], _ = _open_files([_Request(path, role)], encoding, plain_text, count=False)
    for (segment,) in _single(file).rows:
        yield segment


def read_segments(
    path: FilePath, encoding: str = "utf-8", *, plain_text: bool = False, role: Role = "hypothesis"
) -> list[str | ParsedSegment]:
    """A file's segments, as a list that any method of Metric accepts.

    A file in a layout such as JSON Lines or SRT is refused, unless `plain_text` says that its lines are the text.
    From an XML file with several sides, `role` takes the "reference", the "hypothesis" or the "source".
    """
    return list(stream_segments(path, encoding, plain_text=plain_text, role=role))


def count_lines(paths: Sequence[FilePath], encoding: str = "utf-8", *, plain_text: bool = False) -> int | None:
    """Check the files that are quick to read twice, and return their common length, or None if there are none."""
    return _count([_Request(path) for path in paths], encoding, plain_text)


def _count(requests: Sequence[_Request], encoding: str, plain_text: bool) -> int | None:
    """A bad last line or an unequal count is then reported before an hour of work instead of after it."""
    quick = [request for request in requests if can_reread(request.path) and not is_conllu(request.path)]
    files = _open_texts(quick, encoding, plain_text)
    return common_length([file.path for file in files], [measure(file.rows) for file in files]) if files else None


def _open_files(
    requests: Sequence[_Request], encoding: str, plain_text: bool, *, count: bool = True
) -> tuple[list[SegmentFile], int | None]:
    if sum(request.path == "-" for request in requests) > 1:
        raise InputError("standard input can stand for only one file")
    lines = _count(requests, encoding, plain_text) if count else None
    texts = _open_texts([request for request in requests if not is_conllu(request.path)], encoding, plain_text)
    parsed = _open_parsed([request.path for request in requests if is_conllu(request.path)], encoding, texts, lines)
    return [(parsed if is_conllu(request.path) else texts).pop(0) for request in requests], lines


def _open_texts(requests: Sequence[_Request], encoding: str, plain_text: bool) -> list[SegmentFile]:
    """The first file whose segments have ids sets the order for the others that do."""
    files, order = [], None
    for path, role, columns, runaways in requests:
        files.append(
            open_line_file(
                path, encoding, role=role, columns=columns, plain_text=plain_text, order=order, runaways=runaways
            )
        )
        order = order or files[-1].ids
    return files


def _open_parsed(
    paths: Sequence[FilePath], encoding: str, texts: list[SegmentFile], lines: int | None
) -> list[SegmentFile]:
    if not paths:
        return []
    from labdep_fast.syntax.conllu.grouping import choose_groupings, read_grouped

    def count_text() -> int | None:
        if lines is not None or not texts:
            return lines
        texts[0].rows = iter(held := list(texts[0].rows))  # it may be a pipe
        return len(held)

    return [
        SegmentFile(path, [display_name(path)], zip(read_grouped(path, encoding, grouping, words_only=False)))
        for path, grouping in zip(paths, choose_groupings(paths, encoding, count_text), strict=True)
    ]


def _single(file: SegmentFile) -> SegmentFile:
    if len(file.names) > 1:
        raise InputError(f"{display_name(file.path)} holds {len(file.names)} versions of the text, and this takes one")
    return file
