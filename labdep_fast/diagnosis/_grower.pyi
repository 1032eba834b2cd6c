from typing import TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

@type_check_only
class GrowthLimits(TypedDict):
    max_leaves: int
    min_cases_to_split: int
    min_leaf_weight: float
    regularisation: float

class Grower:
    def __init__(self, bins: NDArray[np.uint8]) -> None: ...
    def grow(
        self,
        gradients: NDArray[np.float64],
        weights: NDArray[np.float64],
        allowed: NDArray[np.uint8],
        limits: GrowthLimits,
    ) -> tuple[list[tuple[int, int, int, float]], NDArray[np.int32]]: ...
