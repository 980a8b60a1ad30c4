"""What the k-means analysts share. Everything here is in lattice units, and public or noisy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.statistics import LATTICE_RADIUS


@dataclass(frozen=True, eq=False)
class Region:
    """Where rows can lie: in the lattice's ball, with coordinate j within `±limits[j]`.

    In each span of `one_hot`, one coordinate is at its upper limit and the rest at the lower.
    """

    limits: IntArray
    one_hot: tuple[slice, ...] = ()

    @property
    def width(self) -> int:
        return len(self.limits)

    @property
    def column_starts(self) -> IntArray:
        """The first coordinate of each column. A column's coordinates are missing together."""
        first = np.ones(self.width, np.bool_)
        for span in self.one_hot:
            first[span.start + 1 : span.stop] = False
        return np.flatnonzero(first)

    def project(self, points: FloatArray) -> FloatArray:
        """Move points into the region, which brings them nearer to every row."""
        clipped = np.clip(points, -self.limits, self.limits).astype(np.float64, copy=False)
        for span in self.one_hot:
            limit = self.limits[span.start]
            clipped[:, span] = onto_simplex(points[:, span] + limit, 2 * limit) - limit
        points = clipped
        norms = np.linalg.norm(points, axis=1, keepdims=True)
        return np.asarray(points * (LATTICE_RADIUS / np.maximum(norms, LATTICE_RADIUS)))

    def snap(self, points: FloatArray) -> IntArray:
        """Return lattice points of the region next to `points`, as queries need them."""
        points = self.project(points)
        nearest = np.rint(points)
        outside = (nearest**2).sum(axis=1, keepdims=True) > LATTICE_RADIUS**2
        return np.where(outside, np.trunc(points), nearest).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Clustering:
    """Centres, and the noisy size of each cluster when it was last counted.

    `gaps` has the share of each cluster's rows that lack each feature. Where that is 1, the centre
    holds a stand-in. `clipping` says what was taken from clients or persons.
    """

    centers: FloatArray
    sizes: FloatArray
    gaps: FloatArray
    clipping: dict[str, float] | None = None


def with_stand_ins(centers: FloatArray, gaps: FloatArray, middle: ArrayLike = 0) -> FloatArray:
    """Give a cluster that has no value of a feature the mean of the other centres, or `middle`.

    A row that has the feature needs some value to be compared with.
    """
    known = np.broadcast_to(gaps < 1, centers.shape)
    means = np.where(known, centers, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, centers, np.where(known.any(axis=0), means, middle))


def onto_simplex(points: FloatArray, total: float) -> FloatArray:
    """Return the nearest points whose coordinates are at least 0, and add up to `total`."""
    largest_sums = np.cumsum(-np.sort(-points, axis=1), axis=1)
    excess = ((largest_sums - total) / np.arange(1, points.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.asarray(np.clip(points - excess, 0, total))


def squared_distances(points: FloatArray, centers: FloatArray) -> FloatArray:
    """Return a matrix with a row for each point and a column for each centre."""
    squares = (points**2).sum(axis=1)[:, None] + (centers**2).sum(axis=1)
    return np.asarray(np.maximum(squares - 2 * points @ centers.T, 0))
