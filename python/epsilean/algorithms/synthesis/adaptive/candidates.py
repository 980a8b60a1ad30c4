"""The tables that a round may measure: columns and pairs at several resolutions, and triples."""

from collections.abc import Sequence
from itertools import combinations, product
from math import comb, prod

import numpy as np
from scipy.special import ndtri

from epsilean.algorithms.synthesis.adaptive.binning import Binning
from epsilean.algorithms.synthesis.adaptive.meter import Meter
from epsilean.algorithms.synthesis.adaptive.mixture import Layout, Mixture, View
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.statistics import MarginalErrors, RecodedCounts

Columns = tuple[int, ...]

# Coarser views of a column have this many groups: each makes a pair's cells about 7 times fewer.
_LEVELS = (5, 14)
# Bounds on the time and memory of one round. The largest tables go first, as the noisiest.
_MAX_TRIPLES, _MAX_CELLS, _MAX_TABLE_CELLS = 2_000, 2_000_000, 10_000
# A pair of this many cells or fewer can show the relations of a rare value through the noise.
_SMALL_PAIR_CELLS = 60
# If the average cell of a pair holds this many deviations, coarser views of it are not needed.
_PLENTY = 8
# The error of a triple counts less than a pair's, since most analyses need pairs.
# If queries are given, a table that they do not need must be 4 times as wrong to be chosen.
_WEIGHT, _TRIPLE_WEIGHT, _OTHER_WEIGHT = 20, 14, 5
# What stays wrong after a measurement is mostly beyond the model, so such columns count this much.
_MEASURED_WEIGHT = 0.7
# Noise adds 0.8 deviations to a count's error. The fit removes over half, by pooling the tables.
_NOISE_PENALTY = 0.32
# Ward's cost has this floor, so that with no relation known yet, groups come out equally heavy.
_WARD_FLOOR = 0.3
# Ordered bins also differ by their normal scores, times this. That keeps the tails apart, where
# the model has seen no difference yet but thresholds and a regression's leverage lie.
_RANK_WEIGHT = 1.2


class Candidates:
    """Made from the model and from public values alone, and so free of charge.

    `deviations` is the number of rows, in standard deviations of a count.
    """

    def __init__(
        self,
        model: Mixture,
        binnings: Sequence[Binning],
        wanted: Sequence[Columns],
        deviations: float,
        generator: np.random.Generator,
    ) -> None:
        views = _views(model, binnings)
        sizes = {view: view.size for levels in views for view in levels}
        weighted = _list_tables(views, wanted, deviations / _PLENTY, generator)
        tables = sorted(weighted, key=lambda table: prod(sizes[view] for view in table))
        cells = np.array([prod(float(sizes[view]) for view in table) for table in tables])
        # Columns stay, so that every round has something to choose.
        kept = (cells.cumsum() <= _MAX_CELLS) & (cells <= _MAX_TABLE_CELLS)
        kept |= [len(table) == 1 for table in tables]
        tables = [table for table, keep in zip(tables, kept, strict=True) if keep]
        self._weights = np.array([weighted[table] for table in tables])
        # The fit's inner loop runs along the last view, which had best be the longest.
        self.tables = [tuple(sorted(table, key=sizes.__getitem__)) for table in tables]
        self._layout = Layout(self.tables, model.firsts)
        recodings = [binnings[view.column].recoding(view.groups) for view in self._layout.views]
        self.counts = RecodedCounts(tuple(recodings), tuple(self._layout.tables))
        is_small = np.diff(self.counts.offsets) <= _SMALL_PAIR_CELLS
        self.small_pairs = is_small & [len(table) == 2 for table in tables]
        self.uses = np.zeros((len(binnings), len(tables)), np.bool_)
        for number, table in enumerate(tables):
            for view in table:
                self.uses[view.column, number] = True

    def errors(self, model: Mixture, meter: Meter, deviation: float) -> MarginalErrors:
        """Score a table by how far the model is from it, less what noise would leave wrong."""
        expected = meter.n_rows() * self._layout.predict(model.shares).astype(np.float64)
        # Noise costs little in a cell that is nearly empty, since the fit keeps it so.
        noise = np.minimum(deviation, expected + 0.02 * deviation)
        penalties = _NOISE_PENALTY * np.add.reduceat(noise, self.counts.offsets[:-1])
        measured = {frozenset(one.column for one in table.recodings) for table in meter.tables}
        again = [frozenset(view.column for view in table) in measured for table in self.tables]
        weights = self._weights * np.where(again, _MEASURED_WEIGHT, 1)
        terms = (np.rint(np.minimum(x, 2.0**36)) for x in (expected, penalties, weights))
        return MarginalErrors(self.counts, *(term.astype(np.int64) for term in terms))


def _list_tables(
    views: Sequence[Sequence[View]],
    wanted: Sequence[Columns],
    few: float,
    generator: np.random.Generator,
) -> dict[tuple[View, ...], int]:
    """Give each table its weight. `views[c]` runs from the finest view of c to the coarsest.

    A pair of `few` cells is listed in its finest views only.
    """
    width = len(views)
    needed = {part for marginal in wanted for n in (1, 2) for part in combinations(marginal, n)}

    def weight(columns: Columns) -> int:
        if wanted and not needed.issuperset(combinations(columns, min(len(columns), 2))):
            return _OTHER_WEIGHT
        return _WEIGHT if len(columns) < 3 else _TRIPLE_WEIGHT

    tables: dict[tuple[View, ...], int] = {(views[c][0],): weight((c,)) for c in range(width)}
    for a, b in combinations(range(width), 2):
        levels = 1 if views[a][0].size * views[b][0].size <= few else None
        tables |= dict.fromkeys(product(views[a][:levels], views[b][:levels]), weight((a, b)))
    if comb(width, 3) <= _MAX_TRIPLES:
        triples: list[Columns] = list(combinations(range(width), 3))
    else:
        drawn = generator.random((_MAX_TRIPLES, width)).argsort(axis=1)[:, :3]
        triples = list(map(tuple, np.sort(drawn, axis=1).tolist()))
    tables |= {tuple(views[c][-1] for c in triple): weight(triple) for triple in triples}
    wide = [marginal for marginal in wanted if len(marginal) > 2]
    for number in generator.permutation(len(wide))[:_MAX_TRIPLES]:
        for level in range(1, len(_LEVELS) + 2):
            tables[tuple(views[c][-min(level, len(views[c]))] for c in wide[number])] = _WEIGHT
    return tables


def _views(model: Mixture, binnings: Sequence[Binning]) -> list[list[View]]:
    """Group each column's bins by how the model relates them to the other columns."""
    shares = model.shares.astype(np.float64)
    mass = shares.mean(axis=1)
    views = []
    for binning, first, last in zip(binnings, model.firsts, model.firsts[1:], strict=False):
        own = slice(first, last)
        given = shares[own] @ shares.T / (shares.shape[1] * mass[own, None])
        profiles = (given - mass) / np.sqrt(mass)
        profiles[:, own] = 0
        if binning.variable.ordered:
            ranks = (mass[own].cumsum() - mass[own] / 2) / mass[own].sum()
            profiles[:, first] = _RANK_WEIGHT * ndtri(ranks)
        levels = _ward(mass[own].copy(), profiles @ profiles.T, binning)
        views.append([View(binning.column, groups) for groups in levels])
    return views


def _ward(mass: FloatArray, gram: FloatArray, binning: Binning) -> list[IntArray]:
    """Ward's clustering. Ordered bins join only their neighbours, but missing values join any."""
    groups: IntArray = np.arange(len(mass))
    levels, loose = [groups], binning.missing
    for size in range(len(mass), min(_LEVELS), -1):
        distances = gram.diagonal()[:, None] + gram.diagonal() - 2 * gram
        costs = (distances + _WARD_FLOOR) / (1 / mass[:, None] + 1 / mass)
        allowed = ~np.tri(size, dtype=np.bool_)
        if binning.variable.ordered:
            allowed[:, : size - loose] &= np.eye(size, size - loose, 1, np.bool_)
        kept, gone = divmod(int(np.where(allowed, costs, np.inf).argmin()), size)
        loose -= gone >= size - loose
        part, rest = mass[kept] / (mass[kept] + mass[gone]), np.arange(size) != gone
        gram[kept] = part * gram[kept] + (1 - part) * gram[gone]
        gram[:, kept] = part * gram[:, kept] + (1 - part) * gram[:, gone]
        mass[kept] += mass[gone]
        gram, mass = gram[rest][:, rest], mass[rest]
        groups = np.where(groups == gone, kept, groups - (groups > gone))
        # A view that is nearly as fine as the whole column would only be paid for twice.
        if size - 1 in _LEVELS and 1.4 * (size - 1) < len(groups):
            levels.append(groups)
    return levels
