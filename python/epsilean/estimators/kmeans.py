"""`KMeans`: private clustering with scikit-learn's interface."""

from dataclasses import dataclass
from typing import Any, Self

from epsilean import vault
from epsilean.clustering.kmeans import KMeansJob
from epsilean.estimators.base import ReleasedClusters, column_labels
from epsilean.links import implements
from epsilean.release.job import run_job, terms_among


@implements("curator_isZCDP", "curator_isApproxDP")
@dataclass(eq=False, repr=False, kw_only=True)
class KMeans(ReleasedClusters):
    """k-means under differential privacy. Every `fit` is a release, and spends the budget again.

    Give one of `bounds`, `schema` and `radius`, and one of `epsilon` and `rho`.

    Guarantee: `curator_isZCDP`, and `curator_isApproxDP` for (ε, δ). `epsilean lean theorems NAME`
    prints a theorem with its code and its tests.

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
    person : str
        A column of IDs. The budget then covers each person, however many rows they have.
    rows_per_person : int
        Without `person`: a promise, which nothing checks, that nobody has more rows than this.
    ledger : Ledger or path
        Charged before any noise is drawn. Clones share it.
    curator : "python" or "lean"
        Who answers the queries. "lean" is the proved program itself, and needs Lean installed.
    insecure_seed : int
        Fixes the noise, for tests. The result is NOT private.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features), in the data's own units
        Each is the mean of the values that are present. Columns are in the order of the frame's.
        It is NaN where a cluster has too few values of a column.
    cluster_sizes_ : array of shape (n_clusters,), noisy
    receipt_ : dict
    """

    __module__ = "epsilean"  # the name in a pickle

    method: str = "split"
    n_iter: int | None = None
    init: Any = None

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster an array, a data frame, a Dask array or dataframe, or the file at a path."""
        terms = terms_among(vars(self))
        space = self._space(lambda: vault.column_names(X), terms.id_column)
        if (names := column_labels(X, space.schema.names)) is not None:
            space = space.in_order_of(names)
        job = KMeansJob(
            space, self.n_clusters, method=self.method, iterations=self.n_iter, init=self.init
        )
        self._keep(run_job(job, vault.OneTable(X), terms), names)
        return self
