"""Turns outputs of any shape into named columns of numbers.

An output's numbers depend on that output alone, never on the rest of its batch: the audit's
soundness rests on this. What an output lacks is NaN.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.core.arrays import FloatArray

Positions = NDArray[np.intp]
# A column's name, the outputs that have it, and their values.
Piece = tuple[str, Positions, FloatArray]
Batch = Sequence[Any] | NDArray[Any]

_MAX_DEPTH = 8
_MAX_COLUMNS = 20_000
_EXACT_IN_FLOATS = 2**53
# Keeps the low bits of an integer that a float would round, and its remainders by 3 and 5.
_MODULUS = 15 << 16
# Where an object happens to lie is no part of its value.
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")


def take_apart(outputs: Batch) -> list[Piece]:
    return list(_pieces(outputs, np.arange(len(outputs)), "output", 0))


def commonest_columns(pieces: Iterable[Piece]) -> list[str]:
    """Name the columns that more than one output has."""
    counts: Counter[str] = Counter()
    for name, rows, _ in pieces:
        counts[name] += len(rows)
    return [name for name, count in counts.most_common(_MAX_COLUMNS) if count > 1]


def to_matrix(pieces: Iterable[Piece], columns: Sequence[str], size: int) -> FloatArray:
    """Return an array with one line for each column, and one entry in it for each output."""
    positions = {name: position for position, name in enumerate(columns)}
    matrix = np.full((len(columns), size), np.nan)
    for name, rows, values in pieces:
        if name in positions:
            # Adding zero makes -0.0 the same as 0.0, as it is for `==`.
            matrix[positions[name], rows] = values + 0.0
    return matrix


def _pieces(values: Batch, rows: Positions, name: str, depth: int) -> Iterator[Piece]:
    if depth > _MAX_DEPTH or not len(rows):
        return
    if isinstance(values, np.ndarray):
        yield from _of_array(values, rows, name, depth)
        return
    kinds = list(map(type, values))
    distinct = dict.fromkeys(kinds)
    for kind in distinct:
        if len(distinct) == 1:
            yield from _of_kind(kind, values, rows, name, depth)
        else:
            chosen = [position for position, other in enumerate(kinds) if other is kind]
            yield from _of_kind(kind, [values[i] for i in chosen], rows[chosen], name, depth)


def _of_array(array: NDArray[Any], rows: Positions, name: str, depth: int) -> Iterator[Piece]:
    if array.ndim > 1:
        array = np.asarray(array) if isinstance(array, np.matrix) else array
        yield f"len({name})", rows, np.full(len(rows), float(array.shape[1]))
        for position in range(array.shape[1]):
            yield from _pieces(array[:, position], rows, f"{name}[{position}]", depth + 1)
    elif array.dtype.kind not in "biuf" or np.ma.isMaskedArray(array):
        yield from _pieces(array.tolist(), rows, name, depth)
    else:
        values = array.astype(np.float64, copy=False)
        yield name, rows, values
        if array.dtype.kind in "iu" and (large := np.abs(values) >= _EXACT_IN_FLOATS).any():
            yield f"low bits of {name}", rows[large], (array[large] % _MODULUS).astype(np.float64)


def _of_kind(
    kind: type, values: Sequence[Any], rows: Positions, name: str, depth: int
) -> Iterator[Piece]:
    if issubclass(kind, Enum):
        yield _labels(map(repr, values), rows, name)
    elif issubclass(kind, Real | Decimal | np.bool_):
        yield from _of_numbers(kind, values, rows, name)
    elif issubclass(kind, complex | np.complexfloating):
        yield from _pieces([(value.real, value.imag) for value in values], rows, name, depth)
    elif issubclass(kind, str):
        yield from _of_text(values, rows, name, depth)
    elif issubclass(kind, np.ndarray):
        if kind is np.ndarray and len({(value.shape, value.dtype) for value in values}) == 1:
            yield from _pieces(np.array(values), rows, name, depth)
        else:
            yield from _pieces([value.tolist() for value in values], rows, name, depth)
    elif issubclass(kind, Mapping):
        yield from _of_mappings(values, rows, name, depth)
    elif issubclass(kind, Set):
        members = [dict.fromkeys(sorted(value, key=_text), 1) for value in values]
        yield from _of_mappings(members, rows, name, depth)
    elif issubclass(kind, Sequence):
        yield from _of_sequences(values, rows, name, depth)
    elif hasattr(kind, "__array__") and not issubclass(kind, np.generic):
        yield from _pieces([np.asarray(value) for value in values], rows, name, depth)
        for axis in ("index", "columns"):
            if not callable(getattr(values[0], axis, list)):
                labels = (_text(list(getattr(value, axis))) for value in values)
                yield _labels(labels, rows, f"{name}.{axis}")
    else:
        yield _labels(map(_text, values), rows, name)
        fields = [getattr(value, "__dict__", {}) for value in values]
        if any(fields):
            yield from _of_fields(fields, rows, name, depth)


def _of_numbers(kind: type, values: Sequence[Any], rows: Positions, name: str) -> Iterator[Piece]:
    try:
        numbers = np.array(values, dtype=np.float64)
    except OverflowError:
        numbers = np.array([_saturated(value) for value in values])
    yield name, rows, numbers
    large = np.flatnonzero(np.abs(numbers) >= _EXACT_IN_FLOATS)
    if len(large) and issubclass(kind, int | np.integer):
        remainders = [int(values[i]) % _MODULUS for i in large.tolist()]
        yield f"low bits of {name}", rows[large], np.array(remainders, np.float64)


def _saturated(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return np.inf if number > 0 else -np.inf


def _of_text(texts: Sequence[str], rows: Positions, name: str, depth: int) -> Iterator[Piece]:
    yield _labels(texts, rows, name)
    yield f"len({name})", rows, np.array(list(map(len, texts)), np.float64)
    numbers = {text: list(map(float, _NUMBER.findall(text))) for text in set(texts)}
    yield from _of_sequences([numbers[text] for text in texts], rows, f"numbers({name})", depth)


def _of_sequences(values: Sequence[Any], rows: Positions, name: str, depth: int) -> Iterator[Piece]:
    lengths = np.array(list(map(len, values)))
    yield f"len({name})", rows, lengths.astype(np.float64)
    order = np.argsort(-lengths, kind="stable")
    longest_first, rows = [values[i] for i in order.tolist()], rows[order]
    for position in range(min(int(lengths.max()), _MAX_COLUMNS)):
        having = int(np.count_nonzero(lengths > position))
        entries = [value[position] for value in longest_first[:having]]
        yield from _pieces(entries, rows[:having], f"{name}[{position}]", depth + 1)


def _of_mappings(values: Sequence[Any], rows: Positions, name: str, depth: int) -> Iterator[Piece]:
    yield f"len({name})", rows, np.array(list(map(len, values)), np.float64)
    # Even the order of the keys can follow the rows.
    yield _labels((_text(list(value)) for value in values), rows, f"the keys of {name}")
    yield from _of_fields(values, rows, name, depth)


def _of_fields(values: Sequence[Any], rows: Positions, name: str, depth: int) -> Iterator[Piece]:
    holders, entries = defaultdict(list), defaultdict(list)
    for position, value in enumerate(values):
        for key, entry in value.items():
            holders[text := _text(key)].append(position)
            entries[text].append(entry)
    for text, positions in holders.items():
        yield from _pieces(entries[text], rows[positions], f"{name}[{text}]", depth + 1)


def _text(value: object) -> str:
    return _ADDRESS.sub("", repr(value))


def _labels(texts: Iterable[str], rows: Positions, name: str) -> Piece:
    codes = [zlib.crc32(text.encode(errors="replace")) for text in texts]
    return f"the label of {name}", rows, np.array(codes, np.float64)
