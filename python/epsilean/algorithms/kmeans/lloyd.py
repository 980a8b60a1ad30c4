"""Noisy Lloyd: rounds of noisy cluster sums and counts, with one σ for a row of norm 1."""

from fractions import Fraction

import numpy as np

from epsilean.algorithms.asking import deviation_of
from epsilean.algorithms.kmeans.clustering import Clustering, Region, with_stand_ins
from epsilean.algorithms.kmeans.gaps import Gaps
from epsilean.algorithms.kmeans.measuring import Measure
from epsilean.core.accounting import round_down
from epsilean.core.arrays import FloatArray, IntArray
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

    Rows that lack a feature, as the marks in the sum count them, are taken off its count.
    Under replace-one the number of rows is public, so the first round has one cluster and needs no
    count. Otherwise it starts from public centres: `start`, or random ones.
    """
    relation = gate.relation
    sums_rho, counts_rho = round_budgets(gate.remaining.rho, rounds, relation)

    marks, gaps = _marks(region), Gaps(region)

    def sums_of(rule: Nearest) -> Query:
        unit_ball = _unit_balls(np.zeros_like(rule.centers), marks)
        return gaussian_query(ClusterSums(rule, unit_ball), sums_rho, relation)

    def counts_of(rule: Nearest) -> Query:
        return gaussian_query(ClusterCounts(rule), counts_rho, relation)

    everyone = sums_of(Nearest(np.zeros((1, region.width), np.int64)))
    sigma = deviation_of(everyone)
    from_mean = start is None and relation.neighbors == "replace"
    if from_mean:
        size = max(gate.public_size, 1)
        mean, _ = _means(gate.ask(everyone)[0], np.array([size]), marks, sigma, gaps)
        centers = _about_the_mean(mean, size, region, n_clusters, rng)
    else:
        centers = _random_centers(region, n_clusters, rng) if start is None else start
    # One round's counts and the next round's sums are over the same clusters, so they share a pass.
    for _ in range(rounds - from_mean):
        nearest = Nearest(region.snap(centers))
        counts, sums = gate.ask(counts_of(nearest), sums_of(nearest))
        means, shares = _means(sums, counts, marks, sigma, gaps)
        centers = region.project(with_stand_ins(means, shares))
    if from_mean:
        centers = with_stand_ins(centers, gaps.published)
        (counts,) = gate.ask(counts_of(Nearest(region.snap(centers))))
    return Clustering(centers, counts, np.broadcast_to(gaps.published, centers.shape))


def lloyd_steps(
    measure: Measure,
    rho: Fraction,
    region: Region,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    rounds: int,
    start: FloatArray | None,
) -> Clustering:
    """Noisy Lloyd for clients or persons, whose rows are summed about their centres."""
    marks, gaps = _marks(region), Gaps(region)
    centers = _random_centers(region, n_clusters, rng) if start is None else start
    for _ in range(rounds):
        origins = region.snap(centers)
        reading = measure(_unit_balls(origins, marks), round_down(rho / rounds))
        sums, sigma = LATTICE_RADIUS * reading.sums, LATTICE_RADIUS * reading.sum_sigma
        moves, shares = _means(sums, reading.counts, marks, sigma, gaps)
        centers = region.project(with_stand_ins(origins + moves, shares))
    return Clustering(centers, reading.counts, gaps.published)


def _marks(region: Region) -> IntArray:
    """Return each feature's mark: its limit in a box, which clips no row, and less in a ball."""
    corner = float(np.linalg.norm(region.limits))
    scale = 1 if corner <= LATTICE_RADIUS else LATTICE_RADIUS / corner / 2
    return np.asarray(region.limits * scale, np.int64)


def _unit_balls(origins: IntArray, marks: IntArray) -> Clipping:
    radii = np.full(len(origins), LATTICE_RADIUS)
    return Clipping(origins, radii, marks=np.broadcast_to(marks, origins.shape))


def _means(
    sums: FloatArray, counts: FloatArray, marks: IntArray, sigma: float, gaps: Gaps
) -> tuple[FloatArray, FloatArray]:
    """Return the means of the values that are present, and the shares that are missing."""
    sums, marked = np.hsplit(sums, 2)
    shares = gaps.shares(marked, np.broadcast_to(marks, sums.shape).astype(float), counts, sigma)
    present = np.maximum(counts, 1)[:, None] * (1 - shares)
    return np.where(shares < 1, sums / np.maximum(present, 1), 0), shares


def _about_the_mean(
    mean: FloatArray, rows: int, region: Region, n_clusters: int, rng: np.random.Generator
) -> FloatArray:
    """Scatter centres as the means of a random partition would be, whatever the rows' order.

    The mean of one part in k is off by √((k - 1) / n) of the rows' own standard deviation.
    """
    corner = max(float(np.linalg.norm(region.limits)), 1.0)
    deviations = region.limits * (LATTICE_RADIUS / corner) / 2
    # Centres less than a lattice step apart would be rounded to one point.
    scales = np.sqrt(n_clusters - 1) * np.maximum(deviations / np.sqrt(rows), 1)
    offsets = scales * rng.normal(size=(n_clusters, region.width))
    return region.project(region.project(mean) + offsets)


def _random_centers(region: Region, n_clusters: int, rng: np.random.Generator) -> FloatArray:
    """Draw from the middle half of each range: far corners would attract no rows."""
    return region.project(rng.uniform(-1, 1, (n_clusters, region.width)) * region.limits) / 2
