"""Reading lines and writing whole files. Every reader and writer in the package goes through here."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, Any

from labdep_fast.errors import InputError

FilePath = str | os.PathLike[str]

DATA_FOLDER = Path(__file__).parent / "data"  # the bundled parsers, models and synonyms

_BLOCK_BYTES = 1 << 16


def display_name(path: FilePath) -> str:
    """How messages refer to a file."""
    return "standard input" if path == "-" else os.fspath(path)


def line_error(path: FilePath, number: int, problem: str) -> InputError:
    return InputError(f"{display_name(path)}, line {number}: {problem}")


def undecodable(path: FilePath, number: int, encoding: str) -> InputError:
    return line_error(path, number, f"not valid {encoding}; name the file's encoding with --encoding")


def has_suffix(path: FilePath, suffix: str) -> bool:
    """Whether the name ends in `suffix`, in any letter case and with or without a further `.gz`."""
    return os.fspath(path).lower().removesuffix(".gz").endswith(suffix)


def read_lines(path: FilePath, encoding: str = "utf-8", *, max_chars: int = sys.maxsize) -> Iterator[str]:
    """Yield the lines of a file, a `.gz` file or standard input ("-"), without their endings or a leading BOM.

    Only LF and CRLF end a line. A line of more than `max_chars` characters is refused before all of it is read.
    """
    return chain.from_iterable(_read_line_blocks(path, encoding, max_chars))


def read_utf8_blocks(path: FilePath, encoding: str = "utf-8") -> Iterator[bytes]:
    """Yield a file as UTF-8 in arbitrary pieces, for compiled readers. UTF-8 input passes through unchecked."""
    if type(_decoder(encoding)) is type(_decoder("utf-8")):
        return _read_blocks(path)
    blocks = _read_line_blocks(path, encoding, sys.maxsize)
    return ("\n".join([*lines, ""]).encode(errors="surrogatepass") for lines in blocks)


def _read_line_blocks(path: FilePath, encoding: str, max_chars: int) -> Iterator[list[str]]:
    decoder = _decoder(encoding)
    lines_read = 0
    unfinished: list[str] = []  # pieces of a line that spans blocks
    unfinished_chars = 0
    for block in chain(_read_blocks(path), [b""]):
        state = decoder.getstate()
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError:
            decoder.setstate(state)
            raise undecodable(path, lines_read + _lines_before_error(decoder, block) + 1, encoding) from None
        if not lines_read and not unfinished_chars:
            text = text.removeprefix("\ufeff")
        unfinished.append(text)
        unfinished_chars += len(text)
        # The one spare character may be the CR of a CRLF.
        if block and "\n" not in text and unfinished_chars - 1 <= max_chars:
            continue
        lines = "".join(unfinished).replace("\r\n", "\n").split("\n")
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
    return gzip.open(path) if _is_gzip(path) else open(path, "rb")


def _is_gzip(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith(".gz")


@contextmanager
def atomic_write(path: FilePath, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that replaces `path` once the block ends without an error. "-" is standard output.

    Mode "w" writes UTF-8 with LF, gzipped if the name ends in `.gz`. Mode "wb" writes the bytes as they are.
    """
    if path == "-":
        yield sys.stdout.buffer if mode == "wb" else sys.stdout
        return
    with _replacing(path) as stream:
        if mode == "wb":
            yield stream
            return
        sink: Any = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0) if _is_gzip(path) else stream
        with io.TextIOWrapper(sink, encoding="utf-8", newline="\n") as text:
            yield text


@contextmanager
def _replacing(path: FilePath) -> Iterator[IO[bytes]]:
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as stream:  # a device or a pipe must be written to, not replaced
            yield stream
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".labdep-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", buffering=0) as file:
            if os.path.exists(target):
                shutil.copymode(target, draft)
            # The caller may close its stream; `file` stays open for the fsync.
            with open(file.fileno(), "wb", closefd=False) as stream:
                yield stream
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename in (None, draft) and error.errno is not None:
            error.filename = os.fspath(path)
        raise
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
