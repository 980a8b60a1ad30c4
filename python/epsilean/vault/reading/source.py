"""What every kind of input offers to the reader."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from epsilean.tables.header import Header

# Some consecutive rows, as one NumPy or Arrow array of raw cells for each wanted column.
Block = list[Any]


class Source(Protocol):
    """A table that can be read any number of times."""

    header: Header
    likely_decimal: str

    def blocks(self, positions: Sequence[int], rows: int, *, gaps: bool) -> Iterator[Block]:
        """Yield the cells at `positions`, at most `rows` rows at a time.

        Some formats write a row without values as a gap between other rows. With `gaps`, those are
        rows too, so that emptying a row cannot change the number of rows.
        """
        ...
