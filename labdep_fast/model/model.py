"""A model (named columns in, scores out), its file, and the bundled models.

The file is one JSON object with a version and a checksum. Support vectors are deflated doubles in base 64.
A model with an encoder is stored in the header of a copy of that encoder's file, so that no later release changes it.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import warnings
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labdep_fast._util.files import DATA_FOLDER, FilePath, atomic_write
from labdep_fast.encoder.stored import MAGIC, EncoderFile, damaged
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.model.functions import Function, Kernel, KernelFunction, LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.names import BUNDLED, BUNDLED_BY_LANGUAGE

if TYPE_CHECKING:
    from labdep_fast.matching.faults import FaultFinder

_FORMAT = "labdep-model"
_VERSION = 1
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError, zlib.error)


@dataclass(frozen=True, eq=False)
class Model:
    """`columns` come from the model's `encoder`, or without one from parses.

    Parses are matched under `partial` and `synonyms`, which only an untrained model lets its user change.
    """

    name: str
    columns: list[str]
    function: Function
    link: Link
    partial: str = "half"
    synonyms: bool = True
    parser_identity: str | None = None  # None suits any parser
    trained: bool = True
    training: dict[str, Any] = field(default_factory=dict)  # how it was made, for people to read
    encoder: FaultFinder | None = None

    def __post_init__(self) -> None:
        if len(self.columns) != self.function.width:
            raise InputError(f"{len(self.columns)} column names for a model of {self.function.width} features")
        if not all(isinstance(column, str) for column in self.columns) or len(set(self.columns)) < len(self.columns):
            raise InputError("a model's column names must be distinct strings")
        if self.partial not in ("none", "half", "full"):
            raise InputError(f"partial must be none, half or full, not {self.partial!r}")

    def raw(self, features: ArrayLike) -> NDArray[np.float64]:
        """The function's own output for each row of a matrix [N, len(columns)]."""
        rows = np.asarray(features, dtype=np.float64)
        if rows.ndim != 2 or rows.shape[1] != self.function.width:
            raise InputError(f"model {self.name} takes a matrix [N, {self.function.width}], not {list(rows.shape)}")
        return self.function(rows)

    def scores(self, features: ArrayLike) -> NDArray[np.float64]:
        """A score from 0 to 100 for each row, the same to the last bit in any batch."""
        return self.link(self.raw(features))

    @cached_property
    def digest(self) -> str:
        """A short hash of all that decides the scores."""
        return _checksum(self._content())[:8]

    def save(self, path: str | os.PathLike[str]) -> None:
        body = {"format": _FORMAT, "version": _VERSION, "training": self.training, **self._content()}
        body["checksum"] = _checksum(body)
        if self.encoder is not None:
            stored = self.encoder.stored
            return EncoderFile({**stored.header, "model": body}, stored.arrays).save(path)
        with atomic_write(path) as file:
            json.dump(body, file, indent=1)
            file.write("\n")

    def _content(self) -> dict[str, Any]:
        return {
            **({} if self.encoder is None else {"encoder": self.encoder.identity}),
            "parser": self.parser_identity,
            "partial": self.partial,
            "synonyms": self.synonyms,
            "columns": list(self.columns),
            "function": _encode_function(self.function),
            "link": {"raw": self.link.raw.tolist(), "scores": self.link.scores.tolist()},
        }


def load_model(
    name_or_path: str | os.PathLike[str] | Model, lang: str = "en", parser_identity: str | None = None
) -> Model:
    """A bundled model or a model file, for use with the given parser (None stands for the built-in one)."""
    if isinstance(name_or_path, Model):
        model = name_or_path
    elif name_or_path == "lfg-f":
        model = Model("lfg-f", ["F"], LinearFunction([1.0]), Link([0, 1], [0, 100]), trained=False)
    elif name_or_path == "default":
        model = read_model(DATA_FOLDER / "default.model", "default")
    elif name_or_path in BUNDLED_BY_LANGUAGE:
        model = _model_for_parser(str(name_or_path), lang, parser_identity)
    elif os.path.exists(name_or_path):
        model = read_model(name_or_path)
    else:
        raise InputError(f"model {os.fspath(name_or_path)!r} is neither a file nor one of {', '.join(BUNDLED)}")
    return model


def warn_of_other_parser(model: Model, parser_identity: str) -> None:
    if model.parser_identity not in (None, parser_identity):
        warnings.warn(
            f"model {model.name} was trained with parser {model.parser_identity} and is used with {parser_identity}, "
            "so it may agree less well with people",
            LabdepWarning,
            stacklevel=2,
        )


def _model_for_parser(name: str, lang: str, parser_identity: str | None) -> Model:
    path = DATA_FOLDER / f"{name}.{lang}.model"
    if not path.exists():
        bundled = ", ".join(sorted(each.stem.partition(".")[2] for each in DATA_FOLDER.glob(f"{name}.*.model")))
        raise InputError(f"no {name} model is bundled for {lang!r}, only for {bundled}: use default or lfg-f")
    if name == "syntactic" and parser_identity is not None and not parser_identity.startswith(f"builtin-{lang}@"):
        raise InputError(
            f"model syntactic reads the built-in parser's token vectors, and the parser is {parser_identity}: "
            "use default or lfg-f"
        )
    return read_model(path, name)


def read_model(path: str | os.PathLike[str], name: str | None = None) -> Model:
    """Read a model file, refusing one that is damaged or newer than this program."""
    try:
        with open(path, "rb") as file:
            start = file.read(256)
            if start.startswith(MAGIC):
                return _read_with_encoder(path, name or Path(path).stem)
            if _FORMAT.encode() not in start:
                raise InputError(f"{path}: not a model file from labdep train")
            content = start + file.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return _checked(path, lambda: (json.loads(content), None), name or Path(path).stem)


def _checked(path: FilePath, read: Callable[[], tuple[Any, FaultFinder | None]], name: str) -> Model:
    try:
        body, encoder = read()
        version = body["version"]
        if version <= _VERSION:
            return _decode_model(body, name, encoder)
    except _DAMAGE as error:
        raise damaged(path, error) from error
    raise InputError(f"{path}: model format {version} is newer than this program's {_VERSION}: upgrade labdep_fast")


def _read_with_encoder(path: str | os.PathLike[str], name: str) -> Model:
    from labdep_fast.encoder.engine import check_instruction_set
    from labdep_fast.matching.faults import FaultFinder

    check_instruction_set()
    stored = EncoderFile.load(path, bundled=Path(path).parent == DATA_FOLDER)
    return _checked(path, lambda: (stored.header["model"], FaultFinder(stored)), name)


def _checksum(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body).encode()).hexdigest()


def _decode_model(body: dict[str, Any], name: str, encoder: FaultFinder | None) -> Model:
    if body.pop("checksum") != _checksum(body):
        raise ValueError("its checksum does not match")
    if body.get("encoder") != (encoder and encoder.identity):
        raise ValueError("its weights are for another encoder")
    return Model(
        name,
        list(body["columns"]),
        _decode_function(body["function"], len(body["columns"])),
        Link(**body["link"]),
        partial=body["partial"],
        synonyms=bool(body["synonyms"]),
        parser_identity=body["parser"],
        training=dict(body["training"]),
        encoder=encoder,
    )


def _encode_function(function: Function) -> dict[str, Any]:
    if isinstance(function, LinearFunction):
        return {"bias": function.bias, "weights": function.weights.tolist()}
    return {
        "bias": function.bias,
        "kernel": asdict(function.kernel),
        "coefficients": function.coefficients.tolist(),
        "support": base64.b64encode(zlib.compress(function.support.astype("<f8").tobytes(), 1)).decode(),
    }


def _decode_function(stored: dict[str, Any], width: int) -> Function:
    if "weights" in stored:
        return LinearFunction(stored["weights"], stored["bias"])
    count = len(stored["coefficients"])
    inflated = zlib.decompressobj().decompress(base64.b64decode(stored["support"]), 8 * count * width + 1)
    support = np.frombuffer(inflated, dtype="<f8").reshape(count, width)
    return KernelFunction(Kernel(**stored["kernel"]), support, stored["coefficients"], stored["bias"])
