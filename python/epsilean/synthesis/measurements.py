"""The noisy counts that a release paid for, in one shape for every method. All of it is public."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from epsilean.core.arrays import FloatArray
from epsilean.core.grid import Grid
from epsilean.core.statistics import Recoding
from epsilean.synthesis.gridded import grid_of
from epsilean.synthesis.methods import Outcome
from epsilean.tables.schema import Column, NumericColumn, Schema


@dataclass(frozen=True)
class Bin:
    """The numbers from `low` to `high` inclusive, or some `categories`, and perhaps "missing"."""

    label: str
    low: float | None = None
    high: float | None = None
    categories: tuple[int, ...] = ()
    missing: bool = False


@dataclass(frozen=True)
class MeasuredTable:
    """`counts` has an axis for each column. Each count is within `error_bar`, 19 times in 20."""

    columns: tuple[int, ...]
    bins: tuple[tuple[Bin, ...], ...]
    counts: FloatArray
    error_bar: int


def measurements_of(schema: Schema, outcome: Outcome) -> list[MeasuredTable]:
    """List the tables in the order in which they were measured. The Net mechanism has none."""
    tables = []
    if (noisy := outcome.noisy) is not None:
        cells, start = [_declared_bins(column) for column in schema.columns], 0
        for columns in noisy.statistic.marginals:
            bins = tuple(cells[column] for column in columns)
            shape = [len(axis) for axis in bins]
            counts = noisy.measured.counts[start : (start := start + int(np.prod(shape)))]
            tables.append(MeasuredTable(columns, bins, counts.reshape(shape), noisy.error_bar))
    grid = cache(lambda column: grid_of(schema.columns[column]))
    for table in outcome.chosen:
        axes = np.argsort([recoding.column for recoding in table.recodings])
        recodings = [table.recodings[axis] for axis in axes]
        bins = tuple(_recoded_bins(schema.columns[r.column], grid(r.column), r) for r in recodings)
        columns = tuple(recoding.column for recoding in recodings)
        tables.append(MeasuredTable(columns, bins, table.counts.transpose(axes), table.error_bar))
    return tables


def _declared_bins(column: Column) -> tuple[Bin, ...]:
    names = column.cell_names
    if isinstance(column, NumericColumn):
        cuts = column.cut_points
        below = cuts - 1 if column.integer else np.nextafter(cuts, -np.inf)
        lows, highs = [column.low, *cuts.tolist()], [*below.tolist(), column.high]
        bins = [Bin(*parts) for parts in zip(names, lows, highs, strict=False)]
    else:
        bins = [
            Bin(names[position], categories=(position,)) for position in range(len(column.values))
        ]
    return (*bins, *[Bin("missing", missing=True)] * bool(column.missing))


def _recoded_bins(column: Column, grid: Grid, recoding: Recoding) -> tuple[Bin, ...]:
    assert recoding.cuts is not None
    starts = np.append(0, recoding.cuts)
    stops = np.minimum(np.append(recoding.cuts, grid.size), grid.size)
    lows, highs, nexts = (grid.values(codes).tolist() for codes in (starts, stops - 1, stops))
    runs: list[list[int]] = [[] for _ in range(recoding.size)]
    for run in np.flatnonzero(starts < stops).tolist():
        runs[recoding.groups[run]].append(run)
    bins = []
    for group, own in enumerate(runs):
        missing = bool(column.missing and group == recoding.groups[-1])
        if own and isinstance(column, NumericColumn):
            low, high = lows[own[0]], highs[own[-1]]
            label = _span(column, grid, low, high, nexts[own[-1]]) + " or missing" * missing
            bins.append(Bin(label, low, high, missing=missing))
        else:
            categories = tuple(code for run in own for code in range(starts[run], stops[run]))
            names = [*map(column.display, categories), *["missing"] * missing]
            bins.append(Bin(" | ".join(names), categories=categories, missing=missing))
    return tuple(bins)


def _span(column: NumericColumn, grid: Grid, low: float, high: float, following: float) -> str:
    """Name a run of the grid. One that begins just after a round number is "over" that number."""
    show = column.display
    if low == high or column.integer:
        return " to ".join(dict.fromkeys([show(low), show(high)]))
    before = float(grid.values(max(int(grid.codes(low)) - 1, 0)))
    start = f"over {show(before)}" if _digits(before) < _digits(low) - 2 else show(low)
    is_open = not np.isnan(following) and _digits(following) < _digits(high)
    return f"{start} to under {show(following)}" if is_open else f"{start} to {show(high)}"


def _digits(number: float) -> int:
    return len(np.format_float_positional(number, trim="-"))
