"""Released clusters and their files. Everything here is safe to publish."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from epsilean import vault
from epsilean.algorithms.kmeans.analyst import clients_needed
from epsilean.algorithms.kmeans.clustering import Clustering
from epsilean.clustering.features import FeatureSpace
from epsilean.clustering.page import clusters_page
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.guarantee import Guarantee
from epsilean.core.receipt import Receipt
from epsilean.release.job import Forecast
from epsilean.release.report.markup import REPORT_NAME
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

    @property
    def shown(self) -> FloatArray:
        """The centres, with NaN for a column that most of a cluster's rows lack."""
        schema, centers = self.space.schema, self.means.copy()
        spans = dict(zip(schema.names, schema.feature_spans, strict=True))
        for cluster, names in enumerate(self.receipt["parameters"].get("mostly_missing", [])):
            for name in names:
                centers[cluster, spans[name]] = np.nan
        return centers

    def tables(self) -> dict[str, bytes]:
        bar = "" if self.error_bar is None else self.error_bar
        sizes = [(cluster, size, bar) for cluster, size in enumerate(self.sizes.tolist())]
        means = np.where(np.isnan(self.means), "", self.means.astype(object)).tolist()
        return {
            CENTERS_NAME: csv_bytes(self.space.schema.feature_names, means),
            SIZES_NAME: csv_bytes(("cluster", "size", "error_95"), sizes),
        }

    def pictures(self) -> dict[str, Callable[[], bytes]]:
        return {"clusters.png": self._plot, REPORT_NAME: self._page}

    def _page(self) -> bytes:
        return clusters_page(self.space, self.shown, self.sizes, self.error_bar, self.receipt)

    def _plot(self) -> bytes:
        from epsilean.clustering.plot import plot_clusters

        private = bool(self.receipt["private"])
        return plot_clusters(self.space, self.shown, self.sizes, self.error_bar, private)


def forecast_clusters(
    analyst: vault.Analyst[Clustering],
    space: FeatureSpace,
    n_clusters: int,
    guarantee: Guarantee,
    error_bar: int | None,
) -> Forecast[Clustering]:
    """Say what a clustering will need, and how far off its sizes can be."""
    width = space.lattice.width
    names = sum(len(name.encode(errors="replace")) for name in space.schema.feature_names)
    notes = [f"Each cluster's size has a 95% error bar of ± {error_bar:,}."] if error_bar else []
    return Forecast(
        analyst,
        vault.Needs(clusters=True, most_draws=max(8 * n_clusters, width) * width),
        notes,
        space.warnings(),
        clients_needed(guarantee.rho, guarantee.relation, n_clusters, width),
        table_bytes=(names + _NUMBER_BYTES * n_clusters * (width + 3), 0),
        subject="1 cluster" if n_clusters == 1 else f"{n_clusters:,} clusters",
    )


def publish_clusters(
    plan: vault.Plan,
    space: FeatureSpace,
    clustering: Clustering,
    *,
    error_bar: int | None,
    parameters: Mapping[str, object],
) -> ClusterRelease:
    """Turn an analyst's result, in lattice units, into a release with its receipt."""
    lattice = space.lattice
    means = np.where(clustering.gaps < 1, space.decode(clustering.centers), np.nan)
    # No true size is outside this range, so moving a noisy one into it only lessens its error.
    sizes = np.rint(np.clip(clustering.sizes, 0, 2**53)).astype(np.int64)
    release = ClusterRelease(space, means, sizes, error_bar, {})
    names, lacking = np.array(space.schema.names, object), clustering.gaps > 1 / 2
    mostly_missing = [names[row].tolist() for row in lacking[:, space.region.column_starts]]
    parameters = {**parameters, "mostly_missing": mostly_missing}
    if lattice.radius is not None:
        parameters |= {"radius": lattice.radius, "center": lattice.center.tolist()}
    if clustering.clipping is not None:
        parameters["clipping"] = clustering.clipping
    receipt = plan.receipt(
        parameters=parameters, schema=space.schema.to_json(), files=release.tables()
    )
    return replace(release, receipt=receipt)
