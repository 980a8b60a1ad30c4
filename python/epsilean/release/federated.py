"""A federated release, as `FederatedKMeans`, `epsilean federated` and the ServerApp make it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil, sqrt
from pathlib import Path
from typing import Any, Literal

import numpy as np

from epsilean.algorithms.federated.adaptive import federated_kmeans, sizes_rho
from epsilean.algorithms.kmeans.measuring import counts_error_bar
from epsilean.core.arrays import FloatArray, Points
from epsilean.core.guarantee import Guarantee
from epsilean.core.lattice import LARGEST_EXTENT, SMALLEST_EXTENT
from epsilean.core.statistics import LATTICE_RADIUS
from epsilean.errors import InputError
from epsilean.links import implements
from epsilean.release.clusters import ClusterRelease, publish_clusters
from epsilean.release.features import FeatureSpace
from epsilean.vault.curator import Engine
from epsilean.vault.loading import encode_whole
from epsilean.vault.plan import Plan
from epsilean.vault.reading.repairs import ColumnRepairs, Repairs
from epsilean.vault.reading.table import column_names, features_of, open_table

METHOD = "federated"
EngineName = Literal["local", "flower"]

_SERVER_SEES = {
    "local": "every row",
    "flower": "the roster of sites and the exact totals over them",
}


@dataclass(frozen=True, eq=False)
class FederatedRequest:
    """The public choices of a federated release. `server_rows` are lattice points, maybe none."""

    space: FeatureSpace
    n_clusters: int
    server_rows: Points
    scale: bool


@contextmanager
def _about(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error)
        raise InputError(message if source in message else f"{source}: {message}") from None


def _label(position: int, client: Any) -> str:
    return str(client) if isinstance(client, str | os.PathLike) else f"Client {position}"


def table_with_common_header(clients: Sequence[Any]) -> Any:
    """Return a client to name the columns. The names are released, so all must have the same."""
    holders: dict[tuple[str, ...], int] = {}
    for position, client in enumerate(clients):
        with _about(_label(position, client)):
            # An empty list of rows has no names, and agrees with any.
            if names := column_names(client):
                holders.setdefault(names, position)
    if not holders:
        raise InputError("There is no table to name the columns. Give a client, or schema=.")
    first, *others = holders.values()
    if others:
        raise InputError(
            f"Clients {first} and {others[0]} do not have the same columns in the same order. "
            'Name the columns, with schema= or with bounds={"name": (low, high)}.'
        )
    return clients[first]


def _read_public(public_data: Any, space: FeatureSpace) -> FloatArray:
    with _about("The public data"):
        open_table(public_data, space.schema, "add-remove").check()
        return features_of(public_data, space.schema, "add-remove")


def space_around(public_data: Any) -> FeatureSpace:
    """Make a ball around the public rows, as wide as the lattice's precision allows."""
    names = column_names(public_data)
    rows = _read_public(public_data, FeatureSpace.ball(names, 0, 1))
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


def read_request(
    space: FeatureSpace, n_clusters: object, public_data: Any, *, scale: bool = True
) -> FederatedRequest:
    """Check a user's choices, and read the public rows. No client's row is read."""
    k = space.check_cluster_count(n_clusters)
    server_rows = np.empty((0, space.lattice.width), np.int16)
    if public_data is not None:
        server_rows = space.lattice.encode(_read_public(public_data, space))
    return FederatedRequest(space, k, server_rows, bool(scale) and space.lattice.radius is None)


def require_separate(clients: Sequence[Any], public_data: Any) -> None:
    """Refuse a file that is given twice, and a client that is also given as the public data."""
    files: set[Path] = set()
    for client in clients:
        if isinstance(client, str | os.PathLike):
            if (file := Path(client).resolve()) in files:
                raise InputError(
                    f"{client} is given twice, which would weaken its rows' protection. "
                    "Give each client once."
                )
            files.add(file)
    is_file = isinstance(public_data, str | os.PathLike)
    is_client = public_data is not None and any(client is public_data for client in clients)
    if is_client or (is_file and Path(public_data).resolve() in files):
        raise InputError(
            "The public data is also one of the clients. Public rows are not protected at all: "
            "give rows that may be published, or none."
        )


def load_clients(
    clients: Sequence[Any], space: FeatureSpace, neighbors: str
) -> tuple[list[Points], list[Repairs]]:
    """Return each client's lattice points, and its repairs. A sound array reports none."""
    points, repairs = [], []
    untouched = [ColumnRepairs(column) for column in space.schema.columns]
    for position, client in enumerate(clients):
        with _about(_label(position, client)):
            table = open_table(client, space.schema, neighbors)
            points.append(encode_whole(table, space))
            repairs.append(table.repairs or Repairs(untouched, rows=len(points[-1])))
    return points, repairs


def cautions(request: FederatedRequest, guarantee: Guarantee, n_clients: int) -> list[str]:
    """Warn the data holder before the charge. The count of clients is exact: never store these."""
    relation, width = guarantee.relation, request.space.lattice.width
    # With this many clients that each fill one cluster, noise moves a centre by half its radius.
    doubling = 2 if relation.neighbors == "replace" else 1
    needed = ceil(2 * doubling * request.n_clusters * sqrt(width / (2 * guarantee.rho)))
    if relation.unit == "row" or n_clients >= needed:
        return request.space.warnings()
    return [
        *request.space.warnings(),
        f"There are too few clients to protect whole clients: {n_clients:,}, where this budget "
        f"needs about {needed:,}. Expect centres that are mostly noise, or that follow the public "
        "rows. Use the unit 'row', a larger budget, or fewer clusters or columns.",
    ]


def sizes_error_bar(guarantee: Guarantee) -> int | None:
    """Return the sizes' 95% error bar. Clipped clients count for fewer rows, so they have none."""
    if guarantee.relation.unit == "client":
        return None
    return counts_error_bar(sizes_rho(guarantee.rho), guarantee.relation)


@implements("curator_isZCDP")
def release_federated(
    plan: Plan, request: FederatedRequest, engine: Engine, engine_name: EngineName
) -> ClusterRelease:
    """Charge the plan, and cluster the rows behind an engine of clients."""
    curator = plan.open(engine)
    clustering = federated_kmeans(
        curator,
        request.space.region,
        request.n_clusters,
        request.server_rows.astype(np.float64),
        plan.analyst_generator(),
    )
    parameters = {
        "n_clusters": request.n_clusters,
        "scale": request.scale,
        "public_rows": len(request.server_rows),
        "engine": engine_name,
        "trust": f"The server adds the noise, and sees {_SERVER_SEES[engine_name]}. The guarantee "
        "holds against everyone who reads the release, not against the server. Public rows are "
        "not protected.",
    }
    error_bar = sizes_error_bar(plan.guarantee)
    return publish_clusters(
        plan, request.space, clustering, error_bar=error_bar, parameters=parameters
    )
