"""The noisy counts that a release paid for, in one shape for every method. All of it is public."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, product

import numpy as np

from epsilean.core.arrays import FloatArray
from epsilean.core.grid import Grid
from epsilean.core.statistics import Recoding
from epsilean.release.grids import grid_of
from epsilean.release.report.markup import some
from epsilean.synthesis.derived import derived_from
from epsilean.synthesis.methods import Outcome
from epsilean.synthesis.table import missing_codes
from epsilean.synthesis.workload import Workload
from epsilean.tables.schema import Column, NumericColumn, Schema
from epsilean.tables.writing import csv_bytes, csv_field


@dataclass(frozen=True)
class Bin:
    """The numbers from `low` to `high` inclusive, or some `categories`, and some missing values.

    `value` is as the table writes them, and `label` is for people. `reasons` are positions in the
    column's `missing_codes`.
    """

    value: str
    label: str
    low: float | None = None
    high: float | None = None
    categories: tuple[int, ...] = ()
    reasons: tuple[int, ...] = ()


Bins = tuple[Bin, ...]


@dataclass(frozen=True)
class MeasuredTable:
    """`counts` has an axis for each column. Each count is within `error_bar`, 19 times in 20.

    A column past the schema's is a gap or an ending, as in `derived.py`.
    """

    columns: tuple[int, ...]
    names: tuple[str, ...]
    bins: tuple[Bins, ...]
    counts: FloatArray
    error_bar: int


@dataclass(frozen=True)
class Basis:
    """The tables that were `measured`, in order, or else the Net's queries and their columns."""

    measured: Sequence[MeasuredTable]
    queried: Sequence[tuple[int, ...]] = ()
    n_queries: int = 0


def basis_of(workload: Workload, outcome: Outcome) -> Basis:
    if measured := _measurements(workload.schema, outcome):
        return Basis(measured)
    return Basis([], workload.column_sets(), workload.n_queries)


def measurements_csv(tables: Sequence[MeasuredTable]) -> bytes:
    """Give each count a line, which has three cells for each column that it involves."""
    ways = max(len(table.columns) for table in tables)
    parts = (f"{part}_{way + 1}" for way in range(ways) for part in ("column", "value", "label"))
    header = csv_bytes(["measurement", "count", "error_95", *parts], ())
    lines = (_lines(table, number, ways) for number, table in enumerate(tables, 1))
    return header + "".join(chain.from_iterable(lines)).encode(errors="replace")


def _lines(table: MeasuredTable, number: int, ways: int) -> Iterator[str]:
    axes = [
        [",".join(map(csv_field, (name, one.value, one.label))) for one in bins]
        for name, bins in zip(table.names, table.bins, strict=True)
    ]
    unused = ",,," * (ways - len(axes))
    for count, cells in zip(table.counts.ravel().tolist(), product(*axes), strict=True):
        yield f"{number},{int(count)},{table.error_bar},{','.join(cells)}{unused}\n"


def _measurements(schema: Schema, outcome: Outcome) -> list[MeasuredTable]:
    tables, listed = [], derived_from(schema)[2] if outcome.chosen else schema.columns

    def add(columns: Sequence[int], bins: Sequence[Bins], counts: FloatArray, bar: int) -> None:
        names = tuple(listed[column].name for column in columns)
        tables.append(MeasuredTable(tuple(columns), names, tuple(bins), counts, bar))

    if (noisy := outcome.noisy) is not None:
        cells, start = [_declared_bins(column) for column in listed], 0
        for columns in noisy.statistic.marginals:
            shape = [len(cells[column]) for column in columns]
            counts = noisy.measured.counts[start : (start := start + int(np.prod(shape)))]
            add(columns, [cells[c] for c in columns], counts.reshape(shape), noisy.error_bar)
    grid = cache(lambda column: grid_of(listed[column]))
    for table in outcome.chosen:
        axes = np.argsort([recoding.column for recoding in table.recodings])
        recodings = [table.recodings[axis] for axis in axes]
        bins = [_recoded_bins(listed[r.column], grid(r.column), r) for r in recodings]
        add([r.column for r in recodings], bins, table.counts.transpose(axes), table.error_bar)
    return tables


def _declared_bins(column: Column) -> Bins:
    if isinstance(column, NumericColumn):
        cuts = column.cut_points
        below = cuts - 1 if column.integer else np.nextafter(cuts, -np.inf)
        lows, highs = [column.low, *cuts.tolist()], [*below.tolist(), column.high]
        bins = [_range(column, *ends) for ends in zip(column.cell_names, lows, highs, strict=False)]
    else:
        bins = [_list(column, (position,)) for position in range(len(column.values))]
    return (*bins, *(Bin(code, "missing", reasons=(0,)) for code in column.missing[:1]))


def _recoded_bins(column: Column, grid: Grid, recoding: Recoding) -> Bins:
    assert recoding.cuts is not None
    starts = np.append(0, recoding.cuts)
    stops = np.minimum(np.append(recoding.cuts, grid.size), grid.size)
    lows, highs, nexts = (grid.values(codes).tolist() for codes in (starts, stops - 1, stops))
    runs: list[list[int]] = [[] for _ in range(recoding.size)]
    for run in np.flatnonzero(starts < stops).tolist():
        runs[recoding.groups[run]].append(run)
    # Each missing code has a run. In a stored release, all of them were in the last run.
    missing = recoding.groups[starts >= grid.size]
    missing = missing if len(missing) or not column.missing else recoding.groups[-1:]
    bins = []
    for group, own in enumerate(runs):
        reasons = tuple(np.flatnonzero(missing == group).tolist())
        if own and isinstance(column, NumericColumn):
            low, high = lows[own[0]], highs[own[-1]]
            label = _span(column, grid, low, high, nexts[own[-1]])
            bins.append(_range(column, label, low, high, reasons))
        else:
            codes = tuple(code for run in own for code in range(starts[run], stops[run]))
            bins.append(_list(column, codes, reasons))
    return tuple(bins)


def _range(
    column: Column, label: str, low: float, high: float, reasons: tuple[int, ...] = ()
) -> Bin:
    span = " to ".join(dict.fromkeys(map(column.text, (low, high))))
    value = " | ".join([span, *(missing_codes(column)[reason] for reason in reasons)])
    return Bin(value, " or ".join([label, *_missing(column, reasons)]), low, high, (), reasons)


def _list(column: Column, categories: tuple[int, ...], reasons: tuple[int, ...] = ()) -> Bin:
    values = [*map(column.text, categories), *(missing_codes(column)[r] for r in reasons)]
    names, missing = [*map(column.display, categories)], _missing(column, reasons)
    label = some(missing + names, 3) if len(names) > 1 else " | ".join(names + missing)
    return Bin(" | ".join(values), label, categories=categories, reasons=reasons)


def _missing(column: Column, reasons: tuple[int, ...]) -> list[str]:
    """Name missing values, with their codes unless they are the column's one usual kind."""
    if not reasons or (0 in reasons and len(column.missing) < 2):
        return ["missing"] * bool(reasons)
    return [f"missing ({some([missing_codes(column)[r] or 'empty' for r in reasons], 3)})"]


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
