"""Estimates how many rows the persons, or the clients, have. Its constants affect accuracy only."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from epsilean.algorithms.asking import deviation_of, noisy_query, per_client
from epsilean.core.accounting import Budget, round_down
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate
from epsilean.core.statistics import ClientSizes, LocalStatistic, RowStatistic

# Each bin holds sizes up to twice those of the one before: 1, 2, 3 to 4, 5 to 8, and so on.
_LARGEST = 2 ** np.arange(27)
_TYPICAL = np.sqrt(_LARGEST * (_LARGEST // 2 + 1))
# Sizes lie anywhere in their bin, so a bin's rows are known to about this share.
_WITHIN_BIN = 0.2
# In standard deviations. A run of bins is full if each is over the first figure, by the second in
# all. Noise alone does that about once in 2,000 censuses. Laplace noise has a longer tail.
_FULL, _FULL_UNDER_LAPLACE = (1.5, 2.8), (2, 5.2)
_HISTOGRAM_SHARE = Fraction(3, 4)


@dataclass(frozen=True)
class Census:
    """Noisy estimates: the rows of each bin's typical unit, and the units in each bin.

    The few units that are far larger than the rest are in no bin.
    """

    sizes: FloatArray
    counts: FloatArray

    @property
    def units(self) -> float:
        return float(self.counts.sum())

    @property
    def rows(self) -> float:
        return float(self.counts @ self.sizes)

    @property
    def largest_size(self) -> int:
        return int(_LARGEST[len(self.sizes) - 1])

    def kept(self, most: float) -> float:
        """Return the rows that are left if each unit keeps at most this many."""
        return float(self.counts @ np.minimum(self.sizes, most))

    def most_rows_to_keep(self, share: float) -> float:
        """Return the limit on each unit's rows that keeps this share of all the rows."""
        limits = np.append(1, self.sizes)
        return float(np.interp(share * self.rows, [*map(self.kept, limits)], limits))

    def summary(self, kept_share: float) -> dict[str, float]:
        """Return what a receipt says of the clipping."""
        return {
            "units": round(self.units),
            "rows": round(self.rows),
            "largest": self.largest_size,
            "kept": round(float(np.clip(kept_share, 0, 1)), 3),
        }


def share_of(budget: Budget, share: Fraction) -> Budget:
    return Budget(round_down(budget.epsilon * share), round_down(budget.rho * share))


def ask_clipped(
    gate: Gate, statistic: RowStatistic | LocalStatistic, bound: float, budget: Budget
) -> tuple[FloatArray, float]:
    """Clip each unit's statistic to `bound`. Return the noisy sum, and its standard deviation."""
    clipped = per_client(statistic, bound, budget)
    query = noisy_query(clipped, budget, gate.relation)
    return gate.ask(query)[0] / clipped.scale, deviation_of(query) / clipped.scale


def census_of(gate: Gate, all_rows: RowStatistic, budget: Budget) -> Census:
    """Ask for a histogram of the sizes, and then for `all_rows`, which has one cell, clipped."""
    edges = np.append(1, _LARGEST[:-1] + 1)
    noisy, sigma = ask_clipped(gate, ClientSizes(edges), 1, share_of(budget, _HISTOGRAM_SHARE))
    # The first bin holds the empty clients.
    full = _full_bins(noisy[1:] / sigma, *(_FULL_UNDER_LAPLACE if budget.epsilon else _FULL))
    # When no size stands out, every unit is clipped to one row, which loses no signal.
    top = int(np.flatnonzero(full).max(initial=0)) + 1
    counts, sizes = np.where(full, np.maximum(noisy[1:], 0), 0)[:top], _TYPICAL[:top]
    rest = share_of(budget, 1 - _HISTOGRAM_SHARE)
    total, deviation = ask_clipped(gate, all_rows, float(_LARGEST[top - 1]), rest)
    if not counts.any():
        return Census(sizes, np.maximum(total.ravel(), 1))
    # Average the two estimates of the rows by their precision. Only the first two bins are exact.
    binned = counts @ sizes
    errors = np.r_[sigma * sizes[full[:top]], (_WITHIN_BIN * counts * sizes)[2:]]
    rows = np.average([binned, total.item()], weights=[deviation**2, errors @ errors])
    return Census(np.maximum(sizes * rows / binned, 1), counts)


def _full_bins(heights: FloatArray, floor: float, excess: float) -> NDArray[np.bool_]:
    """Mark the runs of bins that are above the noise. A false high bin would inflate the bound.

    A run's score is the sum of `height - floor`. The best runs are taken while they pass `excess`.
    """
    gains, full = heights - floor, np.zeros(len(heights), np.bool_)
    while True:
        # A run may not cross one that is taken.
        sums = np.append(0, np.where(full, -np.abs(gains).sum(), gains).cumsum())
        stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
        start = int(np.argmin(sums[: stop + 1]))
        if sums[stop] - sums[start] <= excess:
            return full
        full[start:stop] = True
