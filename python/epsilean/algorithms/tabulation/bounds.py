"""Finds where a column's values lie, and how much of a person or a weight to keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log2, sqrt

import numpy as np

from epsilean.algorithms.tabulation.meter import Measure, Meter
from epsilean.algorithms.tabulation.numbers import Look, Numbers
from epsilean.core.arrays import FloatArray, IntArray

# The chance that a histogram has an empty bin that is taken for a full one.
FALSE_BIN = 1e-3
# A histogram shows a distribution's shape once it holds this many standard deviations of noise.
CLEAR = 40
# Sizes are counted in bins of this many to an octave. Finer bins would hide more of a tail.
PER_OCTAVE = 2
# An unseen tail falls at least as fast as 1 / size, and is followed for this many octaves.
_SLOWEST_FALL, _OCTAVES = 0.5, 8


def look_at(meter: Meter, numbers: Numbers, budget: float) -> Look:
    """Count the values by magnitude, and then more finely in any bin that hides their shape.

    A large table takes 1% of `budget` for each count, and a small one at most 45% in all.
    """
    size, zero = numbers.grid.size, int(numbers.grid.codes(0))
    edges = np.union1d(numbers.round_codes(1, 2, 5), [zero + 1, size])
    stop = meter.left - 0.45 * budget

    def count(edges: IntArray, share: float) -> tuple[FloatArray, float]:
        """Return the counts over σ, with 0 for any that noise explains, and σ."""
        counts, deviation = meter.count_codes(numbers.column, edges[1:], share)
        counts = counts[:-1] / deviation
        full = counts > meter.threshold(FALSE_BIN / len(counts))
        for _ in range(3):  # near a full bin, less evidence will do
            full |= (np.convolve(full, np.ones(5))[2:-2] > 0) & (counts > 2)
        return counts * full, deviation

    def widths(edges: IntArray) -> FloatArray:
        return np.diff(numbers.grid.values(np.minimum(edges, size - 1))) + 1e-300

    for share in (0.01 * budget, 0.05 * budget, 0.2 * budget):
        counts, deviation = count(edges, share)
        if counts[edges[:-1] != zero].sum() > CLEAR:  # zeros say nothing of the scale
            break
    if not counts.any():  # nothing is known but the bounds
        return Look(numbers, edges, widths(edges) / widths(edges).sum(), 0)

    look = Look(numbers, edges, counts / counts.sum(), counts.sum() * deviation)
    parts = np.clip(counts.sum() / 12, 2, 40)
    for _ in range(6):
        edges = look.edges
        is_coarse = (look.shares > 1 / 3) | (look.shares * widths(edges) > look.spread / 2)
        coarse = np.flatnonzero(is_coarse & (np.diff(edges) > 1))
        if not len(coarse) or meter.left - share < stop:
            break
        cuts = [numbers.cuts(edges[place], edges[place + 1], parts) for place in coarse]
        edges = np.union1d(edges, np.concatenate(cuts))
        finer = count(edges, share)[0]
        if finer.sum() < counts.sum() / 2:  # the finer bins are lost in the noise
            break
        look = Look(numbers, edges, finer / finer.sum(), look.count)
    return look


def rare_distance(meter: Meter, numbers: Numbers, usual: float, share: float) -> float | None:
    """Return how far the few other values lie from the usual one, or None if noise hides them.

    They are counted by powers of ten, and in pairs of those, so that they are not spread thin.
    """
    grid = numbers.grid
    distances = 10.0 ** np.arange(grid.unit, grid.top + 3)
    distances = distances[distances >= 10 * numbers.blur * abs(usual)]
    below, above = grid.ceiling(usual - distances / 3), grid.ceiling(usual + distances / 3)
    edges = np.unique([0, *below, *above, grid.size])
    counts, deviation = meter.count_codes(numbers.column, edges[1:], share)
    # Row 0 has the number of values at each distance below, and row 1 above.
    totals = np.append(0, counts[:-1].cumsum()) / deviation
    ends = np.searchsorted(edges, [below, above])
    found, bins = np.abs(np.diff(ends)), np.diff(totals[ends]) * [[-1], [1]]
    evidence = (bins[:, 1:] + bins[:, :-1]) / np.sqrt(np.maximum(found[:, 1:] + found[:, :-1], 1))
    if not evidence.size or evidence.max() < meter.threshold(FALSE_BIN / found.sum().clip(1)):
        return None
    side, first = np.unravel_index(evidence.argmax(), evidence.shape)
    pair = slice(first, first + 2)
    return float(np.exp(np.average(np.log(distances[pair]), weights=bins[side, pair].clip(0))))


def thresholds_for(meter: Meter, bins: int) -> FloatArray:
    """Return the evidence that a bin needs, for each number of empty bins before it.

    To take an empty bin for a full one does more harm the further out it is.
    """
    chances = np.maximum(0.02 * 0.5 ** np.arange(bins), FALSE_BIN / (2 * bins))
    return np.array([meter.threshold(chance) for chance in chances])


def believed(counts: FloatArray, thresholds: FloatArray, least: int) -> FloatArray:
    """Clean a histogram of sizes on a log scale, given in standard deviations of its noise.

    Where the counts sink into the noise, but not before bin `least`, a power law takes over.
    """
    octaves, noise = np.convolve(counts, np.ones(PER_OCTAVE))[PER_OCTAVE - 1 :], sqrt(PER_OCTAVE)
    pairs = octaves + np.append(octaves, np.zeros(PER_OCTAVE))[PER_OCTAVE:]
    evidence = np.max([counts, octaves / noise, pairs / noise / sqrt(2)], axis=0)
    top = least
    while len(full := np.flatnonzero(evidence[top + 1 :] > thresholds[: len(counts) - top - 1])):
        top += int(full[-1]) + 1
    seen = np.maximum(counts[: top + 1], 1e-9)
    if top + 1 == len(counts):
        return seen
    last, both = seen[-PER_OCTAVE:].sum(), seen[-2 * PER_OCTAVE :].sum()
    # The walk stopped because the next octave's count came out low, so it is likely more.
    following = max(octaves[top + 1], 0) + 0.7 * noise
    fall = min((last + following) / both, following / last, _SLOWEST_FALL)
    # Margins rest on this tail, so it falls more slowly than the counts suggest.
    steps = np.arange(len(counts) - top - 1) / PER_OCTAVE
    tail = min(1.5 * fall, _SLOWEST_FALL) ** steps * (steps < _OCTAVES)
    return np.append(seen, tail * last * fall / tail[:PER_OCTAVE].sum())


def excess(counts: FloatArray, edges: FloatArray) -> FloatArray:
    """Return, for each edge, how far the sizes go beyond it in all. Bin i ends at edge i."""
    middles = np.sqrt(edges * np.append(edges[0], edges[:-1]))
    return np.asarray(np.maximum(middles - edges[:, None], 0) @ counts)


@dataclass(frozen=True, eq=False)
class Sizes:
    """Bounds on a person's norm or a row's weight, from the median up, and the share each keeps."""

    bounds: FloatArray
    kept: FloatArray
    # What each bound takes from all groups together, and from how many persons or rows.
    lost: FloatArray
    clipped: FloatArray

    @classmethod
    def measure(cls, meter: Meter, measures: Sequence[Measure], share: float) -> "Sizes":
        if meter.is_bounded:
            return cls(np.ones(1), np.ones(1), np.zeros(1), np.zeros(1))
        edges = 2.0 ** np.arange(-5, log2(meter.largest), 1 / PER_OCTAVE)
        counts, deviation = meter.count_sizes(measures, edges, share)
        counts = np.append(counts[:-2], counts[-2:].sum()) / deviation
        counts = believed(
            counts, thresholds_for(meter, len(counts)), int(np.searchsorted(edges, 1))
        )
        lost = excess(counts, edges)
        kept = 1 - lost / (lost[0] + edges[0] * counts.sum())
        # The first bin has those who add nothing.
        median = np.searchsorted(counts[1:].cumsum(), counts[1:].sum() / 2) + 1
        clipped = deviation * (counts.sum() - counts.cumsum())
        return cls(edges[median:], kept[median:], deviation * lost[median:], clipped[median:])

    def choose(self, noise: float, harm: float) -> tuple[float, float]:
        """Return the bound with the least error, and the share that it keeps.

        The error is `noise` for each unit of bound, and `harm` times the share that is lost.
        """
        best = np.argmin(np.hypot(noise * self.bounds / self.kept, harm * (1 - self.kept)))
        return float(self.bounds[best]), float(self.kept[best])


def evening(sizes: FloatArray) -> FloatArray:
    """Return each group's radius, which gives small groups more of a person's bound.

    The power 0.4 is about the best for the error of means, averaged over the rows.
    """
    return np.asarray(np.maximum(sizes / np.average(sizes, weights=sizes), 1 / 30) ** 0.4)
