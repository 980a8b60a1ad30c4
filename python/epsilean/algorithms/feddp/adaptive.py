"""FedDP-KMeans from one total budget. Every bound comes from public rows or from noisy answers.

It follows FedDP-Init and FedDP-Lloyds (`steps.py`), with these changes. Rows are measured from the
current centres, so a clipping radius is a cluster's and not the whole table's. All noise is
Gaussian. And where the server's rows prove a poor guide, the split method takes over.

A *spread* is the mean distance of rows from their centre. With N rows and k clusters in d features,

    clarity = N / (k · σ · √d)

where σ is the noise on each entry of a sum of rows clipped to norm 1, if one query took the whole
budget. That query would miss the mean of each of k equal clusters by radius / clarity.
"""

from fractions import Fraction
from math import sqrt

import numpy as np

from epsilean.algorithms.feddp.steps import Spend, measure_moment, top_subspace, weigh_server_rows
from epsilean.algorithms.kmeans.analyst import cluster_and_count, kmeans
from epsilean.algorithms.kmeans.clustering import Clustering, Region, squared_distances
from epsilean.algorithms.kmeans.leaves import Leaves
from epsilean.algorithms.kmeans.measuring import Measure
from epsilean.algorithms.kmeans.merge import weighted_kmeans
from epsilean.algorithms.kmeans.split import Splitter
from epsilean.core.accounting import Budget
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate
from epsilean.core.statistics import LATTICE_RADIUS

# These constants affect accuracy only. Privacy holds for any.
_LOCATING_SHARE = 0.015
_SUBSPACE_SHARE = 0.15
_WEIGHTS_SHARE = 0.05
_LIFTING_SHARE = 0.15
_CONFIRMING_SHARE = 0.1
# A random sample of this many server rows guides as well as more would.
_MAX_SERVER_ROWS = 2048

# Locating starts from this many of the server rows' spreads or, if they have none, this radius.
_FIRST_RADIUS = 1.5
_BLIND_RADIUS = 0.75 * LATTICE_RADIUS
# A step sees distances of up to 2 radii. The radius holds the rows if their distance is below
# this many, and otherwise grows by the second figure.
_HELD_WITHIN = 1.4
_WIDENING = 3
_MAX_LOCATING_ROUNDS = 4

# From this clarity on, the split method does better than a poor guide.
_SPLITTING_CLARITY = 2
# In spreads. The mean of a dozen rows of the same population is this far off by chance.
_LEAST_SHIFT = 0.3

# The second moment has the square of this many entries, in every client's message.
_MAX_MOMENT_WIDTH = 1024
# The server's rows may be unlike the clients', so their moment never counts for more than this.
_MOST_SERVER_WEIGHT = 0.5

# Server rows are weighed in groups, whose mean weight is this many times the noise's σ.
_GROUP_CLARITY = 4
# Every group also gets this many σ, so that they count alike when all answers are lost in noise.
_LEAST_GROUP_WEIGHT = 0.1

# A leaf's variance is a difference of noisy figures, so it is kept above this part of the whole.
_LEAST_VARIANCE = 1 / 25
# More leaves than clusters help only if this part of a leaf's variance lies in the subspace.
_DIVISIBLE = 0.25
# Spare leaves are lifted while each has this clarity, and grown further from the second figure.
_SPARE_CLARITY = 6
_GROWING_CLARITY = 40
_MAX_LEAVES_PER_CLUSTER = 3
# In spreads. A centre that is still to be lifted is a little further from its rows than a spread.
_LIFTING_RADIUS = 1.1

# A leaf that has swallowed another cluster costs twice its share, or more. Noise alone makes costs
# uneven too, so the test is against _UNEVEN + _UNEVEN_BY_NOISE · (a count's σ) / (the mean count).
_UNEVEN = 1.8
_UNEVEN_BY_NOISE = 3
# Of the distances from the server's rows to their centres: a typical one, and a far one.
_TYPICAL_AND_FAR = (0.5, 0.9)


class _Guided:
    """One run that starts from the server's rows. Shares are of the splitter's whole budget."""

    def __init__(self, gate: Gate, splitter: Splitter, server_rows: FloatArray, k: int) -> None:
        self.gate, self.splitter, self.k = gate, splitter, k
        self.server_rows = splitter.rng.permutation(server_rows)[:_MAX_SERVER_ROWS]
        self.root = self._locate()
        self.size = max(float(self.root.counts[0]), 1)
        self.clarity = self.size / (k * splitter.noise)

    def run(self) -> Clustering:
        splitter, k = self.splitter, self.k
        if self.clarity > _SPLITTING_CLARITY and self._is_poor_guide():
            return splitter.polish(splitter.grow(splitter.sketch(self.root, k), k), k)
        points, weights = self._weigh(self._find_subspace())
        start, inside = self._cluster(points, weights, k)
        divisible = inside > _DIVISIBLE
        if divisible and self.clarity > _SPARE_CLARITY:
            per_cluster = min(self.clarity / _SPARE_CLARITY, _MAX_LEAVES_PER_CLUSTER)
            start, _ = self._cluster(points, weights, int(k * per_cluster))
        leaves = splitter.step(start, _LIFTING_SHARE, _LIFTING_RADIUS * start.spreads)
        growing = divisible and self.clarity > _GROWING_CLARITY
        if not growing and self._hides_clusters(start, leaves):
            # Growing takes most of the budget, so look again first. That step is not wasted.
            leaves = splitter.step(leaves, _CONFIRMING_SHARE)
            growing = self._hides_clusters(start, leaves)
        if growing:
            leaves = splitter.grow(leaves, k)
        else:
            # A radius that is wider than most rows need only adds noise.
            typical, far = self._server_distances(leaves.centers)
            splitter.widest = min(splitter.widest, max(1.0, far / max(typical, 1)))
        return splitter.polish(leaves, k)

    def _spend(self, share: float, bound: float = 1.0) -> Spend:
        return Spend(Budget(rho=self.splitter.spend(share)), bound)

    def _locate(self) -> Leaves:
        """Estimate the rows' mean, number and spread, widening the radius to hold the rows."""
        mean = self.server_rows.mean(axis=0, keepdims=True)
        spread = float(np.linalg.norm(self.server_rows - mean, axis=1).mean())
        radius = _FIRST_RADIUS * spread if spread > 1 else _BLIND_RADIUS
        root = Leaves(mean, np.ones(1), np.array([radius]))
        for _ in range(_MAX_LOCATING_ROUNDS):
            before, root = root, self.splitter.step(root, _LOCATING_SHARE, np.array([radius]))
            distance = np.hypot(root.spreads[0], np.linalg.norm(root.centers - before.centers))
            lost_in_noise = root.counts[0] < self.splitter.blur(_LOCATING_SHARE)
            if distance < _HELD_WITHIN * radius or lost_in_noise:
                break
            radius *= _WIDENING
        return root

    def _is_poor_guide(self) -> bool:
        """Tell whether the server has fewer than k rows, or their mean is far from the clients'.

        Far is √(tolerance² + noise²) spreads. The split method needs a clarity of about √d, so
        short of that a rough guide still helps, and the tolerance rises towards 1.
        """
        shift = np.linalg.norm(self.server_rows.mean(axis=0) - self.root.centers[0])
        noise = self.splitter.blur(_LOCATING_SHARE) / self.size
        tolerance = np.clip(sqrt(self.splitter.region.width) / self.clarity, _LEAST_SHIFT, 1)
        unlike = shift > np.hypot(tolerance, noise) * self.root.spreads[0]
        return len(self.server_rows) < self.k or bool(unlike)

    def _find_subspace(self) -> FloatArray:
        """Round 1, unless there is nothing to project away, or its answer would be of no use."""
        width, offsets = self.splitter.region.width, self.server_rows - self.root.centers
        if not self.k < width <= _MAX_MOMENT_WIDTH or self.clarity * sqrt(_SUBSPACE_SHARE) < 1:
            # This subspace holds the server's rows as they are.
            return np.asarray(np.linalg.qr(offsets.T)[0].T)
        spread = max(float(self.root.spreads[0]), 1)
        # A client is scaled down to the norm of a single row's v vᵀ.
        bound = spread if self.gate.relation.unit == "row" else spread**2
        moment = measure_moment(
            self.gate, self.root.centers[0], self._spend(_SUBSPACE_SHARE, bound)
        )
        return top_subspace(_steadied(moment, offsets), self.k)

    def _weigh(self, subspace: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Round 2. Return the projected server rows, with weights that add up to the size."""
        points = (self.server_rows - self.root.centers) @ subspace.T @ subspace + self.root.centers
        sigma = self.splitter.blur(_WEIGHTS_SHARE) / sqrt(points.shape[1])
        n_groups = max(self.k, int(self.size / (_GROUP_CLARITY * sigma)))
        groups, labels = weighted_kmeans(
            points, np.ones(len(points)), n_groups, self.splitter.rng, restarts=1
        )
        # A client is clipped as in a step, so that `sigma` is about the noise in these counts too.
        bound = sigma * sqrt(2 * _WEIGHTS_SHARE * self.splitter.rho)
        noisy = weigh_server_rows(self.gate, subspace, groups, self._spend(_WEIGHTS_SHARE, bound))
        weights = (np.where(noisy > sigma, noisy, 0) / np.bincount(labels))[labels]
        weights += _LEAST_GROUP_WEIGHT * sigma * len(groups) / len(points)
        return points, weights * (self.size / weights.sum())

    def _cluster(self, points: FloatArray, weights: FloatArray, most: int) -> tuple[Leaves, float]:
        """Return leaves, and the part of their variance that lies in the points' subspace.

        A leaf's variance is the whole table's, less the variance between the leaves' centres.
        """
        centers, labels = weighted_kmeans(points, weights, most, self.splitter.rng)
        counts = np.bincount(labels, weights).astype(np.float64)
        total = max(float(self.root.spreads[0]), 1) ** 2
        between = float(counts @ ((centers - self.root.centers) ** 2).sum(axis=1)) / self.size
        inside = float(weights @ ((points - centers[labels]) ** 2).sum(axis=1)) / self.size
        variance = max(total - between, inside, _LEAST_VARIANCE * total)
        return Leaves(centers, counts, np.full(len(centers), sqrt(variance))), inside / variance

    def _hides_clusters(self, start: Leaves, leaves: Leaves) -> bool:
        """Tell whether some leaves hold clusters that the server's rows lack.

        A leaf costs count · spread². Either one leaf then costs `excess` times the mean, or the
        mean squared spread is `excess` times that of a far server row.
        """
        costs, rows = leaves.costs, np.maximum(leaves.counts, 0).sum()
        excess = _UNEVEN + _UNEVEN_BY_NOISE * self.splitter.count_sigma * self.k / max(rows, 1)
        uneven = costs.max() * max(self.k, len(leaves)) > excess * costs.sum()
        _, far = self._server_distances(start.centers)
        return bool(uneven or costs.sum() > excess * rows * far**2)

    def _server_distances(self, centers: FloatArray) -> tuple[float, float]:
        """Return a typical distance from a server row to its centre, and one that few exceed."""
        distances = np.sqrt(squared_distances(self.server_rows, centers).min(axis=1))
        typical, far = np.quantile(distances, _TYPICAL_AND_FAR)
        return float(typical), float(far)


def _steadied(moment: FloatArray, server_offsets: FloatArray) -> FloatArray:
    """Average a noisy second moment with the server's own, each weighted by 1 / its variance.

    The true moment is symmetric, so M − Mᵀ is all noise, and an entry of (M + Mᵀ) / 2 has a quarter
    of its variance. At equal traces, an entry of a moment of m rows has variance (trace/d)² / m.
    """
    own, trace = server_offsets.T @ server_offsets, np.trace(moment)
    if min(trace, np.trace(own)) <= 0:
        return moment
    noise = np.mean((moment - moment.T) ** 2) / 4
    sampling = (trace / len(moment)) ** 2 / len(server_offsets)
    weight = min(noise / (noise + sampling), _MOST_SERVER_WEIGHT)
    return np.asarray((1 - weight) * moment + weight * own * trace / np.trace(own))


def federated_kmeans(
    gate: Gate, region: Region, n_clusters: int, server_rows: FloatArray, rng: np.random.Generator
) -> Clustering:
    """Spend all of the gate's ρ. Without server rows, run the split method across the clients."""
    if not len(server_rows):
        return kmeans(gate, region, n_clusters, rng)

    def method(measure: Measure, rho: Fraction, rows: Gate | None) -> Clustering:
        splitter = Splitter(measure, rho, region, rng, rows)
        return _Guided(gate, splitter, server_rows, n_clusters).run()

    return cluster_and_count(gate, region, method)
