"""Noisy Lloyd: rounds of noisy cluster sums and counts, with one σ for a row of norm 1."""

from fractions import Fraction

import numpy as np

from epsilean.algorithms.kmeans.clustering import Clustering, Region
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Query, Relation, gaussian_query
from epsilean.core.statistics import (
    LATTICE_RADIUS,
    Clipping,
    ClusterCounts,
    ClusterSums,
    Nearest,
)
from epsilean.links import implements

DEFAULT_ROUNDS = 5


@implements("noisyLloyd_calibrated_isZCDP")
def round_budgets(rho: Fraction, rounds: int, relation: Relation) -> tuple[Fraction, Fraction]:
    """Return the ρ of one round's sums and of its counts.

    They are in the ratio of the squared sensitivities, 4 to 2 under replace-one and 1 to 1 under
    add/remove. So for t rounds both get σ² = 3t/ρ, or σ² = t/ρ.
    """
    counts = rho / rounds / (3 if relation.neighbors == "replace" else 2)
    return rho / rounds - counts, counts


@implements("noisyLloyd_fromMean_isZCDP", "noisyLloyd_addRemove_isZCDP")
def noisy_lloyd(
    gate: Gate,
    region: Region,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    rounds: int = DEFAULT_ROUNDS,
    start: FloatArray | None = None,
) -> Clustering:
    """Spend all the gate's ρ. Each centre is its noisy sum over `max(1, noisy count)`.

    Under replace-one the number of rows is public, so the first round has one cluster and needs no
    count. Otherwise it starts from public centres: `start`, or random ones.
    """
    relation = gate.relation
    sums_rho, counts_rho = round_budgets(gate.remaining.rho, rounds, relation)

    def sums_of(rule: Nearest) -> Query:
        radii = np.full(rule.n_clusters, LATTICE_RADIUS)
        unit_ball = Clipping(np.zeros_like(rule.centers), radii)
        return gaussian_query(ClusterSums(rule, unit_ball), sums_rho, relation)

    def counts_of(rule: Nearest) -> Query:
        return gaussian_query(ClusterCounts(rule), counts_rho, relation)

    from_mean = start is None and relation.neighbors == "replace"
    if from_mean:
        (total,) = gate.ask(sums_of(Nearest(np.zeros((1, region.width), np.int64))))
        centers = _about_the_mean(total, max(gate.public_size, 1), region, n_clusters, rng)
    else:
        centers = _random_centers(region, n_clusters, rng) if start is None else start
    # One round's counts and the next round's sums are over the same clusters, so they share a pass.
    for _ in range(rounds - from_mean):
        nearest = Nearest(region.snap(centers))
        counts, sums = gate.ask(counts_of(nearest), sums_of(nearest))
        centers = region.project(sums / np.maximum(counts, 1)[:, None])
    if from_mean:
        (counts,) = gate.ask(counts_of(Nearest(region.snap(centers))))
    return Clustering(centers, counts)


def _about_the_mean(
    total: FloatArray, rows: int, region: Region, n_clusters: int, rng: np.random.Generator
) -> FloatArray:
    """Scatter centres as the means of a random partition would be, whatever the rows' order.

    The mean of one part in k is off by √((k - 1) / n) of the rows' own standard deviation.
    """
    corner = max(float(np.linalg.norm(region.limits)), 1.0)
    deviations = region.limits * (LATTICE_RADIUS / corner) / 2
    # Centres less than a lattice step apart would be rounded to one point.
    scales = np.sqrt(n_clusters - 1) * np.maximum(deviations / np.sqrt(rows), 1)
    offsets = scales * rng.normal(size=(n_clusters, region.width))
    return region.project(region.project(total / rows) + offsets)


def _random_centers(region: Region, n_clusters: int, rng: np.random.Generator) -> FloatArray:
    """Draw from the middle half of each range: far corners would attract no rows."""
    return region.project(rng.uniform(-1, 1, (n_clusters, region.width)) * region.limits) / 2
