"""FedDP-Init and FedDP-Lloyds with explicit bounds and budgets."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn.metrics import pairwise_distances

from epsilean.algorithms.feddp.adaptive import _steadied
from epsilean.algorithms.feddp.steps import (
    Averaging,
    Initialization,
    Spend,
    average_clusters,
    cluster_weighted,
    fed_dp_init,
    fed_dp_lloyds,
    measure_moment,
    rule_in_subspace,
    top_subspace,
    weigh_server_rows,
)
from epsilean.core.accounting import Budget
from epsilean.core.queries import Laplace, Relation
from epsilean.core.statistics import Nearest
from epsilean.evaluation.mixture import gaussian_mixture
from epsilean.vault.curator import Curator
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.randomness import ByteSource

STEPS_PER_UNIT = 2000
AMPLE_RHO, AMPLE_EPSILON = Budget(rho=Fraction(10**8)), Budget(epsilon=Fraction(10**6))


def open_curator(clients, unit):
    engine = ClientEngine([np.rint(rows).astype(np.int16) for rows in clients])
    budget = Budget(Fraction(10**10), Fraction(10**10))
    return Curator(engine, budget, Relation(unit=unit), ByteSource.seeded(0))


@pytest.mark.parametrize("margin", [1.0, 0.8])
@pytest.mark.parametrize("variant", ["sums", "means"])
@pytest.mark.parametrize("unit", ["row", "client"])
def test_three_rounds_and_lloyds_find_the_components(unit, variant, margin):
    mixture = gaussian_mixture(
        n_clients=30, rows_per_client=40, n_components=3, dimension=12, variance=0.01
    )
    curator = open_curator([rows * STEPS_PER_UNIT for rows in mixture.clients], unit)
    radius = 4 * STEPS_PER_UNIT
    rows = 1 if unit == "row" else 40
    averaging = Averaging(variant, Spend(AMPLE_RHO, rows * radius), Spend(AMPLE_EPSILON, rows))
    moment = Spend(AMPLE_RHO, radius if unit == "row" else rows * radius**2)
    rounds = Initialization(moment, Spend(AMPLE_EPSILON, rows), averaging, margin, minimum_weight=5)
    server_rows = mixture.server_rows * STEPS_PER_UNIT
    initial = fed_dp_init(curator, server_rows, 3, np.random.default_rng(0), rounds)
    final = fed_dp_lloyds(curator, initial, 2, averaging)
    for centers in (initial, final):
        assert pairwise_distances(mixture.means, centers / STEPS_PER_UNIT).min(axis=1).max() < 0.04
    pair = {
        "sums": ["cluster_sums", "cluster_counts"],
        "means": ["local_means", "occupied_clusters"],
    }
    kinds = [charge.query.statistic.kind for charge in curator.charges]
    assert kinds == ["second_moment", "cluster_counts", *pair[variant] * 3]
    assert all(isinstance(charge.query.noise, Laplace) for charge in curator.charges[1::2])


@pytest.mark.theorem("secondMoment_sensitivity")
def test_the_second_moments_noise_is_set_by_the_square_of_the_radius():
    curator = open_curator([np.ones((1, 2))], "row")
    measure_moment(curator, np.zeros(2), Spend(Budget(rho=Fraction(1, 2)), 11))
    query = curator.charges[0].query
    assert query.noise.sigma_squared == query.statistic.bound**4


def test_lloyds_clips_every_row():
    averaging = Averaging("sums", Spend(AMPLE_RHO, 11), Spend(AMPLE_EPSILON))
    curator = open_curator([np.array([[1000, 0]])], "row")
    centers = fed_dp_lloyds(curator, np.zeros((1, 2)), 1, averaging)
    assert centers[0] == pytest.approx([11, 0], abs=0.01)


def test_a_clients_histogram_is_scaled_down_whole_and_repeats_add_up():
    curator = open_curator([np.array([[-90], [100], [110], [120]])], "client")
    spend = Spend(AMPLE_EPSILON, 1, repeats=2)
    weights = weigh_server_rows(curator, np.eye(1), np.array([[-100.0], [100.0]]), spend)
    assert weights == pytest.approx([0.5, 1.5], abs=1e-4)
    assert len(curator.charges) == 2


def test_the_margin_skips_a_row_between_two_centres():
    curator = open_curator([np.array([[-1000, 300], [-100, 900], [1000, 0]])], "row")
    averaging = Averaging("sums", Spend(AMPLE_RHO, 2000), Spend(AMPLE_EPSILON))
    for margin, expected in ((1.0, [-550, 600]), (0.5, [-1000, 300])):
        rule = rule_in_subspace(np.eye(2)[:1], np.array([[-1000.0], [1000.0]]), margin)
        centers = average_clusters(curator, rule, 2, averaging)
        assert centers[0] == pytest.approx(expected, abs=1)


def test_an_empty_clusters_centre_stays_near_the_origin():
    averaging = Averaging("sums", Spend(AMPLE_RHO, 100), Spend(AMPLE_EPSILON))
    rule = Nearest(np.zeros((2, 2), int))
    curator = open_curator([np.empty((0, 2))], "row")
    assert np.abs(average_clusters(curator, rule, 2, averaging)).max() < 1


@pytest.mark.parametrize("minimum_weight", [0, 5, 100])
def test_too_few_heavy_server_rows_still_give_every_centre(minimum_weight):
    points, weights = np.array([[0.0], [1.0], [1.0]]), np.array([-2.0, 9.0, 3.0])
    generator = np.random.default_rng(0)
    centers = cluster_weighted(points, weights, 3, generator, minimum_weight)
    assert centers.tolist() == [[1], [0], [1]]


def test_light_server_rows_are_dropped():
    points, weights = np.array([[0.0], [2.0], [900.0]]), np.array([6.0, 6.0, 4.0])
    centers = cluster_weighted(points, weights, 1, np.random.default_rng(0), minimum=5)
    assert centers.tolist() == [[1]]


def test_the_servers_moment_sharpens_a_noisy_subspace_and_leaves_an_exact_one_alone():
    rng, spreads = np.random.default_rng(0), np.repeat([1.6, 1], [5, 95])
    exact, server_rows = np.diag(spreads**2), rng.normal(0, spreads, (300, 100))
    noisy = exact + rng.normal(0, 0.18, exact.shape)

    def overlap(moment):
        return (top_subspace(moment, 5)[:, :5] ** 2).sum() / 5

    assert overlap(noisy) < 0.5 < 0.7 < overlap(_steadied(noisy, server_rows))
    assert np.array_equal(_steadied(exact, server_rows), exact)
