"""What Scott, Lampert and Saulpic (ICML 2025) compare FedDP-KMeans with.

The first three read only the server's public rows, so they cost no privacy. `k_fed` and
`pooled_kmeans` read the clients' rows exactly, and are not private. Each returns k centres.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances

from epsilean.core.arrays import FloatArray

Matrix = NDArray[Any]

_PACKING_DRAWS = 1000
_PACKING_BISECTIONS = 20
_LOCAL_LLOYD_STEPS = 100
# Awasthi and Sheffet lift only the rows that are three times nearer to one centre than to the rest.
_LIFTING_MARGIN = 1 / 3


def _seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**31))


def _repeated(points: Matrix, count: int) -> FloatArray:
    return np.resize(points, (count, points.shape[1])).astype(np.float64)


def _kmeans(rows: Matrix, n_clusters: int, **options: object) -> FloatArray:
    if len(rows) <= n_clusters:
        return _repeated(rows, n_clusters)
    with warnings.catch_warnings():
        # Fewer distinct rows than clusters only repeats some centres.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = KMeans(n_clusters, **options).fit(rows)
    return np.asarray(model.cluster_centers_, dtype=np.float64)


def server_kmeans_plusplus(
    server_rows: Matrix, n_clusters: int, generator: np.random.Generator
) -> FloatArray:
    """Return the server's rows that k-means++ seeding chooses."""
    count = min(n_clusters, len(server_rows))
    seeds, _ = kmeans_plusplus(server_rows, count, random_state=_seed(generator))
    return _repeated(seeds, n_clusters)


def server_lloyds(
    server_rows: Matrix, n_clusters: int, generator: np.random.Generator
) -> FloatArray:
    """Return the k-means centres of the server's rows, from one start."""
    return _kmeans(server_rows, n_clusters, n_init=1, random_state=_seed(generator))


def sphere_packing(
    server_rows: Matrix, n_clusters: int, generator: np.random.Generator
) -> FloatArray:
    """Return random points that are far apart in the smallest centred cube around the rows.

    Each is more than a from every corner and more than 2a from the others, for about the largest
    a at which random draws find enough of them.
    """
    reach, dimension = float(np.abs(server_rows).max()), server_rows.shape[1]
    best = generator.uniform(-reach, reach, (n_clusters, dimension))
    low, high = 0.0, reach * np.sqrt(dimension)
    for _ in range(_PACKING_BISECTIONS):
        radius = (low + high) / 2
        draws = generator.uniform(-reach, reach, (max(_PACKING_DRAWS, n_clusters), dimension))
        free = draws[np.linalg.norm(reach - np.abs(draws), axis=1) > radius]
        kept: list[FloatArray] = []
        while len(free) and len(kept) < n_clusters:
            kept.append(free[0])
            free = free[np.linalg.norm(free - free[0], axis=1) > 2 * radius]
        if len(kept) == n_clusters:
            best, low = np.array(kept), radius
        else:
            high = radius
    return best


def _local_centers(rows: Matrix, n_clusters: int, generator: np.random.Generator) -> FloatArray:
    """One client's part of k-FED: cluster in the top singular subspace, lift, and run Lloyd."""
    distinct = np.unique(rows, axis=0)
    if len(distinct) <= n_clusters:
        return np.asarray(distinct, dtype=np.float64)
    basis = np.linalg.svd(rows, full_matrices=False)[2][:n_clusters]
    projected = rows @ basis.T
    rough = _kmeans(projected, n_clusters, n_init=1, random_state=_seed(generator))
    distances = euclidean_distances(projected, rough)
    ranked = np.sort(distances, axis=1)
    clear = ranked[:, 0] <= _LIFTING_MARGIN * ranked[:, 1:].min(axis=1, initial=np.finfo("f").max)
    labels = np.where(clear, distances.argmin(axis=1), -1)
    start = rough @ basis
    for cluster in np.unique(labels[clear]):
        start[cluster] = rows[labels == cluster].mean(axis=0)
    return _kmeans(rows, n_clusters, init=start, n_init=1, max_iter=_LOCAL_LLOYD_STEPS)


def k_fed(
    clients: Sequence[Matrix],
    n_clusters: int,
    generator: np.random.Generator,
    *,
    local_clusters: int = 10,
) -> FloatArray:
    """Return the centres of k-FED (Dennis, Li and Smith, ICML 2021). NOT private.

    Clients send exact local centres. The server starts from one client's, adds the farthest of
    the others until it has k, and takes one Lloyd step over them all.
    """
    sent = [
        _local_centers(np.asarray(rows, np.float64), local_clusters, generator)
        for rows in clients
        if len(rows)
    ]
    points = np.concatenate(sent)
    seeds = list(sent[generator.integers(len(sent))][:n_clusters])
    distances = euclidean_distances(points, seeds).min(axis=1)
    while len(seeds) < n_clusters:
        seeds.append(points[distances.argmax()])
        distances = np.minimum(distances, np.linalg.norm(points - seeds[-1], axis=1))
    centers = np.array(seeds)
    labels = euclidean_distances(points, centers).argmin(axis=1)
    for cluster in np.unique(labels):
        centers[cluster] = points[labels == cluster].mean(axis=0)
    return centers


def pooled_kmeans(
    clients: Sequence[Matrix],
    n_clusters: int,
    generator: np.random.Generator,
    *,
    n_starts: int = 10,
) -> FloatArray:
    """Return the best k-means centres of all the rows, over several starts. NOT private."""
    rows = np.concatenate(clients, dtype=np.result_type(clients[0], np.float32))
    return _kmeans(rows, n_clusters, n_init=n_starts, random_state=_seed(generator), copy_x=False)
