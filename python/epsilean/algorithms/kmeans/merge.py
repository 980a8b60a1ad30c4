"""Weighted k-means on a few noisy points. It reads no rows, so it costs no privacy."""

import numpy as np

from epsilean.algorithms.kmeans.clustering import squared_distances
from epsilean.core.arrays import FloatArray, IntArray

_MAX_ITERATIONS = 30


def weighted_kmeans(
    points: FloatArray, weights: FloatArray, k: int, rng: np.random.Generator, restarts: int = 10
) -> tuple[FloatArray, IntArray]:
    """Return at most k centres, none without a point, and each point's centre.

    The weights must be positive.
    """
    if len(points) <= k:
        return points, np.arange(len(points))
    between = squared_distances(points, points)
    tries = (
        _lloyd(points, weights, between[:, _seeds(between, weights, k, rng)].argmin(axis=1))
        for _ in range(restarts)
    )
    return min(tries, key=lambda fit: weights @ ((points - fit[0][fit[1]]) ** 2).sum(axis=1))


def _seeds(between: FloatArray, weights: FloatArray, k: int, rng: np.random.Generator) -> list[int]:
    """Greedy k-means++: of a few points drawn by their cost, take the one that lowers it most."""
    seeds = [int(rng.choice(len(weights), p=weights / weights.sum()))]
    distances = between[seeds[0]]
    for draws in rng.random((k - 1, 2 + int(np.log(k)))):
        costs = np.cumsum(weights * distances)
        candidates = np.searchsorted(costs, draws * costs[-1])
        outcomes = np.minimum(distances, between[candidates])
        best = (outcomes @ weights).argmin()
        seeds.append(int(candidates[best]))
        distances = outcomes[best]
    return seeds


def _lloyd(
    points: FloatArray, weights: FloatArray, labels: IntArray
) -> tuple[FloatArray, IntArray]:
    for _ in range(_MAX_ITERATIONS):
        members = (labels == np.unique(labels)[:, None]) * weights
        centers = members @ points / members.sum(axis=1, keepdims=True)
        previous, labels = labels, squared_distances(points, centers).argmin(axis=1)
        if np.array_equal(previous, labels):
            break
    used, labels = np.unique(labels, return_inverse=True)
    return centers[used], labels
