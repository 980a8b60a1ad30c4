"""Noisy Lloyd computes what it says. `tests/model` compares its queries with the proofs'."""

from fractions import Fraction

import numpy as np
import pytest

from epsilean import KMeans
from epsilean.algorithms.kmeans.clustering import Region
from epsilean.algorithms.kmeans.lloyd import noisy_lloyd
from epsilean.core.accounting import Budget
from epsilean.core.queries import Relation
from epsilean.core.statistics import LATTICE_RADIUS
from epsilean.vault.curator import Curator
from epsilean.vault.engines.chunks import ChunkEngine
from epsilean.vault.randomness import ByteSource

from support.clusters import blobs, plain_lloyd
from support.statistic_cases import lattice_points


def run_lloyd(points, k, rho, rounds, seed=0):
    relation, rng = Relation("replace"), np.random.default_rng(seed)
    curator = Curator(ChunkEngine([points]), Budget(rho=rho), relation, ByteSource.seeded(seed))
    region = Region(np.full(points.shape[1], LATTICE_RADIUS))
    return noisy_lloyd(curator, region, k, rng, rounds=rounds), [c.query for c in curator.charges]


def cost_between(queries, first, second):
    total = Fraction(0)
    for query in queries:
        ours, theirs = (
            ChunkEngine([rows]).totals([query.statistic])[0] for rows in (first, second)
        )
        total += int(((ours - theirs) ** 2).sum()) / (2 * query.noise.sigma_squared)
    return total


@pytest.mark.slow
def test_with_little_noise_it_is_lloyd_from_centres_about_the_mean():
    points = np.rint(blobs(600, 2, 2)[0] * 10_000).astype(np.int16)
    found, queries = run_lloyd(points, 2, Fraction(10**12), rounds=3)
    first = queries[1].statistic.rule.centers
    assert np.abs(first - points.mean(axis=0)).max() < LATTICE_RADIUS / 20
    assert np.abs(found.centers - plain_lloyd(points, first, 2)).max() < 0.01
    assert found.sizes.tolist() == [300, 300]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["lloyd", "split"])
@pytest.mark.parametrize("neighbors", ["replace", "add-remove"])
def test_under_one_seed_a_sorted_table_gives_the_same_release(method, neighbors):
    rows, _ = blobs(300)
    terms = {"bounds": (-1, 1), "rho": 1, "neighbors": neighbors, "insecure_seed": 0}
    ours, theirs = (
        KMeans(4, method=method, **terms).fit(table) for table in (rows, rows[rows[:, 0].argsort()])
    )
    assert np.array_equal(ours.cluster_centers_, theirs.cluster_centers_)
    assert np.array_equal(ours.cluster_sizes_, theirs.cluster_sizes_)


@pytest.mark.theorem("noisyLloyd_fromMean_isZCDP")
@pytest.mark.parametrize("seed", range(20))
def test_the_queries_behind_the_centres_cost_at_most_two_thirds(seed):
    first = lattice_points(np.random.default_rng(seed), 8, 2, LATTICE_RADIUS)
    second = np.concatenate([-first[:1], first[1:]])
    _, queries = run_lloyd(first, 1 + seed % 3, Fraction(3), rounds=1 + seed % 4, seed=seed)
    assert cost_between(queries[:-1], first, second) <= 2


@pytest.mark.theorem("noisyLloyd_fromMean_isZCDP")
def test_two_thirds_is_reached_by_opposite_rows():
    first = np.array([[LATTICE_RADIUS]], np.int16)
    _, queries = run_lloyd(first, 1, Fraction(3), rounds=1)
    assert cost_between(queries[:-1], first, -first) == 2
