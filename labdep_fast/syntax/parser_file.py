"""The file that holds a built-in parser: a zip of settings, an ONNX network, tables and arrays. No pickle."""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath, atomic_write
from labdep_fast.errors import InputError
from labdep_fast.syntax.lexicon import Lexicon

FORMAT = "labdep-parser"
VERSION = 1
_SETTINGS = "parser.json"
_LARGEST = 1 << 30


def damaged(path: FilePath, cause: object) -> InputError:
    return InputError(f"{path} is damaged, or is not a parser from `labdep train-parser`: {cause}")


@dataclass
class ParserFile:
    settings: dict[str, Any]
    tables: dict[str, bytes]  # the network among them
    arrays: dict[str, NDArray[Any]]

    def save(self, path: FilePath) -> None:
        members = dict(self.tables)
        for name, array in self.arrays.items():
            np.save(buffer := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
        settings = {key: value for key, value in self.settings.items() if key != "digest"}
        settings |= {"format": FORMAT, "version": VERSION}
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
        for name in sorted(members):
            digest.update(members[name])
        members[_SETTINGS] = json.dumps({**settings, "digest": digest.hexdigest()[:16]}).encode()
        with atomic_write(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in sorted(members.items()):
                # Weights hardly shrink, and inflating them would double the time that loading takes.
                packed = len(zlib.compress(content, 1)) < len(content) / 4
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED)

    @classmethod
    def load(cls, path: FilePath) -> ParserFile:
        with open(path, "rb") as file:
            try:
                return cls._read(zipfile.ZipFile(file), path)
            except InputError:
                raise
            except Exception as error:  # zipfile, zlib, json and NumPy raise a dozen kinds between them
                raise damaged(path, error) from None

    @classmethod
    def _read(cls, archive: zipfile.ZipFile, path: FilePath) -> ParserFile:
        if sum(member.file_size for member in archive.infolist()) > _LARGEST:
            raise ValueError("it unpacks to over 1 GB")
        settings = json.loads(archive.read(_SETTINGS))
        if settings["format"] != FORMAT:
            raise ValueError(f"its format is {settings['format']!r}")
        if settings["version"] > VERSION:
            raise InputError(f"{path} has parser format {settings['version']}; upgrade labdep_fast to read it")
        members = {name: archive.read(name) for name in archive.namelist() if name != _SETTINGS}
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(members.pop(name)), allow_pickle=False)
            for name in list(members)
            if name.endswith(".npy")
        }
        return cls(settings, members, arrays)

    def lexicon(self) -> Lexicon:
        return Lexicon(self.arrays["characters"], self.tables, **self.settings["tokenizer"])
