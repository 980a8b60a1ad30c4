"""The linear map from a full contingency table to some of its marginals, and its transpose."""

from collections.abc import Sequence
from math import prod

import numpy as np

from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.statistics import MarginalCounts


class Margins:
    """Works on flat, row-major tables. The marginals are joined as in `MarginalCounts`.

    Columns are summed out from the first to the last, and marginals that agree on the columns so
    far share that work. So all of them together cost a few passes over the table.
    """

    def __init__(self, statistic: MarginalCounts) -> None:
        self.domain, self.tables = statistic.domain, statistic.marginals
        if any(list(table) != sorted(set(table)) for table in self.tables):
            raise ValueError("A marginal lists its columns once each, in increasing order.")
        lengths = [prod(self.domain[column] for column in table) for table in self.tables]
        self.offsets = np.cumsum([0, *lengths[:-1]])
        self._strides = np.zeros((len(self.domain), len(self.tables)))
        for index, table in enumerate(self.tables):
            for place, column in enumerate(table):
                self._strides[column, index] = prod(self.domain[c] for c in table[place + 1 :])
        self._length = sum(lengths)
        self._root = _Branch(self.domain, self.tables, range(len(self.tables)), column=0)

    def split(self, joined: FloatArray) -> list[FloatArray]:
        """Return a view of each marginal."""
        return np.split(joined, self.offsets[1:])

    def of(self, table: FloatArray) -> FloatArray:
        """Return the marginals of a full table."""
        joined = np.empty(self._length)
        self._root.collect(table, self.split(joined))
        return joined

    def spread(self, joined: FloatArray) -> FloatArray:
        """Return a new full table, where each cell has the sum of the entries that count it."""
        return self._root.spread(self.split(joined))

    def entries(self, cells: IntArray) -> IntArray:
        """Return, for each cell, the position of the entry that counts it in each marginal."""
        codes = np.column_stack(np.unravel_index(cells, self.domain))
        return np.asarray((codes @ self._strides).astype(np.intp) + self.offsets)


class _Branch:
    """The marginals that keep the same ones of the columns before `column`."""

    def __init__(
        self,
        domain: Sequence[int],
        tables: Sequence[Sequence[int]],
        members: Sequence[int],
        column: int,
    ) -> None:
        self._members = members
        self._keeping = self._dropping = None
        if column < len(domain):
            self._shape = (-1, domain[column], prod(domain[column + 1 :]))
            if keeping := [member for member in members if column in tables[member]]:
                self._keeping = _Branch(domain, tables, keeping, column + 1)
            if dropping := [member for member in members if column not in tables[member]]:
                self._dropping = _Branch(domain, tables, dropping, column + 1)

    def collect(self, table: FloatArray, marginals: Sequence[FloatArray]) -> None:
        if self._keeping:
            self._keeping.collect(table, marginals)
        if self._dropping:
            self._dropping.collect(table.reshape(self._shape).sum(axis=1).ravel(), marginals)
        elif not self._keeping:
            for member in self._members:
                marginals[member][:] = table

    def spread(self, marginals: Sequence[FloatArray]) -> FloatArray:
        if self._dropping is None:
            if self._keeping:
                return self._keeping.spread(marginals)
            return sum((marginals[member] for member in self._members), np.zeros(1))
        _, length, after = self._shape
        dropped = self._dropping.spread(marginals).reshape(-1, 1, after)
        if self._keeping is None:
            return np.repeat(dropped, length, axis=1).ravel()
        table = self._keeping.spread(marginals).reshape(self._shape)
        table += dropped
        return table.ravel()
