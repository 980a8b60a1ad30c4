"""The split method is accurate. `benchmarks/kmeans_accuracy.py` measures how accurate."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard
from sklearn.cluster import KMeans as PlainKMeans
from sklearn.datasets import load_digits, load_wine

from epsilean import KMeans
from epsilean.algorithms.kmeans.clustering import Region
from epsilean.algorithms.kmeans.leaves import Leaves
from epsilean.algorithms.kmeans.measuring import NoisyStep, measure_rows
from epsilean.algorithms.kmeans.merge import weighted_kmeans
from epsilean.algorithms.kmeans.shape import Covariance
from epsilean.algorithms.kmeans.split import Splitter, split
from epsilean.core.accounting import Budget
from epsilean.core.queries import Relation
from epsilean.vault.curator import Curator
from epsilean.vault.engines.chunks import ChunkEngine
from epsilean.vault.randomness import ByteSource

from support.clusters import blobs, cost, distances


def median_cost(rows, k, bounds, epsilon, runs=5, **options):
    budget = {"epsilon": epsilon, "delta": 1e-6}
    models = (KMeans(k, bounds=bounds, insecure_seed=s, **budget, **options) for s in range(runs))
    return np.median([cost(rows, model.fit(rows).cluster_centers_) for model in models])


def best_cost(rows, k):
    return PlainKMeans(k, n_init=10, random_state=0).fit(rows).inertia_


@pytest.mark.slow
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


@pytest.mark.slow
def test_small_clusters_beside_large_ones_are_found():
    found = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        centers = rng.permutation(hadamard(8)) * 0.3
        rows = centers.repeat([100] * 2 + [2000] * 6, axis=0) + rng.normal(0, 0.1, (12_200, 8))
        model = KMeans(8, bounds=(-1, 1), epsilon=1, delta=1e-6, insecure_seed=seed).fit(rows)
        found += list(distances(centers[:2], model.cluster_centers_).min(axis=1) < 0.28**2)
    assert sum(found) >= 17


@pytest.mark.slow
def test_few_directions_among_many_columns_are_learnt(monkeypatch):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(8000, 3)) @ rng.normal(0, 0.15, (3, 64))).clip(-1, 1)
    sketched = median_cost(rows, 8, (-1, 1), 0.1)
    monkeypatch.setattr(Splitter, "sketch", lambda self, root, k: root)
    assert sketched < 0.9 * median_cost(rows, 8, (-1, 1), 0.1)


@pytest.mark.parametrize(("ones", "rho"), [(1000, 0.024), (200, 1e4)])
def test_a_rare_value_keeps_its_share_of_a_centre(ones, rho):
    rows = (np.arange(10_000) < ones)[:, None].astype(float)
    model = KMeans(1, bounds=(0, 1), rho=rho, insecure_seed=0).fit(rows)
    assert model.cluster_centers_.item() == pytest.approx(rows.mean(), rel=0.05)


@pytest.mark.parametrize(("k", "high"), [(1, 1), (1, 100), (2, 10)])
def test_a_value_of_one_row_in_fifty_is_not_clipped_away(k, high):
    rows = np.zeros((60_000, 2))
    rows[:1200, 0], rows[:, 1] = 1, 10 * (np.arange(len(rows)) % k)
    model = KMeans(k, bounds=(0, high), epsilon=1, delta=1e-6, insecure_seed=0).fit(rows)
    assert model.cluster_centers_[:, 0] == pytest.approx(0.02, rel=0.25)


def test_noise_in_a_second_moment_is_not_taken_for_variance():
    variances = np.r_[np.full(98, 30.0), 400, 800]
    noisy = np.diag(variances) + np.random.default_rng(0).normal(0, 5, (100, 100))
    learnt = Covariance.from_moment(noisy, 5, np.sqrt(variances.sum())).variances
    assert learnt[-2:] == pytest.approx([400, 800], rel=0.05)
    assert learnt[:-2].std() < np.linalg.eigvalsh((noisy + noisy.T) / 2)[:-2].std() / 3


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

    def measure(clipping, share):
        spent.append(share)
        count = len(clipping.radii)
        sums, counts, spreads = (
            size * rng.normal(size=s) for s in ((count, clipping.clipped_width), count, count)
        )
        return NoisyStep(sums, counts, spreads, *[float(share) ** -0.5] * 3)

    with np.errstate(divide="raise", invalid="raise", over="raise"):
        found = split(measure, rho, Region(np.array(limits)), k, rng, steps=steps)
    assert found.centers.shape == (k, len(limits))
    assert (np.abs(found.centers) <= limits).all()
    assert min(spent) > 0
    assert 0.9999 * rho < sum(spent) <= rho


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    k=st.integers(1, 12),
    count=st.sampled_from([0, 1, 40]),
    distinct=st.sampled_from([1, 2, 40]),
    limits=st.lists(st.sampled_from([0, 1, 4000]), min_size=10, max_size=12),
    rho=st.sampled_from([Fraction(1, 10**6), Fraction(10), Fraction(10**12)]),
)
def test_a_sketch_and_scouts_cope_with_degenerate_rows(seed, k, count, distinct, limits, rho):
    rng, limits = np.random.default_rng(seed), np.array(limits)
    rows = rng.integers(-limits, limits + 1, (distinct, len(limits)), np.int16)
    engine = ChunkEngine([rows[rng.integers(distinct, size=count)]])
    gate = Curator(engine, Budget(rho=rho), Relation(), ByteSource.seeded(seed))
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        found = split(measure_rows(gate), rho, Region(limits), k, rng, rows=gate)
    assert found.centers.shape == (k, len(limits))
    assert (np.abs(found.centers) <= limits).all()
    assert gate.remaining.rho < rho / 1000


def test_a_count_is_steadied_only_as_far_as_noise_explains():
    leaves = Leaves(np.zeros((3, 1)), np.array([10.0, 1, 10_000]), np.ones(3))
    reading = NoisyStep(np.zeros((3, 1)), np.array([-5.0, 500, 7000]), np.zeros(3), 1, 10, 1)
    unlucky, surprising, clear = leaves.steadied(reading).counts
    assert 0 < unlucky < 10
    assert surprising == 480
    assert clear == pytest.approx(7000, abs=1)


def test_merging_follows_the_weights_and_leaves_no_centre_empty():
    rng, points = np.random.default_rng(0), np.array([[0.0], [1], [10], [14]])
    centers, labels = weighted_kmeans(points, np.array([3.0, 1, 1, 1]), 2, rng)
    assert centers[labels].ravel().tolist() == [0.25, 0.25, 12, 12]
    centers, labels = weighted_kmeans(np.zeros((5, 2)), np.ones(5), 3, rng)
    assert (len(centers), labels.tolist()) == (1, [0] * 5)
