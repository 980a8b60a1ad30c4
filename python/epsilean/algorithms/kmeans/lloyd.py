"""Noisy Lloyd: rounds of noisy cluster sums and counts, with one σ for a row of norm 1."""

from fractions import Fraction

import numpy as np

from epsilean.algorithms.kmeans.clustering import Clustering, Region
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Query, Relation, gaussian_query
from epsilean.core.statistics import (
    LATTICE_RADIUS,
    ByPosition,
    Clipping,
    ClusterCounts,
    ClusterSums,
    Nearest,
    Rule,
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


@implements("noisyLloyd_replace_isZCDP", "noisyLloyd_addRemove_isZCDP")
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

    Under replace-one the first clusters are a random partition, whose sizes are public. Under
    add/remove they would not be, so it starts from public centres: `start`, or random ones.
    """
    relation = gate.relation
    sums_rho, counts_rho = round_budgets(gate.remaining.rho, rounds, relation)
    unit_ball = Clipping(
        np.zeros((n_clusters, region.width), np.int64), np.full(n_clusters, LATTICE_RADIUS)
    )

    def sums_of(rule: Rule) -> Query:
        return gaussian_query(ClusterSums(rule, unit_ball), sums_rho, relation)

    def counts_of(rule: Rule) -> Query:
        return gaussian_query(ClusterCounts(rule), counts_rho, relation)

    def means(sums: FloatArray, counts: FloatArray) -> FloatArray:
        return region.project(sums / np.maximum(counts, 1)[:, None])

    by_position = start is None and relation.neighbors == "replace"
    if by_position:
        partition = ByPosition(n_clusters, key=int(rng.integers(1 << 63)))
        (sums,) = gate.ask(sums_of(partition))
        centers = means(sums, _partition_sizes(partition, gate.public_size))
    else:
        centers = _random_centers(region, n_clusters, rng) if start is None else start
    # One round's counts and the next round's sums are over the same clusters, so they share a pass.
    for _ in range(rounds - by_position):
        nearest = Nearest(region.snap(centers))
        counts, sums = gate.ask(counts_of(nearest), sums_of(nearest))
        centers = means(sums, counts)
    if by_position:
        (counts,) = gate.ask(counts_of(Nearest(region.snap(centers))))
    return Clustering(centers, counts)


def _partition_sizes(partition: ByPosition, rows: int) -> FloatArray:
    sizes, step = np.zeros(partition.n_clusters), 1 << 16
    for start in range(0, rows, step):
        labels = partition.labels(start, min(start + step, rows))
        sizes += np.bincount(labels, minlength=partition.n_clusters)
    return sizes


def _random_centers(region: Region, n_clusters: int, rng: np.random.Generator) -> FloatArray:
    """Draw from the middle half of each range: far corners would attract no rows."""
    return region.project(rng.uniform(-1, 1, (n_clusters, region.width)) * region.limits) / 2
