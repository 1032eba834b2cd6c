"""The built-in parser, and any other that `labdep train-parser` made."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from labdep_fast._util.files import DATA_FOLDER, FilePath
from labdep_fast.syntax.engine import Engine
from labdep_fast.syntax.network_file import read_network
from labdep_fast.syntax.parser_file import ParserFile, damaged
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.syntax.segmenter import load_segmenter


class BuiltinParser:
    can_skip_vectors = True

    def __init__(self, path: FilePath) -> None:
        stored = ParserFile.load(path)
        settings = stored.settings
        try:
            self.lang: str = settings["lang"]
            self.has_encoder: bool = settings["has_vectors"]
            origin = "builtin" if Path(path).parent == DATA_FOLDER else "file"
            self.identity = f"{origin}-{self.lang}@{settings['digest'][:8]}"
            self._engine = Engine(
                stored.lexicon(),
                *read_network(stored.tables["network.onnx"]),
                stored.arrays,
                tags=settings["tags"],
                relations=settings["relations"],
                encoder=int(settings["digest"], 16),
            )
            segmenter = settings["segmenter"]
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise damaged(path, error) from None
        self._segment = load_segmenter(segmenter) if segmenter else None

    def parse(self, texts: Sequence[str], nbest: int, *, vectors: bool = True) -> list[ParsedSegment]:
        return self._engine.parse(map(self._segment, texts) if self._segment else texts, nbest, vectors)

    def reparse(self, segments: Sequence[ParsedSegment], nbest: int) -> list[ParsedSegment]:
        return self._engine.parse(segments, nbest)

    def encode(self, segments: Sequence[ParsedSegment]) -> list[ParsedSegment]:
        return self._engine.encode(segments)
