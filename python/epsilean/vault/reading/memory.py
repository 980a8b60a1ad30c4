"""Tables in memory: arrays, lists of rows, dicts of columns and data frames."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.tables.header import Header
from epsilean.tables.numerals import is_numeral
from epsilean.tables.schema import positional_names
from epsilean.vault.reading.cells import MISALIGNED
from epsilean.vault.reading.source import Block, RecordSource

_WHERE = "the data"
_SAFE_MOMENTS = np.array(["0001-01-03", "9999-12-29"], "datetime64[s]")


class _Columns(RecordSource):
    """Columns that can be sliced by position."""

    def __init__(self, names: Sequence[str], columns: Sequence[Any]) -> None:
        self.header = Header(names, _WHERE)
        self._columns = columns

    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        columns = [self._columns[position] for position in positions]
        # Even no rows make a block, so that whether a type is refused does not depend on them.
        for start in range(0, max(len(columns[0]), 1), rows):
            yield [_cells(column, slice(start, start + rows)) for column in columns]


def open_memory(data: Any, wanted: Sequence[str]) -> RecordSource:
    """Open data in memory. Columns without names are taken to be `wanted`, in that order."""
    if _is_pandas(data, "Series"):
        data = data.to_frame()
    if _is_pandas(data, "DataFrame"):
        names = _frame_names(list(data.columns), wanted)
        return _Columns(names, [column for _, column in data.items()])
    if hasattr(data, "toarray"):  # before dicts, since some sparse arrays are dicts
        raise InputError("Sparse input is not supported. Pass data.toarray().")
    if isinstance(data, Mapping):
        return _open_dict(data)
    if isinstance(data, list | tuple):
        return _open_rows(data, wanted)
    if not isinstance(data, np.ndarray) and (frame := _as_frame(data)) is not None:
        return _Columns([str(name) for name in frame.columns], list(frame.iter_columns()))
    if hasattr(data, "__array__"):
        return _open_array(data if np.ma.isMaskedArray(data) else np.asarray(data), wanted)
    raise InputError(
        f"The data must be a path, an array or a data frame, not {type(data).__name__}."
    )


def _frame_names(labels: list[Any], wanted: Sequence[str]) -> Sequence[str]:
    """Labels that are not text may be someone's row, so they count only if the schema has them."""
    names = [str(label) for label in labels]
    if any(isinstance(label, str) for label in labels) or (wanted and set(wanted) <= set(names)):
        return names
    if all(isinstance(label, Real) for label in labels) and labels != list(range(len(labels))):
        if any(map(is_numeral, wanted)):
            return names
        if labels != sorted(labels):
            raise InputError(
                "The frame's columns are named with numbers that are out of order, so they cannot "
                "be matched by position. Sort them, or name them in the bounds or the schema. If "
                "they are the first row of data, read the file again with header=None."
            )
    return _by_position(len(names), wanted)


def _open_array(array: NDArray[Any], wanted: Sequence[str]) -> RecordSource:
    if array.dtype.names and array.ndim == 1:
        return _open_dict({name: array[name] for name in array.dtype.names})
    if array.dtype.kind in "cV":
        raise InputError(f"Complex data not supported: the array's type is {array.dtype}.")
    if array.ndim == 1 and (len(wanted) == 1 or (wanted and not array.size)):
        array = array.reshape(-1, len(wanted))
    if array.ndim != 2:
        raise InputError(
            f"Expected a 2D array of rows and columns, but got a {array.ndim}D array. "
            "Reshape your data, with reshape(-1, 1) if it is a single column."
        )
    return _Columns(_by_position(array.shape[1], wanted), list(array.T))


def _open_rows(rows: Sequence[Any], wanted: Sequence[str]) -> RecordSource:
    """Copy rows into an array of objects. Left to itself, NumPy would infer one type for all."""

    def cells(row: Any) -> Sequence[Any]:
        return [row.get(name) for name in names] if isinstance(row, Mapping) else _listed(row)

    names = wanted or _shared_names(rows)
    array = np.empty((len(rows), len(names)), dtype=object)
    for index, row in enumerate(map(cells, rows)):
        array[index] = _objects(row if len(row) == len(names) else [MISALIGNED] * len(names))
    return _Columns(names, list(array.T))


def _listed(row: Any) -> list[Any]:
    several = isinstance(row, list | tuple) or getattr(row, "ndim", 0) > 0
    return list(row) if several else [row]


def _shared_names(rows: Sequence[Any]) -> Sequence[str]:
    """Return the columns that every row has. They are published, so no one row may choose them."""
    shapes = {
        tuple(map(str, row)) if isinstance(row, Mapping) else len(_listed(row))
        for row in rows
        if row is not None
    }
    if len(shapes) > 1:
        raise InputError(
            "The rows differ in their length or their keys, so they do not tell the columns. "
            'Name the columns, with a schema or with bounds={"name": (low, high)}.'
        )
    shape = shapes.pop() if shapes else 0
    return positional_names(shape) if isinstance(shape, int) else shape


def _open_dict(data: Mapping[Any, Any]) -> RecordSource:
    columns = [_objects(c) if isinstance(c, list | tuple | range) else c for c in data.values()]
    flat = all(
        (isinstance(column, np.ndarray) and column.ndim == 1) or _is_pandas(column, "Series")
        for column in columns
    )
    if not flat or len(set(map(len, columns))) > 1:
        raise InputError("A dict of columns must hold lists or 1D arrays, all of the same length.")
    return _Columns([str(name) for name in data], columns)


def _by_position(width: int, wanted: Sequence[str]) -> Sequence[str]:
    if wanted and len(wanted) != width:
        raise InputError(
            f"The data has {width} columns without names, but {len(wanted)} are expected. "
            "Pass those columns in the order of the schema or bounds, or pass a data frame."
        )
    return wanted or positional_names(width)


def _objects(values: Sequence[Any]) -> NDArray[Any]:
    return np.fromiter(values, dtype=object, count=len(values))


def _is_pandas(data: object, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(data, getattr(sys.modules["pandas"], kind))


def _as_frame(data: Any) -> Any:
    import narwhals

    try:
        frame = narwhals.from_native(data, pass_through=True)
    except narwhals.exceptions.DuplicateError:
        raise InputError("Two columns of the data have the same name. Rename one.") from None
    if isinstance(frame, narwhals.LazyFrame):
        raise InputError("The data is a lazy frame. Collect it first, or pass the file's path.")
    return frame if isinstance(frame, narwhals.DataFrame) else None


def _cells(column: Any, rows: slice) -> Any:
    """Slice a column into a NumPy or Arrow array, chosen by its type and never by its values."""
    if isinstance(column, np.ndarray):
        return column[rows]
    if _is_pandas(column, "Series"):
        return _pandas_cells(column.iloc[rows])
    import narwhals

    part = column[rows]
    if part.dtype in (narwhals.Object, narwhals.Int128, narwhals.UInt128):
        return _objects(part.to_list())
    return part.to_arrow()


def _on_own_clock(moments: NDArray[Any], zone: Any) -> NDArray[Any]:
    """Add each moment's offset. pandas fails on one whose local time is past the year 9999."""
    moments = moments.astype("datetime64[us]") if moments.dtype == "datetime64[ns]" else moments
    near = moments.astype("datetime64[s]").clip(*_SAFE_MOMENTS)
    local = sys.modules["pandas"].DatetimeIndex(near, tz="UTC").tz_convert(zone).tz_localize(None)
    return np.asarray(moments + (local.to_numpy() - near))


def _pandas_cells(part: Any) -> Any:
    """Convert a series. Only some types go through Arrow, which refuses a mix of objects."""
    dtype, pandas = part.dtype, sys.modules["pandas"]
    if isinstance(dtype, np.dtype):
        return part.to_numpy()
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return _on_own_clock(part.dt.tz_convert(None).to_numpy(), dtype.tz)
    if isinstance(dtype, pandas.CategoricalDtype) and len(dtype.categories):
        categories, codes = _pandas_cells(pandas.Series(dtype.categories)), part.array.codes
        if isinstance(categories, np.ndarray) and categories.dtype != object:
            return np.ma.array(categories[codes], mask=codes < 0)
        if not isinstance(categories, np.ndarray):
            import pyarrow

            entries = pyarrow.chunked_array(getattr(categories, "chunks", [categories]))
            indices = pyarrow.array(codes, mask=codes < 0)
            return pyarrow.DictionaryArray.from_arrays(indices, entries.combine_chunks())
    in_arrow = getattr(dtype, "storage", None) == "pyarrow"
    if in_arrow or dtype.kind in "biuf" or isinstance(dtype, pandas.PeriodDtype):
        return getattr(part.array, "__arrow_array__", part.to_numpy)()
    return part.astype(object).to_numpy()
