"""`ClusterSums` of a clipping that changes no row, as noisy Lloyd asks for them."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.compiling import kernel
from epsilean.core.arrays import IntArray
from epsilean.core.statistics import MISSING, Clipping
from epsilean.vault.totals.fast import lanes
from epsilean.vault.totals.fast.lanes import LANES
from epsilean.vault.totals.fast.tiles import LANE_ROWS, aligned_zeros, padded_to, tile_at, tile_rows

Array = NDArray[Any]


def whole_sums(clipping: Clipping, points: Array, labels: Array) -> IntArray | None:
    """Add the rows as they are. Return None if one would be moved, rescaled or clipped."""
    marks, width, most = _padded_marks(clipping), clipping.width, clipping.bound**2
    if marks is None or points.shape[1] != width:
        return None
    sums = np.zeros((len(marks), 2, width), np.int64)
    for start in range(0, len(points), LANE_ROWS):
        rows = slice(start, start + LANE_ROWS)
        for gaps in (False, True):
            partial = aligned_zeros((2, *marks.shape), np.int32)
            if _add_rows(points[rows], labels[rows], marks, gaps, most, *partial):
                break
        else:
            return None
        for part in range(1 + gaps):
            sums[:, part] += partial[part, :, :width]
    return sums.reshape(len(marks), -1)[:, : clipping.clipped_width]


@lru_cache(maxsize=2)
def _padded_marks(clipping: Clipping) -> Array | None:
    """Return the marks as whole vectors, or None if the clipping moves or rescales rows."""
    if (clipping.radii != clipping.bound).any() or clipping.origins.any():
        return None
    marks = np.zeros((len(clipping.origins), padded_to(clipping.width, LANES)), np.int16)
    marks[:, : clipping.width] = 0 if clipping.marks is None else clipping.marks
    return marks


@kernel
def _add_rows(
    points: Array, labels: Array, marks: Array, gaps: bool, most: int, sums: Array, marked: Array
) -> bool:
    """Return False at a squared norm over `most`. Without `gaps`, a missing value gives one."""
    (count, width), padded_width = points.shape, sums.shape[1]
    step, in_row = tile_rows(width), -(np.arange(padded_width) < width).astype(np.int16)
    zero, least_present = lanes.splat_shorts(0), lanes.splat_shorts(MISSING + 1)
    for start in range(0, count, step):
        tile, tile_labels = tile_at(points, start), labels[start : start + step]
        for i in range(len(tile_labels)):
            first, square = np.uint32(tile_labels[i]) * padded_width, lanes.squares(zero)
            for j in range(0, padded_width, LANES):
                at, cells = first + j, lanes.load_shorts(tile, i * width + j)
                row = both = lanes.bitwise_and(cells, lanes.load_shorts(in_row, j))
                if gaps:
                    mark = lanes.where_less(row, least_present, lanes.load_shorts(marks, at), zero)
                    lanes.store(marked, at, lanes.add(lanes.load(marked, at), lanes.widen(mark)))
                    row = lanes.where_less(row, least_present, zero, row)
                    both = lanes.add(row, mark)
                square = lanes.add_capped(square, lanes.squares(both), most + 1)
                lanes.store(sums, at, lanes.add(lanes.load(sums, at), lanes.widen(row)))
            if lanes.total(square) > most:
                return False
    return True
