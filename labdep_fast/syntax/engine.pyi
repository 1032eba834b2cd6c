from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast.syntax.lexicon import Lexicon
from labdep_fast.syntax.network_file import Layer, Product
from labdep_fast.syntax.segment import ParsedSegment

def token_vectors(segment: ParsedSegment) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...

class Engine:
    def __init__(
        self,
        lexicon: Lexicon,
        layers: Sequence[Layer],
        output: Product,
        arrays: Mapping[str, NDArray[Any]],
        *,
        tags: Sequence[Sequence[str]],
        relations: Sequence[str],
        encoder: int,
    ) -> None: ...
    def parse(self, items: Iterable[str | ParsedSegment], nbest: int, vectors: bool = True) -> list[ParsedSegment]: ...
    def encode(self, segments: Iterable[ParsedSegment]) -> list[ParsedSegment]: ...
