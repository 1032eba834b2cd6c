"""File names, and writing whole files. Every writer in the package goes through here."""

from __future__ import annotations

import gzip
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from labdep_fast._util.termination import unwinding_on_termination

FilePath = str | os.PathLike[str]

DATA_FOLDER = Path(__file__).parent.parent / "data"  # the bundled parsers, models and synonyms

_MOST_LINKS = 40  # as many as Linux follows


def display_name(path: FilePath) -> str:
    """How messages and reports refer to a file. Bytes of its name that are not UTF-8 are spelled out."""
    return "standard input" if path == "-" else os.fsencode(path).decode(errors="backslashreplace")


def has_suffix(path: FilePath, suffix: str) -> bool:
    """Whether the name ends in `suffix`, in any letter case and with or without a further `.gz`."""
    return os.fspath(path).lower().removesuffix(".gz").endswith(suffix)


def is_gzip(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def descriptor_of(path: FilePath) -> int | None:
    """The open file of this process that a path such as /dev/stdout or /dev/fd/3 stands for."""
    folders = {"/dev/fd", os.path.realpath("/dev/fd")}
    path = os.fspath(path)
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) in folders:
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextmanager
def atomic_write(path: FilePath, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that replaces `path` once the block ends without an error. "-" is standard output.

    Mode "w" writes UTF-8 with LF, gzipped if the name ends in `.gz`. Mode "wb" writes the bytes as they are.
    """
    if path == "-":
        yield sys.stdout.buffer if mode == "wb" else sys.stdout
        return
    with unwinding_on_termination(), _open_in_place(path) or _replacing(path) as stream:
        if mode == "wb":
            yield stream
            return
        sink: Any = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0) if is_gzip(path) else stream
        with io.TextIOWrapper(sink, encoding="utf-8", errors="backslashreplace", newline="\n") as text:
            yield text


def _open_in_place(path: FilePath) -> IO[bytes] | None:
    """A device, a pipe or a file that the shell has opened must be written to, not replaced."""
    if (descriptor := descriptor_of(path)) is not None:
        return open(descriptor, "wb", closefd=False)  # opening the path again would lose the shell's `>>`
    return open(path, "wb") if os.path.exists(path) and not os.path.isfile(path) else None


@contextmanager
def _replacing(path: FilePath) -> Iterator[IO[bytes]]:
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
