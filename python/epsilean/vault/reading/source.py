"""What every kind of input offers to the reader."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.tables.columns import Column
from epsilean.tables.entries import FileOptions
from epsilean.tables.header import Header
from epsilean.text import LEGACY_ENCODING, fold
from epsilean.vault.reading.cells import CellReader, Notation, Status
from epsilean.vault.reading.repairs import are_many

# Some consecutive rows, as one NumPy or Arrow array of raw cells for each wanted column.
Block = list[Any]
TOTAL_LABEL = "((grand )?totals?|sum):?"
# Padding and footnotes at a table's end take no more rows than a spreadsheet shows at once.
_SCREEN = 50


class RecordSource(ABC):
    """A table that can be read any number of times.

    `size` is its number of rows, if the format tells that without a pass. `skipped` is the number
    of empty records that the last pass took for no one's.
    """

    header: Header
    likely_decimal = "."
    size: int | None = None
    skipped = 0

    @abstractmethod
    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the cells at `positions`, at most `rows` rows at a time.

        Some formats write a row without values as a gap between other rows. With `gaps`, those are
        rows too, so that emptying a row cannot change the number of rows, which is then public.
        """

    def pieces(self) -> Sequence["RecordSource"]:
        """Split the rows, in order, into sources that another process can read, if any can."""
        return []


class EmptyRecords:
    """Counts the records with no value in any column, which may be people or only padding.

    If the schema uses all of several columns, none holds IDs, so a person may well be empty.
    `are_declared` tells whether it uses all, and each takes an empty cell as missing or as a value.
    """

    def __init__(self, where: str, columns: Sequence[Column], header: Header) -> None:
        self._where, self._uses_all = where, 1 < len(columns) == len(header.names)
        empty_cells = (CellReader(column, Notation()).read("")[1] for column in columns)
        self.are_declared = len(columns) == len(header.names) and all(
            status < Status.EMPTY for status in empty_cells
        )
        self._records = self.between = self.at_end = 0

    def count(self, empty: NDArray[np.bool_]) -> None:
        self._records += len(empty)
        if empty.all():
            self.at_end += len(empty)
        else:
            run = int(empty[::-1].argmin())
            self.between, self.at_end = self.between + self.at_end + int(empty.sum()) - run, run

    @property
    def are_common(self) -> bool:
        return self.between > 0 if self._uses_all else are_many(self.between, self._records)

    @property
    def outlast_padding(self) -> bool:
        return self._uses_all and self.at_end > _SCREEN and are_many(self.at_end, self._records)

    @property
    def others(self) -> int:
        return self._records - self.between - self.at_end

    def refusal(self, remedy: str = "set keep_empty = true") -> InputError:
        return InputError(
            f"{self._where} has empty rows, which could be people or only spacing. If they are "
            f"no one's, set keep_empty = false under [file] in the schema. Otherwise {remedy}."
        )


class Totals:
    """Finds a row of totals, which would hold everyone's values."""

    def __init__(self, where: str, columns: Iterable[Column]) -> None:
        self._where, self._counts = where, Counter[str]()
        self._listed = {fold(v) for column in columns for v in getattr(column, "values", ())}
        self._rows: dict[str, int] = {}

    def see(self, cells: Iterable[object], row: int) -> None:
        label = fold(next(filter(None, (str(cell or "").strip() for cell in cells)), ""))
        if re.fullmatch(TOTAL_LABEL, label) and label not in self._listed:
            self._counts[label] += 1
            self._rows[label] = row

    def require_none(self, rows: int) -> None:
        """Refuse a label of totals near either end, unless it recurs, as a category would."""
        for label, row in self._rows.items():
            if self._counts[label] == 1 and min(row, rows - row) <= _SCREEN:
                raise InputError(
                    f"Data row {row:,} of {self._where} is a total, and not a person. Delete it. "
                    "If it is a person, change its label."
                )


def notation_of(options: FileOptions, likely_decimal: str) -> Notation:
    """Settle how cells are written, from the schema and the header."""
    return Notation(
        decimal=options.decimal or likely_decimal,
        certain=options.decimal is not None,
        encoding=options.encoding or LEGACY_ENCODING,
    )
