"""Loading, checking and naming a Stanza pipeline."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from labdep_fast.errors import InputError, MissingExtraError

INSTALL_COMMAND = "pip install 'labdep_fast[stanza]'"

try:
    import stanza
    from stanza.models.depparse.model import EnsembleGraphParser, GraphParser
except ImportError as error:
    raise MissingExtraError(f"Stanza is missing or too old ({error}); run: {INSTALL_COMMAND}") from error

# The scores come from Stanza's internals, which change between versions.
_VERSION = "1.15"
# Stanza adds "mwt" for the languages that have contractions.
_PROCESSORS = ("tokenize", "pos", "lemma", "depparse")


def load_pipeline(lang: str, source: stanza.Pipeline | str | os.PathLike[str] | None) -> stanza.Pipeline:
    """Return a checked pipeline: `source` itself, the one in that folder, or else the one that Stanza fetches."""
    if not stanza.__version__.startswith(f"{_VERSION}."):
        raise MissingExtraError(f"Stanza {_VERSION} is needed, not {stanza.__version__}; run: {INSTALL_COMMAND}")
    pipeline = source if isinstance(source, stanza.Pipeline) else _open(lang, source)
    if missing := [name for name in _PROCESSORS if name not in pipeline.processors]:
        raise InputError(
            f"the Stanza pipeline for {pipeline.lang!r} lacks {', '.join(missing)}; "
            f"it needs processors={','.join(_PROCESSORS)!r}"
        )
    model = getattr(pipeline.processors["depparse"].trainer, "model", None)
    if not isinstance(model, GraphParser | EnsembleGraphParser):
        raise InputError("n-best lists need arc scores, which only Stanza's graph parser (its default) gives")
    return pipeline


def _open(lang: str, folder: str | os.PathLike[str] | None) -> stanza.Pipeline:
    where = {} if folder is None else {"model_dir": os.fspath(folder)}
    try:
        return stanza.Pipeline(
            lang,
            processors=",".join(_PROCESSORS),
            download_method=None if where else "reuse_resources",
            logging_level="ERROR",
            **where,
        )
    # Stanza passes on whatever its HTTP clients, JSON and PyTorch raise.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        arguments = ", ".join([repr(lang), *(f"{name}={value!r}" for name, value in where.items())])
        raise InputError(
            f"Stanza cannot load its models for {lang!r} ({cause}); "
            f'fetch them with: python -c "import stanza; stanza.download({arguments})"'
        ) from error


def pipeline_digest(pipeline: stanza.Pipeline) -> str:
    """Hash the model files and the settings that shape a parse, wherever the files lie."""
    digest = hashlib.sha256()
    for name, value in sorted(pipeline.config.items()):
        if name.partition("_")[0] not in (*_PROCESSORS, "mwt"):
            continue
        if name.endswith("_path") and value:
            with Path(value).open("rb") as file:
                digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
        elif isinstance(value, bool | int | str):
            digest.update(f"{name}={value}".encode())
    return digest.hexdigest()[:8]
