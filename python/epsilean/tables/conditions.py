"""Conditions on columns, as rules and query files write them: `age = { below = 15 }`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from epsilean.errors import InputError
from epsilean.tables.columns import Column, NumericColumn
from epsilean.tables.entries import as_point, as_text
from epsilean.tables.header import Header
from epsilean.tables.shapes import ANYTHING, Shape
from epsilean.tables.vocabulary import Vocabulary
from epsilean.text import quoted, suggestion

# One value, which is NaN for "missing", or the range from a start up to but not including a stop.
Choice = float | tuple[float, float]

_RANGE = Shape(min=(ANYTHING, "a bound"), below=(ANYTHING, "a bound"))


class ConditionReader:
    """Reads tables of conditions on some columns. `where` says whose they are, for messages."""

    def __init__(self, columns: Sequence[Column], where: str) -> None:
        self.columns = columns
        self.header = Header([column.name for column in columns], where)
        self._vocabulary = cache(lambda position: Vocabulary(columns[position]))

    def read(self, entry: object) -> Iterator[tuple[int, list[Choice]]]:
        """Yield the position of each column that is mentioned, and what it is allowed to be."""
        if not (isinstance(entry, Mapping) and entry and all(isinstance(k, str) for k in entry)):
            raise InputError('It has no conditions on columns. Write them like sex = "Female".')
        for position, allowed in zip(self.header.locate(list(entry)), entry.values(), strict=True):
            choices = allowed if isinstance(allowed, list | tuple) else [allowed]
            if not choices:
                name = self.columns[position].name
                raise InputError(f"The list for {quoted(name)} is empty. Name a value.")
            yield position, [self._choice(position, choice) for choice in choices]

    def _choice(self, position: int, choice: object) -> Choice:
        column = self.columns[position]
        if isinstance(choice, Mapping):
            return _range(column, choice)
        text = "" if choice is None else as_text(choice, f"The condition on {quoted(column.name)}")
        value = self._vocabulary(position).value_of(text)
        if value is None:
            raise InputError(f"{quoted(choice)} is not a value of {_with_hint(column, text)}")
        if isinstance(column, NumericColumn) and (value < column.low or value > column.high):
            raise InputError(
                f"{quoted(choice)} is outside the bounds of {quoted(column.name)}. "
                f"Use a value from {column.text(column.low)} to {column.text(column.high)}."
            )
        return value


def _with_hint(column: Column, text: str) -> str:
    hint = suggestion(text, column.missing)
    if not isinstance(column, NumericColumn):
        hint = suggestion(text, column.labels[:1000])
        if column.value_labels and text in column.value_labels:
            hint = f" It is the label of {quoted(column.values[column.value_labels.index(text)])}."
    return f"{quoted(column.name)}." + (hint or " Use one that the schema allows.")


def _range(column: Column, entry: Mapping[str, Any]) -> tuple[float, float]:
    where = f"The range of {quoted(column.name)}"
    if not isinstance(column, NumericColumn):
        raise InputError(
            f"{quoted(column.name)} has categories, so it takes no range. List its values."
        )
    ends = {
        key: as_point(end, f"{where}: {key}", is_date=column.is_date)
        for key, end in _RANGE.check(entry, where).items()
    }
    if not ends:
        raise InputError(f"{where} is empty. Give min, below or both.")
    if column.integer:
        ends = {key: float(math.ceil(end)) for key, end in ends.items()}
    start, stop = ends.get("min", -math.inf), ends.get("below", math.inf)
    if not (start < stop and start <= column.high and column.low < stop):
        raise InputError(
            f"No value of {quoted(column.name)} is in this range. Make min less than below, "
            "and keep them within the schema's bounds."
        )
    return start, stop
