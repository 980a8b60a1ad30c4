"""A private sum. `ClippedSum.lean` has its model and its proofs."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from epsilean.audit import implements
from epsilean.noise import discrete_laplace


@implements("ClippedSum.total_sensitivity")
def total(rows: Iterable[int], bound: int) -> int:
    return sum(max(0, min(int(row), bound)) for row in rows)


@implements("ClippedSum.release_isPureDP")
def release(rows: Iterable[int], bound: int, epsilon: Fraction, size: int = 1) -> NDArray[np.int64]:
    """Return `size` independent releases, each of which spends `epsilon`."""
    return total(rows, bound) + discrete_laplace(scale=bound / epsilon, size=size)
