"""Divides a release's budget between finding the clusters and counting them, for any unit."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import ceil, sqrt

import numpy as np

from epsilean.algorithms.kmeans.clustering import Clustering, Region
from epsilean.algorithms.kmeans.lloyd import lloyd_steps, noisy_lloyd, round_budgets
from epsilean.algorithms.kmeans.measuring import (
    Measure,
    counts_error_bar,
    measure_clients,
    measure_counts,
    measure_rows,
)
from epsilean.algorithms.kmeans.split import split
from epsilean.algorithms.persons.census import census_of
from epsilean.core.accounting import Budget, round_down
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Relation
from epsilean.core.statistics import ClusterCounts, Nearest

# Rows are counted at the end, and clients or persons first. This adds 4% to the centres' variance.
_SIZES_SHARE = Fraction(1, 25)

# Takes a measure, the ρ to spend through it, and the gate if its unit is a row.
Method = Callable[[Measure, Fraction, Gate | None], Clustering]


def kmeans(
    gate: Gate,
    region: Region,
    k: int,
    rng: np.random.Generator,
    *,
    lloyd_rounds: int | None = None,
    steps: int | None = None,
    start: FloatArray | None = None,
) -> Clustering:
    """Spend all of the gate's ρ on noisy Lloyd if `lloyd_rounds` is given, else on `split`."""
    if lloyd_rounds and gate.relation.unit == "row":
        return noisy_lloyd(gate, region, k, rng, rounds=lloyd_rounds, start=start)

    def method(measure: Measure, rho: Fraction, rows: Gate | None) -> Clustering:
        if lloyd_rounds:
            return lloyd_steps(measure, rho, region, k, rng, rounds=lloyd_rounds, start=start)
        return split(measure, rho, region, k, rng, steps=steps, start=start, rows=rows)

    return cluster_and_count(gate, region, method)


def cluster_and_count(gate: Gate, region: Region, method: Method) -> Clustering:
    """Spend all of the gate's ρ on the method's centres, and on their sizes in rows."""
    whole = gate.remaining.rho
    sizes_rho = round_down(whole * _SIZES_SHARE)
    if gate.relation.unit == "row":
        found = method(measure_rows(gate), whole - sizes_rho, gate)
        return replace(found, sizes=measure_counts(gate, region.snap(found.centers), sizes_rho)[0])
    all_rows = ClusterCounts(Nearest(np.zeros((1, region.width), np.int64)))
    census = census_of(gate, all_rows, Budget(rho=sizes_rho))
    found = method(measure_clients(gate, census), round_down(gate.remaining.rho), None)
    # Clipped clients give the clusters' proportions, and the census gives their total.
    shares = np.maximum(found.sizes, 1e-9)
    clipping = census.summary(found.sizes.sum() / census.rows)
    return replace(found, sizes=census.rows * shares / shares.sum(), clipping=clipping)


def sizes_error_bar(
    rho: Fraction, relation: Relation, lloyd_rounds: int | None = None
) -> int | None:
    """Return the sizes' 95% error bar. Clipped clients count for fewer rows, so they have none."""
    if relation.unit != "row":
        return None
    if lloyd_rounds:
        return counts_error_bar(round_budgets(rho, lloyd_rounds, relation)[1], relation)
    return counts_error_bar(round_down(rho * _SIZES_SHARE), relation)


def clients_needed(rho: Fraction, relation: Relation, k: int, width: int) -> int:
    """With this many clients that each fill one cluster, noise moves a centre half a radius."""
    if relation.unit == "row":
        return 0
    doubling = 2 if relation.neighbors == "replace" else 1
    return ceil(2 * doubling * k * sqrt(width / (2 * rho)))
