"""The bundled synonym tables."""

import gzip
from functools import cache
from pathlib import Path

from labdep_fast._util.files import DATA_FOLDER
from labdep_fast.errors import InputError
from labdep_fast.matching.comparer import SynonymTable

FORMAT_LINE = b"labdep synonyms 1\n"


def synonyms_path(lang: str) -> Path:
    return DATA_FOLDER / f"{lang}.synonyms.gz"


@cache
def load_synonyms(lang: str) -> SynonymTable | None:
    """Return the language's table, or None where none is bundled."""
    path = synonyms_path(lang)
    if not path.is_file():
        return None
    text = gzip.decompress(path.read_bytes())
    if not text.startswith(FORMAT_LINE):
        raise InputError(f"{path} is not a synonym table of this version; reinstall labdep_fast")
    return SynonymTable(text.removeprefix(FORMAT_LINE))
