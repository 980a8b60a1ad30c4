"""Puts questions to the gate, each for a share of the budget, and keeps the noisy answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import log, sqrt
from statistics import NormalDist

import numpy as np

from epsilean.algorithms.asking import deviation_of, noisy_query
from epsilean.algorithms.synthesis.marginals import error_bar
from epsilean.core.accounting import Budget, round_down
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Query, selection_query
from epsilean.core.statistics import MAX_ROWS, MarginalScore, RecodedCounts, Recoding

# Whole rows cannot match a count more closely than this, however small the noise is.
_LEAST_DEVIATION = 0.3
# A tiny budget can count millions of rows that are not there, and drawing them would take minutes.
# So a count of rows that noise alone reaches with this chance is believed only up to this many.
_CHANCE_OF_NO_ROWS, _MAX_DOUBTFUL_ROWS = 1e-4, 10_000

Table = tuple[Recoding, ...]


@dataclass(frozen=True, eq=False)
class NoisyTable:
    """Counts with one axis for each recoding. Each is within `error_bar`, 19 times in 20."""

    recodings: Table
    counts: FloatArray
    deviation: float
    error_bar: int


class Meter:
    """Adds Laplace noise if the budget is a pure ε, and Gaussian noise if it is a ρ."""

    def __init__(self, gate: Gate) -> None:
        self._gate, self._whole = gate, gate.remaining
        self.pure = bool(self._whole.epsilon)
        self.tables: list[NoisyTable] = []

    @property
    def left(self) -> float:
        """The share of the budget that is left, less a margin for sums of floats."""
        whole, left = self._whole, self._gate.remaining
        return float((left.epsilon + left.rho) / (whole.epsilon + whole.rho)) * (1 - 1e-9)

    def deviation(self, share: float) -> float:
        """Return the standard deviation of a count in a table that is measured for this share."""
        return _deviation(self._query((runs(0, np.arange(1)),), share))

    def share_for(self, deviation: float) -> float:
        """Return the share of the budget that gives a table's counts this standard deviation."""
        return float((self.deviation(1) / deviation) ** (1 if self.pure else 2))

    def threshold(self, chance: float) -> float:
        """Return the number of standard deviations that noise exceeds with this chance."""
        return -log(2 * chance) / sqrt(2) if self.pure else -NormalDist().inv_cdf(chance)

    def measure(self, tables: Sequence[Table], shares: Sequence[float]) -> list[NoisyTable]:
        queries = [self._query(*pair) for pair in zip(tables, shares, strict=True)]
        for table, query, counts in zip(tables, queries, self._gate.ask(*queries), strict=True):
            counts = counts.reshape([recoding.size for recoding in table])
            self.tables.append(NoisyTable(table, counts, _deviation(query), error_bar(query)))
        return self.tables[-len(tables) :]

    def select(self, score: MarginalScore, share: float) -> int:
        selection = selection_query(score, self._budget(share), self._gate.relation)
        return int(self._gate.select(selection)[0])

    def n_rows(self) -> float:
        """Return the number of rows if that is public, and else its best estimate so far."""
        if self._gate.relation.neighbors == "replace":
            return max(self._gate.public_size, 1)
        sums = [table.counts.sum() for table in self.tables]
        precisions = [1 / (table.counts.size * table.deviation**2) for table in self.tables]
        count = np.average(sums, weights=precisions)
        is_clear = count * sqrt(sum(precisions)) > self.threshold(_CHANCE_OF_NO_ROWS)
        return float(np.clip(count, 1, MAX_ROWS if is_clear else _MAX_DOUBTFUL_ROWS))

    def _budget(self, share: float) -> Budget:
        part = round_down(Fraction(share))
        return Budget(self._whole.epsilon * part, self._whole.rho * part)

    def _query(self, table: Table, share: float) -> Query:
        statistic = RecodedCounts(table, (tuple(range(len(table))),))
        return noisy_query(statistic, self._budget(share), self._gate.relation)


def runs(column: int, starts: IntArray, groups: IntArray | None = None) -> Recoding:
    """Recode the run of codes from each start as its group, which by default is its number."""
    return Recoding(column, np.arange(len(starts)) if groups is None else groups, starts[1:])


def _deviation(query: Query) -> float:
    return max(deviation_of(query), _LEAST_DEVIATION)
