"""Puts questions about all groups at once to the gate, each for a share of the budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import log, prod, sqrt
from statistics import NormalDist
from typing import Literal

import numpy as np

from epsilean.algorithms.asking import deviation_of, noisy_query
from epsilean.algorithms.tabulation.margins import Noisy
from epsilean.algorithms.tabulation.numbers import Numbers
from epsilean.core.accounting import Budget, round_down
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Query, Relation
from epsilean.core.statistics import (
    MAX_CLIENT_BOUND,
    MAX_ENTRY,
    MAX_HEIGHT,
    ClientNorms,
    Curve,
    EntryCounts,
    GroupMaxima,
    GroupTotals,
    PerClient,
    RecodedCounts,
    Recoding,
    Statistic,
    Term,
)
from epsilean.core.statistics.groups import MAX_DIVISOR

# The height of a typical weight, which leaves room for one 256 times as large.
_WEIGHT = 1 << 22
# The entry of a typical row. A person's rows add up, and so need more room above it.
_ROW_ENTRY, _PERSON_ENTRY = 1 << 20, 1 << 14


@dataclass(frozen=True, eq=False)
class Measure:
    """A term, what one step of it is worth in each group, and how far a row's entry is rounded."""

    term: Term
    unit: FloatArray
    rounding: FloatArray | float = 0.0
    # Whether a person counts once in a group.
    once: bool = False


class Meter:
    """Each row counts for its weight over `typical_weight`, or for 1 if there are no weights.

    Bounds and sizes are in multiples of `one`, the entry of such a row at one radius.
    """

    def __init__(self, gate: Gate, by: Sequence[Recoding]) -> None:
        self._gate, self._whole, self._by = gate, gate.remaining, tuple(by)
        self.laplace, self.persons = bool(self._whole.epsilon), gate.relation.unit != "row"
        self.shape = tuple(recoding.size for recoding in by)
        self.groups = prod(self.shape)
        # The last category of each column is for missing values, and is usually empty.
        self.usual_groups = prod(size - 1 for size in self.shape)
        self.one = _PERSON_ENTRY if self.persons else _ROW_ENTRY
        self.largest = (MAX_CLIENT_BOUND if self.persons else MAX_ENTRY) // self.one
        self._norm: Literal["l1", "l2"] = "l1" if self.laplace else "l2"
        self._per_scale = sqrt(2) if self.laplace else 1
        self.weights: Numbers | None = None
        self.typical_weight = 1.0

    @property
    def left(self) -> float:
        """The share of the budget that is left."""
        whole, left = self._whole, self._gate.remaining
        return float((left.epsilon + left.rho) / (whole.epsilon + whole.rho))

    @property
    def is_bounded(self) -> bool:
        """Whether it is known without asking that a unit counts for exactly 1."""
        return not self.persons and self.weights is None

    def deviation(self, share: float) -> float:
        """Return about the standard deviation of a total whose bound is 1."""
        return noise_scale(self._whole, self._gate.relation, share) * self._per_scale

    def share_for(self, deviation: float) -> float:
        """Invert `deviation`."""
        return float((self.deviation(1) / max(deviation, 1e-9)) ** (1 if self.laplace else 2))

    def threshold(self, chance: float) -> float:
        """Return the number of standard deviations that noise exceeds with this chance."""
        return -log(2 * chance) / sqrt(2) if self.laplace else -NormalDist().inv_cdf(chance)

    def ones(self, numbers: Numbers | None, radii: FloatArray | float = 1.0) -> Measure:
        """Count the rows, or those that have a value in a column."""
        column, stop = (numbers.column, numbers.grid.size) if numbers else (0, 2**31)
        level = Curve(column, np.zeros(1, np.int64), np.zeros(1, np.int64))
        return self._measure(level, stop, 0, radii, 1 / MAX_HEIGHT, (MAX_HEIGHT, MAX_HEIGHT))

    def offsets(
        self, numbers: Numbers, origins: FloatArray, radii: FloatArray | float, reach: float
    ) -> Measure:
        """Add `value - origin`, in multiples of the radius, as far as `reach` radii at least."""
        grid, middle = numbers.grid, float(origins.min() + origins.max()) / 2
        low, high = np.min(origins - reach * radii), np.max(origins + reach * radii)
        curve, step = numbers.line(float(low), float(high), middle)
        heights = np.rint((origins - middle) / step).clip(-MAX_HEIGHT, MAX_HEIGHT)
        found = self._measure(curve, grid.size, heights, radii, step, None)
        blur = numbers.blur * (np.abs(origins) + radii)
        return replace(found, rounding=found.unit + 2 * step + blur)

    def sides(
        self, numbers: Numbers, codes: IntArray, level: float, radii: FloatArray | float
    ) -> Measure:
        """Add `level` for a row above its group's code and `level - 1` for another, scaled up."""
        ends = np.array([0, numbers.grid.size])
        curve, most = Curve(numbers.column, ends, ends - MAX_HEIGHT), max(level, 1 - level)
        down, up = (round(MAX_HEIGHT * side / most) for side in (level - 1, level))
        heights = codes - MAX_HEIGHT
        return self._measure(curve, numbers.grid.size, heights, radii, 1 / MAX_HEIGHT, (down, up))

    def _measure(
        self,
        curve: Curve,
        stop: int,
        origins: FloatArray | IntArray | int,
        radii: FloatArray | float,
        step: float,
        sides: tuple[int, int] | None,
    ) -> Measure:
        exact = np.broadcast_to(radii / step * _WEIGHT / self.one, self.groups)
        divisors = np.ceil(exact).clip(1, MAX_DIVISOR).astype(np.int64)
        heights = np.broadcast_to(origins, self.groups).astype(np.int64)
        return Measure(Term(curve, stop, heights, divisors, sides), divisors * step / _WEIGHT)

    def _weight(self, cap: float) -> Curve:
        """Return the curve of the weights, which is 0 for a missing one."""
        if self.weights is None:
            return Curve(0, np.zeros(1, np.int64), np.array([_WEIGHT]))
        column, grid = self.weights.column, self.weights.grid
        most = min(cap, MAX_HEIGHT / _WEIGHT) * self.typical_weight
        line, step = self.weights.line(0, most, 0)
        heights = np.minimum(line.heights * step, most) / self.typical_weight * _WEIGHT
        knots, places = np.unique([*line.knots, grid.size - 1, grid.size], return_index=True)
        return Curve(column, knots, np.rint([*heights, heights[-1], 0]).astype(np.int64)[places])

    def _totals(
        self, measures: Sequence[Measure], cap: float = np.inf, limit: int = MAX_ENTRY
    ) -> GroupTotals:
        return GroupTotals(self._by, self._weight(cap), tuple(m.term for m in measures), limit)

    def _own(self, measures: Sequence[Measure]) -> GroupTotals | GroupMaxima:
        return GroupMaxima(self._totals(measures)) if measures[0].once else self._totals(measures)

    def ask(self, measures: Sequence[Measure], bound: float, share: float) -> list[Noisy]:
        """Clip each person's totals together. Without persons, cap each row's weight."""
        if not self.persons:
            return self.ask_rows(measures, [bound], [share], cap=bound)
        query = self._query(
            PerClient(self._own(measures), round(bound * self.one), 1, self._norm), share
        )
        (answer,) = self._gate.ask(query)
        return [self._noisy(*pair, query) for pair in zip(measures, answer.T, strict=True)]

    def ask_rows(
        self,
        measures: Sequence[Measure],
        bounds: Sequence[float],
        shares: Sequence[float],
        cap: float = np.inf,
    ) -> list[Noisy]:
        """Clip each row's entry in each term on its own."""
        queries = [
            self._query(self._totals([measure], cap, round(bound * self.one)), share)
            for measure, bound, share in zip(measures, bounds, shares, strict=True)
        ]
        answers = [answer.ravel() for answer in self._gate.ask(*queries)]
        return [self._noisy(*each) for each in zip(measures, answers, queries, strict=True)]

    def _noisy(self, measure: Measure, answer: FloatArray, query: Query) -> Noisy:
        scale = deviation_of(query) / self._per_scale
        return Noisy(answer * measure.unit, scale * measure.unit, self.laplace, measure.unit)

    def count_sizes(
        self, measures: Sequence[Measure], edges: FloatArray, share: float
    ) -> tuple[FloatArray, float]:
        """Count the persons, or the rows, whose size is at most each edge and above the last."""
        steps = np.rint(edges * self.one).astype(np.int64) + 1
        if self.persons:
            return self._histogram(ClientNorms(self._own(measures), steps, self._norm), share, 1)
        pools = np.zeros(self.groups, np.int64)
        counts, deviation = self.count_entries(measures[0], pools, steps, share)
        return counts[0], deviation

    def count_entries(
        self, measure: Measure, pools: IntArray, edges: IntArray, share: float
    ) -> tuple[FloatArray, float]:
        return self._histogram(EntryCounts(self._totals([measure]), pools, edges), share, self.one)

    def count_codes(self, column: int, cuts: IntArray, share: float) -> tuple[FloatArray, float]:
        runs = Recoding(column, np.arange(len(cuts) + 1), cuts)
        return self._histogram(RecodedCounts((runs,), ((0,),)), share, self.one)

    def _histogram(
        self, counts: ClientNorms | EntryCounts | RecodedCounts, share: float, scale: int
    ) -> tuple[FloatArray, float]:
        """Return counts and their standard deviation. A person's counts have norm 1."""
        scale = scale if self.persons else 1
        clipped = PerClient(counts, scale, scale, self._norm) if self.persons else counts
        query = self._query(clipped, share)
        return self._gate.ask(query)[0] / scale, deviation_of(query) / scale

    def _query(self, statistic: Statistic, share: float) -> Query:
        # Shares are floats, and must not add up to a hair more than the whole.
        part = round_down(Fraction(share * (1 - 1e-7)))
        budget = Budget(self._whole.epsilon * part, self._whole.rho * part)
        return noisy_query(statistic, budget, self._gate.relation)


def noise_scale(budget: Budget, relation: Relation, share: float) -> float:
    """Return about the σ or the Laplace scale that a share of a budget buys, for a bound of 1."""
    moved = relation.group * (2 if relation.neighbors == "replace" else 1)
    return moved / (float(budget.epsilon) * share or sqrt(2 * budget.rho * share))
