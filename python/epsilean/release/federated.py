"""A federated release, as `FederatedKMeans`, `epsilean federated` and the ServerApp make it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from epsilean import vault
from epsilean.algorithms.federated.adaptive import federated_kmeans, sizes_rho
from epsilean.algorithms.kmeans.clustering import Clustering
from epsilean.algorithms.kmeans.measuring import counts_error_bar
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate
from epsilean.core.guarantee import Guarantee
from epsilean.core.lattice import LARGEST_EXTENT, SMALLEST_EXTENT
from epsilean.core.statistics import LATTICE_RADIUS
from epsilean.errors import InputError
from epsilean.release.clusters import ClusterRelease, forecast_clusters, publish_clusters
from epsilean.release.features import FeatureSpace
from epsilean.release.job import Forecast

EngineName = Literal["local", "flower"]

_SERVER_SEES = {
    "local": "every row",
    "flower": "the roster of sites and the exact totals over them",
}


@dataclass(frozen=True, eq=False)
class FederatedJob:
    """The public choices of a federated release. `server_rows` are lattice points, maybe none."""

    space: FeatureSpace
    n_clusters: int
    server_rows: FloatArray
    scale: bool
    engine: EngineName
    method: ClassVar[str] = "federated"
    noise: ClassVar[vault.Noise] = "gaussian"

    @classmethod
    def checked(
        cls,
        space: FeatureSpace,
        n_clusters: object,
        public_data: Any,
        *,
        scale: bool = True,
        engine: EngineName = "local",
    ) -> "FederatedJob":
        """Check a user's choices, and read the public rows. No client's row is read."""
        k = space.check_cluster_count(n_clusters)
        rows = np.empty((0, space.lattice.width))
        if public_data is not None:
            rows = space.lattice.encode(vault.read_public(public_data, space.schema)).astype(float)
        return cls(space, k, rows, bool(scale) and space.lattice.radius is None, engine)

    @property
    def layout(self) -> vault.PointLayout:
        return self.space.layout

    def forecast(self, guarantee: Guarantee, public_size: int | None) -> Forecast[Clustering]:
        bar, needed = _sizes_error_bar(guarantee), self._clients_needed(guarantee)
        forecast = forecast_clusters(self._analyst, self.space, self.n_clusters, bar, needed)
        if count := len(self.server_rows):
            forecast.notes.append(f"The {count:,} usable public rows are not protected.")
        return forecast

    def publish(self, result: Clustering, plan: vault.Plan) -> ClusterRelease:
        parameters = {
            "n_clusters": self.n_clusters,
            "scale": self.scale,
            "public_rows": len(self.server_rows),
            "engine": self.engine,
            "trust": f"The server adds the noise, and sees {_SERVER_SEES[self.engine]}. The "
            "guarantee holds against everyone who reads the release, not against the server. "
            "Public rows are not protected.",
        }
        bar = _sizes_error_bar(plan.guarantee)
        return publish_clusters(plan, self.space, result, error_bar=bar, parameters=parameters)

    def _analyst(self, gate: Gate, rng: np.random.Generator) -> Clustering:
        return federated_kmeans(gate, self.space.region, self.n_clusters, self.server_rows, rng)

    def _clients_needed(self, guarantee: Guarantee) -> int:
        """With this many clients that each fill one cluster, noise moves a centre half a radius."""
        if guarantee.relation.unit == "row":
            return 0
        doubling = 2 if guarantee.relation.neighbors == "replace" else 1
        width = self.space.lattice.width
        return ceil(2 * doubling * self.n_clusters * sqrt(width / (2 * guarantee.rho)))


def _sizes_error_bar(guarantee: Guarantee) -> int | None:
    """Return the sizes' 95% error bar. Clipped clients count for fewer rows, so they have none."""
    if guarantee.relation.unit == "client":
        return None
    return counts_error_bar(sizes_rho(guarantee.rho), guarantee.relation)


def space_around(public_data: Any) -> FeatureSpace:
    """Make a ball around the public rows, as wide as the lattice's precision allows."""
    names = vault.column_names(public_data)
    rows = vault.read_public(public_data, FeatureSpace.ball(names, 0, 1).schema)
    center = np.median(rows, axis=0) if len(rows) else np.zeros(len(names))
    distances = np.linalg.norm(rows - center, axis=1)
    distances = distances[distances > SMALLEST_EXTENT]
    if not len(distances):
        raise InputError(
            "Without bounds, the public data sets the scale, so it needs two or more different "
            "rows of numbers. Give more rows, or bounds=(low, high), or schema=."
        )
    steps_to_typical_row = max(256, 16 * sqrt(len(names)))
    radius = float(np.median(distances)) * LATTICE_RADIUS / steps_to_typical_row
    return FeatureSpace.ball(names, center, min(radius, LARGEST_EXTENT))


def require_separate(clients: Sequence[Any], public_data: Any) -> None:
    """Refuse a file that is given twice, and a client that is also given as the public data."""
    files: set[object] = set()
    for client in clients:
        if isinstance(client, str | os.PathLike):
            if (file := _identity(client)) in files:
                raise InputError(
                    f"{client} is given twice, which would weaken its rows' protection. "
                    "Give each client once."
                )
            files.add(file)
    is_file = isinstance(public_data, str | os.PathLike)
    is_client = public_data is not None and any(client is public_data for client in clients)
    if is_client or (is_file and _identity(public_data) in files):
        raise InputError(
            "The public data is also one of the clients. Public rows are not protected at all: "
            "give rows that may be published, or none."
        )


def _identity(path: str | os.PathLike[str]) -> object:
    """Tell a file by its inode, so that no link to it and no spelling of its name differs."""
    try:
        found = Path(path).stat()
    except (OSError, ValueError):
        return path  # reading it will say what is wrong
    return (found.st_dev, found.st_ino) if found.st_ino else os.path.realpath(path)
