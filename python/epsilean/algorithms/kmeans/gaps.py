"""Estimates how many of each cluster's rows lack each column, from the marks in its noisy sum.

A row adds a *mark* for each value that it lacks (`Clipping`). Nothing here costs any privacy.
"""

from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from epsilean.algorithms.kmeans.clustering import Region
from epsilean.core.arrays import FloatArray

# In σ, beyond the largest count that noise alone is expected to give.
_MARGIN = 1
# With this margin, noise shows a complete column as missing in under one reading in a million.
# A release has about ten readings, and at most some hundred.
_SURE_MARGIN = 4
# A cluster's share of missing values is taken to differ from the whole table's by about this.
_SHARE_ERROR = 1 / 3
# In σ. Fewer present values than this may be none at all.
_LEAST_PRESENT = 3
# In σ. With fewer, a centre stays about as near to where it started as to their mean.
_LEAST_PUBLISHED = 8


class Gaps:
    """A column is taken to be complete until a reading shows more gaps than noise explains.

    `published` has the last shares, for the columns that certainly have gaps. It is 1 where a
    cluster has too few values for a mean.
    """

    def __init__(self, region: Region) -> None:
        self._starts = region.column_starts
        self.widths = np.diff(self._starts, append=region.width)
        self._margins = np.zeros(len(self._starts))
        self.published: FloatArray = np.zeros((1, region.width))

    @property
    def seen(self) -> NDArray[np.bool_]:
        return self._margins > _MARGIN

    def shares(
        self, marked: FloatArray, marks: FloatArray, counts: FloatArray, sigma: float
    ) -> FloatArray:
        """Return the share of each cluster's rows that lack each feature.

        `marked` is the noisy sum of the `marks`, in their units, with noise `sigma` on each entry.
        """
        squares = np.maximum(np.add.reduceat(marks**2, self._starts, axis=1), 1e-12)
        lacking = np.add.reduceat(marked * marks, self._starts, axis=1) / squares
        errors = sigma / np.sqrt(squares)
        pooled = lacking.sum(axis=0) / np.linalg.norm(errors, axis=0)
        chance = sqrt(2 * log(lacking.size + len(pooled)))
        margins = np.maximum((lacking / errors).max(axis=0), pooled) - chance
        self._margins = np.maximum(self._margins, margins)
        rows = np.maximum(counts, 1)[:, None]
        overall = np.clip(lacking.sum(axis=0) / rows.sum(), 0, 1)
        trust = 1 / (1 + (errors / rows / _SHARE_ERROR) ** 2)
        shares = np.clip(overall + trust * (lacking / rows - overall), 0, 1) * self.seen

        def rounded_up(shares: FloatArray, least: float) -> FloatArray:
            too_few = (1 - shares) * rows < np.maximum(least * errors, 1 / 2)
            return np.repeat(np.where(too_few & (shares > 1 / 2), 1, shares), self.widths, axis=1)

        self.published = rounded_up(shares * (self._margins > _SURE_MARGIN), _LEAST_PUBLISHED)
        return rounded_up(shares, _LEAST_PRESENT)
