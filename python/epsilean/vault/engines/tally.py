"""An engine that reads the rows once, before the charge, and keeps only their counts."""

from collections.abc import Iterable, Sequence

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.statistics import MarginalCounts, Statistic
from epsilean.vault.totals.rows import block_totals


class Tally:
    """Answers the one statistic that it was made for. No file can fail once it exists."""

    def __init__(self, statistic: MarginalCounts, blocks: Iterable[IntArray]) -> None:
        self._statistic = statistic
        self._counts = np.zeros(statistic.shape, dtype=np.int64)
        self._size = 0
        for block in blocks:
            self._counts += block_totals([statistic], block)[0]
            self._size += len(block)

    def size(self) -> int:
        return self._size

    def totals(self, statistics: Sequence[Statistic]) -> list[IntArray]:
        counted = (self._statistic.domain, self._statistic.marginals)
        for asked in statistics:
            if not isinstance(asked, MarginalCounts) or (asked.domain, asked.marginals) != counted:
                raise ValueError("These rows were counted for another statistic.")
        return [self._counts.copy() for _ in statistics]
