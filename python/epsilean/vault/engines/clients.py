"""An engine for clients whose rows all fit in one process."""

from collections.abc import Sequence

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.statistics import MAX_CLIENTS, RowStatistic, Statistic
from epsilean.errors import InputError
from epsilean.vault.totals.clients import client_total
from epsilean.vault.totals.rows import block_totals


class ClientEngine:
    """Holds one array of lattice points for each client. A client may have no rows."""

    def __init__(self, clients: Sequence[IntArray]) -> None:
        if len(clients) > MAX_CLIENTS:
            raise InputError(f"There can be at most {MAX_CLIENTS:,} clients. Merge some of them.")
        self._sizes = np.array([len(client) for client in clients], dtype=np.int64)
        self._rows = np.concatenate(clients) if len(clients) else None

    def size(self) -> int:
        return int(self._sizes.sum())

    def sizes(self) -> list[int]:
        return [int(size) for size in self._sizes]

    def blocks(self) -> list[IntArray]:
        return [] if self._rows is None else [self._rows]

    def totals(self, statistics: Sequence[Statistic]) -> list[IntArray]:
        if self._rows is None:
            return [np.zeros(statistic.shape, np.int64) for statistic in statistics]
        over_rows = [s for s in statistics if isinstance(s, RowStatistic)]
        pooled = iter(block_totals(over_rows, self._rows) if over_rows else [])
        return [
            next(pooled)
            if isinstance(statistic, RowStatistic)
            else client_total(statistic, self._rows, self._sizes)
            for statistic in statistics
        ]
