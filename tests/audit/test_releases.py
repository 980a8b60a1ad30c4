"""On generated neighbours and parameters, our releases leak no more than their theorems allow.

Each audit has a false-alarm rate of 1e-9, and none is repeated to shrink a failure.
"""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from epsilean.audit import lower_bound, neighboring_tables
from epsilean.audit.report import mechanisms
from epsilean.audit.report.mechanisms import plan_for
from epsilean.core.lattice import Lattice
from epsilean.core.statistics import LATTICE_RADIUS, NetScore

from support.mutation import (
    HALVED_GAUSSIAN_NOISE,
    HALVED_LAPLACE_NOISE,
    NO_CLIPPING,
    Edit,
    mutated,
)

CONFIDENCE = 1 - 1e-9

# A worst case of each test's arguments. Every mutant is caught on these, whatever is generated.
FAR_ROW = ("add-remove", (np.empty((0, 1), int), np.array([[8_000]]))), 0.3, 1_000
ONE_ROW = 0, 1, 1.0
OPPOSITE_ROWS = ("replace", tuple(np.array([[v]] + 5 * [[0.0]]) for v in (-9, 9))), 0.6, 1, 1, 3_000
OPPOSITE_CELLS = (np.array([[0]]), np.array([[1]])), "points", 1, 1.5


def audits(count):
    return settings(
        max_examples=count * settings().max_examples // 60,
        phases=[Phase.explicit, Phase.generate],
        report_multiple_bugs=False,
    )


@st.composite
def neighbors(draw, **how):
    relation = draw(st.sampled_from(["add-remove", "replace"]))
    columns = how.pop("columns", None) or draw(st.integers(1, 2))
    return relation, draw(neighboring_tables(neighbors=relation, columns=columns, **how))


@pytest.mark.theorem("curator_isZCDP", "clusterSums_sensitivity", "clusterSpreads_sensitivity")
@audits(12)
@example(*FAR_ROW)
@given(
    case=neighbors(bounds=(-8_000, 8_000), integer=True),
    rho=st.floats(0.05, 1),
    radius=st.integers(500, 8_000),
)
def test_a_clusters_noisy_statistics_stay_within_rho(case, rho, radius):
    relation, pair = case
    mechanism = mechanisms.reading(plan_for(rho=rho, neighbors=relation), radius)
    assert lower_bound(mechanism, *pair, 5_000, CONFIDENCE).rho_lower <= rho


@pytest.mark.theorem("curator_isPureDP", "discreteLaplace_isPureDP", "isPureDP_group")
@audits(12)
@example(*ONE_ROW)
@given(rows=st.integers(0, 5), group=st.integers(1, 3), epsilon=st.floats(0.2, 3))
def test_a_marginal_with_laplace_noise_stays_within_epsilon(rows, group, epsilon):
    mechanism = mechanisms.count(plan_for(epsilon=epsilon, rows_per_person=group))
    assert lower_bound(mechanism, rows, rows + group, 20_000, CONFIDENCE).epsilon_lower <= epsilon


@pytest.mark.theorem("noisyLloyd_fromMean_isZCDP", "noisyLloyd_addRemove_isZCDP")
@pytest.mark.theorem("noisyLloyd_calibrated_isZCDP")
@audits(3)
@example(*OPPOSITE_ROWS)
@given(
    case=neighbors(bounds=(-9, 9), missing=False, min_rows=1),
    rho=st.floats(0.2, 2),
    n_clusters=st.integers(1, 3),
    rounds=st.integers(1, 2),
    samples=st.just(1_200),
)
def test_noisy_lloyd_stays_within_its_bound(case, rho, n_clusters, rounds, samples):
    relation, pair = case
    # Under replace-one, the centres alone have a sharper bound.
    replacing = relation == "replace"
    plan = plan_for(rho=rho, neighbors=relation)
    mechanism = mechanisms.lloyd(plan, n_clusters, rounds, sizes=not replacing)
    found = lower_bound(mechanism, *pair, samples, CONFIDENCE)
    assert found.rho_lower <= (2 * rho / 3 if replacing else rho)


@pytest.mark.theorem("property_3_3", "netRun_isPureDP", "netHistogram_isPureDP")
@audits(2)
@example(*OPPOSITE_CELLS)
@given(
    pair=neighboring_tables(bounds=(0, 1), integer=True, neighbors="replace"),
    queries=st.sampled_from(["points", "thresholds"]),
    size=st.integers(1, 4),
    epsilon=st.floats(0.5, 3),
)
def test_the_net_mechanism_stays_within_epsilon(pair, queries, size, epsilon):
    plan = plan_for("selection", epsilon=epsilon)
    mechanism = mechanisms.net(plan, NetScore((2,), queries, size))
    assert lower_bound(mechanism, *pair, 700, CONFIDENCE).epsilon_lower <= epsilon


@contextmanager
def no_clipping_at_all():
    """Rows are clipped twice: onto the lattice, and in each query. Both are removed here.

    The kernels refuse a row more than two radii from its origin, so rows stop just short of that.
    """

    def encode(lattice, rows):
        points, most = rows * lattice.steps, 2 * LATTICE_RADIUS - 1
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        return (points * most / np.maximum(lengths, most)).astype(np.int16)

    with mutated(NO_CLIPPING), patch.object(Lattice, "encode", encode):
        yield


QUADRUPLED_RATE = Edit("vault.curator.Curator.select", "selection.rate", "4 * selection.rate")


READING = test_a_clusters_noisy_statistics_stay_within_rho, FAR_ROW
MARGINAL = test_a_marginal_with_laplace_noise_stays_within_epsilon, ONE_ROW
LLOYD = test_noisy_lloyd_stays_within_its_bound, OPPOSITE_ROWS
NET = test_the_net_mechanism_stays_within_epsilon, OPPOSITE_CELLS


@pytest.mark.parametrize(
    ("fault", "test", "arguments"),
    [
        pytest.param(lambda: mutated(HALVED_GAUSSIAN_NOISE), *READING, id="halved noise"),
        pytest.param(lambda: mutated(NO_CLIPPING), *READING, id="no clipping"),
        pytest.param(lambda: mutated(HALVED_LAPLACE_NOISE), *MARGINAL, id="halved scale"),
        pytest.param(lambda: mutated(HALVED_GAUSSIAN_NOISE), *LLOYD, id="halved Lloyd"),
        pytest.param(no_clipping_at_all, *LLOYD, id="unclipped Lloyd"),
        pytest.param(lambda: mutated(QUADRUPLED_RATE), *NET, id="net"),
    ],
)
def test_the_tests_above_fail_with_too_little_noise_or_no_clipping(fault, test, arguments):
    with fault(), pytest.raises(AssertionError, match="_lower"):
        test.hypothesis.inner_test(*arguments)
