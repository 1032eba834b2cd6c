"""The file that holds an encoder: a line that names the format, a line of JSON, then arrays. No pickle.

Each array starts at a multiple of 64 bytes and is used where it lies, so opening the bundled file reads almost nothing.
"""

from __future__ import annotations

import json
import math
import mmap
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath, atomic_write
from labdep_fast.errors import InputError

MAGIC = b"labdep-encoder "
_VERSION = 1
_ALIGNMENT = 64
_LONGEST_HEADER = 1 << 28  # a kernel model's support vectors are in it
_TYPES = ("|u1", "|i1", "<u4", "<f4")


@dataclass(frozen=True)
class EncoderFile:
    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def save(self, path: FilePath) -> None:
        blocks, places, size = [], {}, 0
        for name, array in sorted(self.arrays.items()):
            places[name] = {"type": array.dtype.str, "shape": array.shape, "start": size}
            blocks.append(array.tobytes() + bytes(-array.nbytes % _ALIGNMENT))
            size += len(blocks[-1])
        header = json.dumps({**self.header, "arrays": places}).encode()
        first_line = len(_first_line(0))
        content = b"".join([header, b" " * (-(first_line + len(header) + 1) % _ALIGNMENT), b"\n", *blocks])
        with atomic_write(path, "wb") as file:
            file.write(_first_line(zlib.crc32(content)))
            file.write(content)

    @classmethod
    def load(cls, path: FilePath, *, bundled: bool = False) -> EncoderFile:
        """A user's file is read and checked whole. The installer has checked the bundled one, which is only mapped."""
        with open(path, "rb") as file:
            try:
                version, checksum = file.readline(100).removeprefix(MAGIC).split()
                if int(version) <= _VERSION:
                    return cls._read(file, None if bundled else int(checksum, 16))
            except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
                raise damaged(path, error) from None
        raise InputError(f"{path}: encoder format {int(version)} is newer than this program's: upgrade labdep_fast")

    @classmethod
    def _read(cls, file: Any, checksum: int | None) -> EncoderFile:
        line = file.readline(_LONGEST_HEADER)
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        content = np.frombuffer(mapped, np.uint8, offset=file.tell())
        if checksum is not None:
            content = aligned_copy(content)  # the file may be overwritten while it is in use
            if zlib.crc32(content.data, zlib.crc32(line)) != checksum:
                raise ValueError("its checksum does not match")
        header, arrays = json.loads(line), {}
        for name, place in header.pop("arrays").items():
            if place["type"] not in _TYPES or place["start"] % _ALIGNMENT:
                raise ValueError(f"array {name} has the wrong type or place")
            array = np.frombuffer(content, place["type"], math.prod(place["shape"]), place["start"])
            if checksum is not None and array.dtype.kind == "f" and not np.isfinite(array).all():
                raise ValueError(f"array {name} is not finite")
            arrays[name] = array.reshape(place["shape"])
        return cls(header, arrays)


def aligned_copy(content: NDArray[np.uint8]) -> NDArray[np.uint8]:
    room = np.empty(len(content) + _ALIGNMENT, np.uint8)
    copy = room[-room.ctypes.data % _ALIGNMENT :][: len(content)]
    copy[:] = content
    return copy


def damaged(path: FilePath, cause: object) -> InputError:
    return InputError(f"{path}: the model file is damaged ({cause})")


def _first_line(checksum: int) -> bytes:
    return MAGIC + b"%d %08x\n" % (_VERSION, checksum)
