import numpy as np
from numpy.typing import NDArray

def line_search(
    offsets: NDArray[np.int64], intercepts: NDArray[np.float64], slopes: NDArray[np.float64], gains: NDArray[np.float64]
) -> tuple[float, float]: ...
def best_rows(offsets: NDArray[np.int64], values: NDArray[np.float64]) -> NDArray[np.int64]: ...
def weigh_columns(columns: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]: ...

class MiraLearner:
    def __init__(
        self,
        offsets: NDArray[np.int64],
        starts: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: NDArray[np.float64],
        gains: NDArray[np.float64],
        weights: NDArray[np.float64],
        largest_step: float,
    ) -> None: ...
    def visit(self, order: NDArray[np.int64]) -> NDArray[np.float64]: ...
