"""Reads a table against its schema, block by block, repairing each row on its own.

A number out of range is clamped. A cell that is empty, unreadable or declared missing is a missing
value, and its row still counts.
"""

import copy
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.core.queries import Neighbors
from epsilean.errors import InputError
from epsilean.tables.columns import Column, NumericColumn
from epsilean.tables.entries import FileOptions
from epsilean.tables.limits import BLOCK_CELLS, MAX_INPUT_ROWS
from epsilean.tables.numerals import is_numeral
from epsilean.tables.rules import Rule
from epsilean.tables.schema import Schema, positional_names
from epsilean.text import decode, quoted
from epsilean.vault.reading.cells import CellReader, Cells, Status
from epsilean.vault.reading.memory import open_memory
from epsilean.vault.reading.partitions import header_of
from epsilean.vault.reading.repairs import ColumnRepairs, Repairs
from epsilean.vault.reading.source import Block, RecordSource, notation_of
from epsilean.vault.reading.stored import StoredTable

RowsRead = Callable[[int], object]


class Table:
    """Rows to be read, any number of times. Made by `open_table`.

    `array` is the caller's own float array, unscanned and uncopied, if reading it takes no more
    than clamping, which a kernel may then do itself. `repairs` describes the last complete pass.
    With `person`, a pass appends to `ids` that column's raw cells for each block, before it yields
    the block. Neither may be published, and nor may `size`, which is the source's.
    """

    repairs: Repairs

    def __init__(
        self,
        data: Any,
        schema: Schema,
        neighbors: Neighbors,
        progress: RowsRead | None,
        person: str | None,
    ) -> None:
        self.schema, self.neighbors, self._progress = schema, neighbors, progress
        wanted = [*schema.names] if person is None else [*schema.names, person]
        self._source = _open(data, wanted, schema.columns, schema.file)
        self._positions = self._source.header.locate(wanted)
        self._notation = notation_of(schema.file, self._source.likely_decimal)
        is_plain = person is None and _is_plain_array(data, schema)
        self.array: NDArray[Any] | None = data if is_plain else None
        self.ids: list[Any] = []
        self.size = self._source.size

    def pieces(self) -> list["Table"]:
        """Split the rows, in order, into tables that can be pickled. Only Parquet has any."""
        pieces = []
        for source in self._source.pieces():
            piece = copy.copy(self)
            piece._source, piece.size, piece._progress, piece.ids = source, source.size, None, []
            pieces.append(piece)
        return pieces

    def require_unchanged(self) -> None:
        """Refuse a file that has changed since it was opened. Each pass ends with this."""
        if isinstance(self._source, StoredTable):
            self._source.require_unchanged()

    def features(self) -> Iterator[NDArray[np.float64]]:
        """Yield blocks of shape (n, d) for clustering. A missing value is NaN, or else `fill`."""
        rows = max(1, BLOCK_CELLS // len(self.schema.feature_names))
        fills = np.array([[column.fill_value] for column in self.schema.columns])
        # Clustering has no edges for a float32 to fall beside.
        for values, status in self._repaired(as_printed=False, rows=rows):
            if status.any():
                np.copyto(values, fills, where=status != Status.READ)
            yield self.schema.to_features(values)

    def all_features(self) -> NDArray[np.float64]:
        """Return the features of a table that fits in memory, as one array."""
        return np.concatenate([np.empty((0, len(self.schema.feature_names))), *self.features()])

    def codes(self) -> Iterator[NDArray[np.int32]]:
        """Yield blocks of shape (n, columns), of cell numbers. Count the breaks of rules."""
        for values, status in self._repaired(rules=self.schema.rules):
            codes = np.empty(values.shape[::-1], np.int32)
            for index, column in enumerate(self.schema.columns):
                own, absent = values[index], status[index] != Status.READ
                if absent.any():
                    codes[~absent, index] = column.cells_of(own[~absent])
                    codes[absent, index] = column.missing_cells(own[absent].astype(np.intp))
                else:
                    codes[:, index] = column.cells_of(own)
            yield codes

    def values(self) -> Iterator[NDArray[np.float64]]:
        """Yield blocks of shape (columns, n), in which a missing value is NaN."""
        return starmap(_with_nans, self._repaired())

    def check(self) -> Repairs:
        """Read every row, refusing a broken file, or a column that is at odds with the schema.

        These refusals depend on the data, so they are outside the privacy guarantee.
        """
        for _ in self._repaired():
            pass
        self.repairs.require_readable_columns()
        return self.repairs

    def _repaired(
        self, *, as_printed: bool = True, rows: int = BLOCK_CELLS, rules: Sequence[Rule] = ()
    ) -> Iterator[Cells]:
        """Yield what `CellReader` makes of at most `rows` rows, clamped, of shape (columns, n)."""
        columns, replace = self.schema.columns, self.neighbors == "replace"
        readers = [CellReader(c, self._notation, as_printed=as_printed) for c in columns]
        repairs = Repairs([ColumnRepairs(column) for column in columns])
        # A block costs some time for each column, so that of a wide table has more cells.
        size = max(
            BLOCK_CELLS // len(columns), min(BLOCK_CELLS // 1024, 8 * BLOCK_CELLS // len(columns))
        )
        self.ids.clear()
        for block in self._source.blocks(self._positions, size, gaps=replace):
            values, status = _read_block(readers, block[: len(columns)])
            _clamp(values, status, repairs)
            if status.max(initial=0) >= Status.EMPTY:
                self._record_failures(block, status, repairs)
            if rules:
                named = dict(zip(self.schema.names, _with_nans(values, status), strict=True))
                repairs.broken += Counter({rule: int(rule.broken(named).sum()) for rule in rules})
            repairs.rows += len(block[0])
            if repairs.rows > MAX_INPUT_ROWS:
                raise InputError(f"The data has more than the limit of {MAX_INPUT_ROWS:,} rows.")
            if self._progress:
                self._progress(repairs.rows)
            for start in range(0, len(block[0]), rows):
                part = slice(start, start + rows)
                if len(block) > len(columns):
                    misaligned = status[0, part] == Status.MISALIGNED
                    self.ids.append(_nulled(block[-1][part], misaligned))
                yield values[:, part], status[:, part]
        for reader, found in zip(readers, repairs.columns, strict=True):
            if example := reader.ambiguous_example():
                found.failures[Status.AMBIGUOUS] += 1
                found.examples.setdefault(Status.AMBIGUOUS, (0, example))
        repairs.skipped = self._source.skipped
        self.repairs = repairs

    def _record_failures(self, block: Block, status: NDArray[np.uint8], repairs: Repairs) -> None:
        for index, found in enumerate(repairs.columns):
            for kind in map(Status, range(Status.EMPTY, int(status[index].max()) + 1)):
                if len(failed := np.flatnonzero(status[index] == kind)):
                    found.failures[kind] += len(failed)
                    row, cell = repairs.rows + failed[0] + 1, block[index][int(failed[0])]
                    found.examples.setdefault(kind, (int(row), self._shown(cell)))

    def _shown(self, cell: Any) -> str:
        try:
            cell = cell.as_py() if hasattr(cell, "as_py") else cell
            return decode(cell, self._notation.encoding) if isinstance(cell, bytes) else str(cell)
        except Exception:  # a cell can hold any object, and no value may cause a failure
            return type(cell).__name__


def open_table(
    source: Any,
    schema: Schema,
    neighbors: Neighbors,
    progress: RowsRead | None = None,
    *,
    person: str | None = None,
) -> Table:
    """Open a path, an array or a frame, and check its header. No row is read yet.

    `progress` is called after each block, with the number of rows read so far in that pass.
    `person` names a column of IDs, which is not in the schema.
    """
    return Table(source, schema, neighbors, progress, person)


def column_names(source: Any) -> tuple[str, ...]:
    """Return the names in the first row. Columns without names are called `x0`, `x1` and so on."""
    names = _open(header_of(source), (), (), FileOptions()).header.names
    given = () if names == positional_names(len(names)) else names
    if number := next(filter(is_numeral, given), None):
        raise InputError(
            f"A column is named with the number {quoted(number)}, so the header could be someone's "
            "data, which the release would publish. Add a header, or pass an array. If it is the "
            'header, confirm it with bounds={"name": (low, high)}.'
        )
    if isinstance(source, str | os.PathLike) and sum(map(bool, names)) == 1:
        # Only the rows below could tell a title from a header, and they must not decide it.
        raise InputError(
            f"The file's first row holds only {quoted(max(names))}, which could be a title. "
            'Name the columns, with a schema or with bounds={"name": (low, high)}.'
        )
    return names


def _open(
    data: Any, wanted: Sequence[str], columns: Sequence[Column], options: FileOptions
) -> RecordSource:
    if isinstance(data, str | os.PathLike):
        from epsilean.vault.reading.files import open_file  # arrays are read without Arrow

        return open_file(Path(data), wanted, options, columns)
    # Columns without names are the schema's, so only names can tell which column has the IDs.
    keyed = isinstance(data, list | tuple) and any(isinstance(row, Mapping) for row in data)
    return open_memory(data, wanted if keyed else wanted[: len(columns)])


def _is_plain_array(data: Any, schema: Schema) -> bool:
    return (
        type(data) in (np.ndarray, np.memmap)
        and data.ndim == 2
        and data.dtype in (np.float32, np.float64)
        and all(isinstance(c, NumericColumn) and not c.missing for c in schema.columns)
        and all(c.type != "date" and c.fill is None for c in schema.columns)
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
        if reader.readings and (values[index] != np.rint(values[index])).any():
            reader.readings.setdefault("decimal", "")
    return values, status


def _with_nans(values: NDArray[np.float64], status: NDArray[np.uint8]) -> NDArray[np.float64]:
    return np.where(status == Status.READ, values, np.nan) if status.any() else values


def _nulled(cells: Any, nulls: NDArray[np.bool_]) -> Any:
    if not nulls.any():
        return cells
    if isinstance(cells, np.ndarray):
        return np.where(nulls, np.array(None), cells)
    import pyarrow

    return cells.take(pyarrow.array(np.arange(len(nulls)), mask=nulls))


def _clamp(values: NDArray[np.float64], status: NDArray[np.uint8], repairs: Repairs) -> None:
    for numbers, outcomes, found in zip(values, status, repairs.columns, strict=True):
        column = found.column
        if isinstance(column, NumericColumn):
            outside = (numbers < column.low) | (numbers > column.high)
            if outside.any():
                outside &= outcomes == Status.READ
                found.clamped += int(np.count_nonzero(outside))
                np.clip(numbers, column.low, column.high, out=numbers, where=outside)
