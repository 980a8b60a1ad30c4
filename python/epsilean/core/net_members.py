"""The net: every histogram of `size` rows over `cells` cells, in lexicographic order."""

from bisect import bisect_left
from fractions import Fraction
from math import ceil, comb


def net_size(cells: int, size: int) -> int:
    return comb(cells + size - 1, size)


def last_knot(members: int, n_rows: int, rate: Fraction) -> int:
    """Return a bound beyond which less than one proposal in 10**8 falls, whatever the data.

    Rounding the data gives a histogram of score at most `n_rows`, and 0.7 is more than ln 2.
    """
    return n_rows + ceil((Fraction(7, 10) * members.bit_length() + 22) / rate)


def histogram_at(cells: int, size: int, rank: int) -> list[int]:
    """Return the member of the net that has `rank` others before it."""
    histogram = [0] * cells
    # This many members come at or after the wanted one, among those that agree with it so far.
    from_end = net_size(cells, size) - rank
    for cell in range(cells - 1):
        if not size:
            break
        later = _least_size(cells - cell, from_end, size)
        if later:
            from_end -= net_size(cells - cell, later - 1)
        histogram[cell], size = size - later, later
    histogram[-1] = size
    return histogram


def _least_size(cells: int, members: int, limit: int) -> int:
    """Return the least size whose net has at least this many members."""
    return bisect_left(range(limit + 1), members, key=lambda size: net_size(cells, size))
