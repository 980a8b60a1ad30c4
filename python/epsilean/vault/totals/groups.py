"""Exact totals by group, for one block of rows."""

from math import prod

import numpy as np

from epsilean.compiling import kernel
from epsilean.core.arrays import IntArray
from epsilean.core.statistics.groups import Curve, EntryCounts, GroupTotals
from epsilean.vault.totals.recoded import recode


def group_total(statistic: GroupTotals | EntryCounts, rows: IntArray) -> IntArray:
    cells, values = entries(statistic, rows)
    total = np.zeros(prod(statistic.shape), np.int64)
    np.add.at(total, cells.ravel(), values.ravel())
    return total.reshape(statistic.shape)


def entries(statistic: GroupTotals | EntryCounts, rows: IntArray) -> tuple[IntArray, IntArray]:
    """Return cells and values: row i adds `values[i, j]` to the flat cell `cells[i, j]`."""
    totals = statistic if isinstance(statistic, GroupTotals) else statistic.totals
    groups = np.zeros(len(rows), np.int64)
    for recoding in totals.by:
        groups = groups * recoding.size + recode(recoding, rows)

    weights, values = _heights(totals.weight, rows), []
    for term in totals.terms:
        offsets = _heights(term.curve, rows) - term.origins[groups]
        if term.sides is not None:
            offsets = np.take(term.sides, offsets > 0)
        products = weights * offsets * (rows[:, term.curve.column] < term.stop)
        sizes = np.minimum(np.abs(products) // term.divisors[groups], totals.limit)
        values.append(np.sign(products) * sizes)

    if isinstance(statistic, GroupTotals):
        return groups[:, None] * len(values) + np.arange(len(values)), np.column_stack(values)
    bins = np.searchsorted(statistic.edges, values[0], "right")
    cells = (statistic.pools[groups] * statistic.shape[1] + bins)[:, None]
    return cells, np.ones_like(cells)


def _heights(curve: Curve, rows: IntArray) -> IntArray:
    heights = rows[:, curve.column].astype(np.int64)
    _interpolate(curve.knots, curve.heights, heights)
    return heights


@kernel
def _interpolate(knots: IntArray, heights: IntArray, codes: IntArray) -> None:
    """Replace each code with its height."""
    for row, code in enumerate(codes):
        passed = 0
        for knot in knots:
            passed += knot <= code
        left = max(passed - 1, 0)
        codes[row] = heights[left]
        if 0 < passed < len(knots):
            rise, width = heights[passed] - heights[left], knots[passed] - knots[left]
            codes[row] += rise * (code - knots[left]) // width
