"""What the split method believes about its clusters, and how a noisy reading changes that.

Nothing here asks about the rows, so nothing here costs any privacy.
"""

from dataclasses import dataclass, replace
from math import pi, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.algorithms.kmeans.clustering import Region
from epsilean.algorithms.kmeans.measuring import NoisyStep
from epsilean.algorithms.kmeans.merge import weighted_kmeans
from epsilean.core.arrays import FloatArray, IntArray

# The James–Stein rule would discount all the noise. But later steps average the noise away,
# while a true move that is shrunk to nothing is lost, so a quarter is let through.
_DISCOUNT = 0.75
# A centre is seldom further from its rows' mean than this many spreads.
_LONGEST_MOVE = 0.6
# Halving a cluster, or a step, changes its spread and its expected count by up to about a third.
_SPREAD_ERROR = _COUNT_ERROR = 1 / 3
# A feature whose mean is at a bound keeps this much room, since that mean is itself noisy.
_LEAST_ROOM = 0.15


@dataclass(frozen=True, eq=False)
class Leaves:
    """Estimates for some clusters. A spread is the mean distance of rows from their centre."""

    centers: FloatArray
    counts: FloatArray
    spreads: FloatArray

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, which: NDArray[Any]) -> "Leaves":
        return Leaves(self.centers[which], self.counts[which], self.spreads[which])

    def __add__(self, other: "Leaves") -> "Leaves":
        return Leaves(
            np.vstack([self.centers, other.centers]),
            np.hstack([self.counts, other.counts]),
            np.hstack([self.spreads, other.spreads]),
        )

    @property
    def costs(self) -> FloatArray:
        """Each cluster's part of the k-means cost, roughly."""
        return np.maximum(self.counts, 0) * self.spreads**2

    def costliest(self, most: int, among: NDArray[np.bool_] | bool = True) -> IntArray:
        order = np.argsort(-self.costs, kind="stable")
        return np.asarray(order[np.broadcast_to(among, len(self))[order]][: max(most, 0)])

    def halved(self, which: IntArray, region: Region, rng: np.random.Generator) -> "Leaves":
        """Cut some clusters in two along random directions.

        The new centres go where the halves' means would be if the cluster were a round Gaussian.
        """
        parents = self[which]
        directions = rng.normal(size=parents.centers.shape) * np.sqrt(self._room(region))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        offsets = directions * parents.spreads[:, None] * sqrt(2 / pi / region.width)
        halves = [
            Leaves(region.project(centers), parents.counts / 2, parents.spreads)
            for centers in (parents.centers + offsets, parents.centers - offsets)
        ]
        return self[np.setdiff1d(np.arange(len(self)), which)] + halves[0] + halves[1]

    def merged(self, most: int, rng: np.random.Generator) -> "Leaves":
        """Join clusters by weighted k-means on their centres."""
        weights = np.maximum(self.counts, 1e-3)
        centers, labels = weighted_kmeans(self.centers, weights, most, rng)
        counts = np.bincount(labels, weights).astype(float)
        squares = self.spreads**2 + ((self.centers - centers[labels]) ** 2).sum(axis=1)
        return Leaves(centers, counts, np.sqrt(np.bincount(labels, weights * squares) / counts))

    def steadied(self, reading: NoisyStep) -> NoisyStep:
        """Blend each noisy count with the one expected, so that no unlucky draw loses a cluster."""
        expected, sigma = np.maximum(self.counts, 0), reading.count_sigma
        # What is expected is itself a blend, with about half the variance of one reading.
        error = np.hypot(_COUNT_ERROR * expected, sigma / sqrt(2))
        pull = (1 - _trust(sigma / error)) * (expected - reading.counts)
        pull[self.counts == 0] = 0  # not yet counted, so nothing is expected
        # Noise seldom explains more than two σ. The rest of a surprise is real.
        return replace(reading, counts=reading.counts + np.clip(pull, -2 * sigma, 2 * sigma))

    def updated(self, reading: NoisyStep, radii: IntArray, region: Region) -> "Leaves":
        """Move each centre towards the mean of its rows, as far as the noise justifies."""
        # A count within its noise of zero would magnify the noise of the sum.
        scales = radii / np.maximum(reading.counts, max(1, 2 * reading.count_sigma))
        moves = reading.sums * scales[:, None]
        moves *= self._shrinkage(moves, (reading.sum_sigma * scales) ** 2, region)
        # Distances were measured from the old centre. Pythagoras gives them from the new one, but
        # a difference of noisy squares cannot be trusted to do more than halve them.
        distances = self._mean_distances(reading, radii)
        spreads = np.sqrt(np.maximum(distances**2 - (moves**2).sum(axis=1), distances**2 / 4))
        return Leaves(region.project(self.centers + moves), reading.counts, np.maximum(spreads, 1))

    def _shrinkage(self, moves: FloatArray, variances: FloatArray, region: Region) -> FloatArray:
        """Return signal / (signal + noise) for each coordinate of each move."""
        width = region.width
        # A lone cluster's move is large or nothing, so it has no small moves to lose.
        noise = variances * (1 if len(self) == 1 else _DISCOUNT * max(width - 2, 1) / width)
        most = (_LONGEST_MOVE * self.spreads) ** 2 / width
        signal = np.clip((moves**2).mean(axis=1) - noise, 0, most)[:, None] * self._room(region)
        return np.asarray(signal / (signal + noise[:, None]))

    def _room(self, region: Region) -> FloatArray:
        """Return each feature's relative room to vary, which averages 1.

        A feature in [-1, 1] with mean m has variance at most 1 - m² (Bhatia and Davis, 2000). So
        a rare category, or a pixel that is nearly always blank, holds little but noise.
        """
        mean = np.average(self.centers, axis=0, weights=np.maximum(self.counts, 1))
        room = np.maximum(1 - (mean / np.maximum(region.limits, 1)) ** 2, _LEAST_ROOM)
        return np.asarray(room / room.mean())

    def _mean_distances(self, reading: NoisyStep, radii: IntArray) -> FloatArray:
        """Blend each cluster's own noisy distance with its old spread, rescaled as all were."""
        counts, before = np.maximum(reading.counts, 1), np.maximum(self.spreads, 1) / radii
        expected = counts * before
        excess = reading.spreads + reading.counts * (1 - before)
        common_error = sqrt(len(self)) * reading.spread_sigma / expected.sum()
        common = _trust(common_error / _SPREAD_ERROR) * excess.sum() / expected.sum()
        trust = _trust(reading.spread_sigma / expected / _SPREAD_ERROR)
        change = trust * excess / expected + (1 - trust) * common
        # A reading cannot see past two radii, nor resolve a distance far below the one expected.
        return np.asarray(radii * np.minimum(before * np.maximum(1 + change, 1 / 4), 2))


def _trust(relative_error: Any) -> Any:
    """Return the weight of a measurement against a prior, given the ratio of their errors."""
    return 1 / (1 + relative_error**2)
