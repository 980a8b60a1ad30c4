"""Generates statistics and rows to go with them, with much weight on ties and on extremes."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies as st

from epsilean.core.statistics import (
    LATTICE_RADIUS,
    MAX_CLIENT_BOUND,
    MAX_ESTIMATE,
    MAX_WEIGHT,
    ByPosition,
    ClientSizes,
    Clipping,
    ClusterCounts,
    ClusterSpreads,
    ClusterSummaries,
    ClusterSums,
    LocalMeans,
    MarginalCounts,
    MarginalErrors,
    MarginalScore,
    Nearest,
    OccupiedClusters,
    PerClient,
    RecodedCounts,
    Recoding,
    SecondMoment,
    WithinMargin,
)

ROW_CLAIMS = {
    ClusterSums: pytest.mark.theorem("clusterSums_sensitivity"),
    ClusterCounts: pytest.mark.theorem("clusterCounts_sensitivity"),
    ClusterSpreads: pytest.mark.theorem("clusterSpreads_sensitivity"),
    SecondMoment: pytest.mark.theorem("secondMoment_sensitivity"),
    MarginalCounts: pytest.mark.theorem("marginalCounts_sensitivity"),
    RecodedCounts: pytest.mark.theorem("recodedCounts_sensitivity"),
    LocalMeans: pytest.mark.theorem("localMeans_sensitivity"),
    OccupiedClusters: pytest.mark.theorem("occupiedClusters_sensitivity"),
}
ALL_KINDS = [*ROW_CLAIMS, ClientSizes, ClusterSummaries]
ROW_KINDS = [pytest.param(kind, marks=claim, id=kind.kind) for kind, claim in ROW_CLAIMS.items()]
SUMS_OVER_CLUSTERS = (ClusterSums, ClusterCounts, ClusterSpreads)


def lattice_points(rng, count, width, reach):
    """Points of norm at most `reach`: on its sphere, on an axis, inside, or repeated."""
    directions = rng.normal(size=(count, width))
    on_axis = rng.random(count) < 0.25
    directions[on_axis] *= np.eye(width)[rng.integers(width, size=on_axis.sum())]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    lengths = np.where(rng.random(count) < 0.6, 1, rng.random(count))
    points = np.trunc(directions * reach * lengths[:, None]).astype(np.int16)
    return points[np.where(rng.random(count) < 0.15, 0, np.arange(count))]


@dataclass
class Case:
    """A statistic, and a source of rows that suit it."""

    statistic: object
    rng: np.random.Generator
    width: int
    reach: int
    domain: tuple[int, ...] | None

    def rows(self, count):
        if self.domain:
            return self.rng.integers(self.domain, size=(count, self.width)).astype(np.int16)
        return lattice_points(self.rng, count, self.width, self.reach)


def up_to(limit):
    return st.one_of(st.sampled_from([1, limit]), st.integers(1, 20), st.integers(1, limit))


@st.composite
def cases(draw, kind, *, per_client=False, by_position=False):
    """Draw a `Case`. A small reach makes ties common, and the full one strains the kernels."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    width = draw(st.sampled_from([1, 2, 3, 4, 7, 9]))
    n_clusters = 1 if kind is SecondMoment else draw(st.sampled_from([1, 2, 3, 5, 16, 17, 33]))
    reach = draw(st.sampled_from([LATTICE_RADIUS, 2, 12, LATTICE_RADIUS]))

    def points(count, width=width, reach=reach):
        return lattice_points(rng, count, width, reach)

    def rule():
        choice = draw(st.integers(0, 2 if by_position and kind in SUMS_OVER_CLUSTERS else 1))
        if choice == 0:
            return Nearest(points(n_clusters))
        if choice == 2:
            return ByPosition(n_clusters, draw(up_to(2**63)) - 1)
        rank = draw(st.integers(1, 3))
        margin = draw(st.sampled_from([0, 1, "1/4", "81/100", 2, Fraction(10**20 - 1, 10**20)]))
        projection = points(rank, reach=LATTICE_RADIUS)
        return WithinMargin(projection, points(n_clusters, rank), Fraction(margin))

    def clipping():
        radii = rng.choice([draw(up_to(4 * LATTICE_RADIUS)), max(1, reach // 2)], n_clusters)
        return Clipping(points(n_clusters), radii, draw(up_to(LATTICE_RADIUS)))

    domain = None
    if kind is MarginalCounts:
        domain = tuple(rng.integers(1, 5, width).tolist())
        table = st.lists(st.integers(0, width - 1), min_size=1, max_size=3)
        statistic = kind(domain, draw(st.lists(table, min_size=1, max_size=4)))
    elif kind is RecodedCounts:
        # Some codes lie past the end of their map.
        domain = tuple(rng.integers(1, 7, width).tolist())
        maps = [rng.integers(4, size=rng.integers(1, 7)) for _ in range(3)]
        table = st.lists(st.integers(0, 2), min_size=1, max_size=3)
        recodings = [Recoding(rng.integers(width), groups) for groups in maps[1:]]
        cuts = np.sort(rng.permutation(9)[: len(maps[0]) - 1]) - 1
        recodings.append(Recoding(0, maps[0], cuts))
        statistic = kind(recodings, draw(st.lists(table, min_size=1, max_size=4)))
    elif kind is ClientSizes:
        statistic = kind(np.array(draw(st.lists(st.integers(0, 9), min_size=1, max_size=4))))
    elif kind is SecondMoment:
        statistic = kind(clipping())
    elif kind is ClusterSummaries:
        statistic = kind(rule(), clipping(), draw(up_to(LATTICE_RADIUS)))
    elif kind in (ClusterCounts, OccupiedClusters):
        statistic = kind(rule())
    else:
        statistic = kind(rule(), clipping())
    if per_client:
        bound, scale = draw(up_to(MAX_CLIENT_BOUND)), draw(up_to(MAX_CLIENT_BOUND))
        statistic = PerClient(statistic, bound, scale, draw(st.sampled_from(["l1", "l2"])))
    return Case(statistic, rng, width, reach, domain)


@st.composite
def scored_cases(draw):
    """Draw a `Case` of a `MarginalScore`, with estimates near the counts or at their limit."""
    case = draw(cases(RecodedCounts))
    rng, candidates, count = case.rng, case.statistic, case.statistic.bound
    estimates = rng.integers(
        draw(st.sampled_from([2, 5, 200, MAX_ESTIMATE // 64])), size=candidates.shape
    )
    penalties = rng.choice([-MAX_ESTIMATE, -3, 0, 7, MAX_ESTIMATE], count)
    weights = rng.choice([1, draw(up_to(MAX_WEIGHT))], count)
    among = draw(st.lists(st.integers(0, count - 1), min_size=1, max_size=5))
    case.statistic = MarginalScore(MarginalErrors(candidates, estimates, penalties, weights), among)
    return case
