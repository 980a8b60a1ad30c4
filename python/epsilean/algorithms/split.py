"""The split method: locate the data, grow more leaves than needed, merge them, and polish."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, log2, sqrt

import numpy as np

from epsilean.algorithms.clustering import Clustering, Region
from epsilean.algorithms.measuring import Measure
from epsilean.algorithms.merge import weighted_kmeans
from epsilean.core.accounting import round_down
from epsilean.core.gate import FloatArray
from epsilean.core.statistics import LATTICE_RADIUS, IntArray

LAST_STEP_SHARE = Fraction(1, 10)


@dataclass(frozen=True, eq=False)
class Leaves:
    """Estimates for some clusters. A spread is the mean distance of rows from their centre."""

    centers: FloatArray
    counts: FloatArray
    spreads: FloatArray

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, which: IntArray) -> "Leaves":
        return Leaves(self.centers[which], self.counts[which], self.spreads[which])


class Splitter:
    def __init__(self, measure: Measure, rho: Fraction, region: Region, rng: np.random.Generator):
        self.measure, self.left, self.region, self.rng = measure, rho, region, rng
        self.rho = rho
        self.noise = sqrt(region.width / (2 * rho))

    def step(self, leaves: Leaves, share: float, radii: FloatArray | None = None) -> Leaves:
        d = self.region.width
        rho = min(self.left, round_down(self.rho * Fraction(share)))
        self.left -= rho
        if radii is None:
            clarity = np.maximum(leaves.counts, 1) / self.blur(share)
            radii = leaves.spreads * np.clip(1 + 0.25 * np.log2(clarity / 4), 0.8, 3)
        r = np.clip(np.rint(radii), 1, 2 * LATTICE_RADIUS).astype(np.int64)
        centers = self.region.snap(leaves.centers)
        seen = self.measure(centers, r, rho)
        self.noise = seen.sum_sigma * sqrt(d * rho / self.rho)
        divisors = np.maximum(seen.counts, max(1, 2 * seen.count_sigma))
        moves = seen.sums * (r / divisors)[:, None]
        variances = max(d - 2, 1) * (seen.sum_sigma * r / divisors) ** 2
        moves *= np.clip(1 - variances / np.maximum((moves**2).sum(1), 1e-18), 0, 1)[:, None]
        counts = np.maximum(seen.counts, 1)
        pooled = np.clip(1 + seen.spreads.sum() / max(seen.counts.sum(), 1), 0.3, 2)
        trust = 1 / (1 + (seen.spread_sigma / counts / 0.25) ** 2)
        spreads = r * np.clip(trust * (1 + seen.spreads / counts) + (1 - trust) * pooled, 0.3, 2)
        spreads = np.sqrt(np.maximum(spreads**2 - (moves**2).sum(1), spreads**2 / 4))
        return Leaves(self.region.project(centers + moves), seen.counts, spreads)

    def blur(self, share: float) -> float:
        return self.noise / sqrt(share)

    def halve(self, leaves: Leaves, which: IntArray) -> Leaves:
        v = self.rng.normal(size=(len(which), self.region.width))
        v *= 0.15 * leaves.spreads[which, None] / np.linalg.norm(v, axis=1, keepdims=True)
        out = leaves[np.r_[np.arange(len(leaves)), which]]
        out.centers[which] += v
        out.centers[len(leaves) :] -= v
        out.counts[which] /= 2
        out.counts[len(leaves) :] /= 2
        return out

    def locate(self) -> Leaves:
        root = Leaves(np.zeros((1, self.region.width)), np.ones(1), np.ones(1))
        root = self.step(root, 0.02, np.array([0.75 * LATTICE_RADIUS]))
        return self.step(root, float(np.clip(2 * self.noise / max(root.counts[0], 1), 0.005, 0.25)))

    def grow(self, leaves: Leaves, k: int) -> Leaves:
        capacity = max(leaves.counts.sum(), 1) / self.noise
        most = int(np.clip(capacity / 3, 2, 4 * k))
        levels = max(ceil(log2(most / len(leaves))), 0) + (2 if capacity > 4 * k else 0) or 1
        share = 0.55 * float(self.left / self.rho) / levels
        need = 1.3 * self.blur(share)
        for _ in range(levels):
            leaves = leaves[np.flatnonzero(leaves.counts >= min(need / 4, leaves.counts.max()))]
            costs = np.maximum(leaves.counts, 0) * leaves.spreads**2
            order = np.argsort(-costs)
            worthy = (leaves.counts > 0.66 * need) & (costs >= 0.15 * costs.max())
            chosen = order[worthy[order]][: max(most - len(leaves), 0)]
            leaves = self.step(self.halve(leaves, chosen), share)
        return leaves

    def merge(self, leaves: Leaves, k: int) -> Leaves:
        weights = np.maximum(leaves.counts, 1e-3)
        centers, labels = weighted_kmeans(leaves.centers, weights, k, self.rng)
        counts = np.bincount(labels, weights)
        squares = leaves.spreads**2 + ((leaves.centers - centers[labels]) ** 2).sum(1)
        return Leaves(centers, counts, np.sqrt(np.bincount(labels, weights * squares) / counts))

    def polish(self, leaves: Leaves, k: int, steps: int | None = None) -> Clustering:
        capacity = max(leaves.counts.sum(), 1) / self.noise
        steps = steps or (1 if capacity < 4 * k else 2 if capacity < 40 * k else 5)
        shares = 1.6 ** np.arange(steps)
        for share in shares / shares.sum() * float(self.left / self.rho):
            order = np.argsort(-leaves.counts * leaves.spreads**2)
            worthy = leaves.counts > 2 * self.blur(share)
            leaves = self.halve(leaves, order[worthy[order]][: k - len(leaves)])
            leaves = self.step(leaves[np.arange(k) % len(leaves)], share)
        return Clustering(leaves.centers, leaves.counts)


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
    splitter = Splitter(measure, rho, region, rng)
    leaves = splitter.merge(splitter.grow(splitter.locate(), n_clusters), n_clusters)
    return splitter.polish(leaves, n_clusters, steps)
