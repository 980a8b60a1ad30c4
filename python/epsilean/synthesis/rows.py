"""Synthetic rows, and how they are written and typed. The types follow from the schema alone."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from epsilean.core.arrays import FloatArray, IntArray
from epsilean.tables.columns import typed
from epsilean.tables.schema import CategoricalColumn, Column, NumericColumn, Schema
from epsilean.tables.writing import csv_bytes, csv_field
from epsilean.text import fold, quoted

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_CELLS_AT_ONCE = 1 << 20
_ARROW_TYPES = {
    "boolean": "bool",
    "integer": "int64",
    "number": "float64",
    "text": "string",
    "date": "date32",
}
# Left to itself, pandas would choose the type of these by whether a row happens to be null.
_NULLABLE_IN_PANDAS = {"boolean": "boolean", "integer": "Int64"}


@dataclass(frozen=True)
class SyntheticTable:
    """Rows, held as the row-major number of each one's cell, or else as `by_column`."""

    schema: Schema
    cells: IntArray
    by_column: FloatArray | None = None

    @classmethod
    def shuffled(
        cls, schema: Schema, histogram: IntArray, generator: np.random.Generator
    ) -> "SyntheticTable":
        """List a histogram's rows in random order, so that any part of them is a fair sample."""
        cells = np.repeat(np.arange(len(histogram), dtype=np.int32), histogram)
        generator.shuffle(cells)
        return cls(schema, cells)

    @classmethod
    def from_values(cls, schema: Schema, values: FloatArray) -> "SyntheticTable":
        """Hold values of shape (columns, n), as `tables/columns.py` defines them."""
        return cls(schema, np.empty(0, np.int64), np.asarray(values, np.float64))

    def __len__(self) -> int:
        return len(self.cells) if self.by_column is None else self.by_column.shape[1]

    def values(self, position: int, rows: slice = slice(None)) -> FloatArray:
        """Return the values of one column. A missing one is NaN."""
        if self.by_column is not None:
            return self.by_column[position, rows]
        shape = self.schema.shape
        cells = self.cells[rows] // math.prod(shape[position + 1 :]) % shape[position]
        return self.schema.columns[position].cell_values[cells]

    def to_csv(self) -> bytes:
        columns = self.schema.columns
        writers = [lru_cache(2**12)(partial(_field, column)) for column in columns]
        pieces = [csv_bytes(self.schema.names, ())]
        step = max(_CELLS_AT_ONCE // len(columns), 1)
        for start in range(0, len(self), step):
            fields = []
            for position, write in enumerate(writers):
                distinct, codes = _distinct(self.values(position, slice(start, start + step)))
                fields.append(np.array([*map(write, distinct.tolist())], object)[codes].tolist())
            pieces.append(b"\n".join(map(b",".join, zip(*fields, strict=True))) + b"\n")
        return b"".join(pieces)

    def to_frame(self, library: str) -> Any:
        import pyarrow

        columns = self.schema.columns
        arrays = [_array(column, self.values(position)) for position, column in enumerate(columns)]
        table = pyarrow.table(arrays, names=self.schema.names)
        if library == "pandas":
            nullable = {
                column.name: _NULLABLE_IN_PANDAS[kind]
                for column in columns
                if (kind := output_type(column)) in _NULLABLE_IN_PANDAS and _has_nulls(column)
            }
            frame = table.to_pandas(integer_object_nulls=True, date_as_object=False)
            return frame.astype(nullable)
        return table if library == "pyarrow" else import_module(library).from_arrow(table)


def output_type(column: Column) -> str:
    """Return the declared type, or else the one that fits every value and the missing code."""
    if column.type is not None:
        return column.type
    if isinstance(column, CategoricalColumn):
        return "integer" if all(map(_WHOLE_NUMBER.fullmatch, column.labels)) else "text"
    codes = (code for code in column.missing[:1] if typed(code, "number") is not None)
    whole = column.integer and all(typed(code, "integer") is not None for code in codes)
    return "integer" if whole else "number"


def type_warnings(schema: Schema) -> list[str]:
    """Name the columns of booleans that a data frame would get as text."""
    return [
        f'Column {quoted(column.name)} will hold the text "true" and "false", which astype(bool) '
        'makes all true. For booleans, give it "type": "boolean" in the schema, and otherwise '
        '"type": "text".'
        for column in schema.columns
        if isinstance(column, CategoricalColumn)
        and column.type is None
        and set(map(fold, column.values)) <= {"true", "false"}
    ]


def _has_nulls(column: Column) -> bool:
    return bool(column.missing) and _missing_as(column) is None


def _missing_as(column: Column) -> Any:
    """With a declared type, a missing value is null. Without one, it is its code if that fits."""
    return None if column.type else typed(column.missing[0], output_type(column))


def _array(column: Column, values: FloatArray) -> Any:
    import pyarrow

    kind = output_type(column)
    if isinstance(column, NumericColumn) and kind in ("integer", "number"):
        nulls = np.isnan(values)
        numbers = np.where(nulls, 0, values).astype(_ARROW_TYPES[kind])
        array = pyarrow.array(numbers, mask=nulls)
        return array.fill_null(_missing_as(column)) if column.missing else array
    distinct, codes = _distinct(values)
    items = [
        _missing_as(column) if math.isnan(value) else typed(column.text(value), kind)
        for value in distinct.tolist()
    ]
    return pyarrow.array(items, _ARROW_TYPES[kind]).take(codes)


def _distinct(values: FloatArray) -> tuple[FloatArray, IntArray]:
    distinct = np.unique(values)  # much faster than with return_inverse
    return distinct, np.searchsorted(distinct, values)


def _field(column: Column, value: float) -> bytes:
    # An empty cell is quoted, so that a row of one is not taken for a blank line.
    return (csv_field(column.text(value)) or '""').encode(errors="replace")


def library_of(data: object) -> str:
    """Name the library whose frame the user gets back."""
    from narwhals import dependencies as found

    if found.is_polars_dataframe(data) or found.is_polars_lazyframe(data):
        return "polars"
    return "pandas" if found.is_pandas_dataframe(data) else "pyarrow"


def longest_line(schema: Schema) -> int:
    """Return about the most bytes that a row takes in a CSV file."""
    length = 0
    for column in schema.columns:
        texts = (*column.missing, "0" * 24) if isinstance(column, NumericColumn) else column.labels
        length += 1 + max(len(text.encode(errors="replace")) for text in texts)
    return length


# Stored pickles name the class so.
Rows = SyntheticTable
