"""A k-means release, as both `KMeans` and `epsilean kmeans` make it."""

from typing import Any

import numpy as np

from epsilean import vault
from epsilean.algorithms.kmeans.analyst import kmeans
from epsilean.algorithms.kmeans.clustering import Clustering
from epsilean.algorithms.kmeans.lloyd import DEFAULT_ROUNDS
from epsilean.clustering.clusters import ClusterJob
from epsilean.clustering.features import FeatureSpace
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Relation
from epsilean.errors import InputError
from epsilean.release.job import read_count

KMEANS_METHODS = ("split", "lloyd")
MAX_ITERATIONS = 100


class KMeansJob(ClusterJob):
    def __init__(
        self,
        space: FeatureSpace,
        n_clusters: object,
        *,
        method: object = "split",
        iterations: object = None,
        init: Any = None,
    ) -> None:
        super().__init__(space, n_clusters)
        if not isinstance(method, str) or method not in KMEANS_METHODS:
            raise InputError(f"method must be 'split' or 'lloyd', not {method!r}.")
        self.method, self._iterations = method, DEFAULT_ROUNDS if method == "lloyd" else None
        self._start = None if init is None else _read_start(init, space, self.n_clusters)
        if iterations is not None:
            name = "The number of iterations (--iterations, n_iter)"
            self._iterations = read_count(iterations, name, MAX_ITERATIONS)
        self.lloyd_rounds = self._iterations if method == "lloyd" else None

    def analyst(self, gate: Gate, rng: np.random.Generator) -> Clustering:
        lattice, region, k = self.space.lattice, self.space.region, self.n_clusters
        start = None if self._start is None else lattice.encode(self._start).astype(float)
        rounds, steps = self.lloyd_rounds, self._iterations
        return kmeans(gate, region, k, rng, lloyd_rounds=rounds, steps=steps, start=start)

    def parameters(self, relation: Relation) -> dict[str, object]:
        start = None if self._start is None else self._start.tolist()
        return {"iterations": self._iterations, "init": start}


def _read_start(init: Any, space: FeatureSpace, k: int) -> FloatArray:
    shape = (k, space.lattice.width)
    try:
        named = hasattr(init, "columns") and set(space.schema.names) <= set(init.columns)
        start = vault.read_public(init, space.schema) if named else np.array(init, float)
    except (TypeError, ValueError):
        start = np.empty(0)
    if start.shape != shape or np.isinf(start).any() or np.isnan(start).all():
        raise InputError(
            f"init must be public starting centres: finite numbers of shape {shape}, in the "
            "data's own units. Leave it out to let the method choose."
        )
    return space.completed(start)  # an earlier release's centres may have NaN
