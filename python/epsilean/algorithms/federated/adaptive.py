"""FedDP-KMeans from one total budget. Every bound comes from public rows or from noisy answers.

It follows FedDP-Init and FedDP-Lloyds (`federated_steps`), with these changes. Rows are measured
from the current centres, so a clipping radius is a cluster's and not the whole table's. All noise
is Gaussian. And where the server's rows prove a poor guide, the split method takes over.
"""

from fractions import Fraction
from math import sqrt

import numpy as np

from epsilean.algorithms.federated.clients import measure_clients, take_census
from epsilean.algorithms.federated.steps import Spend, find_subspace, weigh_server_rows
from epsilean.algorithms.kmeans.clustering import Clustering, Region, squared_distances
from epsilean.algorithms.kmeans.leaves import Leaves
from epsilean.algorithms.kmeans.measuring import SIZES_SHARE, Measure, count_rows, measure_rows
from epsilean.algorithms.kmeans.merge import weighted_kmeans
from epsilean.algorithms.kmeans.split import Splitter, split
from epsilean.core.accounting import Budget, round_down
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate
from epsilean.core.statistics import LATTICE_RADIUS

# These constants affect accuracy only. Privacy holds for any.
_CENSUS_SHARE = Fraction(1, 25)
_LOCATING_SHARE = 0.015
_SUBSPACE_SHARE = 0.15
_WEIGHTS_SHARE = 0.05
_LIFTING_SHARE = 0.15
_MAX_LOCATING_ROUNDS = 4
# A random sample of this many server rows guides as well as more would.
_MAX_SERVER_ROWS = 2048
# The second moment has the square of this many entries, in every client's message.
_MAX_MOMENT_WIDTH = 1024
# From this clarity on, the split method does better than a poor guide.
_SPLITTING_CLARITY = 2
# In spreads. The mean of a dozen rows of the same population is this far off by chance.
_LEAST_SHIFT = 0.3
# Server rows are weighed in groups, whose mean weight is this many times the noise.
_GROUP_CLARITY = 4
# Spare leaves are lifted while each has this clarity, and grown further from the second figure.
_SPARE_CLARITY = 6
_GROWING_CLARITY = 40
# A leaf that has swallowed another cluster costs twice its share, or more.
_UNEVEN = 1.8


class _Guided:
    """One run that starts from the server's rows. Shares are of the splitter's whole budget."""

    def __init__(self, gate: Gate, splitter: Splitter, server_rows: FloatArray, k: int) -> None:
        self.gate, self.splitter, self.k = gate, splitter, k
        self.server_rows = splitter.rng.permutation(server_rows)[:_MAX_SERVER_ROWS]
        self.root = self._locate()
        self.size = max(float(self.root.counts[0]), 1)
        # That of each of k equal clusters, under the whole budget. `split` defines the word.
        self.clarity = self.size / splitter.noise / k

    def run(self) -> Clustering:
        splitter, k = self.splitter, self.k
        if self.clarity > _SPLITTING_CLARITY and self._is_poor_guide():
            return splitter.polish(splitter.merge(splitter.grow(self.root, k), k), k)
        subspace = self._find_subspace()
        points, weights = self._weigh(subspace)
        start, inside = self._cluster(points, weights, k)
        # More leaves than clusters can only help where the clusters vary inside the subspace.
        divisible = inside > 0.25
        if divisible and self.clarity > _SPARE_CLARITY:
            start, _ = self._cluster(
                points, weights, int(k * min(self.clarity / _SPARE_CLARITY, 3))
            )
        leaves = splitter.step(start, _LIFTING_SHARE, 1.1 * start.spreads)
        if self._hides_clusters(start, leaves) or (divisible and self.clarity > _GROWING_CLARITY):
            leaves = splitter.grow(leaves, k)
        else:
            # A radius that is wider than most rows need only adds noise.
            typical, far = self._server_distances(leaves.centers)
            splitter.widest = min(splitter.widest, max(1.0, far / max(typical, 1)))
        return splitter.polish(splitter.merge(leaves, k), k)

    def _spend(self, share: float, bound: float = 1.0) -> Spend:
        return Spend(Budget(rho=self.splitter.spend(share)), bound)

    def _locate(self) -> Leaves:
        """Estimate the rows' mean, number and spread, widening the search until it holds them."""
        mean = self.server_rows.mean(axis=0, keepdims=True)
        spread = float(np.linalg.norm(self.server_rows - mean, axis=1).mean())
        radius = 1.5 * spread if spread > 1 else 0.75 * LATTICE_RADIUS
        root = Leaves(mean, np.ones(1), np.array([radius]))
        for _ in range(_MAX_LOCATING_ROUNDS):
            before, root = root, self.splitter.step(root, _LOCATING_SHARE, np.array([radius]))
            reach = np.hypot(root.spreads[0], np.linalg.norm(root.centers - before.centers))
            if reach < 1.4 * radius or root.counts[0] < self.splitter.blur(_LOCATING_SHARE):
                break
            radius *= 3
        return root

    def _is_poor_guide(self) -> bool:
        """Tell whether the server's rows are so few, or so unlike, that their mean is far off."""
        shift = np.linalg.norm(self.server_rows.mean(axis=0) - self.root.centers[0])
        noise = self.splitter.blur(_LOCATING_SHARE) / self.size
        # Halving at random needs more clarity in more dimensions. Short of it, a rough guide helps.
        tolerance = max(_LEAST_SHIFT, sqrt(self.splitter.region.width) / self.clarity)
        unlike = shift > np.hypot(min(tolerance, 1), noise) * self.root.spreads[0]
        return len(self.server_rows) < self.k or bool(unlike)

    def _find_subspace(self) -> FloatArray:
        """Round 1, unless there is nothing to project away, or its answer would be of no use."""
        width = self.splitter.region.width
        if not self.k < width <= _MAX_MOMENT_WIDTH or self.clarity * sqrt(_SUBSPACE_SHARE) < 1:
            # This subspace holds the server's rows as they are.
            return np.asarray(np.linalg.qr((self.server_rows - self.root.centers).T)[0].T)
        spread = max(float(self.root.spreads[0]), 1)
        # A client is scaled down to the norm of a single row's v vᵀ.
        bound = spread if self.gate.relation.unit == "row" else spread**2
        spend = self._spend(_SUBSPACE_SHARE, bound)
        return find_subspace(self.gate, self.root.centers[0], self.k, spend)

    def _weigh(self, subspace: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Round 2. Return the projected server rows, with weights that add up to the size."""
        points = (self.server_rows - self.root.centers) @ subspace.T @ subspace + self.root.centers
        sigma = self.splitter.blur(_WEIGHTS_SHARE) / sqrt(points.shape[1])
        n_groups = max(self.k, int(self.size / (_GROUP_CLARITY * sigma)))
        groups, labels = weighted_kmeans(
            points, np.ones(len(points)), n_groups, self.splitter.rng, restarts=1
        )
        noisy = weigh_server_rows(self.gate, subspace, groups, self._spend(_WEIGHTS_SHARE))
        # When every answer is lost in noise, the server's rows count alike.
        weights = (np.where(noisy > sigma, noisy, 0) / np.bincount(labels))[labels]
        weights += 0.1 * sigma * len(groups) / len(points)
        return points, weights * (self.size / weights.sum())

    def _cluster(self, points: FloatArray, weights: FloatArray, most: int) -> tuple[Leaves, float]:
        """Return leaves, and the share of their variance that lies among the points."""
        centers, labels = weighted_kmeans(points, weights, most, self.splitter.rng)
        counts = np.bincount(labels, weights).astype(np.float64)
        total = max(float(self.root.spreads[0]), 1) ** 2
        between = float(counts @ ((centers - self.root.centers) ** 2).sum(axis=1)) / self.size
        inside = float(weights @ ((points - centers[labels]) ** 2).sum(axis=1)) / self.size
        variance = max(total - between, inside, total / 25)
        return Leaves(centers, counts, np.full(len(centers), sqrt(variance))), inside / variance

    def _hides_clusters(self, start: Leaves, leaves: Leaves) -> bool:
        """Tell whether some leaves hold clusters that the server's rows lack.

        One leaf then costs far more than its share, or all are far wider than the server's rows.
        """
        costs, rows = leaves.costs, np.maximum(leaves.counts, 0).sum()
        # Noise alone makes costs uneven, so less clarity calls for more evidence.
        excess = _UNEVEN + 4 / self.clarity
        uneven = costs.max() * max(self.k, len(leaves)) > excess * costs.sum()
        _, far = self._server_distances(start.centers)
        return bool(uneven or costs.sum() > excess * rows * far**2)

    def _server_distances(self, centers: FloatArray) -> tuple[float, float]:
        """Return a typical distance from a server row to its centre, and one that few exceed."""
        distances = np.sqrt(squared_distances(self.server_rows, centers).min(axis=1))
        typical, far = np.quantile(distances, [0.5, 0.9])
        return float(typical), float(far)


def federated_kmeans(
    gate: Gate, region: Region, n_clusters: int, server_rows: FloatArray, rng: np.random.Generator
) -> Clustering:
    """Spend all of the gate's ρ. Without server rows, run the split method across the clients."""

    def cluster(measure: Measure, rho: Fraction) -> Clustering:
        rows = gate if gate.relation.unit == "row" else None
        if not len(server_rows):
            return split(measure, rho, region, n_clusters, rng, rows=rows)
        splitter = Splitter(measure, rho, region, rng, rows)
        return _Guided(gate, splitter, server_rows, n_clusters).run()

    whole = gate.remaining.rho
    if gate.relation.unit == "row":
        found = cluster(measure_rows(gate), whole - sizes_rho(whole))
        return count_rows(gate, region, found.centers, sizes_rho(whole))
    census = take_census(gate, region.width, round_down(whole * _CENSUS_SHARE))
    found = cluster(measure_clients(gate, census), round_down(gate.remaining.rho))
    # Clipped clients give the clusters' proportions, and the census gives their total.
    shares = np.maximum(found.sizes, 1e-9)
    return Clustering(found.centers, census.rows * shares / shares.sum())


def sizes_rho(whole: Fraction) -> Fraction:
    """Return what the last count of the clusters' rows costs, when the unit is a row."""
    return round_down(whole * SIZES_SHARE)
