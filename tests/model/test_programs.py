"""Python's noisy Lloyd and FedDP ask what the Lean programs ask, at the cost that is proved."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from epsilean.algorithms.feddp.steps import (
    Averaging,
    Initialization,
    Spend,
    fed_dp_init,
    fed_dp_lloyds,
)
from epsilean.algorithms.kmeans.clustering import Region
from epsilean.algorithms.kmeans.lloyd import noisy_lloyd
from epsilean.core.accounting import Budget
from epsilean.core.queries import Gaussian, Relation
from epsilean.core.statistics import LATTICE_RADIUS, Nearest
from epsilean.vault.curator import Curator
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.randomness import ByteSource

from support.statistic_cases import lattice_points

WIDTH = 3
SUMS, COUNTS = "cluster_sums", "cluster_counts"

fewer_examples = settings(max_examples=settings().max_examples // 4)
seeds = st.integers(0, 2**32)
amounts = st.fractions(Fraction(1, 100), 100, max_denominator=100)


def neighbors_of(rng, relation):
    """Return two lists of clients that differ in one unit, as far as the lattice allows."""
    first, other = (lattice_points(rng, 6, WIDTH, LATTICE_RADIUS) for _ in range(2))
    changed = len(first) if relation.unit == "client" else 1
    instead = -first[:changed] if relation.neighbors == "replace" else first[:0]
    second = np.concatenate([instead, first[changed:]])
    return [first, other], ([second, other] if len(second) else [other])


def open_curator(clients, budget, relation, seed):
    return Curator(ClientEngine(clients), budget, relation, ByteSource.seeded(seed))


def loss_along(curator, first, second):
    """Return the ε and the ρ that the queries of one history really cost between two data sets."""
    epsilon = rho = Fraction(0)
    for query in (charge.query for charge in curator.charges):
        ours, theirs = (ClientEngine(data).totals([query.statistic])[0] for data in (first, second))
        change = (ours - theirs).astype(object)
        if isinstance(query.noise, Gaussian):
            rho += (change**2).sum() / (2 * query.noise.sigma_squared)
        else:
            epsilon += abs(change).sum() / query.noise.scale
    return Budget(epsilon, rho)


def run_lloyd(neighbors, seed, rho, n_clusters, rounds):
    """Return the queries asked, `σ²`, `σ'²`, the charge, and the real cost between neighbours."""
    rng, relation = np.random.default_rng(seed), Relation(neighbors)
    first, second = neighbors_of(rng, relation)
    curator = open_curator(first, Budget(rho=rho), relation, seed)
    noisy_lloyd(curator, Region(np.full(WIDTH, LATTICE_RADIUS)), n_clusters, rng, rounds=rounds)
    queries = [charge.query for charge in curator.charges]
    noises = {(q.statistic.kind, q.noise.sigma_squared / q.statistic.bound**2) for q in queries}
    assert len(noises) == 2
    asked = [(query.statistic.kind, type(query.statistic.rule)) for query in queries]
    charged, real = rho - curator.remaining.rho, loss_along(curator, first, second).rho
    return asked, dict(noises)[SUMS], dict(noises)[COUNTS], charged, real


@pytest.mark.theorem("noisyLloyd_fromMean_isZCDP")
@fewer_examples
@given(seeds, amounts, st.integers(1, 4), st.integers(1, 4))
def test_lloyd_from_the_mean_costs_what_is_proved(seed, rho, n_clusters, t):
    asked, sums_noise, counts_noise, charged, real = run_lloyd("replace", seed, rho, n_clusters, t)
    assert asked == [(SUMS, Nearest), (COUNTS, Nearest)] * t
    assert min(sums_noise, counts_noise) >= 3 * t / rho
    assert real <= 2 * t / sums_noise + t / counts_noise == charged <= rho


@pytest.mark.theorem("noisyLloyd_addRemove_isZCDP", "noisyLloyd_calibrated_isZCDP")
@fewer_examples
@given(seeds, amounts, st.integers(1, 4), st.integers(1, 4))
def test_lloyd_from_public_centres_costs_what_is_proved(seed, rho, n_clusters, t):
    asked, sums_noise, counts_noise, charged, real = run_lloyd(
        "add-remove", seed, rho, n_clusters, t
    )
    assert asked == [(COUNTS, Nearest), (SUMS, Nearest)] * t
    assert min(sums_noise, counts_noise) >= t / rho
    assert real <= t / (2 * sums_noise) + t / (2 * counts_noise) == charged <= rho


@pytest.mark.parametrize(
    "unit",
    [
        pytest.param("row", marks=pytest.mark.theorem("federatedKMeans_row_isZCDP")),
        pytest.param("client", marks=pytest.mark.theorem("federatedKMeans_client_isZCDP")),
    ],
)
@pytest.mark.parametrize(
    ("variant", "pair"),
    [("sums", [SUMS, COUNTS]), ("means", ["local_means", "occupied_clusters"])],
)
@fewer_examples
@given(
    seed=seeds,
    neighbors=st.sampled_from(["add-remove", "replace"]),
    share=amounts,
    repeats=st.integers(1, 2),
    iterations=st.integers(0, 2),
    margin=st.sampled_from([1.0, 0.8]),
)
def test_feddp_finishes_within_the_sum_of_its_shares(
    unit, variant, pair, seed, neighbors, share, repeats, iterations, margin
):
    rng, relation = np.random.default_rng(seed), Relation(neighbors, unit)
    first, second = neighbors_of(rng, relation)
    vectors, counts = Spend(Budget(rho=share), 5000, repeats), Spend(Budget(share), 2, repeats)
    total = (2 + iterations) * repeats * share
    curator = open_curator(first, Budget(total, total), relation, seed)
    averaging = Averaging(variant, vectors, counts)
    server_rows = lattice_points(rng, 2, WIDTH, LATTICE_RADIUS).astype(float)

    rounds = Initialization(vectors, counts, averaging, margin)
    fed_dp_lloyds(curator, fed_dp_init(curator, server_rows, 2, rng, rounds), iterations, averaging)

    steps = ["second_moment", COUNTS, *pair * (1 + iterations)]
    asked = [charge.query.statistic.kind for charge in curator.charges]
    assert asked == np.repeat(steps, repeats).tolist()
    real = loss_along(curator, first, second)
    assert real.epsilon <= total - curator.remaining.epsilon
    assert real.rho <= total - curator.remaining.rho
