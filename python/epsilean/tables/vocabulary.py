"""Finds what a piece of text means in a column, among its categories and its missing codes."""

import math
import re
from collections.abc import Callable, Hashable
from typing import Any

from epsilean.tables.columns import CategoricalColumn, Column, typed
from epsilean.tables.dates import day_in_format, day_of, parse_moment
from epsilean.tables.numerals import parse_number
from epsilean.tables.writing import defuse
from epsilean.text import fold

# What R, databases and data frames write for a null. A null is declared missing if any of them is.
NULL_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n"})
_ZERO_FIRST = re.compile(r"[+-]?0[0-9]")
_MONTH = re.compile(r"[0-9]{4}-[0-9]{2}")


class Missing(float):
    """NaN, with the position in `column.missing` of the word that it was read from."""

    position: int

    @classmethod
    def at(cls, position: int) -> "Missing":
        missing = cls(math.nan)
        missing.position = position
        return missing


class Vocabulary:
    """A column's declared words. Each means a category's position, or is `Missing`.

    A word matches exactly, or else by a looser key that no other meaning shares.
    """

    def __init__(self, column: Column, decimal: str = ".") -> None:
        self._column, self._decimal = column, decimal
        declared: dict[str, float] = {w: Missing.at(i) for i, w in enumerate(column.missing)}
        if isinstance(column, CategoricalColumn):
            declared |= {value: float(position) for position, value in enumerate(column.values)}
            declared |= {alias: declared[value] for alias, value in column.spelling.aliases}
        self.by_number: dict[Any, float] = _unique(declared, self._number)
        if isinstance(column, CategoricalColumn):  # longer codes would share a float
            self.by_number = {n: at for n, at in self.by_number.items() if abs(n) < 2**53}
        else:
            # Other rows decide whether a numeral is read as text or as a number. Both must agree.
            declared = {w: self.by_number.get(self._number(w), at) for w, at in declared.items()}
        self.by_text: dict[str, float] = _unique(declared, defuse) | declared
        self._has_zeros_first = any(map(_ZERO_FIRST.match, declared))
        self._by_folded: dict[str, float] = _unique(declared, fold)
        self._by_date: dict[object, float] = _unique(declared, self._date)
        # Long codes, or 1 beside 01, share a value, but a number still matches by its digits.
        self.has_numbers = any(self._number(text) is not None for text in declared)
        self.has_dates = column.type == "date" or bool(self._by_date)
        nulls = (declared[word] for word in column.missing if fold(word) in {*NULL_WORDS, "none"})
        self.null = declared.get("", next(nulls, None))

    def look_up(self, text: str) -> float | None:
        """Return the meaning of trimmed text, unless it takes reading the text as a number."""
        meaning = self.by_text.get(text, self._by_folded.get(fold(text)))
        if meaning is None and self._by_date:
            meaning = self._by_date.get(self._date(text))
        if meaning is not None:
            return meaning
        if not text:
            return self.null
        if self._column.type == "boolean":
            return self.by_number.get(typed(text, "boolean"))
        if self._column.type != "date" or isinstance(self._column, CategoricalColumn):
            return None
        # A month stands for its first day, as a period does.
        day = self._day(text)
        return day_of(f"{text}-01") if day is None and _MONTH.fullmatch(text) else day

    def is_code(self, text: str) -> bool:
        """Tell whether every character of this text counts, so that `0042` is not `042`."""
        column = self._column
        if not isinstance(column, CategoricalColumn) or column.type is not None:
            return isinstance(column, CategoricalColumn) and column.type == "text"
        return self._has_zeros_first and bool(_ZERO_FIRST.match(text))

    def value_of(self, text: str) -> float | None:
        """Return the value that a schema or a query file means by some text."""
        meaning = self.look_up(text)
        if meaning is not None or (number := self._number(text)) is None:
            return meaning
        is_number = not isinstance(self._column, CategoricalColumn) and self._column.type != "date"
        return self.by_number.get(number, number if is_number else None)

    def _number(self, text: str) -> float | None:
        """The value of a declared word, which may be written with a decimal comma."""
        truth = typed(text, "boolean") if self._column.type == "boolean" else None
        if truth is not None and text not in self._column.missing:
            return float(truth)
        number = parse_number(text)
        if "," in text and (number is None or self._decimal == ","):
            return parse_number(text, ",")
        return number

    def _date(self, text: str) -> object:
        """In a column of dates, any moment stands for its day."""
        return self._day(text) if self._column.type == "date" else parse_moment(text)

    def _day(self, text: str) -> int | None:
        pattern = self._column.spelling.format
        return day_in_format(text, pattern) if pattern else day_of(text)


def _unique(declared: dict[str, float], key: Callable[[str], Hashable]) -> dict[Any, float]:
    """Index the declared words by a looser key, leaving out keys that could mean two things."""
    meanings: dict[Hashable, list[float]] = {}
    for text, meaning in declared.items():
        meanings.setdefault(key(text), []).append(meaning)
    meanings.pop(None, None)
    return {
        loose: found[0]
        for loose, found in meanings.items()
        if len(found) == 1 or all(map(math.isnan, found))
    }
