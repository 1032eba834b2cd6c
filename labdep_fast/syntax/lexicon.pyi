from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

SPELLING_TABLE_ROWS: int

class Lexicon:
    def __init__(
        self, characters: NDArray[np.uint32], tables: Mapping[str, bytes], *, split_hyphens: bool, ordinal_dots: bool
    ) -> None: ...
    def sentences(self, text: str) -> list[list[str]]: ...
    def rows(self, words: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
