"""An engine for rows that fit in memory."""

from collections.abc import Sequence

from epsilean.core.statistics import IntArray, RowStatistic, Statistic
from epsilean.core.totals import block_totals


class MemoryEngine:
    """Holds lattice points or category codes, one row each."""

    def __init__(self, rows: IntArray) -> None:
        self._rows = rows

    def size(self) -> int:
        return len(self._rows)

    def totals(self, statistics: Sequence[Statistic]) -> list[IntArray]:
        over_rows = [s for s in statistics if isinstance(s, RowStatistic)]
        if len(over_rows) < len(statistics):
            raise ValueError("This engine has no clients.")
        return block_totals(over_rows, self._rows)
