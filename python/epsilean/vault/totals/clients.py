"""Exact values of the statistics that are sums over whole clients.

Clients are given as their rows, end to end, and the number of rows that each holds. Small
clients are taken several at a time, which changes nothing but the speed.
"""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.statistics import (
    CLIENT_PRECISION,
    ClientSizes,
    ClusterCounts,
    ClusterSpreads,
    ClusterSummaries,
    ClusterSums,
    LocalMeans,
    LocalStatistic,
    MarginalCounts,
    OccupiedClusters,
    PerClient,
    RecodedCounts,
    RowStatistic,
    SecondMoment,
    ceil_sqrt,
)
from epsilean.links import implements
from epsilean.vault.totals.rows import assign, block_totals, clip, spread

# The most entries in a batch's rows, and in its clients' statistics.
_BATCH_ENTRIES = 1 << 17


def client_total(
    statistic: LocalStatistic | PerClient, rows: IntArray, sizes: IntArray
) -> IntArray:
    """Return the sum of the clients' contributions."""
    total = np.zeros(statistic.shape, np.int64)
    most_rows = _BATCH_ENTRIES // rows.shape[1]
    most_clients = _BATCH_ENTRIES // prod(statistic.shape)
    for batch_rows, batch_sizes in _batches(rows, sizes, most_rows, most_clients):
        if isinstance(statistic, PerClient):
            own = _own_values(statistic.statistic, batch_rows, batch_sizes)
            own = _clip_clients(statistic, own.reshape(len(own), -1)).reshape(own.shape)
        else:
            own = _own_values(statistic, batch_rows, batch_sizes)
        total += own.sum(axis=0)
    return total


def _batches(
    rows: IntArray, sizes: IntArray, most_rows: int, most_clients: int
) -> Iterator[tuple[IntArray, IntArray]]:
    """Yield runs of clients that are within both limits, and any other client alone."""
    starts = np.concatenate([[0], np.cumsum(sizes)])
    first = 0
    while first < len(sizes):
        fitting = int(np.searchsorted(starts, starts[first] + most_rows, side="right")) - 1
        last = max(first + 1, min(fitting, first + most_clients))
        yield rows[starts[first] : starts[last]], sizes[first:last]
        first = last


@implements("localMeans_sensitivity", "occupiedClusters_sensitivity")
def _own_values(
    statistic: RowStatistic | LocalStatistic, rows: IntArray, sizes: IntArray
) -> IntArray:
    """Return each client's own value of the statistic, along a new first axis."""
    match statistic:
        case ClientSizes(edges):
            bins = (edges <= sizes[:, None]).sum(axis=1)
            return np.asarray(bins[:, None] == np.arange(len(edges) + 1), dtype=np.int64)
        case OccupiedClusters(rule):
            (counts,) = _own_sums([ClusterCounts(rule)], rows, sizes)
            return np.minimum(counts, 1)
        case LocalMeans(rule, clipping):
            sums, counts = _own_sums(
                [ClusterSums(rule, clipping), ClusterCounts(rule)], rows, sizes
            )
            return np.asarray(sums // np.maximum(counts, 1)[..., None])
        case ClusterSummaries(rule, clipping, weight):
            sums, counts, spreads = _own_sums(
                [ClusterSums(rule, clipping), ClusterCounts(rule), ClusterSpreads(rule, clipping)],
                rows,
                sizes,
            )
            return np.dstack([sums, weight * counts, weight * spreads // clipping.bound])
        case _:
            return _own_sums([statistic], rows, sizes)[0]


def _own_sums(
    statistics: Sequence[RowStatistic], rows: IntArray, sizes: IntArray
) -> list[IntArray]:
    """Return each client's own sums over its rows. The statistics share a rule and a clipping."""
    first = statistics[0]
    if len(sizes) == 1 or not len(rows) or isinstance(first, MarginalCounts | RecodedCounts):
        each = [block_totals(statistics, part) for part in np.split(rows, np.cumsum(sizes)[:-1])]
        return [np.stack(values) for values in zip(*each, strict=True)]
    if isinstance(first, SecondMoment):
        # A batch has at most 2**17 rows, so these sums of products stay exact in floats.
        clipped = clip(first.clipping, rows, np.zeros(len(rows), np.int64)).astype(np.float64)
        parts = np.split(clipped, np.cumsum(sizes)[:-1])
        return [np.array([part.T @ part for part in parts]).astype(np.int64)]

    labels = assign(first.rule, rows).astype(np.int64)
    cells = np.repeat(np.arange(len(sizes)), sizes) * first.rule.n_clusters + labels
    kept = np.flatnonzero(labels >= 0)
    order = kept[np.argsort(cells[kept], kind="stable")]
    rows, labels = rows[order], labels[order]
    occupied, starts = np.unique(cells[order], return_index=True)
    totals: list[IntArray] = []
    for statistic in statistics:
        total = np.zeros((len(sizes) * statistic.shape[0], *statistic.shape[1:]), np.int64)
        if len(rows):
            terms = _terms(statistic, rows, labels)
            total[occupied] = np.add.reduceat(terms, starts, axis=0, dtype=np.int64)
        totals.append(total.reshape(len(sizes), *statistic.shape))
    return totals


def _terms(statistic: RowStatistic, rows: IntArray, labels: IntArray) -> IntArray:
    """Return what each row adds to its own cluster."""
    if isinstance(statistic, ClusterSums):
        return clip(statistic.clipping, rows, labels)
    if isinstance(statistic, ClusterSpreads):
        return spread(statistic.clipping, rows, labels)
    return np.ones(len(rows), np.int64)


@implements("perClient_sensitivity")
def _clip_clients(statistic: PerClient, vectors: IntArray) -> IntArray:
    magnitudes = np.abs(vectors)
    unclipped, limit = statistic.scale << CLIENT_PRECISION, statistic.bound << CLIENT_PRECISION
    multipliers = [
        min(unclipped, limit // max(norm, 1)) for norm in _exact_norms(magnitudes, statistic.norm)
    ]
    # No entry exceeds its vector's norm, so no product exceeds the limit, at most 2**62.
    magnitudes *= np.array(multipliers, dtype=np.int64)[:, None]
    magnitudes >>= CLIENT_PRECISION
    magnitudes *= np.sign(vectors)
    return np.asarray(magnitudes)


def _exact_norms(magnitudes: IntArray, norm: str) -> list[int]:
    """Return each row's L1 norm, or its L2 norm rounded up, as an unbounded integer.

    Entries are cut into digits so short that a row's products of digits add up within 64 bits.
    """
    width = (63 - magnitudes.shape[1].bit_length()) // 2
    shifts = range(0, max(int(magnitudes.max()).bit_length(), 1), width)
    digits = {shift: (magnitudes >> shift) & ((1 << width) - 1) for shift in shifts}
    total = np.zeros(len(magnitudes), dtype=object)
    for shift, digit in digits.items():
        if norm == "l1":
            total += digit.sum(axis=1).astype(object) << shift
            continue
        for other_shift, other in digits.items():
            total += np.einsum("ij,ij->i", digit, other).astype(object) << (shift + other_shift)
    return [value if norm == "l1" else ceil_sqrt(value) for value in total]
