"""Tables with known clusters, and an independent measure of a clustering's cost."""

import numpy as np


def blobs(rows=3000, width=2, clusters=4, spread=0.05, seed=0):
    """Return rows in [-1, 1] and the centres about which they were drawn."""
    rng = np.random.default_rng(seed)
    centers = rng.uniform(-0.7, 0.7, (clusters, width))
    points = centers[np.arange(rows) % clusters] + spread * rng.normal(size=(rows, width))
    return np.clip(points, -1, 1), centers


def distances(rows, centers):
    return np.stack([((rows - center) ** 2).sum(axis=1) for center in centers], axis=1)


def cost(rows, centers):
    return distances(rows, centers).min(axis=1).sum()


def plain_lloyd(rows, centers, rounds):
    for _ in range(rounds):
        labels = distances(rows, centers).argmin(axis=1)
        centers = np.array([rows[labels == j].mean(axis=0) for j in range(len(centers))])
    return centers
