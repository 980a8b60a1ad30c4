"""The split method is accurate. `benchmarks/kmeans_accuracy.py` measures how accurate."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import KMeans as PlainKMeans
from sklearn.datasets import load_digits, load_wine

from epsilean import KMeans
from epsilean.algorithms.kmeans.clustering import Region
from epsilean.algorithms.kmeans.leaves import Leaves
from epsilean.algorithms.kmeans.measuring import NoisyStep
from epsilean.algorithms.kmeans.merge import weighted_kmeans
from epsilean.algorithms.kmeans.split import split
from epsilean.core.statistics import Clipping

from support.clusters import blobs, cost


def median_cost(rows, k, bounds, epsilon, runs=5, **options):
    budget = {"epsilon": epsilon, "delta": 1e-6}
    models = (KMeans(k, bounds=bounds, insecure_seed=s, **budget, **options) for s in range(runs))
    return np.median([cost(rows, model.fit(rows).cluster_centers_) for model in models])


def best_cost(rows, k):
    return PlainKMeans(k, n_init=10, random_state=0).fit(rows).inertia_


@pytest.mark.parametrize(("width", "k"), [(1, 3), (2, 10), (10, 8), (200, 3)])
def test_blobs_are_found_at_epsilon_one(width, k):
    rows, _ = blobs(5000, width, k, spread=0.07)
    assert median_cost(rows, k, (-1, 1), 1, runs=3) < 1.08 * best_cost(rows, k)


def test_it_beats_noisy_lloyd_on_digits():
    rows = load_digits().data
    ours, baseline = (median_cost(rows, 10, (0, 16), 1, method=m) for m in ("split", "lloyd"))
    assert ours < 1.25 * best_cost(rows, 10) < baseline


@pytest.mark.parametrize("width", [2, 12])
@pytest.mark.parametrize("bounds", [(-10, 10), (-1, 19)])
def test_bounds_ten_times_too_wide_cost_under_a_tenth(width, bounds):
    rows, _ = blobs(5000, width, 6, spread=0.07)
    assert median_cost(rows, 6, bounds, 1) < 1.1 * best_cost(rows, 6)


def test_a_small_far_cluster_in_a_skewed_column_is_found():
    rows = np.random.default_rng(0).normal(0, 0.1, (20_000, 5))
    rows[:, 0] = np.where(np.arange(len(rows)) < 100, 1, -1)
    assert median_cost(rows, 4, (-1, 1), 4) < 1.03 * best_cost(rows, 4)


def test_a_tiny_table_falls_back_towards_the_mean():
    rows = load_wine().data
    rows = (rows - rows.min(axis=0)) / np.ptp(rows, axis=0)
    assert median_cost(rows, 3, (0, 1), 0.5, runs=11) < 1.1 * cost(rows, [rows.mean(axis=0)])


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    k=st.integers(1, 20),
    limits=st.lists(st.sampled_from([0, 1, 8000]), min_size=1, max_size=4),
    size=st.sampled_from([0, 1, 1e4, 1e15]),
    rho=st.sampled_from([Fraction(1, 10**12), Fraction(1), Fraction(10**12)]),
    steps=st.sampled_from([None, 1, 30]),
)
def test_any_answers_give_k_centres_in_the_region_and_spend_the_budget(
    seed, k, limits, size, rho, steps
):
    rng, spent = np.random.default_rng(seed), []

    def measure(centers, radii, share):
        Clipping(centers, radii)  # refuses what a curator would
        spent.append(share)
        sums, counts, spreads = (
            size * rng.normal(size=s) for s in (centers.shape, *[len(radii)] * 2)
        )
        return NoisyStep(sums, counts, spreads, *[float(share) ** -0.5] * 3)

    with np.errstate(divide="raise", invalid="raise", over="raise"):
        found = split(measure, rho, Region(np.array(limits)), k, rng, steps=steps)
    assert found.centers.shape == (k, len(limits))
    assert (np.abs(found.centers) <= limits).all()
    assert min(spent) > 0
    assert 0.9999 * rho < sum(spent) <= rho


def test_a_count_is_steadied_only_as_far_as_noise_explains():
    leaves = Leaves(np.zeros((4, 1)), np.array([10.0, 1, 10_000, 0]), np.ones(4))
    reading = NoisyStep(np.zeros((4, 1)), np.array([-5.0, 500, 7000, 25]), np.zeros(4), 1, 10, 1)
    unlucky, surprising, clear, scout = leaves.steadied(reading).counts
    assert 0 < unlucky < 10
    assert surprising == 480
    assert clear == pytest.approx(7000, abs=1)
    assert scout == 25


def test_merging_follows_the_weights_and_leaves_no_centre_empty():
    rng, points = np.random.default_rng(0), np.array([[0.0], [1], [10], [14]])
    centers, labels = weighted_kmeans(points, np.array([3.0, 1, 1, 1]), 2, rng)
    assert centers[labels].ravel().tolist() == [0.25, 0.25, 12, 12]
    centers, labels = weighted_kmeans(np.zeros((5, 2)), np.ones(5), 3, rng)
    assert (len(centers), labels.tolist()) == (1, [0] * 5)
