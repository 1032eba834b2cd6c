from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

from labdep_fast.encoder.engine import EncodedSegment, Engine
from labdep_fast.encoder.stored import EncoderFile

_Span = tuple[int, int] | None

CATEGORIES: tuple[str, ...]

@final
class FaultFinder:
    stored: EncoderFile
    identity: str
    columns: tuple[str, ...]
    engine: Engine
    def __init__(self, stored: EncoderFile) -> None: ...
    def encode(self, texts: Iterable[str]) -> list[EncodedSegment]: ...
    def rows(self, hypotheses: list[str], references: list[EncodedSegment]) -> NDArray[np.float64]: ...
    def cross(self, hypotheses: list[EncodedSegment], references: list[EncodedSegment]) -> NDArray[np.float64]: ...
    def squares(self, groups: list[list[str]]) -> NDArray[np.float64]: ...
    def text_rows(self, hypotheses: list[str], references: list[str]) -> NDArray[np.float64]: ...
    def errors(
        self, hypotheses: list[str], references: list[str]
    ) -> tuple[NDArray[np.float64], list[list[tuple[str, bool, float, _Span, _Span]]]]: ...
