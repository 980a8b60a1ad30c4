"""Clustering cost against budget. It reads the rows exactly, so nothing here is private."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import numpy as np
import sklearn.cluster

from epsilean.core.accounting import epsilon_for
from epsilean.core.arrays import FloatArray
from epsilean.estimators.kmeans import KMeans
from epsilean.evaluation.plots import cost_axes, png
from epsilean.tables.writing import csv_bytes

NOT_PRIVATE = "NOT PRIVATE: costs are computed from the exact rows"
_DELTA = Fraction(1, 10**6)
_MOST_TICKS = 9
# Each refit shrinks a centre's error by the share of its values that are missing.
_REFITS = 20


@dataclass(frozen=True, eq=False)
class Sweep:
    """`costs[method]` has a row for each ρ and a column for each repeat."""

    rhos: Sequence[float]
    costs: dict[str, FloatArray]
    non_private_cost: float
    is_scaled: bool


def _non_private_cost(rows: FloatArray, n_clusters: int) -> float:
    """Return the mean squared distance to the nearest centre, on the values that are present.

    scikit-learn takes no gaps, so each stands at its row's centre, and the fit is repeated.
    """
    gaps, k = np.isnan(rows), min(n_clusters, len(rows))
    means = np.ma.masked_invalid(rows).mean(axis=0).filled(0)
    best = sklearn.cluster.KMeans(k, n_init=10, random_state=0).fit(np.where(gaps, means, rows))
    for _ in range(_REFITS if gaps.any() else 0):
        filled = np.where(gaps, best.cluster_centers_[best.labels_], rows)
        best = sklearn.cluster.KMeans(k, init=best.cluster_centers_).fit(filled)
    distances = (np.nansum((rows - center) ** 2, axis=1) for center in best.cluster_centers_)
    return float(reduce(np.minimum, distances).mean())


def run_sweep(
    model: KMeans,
    rows: FloatArray,
    rhos: Sequence[float],
    methods: Sequence[str],
    repeats: int,
    progress: Callable[[int, int], None],
) -> Sweep:
    """Fit the model `repeats` times with each method and budget."""
    costs = np.empty((len(methods), len(rhos), repeats))
    for done, (method, budget, repeat) in enumerate(np.ndindex(costs.shape), start=1):
        model.set_params(rho=rhos[budget], method=methods[method])
        costs[method, budget, repeat] = -model.fit(rows).score(rows) / len(rows)
        progress(done, costs.size)
    least = _non_private_cost(rows, model.n_clusters)
    return Sweep(rhos, dict(zip(methods, costs, strict=True)), least, model.radius is None)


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
    curves = {
        f"{method}: median, and 10% to 90%": (sweep.rhos, *np.quantile(costs, [0.1, 0.5, 0.9], 1))
        for method, costs in sweep.costs.items()
    }
    axes = cost_axes(curves, {"non-private k-means": sweep.non_private_cost}, NOT_PRIVATE)
    scaled = ", columns scaled to [−1, 1]" if sweep.is_scaled else ""
    axes.set(xlabel="ρ", ylabel=f"Mean squared distance{scaled}")
    marked = sweep.rhos[:: -(-len(sweep.rhos) // _MOST_TICKS)]
    top = axes.secondary_xaxis("top")
    top.set_xticks(marked, [f"{float(epsilon_for(Fraction(rho), _DELTA)):.3g}" for rho in marked])
    top.minorticks_off()
    top.set_xlabel(f"ε, at δ = {float(_DELTA):g}")
    return png(axes)
