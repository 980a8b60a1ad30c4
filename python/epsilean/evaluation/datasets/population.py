"""A federated data set, and exact scores of centres on it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.metrics.cluster import contingency_matrix

from epsilean.core.arrays import FloatArray

_BLOCK_ENTRIES = 1 << 21


class Client(NamedTuple):
    rows: NDArray[Any]
    labels: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Population:
    """Only `training` is protected. No row of `server_rows` is in it, or in `validation`.

    `radius` bounds the norm of nearly every row, and follows from the kind of data alone.
    `flaw` says why the server's rows cannot be taken as public, if they cannot.
    """

    training: list[Client]
    validation: list[Client]
    server_rows: NDArray[Any]
    radius: float
    flaw: str | None = None


class Score(NamedTuple):
    """The mean squared distance to the nearest centre, and the purity of the clusters."""

    cost: float
    accuracy: float


def score(clients: list[Client], centers: FloatArray) -> Score | None:
    """Score the centres on the clients' exact rows, if they have any."""
    if not any(len(client.rows) for client in clients):
        return None
    rows = np.concatenate([client.rows for client in clients])
    size = max(_BLOCK_ENTRIES // rows.shape[1], 1)
    blocks = [
        pairwise_distances_argmin_min(rows[start : start + size].astype(np.float64), centers)
        for start in range(0, len(rows), size)
    ]
    nearest, distances = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    table = contingency_matrix(np.concatenate([client.labels for client in clients]), nearest)
    return Score(float(np.mean(distances**2)), float(table.max(axis=0).sum() / len(rows)))
