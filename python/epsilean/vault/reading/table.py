"""Reads a table against its schema, block by block, repairing each row on its own.

A number out of range is clamped. A row with a cell that is empty or unreadable, and not declared
missing, is dropped under add/remove. Under replace-one, where the number of rows is public, that
cell gets the column's fill value instead.
"""

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.tables.columns import Column, NumericColumn
from epsilean.tables.entries import FileOptions
from epsilean.tables.limits import BLOCK_CELLS, MAX_INPUT_ROWS
from epsilean.tables.numerals import is_numeral
from epsilean.tables.schema import Schema
from epsilean.text import decode, quoted
from epsilean.vault.reading.cells import CellReader, Cells, Status
from epsilean.vault.reading.memory import open_memory
from epsilean.vault.reading.repairs import ColumnRepairs, Repairs
from epsilean.vault.reading.source import Block, RecordSource, notation_of
from epsilean.vault.reading.stored import StoredTable

RowsRead = Callable[[int], object]


class Table:
    """Rows to be read, any number of times. Made by `open_table`.

    `array` is the caller's own float array, unscanned and uncopied, if reading it takes no more
    than the rule for NaN and clamping. A kernel may then apply those itself. `repairs` describes
    the last complete pass, and is not private.
    """

    def __init__(
        self, data: Any, schema: Schema, neighbors: str, progress: RowsRead | None
    ) -> None:
        if neighbors not in ("add-remove", "replace"):
            raise InputError(
                f'neighbors must be "add-remove" or "replace", not {quoted(neighbors)}.'
            )
        self.schema, self.neighbors, self._progress = schema, neighbors, progress
        self._source = _open(data, schema.columns, schema.file)
        self._positions = self._source.header.locate(schema.names)
        self._notation = notation_of(schema.file, self._source.likely_decimal)
        self.array: NDArray[Any] | None = data if _is_plain_array(data, schema) else None
        self.repairs: Repairs | None = None

    @property
    def size(self) -> int | None:
        """The number of rows, if the format tells it without a pass. Not private."""
        return getattr(self._source, "size", None)

    def pieces(self) -> list["Table"]:
        """Split the rows, in order, into tables that can be pickled. Only Parquet has any."""
        pieces = []
        for source in getattr(self._source, "pieces", tuple)():
            piece = copy.copy(self)
            piece._source, piece._progress, piece.repairs = source, None, None
            pieces.append(piece)
        return pieces

    def require_unchanged(self) -> None:
        """Refuse a file that has changed since it was opened. Each pass ends with this."""
        if isinstance(self._source, StoredTable):
            self._source.require_unchanged()

    def features(self, *, strict: bool = False) -> Iterator[NDArray[np.float64]]:
        """Yield blocks of shape (n, d) for clustering. With `strict`, refuse as `check` does."""
        rows = max(1, BLOCK_CELLS // len(self.schema.feature_names))
        for values, _ in self._repaired(strict=strict, fills_missing=True):
            for start in range(0, values.shape[1], rows):
                yield self.schema.to_features(values[:, start : start + rows])

    def codes(self, *, strict: bool = False) -> Iterator[NDArray[np.int32]]:
        """Yield blocks of shape (n, columns) for synthesis. `strict` is as in `features`."""
        shape = self.schema.shape
        for values, status in self._repaired(strict=strict):
            codes = np.empty(values.shape[::-1], np.int32)
            for index, column in enumerate(self.schema.columns):
                cells = column.cells_of(values[index])
                codes[:, index] = np.where(status[index] == Status.MISSING, shape[index] - 1, cells)
            yield codes

    def values(self) -> Iterator[NDArray[np.float64]]:
        """Yield blocks of shape (columns, n), in which a missing value is NaN."""
        for values, status in self._repaired(strict=True):
            yield np.where(status == Status.MISSING, np.nan, values)

    def check(self) -> Repairs:
        """Read every row, refusing a broken file, or a column in which nothing can be read.

        These refusals depend on the data, so they are outside the privacy guarantee.
        """
        for _ in self._repaired(strict=True):
            pass
        assert self.repairs is not None
        return self.repairs

    def _repaired(self, *, strict: bool, fills_missing: bool = False) -> Iterator[Cells]:
        """Yield the values and the status of the rows that are kept, of shape (columns, n)."""
        columns, replace = self.schema.columns, self.neighbors == "replace"
        # Clustering, which fills what is missing, has no edges for a float32 to fall beside.
        readers = [CellReader(c, self._notation, as_printed=not fills_missing) for c in columns]
        repairs = Repairs([ColumnRepairs(column) for column in columns])
        # A block costs some time for each column, so that of a wide table has more cells.
        rows = max(
            BLOCK_CELLS // len(columns), min(BLOCK_CELLS // 1024, 8 * BLOCK_CELLS // len(columns))
        )
        for block in self._source.blocks(self._positions, rows, gaps=replace):
            values, status = _read_block(readers, block)
            _clamp(values, repairs)
            damaged = status.max(axis=0) >= Status.EMPTY
            if count := int(damaged.sum()):
                self._record_failures(block, status, repairs)
                if replace:
                    repairs.filled += count
                else:
                    repairs.dropped += count
                    values, status = values[:, ~damaged], status[:, ~damaged]
            if fills_missing:
                _count_defaults(status, repairs)
            repairs.rows += len(damaged)
            if repairs.rows > MAX_INPUT_ROWS:
                raise InputError(f"The data has more than the limit of {MAX_INPUT_ROWS:,} rows.")
            if self._progress:
                self._progress(repairs.rows)
            if values.size:
                yield values, status
        repairs.notes = list(getattr(self._source, "notes", ()))
        self.repairs = repairs
        if strict:
            repairs.require_readable_columns()

    def _record_failures(self, block: Block, status: NDArray[np.uint8], repairs: Repairs) -> None:
        blank = (status == Status.EMPTY).all(axis=0)
        repairs.blank += int(blank.sum())
        for raw, outcomes, found in zip(block, status, repairs.columns, strict=True):
            failed = np.flatnonzero((outcomes >= Status.EMPTY) & ~blank)
            kinds, firsts, counts = np.unique(
                outcomes[failed], return_index=True, return_counts=True
            )
            for kind, first, count in zip(map(Status, kinds), failed[firsts], counts, strict=True):
                found.failures[kind] += int(count)
                if kind not in found.examples:
                    found.examples[kind] = (repairs.rows + first + 1, self._shown(raw[int(first)]))

    def _shown(self, cell: Any) -> str:
        try:
            cell = cell.as_py() if hasattr(cell, "as_py") else cell
            return decode(cell, self._notation.encoding) if isinstance(cell, bytes) else str(cell)
        except Exception:  # a cell can hold any object, and no value may cause a failure
            return type(cell).__name__


def open_table(
    source: Any, schema: Schema, neighbors: str, progress: RowsRead | None = None
) -> Table:
    """Open a path, an array or a frame, and check its header. No row is read yet.

    `progress` is called after each block, with the number of rows read so far in that pass.
    """
    return Table(source, schema, neighbors, progress)


def column_names(source: Any) -> tuple[str, ...]:
    """Return the names in the first row. Columns without names are called `x0`, `x1` and so on."""
    names = _open(source, (), FileOptions()).header.names
    if not isinstance(source, str | os.PathLike):
        return names
    if number := next(filter(is_numeral, names), None):
        raise InputError(
            f"The file's first row holds the number {quoted(number)}, so it could be someone's "
            "data, which the release would publish as the names of the columns. Add a header, or "
            'pass an array. If it is the header, confirm it with bounds={"name": (low, high)}.'
        )
    if sum(map(bool, names)) == 1:
        # Only the rows below could tell a title from a header, and they must not decide it.
        raise InputError(
            f"The file's first row holds only {quoted(max(names))}, which could be a title. "
            'Name the columns, with a schema or with bounds={"name": (low, high)}.'
        )
    return names


def features_of(source: Any, schema: Schema, neighbors: str) -> NDArray[np.float64]:
    """Return all the features of a table that fits in memory, as one array."""
    blocks = list(open_table(source, schema, neighbors).features())
    return np.concatenate(blocks) if blocks else np.empty((0, len(schema.feature_names)))


def _open(data: Any, columns: Sequence[Column], options: FileOptions) -> RecordSource:
    if isinstance(data, str | os.PathLike):
        return StoredTable(Path(data), columns, options)
    return open_memory(data, [column.name for column in columns])


def _is_plain_array(data: Any, schema: Schema) -> bool:
    return (
        type(data) in (np.ndarray, np.memmap)
        and data.ndim == 2
        and data.dtype in (np.float32, np.float64)
        and all(isinstance(c, NumericColumn) and not c.missing for c in schema.columns)
        and all(c.type != "date" for c in schema.columns)
    )


def _read_block(readers: Sequence[CellReader], block: Block) -> Cells:
    shape = (len(block), len(block[0]))
    values, status = np.empty(shape), np.empty(shape, np.uint8)
    for index, (reader, raw) in enumerate(zip(readers, block, strict=True)):
        if isinstance(raw, np.ndarray):
            values[index], status[index] = reader.read_array(raw)
        else:
            from epsilean.vault.reading.arrow import read_arrow

            values[index], status[index] = read_arrow(reader, raw)
    return values, status


def _count_defaults(status: NDArray[np.uint8], repairs: Repairs) -> None:
    for outcomes, found in zip(status, repairs.columns, strict=True):
        if found.column.missing and found.column.fill is None:
            found.defaulted += int(np.count_nonzero(outcomes == Status.MISSING))


def _clamp(values: NDArray[np.float64], repairs: Repairs) -> None:
    for numbers, found in zip(values, repairs.columns, strict=True):
        column = found.column
        if isinstance(column, NumericColumn):
            outside = np.count_nonzero((numbers < column.low) | (numbers > column.high))
            if outside:
                found.clamped += int(outside)
                np.clip(numbers, column.low, column.high, out=numbers)
