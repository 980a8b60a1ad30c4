"""The released figures: one row for each group and estimate."""

from dataclasses import dataclass, replace
from math import inf, prod
from typing import Any

import numpy as np

from epsilean.algorithms.tabulation.analyst import Findings
from epsilean.algorithms.tabulation.margins import Figures
from epsilean.core.arrays import FloatArray
from epsilean.core.grid import shifted
from epsilean.release.frames import to_frame
from epsilean.tables.schema import CategoricalColumn, Column, NumericColumn
from epsilean.tables.writing import csv_bytes
from epsilean.tabulation.request import OWN_COLUMNS, Asked, Request


@dataclass(frozen=True, eq=False)
class FigureTable:
    request: Request
    # For each `by` column and group, the position of its category, or NaN for "missing".
    groups: FloatArray
    # One for each estimate that was asked for.
    figures: tuple[Figures, ...]

    @classmethod
    def of(cls, request: Request, found: Findings, *, has_ids: bool) -> "FigureTable":
        """List a column's missing group if the schema declares one, or the noisy counts show it."""
        shape = [len(column.values) + 1 for column in request.categories]
        groups = np.indices(shape, float).reshape(len(shape), prod(shape))
        listed = np.ones(prod(shape), bool)
        for axis, column in enumerate(request.categories):
            is_missing = groups[axis] == len(column.values)
            groups[axis, is_missing] = np.nan
            listed &= ~is_missing | bool(column.missing) | (axis in found.incomplete)
        figures = []
        for asked in request.asked:
            own = found.figures[request.estimate(asked, has_ids=has_ids)]
            parts = np.broadcast_arrays(own.value, own.low, own.high, own.modelled)
            figures.append(_rounded(Figures(*(part[listed] for part in parts)), asked, request))
        return cls(request, groups[:, listed], tuple(figures))

    @property
    def estimated_margins(self) -> list[int]:
        """The rows of the table, counted from 0, whose margin the report marks with †."""
        marked = [own.modelled & ~np.isnan(own.value) for own in self.figures]
        return np.flatnonzero(np.transpose(marked)).tolist()

    def _values(self) -> list[FloatArray]:
        count = len(self.figures)
        numbers = np.array([(each.value, each.low, each.high) for each in self.figures])
        estimates = np.tile(np.arange(count, dtype=float), self.groups.shape[1])
        by = self.groups.repeat(count, axis=1)
        return [*by, estimates, *numbers.transpose(1, 2, 0).reshape(3, -1)]

    def to_frame(self, library: str) -> Any:
        texts = tuple(asked.text for asked in self.request.asked)
        columns: list[Column] = [
            *self.request.categories,
            CategoricalColumn(OWN_COLUMNS[0], texts, type="text"),
            *(NumericColumn(name, -inf, inf) for name in OWN_COLUMNS[1:]),
        ]
        return to_frame(columns, self._values(), library, nulls=bool(np.isnan(self.groups).any()))

    def to_csv(self) -> bytes:
        values, by = self._values(), self.request.categories
        labels = [(*column.values, "") for column in by]
        labels.append(tuple(asked.text for asked in self.request.asked))
        cells = [
            np.array(own, object)[np.nan_to_num(places, nan=-1).astype(np.int64)].tolist()
            for own, places in zip(labels, values, strict=False)
        ]
        cells += [[written(number) for number in own.tolist()] for own in values[-3:]]
        return csv_bytes([*(column.name for column in by), *OWN_COLUMNS], zip(*cells, strict=True))


def written(number: float, separator: str = "") -> str:
    return "" if np.isnan(number) else f"{number:z{separator}.15g}"


def _rounded(figures: Figures, asked: Asked, request: Request) -> Figures:
    """Keep three digits of each number and of its margin's width, and round the margin outwards."""
    widths = figures.high - figures.low

    def rounded(numbers: FloatArray, rounding: np.ufunc) -> FloatArray:
        sizes = np.clip(np.abs(numbers), 1e-6 * np.minimum(widths, 1), widths)
        powers = np.floor(np.log10(np.maximum(sizes, 1e-12 * np.abs(numbers) + 1e-300))) - 2
        powers = powers if asked.column else np.maximum(powers, 0)
        # Without the inner rounding, 0.07 would be 7.000000000000001 hundredths, and become 0.08.
        return shifted(rounding(np.round(shifted(numbers, -powers), 6)), powers)

    low, high = rounded(figures.low, np.floor), rounded(figures.high, np.ceil)
    if asked.column is None and request.weight is None:  # the true count is a whole number
        low = np.minimum(np.ceil(figures.low), high := np.floor(figures.high))
    found = replace(figures, value=rounded(figures.value, np.rint), low=low, high=high)
    if asked.column is None or asked.kind == "sum":
        return found.within(-inf, inf)
    return found.within(asked.column.low, asked.column.high)
