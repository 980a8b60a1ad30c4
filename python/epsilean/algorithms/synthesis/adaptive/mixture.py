"""The model: equally likely components, in each of which the columns are independent.

Its cost follows the cells that were measured, so any set of tables can be fitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from epsilean.algorithms.synthesis.adaptive import kernels
from epsilean.algorithms.synthesis.adaptive.binning import Binning
from epsilean.algorithms.synthesis.adaptive.kernels import Floats
from epsilean.core.arrays import FloatArray, IntArray

# A fit's time is proportional to this. Half as many, in twice as many fits, are less accurate.
COMPONENTS = 256
# The priors at a signal of 1: as if 270 rows had shown no relation, and 2 per squared logit.
# They grow more slowly than χ² does, so that more data shows finer relations.
_ENTROPY, _DECAY = 270.0, 2.0
# A column that is nearly constant, such as a rare illness, has little to lose by a relation, and
# few rows to show one. So a column's entropy term is weighted by its own entropy to this power.
_RARITY = 0.3
# Against the entropy term, a cell that the rules exclude loses this much in log odds.
_RULE_COST = 66
# This damps the correction of the rules' pull on a value. With less, impossible cells fill again.
_RIDGE = 0.1
# This share of a value's mean cost is taken off. All of it would swell the group that rules name.
_REBATE = 0.8
# This share of a logit's prior variance is common to nearby bins, over this share of the column.
_SMOOTHNESS, _REACH = 0.8, 0.3
# Adam moves a logit by about this much a step. The others are the logits' first spread, and the
# part of them that a shake keeps.
_RATE, _SCATTER, _KEPT = 0.3, 0.5, 0.3


@dataclass(frozen=True, eq=False)
class View:
    """A column, with bin b read as group `groups[b]`. A bin of group -1 is left out."""

    column: int
    groups: IntArray

    @property
    def size(self) -> int:
        return int(self.groups.max()) + 1


class Layout:
    """Tables of views, with their cells end to end, as the kernel takes them."""

    def __init__(self, tables: Sequence[Sequence[View]], firsts: IntArray) -> None:
        self.views = list(dict.fromkeys(chain.from_iterable(tables)))
        numbers = {view: number for number, view in enumerate(self.views)}
        self.tables = [tuple(numbers[view] for view in table) for table in tables]
        self._members = np.fromiter(chain.from_iterable(self.tables), np.int64)
        self._ends = np.cumsum([0, *map(len, tables)])
        self._firsts = np.cumsum([0, *(view.size for view in self.views)])
        cells = np.multiply.reduceat(np.diff(self._firsts)[self._members], self._ends[:-1])
        self._cells = int(cells.sum())
        kept = [np.flatnonzero(view.groups >= 0) for view in self.views]
        listed = list(zip(self.views, kept, self._firsts, strict=False))
        groups = np.concatenate([first + view.groups[bins] for view, bins, first in listed])
        values = np.concatenate([firsts[view.column] + bins for view, bins, _ in listed])
        self._add_up = sparse.csr_array(
            (np.ones(len(groups), np.float32), (groups, values)), (self._firsts[-1], firsts[-1])
        )
        self._hand_down = self._add_up.T.tocsr()

    def predict(self, shares: Floats) -> Floats:
        """Return each cell's share of the rows."""
        nothing = np.empty(0, np.float32)
        return self._visit(shares, nothing, nothing)[0]

    def gradient(self, shares: Floats, targets: Floats, weights: Floats) -> Floats:
        """Return the gradient in `shares` of half the weighted squared errors of the cells."""
        return np.asarray(self._hand_down @ self._visit(shares, targets, weights)[1])

    def _visit(self, shares: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
        groups = self._add_up @ shares
        cells, gradient = np.empty(self._cells, np.float32), np.zeros_like(groups)
        kernels.visit_tables(
            groups, self._firsts, self._members, self._ends, cells, targets, weights, gradient
        )
        return cells, gradient


class Mixture:
    """`shares[firsts[c] + b, k]` is the share of bin b of column c in component k.

    The fit minimises χ²/2, plus the components' mean divergence from the columns' own shares, plus
    a Gaussian prior on their logits. Both priors pull towards independence, so that a relation
    appears only as far as the counts demand it.
    """

    def __init__(
        self, binnings: Sequence[Binning], signal: float, generator: np.random.Generator
    ) -> None:
        self.firsts = np.cumsum([0, *(binning.size for binning in binnings)])
        self._generator = generator
        # χ² grows as the signal's square. Dividing all terms by that keeps them within float32.
        self._scale = 1 / max(signal, 1) ** 2
        self._entropy = np.float32(self._scale * _ENTROPY * signal**0.6 / COMPONENTS)
        self._decay = np.float32(self._scale * _DECAY * max(signal, signal**0.4) / COMPONENTS)
        self._base = np.log(np.concatenate([b.shares for b in binnings])).astype(np.float32)
        self.shares: Floats = np.repeat(np.exp(self._base)[:, None], COMPONENTS, axis=1)
        spreads = np.array([1e-3 - b.shares @ np.log(b.shares) for b in binnings], np.float32)
        self._entropies = self._entropy * (spreads / spreads.mean()) ** _RARITY
        self._roots = [
            (slice(first, first + size), _correlation_root(size))
            for first, binning in zip(self.firsts, binnings, strict=False)
            if binning.variable.ordered and (size := binning.size - binning.missing) > 2
        ]
        # For each distinct table: its views, and the sums of its weights and weighted targets.
        self._observed: dict[object, tuple[Sequence[View], FloatArray]] = {}
        # How far the components' logits are from the columns' own, before smoothing.
        self._own = _SCATTER * generator.standard_normal(self.shares.shape, np.float32)
        self._forbidden: tuple[Layout, int] | None = None

    def observe(
        self, table: Sequence[View], shares: FloatArray, variances: FloatArray | float
    ) -> None:
        """Add a table's noisy shares of the rows to what is fitted."""
        key = tuple((view.column, view.groups.tobytes()) for view in table)
        weights = np.broadcast_to(self._scale / variances, shares.shape).ravel()
        _, sums = self._observed.setdefault(key, (table, np.zeros((2, shares.size))))
        sums += weights, weights * shares.ravel()

    def forbid(self, cells: Sequence[Sequence[View]]) -> None:
        """Penalise the share of the rows in these cells, each of which is given as a table."""
        self._forbidden = (Layout(cells, self.firsts), len(cells)) if cells else None

    def shake(self) -> None:
        """Mostly scatter the components, so that the next fit soon finds other ones."""
        self._own *= _KEPT
        self._own += self._generator.standard_normal(self.shares.shape, np.float32)

    def fit(self, steps: int) -> Floats:
        """Take more steps of Adam, slowing to a stop over the second half, and return `shares`."""
        tables, sums = zip(*self._observed.values(), strict=True)
        layout, (weights, totals) = Layout(tables, self.firsts), np.hstack(sums)
        targets, weights = (totals / weights).astype(np.float32), weights.astype(np.float32)
        own, means = self._own.ravel(), np.zeros((2, self._own.size), np.float32)
        for step in range(steps):
            logits = self._update_shares()
            gradient = layout.gradient(self.shares, targets, weights)
            if self._forbidden is not None:
                gradient += self._rule_gradient(*self._forbidden)
            kernels.through_softmax(gradient, self.shares, logits, self.firsts, self._entropies)
            rate = np.float32(_RATE * min(1, 2 - 2 * step / steps))
            kernels.adam(own, means, self._smooth(gradient).ravel(), self._decay, rate)
        self._update_shares()
        return self.shares

    def _rule_gradient(self, layout: Layout, count: int) -> Floats:
        """Return the gradient that penalises forbidden combinations, but no value's overall share.

        Otherwise the quickest way to have no married children would be to have no children.
        """
        # Against a target of -1, the squared error of a small share is linear in that share.
        ones = np.ones(count, np.float32)
        gradient = layout.gradient(
            self.shares, -ones, ones * self._entropy * COMPONENTS * _RULE_COST
        )
        gradient -= _REBATE * (np.vecdot(gradient, self.shares) / self.shares.sum(axis=1))[:, None]
        # The softmax couples a column's values, which leaves a pull in favour of the rarer ones.
        for column in {view.column for view in layout.views}:
            bins = slice(*self.firsts[column : column + 2])
            shares = self.shares[bins].astype(np.float64)
            costs = gradient[bins] * shares
            pull = costs.sum(axis=1) - shares @ costs.sum(axis=0)
            response = np.diag(shares.sum(axis=1) * (1 + _RIDGE)) - shares @ shares.T
            gradient[bins] -= np.linalg.solve(response, pull)[:, None]
        return gradient

    def _update_shares(self) -> Floats:
        logits = self._smooth(self._own.copy())
        logits += self._base[:, None]
        self.shares = np.exp(logits.clip(-40, 40, out=logits))
        kernels.normalize(self.shares, self.firsts)
        return logits

    def _smooth(self, lines: Floats) -> Floats:
        for bins, root in self._roots:
            lines[bins] = root @ lines[bins]
        return lines


def _correlation_root(size: int) -> Floats:
    """Return the square root of the prior's covariance along an ordered column."""
    places = np.arange(size) / size
    near = np.exp(-np.abs(places[:, None] - places) / _REACH)
    values, vectors = np.linalg.eigh(_SMOOTHNESS * near + (1 - _SMOOTHNESS) * np.eye(size))
    return np.asarray(vectors * np.sqrt(values) @ vectors.T, np.float32)
