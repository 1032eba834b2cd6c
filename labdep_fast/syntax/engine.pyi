from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast.syntax.lexicon import Lexicon
from labdep_fast.syntax.segment import ParsedSegment

def token_vectors(segment: ParsedSegment) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...

class Engine:
    def __init__(
        self,
        lexicon: Lexicon,
        run_encoder: Callable[[NDArray[np.uint8], NDArray[np.int32]], NDArray[np.uint8]],
        arrays: Mapping[str, NDArray[Any]],
        *,
        tags: Sequence[Sequence[str]],
        relations: Sequence[str],
        dilations: Sequence[int],
        encoder: int,
    ) -> None: ...
    def parse(self, items: Iterable[str | ParsedSegment], nbest: int) -> list[ParsedSegment]: ...
    def encode(self, segments: Iterable[ParsedSegment]) -> list[ParsedSegment]: ...
