"""What the kernels of the same names in `fast/` must return. Read these, and not the kernels."""

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.statistics import Clipping, Nearest
from epsilean.vault.totals.rows import clip, spread


def nearest_labels(rule: Nearest, points: IntArray) -> IntArray:
    distances = [((points - center) ** 2).sum(axis=1) for center in rule.centers]
    return np.asarray(np.argmin(distances, axis=0))


def count_labels(labels: IntArray, n_clusters: int) -> IntArray:
    return np.bincount(labels[labels >= 0], minlength=n_clusters)


def residual_totals(
    clipping: Clipping, points: IntArray, labels: IntArray
) -> tuple[IntArray, IntArray]:
    members = labels == np.arange(len(clipping.origins))[:, None]
    return members @ clip(clipping, points, labels), members @ spread(clipping, points, labels)


def second_moment(clipping: Clipping, points: IntArray) -> IntArray:
    clipped = clip(clipping, points, np.zeros(len(points), np.int64))
    return clipped.T @ clipped
