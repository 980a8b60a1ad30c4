"""`Lattice.encode`, compiled.

Each kernel writes the rows that it keeps to the front of `out`, and returns their number and the
number of rows that it repaired.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.compiling import kernel
from epsilean.core.arrays import FloatArray, Points
from epsilean.core.lattice import Lattice
from epsilean.core.statistics import LATTICE_RADIUS

Array = NDArray[Any]


def encode(
    lattice: Lattice, rows: Array, fill: FloatArray | None = None, out: Points | None = None
) -> tuple[Points, int]:
    """Return the points, at the front of any `out`, and how many rows had a NaN or were clamped."""
    rows = np.ascontiguousarray(rows, np.float32 if rows.dtype == np.float32 else np.float64).view()
    rows.flags.writeable = False  # one compiled version then serves every input
    out = np.empty(rows.shape, np.int16) if out is None else out
    center, bounds, drop = lattice.center, (lattice.low, lattice.high), fill is None
    fill = center if fill is None else np.array(fill, np.float64)
    if rows.ndim != 2 or out.shape != rows.shape or rows.shape[1] != lattice.width:
        raise ValueError(f"Expected rows of {lattice.width} features, not the shape {rows.shape}.")
    if fill.shape != center.shape or np.isnan(fill).any():
        raise ValueError("Each feature needs a number to fill in.")
    if lattice.radius is not None:
        kept, repaired = _encode_ball(rows, fill, drop, center, lattice.radius, *bounds, out)
    else:
        # Rounding is monotone, so clamping to the bounds' own points is clamping to the bounds.
        least, most = lattice.encode(np.array(bounds)).astype(np.float64)
        kept, repaired = _encode_box(
            rows, fill, drop, center, lattice.steps, *bounds, least, most, out
        )
    return out[:kept], repaired


@kernel
def _encode_box(
    rows: Array,
    fill: Array,
    drop: bool,
    center: Array,
    steps: Array,
    low: Array,
    high: Array,
    least: Array,
    most: Array,
    out: Array,
) -> tuple[int, int]:
    kept = repaired = 0
    for i in range(len(rows)):
        row, point, missing, inside = rows[i], out[kept], False, True
        for j in range(len(row)):
            value, filler = np.float64(row[j]), fill[j]
            missing |= np.isnan(value)
            inside &= (low[j] <= value) & (value <= high[j])
            value = filler if np.isnan(value) else value
            point[j] = np.int16(
                min(max(np.rint((value - center[j]) * steps[j]), least[j]), most[j])
            )
        kept += not (drop and missing)
        repaired += not inside
    return kept, repaired


@kernel
def _encode_ball(
    rows: Array,
    fill: Array,
    drop: bool,
    center: Array,
    radius: float,
    low: Array,
    high: Array,
    out: Array,
) -> tuple[int, int]:
    kept, repaired, offset = 0, 0, np.empty(len(center))
    for i in range(len(rows)):
        row, point, missing, inside = rows[i], out[kept], False, True
        for j in range(len(row)):
            value, filler = np.float64(row[j]), fill[j]
            missing |= np.isnan(value)
            inside &= (low[j] <= value) & (value <= high[j])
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
        repaired += not inside
    return kept, repaired


@kernel
def _norm_squared(point: Array) -> int:
    total = 0
    for j in range(len(point)):
        total += point[j] * point[j]
    return total
