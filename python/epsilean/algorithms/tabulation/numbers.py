"""A numeric column as the analyst knows it: its grid, and a noisy look at all its values."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, log2, log10

import numpy as np

from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.grid import Grid
from epsilean.core.statistics.groups import MAX_HEIGHT, Curve

# The share of a search's prior that is spread over all magnitudes, whatever the look saw.
_UNSEEN = 0.005


@dataclass(frozen=True)
class Numbers:
    """A column of codes on a grid. The code after the last is that of a missing value."""

    column: int
    grid: Grid

    @property
    def blur(self) -> float:
        """How far the grid moves a number, as a share of it. Small whole numbers are exact."""
        is_exact = self.grid.unit == 0 and self.grid.size > self.grid.high - self.grid.low
        return 0 if is_exact else 5 * 10.0**-self.grid.digits

    def round_codes(self, *digits: int) -> IntArray:
        """Return the codes of 0, of both bounds, and of each digit times each power of ten."""
        grid = self.grid
        top = ceil(log10(max(abs(grid.low), abs(grid.high), 1e-300)))
        sizes = np.outer(digits, 10.0 ** np.arange(grid.unit, top + 1)).ravel()
        return np.unique(grid.codes(np.concatenate([-sizes, [0, grid.low, grid.high], sizes])))

    def cuts(self, start: int, stop: int, most: float) -> IntArray:
        """Cut a run of codes at round values, and give each its own run, as values heap there."""
        low, high = self.grid.values([start, stop - 1])
        steps = np.array([1, 2, 5, 10]) * 10.0 ** floor(log10((high - low) / most or 1))
        step = steps[np.searchsorted(steps, (high - low) / most).clip(0, 3)]
        codes = self.grid.codes(step * np.arange(ceil(low / step), floor(high / step) + 1))
        return np.union1d(codes, codes + 1)

    def line(self, low: float, high: float, middle: float) -> tuple[Curve, float]:
        """Return a curve that is `(value - middle) / step` from `low` to `high`, and the step."""
        first, last = self.grid.codes([low, high])
        # The grid is evenly spaced between powers of ten, except next to its bounds.
        bends = [*self.round_codes(1), 1, self.grid.size - 2, first - 1, last - 1, last, last + 1]
        knots = np.unique(np.clip(bends, max(first - 1, 0), min(last + 1, self.grid.size - 1)))
        offsets = self.grid.values(knots) - middle
        step = 2.0 ** ceil(log2(max(np.abs(offsets).max(), 10.0**self.grid.unit) / MAX_HEIGHT))
        return Curve(self.column, knots, np.rint(offsets / step).astype(np.int64)), step


@dataclass(frozen=True, eq=False)
class Look:
    """The share of all values in each run of codes, from one of `edges` up to the next."""

    numbers: Numbers
    edges: IntArray
    shares: FloatArray
    # About how many values there are, or 0 if the noise hid them.
    count: float
    # If nearly all values are the same, how far from it the others are taken to be.
    rare: float | None = None

    @property
    def usual(self) -> float | None:
        """The value that nine in ten have, if there is one."""
        top = int(self.shares.argmax())
        first, last = self.numbers.grid.values([self.edges[top], self.edges[top + 1] - 1])
        is_one_value = last - first <= 1e-6 * abs(first)
        return float(first) if self.count and self.shares[top] > 0.9 and is_one_value else None

    @cached_property
    def _sample(self) -> FloatArray:
        """Evenly spaced quantiles, which leave out the last 0.1% at each end."""
        levels, seen = (np.arange(500) + 0.5) / 500, np.append(0, self.shares.cumsum())
        return self.numbers.grid.values(np.interp(levels, seen, self.edges).astype(np.int64))

    @property
    def center(self) -> float:
        return float(np.median(self._sample) if self.rare else self._sample.mean())

    @property
    def spread(self) -> float:
        """The values' mean distance from the centre, or a guess from the bounds if that is 0."""
        if self.rare:
            return self.rare
        grid, distance = self.numbers.grid, float(np.abs(self._sample - self.center).mean())
        return distance if np.ptp(self._sample) else (grid.high - grid.low) / 2**16 or 1

    @cached_property
    def _ranks(self) -> FloatArray:
        return np.append(0, ((1 - _UNSEEN) * self.shares + _UNSEEN / len(self.shares)).cumsum())

    def rank(self, codes: IntArray) -> FloatArray:
        """Return about the share of values whose code is less. It increases strictly."""
        return np.asarray(np.interp(codes, self.edges, self._ranks))

    def place(self, ranks: FloatArray) -> FloatArray:
        """Invert `rank`. Code c takes up the places from c to c + 1."""
        return np.asarray(np.interp(ranks, self._ranks, self.edges))
