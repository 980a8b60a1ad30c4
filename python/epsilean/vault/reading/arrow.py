"""Reads a column of Arrow cells quickly, with the outcome that `CellReader.read` gives each."""

import json
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.text import quoted
from epsilean.vault.reading.cells import CellReader, Cells

# Numbers that can be read in one way only, whichever decimal mark is likelier.
_SIGN, _EXPONENT = r"^ *-?", r"(?:[eE][+-]?[0-9]{1,3})? *$"
_NOT_THOUSANDS = r"[0-9]+[.,](?:[0-9]{1,2}|[0-9]{4,})|(?:0|[0-9]{4,})[.,][0-9]{3}"
_PLAIN = {
    mark: rf"{_SIGN}(?:[0-9]+{decimals}|{_NOT_THOUSANDS}){_EXPONENT}"
    for mark, decimals in {".": r"(?:\.[0-9]+)?", ",": "(?:,[0-9]+)?", None: ""}.items()
}
_STRETCHES = 8192, 512
# Made once, since `Array.cast` takes longer to prepare than a wide table's column to convert.
_TO_BYTES, _TO_FLOAT = pc.CastOptions.safe(pa.large_binary()), pc.CastOptions.safe(pa.float64())


def read_arrow(reader: CellReader, array: Any) -> Cells:
    """Read an Arrow array, or refuse its type."""
    if isinstance(array, pa.ChunkedArray):
        parts = [read_arrow(reader, chunk) for chunk in array.chunks or [pa.nulls(0, array.type)]]
        return np.concatenate([part[0] for part in parts]), np.concatenate([p[1] for p in parts])
    if pa.types.is_run_end_encoded(array.type):
        rows = np.arange(array.offset, array.offset + len(array))
        runs = pa.array(np.searchsorted(array.run_ends.to_numpy(), rows, "right"))
        array = pa.DictionaryArray.from_arrays(runs, array.values)
    cells = _read_ignoring_nulls(reader, array)
    if array.null_count:
        reader.mark_null(cells, _to_numpy(array.is_null()))
    return cells


def with_stored_type(array: Any, field: Any) -> Any:
    """Restore the type of pandas periods, which Arrow may load as plain integers."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") != b"pandas.period":
        return array
    try:
        import pandas

        period = pandas.PeriodDtype(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
        return array.cast(pa.array(pandas.array([], period)).type)
    except (ImportError, KeyError, TypeError, ValueError):
        raise InputError(
            f"Column {quoted(field.name)} holds pandas periods, which only the pandas that wrote "
            "them can read. Install it, or save the column as text."
        ) from None


def _read_ignoring_nulls(reader: CellReader, array: Any) -> Cells:
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        # Each entry is read once, and never copied for each row that holds it.
        entries = _without_views(array.dictionary)
        used = array.indices.dictionary_encode(null_encoding="encode")
        return _repeated(read_arrow(reader, entries.take(used.dictionary)), used.indices)
    if isinstance(kind, pa.BaseExtensionType):
        return _read_extension(reader, array)
    if types.is_timestamp(kind) and kind.tz:
        return reader.read_array(_to_numpy(_on_own_clock(reader, array)))
    if types.is_time(kind):
        array = pc.replace_substring_regex(array.cast(pa.string()), r"\.0+$", "")
    elif types.is_floating(kind) or (types.is_temporal(kind) and not types.is_interval(kind)):
        return reader.read_array(_to_numpy(array))
    elif types.is_integer(kind) or types.is_boolean(kind):
        # Left in, one null would turn every integer into a float.
        return reader.read_array(_to_numpy(array.fill_null(pa.scalar(False).cast(kind))))
    elif types.is_decimal(kind) or types.is_null(kind):
        return reader.read_each(array.to_pylist())
    elif not any(word in str(kind).partition("<")[0] for word in ("string", "binary")):
        raise reader.refusal(f"cells of type {quoted(kind)}", "Convert it, or leave it out.")
    text = pc.call_function("cast", [_without_views(array)], _TO_BYTES)
    text = text.fill_null(b"") if text.null_count else text
    if not text.buffers()[2]:  # every cell is empty, as in the columns that short rows lack
        value, status = reader.read(b"")
        return np.full(len(text), value), np.full(len(text), status, np.uint8)
    return (_read_numerals if reader.takes_any_number else _read_distinct)(reader, text)


def _read_extension(reader: CellReader, array: Any) -> Cells:
    if array.type.extension_name == "arrow.uuid":
        return reader.read_each(array.to_pylist())
    if array.type.extension_name != "pandas.period":
        return read_arrow(reader, array.storage)
    if reader.takes_any_number:
        raise reader.refusal("periods")
    import pandas  # it registered the type, so it is there

    ordinals = array.storage.fill_null(0).dictionary_encode()
    period = array.type.to_pandas_dtype()
    periods = pandas.arrays.PeriodArray(_to_numpy(ordinals.dictionary), dtype=period)
    return _repeated(reader.read_each(periods), ordinals.indices)


def _on_own_clock(reader: CellReader, array: Any) -> Any:
    try:
        return pc.local_timestamp(array)
    except pa.ArrowInvalid:
        holds = f"times in the unknown zone {quoted(array.type.tz)}"
        raise reader.refusal(holds, 'Convert it to a zone such as "Europe/Paris".') from None


def _without_views(array: Any) -> Any:
    """Copy text out of views, for which Arrow 17 has no cast and later versions few kernels."""
    if array.type not in (pa.string_view(), pa.binary_view()):
        return array
    return pa.array(array.view(pa.binary_view()).to_pylist(), pa.large_binary())


def _read_numerals(reader: CellReader, text: Any) -> Cells:
    if reader.notation.decimal != ".":
        return _read_by_pattern(reader, text)
    numbers = _cast_finite(text, doubts_mark=reader.doubts_mark)
    cells = reader.read_array(numbers)
    if len(others := np.flatnonzero(np.isnan(numbers))):
        read = _read_by_pattern if len(others) > 16 else _read_distinct
        cells[0][others], cells[1][others] = read(reader, text.take(others))
    return cells


def _cast_finite(text: Any, *, doubts_mark: bool) -> NDArray[np.float64]:
    """Parse cells with Arrow's cast. Each that it cannot parse is NaN, and so may others be."""
    _, offsets, content = text.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    # One bad cell fails a whole cast. So skip words and empty cells, and cast a stretch at a time.
    likely = bounds[1:] > bounds[:-1]
    likely &= np.frombuffer(content, np.uint8).take(bounds[1:] - 1) - ord("0") < 10
    if doubts_mark and b"." in content.to_pybytes():
        likely &= np.frombuffer(content, np.uint8).take(bounds[1:] - 4, mode="clip") != ord(".")
    text = text if likely.all() else text.filter(likely)
    parsed = np.full(len(text), np.nan)
    with suppress(pa.ArrowInvalid, UnicodeDecodeError):
        pc.call_function("cast", [text[:16]], _TO_FLOAT)  # a cast is slow to fail for many cells
        _cast_stretches(text, parsed, *_STRETCHES)
    parsed[np.isinf(parsed)] = np.nan
    if len(parsed) == len(likely):
        return parsed
    numbers = np.full(len(likely), np.nan)
    numbers[likely] = parsed
    return numbers


def _cast_stretches(text: Any, into: NDArray[np.float64], size: int, *smaller: int) -> None:
    for start in range(0, len(text), size):
        stretch, place = text.slice(start, size), into[start : start + size]
        try:
            place[:] = _to_numpy(pc.call_function("cast", [stretch], _TO_FLOAT))
        except (pa.ArrowInvalid, UnicodeDecodeError):
            if smaller:
                _cast_stretches(stretch, place, *smaller)


def _read_by_pattern(reader: CellReader, text: Any) -> Cells:
    mark = None if reader.doubts_mark else reader.notation.decimal
    plain = pc.match_substring_regex(text, _PLAIN[mark])
    numerals = pc.ascii_trim_whitespace(text.filter(plain).cast(pa.large_string()))
    numbers = _to_numpy(pc.replace_substring(numerals, ",", ".").cast(pa.float64()))
    values, status = np.empty(len(text)), np.empty(len(text), np.uint8)
    quick = _to_numpy(plain)
    values[quick], status[quick] = reader.read_array(numbers)
    values[~quick], status[~quick] = _read_distinct(reader, text.filter(pc.invert(plain)))
    return values, status


def _read_distinct(reader: CellReader, text: Any) -> Cells:
    encoded = text.dictionary_encode()
    return _repeated(reader.read_each(encoded.dictionary.to_pylist()), encoded.indices)


def _repeated(cells: Cells, indices: Any) -> Cells:
    positions = _to_numpy(indices)
    return cells[0][positions], cells[1][positions]


def _to_numpy(array: Any) -> NDArray[Any]:
    # `to_numpy` imports pandas, which takes longer than reading most files.
    if array.type in (pa.float64(), pa.int32()) and len(array) and not array.null_count:
        return np.from_dlpack(array)
    return np.asarray(array.to_numpy(zero_copy_only=False))
