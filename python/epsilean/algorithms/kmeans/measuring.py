"""What the split method asks: noisy Lloyd steps for any unit, counts and a second moment."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import sqrt

import numpy as np

from epsilean.algorithms.asking import deviation_of
from epsilean.algorithms.persons.census import Census, ask_clipped
from epsilean.core.accounting import Budget, gaussian_error_bar, round_down
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Gaussian, Query, Relation, gaussian_query
from epsilean.core.statistics import (
    LATTICE_RADIUS,
    Clipping,
    ClusterCounts,
    ClusterSpreads,
    ClusterSummaries,
    ClusterSums,
    Nearest,
    SecondMoment,
)

# A radius need only be roughly right.
_SPREADS_SHARE = 0.05
# Steps in the radius of a second moment. Finer ones would only make its noise slower to draw.
_MOMENT_BOUND = 1 << 10

# Clipping away a fifth of the rows barely moves a centre, and spares the noise of the largest.
_KEPT_SHARE = 0.8
# Clients are clipped less once a centre's squared error, in radii, would be below this.
_NEGLIGIBLE_ERROR = 2e-4
# How far, in radii, a client's own means are taken to be from the centres, beyond chance.
_TYPICAL_OFFSET = 0.1
_COUNT_WEIGHT = 0.6


@dataclass(frozen=True, eq=False)
class NoisyStep:
    """Noisy totals for each cluster, with the standard deviation of the noise on each entry.

    With u = (row - centre) / radius, a row adds u clipped to norm 1 to `sums`, 1 to `counts`,
    and `min(norm(u), 2) - 1` to `spreads`. If the clipping has marks, `sums` is twice as wide.
    """

    sums: FloatArray
    counts: FloatArray
    spreads: FloatArray
    sum_sigma: float
    count_sigma: float
    spread_sigma: float


# Takes a clipping, whose origins are the centres, and the ρ to spend.
Measure = Callable[[Clipping, Fraction], NoisyStep]


def measure_rows(gate: Gate) -> Measure:
    """Return the function that asks for a noisy Lloyd step, when the unit is a row.

    A mean's squared error is about `width / sums' ρ + move² / counts' ρ`. For a move of half a
    radius, that is least when the sums get 2·√width times as much as the counts.
    """

    def measure(clipping: Clipping, rho: Fraction) -> NoisyStep:
        rule, relation, bound = Nearest(clipping.origins), gate.relation, clipping.bound
        spreads_rho = round_down(rho * Fraction(_SPREADS_SHARE))
        counts_rho = round_down((rho - spreads_rho) / Fraction(1 + 2 * sqrt(clipping.width)))
        queries = (
            gaussian_query(ClusterSums(rule, clipping), rho - spreads_rho - counts_rho, relation),
            gaussian_query(ClusterCounts(rule), counts_rho, relation),
            gaussian_query(ClusterSpreads(rule, clipping), spreads_rho, relation),
        )
        sums, counts, spreads = gate.ask(*queries)
        return NoisyStep(sums / bound, counts, spreads / bound, *map(_unit_sigma, queries))

    return measure


def _count_weight(size: float, n_clusters: int, width: int) -> float:
    """Weigh counts so that they take about the share of a client's norm that they need."""
    counts_squared = size + size * max(size - 1, 0) / n_clusters
    sums_over_counts = sqrt(size / counts_squared + _TYPICAL_OFFSET**2)
    return _COUNT_WEIGHT * sums_over_counts / sqrt(2 * sqrt(width))


def measure_clients(gate: Gate, census: Census) -> Measure:
    """Return the function that asks for a noisy Lloyd step, when the unit is a client or a person.

    A client's sums, counts and spreads are scaled down together, so a reading is that of rows
    with smaller weights, and its means need no correction for the clipping.
    """
    most_rows = census.most_rows_to_keep(_KEPT_SHARE)

    def measure(clipping: Clipping, rho: Fraction) -> NoisyStep:
        k, width = clipping.origins.shape
        share = _count_weight(census.rows / census.units, k, width)
        # The norm of a client that has `most_rows`: its terms add by chance, and its offsets agree.
        pairs = most_rows * (most_rows - 1) / k
        bound = sqrt(most_rows * (1 + share**2) + pairs * (share**2 + _TYPICAL_OFFSET**2))
        affordable = census.rows / (k * sqrt(width / (2 * rho * _NEGLIGIBLE_ERROR)))
        bound = max(bound, min(affordable, 2 * census.largest_size))
        weight = max(1, int(LATTICE_RADIUS * share))
        summaries = ClusterSummaries(Nearest(clipping.origins), clipping, weight)
        answer, sigma = ask_clipped(gate, summaries, bound * LATTICE_RADIUS, Budget(rho=rho))
        counts, spreads = answer[:, -2:].T / weight
        sums, sum_sigma = answer[:, :-2] / LATTICE_RADIUS, sigma / LATTICE_RADIUS
        return NoisyStep(sums, counts, spreads, sum_sigma, sigma / weight, sigma / weight)

    return measure


def measure_counts(gate: Gate, centers: IntArray, rho: Fraction) -> tuple[FloatArray, float]:
    """Return the noisy number of rows nearest to each lattice centre, and the noise's σ."""
    query = gaussian_query(ClusterCounts(Nearest(centers)), rho, gate.relation)
    return gate.ask(query)[0], _unit_sigma(query)


def measure_moment(
    gate: Gate, origin: IntArray, radius: IntArray, rho: Fraction
) -> tuple[FloatArray, float]:
    """Return the noisy sum of u uᵀ over the rows, with u as in a step, and the noise's σ."""
    moment = SecondMoment(Clipping(origin, radius, _MOMENT_BOUND))
    query = gaussian_query(moment, rho, gate.relation)
    return gate.ask(query)[0] / _MOMENT_BOUND**2, _unit_sigma(query) / _MOMENT_BOUND


def counts_error_bar(rho: Fraction, relation: Relation) -> int:
    """Return the 95% error bar of each count, when counting rows by cluster costs ρ."""
    any_counts = ClusterCounts(Nearest(np.zeros((1, 1), np.int64)))
    noise = gaussian_query(any_counts, rho, relation).noise
    assert isinstance(noise, Gaussian)
    return gaussian_error_bar(noise.sigma_squared)


def _unit_sigma(query: Query) -> float:
    return deviation_of(query) / query.statistic.bound
