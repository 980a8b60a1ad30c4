"""The split method's estimates of its clusters, and their update from a noisy step.

Nothing here asks about the rows, so nothing here costs any privacy.
"""

from dataclasses import dataclass, field, replace
from math import pi, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.algorithms.kmeans.clustering import Region
from epsilean.algorithms.kmeans.measuring import NoisyStep
from epsilean.algorithms.kmeans.merge import weighted_kmeans
from epsilean.algorithms.kmeans.shape import Shape
from epsilean.algorithms.kmeans.shrinking import common_level, gains
from epsilean.core.arrays import FloatArray, IntArray

# Halving a cluster, or a step, changes its spread and its expected count by up to about a third.
_SPREAD_ERROR = _COUNT_ERROR = 1 / 3


@dataclass(frozen=True, eq=False)
class Leaves:
    """Estimates for some clusters.

    A spread is the mean distance of rows from their centre, and an error is the squared distance
    by which noise is expected to have left a centre off.
    """

    centers: FloatArray
    counts: FloatArray
    spreads: FloatArray
    errors: FloatArray = field(default_factory=lambda: np.zeros(1))

    def __post_init__(self) -> None:
        object.__setattr__(self, "errors", np.broadcast_to(self.errors, self.counts.shape))

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, which: NDArray[Any]) -> "Leaves":
        return Leaves(
            self.centers[which], self.counts[which], self.spreads[which], self.errors[which]
        )

    def __add__(self, other: "Leaves") -> "Leaves":
        return Leaves(
            np.vstack([self.centers, other.centers]),
            np.hstack([self.counts, other.counts]),
            np.hstack([self.spreads, other.spreads]),
            np.hstack([self.errors, other.errors]),
        )

    @property
    def costs(self) -> FloatArray:
        """Each cluster's part of the k-means cost, roughly."""
        return np.maximum(self.counts, 0) * self.spreads**2

    def halved(
        self, which: IntArray, shape: Shape, region: Region, rng: np.random.Generator
    ) -> "Leaves":
        """Cut some clusters in two along random directions, which favour axes of high variance.

        The new centres go where the halves' means would be if the cluster were a Gaussian.
        """
        parents, room = self[which], shape.room[which]
        directions = rng.normal(size=room.shape) * room
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        deviations = parents.spreads * np.sqrt((directions**2 * room).mean(axis=1))
        offsets = shape.to_columns(directions) * deviations[:, None] * sqrt(2 / pi)
        halves = [
            replace(parents, centers=region.project(centers), counts=parents.counts / 2)
            for centers in (parents.centers + offsets, parents.centers - offsets)
        ]
        return self[np.setdiff1d(np.arange(len(self)), which)] + halves[0] + halves[1]

    def merged(self, most: int, rng: np.random.Generator) -> "Leaves":
        """Join clusters by weighted k-means on their centres."""
        weights = np.maximum(self.counts, 1e-3)
        centers, labels = weighted_kmeans(self.centers, weights, most, rng)
        counts = np.bincount(labels, weights).astype(float)
        squares = self.spreads**2 + ((self.centers - centers[labels]) ** 2).sum(axis=1)
        spreads = np.sqrt(np.bincount(labels, weights * squares) / counts)
        errors = np.bincount(labels, weights**2 * self.errors) / counts**2
        return Leaves(centers, counts, spreads, errors)

    def steadied(self, reading: NoisyStep) -> NoisyStep:
        """Blend each noisy count with the one expected, so that no unlucky draw loses a cluster."""
        expected, sigma = np.maximum(self.counts, 0), reading.count_sigma
        # What is expected is itself a blend, with about half the variance of one reading.
        error = np.hypot(_COUNT_ERROR * expected, sigma / sqrt(2))
        pull = (1 - _trust(sigma / error)) * (expected - reading.counts)
        # Noise seldom explains more than two σ. The rest of a surprise is real.
        return replace(reading, counts=reading.counts + np.clip(pull, -2 * sigma, 2 * sigma))

    def updated(
        self,
        reading: NoisyStep,
        present: FloatArray,
        radii: IntArray,
        shape: Shape,
        stretch: float,
        *,
        settling: bool,
    ) -> "Leaves":
        """Move each centre towards the mean of its rows, as far as the noise justifies.

        `present` is the share of each cluster's rows that have each feature.
        A move is then multiplied by max(1, stretch · spread / radius), to make up for clipping.
        """
        # A count within its noise of zero would magnify the noise of the sum.
        scales = radii / np.maximum(reading.counts, max(1, 2 * reading.count_sigma))
        moves, noise = reading.sums * scales[:, None], (reading.sum_sigma * scales[:, None]) ** 2
        level = common_level(moves, noise[0, 0]) if len(self) == 1 and moves.size > 3 else 0
        moves = shape.to_axes(moves - level)
        believed = gains(moves, noise, self.errors, self.spreads, shape.room, settling=settling)
        moves = shape.to_columns(believed * moves) + level
        # A sum shows only the share p of a move that the present values make. With a gain of g for
        # complete rows, the Kalman gain is greater by p / (g p² + 1 - g), which tends to 1 / p.
        gain = believed.mean(axis=1, keepdims=True)
        moves *= present / np.maximum(gain * present**2 + 1 - gain, 1e-12)
        # Distances were measured from the old centre. Pythagoras gives them from the new one, but
        # a difference of noisy squares cannot be trusted to do more than halve them.
        distances = self._mean_distances(reading, present, radii)
        spreads = np.sqrt(np.maximum(distances**2 - (moves**2).sum(axis=1), distances**2 / 4))
        errors = (believed * noise).sum(axis=1)
        if len(self) > 1:
            moves *= np.maximum(stretch * self.spreads / radii, 1)[:, None]
        return Leaves(self.centers + moves, reading.counts, np.maximum(spreads, 1), errors)

    def _mean_distances(
        self, reading: NoisyStep, present: FloatArray, radii: IntArray
    ) -> FloatArray:
        """Blend each cluster's own noisy distance with its old spread, rescaled as all were."""
        # A row with gaps looks nearer than it is. Radii fitted to that would clip complete rows.
        visible = np.sqrt(np.maximum(present.mean(axis=1), 1 / 4))
        counts, before = (
            np.maximum(reading.counts, 1),
            np.maximum(self.spreads, 1) * visible / radii,
        )
        expected = counts * before
        excess = reading.spreads + reading.counts * (1 - before)
        common_error = sqrt(len(self)) * reading.spread_sigma / expected.sum()
        common = _trust(common_error / _SPREAD_ERROR) * excess.sum() / expected.sum()
        trust = _trust(reading.spread_sigma / expected / _SPREAD_ERROR)
        change = trust * excess / expected + (1 - trust) * common
        # A reading cannot see past two radii, nor resolve a distance far below the one expected.
        return np.asarray(radii / visible * np.minimum(before * np.maximum(1 + change, 1 / 4), 2))


def _trust(relative_error: Any) -> Any:
    """Return the weight of a measurement against a prior, given the ratio of their errors."""
    return 1 / (1 + relative_error**2)
