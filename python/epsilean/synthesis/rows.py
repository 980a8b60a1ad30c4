"""Turns a histogram into rows with the user's own names and labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import narwhals as nw
import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.tables.numerals import parse_number
from epsilean.tables.schema import Column, NumericColumn, Schema
from epsilean.tables.writing import csv_bytes

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class SyntheticTable:
    """Synthetic rows, each as the row-major number of its cell."""

    schema: Schema
    cells: IntArray

    @classmethod
    def shuffled(
        cls, schema: Schema, histogram: IntArray, generator: np.random.Generator
    ) -> "SyntheticTable":
        """List a histogram's rows in random order, so that any part of them is a fair sample."""
        cells = np.repeat(np.arange(len(histogram), dtype=np.int32), histogram)
        generator.shuffle(cells)
        return cls(schema, cells)

    def to_csv(self) -> bytes:
        shape = self.schema.shape
        occupied = np.unravel_index(np.flatnonzero(np.bincount(self.cells)), shape)
        fields = [np.empty(size, dtype=object) for size in shape]
        for column, codes, written in zip(self.schema.columns, occupied, fields, strict=True):
            labels = column.labels
            for code in np.unique(codes).tolist():
                written[code] = csv_bytes([labels[code]], ()).removesuffix(b"\n")
        pieces = [csv_bytes(self.schema.names, ())]
        for start in range(0, len(self.cells), _ROWS_AT_ONCE):
            block = np.unravel_index(self.cells[start : start + _ROWS_AT_ONCE], shape)
            columns = [
                written[codes].tolist() for written, codes in zip(fields, block, strict=True)
            ]
            pieces.append(b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n")
        return b"".join(pieces)

    def to_frame(self, library: str) -> Any:
        import pyarrow

        codes = np.unravel_index(self.cells, self.schema.shape)
        arrays = [
            pyarrow.array(_values(column)).take(taken)
            for column, taken in zip(self.schema.columns, codes, strict=True)
        ]
        table = pyarrow.table(arrays, names=self.schema.names)
        if library == "pyarrow":
            return table
        if library == "pandas":
            # Left to itself, pandas makes floats of a column of integers if one happens to be null.
            nullable = {
                column.name: import_module(library).Int64Dtype()
                for column, array in zip(self.schema.columns, arrays, strict=True)
                if array.type == pyarrow.int64() and None in _values(column)
            }
            return table.to_pandas(integer_object_nulls=True).astype(nullable)
        return nw.from_arrow(table, backend=import_module(library)).to_native()


def _values(column: Column) -> Sequence[object]:
    """Return each cell's value. Their type follows from the schema, never from the data."""
    if isinstance(column, NumericColumn):
        numbers = [parse_number(label) for label in column.labels]
        if column.integer and all(n is None or (abs(n) < 2**63 and n % 1 == 0) for n in numbers):
            return [None if number is None else int(number) for number in numbers]
        return numbers
    if all(_WHOLE_NUMBER.fullmatch(label) for label in column.labels):
        return [int(label) for label in column.labels]
    return [label.encode(errors="replace").decode() for label in column.labels]


def library_of(data: object) -> str:
    """Name the library whose frame the user gets back."""
    found = nw.dependencies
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
