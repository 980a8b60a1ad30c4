"""Where to look for small, far clusters, which clipping hides from a step.

A *scout* is a centre posted outside the leaves, so that only stray rows are nearest to it. A row
counts in one cluster only, so any number of scouts cost the privacy of one count.
"""

from math import sqrt

import numpy as np

from epsilean.algorithms.kmeans.clustering import Region, squared_distances
from epsilean.algorithms.kmeans.leaves import Leaves
from epsilean.core.arrays import FloatArray

# A scout draws the rows beyond half its distance. Near scouts are this many standard deviations
# of one column from a leaf, which keeps nearly all its own rows.
_NEAR_DISTANCE = 7
# Far scouts are this many spreads from the mean of all rows, where a skewed column has its tail.
_FAR_DISTANCE = 4
# More would slow the pass, and divide a small cluster among them.
_NEAR_SCOUTS, _FAR_SCOUTS = 128, 64


def scout_posts(
    leaves: Leaves, whole: Leaves, region: Region, rng: np.random.Generator
) -> FloatArray:
    """Return candidate centres near each cluster, and far from the overall mean in `whole`."""

    def about(centers: FloatArray, distance: float, most: int, clearance: float) -> FloatArray:
        """Return points at `distance` from some of the centres, each along one feature."""
        ways = 2 * region.width
        owners, chosen = np.divmod(rng.permutation(len(centers) * ways)[:most], ways)
        posts = centers[owners]
        posts[np.arange(len(posts)), chosen // 2] += (-1) ** chosen * distance
        posts = region.project(posts)
        # A post that has come close to some leaf would only take its rows.
        gaps = np.sqrt(squared_distances(posts, leaves.centers).min(axis=1))
        return np.asarray(posts[gaps > clearance * distance])

    deviation = np.average(leaves.spreads, weights=np.maximum(leaves.counts, 1))
    deviation /= sqrt(region.width)
    near = about(leaves.centers, _NEAR_DISTANCE * deviation, _NEAR_SCOUTS, clearance=0.7)
    far = about(whole.centers, _FAR_DISTANCE * whole.spreads[0], _FAR_SCOUTS, clearance=1 / 3)
    return np.vstack([near, far])
