"""Exact values of the statistics that are sums over rows, for one block of rows."""

from collections.abc import Sequence

import numpy as np

from epsilean.core.statistics import (
    ROW_PRECISION,
    ByPosition,
    Clipping,
    ClusterCounts,
    ClusterSpreads,
    IntArray,
    MarginalCounts,
    Nearest,
    RowStatistic,
    Rule,
    SecondMoment,
)


def assign(rule: Rule, rows: IntArray, first_index: int = 0) -> IntArray:
    """Return each row's cluster, or -1 for a row that the rule skips."""
    if isinstance(rule, ByPosition):
        return rule.labels(first_index, first_index + len(rows))
    if isinstance(rule, Nearest):
        return np.asarray(((rule.centers**2).sum(1) - 2 * rows @ rule.centers.T).argmin(1))
    projected = (rows @ rule.projection.T) >> 14
    distances = ((projected[:, None, :] - rule.centers) ** 2).sum(2)
    labels = distances.argmin(1)
    if rule.n_clusters == 1:
        return np.asarray(labels)
    first, second = np.sort(distances, axis=1)[:, :2].astype(object).T
    margin = rule.margin_squared
    return np.where((first * margin.denominator <= second * margin.numerator), labels, -1)


def _norms(residuals: IntArray) -> IntArray:
    return np.asarray(np.ceil(np.sqrt((residuals**2).sum(1))).astype(np.int64))


def clip(clipping: Clipping, rows: IntArray, labels: IntArray) -> IntArray:
    """Return each row's clipped residual."""
    residuals = rows - clipping.origins[labels]
    divisors = np.maximum(clipping.radii[labels], _norms(residuals))
    products = residuals * ((clipping.bound << ROW_PRECISION) // divisors)[:, None]
    return np.asarray(np.sign(products) * (np.abs(products) >> ROW_PRECISION))


def _total(statistic: RowStatistic, rows: IntArray, first_index: int) -> IntArray:
    if isinstance(statistic, MarginalCounts):
        tables = []
        for marginal in statistic.marginals:
            shape = [statistic.domain[column] for column in marginal]
            cells = np.ravel_multi_index(tuple(rows[:, column] for column in marginal), shape)
            tables.append(np.bincount(cells, minlength=int(np.prod(shape))))
        return np.concatenate(tables).astype(np.int64)
    if isinstance(statistic, SecondMoment):
        clipped = clip(statistic.clipping, rows, np.zeros(len(rows), np.int64))
        return np.asarray(clipped.T @ clipped)
    labels = assign(statistic.rule, rows, first_index)
    rows, labels = rows[labels >= 0], labels[labels >= 0]
    total = np.zeros(statistic.shape, np.int64)
    if isinstance(statistic, ClusterCounts):
        np.add.at(total, labels, 1)
    elif isinstance(statistic, ClusterSpreads):
        radii, bound = statistic.clipping.radii[labels], statistic.bound
        norms = _norms(rows - statistic.clipping.origins[labels])
        np.add.at(total, labels, np.minimum(norms, 2 * radii) * bound // radii - bound)
    else:
        np.add.at(total, labels, clip(statistic.clipping, rows, labels))
    return total


def block_totals(
    statistics: Sequence[RowStatistic], rows: IntArray, first_index: int = 0
) -> list[IntArray]:
    """Return each statistic over `rows`, the first of which is row `first_index` of the data."""
    return [_total(statistic, rows, first_index) for statistic in statistics]
