"""The kernels at sizes that the comparison with Lean does not reach: wide, long and many."""

import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from epsilean.core.statistics import (
    LATTICE_RADIUS,
    MISSING,
    Clipping,
    ClusterCounts,
    ClusterSpreads,
    ClusterSums,
    Nearest,
    SecondMoment,
    WithinMargin,
)
from epsilean.vault.totals import plain
from epsilean.vault.totals.fast import moment
from epsilean.vault.totals.fast.residuals import residual_totals
from epsilean.vault.totals.rows import assign, block_totals, clip

from support.statistic_cases import lattice_points

SHAPES = [(1, 1), (1, 20), (2, 15), (15, 16), (16, 17), (17, 33), (33, 100), (1025, 3), (5001, 2)]


def norms_of(vectors):
    return np.ceil(np.sqrt((vectors**2).sum(axis=1))).astype(np.int64)


def by_definition(rows, centers, radii, bound, marks):
    rows, missing = rows.astype(np.int64), rows == MISSING
    labels = np.argmin([((rows - c) ** 2).sum(axis=1, where=~missing) for c in centers], axis=0)
    residuals, radius = np.where(missing, 0, rows - centers[labels]), radii[labels]
    vectors = residuals if marks is None else np.hstack([residuals, marks[labels] * missing])
    products = vectors * (bound * 2**16 // np.maximum(radius, norms_of(vectors)))[:, None]
    clipped = np.sign(products) * (np.abs(products) // 2**16)
    members = (labels == np.arange(len(centers))[:, None]).astype(np.int64)
    spreads = np.minimum(norms_of(residuals), 2 * radius) * bound // radius - bound
    return [members @ clipped, members.sum(axis=1), members @ spreads], clipped


def step(centers, radii, bound=LATTICE_RADIUS, marks=None):
    rule, clipping = Nearest(centers), Clipping(centers, radii, bound, marks)
    return [ClusterSums(rule, clipping), ClusterCounts(rule), ClusterSpreads(rule, clipping)]


def with_gaps(rows, rng, share):
    """Take a share of the rows, and blank from none to all of the values of each."""
    rates = rng.choice([0.01, 0.5, 1], (len(rows), 1)) * (rng.random((len(rows), 1)) < share)
    return np.where(rng.random(rows.shape) < rates, MISSING, rows).astype(np.int16)


@pytest.mark.theorem(
    "clusterSums_sensitivity", "clusterCounts_sensitivity", "clusterSpreads_sensitivity"
)
@pytest.mark.parametrize(("width", "k"), SHAPES)
@pytest.mark.parametrize("reach", [3, LATTICE_RADIUS])
@pytest.mark.parametrize(("share", "marked"), [(0, False), (0.5, False), (0.02, True), (1, True)])
def test_the_kernels_compute_the_definitions(width, k, reach, share, marked):
    rng = np.random.default_rng(width)
    for count in (0, 1, 6, 60_000 // (width + 60)):
        rows, centers = (lattice_points(rng, n, width, reach) for n in (count, k))
        radii, bound = rng.integers(1, 3 * reach, k), int(rng.choice([7, LATTICE_RADIUS]))
        rows = with_gaps(rows, rng, share)
        marks = lattice_points(rng, k, width, reach).astype(np.int64) if marked else None
        statistics = step(centers, radii, bound, marks)
        expected, clipped = by_definition(rows, centers, radii, bound, marks)
        assert all(map(np.array_equal, block_totals(statistics, rows), expected))
        labels = plain.nearest_labels(statistics[0].rule, rows)
        sums, spreads = plain.residual_totals(statistics[0].clipping, rows, labels, labels, k)
        assert all(map(np.array_equal, [sums, plain.count_labels(labels, k), spreads], expected))
        assert np.array_equal(assign(statistics[0].rule, rows), labels)
        assert np.array_equal(clip(statistics[0].clipping, rows, labels), clipped)


@pytest.mark.parametrize(("width", "k"), SHAPES)
@pytest.mark.parametrize(("reach", "share"), [(9000, 0), (9001, 0), (9000, 0.01), (6000, 0.5)])
def test_the_kernels_compute_the_definitions_about_zero(width, k, reach, share):
    rng = np.random.default_rng(width)
    rows, centers, marks = (lattice_points(rng, n, width, reach) for n in (300, k, k))
    rule, rows = Nearest(centers), with_gaps(rows, rng, share)
    clipping, labels = Clipping(0 * centers, [9000] * k, 9000, marks), assign(rule, rows)
    (sums,) = block_totals([ClusterSums(rule, clipping)], rows)
    assert np.array_equal(sums, plain.residual_totals(clipping, rows, labels, labels, k)[0])


@pytest.mark.theorem("secondMoment_sensitivity")
@pytest.mark.parametrize("width", [1, 15, 16, 33, 100])
@pytest.mark.parametrize("bound", [1, moment.MAX_BOUND, moment.MAX_BOUND + 1])
def test_the_kernels_compute_the_definitions_of_a_moment(width, bound):
    rng = np.random.default_rng(width)
    for count, radius in ((0, 1), (1, 9000), (256, 1), (601, 20_000)):
        rows, origin = (lattice_points(rng, n, width, LATTICE_RADIUS) for n in (count, 1))
        rows, clipping = with_gaps(rows, rng, 0.3), Clipping(origin, [radius], bound)
        (total,) = block_totals([SecondMoment(clipping)], rows)
        assert np.array_equal(total, plain.second_moment(clipping, rows))


@pytest.mark.slow
def test_the_kernels_are_as_exact_without_wide_vectors(tmp_path):
    portable = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    tests = [__file__, "-k", "compute_the_definitions"]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    result = subprocess.run(command, env=portable, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("origin", [0, -LATTICE_RADIUS])
def test_totals_past_32_bits_are_exact(origin):
    count = 300_000
    rows = np.full((count, 1), LATTICE_RADIUS, np.int16)
    statistics = step([[origin]], [1])
    sums, counts, spreads, moment = block_totals(
        [*statistics, SecondMoment(statistics[0].clipping)], rows
    )
    assert sums.item() == spreads.item() == count * LATTICE_RADIUS > 2**32
    assert (counts.item(), moment.item()) == (count, count * LATTICE_RADIUS**2)


def test_rows_can_be_added_to_other_lines_than_their_clusters():
    rng = np.random.default_rng(0)
    rows, centers, marks = (lattice_points(rng, n, 5, 9000) for n in (999, 3, 3))
    rows, clipping = with_gaps(rows, rng, 0.3), Clipping(centers, [9, 900, 9000], marks=marks)
    rows.flags.writeable = False
    given = (clipping, rows, *(rng.integers(most, size=999, dtype="i4") for most in (3, 40)), 40)
    assert all(map(np.array_equal, residual_totals(*given), plain.residual_totals(*given)))


def test_a_margin_takes_a_missing_coordinate_as_zero():
    rule = WithinMargin([[9000, 9000]], [[-5000], [1000]], Fraction(1))
    assert assign(rule, np.array([[MISSING, 900], [-9000, MISSING]])).tolist() == [1, 0]


def test_a_margin_with_long_terms_is_compared_exactly():
    rows, projection = np.array([[1000]]), [[LATTICE_RADIUS]]
    for nudge, label in ((0, 0), (-1, -1)):
        margin = Fraction(10**30 + nudge, 9 * 10**30)
        assert assign(WithinMargin(projection, [[0], [4000]], margin), rows) == [label]


@pytest.mark.parametrize(
    "rows", [np.full((1, 64), 2**15 - 1, np.int16), np.full((1, 64), 2**16, np.int64)]
)
def test_a_row_that_could_wrap_around_is_refused(rows):
    with pytest.raises(ValueError, match="outside"):
        block_totals(step(np.zeros((1, 64), int), [100]), rows)


def test_rows_of_another_width_are_refused():
    with pytest.raises(ValueError, match="features"):
        block_totals(step([[0, 0], [1, 1]], [5, 5]), np.zeros((4, 3), np.int16))
