import numpy as np
from numpy.typing import NDArray

def ordered_products(left: NDArray[np.float64], right: NDArray[np.float64]) -> NDArray[np.float64]: ...
