"""Rounds the model to rows that keep its pair counts, and that obey every rule."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from epsilean.algorithms.synthesis.adaptive import kernels
from epsilean.algorithms.synthesis.adaptive.binning import Binning
from epsilean.algorithms.synthesis.adaptive.domain import Domain
from epsilean.algorithms.synthesis.adaptive.kernels import Floats
from epsilean.algorithms.synthesis.adaptive.mixture import View
from epsilean.algorithms.synthesis.adaptive.relations import leanings
from epsilean.algorithms.synthesis.adaptive.steps import Steps
from epsilean.core.arrays import IntArray

# Independent rows would add a sampling error as large as the noise's. So rows are drawn again,
# and a pair of values that is short by a share x of its count gains 10x in log odds.
_SWEEPS, _STIFFNESS = 4, 10
# The sampling error of n rows is about √n, so this many can make up for that of ten million.
_MAX_REDRAWN = 100_000
_ROWS_AT_ONCE = 1 << 14
# Two ordered values in one bin are in order half the time, so few rows fail this often.
_RESPREADS = 30


class Model(NamedTuple):
    """Components as in `Mixture`, and the share of the rows that should have each two bins."""

    firsts: IntArray
    shares: Floats
    pairs: Floats


def forbidden_cells(domain: Domain, binnings: Sequence[Binning]) -> list[list[View]]:
    """Return the combinations of bins that the rules exclude, each as a table of one cell."""
    rules = [
        [(one.column, one.holds(binnings[one.column].extents[0])) for one in rule]
        for rule in domain.impossible
    ]
    for a, b in domain.ordered_pairs([not binning.missing for binning in binnings]):
        least = domain.variables[a].grid.values(binnings[a].extents[0])
        greatest = domain.variables[b].grid.values(binnings[b].extents[1])
        rules += [[(a, least == value), (b, greatest < value)] for value in least]
    return [
        [View(column, np.where(bins, 0, -1)) for column, bins in rule]
        for rule in rules
        if all(bins.any() for _, bins in rule)
    ]


def draw_rows(
    model: Model | None,
    binnings: Sequence[Binning],
    domain: Domain,
    witness: IntArray,
    size: int,
    generator: np.random.Generator,
) -> IntArray:
    """Return the codes of `size` rows in random order, with one line for each column.

    A single column has no model, and is dealt from its histogram.
    """
    forbidden = forbidden_cells(domain, binnings)
    if model is None:
        bins = _deal_bins(binnings[0], forbidden, size, generator)[None]
    else:
        bins = _draw_bins(model, binnings, forbidden, size, generator)
    codes = np.empty(bins.shape, np.int32)
    for column, binning in enumerate(binnings):
        runs, slopes = binning.size - binning.missing, None
        if model and binning.variable.ordered and 1 < runs < binning.variable.grid.size:
            slopes = leanings(model.pairs, model.firsts, bins, column, runs)
        codes[column] = binning.spread(bins[column], generator, slopes)
    steps = {
        e.column: Steps(binnings[e.column], e, codes[e.column]) for e in domain.endings.values()
    }
    for column, own in steps.items():
        codes[column] = own.apply(codes[column], generator)
    _follow_gaps(codes, binnings, domain, steps, generator)
    broken = np.flatnonzero(domain.broken(codes))
    for _ in range(_RESPREADS):
        if not len(broken):
            return codes
        for column in sorted({column for chain in domain.chains for column in chain}):
            again = binnings[column].spread(bins[column, broken], generator)
            codes[column, broken] = (
                steps[column].apply(again, generator) if column in steps else again
            )
        broken = broken[domain.broken(codes[:, broken])]
    # This last step alone is what guarantees the rules.
    sound = np.setdiff1d(np.arange(size), broken)
    copied = codes[:, generator.choice(sound, len(broken))] if len(sound) else witness[:, None]
    codes[:, broken] = copied
    return codes


def _follow_gaps(
    codes: IntArray,
    binnings: Sequence[Binning],
    domain: Domain,
    steps: Mapping[int, Steps],
    generator: np.random.Generator,
) -> None:
    """Make each later value the earlier one plus its gap, where the bounds and the rules allow."""
    drawn = codes.copy() if domain.gaps else codes
    for column, gap in enumerate(domain.gaps, len(binnings) - len(domain.gaps)):
        (earlier, first), (later, second) = gap.earlier, gap.later
        gaps = gap.grid.values(codes[column])
        absent = np.isnan(gaps)
        if binnings[column].size > 1 and not absent.all():
            gaps[absent] = generator.choice(gaps[~absent], absent.sum())
            values = first.values(codes[earlier]) + gaps
            follows = (
                (codes[later] < second.size) & (second.low <= values) & (values <= second.high)
            )
            codes[later, follows] = second.codes(values[follows])
            if later in steps:
                codes[later] = steps[later].mend(codes[later], generator)
    broken = domain.broken(codes)
    codes[:, broken] = drawn[:, broken]


def _deal_bins(
    binning: Binning,
    forbidden: Sequence[Sequence[View]],
    size: int,
    generator: np.random.Generator,
) -> IntArray:
    """Give each bin its share of the rows, to within one row."""
    rows = np.bincount(binning.bins, binning.histogram.rows) + 1e-9
    for (view,) in forbidden:
        rows[view.groups >= 0] = 1e-30
    places = (generator.permutation(size) + generator.random()) / size
    return np.asarray(np.searchsorted(rows.cumsum()[:-1], places * rows.sum()))


def _draw_bins(
    model: Model,
    binnings: Sequence[Binning],
    forbidden: Sequence[Sequence[View]],
    size: int,
    generator: np.random.Generator,
) -> IntArray:
    sizes = [binning.size for binning in binnings]
    (firsts, shares, pairs), owners = model, np.repeat(np.arange(len(sizes)), sizes)
    redrawn, logs = min(size, _MAX_REDRAWN), np.log(shares.T, order="C")
    stiffness = (owners[:, None] != owners) * np.float32(_STIFFNESS) / (pairs * redrawn + 2)
    pull = pairs * size * stiffness
    cumulative = np.vstack([own.cumsum(axis=0) for own in np.split(shares, firsts[1:-1])]).T.copy()
    empty = [[View(b.column, np.where(np.isin(range(b.size), b.empty), 0, -1))] for b in binnings]
    rules = _pack([*forbidden, *(rule for rule in empty if rule[0].size)], sizes)
    bins = np.full((len(sizes), size), -1, np.int32)
    components = generator.permutation(size) % len(logs)
    for stop in (size, *[redrawn] * (_SWEEPS - 1)):
        for start in range(0, stop, _ROWS_AT_ONCE):
            block = slice(start, min(start + _ROWS_AT_ONCE, stop))
            rows = np.array(bins[:, block].T, np.int64, order="C")
            uniform = generator.random(rows.shape, np.float32)
            kernels.redraw(
                rows, components[block], logs, cumulative, firsts, pull, stiffness, uniform, *rules
            )
            bins[:, block] = rows.T
    bins -= firsts[:-1, None].astype(np.int32)
    return bins[:, generator.permutation(size)] if redrawn < size else bins


def _pack(
    rules: Sequence[Sequence[View]], sizes: Sequence[int]
) -> tuple[IntArray, IntArray, IntArray]:
    """Lay rules out as `kernels.redraw` takes them."""
    views = [view for rule in rules for view in rule]
    lengths = np.array([len(rule) for rule in rules], np.int64)
    columns = np.array([view.column for view in views], np.int64)
    stops = lengths.cumsum().repeat(lengths)
    conditions = np.column_stack([columns, stops - lengths.repeat(lengths), stops])
    order = np.argsort(columns)
    places = len(sizes) + 1 + np.searchsorted(columns[order], np.arange(len(sizes) + 1))
    meets = np.zeros((len(views), max(sizes)), np.int64)
    for line, view in zip(meets, views, strict=True):
        line[: len(view.groups)] = view.groups >= 0
    return conditions, np.append(places, order), meets
