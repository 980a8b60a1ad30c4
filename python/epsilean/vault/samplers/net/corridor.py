"""Counts the histograms whose score is at most a bound, and finds each of them by its number.

For thresholds and points that is one condition for each cell, so a recurrence over the cells
counts them. It is `completions` in `Proofs/Model/NetCounting.lean`, kept to the totals that can
occur, and with running sums in place of the inner sum.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilean.links import implements


class Range(NamedTuple):
    """The integers from `low` to `high`, both included."""

    low: int
    high: int


class Layer(NamedTuple):
    """`ways[i]` is the number of ways to put `low + i` rows in the cells from some cell on."""

    low: int
    ways: NDArray[np.object_]


@dataclass(frozen=True)
class Corridor:
    """The histograms with `here[c]` rows in cell c, and `onward[c]` in the cells from c on."""

    size: int
    here: Sequence[Range]
    onward: Sequence[Range]

    def count(self) -> int:
        if any(low > high for low, high in (*self.here, *self.onward)):
            return 0
        for _, layer in self._layers(len(self.here), _END, 0):  # noqa: B007
            pass
        return int(layer.ways[0])

    def member(self, number: int) -> list[int]:
        """Return the histogram that has `number` others before it, in lexicographic order."""
        histogram, total = [], self.size
        for (low, high), (first, ways) in zip(self.here, self._later_layers(), strict=True):
            possible = range(max(total - high, first), min(total - low + 1, first + len(ways)))
            for later in reversed(possible):
                if number < ways[later - first]:
                    break
                number -= ways[later - first]
            histogram.append(total - later)
            total = later
        return histogram

    def _layers(self, start: int, layer: Layer, stop: int) -> Iterator[tuple[int, Layer]]:
        """From the layer of cell `start`, yield each cell and its layer, back to cell `stop`."""
        yield start, layer
        for cell in reversed(range(stop, start)):
            here, onward = self.here[cell], self.onward[cell]
            below = np.concatenate((_NONE, np.cumsum(layer.ways)))
            offsets = np.arange(onward.low - layer.low, onward.high - layer.low + 1)
            ways = below.take(offsets - here.low + 1, mode="clip")
            too_many = offsets > here.high
            ways[too_many] -= below.take(offsets[too_many] - here.high, mode="clip")
            layer = Layer(onward.low, ways)
            yield cell, layer

    def _later_layers(self) -> Iterator[Layer]:
        """Yield the layers of cells 1, 2, … Only a few are kept, and the rest are made again."""
        cells = len(self.here)
        gap = isqrt(cells)
        kept = [pair for pair in self._layers(cells, _END, 1) if (cells - pair[0]) % gap == 0]
        while kept:
            start, layer = kept.pop()
            run = list(self._layers(start, layer, max(start - gap + 1, 1)))
            yield from (layer for _, layer in reversed(run))


_NONE = np.array([0], dtype=object)
_END = Layer(0, np.array([1], dtype=object))


def _within(count: int, n_rows: int, size: int, bound: int) -> Range:
    """Return the counts c of a candidate that have |size · count − n_rows · c| ≤ bound."""
    if not n_rows:
        return Range(0, size)
    low, high = -((bound - size * count) // n_rows), (bound + size * count) // n_rows
    return Range(max(low, 0), min(high, size))


@implements("thresholds_count_recurrence")
def thresholds_corridor(histogram: Sequence[int], size: int, bound: int) -> Corridor:
    """Return the monotone paths in a band around the data's distribution function."""
    n_rows = sum(histogram)
    # A prefix and the cells after it have the same error.
    later = (n_rows - before for before in accumulate(histogram[:-1]))
    onward = [Range(size, size), *(_within(count, n_rows, size, bound) for count in later)]
    return Corridor(size, [Range(0, size)] * len(histogram), onward)


@implements("points_count_recurrence")
def points_corridor(histogram: Sequence[int], size: int, bound: int) -> Corridor:
    """Return the compositions of `size` in a box around the data's histogram."""
    n_rows = sum(histogram)
    here = [_within(count, n_rows, size, bound) for count in histogram]
    least = [0, *accumulate(low for low, _ in here)]
    most = [0, *accumulate(high for _, high in here)]
    onward = [
        Range(max(least[-1] - low, size - high), min(most[-1] - high, size - low))
        for low, high in zip(least[:-1], most[:-1], strict=True)
    ]
    return Corridor(size, here, onward)
