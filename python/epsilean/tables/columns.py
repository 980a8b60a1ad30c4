"""What is publicly known about one column, and how synthesis divides it into cells."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.tables.limits import MAX_CELLS
from epsilean.tables.numerals import parse_number
from epsilean.text import quoted


@dataclass(frozen=True)
class NumericColumn:
    """Numbers between `low` and `high`. `edges`, if given, run from `low` to `high`."""

    name: str
    low: float
    high: float
    integer: bool = False
    bins: int | None = None
    edges: tuple[float, ...] | None = None
    missing: tuple[str, ...] = ()
    fill: float | None = None

    @property
    def fill_value(self) -> float:
        """What stands in for a value that is missing or cannot be read."""
        return (self.low + self.high) / 2 if self.fill is None else self.fill

    @cached_property
    def cut_points(self) -> NDArray[np.float64]:
        """The least value of every cell but the first."""
        if self.edges is not None:
            inner = np.array(self.edges[1:-1], dtype=np.float64)
            return np.ceil(inner) if self.integer else inner
        if self.integer:
            first, count = int(self.low), int(self.high) - int(self.low) + 1
            bins = min(self.bins or count, count)
            if bins <= MAX_CELLS:
                return np.array([first - (-count * i // bins) for i in range(1, bins)], np.float64)
        elif self.bins is not None:
            # In decimal arithmetic, so that the third of ten bins of [0, 1] ends at 0.3 exactly.
            low, high = Fraction(repr(self.low)), Fraction(repr(self.high))
            step = (high - low) / self.bins
            return np.array([float(low + step * i) for i in range(1, self.bins)], np.float64)
        raise InputError(
            f"Column {quoted(self.name)} has too many possible values for a synthetic table. "
            "In the schema, give it bins = 20, say, or edges = [...]."
        )

    @property
    def size(self) -> int:
        """The number of cells. Declared missing values share the last."""
        return len(self.cut_points) + 1 + bool(self.missing)

    def cells_of(self, values: NDArray[np.float64]) -> NDArray[np.intp]:
        """Find the cell of each number. One outside the bounds gets the nearest cell."""
        return np.searchsorted(
            self.cut_points, np.rint(values) if self.integer else values, "right"
        )

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """How each cell is written: a value near its middle, which reads back into it."""
        end = self.high + 1 if self.integer else self.high
        edges = [self.low, *self.cut_points.tolist(), end]
        codes = {parse_number(code) for code in self.missing}
        inside = (self._label(start, stop, codes) for start, stop in pairwise(edges))
        return (*inside, *self.missing[:1])

    def _label(self, start: float, stop: float, missing_codes: set[float | None]) -> str:
        middle = (start + stop) / 2
        if self.integer:
            choices = [math.ceil(middle) - 1, start, stop - 1]
        else:
            choices = [float(f"{middle:.12g}"), (start + middle) / 2, start]
        usable = (value for value in choices if start <= value < stop)
        value = next((value for value in usable if value not in missing_codes), start)
        text = str(_plain(value))
        # Where the decimal mark is a comma, 1.125 would read as a thousand and more.
        return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text

    def to_json(self) -> dict[str, Any]:
        """Return the column's entry in a schema."""
        entry = {
            "min": _plain(self.low),
            "max": _plain(self.high),
            "integer": self.integer or None,
            "bins": self.bins,
            "edges": [_plain(edge) for edge in self.edges] if self.edges else None,
            "missing": list(self.missing) or None,
            "fill": None if self.fill is None else _plain(self.fill),
        }
        return {key: value for key, value in entry.items() if value is not None}


@dataclass(frozen=True)
class CategoricalColumn:
    """One of a list of `values`. Once read, a value is its position in that list."""

    name: str
    values: tuple[str, ...]
    missing: tuple[str, ...] = ()
    fill: str | None = None

    @property
    def fill_value(self) -> float:
        """The position of the category that stands in for a missing or unreadable value."""
        return 0 if self.fill is None else self.values.index(self.fill)

    @property
    def size(self) -> int:
        """The number of cells. Declared missing values share the last."""
        return len(self.values) + bool(self.missing)

    def cells_of(self, values: NDArray[np.float64]) -> NDArray[np.intp]:
        """Find the cell of each position, which is the position itself."""
        return values.astype(np.intp)

    @property
    def labels(self) -> tuple[str, ...]:
        """How each cell is written."""
        return self.values + self.missing[:1]

    def to_json(self) -> dict[str, Any]:
        """Return the column's entry in a schema."""
        entry = {
            "values": list(self.values),
            "missing": list(self.missing) or None,
            "fill": self.fill,
        }
        return {key: value for key, value in entry.items() if value is not None}


Column = NumericColumn | CategoricalColumn


def _plain(value: float) -> float:
    """Drop the `.0` of a whole number."""
    return int(value) if value == int(value) and abs(value) < 1e16 else value
