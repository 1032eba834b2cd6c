"""Reading the lines of a file. Every reader of text in the package goes through here."""

from __future__ import annotations

import codecs
import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import Any

from labdep_fast._util.files import FilePath, display_name, has_suffix, is_gzip
from labdep_fast.errors import InputError

MAX_RECORD_CHARS = 16_000_000  # a line that holds several segments, such as a table's row

_BLOCK_BYTES = 1 << 16


def line_error(path: FilePath, number: int, problem: str) -> InputError:
    return InputError(f"{display_name(path)}, line {number}: {problem}")


def undecodable(path: FilePath, number: int, encoding: str) -> InputError:
    cure = "name the file's encoding with --encoding"
    if any(has_suffix(path, suffix) for suffix in (".xlsx", ".xls", ".ods", ".docx", ".parquet", ".arrow")):
        cure = "save or export the file as CSV or plain text"
    elif any(has_suffix(path, suffix) for suffix in (".zip", ".xz", ".bz2", ".zst")):
        cure = "unpack the file first: only *.gz is read as it is"
    return line_error(path, number, f"not valid {encoding}; {cure}")


def read_lines(path: FilePath, encoding: str = "utf-8", *, max_chars: int = MAX_RECORD_CHARS) -> Iterator[str]:
    """Yield the lines of a file, a `.gz` file or standard input ("-"), without their endings or a leading BOM.

    LF and CRLF end a line, and so does CR in a file that has no LF. A line of more than `max_chars` characters is
    refused before all of it is read.
    """
    return chain.from_iterable(_split_lines(path, _read_blocks(path), encoding, max_chars))


def read_utf8_blocks(path: FilePath, encoding: str = "utf-8") -> Iterator[bytes]:
    """Yield a file as UTF-8 in arbitrary pieces, for compiled readers. UTF-8 input passes through unchecked."""
    blocks = _read_blocks(path)
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    if type(_decoder(encoding)) is type(_decoder("utf-8")) and (b"\n" in first or b"\r" not in first):
        return blocks
    line_blocks = _split_lines(path, blocks, encoding, MAX_RECORD_CHARS)
    return ("\n".join([*lines, ""]).encode(errors="surrogatepass") for lines in line_blocks)


def _split_lines(path: FilePath, blocks: Iterator[bytes], encoding: str, max_chars: int) -> Iterator[list[str]]:
    decoder = _decoder(encoding)
    lines_read = 0
    unfinished: list[str] = []  # pieces of a line that spans blocks
    unfinished_chars = 0
    ends_in_cr = False
    for block in chain(filter(None, blocks), [b""]):
        state = decoder.getstate()
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError:
            decoder.setstate(state)
            raise undecodable(path, lines_read + _lines_before_error(decoder, block) + 1, encoding) from None
        if not lines_read and not unfinished_chars:
            text = text.removeprefix("\ufeff")
        if ends_in_cr:
            text = text.replace("\r", "\n")
        unfinished.append(text)
        unfinished_chars += len(text)
        # The one spare character may be the CR of a CRLF.
        if block and "\n" not in text and unfinished_chars - 1 <= max_chars:
            continue
        text = "".join(unfinished)
        if not lines_read and "\n" not in text and "\r" in text[:-1]:
            ends_in_cr, text = True, text.replace("\r", "\n")
        lines = text.replace("\r\n", "\n").split("\n")
        if not lines[-1] or (block and len(lines[-1]) - 1 <= max_chars):
            unfinished = [lines.pop()]
            unfinished_chars = len(unfinished[0])
        if max(map(len, lines), default=0) > max_chars:
            number = next(n for n, line in enumerate(lines, lines_read + 1) if len(line) > max_chars)
            raise line_error(path, number, f"longer than the limit of {max_chars:,} characters")
        lines_read += len(lines)
        yield lines


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # also refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {encoding!r}; examples are utf-8, utf-16 and cp1252") from None
    return codecs.getincrementaldecoder(encoding)()


def _lines_before_error(decoder: codecs.IncrementalDecoder, block: bytes) -> int:
    lines = 0
    for index in range(len(block)):
        try:
            lines += decoder.decode(block[index : index + 1]).count("\n")
        except UnicodeError:
            break
    return lines


def _read_blocks(path: FilePath) -> Iterator[bytes]:
    try:
        with _open_bytes(path) as stream:
            # read1 returns what a pipe holds now, so a slow writer's lines are not held back.
            while block := stream.read1(_BLOCK_BYTES):
                yield block
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {display_name(path)}: {getattr(error, 'strerror', None) or error}") from None


def _open_bytes(path: FilePath) -> AbstractContextManager[Any]:
    if path == "-":
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if is_gzip(path) else open(path, "rb")
