"""A federated release, as `FederatedKMeans`, `epsilean federated` and the ServerApp make it."""

from dataclasses import replace
from math import sqrt
from typing import Any, Literal

import numpy as np

from epsilean import vault
from epsilean.algorithms.feddp.adaptive import federated_kmeans
from epsilean.algorithms.kmeans.clustering import Clustering
from epsilean.clustering.clusters import ClusterJob
from epsilean.clustering.features import FeatureSpace
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate
from epsilean.core.guarantee import Guarantee
from epsilean.core.lattice import LARGEST_EXTENT, SMALLEST_EXTENT
from epsilean.core.queries import Relation
from epsilean.core.sharing import Sharing
from epsilean.core.statistics import LATTICE_RADIUS
from epsilean.errors import InputError
from epsilean.extras import require_extra
from epsilean.release.job import Forecast
from epsilean.release.wording import PERSON_AT_SITES, describe_sharing

EngineName = Literal["local", "flower", "sites"]

_SERVER_SEES = {
    "local": "every row",
    "flower": "the roster of sites and the exact totals over them",
}
# Within these, every round of the analyst fits a message.
_MAX_SHARED_FEATURES = 1 << 10
_MAX_SHARED_CENTER_CELLS = 1 << 16


class FederatedJob(ClusterJob):
    method = "federated"

    def __init__(
        self,
        space: FeatureSpace,
        n_clusters: object,
        public_data: Any,
        *,
        engine: EngineName = "local",
        sharing: Sharing | None = None,
    ) -> None:
        super().__init__(space, n_clusters)
        k, width = self.n_clusters, space.lattice.width
        if sharing and (width > _MAX_SHARED_FEATURES or k * width > _MAX_SHARED_CENTER_CELLS):
            raise InputError(
                f"Sites that share the noise take at most {_MAX_SHARED_FEATURES:,} features, and "
                f"{_MAX_SHARED_CENTER_CELLS:,} clusters times features. There are {k:,} clusters "
                f"and {width:,} features. Use fewer."
            )
        rows = np.empty((0, width)) if public_data is None else _read_guides(public_data, space)
        self._server_rows = space.lattice.encode(rows).astype(float)
        self._engine, self.sharing = engine, sharing

    def analyst(self, gate: Gate, rng: np.random.Generator) -> Clustering:
        return federated_kmeans(gate, self.space.region, self.n_clusters, self._server_rows, rng)

    def forecast(self, guarantee: Guarantee, public_size: int | None) -> Forecast[Clustering]:
        forecast = super().forecast(guarantee, public_size)
        if count := len(self._server_rows):
            forecast.notes.append(f"The {count:,} public rows are not protected.")
        if self.sharing:
            forecast.notes.append(self._trust(guarantee.relation))
        # The server of remote sites runs no kernel and draws no noise.
        return replace(forecast, needs=vault.Needs()) if self._engine == "sites" else forecast

    def parameters(self, relation: Relation) -> dict[str, object]:
        trust = f"{self._trust(relation)} Public rows are not protected."
        return {"public_rows": len(self._server_rows), "engine": self._engine, "trust": trust}

    def _trust(self, relation: Relation) -> str:
        if self.sharing is None:
            at_sites = relation.unit == "person" and self._engine == "flower"
            return (
                f"The server adds the noise, and sees {_SERVER_SEES[self._engine]}. The guarantee "
                "holds against everyone who reads the release, not against the server."
            ) + f" {PERSON_AT_SITES}" * at_sites
        rehearsed = " Here one process plays every site, and so sees every row."
        return describe_sharing(self.sharing, relation) + rehearsed * (self._engine == "local")


def share_among(clients: vault.Clients, colluders: int, terms: vault.Terms) -> vault.LocalSites:
    """Make each client a site that adds its own share of the noise."""
    if terms.curator == "lean":
        raise InputError(
            "The Lean curator holds every row and adds all the noise, so it cannot be used with "
            "colluders. Drop one of the two."
        )
    require_extra("federation", "cryptography")
    return vault.LocalSites(Sharing(len(clients.tables), colluders), clients)


def space_around(public_data: Any, names: tuple[str, ...]) -> FeatureSpace:
    """Make a ball around the public rows, as wide as the lattice's precision allows."""
    rows = _read_guides(public_data, FeatureSpace.ball(names, 0, 1))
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
    return replace(FeatureSpace.ball(names, center, min(radius, LARGEST_EXTENT)), guessed=True)


def _read_guides(public_data: Any, space: FeatureSpace) -> FloatArray:
    """Read the public rows. They only guide the start, so a gap can take its column's mean."""
    rows = np.ma.masked_invalid(vault.read_public(public_data, space.schema))
    rows = rows[rows.count(axis=1) > 0]
    means = np.where(rows.count(axis=0), rows.mean(axis=0).data, space.lattice.center)
    return np.where(np.ma.getmaskarray(rows), means, rows.data)
