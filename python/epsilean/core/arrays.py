"""Names for the kinds of array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.integer[Any]]
# Rows on the lattice.
Points = NDArray[np.int16]
