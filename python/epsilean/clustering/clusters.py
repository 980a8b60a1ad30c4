"""Released clusters, and what the jobs that make them share. All of it is safe to publish."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from epsilean import vault
from epsilean.algorithms.kmeans.analyst import clients_needed, sizes_error_bar
from epsilean.algorithms.kmeans.clustering import Clustering
from epsilean.clustering.features import FeatureSpace
from epsilean.clustering.page import clusters_page
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.gate import Gate
from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Relation
from epsilean.core.receipt import Receipt
from epsilean.core.sharing import Sharing
from epsilean.release.job import Forecast
from epsilean.release.report.markup import REPORT_NAME, counted
from epsilean.release.saving import Release
from epsilean.tables.writing import csv_bytes

CENTERS_NAME, SIZES_NAME = "centers.csv", "sizes.csv"
# The most that a float takes in a CSV file.
_NUMBER_BYTES = 25


@dataclass(frozen=True, eq=False)
class ClusterRelease(Release):
    """Centres in the data's own units, and noisy sizes.

    `means` is NaN where a cluster has no values, as far as the noise lets one see.
    Each size is within `error_bar` of its true count with probability 95%. Where no theorem
    gives such a bar, it is None.
    """

    space: FeatureSpace
    means: FloatArray
    sizes: IntArray
    error_bar: int | None
    receipt: Receipt

    @property
    def centers(self) -> FloatArray:
        """The points that rows are assigned to."""
        return self.space.completed(self.means)

    @cached_property
    def shown(self) -> FloatArray:
        """The centres, with NaN for a column that most of a cluster's rows lack."""
        schema, centers = self.space.schema, self.means.copy()
        spans = dict(zip(schema.names, schema.feature_spans, strict=True))
        for cluster, names in enumerate(self.receipt["parameters"].get("mostly_missing", [])):
            for name in names:
                centers[cluster, spans[name]] = np.nan
        return centers

    def size_text(self, cluster: int) -> str:
        margin = "" if self.error_bar is None else f" ± {self.error_bar:,}"
        return f"{self.sizes[cluster]:,}{margin}"

    def tables(self) -> dict[str, bytes]:
        bar = "" if self.error_bar is None else self.error_bar
        sizes = [(cluster, size, bar) for cluster, size in enumerate(self.sizes.tolist())]
        means = np.where(np.isnan(self.means), "", self.means.astype(object)).tolist()
        return {
            CENTERS_NAME: csv_bytes(self.space.schema.feature_names, means),
            SIZES_NAME: csv_bytes(("cluster", "size", "error_95"), sizes),
        }

    def pictures(self) -> dict[str, Callable[[], bytes]]:
        def plot() -> bytes:
            from epsilean.clustering.plot import plot_clusters

            return plot_clusters(self)

        return {"clusters.png": plot, REPORT_NAME: lambda: clusters_page(self)}


class ClusterJob:
    """The public choices of a clustering. Making one checks them, and reads no private row."""

    method: str
    noise: vault.Noise = "gaussian"
    lloyd_rounds: int | None = None
    sharing: Sharing | None = None

    def __init__(self, space: FeatureSpace, n_clusters: object) -> None:
        self.space, self.n_clusters = space, space.check_cluster_count(n_clusters)
        self.layout: vault.Layout = space.layout

    def analyst(self, gate: Gate, rng: np.random.Generator) -> Clustering:
        raise NotImplementedError

    def parameters(self, relation: Relation) -> dict[str, object]:
        """Return what the receipt says of this kind of clustering alone."""
        raise NotImplementedError

    def forecast(self, guarantee: Guarantee, public_size: int | None) -> Forecast[Clustering]:
        space, k, width = self.space, self.n_clusters, self.space.lattice.width
        names = sum(len(name.encode(errors="replace")) for name in space.schema.feature_names)
        bar = self._error_bar(guarantee)
        return Forecast(
            self.analyst,
            vault.Needs(clusters=True, most_draws=max(8 * k, width) * width),
            [f"Each cluster's size has a 95% error bar of ± {bar:,}."] if bar else [],
            space.warnings(),
            clients_needed(self._usable(guarantee), guarantee.relation, k, width),
            table_bytes=(names + _NUMBER_BYTES * k * (width + 3), 0),
            subject=counted(k, "cluster"),
        )

    def publish(self, result: Clustering, plan: vault.Plan) -> ClusterRelease:
        """Turn an analyst's result, in lattice units, into a release with its receipt."""
        space, lattice = self.space, self.space.lattice
        means = np.where(result.gaps < 1, space.decode(result.centers), np.nan)
        # No true size is outside this range, so moving a noisy one into it only lessens its error.
        sizes = np.rint(np.clip(result.sizes, 0, 2**53)).astype(np.int64)
        release = ClusterRelease(space, means, sizes, self._error_bar(plan.guarantee), {})
        names = np.array(space.schema.names, object)
        lacking = result.gaps[:, space.region.column_starts] > 1 / 2
        parameters = {
            "n_clusters": self.n_clusters,
            "scale": space.scale,
            **self.parameters(plan.guarantee.relation),
            "mostly_missing": [names[row].tolist() for row in lacking],
        }
        if lattice.radius is not None:
            parameters |= {"radius": lattice.radius, "center": lattice.center.tolist()}
        if result.clipping is not None:
            parameters["clipping"] = result.clipping
        schema, files = space.schema.to_json(), release.tables()
        receipt = plan.receipt(parameters=parameters, schema=schema, files=files)
        return replace(release, receipt=receipt)

    def _usable(self, guarantee: Guarantee) -> Fraction:
        """Return the ρ for which a trusted curator would add this release's noise."""
        return self.sharing.usable(guarantee.rho) if self.sharing else guarantee.rho

    def _error_bar(self, guarantee: Guarantee) -> int | None:
        return sizes_error_bar(self._usable(guarantee), guarantee.relation, self.lloyd_rounds)
