"""Scores kept on disk between rounds of tuning, so that a hypothesis is scored once."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath, atomic_write
from labdep_fast._util.locking import locked
from labdep_fast.errors import InputError

KEY_BYTES = 16

_MAGIC = b"labdep scores\n"
_VERSION = 1
_HEADER = struct.Struct(f"<{len(_MAGIC)}sHI")  # magic, version, CRC-32 of the entries
_ENTRY = np.dtype([("key", f"S{KEY_BYTES}"), ("score", "<f8")])  # sorted by key


def cached_scores(
    path: FilePath, keys: list[bytes], compute: Callable[[list[int]], NDArray[np.float64]]
) -> NDArray[np.float64]:
    """The score of each key. Those that the file lacks come from `compute(their indices)`, and are added to it.

    Any number of processes may share the file.
    """
    stored = _load(path)
    wanted = np.zeros(len(keys), _ENTRY)
    wanted["key"] = keys
    places = np.searchsorted(stored["key"], wanted["key"])
    known = places < len(stored)
    known[known] = stored["key"][places[known]] == wanted["key"][known]
    wanted["score"][known] = stored["score"][places[known]]
    if not known.all():
        with locked(path):
            pass  # an unwritable place is reported before the long part
        wanted["score"][~known] = compute(np.flatnonzero(~known).tolist())
        _add(path, wanted[~known])
    return wanted["score"].copy()


def _add(path: FilePath, new: NDArray[np.void]) -> None:
    with locked(path), atomic_write(path, "wb") as file:
        entries = np.concatenate([_load(path), new])  # read again, for what others have added meanwhile
        content = entries[np.unique(entries["key"], return_index=True)[1]].tobytes()
        file.write(_HEADER.pack(_MAGIC, _VERSION, zlib.crc32(content)))
        file.write(content)


def _load(path: FilePath) -> NDArray[np.void]:
    try:
        content = Path(path).read_bytes()
    except FileNotFoundError:
        content = b""
    if not content:
        return np.empty(0, _ENTRY)
    if len(content) < _HEADER.size or not content.startswith(_MAGIC):
        raise InputError(f"{path} exists and is not a score cache; give --cache another name")
    _, version, checksum = _HEADER.unpack_from(content)
    entries = memoryview(content)[_HEADER.size :]
    if version != _VERSION or len(entries) % _ENTRY.itemsize or zlib.crc32(entries) != checksum:
        raise InputError(f"the score cache {path} is damaged or from another version; delete it")
    return np.frombuffer(entries, _ENTRY)
