"""Reads one cell. The outcome depends on that cell and on public things, and never fails.

`CellReader.read` is the rule. The vectorized readers are shortcuts that must agree with it.
"""

import math
import sys
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.tables.columns import CategoricalColumn, Column, NumericColumn
from epsilean.tables.numerals import other_mark, parse_number
from epsilean.tables.writing import defuse
from epsilean.text import LEGACY_ENCODING, decode, fold, trim

# Stands for every cell of a row whose cells cannot be matched to the columns.
MISALIGNED = b"\xff\x00misaligned"

# Frames turn all of these into a null. So a null is declared missing if any of them is.
_SPELLINGS_OF_NULL = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})


class Status(IntEnum):
    """What became of a cell. Those from `EMPTY` on make their row need repair."""

    READ = 0
    MISSING = 1
    EMPTY = 2
    UNREADABLE = 3
    AMBIGUOUS = 4
    MISALIGNED = 5


Cell = tuple[float, Status]
Cells = tuple[NDArray[np.float64], NDArray[np.uint8]]


@dataclass(frozen=True)
class Notation:
    """How a table writes its cells. A decimal mark that is not `certain` is only the likelier."""

    decimal: str = "."
    certain: bool = False
    encoding: str = LEGACY_ENCODING


class CellReader:
    """Reads the cells of one column as numbers, or as positions in its list of categories.

    A cell that is not `READ` gets the column's fill value. Numbers are not yet clamped.
    """

    def __init__(self, column: Column, notation: Notation) -> None:
        self.column = column
        self.notation = notation
        self._fill = float(column.fill_value)
        declared = dict.fromkeys(column.missing, self._without_value(Status.MISSING))
        if isinstance(column, CategoricalColumn):
            declared |= {value: (float(i), Status.READ) for i, value in enumerate(column.values)}
        self._by_text = _unique(declared, defuse) | declared
        self._by_folded = _unique(declared, fold)
        self._by_number = _unique(declared, self._declared_number)

        self._null = declared.get("", self._without_value(Status.EMPTY))
        if "" not in declared and _SPELLINGS_OF_NULL & set(map(fold, column.missing)):
            self._null = self._without_value(Status.MISSING)

    def read(self, value: object) -> Cell:
        """Read a cell of any type."""
        if isinstance(value, bytes):
            if value == MISALIGNED:
                return self._without_value(Status.MISALIGNED)
            value = decode(value, self.notation.encoding)
        if isinstance(value, str):
            return self._read_text(trim(value))
        if _is_null(value):
            return self._null
        if isinstance(value, Real | Decimal | np.bool_) and not isinstance(value, np.timedelta64):
            return self._read_typed_number(value)
        if isinstance(value, date | np.datetime64):
            return self._read_text(date_text(str(value)))
        return self._without_value(Status.UNREADABLE)

    def read_each(self, values: Iterable[object]) -> Cells:
        """Read cells one at a time."""
        cached = lru_cache(maxsize=2**16, typed=True)(self.read)
        cells = [cached(v) if type(v) in (str, bytes, int) else self.read(v) for v in values]
        table = np.array(cells, dtype=np.float64).reshape(-1, 2)
        return table[:, 0], table[:, 1].astype(np.uint8)

    def read_array(self, array: NDArray[Any]) -> Cells:
        """Read a one-dimensional array of any type, which may be masked."""
        data = np.asarray(array)
        if data.dtype.kind not in "biuf":
            values, status = self.read_each(data)
        elif isinstance(self.column, CategoricalColumn):
            # Adding zero turns -0.0 into 0.0. Else whichever came first would stand for both.
            with np.errstate(all="ignore"):
                distinct, inverse = np.unique(data + data.dtype.type(0), return_inverse=True)
            values, status = self.read_each(distinct)
            values, status = values[inverse], status[inverse]
        else:
            with np.errstate(all="ignore"):
                values = data.astype(np.float64)
            status = np.zeros(len(values), np.uint8)
            for code in self._by_number:
                coded = values == code
                if data.dtype == np.float32 and abs(code) < 1e38:
                    coded |= data == np.float32(code)
                status[coded] = Status.MISSING
            values[status != 0] = self._fill
            self.mark_null((values, status), np.isnan(values))
        if np.ma.isMaskedArray(array):
            self.mark_null((values, status), np.ma.getmaskarray(array))
        return values, status

    def mark_null(self, cells: Cells, nulls: NDArray[np.bool_]) -> None:
        """Overwrite the cells that hold no value."""
        values, status = cells
        values[nulls], status[nulls] = self._null

    def _declared_number(self, text: str) -> float | None:
        """The value of a category or a missing code, which may be written with a decimal comma."""
        number = parse_number(text)
        if "," in text and (number is None or self.notation.decimal == ","):
            return parse_number(text, ",")
        return number

    def _read_text(self, text: str) -> Cell:
        if cell := self._by_text.get(text) or self._by_folded.get(fold(text)):
            return cell
        if not text:
            return self._null
        number = parse_number(text, self.notation.decimal)
        other = parse_number(text, other_mark(self.notation.decimal))
        if number is not None and other is not None and number != other:
            return self._choose_reading(text, number, other)
        only = other if number is None else number
        return self._without_value(Status.UNREADABLE) if only is None else self._read_number(only)

    def _choose_reading(self, text: str, number: float, other: float) -> Cell:
        """Decide between 1.234 and 1234, from the notation and the schema alone."""
        if self.notation.certain or self.notation.decimal in text:
            return self._read_number(number)
        fitting = [reading for reading in (number, other) if self._fits(reading)]
        if len(fitting) == 1:
            return self._read_number(fitting[0])
        if not fitting and isinstance(self.column, NumericColumn):
            low, high = sorted((number, other))
            if low > self.column.high or high < self.column.low:  # both clamp to the same bound
                return self._read_number(number)
        return self._without_value(Status.AMBIGUOUS)

    def _fits(self, number: float) -> bool:
        column = self.column
        if number in self._by_number or not isinstance(column, NumericColumn):
            return number in self._by_number
        return column.low <= number <= column.high and (number.is_integer() or not column.integer)

    def _read_typed_number(self, value: Any) -> Cell:
        try:
            number = float(value)
        except OverflowError:
            number = math.inf if value > 0 else -math.inf
        except (ValueError, TypeError):
            return self._without_value(Status.UNREADABLE)
        if math.isnan(number):
            return self._null
        # Its digits tell apart what a float64 does not: long codes, and 0.1 in a float32.
        if self._by_text and abs(number) < 1e30 and (cell := self._by_text.get(str(value))):
            return cell
        return self._read_number(number)

    def _read_number(self, number: float) -> Cell:
        if cell := self._by_number.get(number):
            return cell
        if isinstance(self.column, NumericColumn):
            return number, Status.READ
        return self._without_value(Status.UNREADABLE)

    def _without_value(self, status: Status) -> Cell:
        return self._fill, status


def cell_of(column: Column, value: object) -> int | None:
    """Find the cell in which synthesis counts a value, or None if the value cannot be read."""
    number, status = CellReader(column, Notation()).read(value)
    if status == Status.MISSING:
        return column.size - 1
    return int(column.cells_of(np.array([number]))[0]) if status == Status.READ else None


def date_text(text: str) -> str:
    """Drop the time of day from a date that has none."""
    day, _, time = text.replace("T", " ").partition(" ")
    return text if time.strip("0:.") else day


def _is_null(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    nulls = (None, np.ma.masked, getattr(pandas, "NA", None), getattr(pandas, "NaT", None))
    return any(value is null for null in nulls)


def _unique(declared: dict[str, Cell], key: Callable[[str], Hashable]) -> dict[Any, Cell]:
    """Index the declared values by a looser key, leaving out keys that could mean two things."""
    meanings: dict[Hashable, set[Cell]] = {}
    for text, cell in declared.items():
        meanings.setdefault(key(text), set()).add(cell)
    meanings.pop(None, None)
    return {loose: cells.pop() for loose, cells in meanings.items() if len(cells) == 1}
