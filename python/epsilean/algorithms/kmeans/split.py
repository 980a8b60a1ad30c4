"""The split method, an analyst that asks one kind of question: a noisy Lloyd step.

Each step clips rows to a radius about their own cluster's centre, so its noise is in proportion
to the cluster and not to the bounds. The method

1. locates the data, with steps on a single cluster;
2. grows more clusters than are wanted, by halving the costliest, level by level;
3. merges them to k, which is free;
4. polishes those with the rest of the budget.

Sizes are reckoned in *blur*: the number of rows at which the noise in a mean is as long as the
radius. A cluster's *clarity* is its count over the blur, and the data's *capacity* is its clarity
under the whole budget. The constants below affect accuracy only. Privacy holds for any.
"""

from dataclasses import replace
from fractions import Fraction
from math import ceil, inf, log2, sqrt

import numpy as np
from numpy.typing import NDArray

from epsilean.algorithms.kmeans.clustering import Clustering, Region, squared_distances
from epsilean.algorithms.kmeans.leaves import Leaves
from epsilean.algorithms.kmeans.measuring import Measure, NoisyStep
from epsilean.core.accounting import round_down
from epsilean.core.arrays import FloatArray
from epsilean.core.statistics import LATTICE_RADIUS

# Nothing is known before the first step, so it is cheap.
_FIRST_SHARE = 0.01
# Locating aims for the mean to within an eighth of the spread, which adds 2% to a cost.
_LOCATING_CLARITY = 8
# Each step can shrink the radius at least twofold, and these reach the lattice's resolution.
_MAX_LOCATING_STEPS = 10
_MAX_LOCATING_SHARE = 0.3
# Spare leaves let the merge escape local optima. More than four times k gained nothing.
_LEAVES_PER_CLUSTER = 4
# Noise adds 1 / clarity² to a cluster's cost, so a leaf with less clarity than this is useless.
_LEAST_CLARITY = 2
# With this much for each of the k clusters, noise adds 6%, and steps that only refine are worth it.
_AMPLE_CLARITY = 4
# Finding the clusters takes more steps than polishing them, so it gets a little over half.
_GROWING_SHARE = 0.6
# Later steps serve smaller clusters and leave more of their noise in the result, so get more.
_LEVEL_GROWTH = 1.25
_POLISH_GROWTH = 1.6
# A leaf that costs less than this part of the costliest waits, so that leaves end up alike. In the
# plane, one halving alone divides a cost by four, and a stricter rule would leave levels unused.
_WORTH_HALVING = 1 / 10
# Lloyd steps gain little after this many, and each is a pass over the rows.
_MAX_POLISHING_STEPS = 5
# In spreads from the mean. A scout draws the rows beyond half of that, which clipping hides.
_SCOUT_DISTANCE = 4


def split(
    measure: Measure,
    rho: Fraction,
    region: Region,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    steps: int | None = None,
    start: FloatArray | None = None,
) -> Clustering:
    """Spend ρ on exactly `n_clusters` centres. Public centres in `start` are only polished."""
    splitter = Splitter(measure, rho, region, rng)
    root = splitter.locate()
    if start is None:
        leaves = splitter.merge(splitter.grow(root, n_clusters), n_clusters)
    else:
        reach = np.hypot(root.spreads, np.linalg.norm(start - root.centers, axis=1))
        leaves = Leaves(start, np.full(n_clusters, root.counts[0] / n_clusters), reach)
    return splitter.polish(leaves, n_clusters, steps)


class Splitter:
    """The method's phases, over one budget. A share is a part of that whole budget."""

    def __init__(self, measure: Measure, rho: Fraction, region: Region, rng: np.random.Generator):
        self.measure, self.region, self.rng = measure, region, rng
        self.rho = self.left = rho
        # The blur under the whole budget. Each reading corrects this first guess.
        self.noise = sqrt(region.width / (2 * rho))
        # The most spreads that a radius may be, for a caller that knows the tails.
        self.widest = inf
        self._count_sigma = self._weighted_counts = self._count_weights = 0.0

    def locate(self) -> Leaves:
        """Close in on the mean and the spread, however loose the bounds are."""
        # Rows scattered evenly over a box are this far from its middle.
        spread = np.array([LATTICE_RADIUS / sqrt(3)])
        root, share = Leaves(np.zeros((1, self.region.width)), np.ones(1), spread), _FIRST_SHARE
        for _ in range(_MAX_LOCATING_STEPS):
            before, root = root, self.step(root, share, 1.25 * root.spreads)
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

    def grow(self, leaves: Leaves, k: int) -> Leaves:
        """Halve the costliest leaves and take a step, level by level, while the noise allows."""
        capacity = self._capacity(leaves) * sqrt(self._share_left)
        most = int(min(capacity / _LEAST_CLARITY, _LEAVES_PER_CLUSTER * k))
        if most < 2 or k == 1:
            return leaves
        # Two more levels let an uneven tree fill out, and then try the scouts' finds.
        ample = capacity > _AMPLE_CLARITY * k
        levels = max(ceil(log2(most / len(leaves))), 1) + 2 * ample
        shares = _rising(_GROWING_SHARE * self._share_left, levels, _LEVEL_GROWTH)
        for level, share in enumerate(shares):
            # A lost cluster is not found again, so drop only a leaf that is all but empty. Halve
            # only those whose halves have some clarity.
            blur = self.blur(share)
            leaves = leaves[leaves.counts >= min(blur / 6, leaves.counts.max())]
            clear = (leaves.counts > 1.5 * blur) | (len(leaves) == 1)
            costly = leaves.costs >= _WORTH_HALVING * leaves.costs.max()
            leaves = self._halve(leaves, most - len(leaves), clear & costly)
            if ample and level == levels - 2:
                leaves = self._step_with_scouts(leaves, share, most)
            else:
                leaves = self.step(leaves, share)
        return leaves

    def merge(self, leaves: Leaves, k: int) -> Leaves:
        """Return at most k leaves."""
        if len(leaves) <= k:
            return leaves
        # Noise gives an empty leaf about half a σ of rows. Far out, those would win it a centre.
        counts = np.maximum(leaves.counts - self._count_sigma / 2, leaves.counts / 10)
        return replace(leaves, counts=counts).merged(k, self.rng)

    def polish(self, leaves: Leaves, k: int, steps: int | None = None) -> Clustering:
        """Spend all that is left on Lloyd steps, and return exactly k centres."""
        # One step at a clarity of about 2, and three more each time that it quadruples.
        affordable = round(1.5 * log2(self._capacity(leaves) / k)) - 1
        steps = steps or int(np.clip(affordable, 1, _MAX_POLISHING_STEPS))
        for share in _rising(self._share_left, steps, _POLISH_GROWTH):
            clear = leaves.counts > _LEAST_CLARITY * self.blur(share)
            leaves = self.step(self._halve(leaves, k - len(leaves), clear), share)
        # Centres that the budget cannot place are scattered closely about those that it can.
        while len(leaves) < k:
            leaves = self._halve(leaves, k - len(leaves), True)
        return Clustering(leaves.centers, leaves.counts)

    def step(self, leaves: Leaves, share: float, radii: FloatArray | None = None) -> Leaves:
        """Spend a share on one noisy Lloyd step."""
        rho = self.spend(share)
        radii = self._radii(leaves, share) if radii is None else radii
        whole_radii = np.clip(np.rint(radii), 1, 2 * LATTICE_RADIUS).astype(np.int64)
        centers = self.region.snap(leaves.centers)
        reading = self.measure(centers, whole_radii, rho)
        self.noise = reading.sum_sigma * sqrt(self.region.width * rho / self.rho)
        self._count_sigma = reading.count_sigma
        reading = self._with_pooled_count(reading) if len(leaves) == 1 else leaves.steadied(reading)
        asked = replace(leaves, centers=centers.astype(float))
        return asked.updated(reading, whole_radii, self.region)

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

    def _radii(self, leaves: Leaves, share: float) -> FloatArray:
        """Trade the bias of clipping against noise.

        In d dimensions, distances vary by about 1/√d of the spread. The radius is one spread at
        ample clarity, and takes in that much more for each doubling of the clarity. Well below
        one spread every row is clipped, and signal is lost as fast as noise.
        """
        doublings = np.log2(np.maximum(leaves.counts, 1) / self.blur(share) / _AMPLE_CLARITY)
        return leaves.spreads * np.clip(1 + doublings / sqrt(self.region.width), 0.9, self.widest)

    def _halve(self, leaves: Leaves, most: int, among: NDArray[np.bool_] | bool) -> Leaves:
        return leaves.halved(leaves.costliest(most, among), self.region, self.rng)

    def _step_with_scouts(self, leaves: Leaves, share: float, most: int) -> Leaves:
        """Look for small, far clusters, as a skewed column makes, with centres out on the axes.

        A row counts in one cluster only, so more centres cost no more privacy.
        """
        whole, width = leaves.merged(1, self.rng), self.region.width
        spread = whole.spreads[0]
        axes = self.rng.permutation(2 * width)[:most]
        posts = np.repeat(whole.centers, len(axes), axis=0)
        posts[np.arange(len(axes)), axes // 2] += (-1) ** axes * _SCOUT_DISTANCE * spread
        posts = self.region.project(posts)
        # A post that the bounds have pushed back among the leaves would only take their rows.
        reach = _SCOUT_DISTANCE * spread / 3
        posts = posts[squared_distances(posts, leaves.centers).min(axis=1) > reach**2]
        scouts = Leaves(posts, np.zeros(len(posts)), np.full(len(posts), reach))
        found = self.step(leaves + scouts, share)
        is_scout = np.arange(len(found)) >= len(leaves)
        return found[~is_scout | (found.counts > 2 * self._count_sigma)]

    def _with_pooled_count(self, reading: NoisyStep) -> NoisyStep:
        """Every step on a single cluster counts the same rows, so average them by precision."""
        self._count_weights += reading.count_sigma**-2
        self._weighted_counts += reading.counts[0] * reading.count_sigma**-2
        counts = np.array([self._weighted_counts / self._count_weights])
        return replace(reading, counts=counts, count_sigma=self._count_weights**-0.5)


def _rising(total: float, count: int, growth: float) -> list[float]:
    """Divide a total into growing shares, of which the last is at most ten times the first."""
    weights = min(growth, 10 ** (1 / max(count - 1, 1))) ** np.arange(count)
    return [float(weight) for weight in total * weights / weights.sum()]
