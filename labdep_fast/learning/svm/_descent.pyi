import numpy as np
from numpy.typing import NDArray

def descend(
    gram: NDArray[np.float32],
    coefficients: NDArray[np.float64],
    pulls: NDArray[np.float64],
    lower: NDArray[np.float64],
    upper: NDArray[np.float64],
    epsilon: float,
    balanced: bool,
    allowed: float,
    max_steps: int,
) -> None: ...
