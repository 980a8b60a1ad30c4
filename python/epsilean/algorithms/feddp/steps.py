"""FedDP-Init and FedDP-Lloyds (Scott, Lampert and Saulpic, ICML 2025), step by step.

Every step takes its bound and its budget from the caller. Points and lengths are in lattice
units. The gate's unit decides what is clipped: each row, or each client's whole statistic.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Literal

import numpy as np

from epsilean.algorithms.asking import noisy_query, per_client
from epsilean.core.accounting import Budget
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Query
from epsilean.core.statistics import (
    LATTICE_RADIUS,
    MAX_CLIENT_BOUND,
    Clipping,
    ClusterCounts,
    ClusterSums,
    LocalMeans,
    LocalStatistic,
    Nearest,
    OccupiedClusters,
    RowStatistic,
    Rule,
    SecondMoment,
    Statistic,
    WithinMargin,
)
from epsilean.links import implements

Variant = Literal["sums", "means"]

# The second moment's noise grows with the square of this, and small noise is quicker to draw.
_MOMENT_RESOLUTION = 1 << 11


@dataclass(frozen=True)
class Spend:
    """One statistic's noise and bound.

    A budget in ε means Laplace noise, and one in ρ means Gaussian noise. The statistic is asked
    for `repeats` times, each at the whole budget, and the answers are added together.

    For rows, `bound` is the radius to which each is clipped; counts ignore it. For clients, it
    bounds the statistic's norm, L1 under Laplace noise and else L2, in the statistic's own units:
    rows for counts, lattice steps for sums and means, and squared steps for the second moment.
    """

    budget: Budget
    bound: float = 1.0
    repeats: int = 1


@dataclass(frozen=True)
class Averaging:
    """How centres are estimated: sums over counts, or local means over contributing clients."""

    variant: Variant
    numerator: Spend
    denominator: Spend


@dataclass(frozen=True)
class Initialization:
    """The three rounds of FedDP-Init.

    Lifting skips a row whose nearest distance exceeds `margin` times its second nearest.
    """

    moment: Spend
    weights: Spend
    averaging: Averaging
    margin: float = 1.0
    minimum_weight: float = 0.0


def to_points(points: FloatArray) -> IntArray:
    """Round to the lattice, first drawing any point outside its ball back in."""
    reach = LATTICE_RADIUS - np.sqrt(points.shape[-1])
    norms = np.linalg.norm(points, axis=-1, keepdims=True)
    return np.asarray(np.rint(points * (reach / np.maximum(norms, reach))), dtype=np.int64)


# A statistic, its noise and bound, and how many of the caller's units one of its integers is worth.
_Request = tuple[RowStatistic | LocalStatistic, Spend, float]


def _ask(gate: Gate, *requests: _Request) -> list[FloatArray]:
    """Ask for several statistics in one round, and return them in the caller's units."""
    queries: list[Query] = []
    scaling = []
    for exact, spend, worth in requests:
        statistic: Statistic = exact
        if gate.relation.unit != "row":
            statistic = per_client(exact, spend.bound / worth, spend.budget)
            worth /= statistic.scale
        queries += [noisy_query(statistic, spend.budget, gate.relation)] * spend.repeats
        scaling.append((worth, spend.repeats))
    answers = iter(gate.ask(*queries))
    return [worth * np.sum(list(islice(answers, repeats)), axis=0) for worth, repeats in scaling]


def _clipping(gate: Gate, origins: IntArray, spend: Spend, *, power: int) -> Clipping:
    """Clip rows when they are the unit, and else keep them whole. `power` is 2 for products."""
    if gate.relation.unit == "row":
        radius = int(np.clip(np.ceil(spend.bound), 1, 4 * LATTICE_RADIUS))
        bound = _MOMENT_RESOLUTION if power == 2 else LATTICE_RADIUS
    else:
        radius = LATTICE_RADIUS + int(np.ceil(np.linalg.norm(origins, axis=1).max()))
        fitting = radius * (MAX_CLIENT_BOUND / spend.bound) ** (1 / power)
        bound = int(np.clip(fitting, 1, LATTICE_RADIUS))
    return Clipping(origins, np.full(len(origins), radius), bound)


def top_subspace(moment: FloatArray, dimension: int) -> FloatArray:
    """Return, as rows, the eigenvectors of the largest eigenvalues: all of them if few."""
    return np.asarray(np.linalg.eigh(moment + moment.T)[1][:, ::-1][:, :dimension].T)


def measure_moment(gate: Gate, origin: FloatArray, spend: Spend) -> FloatArray:
    """Return the noisy second moment about `origin`."""
    clipping = _clipping(gate, to_points(origin[None]), spend, power=2)
    worth = (int(clipping.radii[0]) / clipping.bound) ** 2
    return _ask(gate, (SecondMoment(clipping), spend, worth))[0]


def rule_in_subspace(subspace: FloatArray, centers: FloatArray, margin: float = 1.0) -> Rule:
    """Assign rows by their projections, to centres given by their coordinates in the subspace."""
    if margin >= 1:
        # The nearest centre in the subspace is the nearest of the same centres in the full space.
        return Nearest(to_points(centers @ subspace))
    projection = to_points(subspace * LATTICE_RADIUS)
    shortening = 1 - np.sqrt(subspace.shape[1]) / LATTICE_RADIUS
    return WithinMargin(projection, to_points(centers * shortening), Fraction(str(margin)) ** 2)


def weigh_server_rows(
    gate: Gate, subspace: FloatArray, server_rows: FloatArray, spend: Spend
) -> FloatArray:
    """Round 2: return for each server row the noisy count of rows that project nearest to it."""
    rule = rule_in_subspace(subspace, server_rows @ subspace.T)
    return _ask(gate, (ClusterCounts(rule), spend, 1))[0]


def cluster_weighted(
    points: FloatArray, weights: FloatArray, k: int, rng: np.random.Generator, minimum: float
) -> FloatArray:
    """Return k-means centres of the points that are heavy enough.

    When too few are, the centres are the heaviest points, repeated if there are still too few.
    """
    # Only the paper's schedule comes here, so other runs are spared a second of imports.
    from sklearn.cluster import KMeans

    heavy = (weights >= minimum) & (weights > 0)
    if len(np.unique(points[heavy], axis=0)) <= k:
        ranked = points[np.argsort(-weights, kind="stable")]
        firsts = np.sort(np.unique(ranked, axis=0, return_index=True)[1])
        return np.resize(ranked[firsts], (k, points.shape[1]))
    model = KMeans(k, n_init=1, random_state=int(rng.integers(2**31)))
    return np.asarray(model.fit(points[heavy], sample_weight=weights[heavy]).cluster_centers_)


def average_clusters(gate: Gate, rule: Rule, width: int, averaging: Averaging) -> FloatArray:
    """Return each cluster's noisy mean. Rows are measured, and clipped, from the origin."""
    origins = np.zeros((rule.n_clusters, width), np.int64)
    clipping = _clipping(gate, origins, averaging.numerator, power=1)
    worth = int(clipping.radii[0]) / clipping.bound
    by_sums = averaging.variant == "sums"
    numerator = ClusterSums(rule, clipping) if by_sums else LocalMeans(rule, clipping)
    denominator = ClusterCounts(rule) if by_sums else OccupiedClusters(rule)
    requests = (numerator, averaging.numerator, worth), (denominator, averaging.denominator, 1)
    totals, counts = _ask(gate, *requests)
    # Without a floor, a count near zero would throw its centre far away.
    return np.asarray(totals / np.maximum(counts, 1)[:, None])


@implements("federatedKMeans_row_isZCDP", "federatedKMeans_client_isZCDP")
def fed_dp_init(
    gate: Gate, server_rows: FloatArray, k: int, rng: np.random.Generator, rounds: Initialization
) -> FloatArray:
    """Return k initial centres after three rounds: subspace, weights and lifting."""
    width = server_rows.shape[1]
    subspace = top_subspace(measure_moment(gate, np.zeros(width), rounds.moment), k)
    weights = weigh_server_rows(gate, subspace, server_rows, rounds.weights)
    projected = cluster_weighted(server_rows @ subspace.T, weights, k, rng, rounds.minimum_weight)
    rule = rule_in_subspace(subspace, projected, rounds.margin)
    return average_clusters(gate, rule, width, rounds.averaging)


@implements("federatedKMeans_row_isZCDP", "federatedKMeans_client_isZCDP")
def fed_dp_lloyds(gate: Gate, centers: FloatArray, steps: int, averaging: Averaging) -> FloatArray:
    """Return the centres after some Lloyd steps, each of which spends all of `averaging`."""
    for _ in range(steps):
        centers = average_clusters(gate, Nearest(to_points(centers)), centers.shape[1], averaging)
    return centers
