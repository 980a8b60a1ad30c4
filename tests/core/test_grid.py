"""The grid that turns a number into a code."""

import numpy as np
from hypothesis import assume, example, given
from hypothesis import strategies as st

from epsilean.core.grid import Grid

BOUNDS = st.floats(-1e100, 1e100) | st.floats(-1e3, 1e3) | st.integers(-(10**15), 10**15)


@given(BOUNDS, BOUNDS, st.booleans(), st.lists(st.floats(0, 1), min_size=1, max_size=5))
@example(0, 5e-324, False, [1.0])
@example(-1e100, 1e100, False, [0.5])
def test_codes_fit_32_bits_and_name_increasing_values(one, other, integer, places):
    low, high = sorted(float(round(x) if integer else x) for x in (one, other))
    assume(low < high)
    grid = Grid.between(low, high, integer=integer)
    assert 1 <= grid.size < 2**31 - 1
    codes = np.unique((np.array([0, *places, 1]) * (grid.size - 1)).astype(np.int64))
    values = grid.values(codes)
    assert values[0] == low
    assert (np.diff(values) > 0).all()
    assert values[-1] <= high
    assert (grid.codes(values) == codes).all()
    assert (grid.ceiling(values) == codes).all()
    assert grid.codes([-np.inf, np.inf]).tolist() == [0, grid.size - 1]
    assert grid.ceiling(np.inf) == grid.size


def test_loose_bounds_keep_short_decimals_exactly():
    grid, numbers = Grid.between(-1e9, 1e12, integer=False), [-9000, 0, 0.3, 37.5, 1_341_000]
    assert grid.values(grid.codes(numbers)).tolist() == numbers
