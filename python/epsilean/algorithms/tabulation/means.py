"""Sums and means, from a count of the values and the total of their offsets from an origin.

A first, rough measurement says how to clip the second. Margins rest on the second alone.
"""

from dataclasses import dataclass, replace
from math import inf, sqrt

import numpy as np

from epsilean.algorithms.tabulation import margins
from epsilean.algorithms.tabulation.bounds import CLEAR, evening, rare_distance
from epsilean.algorithms.tabulation.counts import COUNT_HARM, Clipping, clipped_totals
from epsilean.algorithms.tabulation.margins import Figures, Noisy
from epsilean.algorithms.tabulation.meter import Meter
from epsilean.algorithms.tabulation.numbers import Look
from epsilean.algorithms.tabulation.ranges import measure_sides
from epsilean.algorithms.tabulation.smoothing import factors_of, smoothed
from epsilean.core.arrays import FloatArray

# A schema's bounds are as good as any that can be found if they are at most this many spreads
# apart, or hold only a scale of 0 to 10.
_TIGHT_SPREADS, _TIGHT_SIZE = 7, 11
# Offsets are from a centre, so a mean needs its count only about half as precisely.
_COUNT_EMPHASIS = 0.5
# A look's spread leaves out the last 0.1% at each end, and so says nothing of rarer values.
_RARE_SHARE = 0.004


@dataclass(frozen=True, eq=False)
class Moments:
    """Noisy counts and offsets, and the mean and spread that each group was expected to have."""

    look: Look
    counts: Noisy
    offsets: Noisy
    origins: FloatArray
    centers: FloatArray
    spreads: FloatArray
    # No clipped offset is larger than this.
    radii: FloatArray | float = inf
    # Whether no value but 0 was seen, so that only the schema's bounds could set the noise.
    only_zeros: bool = False

    def _or_zero(self, figures: Figures) -> Figures:
        is_zero = self.only_zeros & (figures.low <= 0) & (figures.high >= 0)
        return replace(figures, value=np.where(is_zero, 0, figures.value))

    def sums(self) -> Figures:
        grid = self.look.numbers.grid
        sums = self._or_zero(margins.shifted_total(self.offsets, self.counts, self.origins))
        return sums.within(0 if grid.low >= 0 else -inf, 0 if grid.high <= 0 else inf)

    def means(self, shape: tuple[int, ...]) -> Figures:
        counts, offsets, grid = self.counts, self.offsets, self.look.numbers.grid
        sizes = np.maximum(counts.corrected, counts.deviation)
        low, high = np.clip(margins.ratio_ends(offsets, counts), -self.radii, self.radii)
        low, high = low - offsets.below / sizes, high + offsets.above / sizes
        diluted = sizes / (sizes + counts.above)
        low, high = np.minimum(low, low * diluted), np.maximum(high, high * diluted)

        # The model is of how far each mean is from its centre, in spreads.
        moves = (self.origins + offsets.corrected / sizes - self.centers) / self.spreads
        levers = np.hypot(self.centers - self.origins, self.spreads / 2)
        errors = np.hypot(offsets.deviation, levers * counts.deviation) / self.spreads
        errors /= np.maximum(counts.totals, counts.deviation / 4)
        pools = np.unique(self.spreads, return_inverse=True)[1]
        factors = factors_of(shape) + [pools] * int(pools.max() < len(pools) / 4)
        means = self.centers + self.spreads * smoothed(moves, errors**2, factors)[0]
        is_cut = offsets.is_cut | counts.is_cut
        figures = Figures(means, self.origins + low, self.origins + high, is_cut)
        return self._or_zero(figures).within(grid.low, grid.high)


def measure_moments(meter: Meter, look: Look, budget: float, *, sums: bool, means: bool) -> Moments:
    grid, usual, stop = look.numbers.grid, look.usual, meter.left - budget
    others, whole = 1 - look.shares.max(), grid.high - grid.low
    are_few = others < _RARE_SHARE or others * look.count < 2 * CLEAR * meter.deviation(budget)
    if usual is None or not are_few:
        return _measured(meter, look, budget, sums, means)
    # The spread of such a column is far less than any of its rare values, and would clip them all.
    if grid.size <= _TIGHT_SIZE:
        return _measured(meter, replace(look, rare=whole), budget, sums, means)
    distance = rare_distance(meter, look.numbers, usual, 0.35 * budget) or abs(usual)
    look = replace(look, rare=min(distance or whole, whole))
    moments = _measured(meter, look, meter.left - stop, sums, means)
    return replace(moments, only_zeros=not distance)


def _measured(meter: Meter, look: Look, budget: float, sums: bool, means: bool) -> Moments:
    grid = look.numbers.grid
    if meter.persons:
        return _of_persons(meter, look, budget, sums, means)
    is_tight = grid.size <= _TIGHT_SIZE or grid.high - grid.low <= _TIGHT_SPREADS * look.spread
    if is_tight and meter.is_bounded:
        return _unclipped(meter, look, budget)
    return _of_rows(meter, look, budget, sums)


def _unclipped(meter: Meter, look: Look, budget: float) -> Moments:
    grid, each = look.numbers.grid, np.ones(meter.groups)
    origins, radius = each * (grid.low + grid.high) / 2, (grid.high - grid.low) / 2
    measures = [meter.ones(look.numbers), meter.offsets(look.numbers, origins, radius, 1)]
    counts, offsets = meter.ask_rows(measures, [1, 1], [0.4 * budget, 0.6 * budget])
    offsets = _widened(offsets, counts, measures[1].rounding)
    return Moments(look, counts, offsets, origins, each * look.center, each * look.spread, radius)


def _of_rows(meter: Meter, look: Look, budget: float, sums: bool) -> Moments:
    """Clip each group's values to a range of its own, which costs no more than one for all."""
    numbers, stop = look.numbers, meter.left - budget
    centers, _, sizes = _rough_means(meter, look, 0.15 * budget)
    if look.rare:
        centers = np.full(meter.groups, look.center)
    share = np.clip(meter.share_for(look.count / (4 * CLEAR)), 0.1 * budget, 0.25 * budget)
    lower, upper = measure_sides(meter, look, centers, sizes, share)
    ones = meter.ones(numbers)
    clipping = Clipping.choose(meter, [ones], 0.3 * budget, COUNT_HARM)
    bound, budget = clipping.bound, meter.left - stop
    down, up = (side.radii(sizes, meter.deviation(0.6 * budget)) for side in (lower, upper))
    if not meter.is_bounded:  # a weight multiplies the offset, so the range must stay centred
        down = up = np.maximum(down, up)
    origins, radii = centers + (up - down) / 2, np.maximum((up + down) / 2, lower.spreads / 256)

    # The count's noise enters a sum times the origin, and a mean times its offset from that.
    levers = origins if sums else origins - centers
    ratio = bound * sqrt(sizes @ levers**2 / (sizes @ radii**2))
    part = float(np.clip(ratio / (1 + ratio), 0.3, 0.7))
    measures = [ones, meter.offsets(numbers, origins, radii, 1 if meter.is_bounded else 64)]
    counts, offsets = meter.ask_rows(measures, [bound, 1], [part * budget, (1 - part) * budget])

    (counts,) = clipping.restore(meter, [counts])
    from_centers = offsets.totals + (origins - centers) * counts.totals
    reach = np.hypot(offsets.paired_reach, radii * counts.paired_reach)
    if not meter.is_bounded:
        # A heavy row adds `bound` to the count, and one radius to the offsets. If every row may be
        # at the radius, neither the group's values nor its weights are known.
        moved, full = np.abs(from_centers), counts.totals / bound * radii
        counts = replace(counts, is_cut=counts.is_cut | (moved > np.maximum(reach, full - reach)))
    under, below, cut_below = lower.losses(down, counts, -from_centers, reach)
    over, above, cut_above = upper.losses(up, counts, from_centers, reach)
    is_cut = cut_below | cut_above
    # The tail of a few rare values is too little known to be added back.
    lost = 0.0 if look.rare else over - under
    offsets = replace(offsets, lost=lost, below=below, above=above, is_cut=is_cut)
    offsets = _widened(offsets, counts, measures[1].rounding)
    most = radii if meter.is_bounded else inf
    return Moments(look, counts, offsets, origins, centers, lower.spreads, most)


def _of_persons(meter: Meter, look: Look, budget: float, sums: bool, means: bool) -> Moments:
    """Clip a person's count and offsets together, so that they lose weight and keep their mean."""
    numbers, stop, each = look.numbers, meter.left - budget, np.ones(meter.groups)
    if look.rare:  # a person whose every row is rare is then clipped little more than any other
        centers, spreads = look.center * each, look.rare * each
        # Most of the rows that clipping takes have the usual value, and move no total.
        radii, emphasis, harm = each, each, COUNT_HARM / 8
    elif means:
        centers, doubts, sizes = _rough_means(meter, look, 0.25 * budget)
        between = np.average(np.abs(centers - np.average(centers, weights=sizes)), weights=sizes)
        spreads = np.sqrt(max(look.spread**2 - between**2, look.spread**2 / 9) + 2 * doubts)
        # A sum is mostly its centre times the count, so it needs that count in full.
        emphasis = np.clip(sums * np.sqrt(np.abs(centers) / spreads), _COUNT_EMPHASIS, 2)
        # A person who loses weight moves a mean about a third as much as a count.
        radii, harm = each if sums else evening(sizes), COUNT_HARM / 3 / _COUNT_EMPHASIS
    else:  # the values are added as they are, and the count hardly matters
        centers, spreads = 0 * each, (abs(look.center) + look.spread) * each
        radii, emphasis, harm = each, each / 5, COUNT_HARM * 5
    ones = meter.ones(numbers, radii / emphasis)
    values = meter.offsets(numbers, centers, radii * spreads, 2**14)
    (counts, offsets), kept = clipped_totals(meter, [ones, values], meter.left - stop, harm)

    # The rows that were lost may be unlike the rest. The centres were measured with far more
    # clipped away, so a drift from them shows that they are, and that more of it is to come.
    drift = abs(offsets.totals.sum()) / max(counts.totals.sum(), counts.deviation.max())
    unlike = spreads + 8 * drift if means else look.spread
    offsets = _widened(offsets, counts, (1 / kept - 1) * unlike + values.rounding)
    return Moments(look, counts, offsets, centers, centers, spreads)


def _widened(offsets: Noisy, counts: Noisy, each: FloatArray | float) -> Noisy:
    """Allow for an error of `each` in every row."""
    more = each * np.maximum(counts.totals, 0)
    return replace(offsets, below=offsets.below + more, above=offsets.above + more)


def _rough_means(meter: Meter, look: Look, budget: float) -> tuple[FloatArray, ...]:
    """Return each group's mean, the variance of that, and its size, after heavy clipping."""
    numbers, origins = look.numbers, np.full(meter.groups, look.center)
    if meter.persons:
        ones = meter.ones(numbers, 1 / _COUNT_EMPHASIS)
        measures = [ones, meter.offsets(numbers, origins, look.spread, 2**10)]
        (counts, offsets), _ = clipped_totals(meter, measures, budget, harm=0.05)
    else:
        measures = [meter.ones(numbers), meter.offsets(numbers, origins, 2 * look.spread, 16)]
        bounds = [1 if meter.is_bounded else 2, 1]
        counts, offsets = meter.ask_rows(measures, bounds, [0.35 * budget, 0.65 * budget])
    factors = factors_of(meter.shape)
    sizes = np.maximum(smoothed(counts.totals, counts.deviation**2, factors)[0], counts.scale / 10)
    errors = np.hypot(offsets.deviation, look.spread * counts.deviation / 2) / sizes
    shifts, doubts = smoothed(offsets.totals / sizes, errors**2, factors, most=inf)
    return np.clip(origins + shifts, numbers.grid.low, numbers.grid.high), doubts, sizes
