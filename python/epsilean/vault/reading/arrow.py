"""Reads a column of Arrow cells quickly, with the outcome that `CellReader.read` gives each."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epsilean.tables.columns import NumericColumn
from epsilean.vault.reading.cells import CellReader, Cells, date_text

# Numbers that can be read in one way only, whichever decimal mark is likelier.
_SIGN, _EXPONENT = r"^ *-?", r"(?:[eE][+-]?[0-9]{1,3})? *$"
_NOT_THOUSANDS = r"[0-9]+[.,](?:[0-9]{1,2}|[0-9]{4,})|(?:0|[0-9]{4,})[.,][0-9]{3}"
_PLAIN = {
    mark: rf"{_SIGN}(?:[0-9]+(?:[{mark}][0-9]+)?|{_NOT_THOUSANDS}){_EXPONENT}" for mark in ".,"
}


def read_arrow(reader: CellReader, array: Any) -> Cells:
    """Read an Arrow array of any type."""
    if isinstance(array, pa.ChunkedArray):
        parts = [read_arrow(reader, chunk) for chunk in array.chunks] or [reader.read_each([])]
        return np.concatenate([part[0] for part in parts]), np.concatenate([p[1] for p in parts])
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    cells = _read_ignoring_nulls(reader, array)
    if array.null_count:
        reader.mark_null(cells, _to_numpy(array.is_null()))
    return cells


def _read_ignoring_nulls(reader: CellReader, array: Any) -> Cells:
    kind, types = array.type, pa.types
    if types.is_floating(kind):
        return reader.read_array(_to_numpy(array))
    if types.is_integer(kind) or types.is_boolean(kind):
        # Left in, one null would turn every integer into a float.
        return reader.read_array(_to_numpy(array.fill_null(pa.scalar(False).cast(kind))))
    if types.is_decimal(kind):
        return reader.read_each(array.to_pylist())
    if types.is_date(kind) or types.is_timestamp(kind):
        plain = array.cast(pa.timestamp(kind.unit)) if types.is_timestamp(kind) else array
        return reader.read_each(date_text(str(moment)) for moment in _to_numpy(plain))
    if not any(word in str(kind).partition("<")[0] for word in ("string", "binary")):
        return reader.read_each([NotImplemented] * len(array))
    text = array.cast(pa.large_binary()).fill_null(b"")
    if isinstance(reader.column, NumericColumn):
        return _read_numerals(reader, text)
    return _read_distinct(reader, text)


def _read_numerals(reader: CellReader, text: Any) -> Cells:
    mark = reader.notation.decimal
    if mark == "." and (numbers := _all_finite(text)) is not None:
        return reader.read_array(numbers)
    plain = pc.match_substring_regex(text, _PLAIN[mark])
    numerals = pc.ascii_trim_whitespace(text.filter(plain).cast(pa.large_string()))
    numbers = _to_numpy(pc.replace_substring(numerals, ",", ".").cast(pa.float64()))
    values, status = np.empty(len(text)), np.empty(len(text), np.uint8)
    quick = _to_numpy(plain)
    values[quick], status[quick] = reader.read_array(numbers)
    values[~quick], status[~quick] = _read_distinct(reader, text.filter(pc.invert(plain)))
    return values, status


def _all_finite(text: Any) -> NDArray[np.float64] | None:
    """Parse a column that holds nothing but finite numbers, as most do."""
    try:
        # A cast is slow to fail, so try a few cells first.
        text[:64].cast(pa.float64())
        numbers = _to_numpy(text.cast(pa.float64()))
    except (pa.ArrowInvalid, UnicodeDecodeError):
        return None
    return numbers if np.isfinite(numbers).all() else None


def _read_distinct(reader: CellReader, text: Any) -> Cells:
    encoded = text.dictionary_encode()
    values, status = reader.read_each(encoded.dictionary.to_pylist())
    indices = _to_numpy(encoded.indices)
    return values[indices], status[indices]


def _to_numpy(array: Any) -> NDArray[Any]:
    return np.asarray(array.to_numpy(zero_copy_only=False))
