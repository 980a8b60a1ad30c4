"""`KMeans`: private clustering with scikit-learn's interface."""

import os
import warnings
from typing import Any, Self

from epsilean.core.accounting import Number
from epsilean.core.ledger import Ledger
from epsilean.estimators.base import ReleasedClusters
from epsilean.release.features import read_space
from epsilean.release.kmeans import read_request, release_kmeans
from epsilean.vault.loading import load_rows, warn_of_repairs
from epsilean.vault.plan import Terms, plan_release
from epsilean.vault.reading.partitions import header_of


class KMeans(ReleasedClusters):
    """k-means under differential privacy. Every `fit` is a release, and spends the budget again.

    Give one of `bounds`, `schema` and `radius`, and one of `epsilon` and `rho`.

    Parameters
    ----------
    n_clusters : int
    bounds : (low, high), or a dict of such pairs by column name
        Public bounds. Each side is one number, or one for every column. Values are clamped to them.
    schema : path or dict
        Public bounds and categories. Categories are one-hot encoded.
    radius : float
        A public bound on the norm of a row. A longer row is shortened to it.
    epsilon, delta : number
        The budget, as (ε, δ).
    rho : number
        The budget, as zCDP's ρ.
    method : "split" or "lloyd"
        Noisy Lloyd is the baseline. The split method is more accurate.
    n_iter : int
        The rounds of "lloyd" (5 by default), or the last Lloyd steps of "split" (by default, as
        many as the budget makes worthwhile).
    init : array of shape (n_clusters, n_features)
        Public starting centres. Never compute them from the private rows.
    scale : bool
        Whether each column is rescaled by its bounds, so that all count alike.
    neighbors : "add-remove" or "replace"
        By default the ledger's, or else "add-remove", which also hides the number of rows.
    rows_per_person : int
        A public bound on one person's rows. The budget then covers all of them.
    ledger : Ledger or path
        Charged before any noise is drawn. Clones share it.
    insecure_seed : int
        Fixes the noise, for tests. The result is NOT private.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features), in the data's own units
    cluster_sizes_ : array of shape (n_clusters,), noisy
    receipt_ : dict
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        bounds: Any = None,
        schema: Any = None,
        radius: float | None = None,
        epsilon: Number | None = None,
        delta: Number | None = None,
        rho: Number | None = None,
        method: str = "split",
        n_iter: int | None = None,
        init: Any = None,
        scale: bool = True,
        neighbors: str | None = None,
        rows_per_person: int = 1,
        ledger: Ledger | str | os.PathLike[str] | None = None,
        insecure_seed: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.bounds = bounds
        self.schema = schema
        self.radius = radius
        self.epsilon = epsilon
        self.delta = delta
        self.rho = rho
        self.method = method
        self.n_iter = n_iter
        self.init = init
        self.scale = scale
        self.neighbors = neighbors
        self.rows_per_person = rows_per_person
        self.ledger = ledger
        self.insecure_seed = insecure_seed

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster an array, a data frame, a Dask array or dataframe, or the file at a path."""
        header = header_of(X)
        space = read_space(
            header, bounds=self.bounds, schema=self.schema, radius=self.radius, scale=self.scale
        )
        request = read_request(
            space,
            self.n_clusters,
            method=self.method,
            iterations=self.n_iter,
            init=self.init,
            scale=self.scale,
        )
        terms = Terms(
            epsilon=self.epsilon,
            delta=self.delta,
            rho=self.rho,
            neighbors=self.neighbors,
            rows_per_person=self.rows_per_person,
            ledger=self.ledger,
            insecure_seed=self.insecure_seed,
        )
        plan = plan_release(terms, method=request.method, noise="gaussian")
        for message in space.warnings():
            warnings.warn(message, stacklevel=2)
        with load_rows(X, space, plan.guarantee.relation.neighbors) as rows:
            warn_of_repairs(rows.repairs)
            self._keep(release_kmeans(plan, request, rows.engine), header_of=header)
        return self
