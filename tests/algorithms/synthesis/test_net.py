"""The Net mechanism's error bound."""

from fractions import Fraction
from math import comb, inf, log, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilean.algorithms.synthesis.net import error_bound
from epsilean.core.statistics import NetScore

from support.nets import brute_law, brute_scores

LISTED = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1]])


def chance_of_exceeding(bound, queries, histogram, size, epsilon):
    law = brute_law(queries, histogram, size, epsilon / (2 * size))
    scores = brute_scores(queries, histogram, size)
    return sum(law[table] for table in law if scores[table] > bound * size * sum(histogram))


@pytest.mark.theorem("netRun_error_bound")
@given(
    st.sampled_from(["thresholds", "points", LISTED]),
    st.lists(st.integers(0, 40), min_size=3, max_size=3).filter(any),
    st.integers(1, 12),
    st.fractions(Fraction(1, 2), 100, max_denominator=10),
)
def test_the_error_exceeds_its_bound_at_most_once_in_twenty(queries, histogram, size, epsilon):
    bound = error_bound(NetScore((3,), queries, size), sum(histogram), epsilon)
    assert chance_of_exceeding(bound, queries, histogram, size, epsilon) <= 1 / 20


@pytest.mark.theorem("netRun_error_bound")
def test_half_the_bound_is_exceeded_more_often_than_that():
    bound = error_bound(NetScore((2,), "thresholds", 10), 100, Fraction(100))
    assert chance_of_exceeding(bound / 2, "thresholds", (35, 65), 10, Fraction(100)) > 1 / 20


@pytest.mark.theorem("netRun_error_bound")
@pytest.mark.parametrize(
    ("queries", "cells", "size", "rounding"),
    [
        ("thresholds", 74, 1000, 0),
        ("thresholds", 74, 30, 1 / 60),
        ("points", 74, 30, 1 / 30),
        (LISTED, 3, 30, 3 / 60),
        (np.ones((2, 40), dtype=int), 40, 30, sqrt(log(4) / 60)),
    ],
)
def test_the_bound_is_the_theorems_formula(queries, cells, size, rounding):
    expected = rounding + 2 / (0.5 * 1000) * log(20 * comb(cells + size - 1, size))
    bound = error_bound(NetScore((cells,), queries, size), 1000, Fraction(1, 2))
    assert expected <= bound == pytest.approx(expected)


def test_nothing_is_promised_about_an_empty_table():
    assert error_bound(NetScore((3,), "points", 5), 0, Fraction(1)) == inf
