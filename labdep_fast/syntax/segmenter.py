"""Word segmenters for scripts that are written without spaces."""

from __future__ import annotations

import threading
from collections.abc import Callable

from labdep_fast.errors import InputError, MissingExtraError

SEGMENTERS = ("unidic",)


def load_segmenter(name: str) -> Callable[[str], str]:
    """A function that puts spaces between words. UniDic's short units are the words of Japanese treebanks."""
    if name not in SEGMENTERS:
        raise InputError(f"unknown word segmenter {name!r}; there is {', '.join(SEGMENTERS)}")
    try:
        import fugashi
        import unidic_lite
    except ImportError:
        raise MissingExtraError("this parser needs a Japanese segmenter: pip install 'labdep_fast[japanese]'") from None
    tagger = fugashi.GenericTagger(f'-Owakati -r "{unidic_lite.DICDIR}/mecabrc" -d "{unidic_lite.DICDIR}"')
    lock = threading.Lock()

    def segment(text: str) -> str:
        with lock:
            return tagger.parse(text)

    return segment
