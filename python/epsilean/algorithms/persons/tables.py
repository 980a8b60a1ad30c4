"""Lets an analyst of rows count the rows of persons. Its constants affect accuracy only."""

from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import sqrt

import numpy as np

from epsilean.algorithms.persons.census import ask_clipped, census_of, share_of
from epsilean.core.accounting import Budget
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Query, Relation, Selection, cost
from epsilean.core.statistics import (
    Kept,
    MarginalCounts,
    MarginalErrors,
    MarginalScore,
    RecodedCounts,
    Recoding,
)

_ALL_ROWS = RecodedCounts((Recoding(0, np.zeros(1, np.int64)),), ((0,),))
# The census adds about 3% to the other noise. Costs add in ε itself, so there it needs more.
_CENSUS_SHARE, _PURE_CENSUS_SHARE = Fraction(1, 20), Fraction(1, 8)
_KEPT_SHARE = Fraction(1, 8)  # of the census's budget
# The chance that two rows of one person are in one cell of a table. It is 1 for columns that
# describe the person, and near 0 for unrelated ones.
_SAME_CELL = 0.4
# The rows that are clipped away are taken to differ from the others by this total variation,
# midway between none and the most. It is not known, and the error is level over a wide range of it.
_UNLIKE = 0.5
# The total variation of a synthetic table's pairs is about this over √(rows / the noise of a count
# that takes the whole budget).
_NOISE_ERROR = 2.0
# How far a table's share of rows that are kept is from the census's guess.
_KEPT_DEVIATION = 0.15


class AsRows:
    """Presents a gate whose unit is a person as a gate whose unit is a group of rows.

    Each person's whole table is clipped, so a person with many rows still counts with all of them,
    at a lower weight. Each noisy table is then scaled up to the census's number of rows. A
    selection needs whole rows, so it sees a sample of each person's.
    """

    def __init__(self, gate: Gate) -> None:
        self._gate, self._pure = gate, bool(gate.remaining.epsilon)
        budget = share_of(gate.remaining, _PURE_CENSUS_SHARE if self._pure else _CENSUS_SHARE)
        self._census = census = census_of(gate, _ALL_ROWS, share_of(budget, 1 - _KEPT_SHARE))
        most = self._choose_most_rows()
        self._bound, self._usual_share = self._norm_of(most), census.kept(most) / census.rows
        self.relation = Relation(group=max(1, round(self._bound / self._usual_share)))
        self._sample = max(1, round(self._bound))
        sampled, _ = ask_clipped(gate, _ALL_ROWS, self._sample, share_of(budget, _KEPT_SHARE))
        self._sampled_share = float(
            np.clip(sampled.item() / census.rows, 1 / census.largest_size, 1)
        )
        self._shares: list[float] = []
        self._on_sample = lru_cache(1)(self._scale_errors)

    @property
    def remaining(self) -> Budget:
        return self._gate.remaining

    @property
    def public_size(self) -> int:
        return self._gate.public_size

    def summary(self) -> dict[str, float]:
        return self._census.summary(float(np.mean(self._shares or [self._usual_share])))

    def ask(self, *queries: Query) -> list[FloatArray]:
        return [self._answer(query) for query in queries]

    def select(self, selection: Selection) -> IntArray:
        score = selection.statistic
        assert isinstance(score, MarginalScore)
        kept = Kept(replace(score, errors=self._on_sample(score.errors)), self._sample)
        return self._gate.select(Selection(kept, selection.epsilon * self.relation.group))

    def _norm_of(self, rows: float) -> float:
        """Return the norm of the table of a typical person with this many rows."""
        return rows if self._pure else sqrt(rows + _SAME_CELL * rows * (rows - 1))

    def _choose_most_rows(self) -> float:
        """Return the limit on a person's rows that balances the bias of clipping against noise."""
        census, left = self._census, self._gate.remaining
        unit_noise = sqrt(2) / left.epsilon if self._pure else 1 / sqrt(2 * left.rho)

        def error(most: float) -> float:
            kept = census.kept(most)
            noise = _NOISE_ERROR * sqrt(unit_noise * self._norm_of(most) / kept)
            return float(np.hypot(_UNLIKE * (1 - kept / census.rows), noise))

        return float(min(np.geomspace(1, census.largest_size, 50), key=error))

    def _answer(self, query: Query) -> FloatArray:
        statistic = query.statistic
        assert isinstance(statistic, MarginalCounts | RecodedCounts)
        tables = statistic.bound
        bound = self._bound * (tables if self._pure else sqrt(tables))
        price = cost(query, self.relation, self.remaining)
        counts, deviation = ask_clipped(self._gate, statistic, bound, price)
        # A person has one weight in all the tables of a query, so their totals estimate one share.
        rows = tables * self._census.rows
        precisions = [_KEPT_DEVIATION**-2, rows**2 / (counts.size * deviation**2)]
        share = np.average([self._usual_share, counts.sum() / rows], weights=precisions)
        self._shares.append(max(float(share), self._usual_share / 4))
        return counts / self._shares[-1]

    def _scale_errors(self, errors: MarginalErrors) -> MarginalErrors:
        estimates, penalties = (
            np.rint(counts * self._sampled_share).astype(np.int64)
            for counts in (errors.estimates, errors.penalties)
        )
        return replace(errors, estimates=estimates, penalties=penalties)
