"""From a user's words for a language and a parser to the parser itself."""

from __future__ import annotations

import os
import re
from typing import Any

from labdep_fast._util.files import DATA_FOLDER
from labdep_fast.errors import InputError
from labdep_fast.syntax.parser import Parser

_LANGUAGE = r"[a-z]{2,3}(?:-[Hh]an[st])?"  # Stanza tells zh-hans from zh-hant
_REGION = r"(?:[-_][A-Z]{2}|[-_][A-Z][a-z]{3})?"  # en_US, pt-BR, sr-Latn
_LANGUAGE_OR_PAIR = re.compile(rf"(?:{_LANGUAGE}{_REGION}[-_])??({_LANGUAGE}){_REGION}")


def target_language(lang: str) -> str:
    """The language that is scored: "en" for "en", "de-en", "en_US" and "DE-EN"."""
    match = isinstance(lang, str) and _LANGUAGE_OR_PAIR.fullmatch(lang.lower() if lang.isupper() else lang)
    if not match:
        raise InputError(f"unknown language {lang!r}: give a code (en) or a pair (de-en). {_ways_forward()}")
    return match[1].lower()


def builtin_languages() -> list[str]:
    return sorted(path.stem for path in DATA_FOLDER.glob("*.parser"))


def load_parser(parser: Any, lang: str) -> Parser:
    """`parser` is "builtin", "stanza", a file from train-parser, a Stanza model folder or Pipeline, or a Parser."""
    if hasattr(parser, "identity"):
        return parser
    is_name = isinstance(parser, str | os.PathLike)
    if parser == "builtin":
        if lang not in builtin_languages():
            raise InputError(f"no built-in parser for language {lang!r}. {_ways_forward()}")
        parser = DATA_FOLDER / f"{lang}.parser"
    elif parser == "stanza" or (os.path.isdir(parser) if is_name else hasattr(parser, "processors")):
        from labdep_fast.syntax.stanza_parser import StanzaParser

        return StanzaParser(lang=lang, source=None if parser == "stanza" else parser)
    elif not (is_name and os.path.exists(parser)):
        raise InputError(f"parser {str(parser)!r} is not builtin, stanza, a Stanza folder or a file from train-parser")
    from labdep_fast.syntax.builtin import BuiltinParser

    return BuiltinParser(parser)


def _ways_forward() -> str:
    return (
        f"Built in: {', '.join(builtin_languages())}. For other languages use --parser stanza, "
        "or --parser FILE from `labdep train-parser`, or score *.conllu files from any parser"
    )
