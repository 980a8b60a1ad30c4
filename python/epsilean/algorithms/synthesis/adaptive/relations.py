"""Corrects the model's pairs for what its priors and the noise are known to do to them.

A pair's departure from independence is split by its singular values, which are correlations. The
priors take about the same amount off each clear one, so that is put back. The rest is mostly noise
where cells are small, and is damped there. What the priors leave in empty cells is removed.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.ndimage import gaussian_filter

from epsilean.algorithms.synthesis.adaptive.kernels import Floats
from epsilean.core.arrays import FloatArray, IntArray

# These are in units of the noise, which is a count's standard deviation as a share of the rows.
# A correlation is clear from this size, and from more in a table with more of them.
_CLEAR, _MAX_CLEAR = 32, 0.3
# The priors' pull grows as the noise's square. It is undone up to this much, and this share.
_PULL, _MAX_PULL, _MAX_GAIN = 5500, 0.08, 0.3
# In a cell of this size, half of what no clear correlation explains is noise.
_SMALL_CELL = 4
# Noise averages out over this share of an ordered column, so a trend that wide is not damped.
_TREND = 0.1
# A cell with under this share of what independence would give is most often empty. The share grows
# with the pair's top correlation, this fast, since strong relations are the ones that have gaps.
_LEAK, _MAX_LEAK, _LEAK_GROWTH = 30, 0.08, 3.3
# Emptying such cells may move a table by this many deviations, which its counts cannot rule out.
_MAX_EMPTIED = 2.5
_BALANCING_STEPS = 6


def pair_shares(shares: Floats, firsts: IntArray, ordered: Sequence[bool], noise: float) -> Floats:
    """Return the share of the rows that should have each two bins of different columns."""
    margins = shares.mean(axis=1, dtype=np.float64)
    pairs = (shares @ shares.T).astype(np.float64) / shares.shape[1]
    reaches = _TREND * np.diff(firsts) * ordered
    for a, b in combinations(range(len(ordered)), 2):
        own, other = slice(*firsts[a : a + 2]), slice(*firsts[b : b + 2])
        apart = np.outer(margins[own], margins[other])
        pairs[own, other] = _corrected(pairs[own, other], apart, reaches[[a, b]], noise)
        pairs[other, own] = pairs[own, other].T
    # Each column keeps its own shares.
    for _ in range(_BALANCING_STEPS):
        totals = np.add.reduceat(pairs, firsts[:-1], axis=1)
        pairs = (pairs * np.repeat(margins[:, None] / totals, np.diff(firsts), axis=1)).T
    return np.ascontiguousarray((pairs + pairs.T) / 2, np.float32)


def _corrected(
    fitted: FloatArray, apart: FloatArray, reach: FloatArray, noise: float
) -> FloatArray:
    """Correct one table, which would be `apart` if its columns were independent."""
    root = np.sqrt(apart)
    left, sizes, right = np.linalg.svd((fitted - apart) / root, full_matrices=False)
    least = min(_CLEAR * noise * max(len(sizes) - 1, 1) ** (1 / 3), _MAX_CLEAR)
    clear = sizes**4 / (sizes**4 + least**4)
    gains = np.minimum(min(_PULL * noise**2, _MAX_PULL), _MAX_GAIN * sizes)
    unexplained = root * (left * sizes * (1 - clear) @ right)
    if reach.any():
        unexplained -= apart * gaussian_filter(unexplained, reach) / gaussian_filter(apart, reach)
    doubt = _SMALL_CELL * noise / (_SMALL_CELL * noise + np.maximum(apart, fitted))
    table = np.maximum(fitted + root * (left * gains * clear @ right) - doubt * unexplained, 0)

    rare = min(_LEAK * noise, _MAX_LEAK) * (1 + _LEAK_GROWTH * sizes[0])
    ratios = np.minimum(fitted, table) / apart / rare
    leaks = table / (1 + np.minimum(ratios, 10) ** 8)
    table -= leaks * _MAX_EMPTIED / max(np.linalg.norm(leaks) / noise, _MAX_EMPTIED)
    return np.asarray(np.maximum(table, fitted / 100))


def leanings(pairs: Floats, firsts: IntArray, bins: IntArray, column: int, runs: int) -> FloatArray:
    """Return each row's slope, in log odds a bin, along the first `runs` bins of an ordered column.

    It adds up how much more each of the row's other values favours the next bin than the last.
    """
    lines = pairs[firsts[column] : firsts[column + 1]]
    logs = np.log(lines / lines.sum(axis=1, keepdims=True))
    slopes = np.zeros_like(logs)
    slopes[:runs] = np.gradient(logs[:runs], axis=0)
    places, total = bins[column] * len(pairs), np.zeros(bins.shape[1])
    for other in np.flatnonzero(np.arange(len(bins)) != column):
        total += slopes.take(places + firsts[other] + bins[other])
    return total
