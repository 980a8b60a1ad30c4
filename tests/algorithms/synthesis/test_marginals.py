"""Measuring marginals, fitting a table to them and rounding it."""

from fractions import Fraction
from itertools import combinations
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from epsilean.algorithms.synthesis.contingency import Margins
from epsilean.algorithms.synthesis.marginals import error_bar, fit
from epsilean.algorithms.synthesis.rounding import round_to_rows
from epsilean.core.queries import Gaussian, Laplace, Query
from epsilean.core.statistics import MarginalCounts
from epsilean.vault.totals.rows import block_totals

from support.laws import SUPPORT, gaussian_law, laplace_law

ONE_COUNT = MarginalCounts((1,), ((0,),))


@st.composite
def statistics(draw):
    domain = draw(st.lists(st.integers(1, 4), min_size=1, max_size=4))
    table = st.sets(st.integers(0, len(domain) - 1), min_size=1).map(sorted)
    return MarginalCounts(domain, draw(st.lists(table, min_size=1, max_size=4)))


def pairs(domain):
    return MarginalCounts(domain, tuple(combinations(range(len(domain)), 2)))


def matrix_of(statistic):
    rows = np.array(list(np.ndindex(*statistic.domain)))
    return np.transpose([block_totals([statistic], row[None])[0] for row in rows])


@given(statistics())
def test_margins_are_the_linear_map_that_the_curator_measures(statistic):
    margins, matrix, generator = Margins(statistic), matrix_of(statistic), np.random.default_rng(0)
    table, joined = generator.random(matrix.shape[1]), generator.random(len(matrix))
    assert margins.of(table) == pytest.approx(matrix @ table)
    assert margins.spread(joined) == pytest.approx(joined @ matrix)
    entries = margins.entries(np.arange(matrix.shape[1]))
    assert entries.tolist() == [np.flatnonzero(column).tolist() for column in matrix.T]


@pytest.mark.parametrize("noise", [0, 0.01, 1])
@pytest.mark.parametrize("statistic", [pairs((3, 4, 2, 2)), pairs((3, 5))])
def test_the_fit_is_the_least_squares_distribution(statistic, noise):
    matrix, generator = matrix_of(statistic), np.random.default_rng(1)
    target = matrix @ generator.dirichlet(np.full(matrix.shape[1], 0.2))
    target += generator.normal(0, noise, len(target))
    heavy = 1e5  # The weight of the row that makes the shares add up to one.
    best, _ = nnls(np.vstack([matrix, np.full(matrix.shape[1], heavy)]), np.append(target, heavy))
    shares = fit(Margins(statistic), target)
    assert shares.min() >= 0
    assert shares.sum() == pytest.approx(1)
    assert matrix @ shares == pytest.approx(matrix @ best, abs=2e-4)


def test_columns_that_were_measured_apart_come_out_independent():
    first, second = np.array([0.7, 0.2, 0.1]), np.array([0.4, 0.6])
    shares = fit(Margins(MarginalCounts((3, 2), ((0,), (1,)))), np.append(first, second))
    assert shares == pytest.approx(np.outer(first, second).ravel(), abs=1e-6)


@given(statistics(), st.integers(1, 500), st.integers(0, 100))
def test_rounding_gives_exactly_the_rows_asked_for_in_possible_cells(statistic, size, seed):
    generator = np.random.default_rng(seed)
    shares = generator.integers(0, 3, prod(statistic.domain)).astype(float)
    shares[generator.integers(len(shares))] += 1
    histogram = round_to_rows(Margins(statistic), shares, size, generator)
    assert histogram.sum() == size
    assert histogram.min() >= 0
    assert not histogram[shares == 0].any()


def test_rounding_a_sparse_table_keeps_its_marginals_far_better_than_sampling():
    margins, generator = Margins(pairs((6,) * 6)), np.random.default_rng(2)
    shares = generator.dirichlet(np.ones(6**6))
    rounded = round_to_rows(margins, shares, 5000, generator)
    sampled = generator.multinomial(5000, shares)
    error, usual = (abs(margins.of(h - 5000 * shares)).max() for h in (rounded, sampled))
    assert error < usual / 5


def tail(log_law, bar):
    return np.exp(log_law)[abs(SUPPORT) >= bar].sum()


@pytest.mark.theorem("discreteLaplace_tail")
@pytest.mark.parametrize("scale", [Fraction(1, 10**9), Fraction(1), Fraction(15, 2)])
@pytest.mark.parametrize("failure", [Fraction(1, 10), Fraction(1, 20), Fraction(1, 10**5)])
def test_a_laplace_error_bar_is_the_least_one_that_holds(scale, failure):
    bar, law = error_bar(Query(ONE_COUNT, Laplace(scale)), failure), laplace_law(scale, 0)
    assert tail(law, bar) <= failure < tail(law, bar - 1)


@pytest.mark.theorem("discreteGaussian_tail")
@pytest.mark.parametrize("sigma_squared", [Fraction(1, 100), Fraction(308)])
def test_a_gaussian_error_bar_holds_and_half_of_it_does_not(sigma_squared):
    bar, law = error_bar(Query(ONE_COUNT, Gaussian(sigma_squared))), gaussian_law(sigma_squared, 0)
    assert tail(law, bar) <= 1 / 20 < tail(law, bar // 2)
