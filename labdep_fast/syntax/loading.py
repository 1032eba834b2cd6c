"""From a user's words for a language and a parser to the parser itself."""

from __future__ import annotations

import os
from typing import Any

from labdep_fast._util.files import DATA_FOLDER
from labdep_fast.errors import InputError
from labdep_fast.syntax.parser import Parser


def builtin_languages() -> list[str]:
    return sorted(path.stem for path in DATA_FOLDER.glob("*.parser"))


def load_parser(parser: Any, lang: str) -> Parser:
    """`parser` is "builtin", "stanza", a file from train-parser, a Stanza model folder or Pipeline, or a Parser."""
    if hasattr(parser, "identity"):
        return parser
    is_name = isinstance(parser, str | os.PathLike)
    if parser == "builtin":
        if lang not in builtin_languages():
            raise InputError(
                f"no built-in parser for language {lang!r}. Built in: {', '.join(builtin_languages())}. "
                "For other languages use --parser stanza, or --parser FILE from `labdep train-parser`, "
                "or score *.conllu files from any parser"
            )
        parser = DATA_FOLDER / f"{lang}.parser"
    elif parser == "stanza" or (os.path.isdir(parser) if is_name else hasattr(parser, "processors")):
        from labdep_fast.syntax.stanza_parser import StanzaParser

        return StanzaParser(lang=lang, source=None if parser == "stanza" else parser)
    elif not (is_name and os.path.exists(parser)):
        raise InputError(f"parser {str(parser)!r} is not builtin, stanza, a Stanza folder or a file from train-parser")
    from labdep_fast.syntax.builtin import BuiltinParser

    return BuiltinParser(parser)
