"""Each row's nearest centre, exactly, comparing 16 centres at a time.

Centres are ranked by `|c|² - 2 x·c`. With rows and centres in the lattice's ball, that and every
partial sum fit 32 bits.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.compiling import inlined, kernel
from epsilean.core.statistics import Nearest
from epsilean.vault.totals.fast import lanes
from epsilean.vault.totals.fast.lanes import LANES
from epsilean.vault.totals.fast.tiles import (
    aligned_zeros,
    copy_tile,
    new_tile,
    padded_to,
    tile_rows,
)

Array = NDArray[Any]

_NEVER = 2**31 - 1


def nearest_labels(rule: Nearest, points: Array) -> NDArray[np.int32]:
    labels = np.empty(padded_to(len(points), 4), np.int32)
    _label(points, *_packed(rule), labels)
    return labels[: len(points)]


@kernel
def count_labels(labels: Array, n_clusters: int) -> Array:
    """Count each cluster's rows. A negative label is a skipped row."""
    counts = np.zeros(n_clusters, np.int64)
    for label in labels:
        if 0 <= label < n_clusters:
            counts[label] += 1
    return counts


@lru_cache(maxsize=2)
def _packed(rule: Nearest) -> tuple[Array, Array]:
    """Lay the centres out as (group of 16, pair of features, centre, 2), padded with zeros."""
    count, width = rule.centers.shape
    padded = np.zeros((padded_to(count, LANES), padded_to(width, 2)), np.int16)
    padded[:count, :width] = rule.centers
    squares = np.full(len(padded), _NEVER, np.int32)
    squares[:count] = (rule.centers**2).sum(axis=1)
    pairs = aligned_zeros((padded.size,), np.int16)
    pairs[:] = padded.reshape(len(padded) // LANES, LANES, -1, 2).transpose(0, 2, 1, 3).ravel()
    return pairs, squares


@kernel
def _label(points: Array, pairs: Array, squares: Array, labels: Array) -> None:
    """Four rows go together, to share each load of the centres."""
    count, width = points.shape
    tile, step = new_tile(width), tile_rows(width)
    even_width = width + width % 2
    indices = np.arange(len(squares)).astype(np.int32)
    for start in range(0, count, step):
        for i in range(0, copy_tile(points, start, step, tile), 4):
            at = i * width
            best0 = best1 = best2 = best3 = (lanes.splat(_NEVER), lanes.splat(0))
            for group in range(0, len(squares), LANES):
                dot0 = dot1 = dot2 = dot3 = lanes.splat(0)
                for j in range(0, even_width, 2):
                    x, c = at + j, group * even_width + j * LANES
                    dot0 = lanes.add(dot0, lanes.pair_products(tile, x, pairs, c))
                    dot1 = lanes.add(dot1, lanes.pair_products(tile, x + width, pairs, c))
                    dot2 = lanes.add(dot2, lanes.pair_products(tile, x + 2 * width, pairs, c))
                    dot3 = lanes.add(dot3, lanes.pair_products(tile, x + 3 * width, pairs, c))
                square, index = lanes.load(squares, group), lanes.load(indices, group)
                best0 = _better(best0, square, dot0, index)
                best1 = _better(best1, square, dot1, index)
                best2 = _better(best2, square, dot2, index)
                best3 = _better(best3, square, dot3, index)
            row = np.uint64(start + i)
            labels[row] = _winner(best0)
            labels[row + np.uint64(1)] = _winner(best1)
            labels[row + np.uint64(2)] = _winner(best2)
            labels[row + np.uint64(3)] = _winner(best3)


@inlined
def _better(best: Any, square: Any, dot: Any, index: Any) -> Any:
    """Keep each lane's least score and its index. On a tie the earlier stays."""
    old_score, old_index = best
    score = lanes.subtract(square, lanes.add(dot, dot))
    return (
        lanes.where_less(score, old_score, score, old_score),
        lanes.where_less(score, old_score, index, old_index),
    )


@inlined
def _winner(best: Any) -> Any:
    """Return the lowest index among the lanes with the least score."""
    score, index = best
    lowest = lanes.splat(lanes.least(score))
    return lanes.least(lanes.where_less(lowest, score, lanes.splat(_NEVER), index))
