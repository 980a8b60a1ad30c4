"""Clustering cost against budget. It reads the rows exactly, so nothing here is private."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import sklearn.cluster
from sklearn.metrics import pairwise_distances_argmin_min

from epsilean.core.arrays import FloatArray
from epsilean.estimators.kmeans import KMeans
from epsilean.plotting import Figure
from epsilean.tables.writing import csv_bytes

NOT_PRIVATE = "NOT PRIVATE: costs are computed from the exact rows"


@dataclass(frozen=True, eq=False)
class Sweep:
    """`costs[method]` has a row for each ρ and a column for each repeat."""

    rhos: Sequence[float]
    costs: dict[str, FloatArray]
    non_private_cost: float


def mean_cost(rows: FloatArray, centers: FloatArray) -> float:
    """Return the mean squared distance from a row to its nearest centre."""
    return float(np.mean(pairwise_distances_argmin_min(rows, centers)[1] ** 2))


def run_sweep(
    rows: FloatArray,
    n_clusters: int,
    rhos: Sequence[float],
    *,
    methods: Sequence[str],
    repeats: int,
    iterations: int | None,
    neighbors: str,
    progress: Callable[[int, int], None],
) -> Sweep:
    """Cluster rows that lie in [-1, 1], `repeats` times for each method and budget."""
    costs = np.empty((len(methods), len(rhos), repeats))
    for done, (method, budget, repeat) in enumerate(np.ndindex(costs.shape), start=1):
        model = KMeans(
            n_clusters,
            bounds=(-1, 1),
            rho=rhos[budget],
            method=methods[method],
            n_iter=iterations,
            neighbors=neighbors,
        )
        costs[method, budget, repeat] = mean_cost(rows, model.fit(rows).cluster_centers_)
        progress(done, costs.size)
    best = sklearn.cluster.KMeans(min(n_clusters, len(rows)), n_init=10, random_state=0).fit(rows)
    return Sweep(
        rhos, dict(zip(methods, costs, strict=True)), mean_cost(rows, best.cluster_centers_)
    )


def sweep_files(sweep: Sweep) -> dict[str, bytes]:
    runs: list[tuple[object, ...]] = [
        (method, sweep.rhos[budget], repeat, float(cost))
        for method, costs in sweep.costs.items()
        for (budget, repeat), cost in np.ndenumerate(costs)
    ]
    runs.append(("non-private", "", "", sweep.non_private_cost))
    return {
        "sweep.csv": csv_bytes(("method", "rho", "repeat", "cost"), runs),
        "sweep.png": _plot(sweep),
        "NOT-PRIVATE.txt": f"{NOT_PRIVATE}. Do not publish this folder.\n".encode(),
    }


def _plot(sweep: Sweep) -> bytes:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for method, costs in sweep.costs.items():
        low, median, high = np.quantile(costs, [0.1, 0.5, 0.9], axis=1)
        axes.plot(sweep.rhos, median, marker="o", label=f"{method}: median, and 10% to 90%")
        axes.fill_between(sweep.rhos, low, high, alpha=0.2)
    axes.axhline(sweep.non_private_cost, color="black", linestyle="--", label="non-private k-means")
    axes.set(xscale="log", xlabel="ρ", ylabel="Mean squared distance, columns scaled to [−1, 1]")
    axes.set_title(NOT_PRIVATE, color="#b00020")
    axes.legend(frameon=False)
    image = BytesIO()
    figure.savefig(image, format="png", dpi=120)
    return image.getvalue()
