"""Cuts a line of numbers into buckets, and estimates how much likelier each is on one input."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from epsilean.core.arrays import FloatArray

_FEW_VALUES = 256
_COMMON_SHARE = 0.005


def fine_edges(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return edges that crowd into the tails, and that mark where each sample ends."""
    total = len(first) + len(second)
    reach = -ndtri(min(4 / total, 0.25))
    shares = ndtr(np.linspace(-reach, reach, int(np.clip(1.3 * total ** (1 / 3), 8, 90))))
    ends = [
        end
        for sample in (first, second)
        for end in (np.nextafter(np.fmin.reduce(sample), -np.inf), np.fmax.reduce(sample))
    ]
    return _edges(np.concatenate([first, second]), shares, ends, _FEW_VALUES, _COMMON_SHARE)


def even_edges(first: FloatArray, second: FloatArray, buckets: int) -> FloatArray:
    """Return the edges of about so many buckets of equal probability."""
    shares = np.arange(1, buckets) / buckets
    return _edges(np.concatenate([first, second]), shares, [], 2 * buckets, 0.5 / buckets)


def _edges(
    pooled: FloatArray, shares: FloatArray, ends: list[float], few: int, common_share: float
) -> FloatArray:
    values, counts = np.unique(pooled[~np.isnan(pooled)], return_counts=True)
    if len(values) <= few and len(values) * 8 <= len(pooled):
        edges = np.r_[values, ends]
    else:
        cumulative = np.cumsum(counts)
        quantiles = values[np.searchsorted(cumulative, shares * counts.sum())[: len(pooled)]]
        # A value that keeps coming up, such as an exact zero, gets a bucket to itself.
        common = values[counts >= max(4, common_share * counts.sum())]
        edges = np.r_[quantiles, ends, common, np.nextafter(common, -np.inf)]
    # NaN sorts after infinity, and so has the last bucket.
    return np.unique(np.r_[edges[~np.isnan(edges)], np.inf])


def bucket_of(edges: FloatArray, values: FloatArray) -> NDArray[np.intp]:
    """Return i where `edges[i - 1] < value <= edges[i]`."""
    return np.searchsorted(edges, values)


def histogram(edges: FloatArray, values: FloatArray) -> FloatArray:
    # Sorting first is several times quicker than looking each value up.
    below = np.searchsorted(np.sort(values), edges, side="right")
    return np.diff(below, prepend=0, append=len(values)).astype(np.float64)


def excess_chi_squared(first: FloatArray, second: FloatArray) -> float:
    """Return by how much two histograms of one size differ, beyond what chance gives."""
    totals = first + second
    return float(((first - second) ** 2 / np.maximum(totals, 1)).sum() - np.count_nonzero(totals))


def log_ratios(first: FloatArray, second: FloatArray) -> FloatArray:
    """Estimate each bucket's log likelihood ratio, drawn towards 0 as far as chance explains it."""
    variance = 4 * max(excess_chi_squared(first, second), 1) / (first + second).sum()
    prior = max(2 / variance, 0.5)
    return np.asarray(np.log((first + prior) / (second + prior)))
