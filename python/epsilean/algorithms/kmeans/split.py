"""The split method, an analyst whose main question is a noisy Lloyd step.

Each step clips rows to a radius about their own cluster's centre, so its noise is in proportion
to the cluster and not to the bounds. The method

1. locates the data, with steps on a single cluster;
2. sketches their shape with one second moment, if they have many columns;
3. grows more clusters than are wanted, by halving the costliest, and scouts for small ones;
4. merges them to k, which is free;
5. polishes those with the rest of the budget.

Sizes are reckoned in *blur*: the number of rows at which the noise in a mean is as long as the
radius. A cluster's *clarity* is its count over the blur, and the data's *capacity* is its clarity
under the whole budget. The constants below affect accuracy only. Privacy holds for any.
"""

from dataclasses import replace
from fractions import Fraction
from math import ceil, inf, log2, sqrt

import numpy as np
from numpy.typing import NDArray

from epsilean.algorithms.kmeans.clustering import (
    Clustering,
    Region,
    squared_distances,
    with_stand_ins,
)
from epsilean.algorithms.kmeans.gaps import Gaps
from epsilean.algorithms.kmeans.leaves import Leaves
from epsilean.algorithms.kmeans.measuring import Measure, NoisyStep, measure_counts, measure_moment
from epsilean.algorithms.kmeans.merge import weighted_kmeans
from epsilean.algorithms.kmeans.scouts import scout_posts
from epsilean.algorithms.kmeans.shape import Covariance, Shape
from epsilean.core.accounting import round_down
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.gate import Gate
from epsilean.core.statistics import LATTICE_RADIUS, Clipping

# Nothing is known before the first step, so it is cheap.
_FIRST_SHARE = 0.01
# Locating aims for the mean to within a fifth of the spread. Later steps refine it.
_LOCATING_CLARITY = 5
# Beyond this clarity a radius widens instead, so that a spread includes a far minority of rows.
_REACHING_CLARITY = 20
# Each step can shrink the radius at least twofold, and these reach the lattice's resolution.
_MAX_LOCATING_STEPS = 10
_MAX_LOCATING_SHARE = 0.3
# Spare leaves let the merge escape local optima. More than four times k gained nothing.
_LEAVES_PER_CLUSTER = 4
# Noise adds 1 / clarity² to a cluster's cost, so a leaf with less clarity than this is useless.
_LEAST_CLARITY = 1.8
# A leaf is halved only if one step measures it with this clarity.
_HALVING_CLARITY = 1.5
# In spreads. Well below one, every row is clipped, and signal is lost as fast as noise. Wide
# tables, which are sketched, do better with a little less.
_LEAST_RADIUS, _SKETCHED_LEAST_RADIUS = 0.9, 0.8
# With this much for each of the k clusters, noise adds 6%, and steps that only refine are worth it.
_AMPLE_CLARITY = 4
# Clipping biases a mean, so a radius is never so tight that its noise falls below this part of
# the mean's own sampling error, spread / √count.
_HARMLESS_NOISE = 0.1
# Finding the clusters takes more steps than polishing them, so it gets more of what is left.
# A sketch has done part of that work.
_GROWING_SHARE, _SKETCHED_GROWING_SHARE = 0.66, 0.52
# Later steps serve smaller clusters and leave more of their noise in the result, so get more.
_LEVEL_GROWTH = 1.3
_POLISH_GROWTH = 1.6
# A leaf that costs less than this part of the costliest waits, so that leaves end up alike. In the
# plane, one halving alone divides a cost by four, and a stricter rule would leave levels unused.
_WORTH_HALVING = 1 / 10
# More steps than this leave each too noisy for a small cluster.
_MAX_POLISHING_STEPS = 3
# A tight radius shortens a move, so the move is stretched by this many spreads over the radius.
_STRETCH = 1.2
# With less than this for each of the k clusters, a far tenth of one would be lost in the noise.
_REACHING_CAPACITY = 200
# Each wider radius takes this part of what is left, and is this many times the one before.
_REACHING_SHARE, _WIDENING = 1 / 8, 4
# In σ, beyond the usual length of noise. One cluster in 2,000 is then widened for nothing.
_WIDENING_MARGIN = 2.5

# In fewer columns random directions do as well as learnt ones. In more, a moment is slow.
_SKETCHED_WIDTHS = range(10, 513)
_SKETCHING_CAPACITY = 6
# At this clarity the noise in an eigenvalue is about 4% of the whole variance.
_MOMENT_CLARITY = 35
_MOMENT_SHARES = (0.01, 0.2)
_MAX_SKETCHED_LEAVES = 64
_SKETCHED_PAIRS_PER_LEAF = 15

# With less than this for each of the k clusters, a much smaller one could not be placed.
_SCOUTING_CLARITY = 30
_SCOUTING_SHARE = 0.1
# In σ of a count. Noise alone lifts one scout in 160 this far, and the merge absorbs those.
_SCOUT_THRESHOLD = 2.5
# Strays may be anywhere beyond their scout, so its spread is this part of the whole table's.
_SCOUT_SPREAD = 0.7

# In radii. A row whose marks are this long still has 87% of the radius for its residual.
_LONGEST_MARKS = 1 / 2
# A share of missing values that is this far off leaves 4% of a move undone, if half are missing.
_GAPS_ERROR = 0.02


def split(
    measure: Measure,
    rho: Fraction,
    region: Region,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    steps: int | None = None,
    start: FloatArray | None = None,
    rows: Gate | None = None,
) -> Clustering:
    """Spend ρ on exactly `n_clusters` centres. Public centres in `start` are only polished."""
    splitter = Splitter(measure, rho, region, rng, rows)
    root = splitter.locate()
    if start is None:
        leaves = splitter.grow(splitter.sketch(root, n_clusters), n_clusters)
    else:
        reach = np.hypot(root.spreads, np.linalg.norm(start - root.centers, axis=1))
        leaves = Leaves(start, np.full(n_clusters, root.counts[0] / n_clusters), reach)
    return splitter.polish(leaves, n_clusters, steps)


class Splitter:
    """The method's phases, over one budget. A share is a part of that whole budget.

    `rows` is the gate behind `measure`, if its unit is a row. Without it, only steps are asked.
    """

    def __init__(
        self,
        measure: Measure,
        rho: Fraction,
        region: Region,
        rng: np.random.Generator,
        rows: Gate | None = None,
    ):
        self.measure, self.region, self.rng, self.rows = measure, region, rng, rows
        self.covariance: Covariance | None = None
        self.rho = self.left = rho
        # The blur under the whole budget. Each reading corrects this first guess.
        self.noise = sqrt(region.width / (2 * rho))
        # The most spreads that a radius may be, for a caller that knows the tails.
        self.widest = inf
        # The noise in the last step's counts.
        self.count_sigma = 0.0
        self._weighted_counts = self._count_weights = 0.0
        # The last step's shares of missing values, and in radii the longest mark worth asking for.
        self._gaps = Gaps(region)
        self._shares: FloatArray = np.zeros((1, region.width))
        self._longest_mark = _LONGEST_MARKS / 2

    def locate(self) -> Leaves:
        """Estimate the rows' mean and spread, however loose the bounds are."""
        # Rows scattered evenly over a box are this far from its middle.
        spread = np.array([LATTICE_RADIUS / sqrt(3)])
        root, share = Leaves(np.zeros((1, self.region.width)), np.ones(1), spread), _FIRST_SHARE
        for _ in range(_MAX_LOCATING_STEPS):
            reach = max(1.25, root.counts[0] / self.blur(share) / _REACHING_CLARITY)
            before, root = root, self.step(root, share, reach * root.spreads)
            moved = np.linalg.norm(root.centers - before.centers) / root.spreads[0]
            settled = moved < 1 / 2 and 2 / 3 < root.spreads[0] / before.spreads[0] < 3 / 2
            # While the search is still on the move, a step need only point the way.
            clarity = _LOCATING_CLARITY if settled else _LEAST_CLARITY
            enough = (clarity / self._capacity(root)) ** 2
            if settled and share >= enough / 2:
                break
            # A count that is mostly noise must not commit much of the budget at once.
            share = float(np.clip(enough, _FIRST_SHARE / 5, 3 * share))
            if 1 - self._share_left + share > _MAX_LOCATING_SHARE:
                break
        return root

    def sketch(self, root: Leaves, k: int) -> Leaves:
        """Learn the rows' covariance, and start from the clusters of a Gaussian that has it."""
        capacity, region = self._capacity(root), self.region
        worthwhile = k > 1 and capacity >= _SKETCHING_CAPACITY and region.width in _SKETCHED_WIDTHS
        if self.rows is None or not worthwhile:
            return root
        rho = self.spend(float(np.clip((_MOMENT_CLARITY / capacity) ** 2, *_MOMENT_SHARES)))
        origin, radius = region.snap(root.centers), _whole(_LEAST_RADIUS * root.spreads)
        moment, sigma = measure_moment(self.rows, origin, radius, rho)
        self.covariance = Covariance.from_moment(moment, sigma, root.spreads[0])
        most = min(self._most_leaves(root, k) // 2, k, _MAX_SKETCHED_LEAVES)
        if most < 2:
            return root
        points = self.covariance.sample(max(_SKETCHED_PAIRS_PER_LEAF * most, 400), self.rng)
        offsets, labels = weighted_kmeans(points, np.ones(len(points)), most, self.rng, restarts=1)
        counts = root.counts[0] * np.bincount(labels) / len(points)
        spread = max(sqrt(((points - offsets[labels]) ** 2).sum(axis=1).mean()), 1)
        centers = region.project(root.centers + offsets)
        return Leaves(centers, counts, np.full(len(counts), spread), root.errors)

    def grow(self, leaves: Leaves, k: int) -> Leaves:
        """Halve the costliest leaves and take a step, level by level, while the noise allows."""
        most, clarity = self._most_leaves(leaves, k), self._capacity(leaves) / k
        if most < 2 or k == 1:
            return leaves
        # A sketch's leaves are made up, so they take a step before any is halved.
        sketched = self.covariance is not None and len(leaves) > 1
        # Two more levels let an uneven tree fill out, and the scouts' finds settle.
        ample = clarity * sqrt(self._share_left) > _AMPLE_CLARITY
        levels = sketched + max(ceil(log2(most / len(leaves))), 1) + 2 * ample
        scouting = ample and clarity > _SCOUTING_CLARITY
        scouts_rho = self.spend(scouting * _SCOUTING_SHARE * self._share_left)
        growing = _GROWING_SHARE if self.covariance is None else _SKETCHED_GROWING_SHARE
        shares = _rising(growing * self._share_left, levels, _LEVEL_GROWTH)
        for level, share in enumerate(shares):
            # A lost cluster is not found again, so drop only a leaf that is all but empty.
            blur = self.blur(share)
            leaves = leaves[leaves.counts >= min(blur / 6, leaves.counts.max())]
            scout_now = scouting and level == levels - 2
            strays = self._scout(leaves, k, scouts_rho) if scout_now else leaves[np.arange(0)]
            if level >= sketched:
                clear = (leaves.counts > _HALVING_CLARITY * blur) | (len(leaves) == 1)
                costly = leaves.costs >= _WORTH_HALVING * leaves.costs.max()
                leaves = self._halve(leaves, most - len(leaves), clear & costly)
            # A scout may have drawn two clusters, so leave room for its halves.
            most += 2 * len(strays)
            # Marks double the noise that is drawn, and a few unseen gaps can wait for polishing.
            leaves = self.step(leaves + strays, share, marked=bool(self._gaps.seen.any()))
        return leaves

    def polish(self, leaves: Leaves, k: int, steps: int | None = None) -> Clustering:
        """Merge spare leaves, spend the rest on Lloyd steps, and return exactly k centres."""
        if len(leaves) > k:
            # Noise gives an empty leaf about half a σ of rows. Far out, they would win a centre.
            counts = np.maximum(leaves.counts - self.count_sigma / 2, leaves.counts / 10)
            leaves = replace(leaves, counts=counts).merged(k, self.rng)
        # One step at a clarity of about 2, and three more each time that it quadruples.
        affordable = round(1.5 * log2(self._capacity(leaves) / k)) - 1
        # A table too small to grow has most of its budget left, and readings add up.
        fewest = 2 if self._share_left > 0.6 else 1
        steps = steps or int(np.clip(affordable, fewest, _MAX_POLISHING_STEPS))
        radii, may_reach = None, self._capacity(leaves) / k > _REACHING_CAPACITY
        for done, share in enumerate(_rising(self._share_left, steps, _POLISH_GROWTH)):
            clear = leaves.counts > _LEAST_CLARITY * self.blur(share)
            leaves = self._halve(leaves, k - len(leaves), clear)
            leaves = self.step(leaves, share, radii, settling=done > 0)
            if may_reach and done == steps - 2 and len(leaves) == k:
                leaves, radii = self._reach(leaves)
        placed = leaves.centers
        # Centres that the budget cannot place are scattered closely about those that it can.
        while len(leaves) < k:
            leaves = self._halve(leaves, k - len(leaves), True)
        parents = squared_distances(leaves.centers, placed).argmin(axis=1)
        gaps = self._gaps.published[parents]
        return Clustering(with_stand_ins(leaves.centers, gaps), leaves.counts, gaps)

    def _reach(self, leaves: Leaves) -> tuple[Leaves, FloatArray]:
        """Repeat the last step with wider radii, for as long as that changes a cluster's mean.

        Far rows are clipped out of a spread too, so a radius that follows the spread alone never
        takes in a rare, far value. Returns the leaves, and the radii for the next step.
        """
        clipping, reading = self._last_step
        radii, scales = clipping.radii, clipping.radii / np.maximum(reading.counts, 1)
        means, deviations = reading.sums * scales[:, None], reading.sum_sigma * scales
        next_radii = np.maximum(self._radii(leaves, self._share_left), radii)
        widening = np.ones(len(leaves), np.bool_)
        by_chance = sqrt(self.region.width) + _WIDENING_MARGIN
        while (widening := widening & (radii < 2 * LATTICE_RADIUS)).any():
            radii = _whole(np.where(widening, _WIDENING * radii, radii))
            rho = self.spend(_REACHING_SHARE * self._share_left)
            reading = self.measure(replace(clipping, radii=radii), rho)
            scales = radii / np.maximum(reading.counts, 1)
            changes = reading.sums[:, : self.region.width] * scales[:, None] - means
            noise = np.hypot(deviations, deviations := reading.sum_sigma * scales)
            widening &= np.linalg.norm(changes, axis=1) > by_chance * noise
            means = means + changes
            centers = np.where(widening[:, None], clipping.origins + means, leaves.centers)
            errors = np.where(widening, self.region.width * deviations**2, leaves.errors)
            leaves = replace(leaves, centers=centers, errors=errors)
            # The far rows may lie a little beyond the widest radius that showed them.
            next_radii = np.where(widening, sqrt(_WIDENING) * radii, next_radii)
        return leaves, next_radii

    def step(
        self,
        leaves: Leaves,
        share: float,
        radii: FloatArray | None = None,
        *,
        settling: bool = False,
        marked: bool = True,
    ) -> Leaves:
        """Spend a share on one noisy Lloyd step. `settling` says that few rows may change leaf."""
        rho = self.spend(share)
        whole_radii = _whole(self._radii(leaves, share) if radii is None else radii)
        centers = self.region.snap(leaves.centers)
        marks = self._marks(leaves, whole_radii, share) if marked else None
        clipping = Clipping(centers, whole_radii, marks=marks)
        reading = self.measure(clipping, rho)
        self._shares = np.zeros(centers.shape)
        if marks is not None:
            reading = self._without_marks(reading, marks / whole_radii[:, None])
        self._last_step = clipping, reading
        self.noise = reading.sum_sigma * sqrt(self.region.width * rho / self.rho)
        self.count_sigma = reading.count_sigma
        reading = self._with_pooled_count(reading) if len(leaves) == 1 else leaves.steadied(reading)
        asked = replace(leaves, centers=centers.astype(float))
        # No step follows the last one, to correct a move that was stretched too far.
        stretch = _STRETCH if self._share_left > 1e-3 else 1
        settling = settling or len(leaves) == 1
        present, shape = 1 - self._shares, self._shape(asked)
        moved = asked.updated(reading, present, whole_radii, shape, stretch, settling=settling)
        return replace(moved, centers=self.region.project(moved.centers))

    def spend(self, share: float) -> Fraction:
        """Take a share out of the budget, or all that is left, and return it as a ρ."""
        rho = min(self.left, round_down(self.rho * Fraction(share)))
        self.left -= rho
        return rho

    def blur(self, share: float) -> float:
        return self.noise / sqrt(share)

    @property
    def _share_left(self) -> float:
        return float(self.left / self.rho)

    def _capacity(self, leaves: Leaves) -> float:
        # Below a blur, a count says only that there are few rows.
        return max(float(leaves.counts.sum()) / self.noise, 1)

    def _most_leaves(self, leaves: Leaves, k: int) -> int:
        capacity = self._capacity(leaves) * sqrt(self._share_left)
        return int(min(capacity / _LEAST_CLARITY, _LEAVES_PER_CLUSTER * k))

    def _radii(self, leaves: Leaves, share: float) -> FloatArray:
        """Return each leaf's clipping radius, which balances bias against noise.

        In d dimensions, distances vary by about 1/√d of the spread. The radius is one spread at
        ample clarity, and takes in that much more for each doubling of the clarity.
        """
        doublings = np.log2(np.maximum(leaves.counts, 1) / self.blur(share) / _AMPLE_CLARITY)
        least = _LEAST_RADIUS if self.covariance is None else _SKETCHED_LEAST_RADIUS
        radii = np.clip(1 + doublings / sqrt(self.region.width), least, self.widest)
        harmless = _HARMLESS_NOISE * np.sqrt(np.maximum(leaves.counts, 1)) / self.blur(share)
        return np.asarray(leaves.spreads * np.maximum(radii, harmless))

    def _marks(self, leaves: Leaves, radii: IntArray, share: float) -> IntArray:
        """Return each leaf's marks. Longer ones count gaps better, but get more rows clipped."""
        widths = self._gaps.widths
        sigma = self.blur(share) / sqrt(self.region.width)
        needed = sigma / (_GAPS_ERROR * np.maximum(leaves.counts, 1))
        # Marks this short fit a row that lacks every column.
        harmless = _LONGEST_MARKS / sqrt(len(widths))
        lengths = radii * np.minimum(np.maximum(needed, harmless), self._longest_mark)
        lengths = np.minimum(lengths, (LATTICE_RADIUS - sqrt(widths.sum())) / sqrt(len(widths)))
        return np.ceil(lengths[:, None] / np.sqrt(widths.repeat(widths))).astype(np.int64)

    def _without_marks(self, reading: NoisyStep, marks: FloatArray) -> NoisyStep:
        """Note the shares of missing values, and return the rest of the reading."""
        sums, marked = np.hsplit(reading.sums, 2)
        self._shares = self._gaps.shares(marked, marks, reading.counts, reading.sum_sigma)
        # Gaps need not be counted more precisely than rows. A row's marks add up in squares.
        precise = min(reading.sum_sigma / reading.count_sigma, _LONGEST_MARKS)
        gaps_in_a_row = self._shares[:, self.region.column_starts].sum(axis=1).max()
        self._longest_mark = precise / sqrt(max(gaps_in_a_row, 1))
        return replace(reading, sums=sums)

    def _halve(self, leaves: Leaves, most: int, among: NDArray[np.bool_] | bool) -> Leaves:
        """Halve up to `most` of the leaves that `among` marks, the costliest first."""
        order = np.argsort(-leaves.costs, kind="stable")
        which = order[np.broadcast_to(among, len(leaves))[order]][: max(most, 0)]
        return leaves.halved(which, self._shape(leaves), self.region, self.rng)

    def _shape(self, leaves: Leaves) -> Shape:
        if self.covariance is None:
            return Shape(None, np.ones(leaves.centers.shape))
        return self.covariance.shape(leaves.spreads)

    def _scout(self, leaves: Leaves, k: int, rho: Fraction) -> Leaves:
        """Count the rows nearest to each scout, and return up to k that drew more than noise."""
        whole = leaves.merged(1, self.rng)
        posts = scout_posts(leaves, whole, self.region, self.rng)
        # A row that lacks a post's column is as near to the leaf, and a tie goes to the first.
        centers = self.region.snap(np.vstack([leaves.centers, posts]))
        if self.rows is not None:
            counts, sigma = measure_counts(self.rows, centers, rho)
        else:
            radii = _whole(whole.spreads.repeat(len(centers)))
            reading = self.measure(Clipping(centers, radii), rho)
            counts, sigma = reading.counts, reading.count_sigma
        counts = counts[len(leaves) :]
        fullest = np.argsort(-counts, kind="stable")[:k]
        found = fullest[counts[fullest] > _SCOUT_THRESHOLD * sigma]
        spreads = np.full(len(found), _SCOUT_SPREAD * whole.spreads[0])
        return Leaves(posts[found], counts[found], spreads, errors=spreads**2)

    def _with_pooled_count(self, reading: NoisyStep) -> NoisyStep:
        """Every step on a single cluster counts the same rows, so average them by precision."""
        self._count_weights += reading.count_sigma**-2
        self._weighted_counts += reading.counts[0] * reading.count_sigma**-2
        counts = np.array([self._weighted_counts / self._count_weights])
        return replace(reading, counts=counts, count_sigma=self._count_weights**-0.5)


def _whole(radii: FloatArray) -> IntArray:
    return np.clip(np.rint(radii), 1, 2 * LATTICE_RADIUS).astype(np.int64)


def _rising(total: float, count: int, growth: float) -> list[float]:
    """Divide a total into growing shares, of which the last is at most ten times the first."""
    weights = min(growth, 10 ** (1 / max(count - 1, 1))) ** np.arange(count)
    return [float(weight) for weight in total * weights / weights.sum()]
