"""The inner loops of the fit and of the rounding. They see no private row, so floats will do.

Each has a signature, so importing this module compiles it, which a release does before its charge.
"""

from collections.abc import Callable
from typing import ParamSpec, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from epsilean.compiling import cached
from epsilean.core.arrays import IntArray

Floats = NDArray[np.float32]
Arguments = ParamSpec("Arguments")

# Adam's running means forget at these rates. At the usual ones, a fit takes four times the steps.
_FORGET_FIRST, _FORGET_SECOND = 0.2, 0.15
# The log of the odds against a value that breaks a rule.
_BARRIER = 1e4
_TYPES = {"s": "f4", "v": "f4[::1]", "m": "f4[:, ::1]", "i": "i8[::1]", "j": "i8[:, ::1]"}


def _kernel(kinds: str) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    """Compile for a float scalar (s), vector (v) or matrix (m), or integers in 1D (i) or 2D (j)."""
    signature = f"void({', '.join(_TYPES[kind] for kind in kinds)})"

    def compiled(function: Callable[Arguments, None]) -> Callable[Arguments, None]:
        result = cached(njit(fastmath=True, nogil=True, error_model="numpy")(function))
        result.compile(signature)
        result.disable_compile()
        return cast(Callable[Arguments, None], result)

    return compiled


@_kernel("miiivvvm")
def visit_tables(
    groups: Floats,
    firsts: IntArray,
    members: IntArray,
    ends: IntArray,
    shares: Floats,
    targets: Floats,
    weights: Floats,
    gradient: Floats,
) -> None:
    """Fill in each cell's share and, given targets, the gradient of the weighted squared errors.

    `groups[firsts[v] + g, k]` is the share of group g of view v in component k. Table t is over the
    views `members[ends[t] : ends[t + 1]]`. A cell's share is the mean over k of their product.
    """
    components, cell = groups.shape[1], 0
    product, pulled = np.empty(components, np.float32), np.empty(components, np.float32)
    leading = np.empty(len(members), np.int64)
    for table in range(len(ends) - 1):
        start, last = ends[table], ends[table + 1] - 1
        lines = 1
        for place in range(start, last):
            lines *= firsts[members[place] + 1] - firsts[members[place]]
        for line in range(lines):
            for k in range(components):
                product[k], pulled[k] = 1 / components, 0
            rest = line
            for place in range(last - 1, start - 1, -1):
                size = firsts[members[place] + 1] - firsts[members[place]]
                group = leading[place] = firsts[members[place]] + rest % size
                rest //= size
                for k in range(components):
                    product[k] *= groups[group, k]
            for group in range(firsts[members[last]], firsts[members[last] + 1]):
                share = np.float32(0)
                for k in range(components):
                    share += product[k] * groups[group, k]
                shares[cell] = share
                if len(targets):
                    residual = weights[cell] * (share - targets[cell])
                    for k in range(components):
                        gradient[group, k] += residual * product[k]
                        pulled[k] += residual * groups[group, k]
                cell += 1
            for place in range(start, last if len(targets) else start):
                group = leading[place]
                for k in range(components):
                    gradient[group, k] += pulled[k] * product[k] / groups[group, k]


@_kernel("mi")
def normalize(shares: Floats, firsts: IntArray) -> None:
    """Scale each column's shares in each component to add up to 1, keeping them off 0."""
    components = shares.shape[1]
    for column in range(len(firsts) - 1):
        totals = np.zeros(components, np.float32)
        for value in range(firsts[column], firsts[column + 1]):
            for k in range(components):
                totals[k] += shares[value, k]
        for value in range(firsts[column], firsts[column + 1]):
            for k in range(components):
                shares[value, k] = shares[value, k] / totals[k] + np.float32(1e-10)


@_kernel("mmmiv")
def through_softmax(
    gradient: Floats, shares: Floats, logits: Floats, firsts: IntArray, entropies: Floats
) -> None:
    """Add the entropy terms to a gradient in the shares, and turn it into one in the logits."""
    components = shares.shape[1]
    for column in range(len(firsts) - 1):
        means = np.zeros(components, np.float32)
        for value in range(firsts[column], firsts[column + 1]):
            total = np.float32(0)
            for k in range(components):
                total += shares[value, k]
            overall = np.float32(np.log(total))
            for k in range(components):
                gradient[value, k] += entropies[column] * (logits[value, k] - overall)
                means[k] += gradient[value, k] * shares[value, k]
        for value in range(firsts[column], firsts[column + 1]):
            for k in range(components):
                gradient[value, k] = (gradient[value, k] - means[k]) * shares[value, k]


@_kernel("vmvss")
def adam(
    parameters: Floats, means: Floats, gradient: Floats, decay: np.float32, rate: np.float32
) -> None:
    """Take one step. `means` holds the running means of the gradient and of its square."""
    first, second = means[0], means[1]
    for i in range(len(gradient)):
        slope = gradient[i] + decay * parameters[i]
        first[i] += np.float32(_FORGET_FIRST) * (slope - first[i])
        second[i] += np.float32(_FORGET_SECOND) * (slope * slope + np.float32(1e-16) - second[i])
        parameters[i] -= rate * first[i] / np.sqrt(second[i])


@_kernel("jimmimmmjij")
def redraw(
    rows: IntArray,
    components: IntArray,
    logs: Floats,
    cumulative: Floats,
    firsts: IntArray,
    pull: Floats,
    stiffness: Floats,
    uniform: Floats,
    conditions: IntArray,
    by_column: IntArray,
    meets: IntArray,
) -> None:
    """Draw each value of each row again, given its others. A row of -1 is drawn for the first time.

    A value's log odds are its component's `logs`, plus its `pull` towards each other value of the
    row, which falls by `stiffness` for every row that has both. `cumulative` has each component's
    shares, added up along each column. Line j of `conditions` holds the column of condition j and
    the range of its rule's conditions, and `meets[j]` marks its bins. Column c's conditions are
    listed in `by_column`, from place `by_column[c]` to place `by_column[c + 1]`.
    """
    width = rows.shape[1]
    scores, odds = np.empty(len(pull), np.float32), np.empty(len(pull), np.float32)
    for index in range(len(rows)):
        row, drawn = rows[index], rows[index, 0] >= 0
        for value in range(len(scores)):
            scores[value] = logs[components[index], value]
        for column in range(width if drawn else 0):
            own = np.uint64(row[column])
            for other in range(width):
                pull[own, np.uint64(row[other])] += stiffness[own, np.uint64(row[other])]
            for value in range(len(scores)):
                scores[value] += pull[own, value]
        for column in range(width):
            first, size = firsts[column], firsts[column + 1] - firsts[column]
            if not drawn and by_column[column] == by_column[column + 1]:
                below, new = cumulative[components[index], first : first + size - 1], first
                for value in range(size - 1):
                    new += below[value] <= uniform[index, column]
                row[column] = new
                continue
            for value in range(size):
                odds[value] = scores[np.uint64(first + value)]
            for place in range(by_column[column], by_column[column + 1]):
                condition, rest_hold = by_column[place], True
                for other in range(conditions[condition, 1], conditions[condition, 2]):
                    at = conditions[other, 0]
                    if other != condition and (
                        row[at] < 0 or not meets[other, row[at] - firsts[at]]
                    ):
                        rest_hold = False
                for value in range(size if rest_hold else 0):
                    odds[value] -= _BARRIER * meets[condition, value]
            top, total = odds[0], np.float32(0)
            for value in range(size):
                top = max(top, odds[value])
            for value in range(size):
                if odds[value] - top > -16:
                    total += np.exp(odds[value] - top)
                odds[value] = total
            old, new = row[column], first
            for value in range(size - 1):
                new += odds[value] <= uniform[index, column] * total
            row[column] = new
            if drawn and new != old:
                for value in range(len(scores)):
                    scores[value] += pull[new, value] - pull[old, value]
        for column in range(width):
            own = np.uint64(row[column])
            for other in range(width):
                pull[own, np.uint64(row[other])] -= stiffness[own, np.uint64(row[other])]
