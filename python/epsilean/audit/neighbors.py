"""A Hypothesis strategy for pairs of tables that differ in one row."""

from math import ceil, floor, isfinite
from numbers import Integral
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from epsilean.core.guarantee import read_relation
from epsilean.errors import InputError

Pair = tuple[NDArray[Any], NDArray[Any]]


def neighboring_tables(
    *,
    columns: int = 1,
    bounds: tuple[float, float] = (-1000, 1000),
    integer: bool = False,
    missing: bool = False,
    min_rows: int = 0,
    max_rows: int = 8,
    neighbors: str = "add-remove",
) -> st.SearchStrategy[Pair]:
    """Generate pairs of arrays of shape (rows, `columns`): one row is added, or replaced.

    Values lie within `bounds`, and are often at them. Make them wider than those to which the
    mechanism clips, or its clipping goes untested. With `missing`, some values are NaN.
    """
    replace = read_relation(neighbors, "row").neighbors == "replace"
    for name, value, least in (("columns", columns, 1), ("min_rows", min_rows, 0)):
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")
    # The rows that both tables hold.
    fewest = max(min_rows - 1, 0) if replace else min_rows
    if not isinstance(max_rows, Integral) or max_rows <= fewest:
        raise InputError(f"max_rows must be a whole number above {fewest}, not {max_rows!r}.")
    low, high = _read_bounds(bounds, integer)
    values = st.integers(int(low), int(high)) if integer else st.floats(low, high)
    ends = st.sampled_from([high, low])
    cell = st.one_of(values, ends, *([st.just(np.nan)] if missing else []))
    row = st.lists(cell, min_size=columns, max_size=columns)
    corner = st.lists(ends, min_size=columns, max_size=columns)
    dtype = np.int64 if integer and not missing else np.float64

    @st.composite
    def pairs(draw: st.DrawFn) -> Pair:
        shared = draw(st.lists(row, min_size=fewest, max_size=max_rows - 1))
        place = len(shared) - draw(st.integers(0, len(shared)))

        def table(*own: list[Any]) -> NDArray[Any]:
            rows = [*shared[:place], *own, *shared[place:]]
            return np.array(rows, dtype).reshape(len(rows), columns)

        # The worst pairs are usually a corner of the box, against none or the opposite one.
        if draw(st.booleans()):
            added = draw(corner)
            replaced = [low if value == high else high for value in added]
        else:
            added = draw(row)
            replaced = draw(row) if replace else []
        return table(replaced) if replace else table(), table(added)

    return pairs()


def _read_bounds(bounds: Any, integer: bool) -> tuple[float, float]:
    try:
        low, high = map(float, bounds)
    except (TypeError, ValueError):
        low = high = np.nan
    if integer and isfinite(low) and isfinite(high):
        low, high = ceil(low), floor(high)
    if not (isfinite(low) and isfinite(high) and low <= high):
        raise InputError(f"bounds must be finite and in order, such as (0, 100), not {bounds!r}.")
    return low, high
