from fractions import Fraction

import pytest
from clipped_sum import release, total
from hypothesis import given
from hypothesis import strategies as st

from epsilean.audit import assert_private, neighboring_tables


@pytest.mark.theorem("ClippedSum.total_sensitivity")
@given(st.lists(st.integers()), st.integers(), st.integers(0, 100))
def test_one_row_moves_the_total_by_at_most_the_bound(rows, row, bound):
    assert abs(total([*rows, row], bound) - total(rows, bound)) <= bound


@pytest.mark.theorem("ClippedSum.release_isPureDP")
def test_the_release_loses_no_more_than_epsilon():
    def mechanism(table, size):
        return release(table[:, 0], bound=10, epsilon=Fraction(1, 2), size=size)

    tables = neighboring_tables(integer=True)
    assert_private(mechanism, tables, epsilon=0.5, samples=10_000, max_examples=20)
