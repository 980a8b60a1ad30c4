"""What every kind of input offers to the reader."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from epsilean.tables.columns import Column
from epsilean.tables.entries import FileOptions
from epsilean.tables.header import Header
from epsilean.text import LEGACY_ENCODING
from epsilean.vault.reading.cells import CellReader, Notation, Status

# Some consecutive rows, as one NumPy or Arrow array of raw cells for each wanted column.
Block = list[Any]


class RecordSource(Protocol):
    """A table that can be read any number of times."""

    header: Header
    likely_decimal: str

    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the cells at `positions`, at most `rows` rows at a time.

        Some formats write a row without values as a gap between other rows. With `gaps`, those are
        rows too, so that emptying a row cannot change the number of rows.
        """
        ...


class FileSource(RecordSource, Protocol):
    """A table on disk."""

    has_gaps: bool
    """Whether a row without values may leave no trace."""
    notes: list[str]
    """What the data holder must be told. It is complete after a pass."""


def notation_of(options: FileOptions, likely_decimal: str) -> Notation:
    """Settle how cells are written, from the schema and the header."""
    return Notation(
        decimal=options.decimal or likely_decimal,
        certain=options.decimal is not None,
        encoding=options.encoding or LEGACY_ENCODING,
    )


def accepts_empty(column: Column) -> bool:
    """Tell whether the schema declares an empty cell of this column, as missing or as a value."""
    return CellReader(column, Notation()).read("")[1] < Status.EMPTY
