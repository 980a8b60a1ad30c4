"""The directions in which clusters are expected to vary. Nothing here costs any privacy."""

from dataclasses import dataclass

import numpy as np

from epsilean.core.arrays import FloatArray

# Clustering levels real rows' variances less than a Gaussian's, by about this factor.
_SLACK = 2
# The axes are noisy, and not each cluster's own, so variances are raised to a power below 1.
_TEMPERING = 0.7


@dataclass(frozen=True, eq=False)
class Shape:
    """Axes, and each cluster's *room*: its relative variance along each axis, which averages 1.

    The axes are the columns of an orthogonal matrix, or None for the table's own columns.
    """

    axes: FloatArray | None
    room: FloatArray

    def to_axes(self, vectors: FloatArray) -> FloatArray:
        return vectors if self.axes is None else vectors @ self.axes

    def to_columns(self, vectors: FloatArray) -> FloatArray:
        return vectors if self.axes is None else vectors @ self.axes.T


@dataclass(frozen=True, eq=False)
class Covariance:
    """The rows' principal axes, as columns, and their variance along each, in rising order."""

    axes: FloatArray
    variances: FloatArray

    @classmethod
    def from_moment(cls, moment: FloatArray, sigma: float, spread: float) -> "Covariance":
        """Read a second moment with noise σ on each entry. The variances add up to `spread`².

        Noise pushes each eigenvalue λ from each other one, μ, by about σ² / 2(λ - μ). Undoing
        that twice gives the true variance along the noisy axis.
        """
        values, axes = np.linalg.eigh((moment + moment.T) / 2)
        gaps = values[:, None] - values
        values = values - sigma**2 * (gaps / (gaps**2 + 2 * sigma**2)).sum(axis=1)
        # No axis is ruled out: each keeps a tenth of the average.
        values = np.sort(np.maximum(values, max(values.mean(), sigma / 10) / 10))
        return cls(axes, values * (spread**2 / values.sum()))

    def shape(self, spreads: FloatArray) -> Shape:
        """Clustering cuts the longest axes first, so cap the variances until they fit a spread."""
        totals = np.minimum(self.variances[:, None], self.variances).sum(axis=1)
        caps = np.interp(_SLACK * spreads**2, totals, self.variances)
        room = np.minimum(self.variances, caps[:, None]) ** _TEMPERING
        return Shape(self.axes, room / room.mean(axis=1, keepdims=True))

    def sample(self, pairs: int, rng: np.random.Generator) -> FloatArray:
        """Draw opposite pairs of points from the centred Gaussian with this covariance."""
        draws = rng.normal(size=(pairs, len(self.axes))) * np.sqrt(self.variances) @ self.axes.T
        return np.vstack([draws, -draws])
