import numpy as np
from numpy.typing import NDArray

def ngram_matches(symbols: NDArray[np.uint32], spans: NDArray[np.int64], orders: int) -> NDArray[np.int64]: ...
