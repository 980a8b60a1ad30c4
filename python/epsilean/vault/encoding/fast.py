"""Maps rows to the lattice. `core/lattice.py` says what the arguments mean.

Each kernel writes the rows that it keeps to the front of `out`, and returns their number. The
arithmetic is float64 in a fixed order, so a row gets the same point on every machine.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.core.statistics import LATTICE_RADIUS
from epsilean.vault.compiling import kernel

Array = NDArray[Any]


@kernel
def encode_box(
    rows: Array,
    fill: Array,
    drop: bool,
    center: Array,
    steps: Array,
    least: Array,
    most: Array,
    out: Array,
) -> int:
    kept = 0
    for i in range(len(rows)):
        row, point, missing = rows[i], out[kept], False
        for j in range(len(row)):
            value, filler = np.float64(row[j]), fill[j]
            missing |= np.isnan(value)
            value = filler if np.isnan(value) else value
            point[j] = np.int16(
                min(max(np.rint((value - center[j]) * steps[j]), least[j]), most[j])
            )
        kept += not (drop and missing)
    return kept


@kernel
def encode_ball(
    rows: Array,
    fill: Array,
    drop: bool,
    center: Array,
    radius: float,
    low: Array,
    high: Array,
    out: Array,
) -> int:
    kept, offset = 0, np.empty(len(center))
    for i in range(len(rows)):
        row, point, missing = rows[i], out[kept], False
        for j in range(len(row)):
            value, filler = np.float64(row[j]), fill[j]
            missing |= np.isnan(value)
            value = filler if np.isnan(value) else value
            offset[j] = min(max(value, low[j]), high[j]) - center[j]
        length_squared = 0.0
        for j in range(len(row)):
            length_squared += offset[j] * offset[j]
        factor = LATTICE_RADIUS / max(radius, np.sqrt(length_squared))
        for j in range(len(row)):
            point[j] = np.int16(np.rint(offset[j] * factor))
        # Rounding can carry a point just outside, so the bound is checked on the integers.
        while _norm_squared(point) > LATTICE_RADIUS**2:
            for j in range(len(row)):
                point[j] -= np.sign(point[j])
        kept += not (drop and missing)
    return kept


@kernel
def _norm_squared(point: Array) -> int:
    total = 0
    for j in range(len(point)):
        total += point[j] * point[j]
    return total
