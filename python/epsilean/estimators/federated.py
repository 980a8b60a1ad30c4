"""`FederatedKMeans`: private clustering of rows that several clients hold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from epsilean import vault
from epsilean.clustering.features import FeatureSpace, without_ids
from epsilean.clustering.federated import FederatedJob, share_among, space_around
from epsilean.core.arrays import FloatArray
from epsilean.errors import InputError
from epsilean.estimators.base import ReleasedClusters, column_labels, real_names
from epsilean.links import implements
from epsilean.release.job import run_job, terms_among
from epsilean.tables.schema import positional_names


@implements("curator_isZCDP", "curator_isApproxDP")
@dataclass(eq=False, repr=False, kw_only=True)
class FederatedKMeans(ReleasedClusters):
    """FedDP-KMeans from one total budget. Every `fit` is a release, and spends the budget again.

    Give one of `epsilon` and `rho`. Give one of `bounds`, `schema` and `radius`, or let the
    public rows set the scale: columns then keep their own units.

    Guarantee: `curator_isZCDP`, and `curator_isApproxDP` for (ε, δ). `epsilean lean theorems NAME`
    prints a theorem with its code and its tests.

    The fitted attributes and the other parameters are those of `KMeans`, without `method`, `n_iter`
    and `init`.

    Parameters
    ----------
    unit : "row" or "client"
        What is protected: by default the ledger's unit, or else a row. Protecting whole clients
        takes hundreds of them, or more, and leaves `cluster_sizes_` only rough.
    colluders : int
        Each client becomes a site that adds its own share of the noise, enough to protect its rows
        from a server and this many sites together (`federation_isZCDP`). Of n clients, the noise's
        variance grows by n / (n - colluders), and n becomes public. Needs the `federation` extra.
    """

    __module__ = "epsilean"  # the name in a pickle

    unit: str | None = None
    colluders: int | None = None

    def fit(self, clients: Iterable[Any], public_data: Any = None) -> Self:
        """Cluster a list of tables, one for each client: arrays, data frames or paths.

        `public_data` is a table of rows that guide the start. They are NOT protected, and can
        appear in the release. Without any, the split method runs across the clients.
        """
        tables, terms = _list_clients(clients), terms_among(vars(self))
        vault.require_separate(tables, public_data)
        space = _in_order(self._read_space(tables, public_data, terms.id_column), tables, terms)
        source = vault.Clients(tables, public_data)
        sites = None if self.colluders is None else share_among(source, self.colluders, terms)
        sharing = sites.sharing if sites else None
        job = FederatedJob(space, self.n_clusters, public_data, sharing=sharing)
        # Only the schema's names are kept: a client's own header could give the client away.
        self._keep(run_job(job, sites or source, terms), real_names(space))
        return self

    def fit_predict(self, clients: Any, public_data: Any = None) -> NDArray[np.int32]:
        """Fit, then return the nearest centre of every row, client after client. Not private."""
        tables = _list_clients(clients)
        self.fit(tables, public_data)
        return np.concatenate([np.empty(0, np.int32), *map(self.predict, tables)])

    def fit_transform(self, clients: Any, public_data: Any = None) -> FloatArray:
        """Fit, then return the distances of every row, client after client. Not private."""
        tables = _list_clients(clients)
        self.fit(tables, public_data)
        return np.concatenate([np.empty((0, self.n_clusters)), *map(self.transform, tables)])

    def _read_space(self, tables: list[Any], public_data: Any, person: str | None) -> FeatureSpace:
        if self.bounds is None and self.schema is None and self.radius is None:
            if public_data is None:
                raise InputError(
                    "Give public rows, as fit(clients, public_data=...), or one of "
                    "bounds=(low, high), schema= and radius=. The scale must be public knowledge."
                )
            return space_around(public_data, without_ids(_header(tables, public_data), person))
        return self._space(lambda: _header(tables, public_data), person)


def _header(clients: list[Any], public_data: Any) -> tuple[str, ...]:
    """Return the public rows' column names or, if they have none, the clients'."""
    if public_data is None:
        return vault.common_column_names(clients)
    names = vault.column_names(public_data)
    named = [client for client in clients if not isinstance(client, np.ndarray | list | tuple)]
    unnamed = names == positional_names(len(names))
    return vault.common_column_names(named) if unnamed and named else names


def _in_order(space: FeatureSpace, clients: list[Any], terms: vault.Terms) -> FeatureSpace:
    """Follow the order that all the clients' frames share, unless that could give one away."""
    headers = {column_labels(client, space.schema.names) for client in clients}
    if None in headers or space.lattice.radius is not None:
        return space
    try:
        spaces = [space.in_order_of(header or ()) for header in headers]
    except InputError:  # reading the clients says which of them lacks a column
        return space
    orders = {ordered.schema.names for ordered in spaces}
    if len(orders) != 1 or orders == {space.schema.names}:
        return space
    plan = vault.plan_release(terms, method=FederatedJob.method, noise=FederatedJob.noise)
    return space if plan.guarantee.relation.unit == "client" else spaces[0]


def _list_clients(clients: Any) -> list[Any]:
    one_table = hasattr(clients, "columns") or getattr(clients, "ndim", 3) != 3
    if one_table or isinstance(clients, str | Mapping) or not isinstance(clients, Iterable):
        raise InputError(
            f"clients must be a list with one table for each client, not one "
            f"{type(clients).__name__}. To cluster a single table, use KMeans."
        )
    return list(clients)
