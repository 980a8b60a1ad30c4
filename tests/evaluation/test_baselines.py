import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from epsilean.evaluation.baselines import (
    k_fed,
    pooled_kmeans,
    server_kmeans_plusplus,
    server_lloyds,
    sphere_packing,
)
from epsilean.evaluation.mixture import gaussian_mixture

MIXTURE = gaussian_mixture(
    n_clients=6, rows_per_client=60, n_components=4, dimension=12, variance=0.001
)


def generator():
    return np.random.default_rng(0)


def farthest_component(centers):
    return cdist(MIXTURE.means, centers).min(axis=1).max()


def test_kmeans_plusplus_returns_distinct_server_rows():
    centers = server_kmeans_plusplus(MIXTURE.server_rows, 4, generator())
    assert cdist(centers, MIXTURE.server_rows).min(axis=1).max() == 0
    assert pdist(centers).min() > 0


def test_server_lloyds_finds_the_components_of_typical_rows():
    assert farthest_component(server_lloyds(MIXTURE.server_rows[:80], 4, generator())) < 0.05


def test_sphere_packing_stays_in_the_cube_and_beats_the_spacing_of_random_points():
    rows = np.array([[3.0, 0], [0, -1]])
    centers = sphere_packing(rows, 6, generator())
    assert np.abs(centers).max() <= 3
    random_spacings = [pdist(p).min() for p in generator().uniform(-3, 3, (100, 6, 2))]
    assert pdist(centers).min() > max(random_spacings)


def test_k_fed_sends_local_means_and_not_raw_rows_of_continuous_data():
    centers = k_fed(MIXTURE.clients[:1], 4, generator(), local_clusters=4)
    rows, labels = MIXTURE.clients[0], MIXTURE.labels[0]
    local_means = [rows[labels == component].mean(axis=0) for component in range(4)]
    assert cdist(local_means, centers).min(axis=1).max() < 1e-5


def test_k_fed_finds_components_that_no_client_holds_together():
    pairs = zip(MIXTURE.clients, MIXTURE.labels, strict=True)
    clients = [rows[labels % 2 == index % 2] for index, (rows, labels) in enumerate(pairs)]
    assert farthest_component(k_fed(clients, 4, generator(), local_clusters=2)) < 0.05


def test_pooled_kmeans_finds_the_components():
    assert farthest_component(pooled_kmeans(MIXTURE.clients, 4, generator())) < 0.02


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [np.ones((1, 2)), np.zeros((9, 2)), np.eye(2).repeat(5, axis=0)])
@pytest.mark.parametrize("n_clusters", [1, 5])
def test_every_baseline_gives_k_centres_from_too_few_distinct_rows(rows, n_clusters):
    found = [
        method(rows, n_clusters, generator())
        for method in (server_kmeans_plusplus, server_lloyds, sphere_packing)
    ]
    found += [
        k_fed([rows, rows[:0]], n_clusters, generator(), local_clusters=n_clusters),
        pooled_kmeans([rows, rows[:0]], n_clusters, generator()),
    ]
    assert all(c.shape == (n_clusters, 2) and np.isfinite(c).all() for c in found)
