from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

TABLE_CHARACTERS: int
BUCKET_BITS: int
SHAPES: int

def piece_hash(letters: str, opens_word: bool) -> int: ...

class Vocabulary:
    size: int
    def __init__(
        self, characters: NDArray[np.uint32], buckets: NDArray[np.uint32], entries: NDArray[np.uint32]
    ) -> None: ...

@final
class SplitTexts:
    lengths: NDArray[np.int64]
    letters: NDArray[np.int64]
    pieces: NDArray[np.int64]
    piece_counts: NDArray[np.int64]
    shapes: NDArray[np.int64]
    hashes: NDArray[np.int64]
    spans: NDArray[np.int64]
    capitals: NDArray[np.int64]
    kinds: NDArray[np.int64]
    openers: NDArray[np.int64]
    def __init__(self, vocabulary: Vocabulary, texts: Iterable[str]) -> None: ...
    def missing_grams(self, own: NDArray[np.int64], others: NDArray[np.int64], width: int) -> NDArray[np.float32]: ...
