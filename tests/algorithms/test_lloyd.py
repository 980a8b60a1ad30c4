"""Noisy Lloyd computes what it says. `tests/model` compares its queries with the proofs'."""

from fractions import Fraction

import numpy as np
import pytest

from epsilean.algorithms.kmeans.clustering import Region
from epsilean.algorithms.kmeans.lloyd import noisy_lloyd
from epsilean.core.accounting import Budget
from epsilean.core.queries import Relation
from epsilean.core.statistics import LATTICE_RADIUS
from epsilean.vault.curator import Curator
from epsilean.vault.engines.memory import MemoryEngine
from epsilean.vault.randomness import ByteSource

from support.clusters import blobs, plain_lloyd
from support.statistic_cases import lattice_points


def run_lloyd(points, k, rho, rounds, seed=0):
    relation, rng = Relation("replace"), np.random.default_rng(seed)
    curator = Curator(MemoryEngine(points), Budget(rho=rho), relation, ByteSource.seeded(seed))
    region = Region(np.full(points.shape[1], LATTICE_RADIUS))
    return noisy_lloyd(curator, region, k, rng, rounds=rounds), [c.query for c in curator.charges]


def cost_between(queries, first, second):
    total = Fraction(0)
    for query in queries:
        ours, theirs = (MemoryEngine(rows).totals([query.statistic])[0] for rows in (first, second))
        total += int(((ours - theirs) ** 2).sum()) / (2 * query.noise.sigma_squared)
    return total


def test_with_little_noise_it_is_lloyd_from_the_random_partition():
    points = np.rint(blobs(600, 2, 2)[0] * 10_000).astype(np.int16)
    found, queries = run_lloyd(points, 2, Fraction(10**12), rounds=3)
    labels = queries[0].statistic.rule.labels(0, len(points))
    first = np.array([points[labels == j].mean(axis=0) for j in range(2)])
    assert np.abs(found.centers - plain_lloyd(points, first, 2)).max() < 0.01
    assert found.sizes.tolist() == [300, 300]


@pytest.mark.theorem("noisyLloyd_centers_sharp")
@pytest.mark.parametrize("seed", range(20))
def test_the_queries_behind_the_centres_cost_at_most_two_thirds(seed):
    first = lattice_points(np.random.default_rng(seed), 8, 2, LATTICE_RADIUS)
    second = np.concatenate([-first[:1], first[1:]])
    _, queries = run_lloyd(first, 1 + seed % 3, Fraction(3), rounds=1 + seed % 4, seed=seed)
    assert cost_between(queries[:-1], first, second) <= 2


@pytest.mark.theorem("noisyLloyd_centers_sharp")
def test_two_thirds_is_reached_by_opposite_rows():
    first = np.array([[LATTICE_RADIUS]], np.int16)
    _, queries = run_lloyd(first, 1, Fraction(3), rounds=1)
    assert cost_between(queries[:-1], first, -first) == 2
