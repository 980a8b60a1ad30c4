"""How many rows the Net mechanism's table has. Only public values decide it."""

from bisect import bisect_right
from collections.abc import Callable
from fractions import Fraction
from math import lgamma, log

from epsilean.core.net_members import last_knot, net_size
from epsilean.errors import InputError
from epsilean.synthesis import limits
from epsilean.synthesis.workload import Workload

# What a cell costs before its first entry, and the length at which an addition costs twice as much.
_ENTRIES_PER_CELL = 400
_DOUBLING_BITS = 4_000


def require_feasible(workload: Workload, rows: int | None) -> None:
    """Refuse what is too large whatever the number of rows in the data, before they are read."""
    if workload.countable:
        if workload.cells > limits.MAX_COUNTING_CELLS:
            raise InputError(
                f"The Net mechanism takes at most {limits.MAX_COUNTING_CELLS:,} cells for "
                f"{workload.name}, not {workload.cells:,}. Use --method marginals, or fewer bins."
            )
    else:
        _require_fits(workload, rows or limits.MIN_NET_ROWS, lambda size: _listable(workload, size))


def choose_size(
    workload: Workload, rows: int | None, n_rows: int, epsilon: Fraction, max_rows: int
) -> int:
    """Return `rows` if given, else as many rows as the data has, or as the work limit allows."""

    def fits(size: int) -> bool:
        if workload.countable:
            return _countable(workload, size, n_rows, epsilon)
        return _listable(workload, size)

    wanted = rows or max(1, min(n_rows, max_rows))
    _require_fits(workload, rows or min(wanted, limits.MIN_NET_ROWS), fits)
    return _largest(fits, wanted)


def describe_net(cells: int, size: int) -> str:
    digits = _log_net_size(cells, size) / log(10)
    if digits < 12:
        return f"{net_size(cells, size):,}"
    return f"about 10^{round(digits):,}"


def _log_net_size(cells: int, size: int) -> float:
    """Estimate what can take minutes to compute exactly."""
    return lgamma(cells + size) - lgamma(cells) - lgamma(size + 1)


def _listable(workload: Workload, size: int) -> bool:
    cells, n_queries = workload.cells, workload.n_queries
    if cells * n_queries > limits.MAX_QUERY_MATRIX or _log_net_size(cells, size) > 50:
        return False
    return net_size(cells, size) * max(n_queries, limits.MIN_QUERIES) <= limits.MAX_LISTING_WORK


def _countable(workload: Workload, size: int, n_rows: int, epsilon: Fraction) -> bool:
    """Bound the recurrence's table at the last knot, for any data with this many rows."""
    cells = workload.cells
    members = net_size(cells, size)
    band = 2 * last_knot(members, n_rows, epsilon / (2 * size)) // max(n_rows, 1) + 1
    # For points the bands add up, from whichever end is nearer.
    bands = (1 if workload.name == "thresholds" else min(c, cells - c) for c in range(cells))
    widths = [min(size, count * band) + 1 for count in bands]
    additions = sum(widths) * (_DOUBLING_BITS + members.bit_length()) // _DOUBLING_BITS
    work = additions + cells * _ENTRIES_PER_CELL
    return work <= limits.MAX_COUNTING_WORK and max(widths) <= limits.MAX_COUNTING_WIDTH


def _largest(fits: Callable[[int], bool], most: int) -> int:
    """Return the largest size up to `most` that fits, or 0."""
    return bisect_right(range(1, most + 1), False, key=lambda size: not fits(size))


def _require_fits(workload: Workload, size: int, fits: Callable[[int], bool]) -> None:
    if fits(size):
        return
    largest = _largest(fits, size)
    smaller = f", --rows {largest} or less" if largest else ""
    raise InputError(
        f"The net is too large to {'count' if workload.countable else 'list'}: there are "
        f"{describe_net(workload.cells, size)} tables of {size:,} rows over {workload.cells:,} "
        f"cells, to score on {workload.describe_queries()}. Use --method marginals{smaller}, "
        "or fewer columns or bins."
    )
