"""`measurements.csv`: every noisy count that a release paid for, with its proved error bar."""

from collections.abc import Iterator, Sequence
from itertools import chain, product

from epsilean.release.report.markup import some
from epsilean.synthesis.measurements import Bin, MeasuredTable
from epsilean.tables.schema import Column, Schema
from epsilean.tables.writing import csv_bytes, csv_field

MEASUREMENTS_NAME = "measurements.csv"


def measurements_csv(schema: Schema, tables: Sequence[MeasuredTable]) -> bytes:
    """Give each count a line, which has three cells for each column that it involves."""
    ways = max(len(table.columns) for table in tables)
    parts = (f"{part}_{way + 1}" for way in range(ways) for part in ("column", "value", "label"))
    header = csv_bytes(["measurement", "count", "error_95", *parts], ())
    lines = (_lines(schema, table, number, ways) for number, table in enumerate(tables, 1))
    return header + "".join(chain.from_iterable(lines)).encode(errors="replace")


def _lines(schema: Schema, table: MeasuredTable, number: int, ways: int) -> Iterator[str]:
    axes = [
        [_cells(schema.columns[position], one) for one in bins]
        for position, bins in zip(table.columns, table.bins, strict=True)
    ]
    unused = ",,," * (ways - len(axes))
    for count, cells in zip(table.counts.ravel().tolist(), product(*axes), strict=True):
        yield f"{number},{int(count)},{table.error_bar},{','.join(cells)}{unused}\n"


def _cells(column: Column, one: Bin) -> str:
    """The value is as the table writes it: categories joined by bars, or a range's two ends."""
    values = [column.text(category) for category in one.categories]
    if one.low is not None and one.high is not None:
        values = [" to ".join(dict.fromkeys(map(column.text, (one.low, one.high))))]
    values += column.missing[: one.missing]
    label = one.label
    if len(one.categories) > 1:
        label = some([*["missing"] * one.missing, *map(column.display, one.categories)], 3)
    return ",".join(map(csv_field, (column.name, " | ".join(values), label)))
