"""What sets each cluster apart from the rest, worked out from released values alone."""

from dataclasses import dataclass
from math import floor, log10

import numpy as np

from epsilean.clustering.features import MIN_STEPS, FeatureSpace
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.tables.schema import CategoricalColumn, Column

# A column that differs by less than this part of the cluster's first trait is not worth a line.
_WORTH_TELLING = 0.15
# "Who is here" says more than "who is not", unless the absence is this much greater.
_STRIKING_ABSENCE = 1.5
_MAX_PLAIN_LENGTH = 9
MOSTLY_MISSING = "mostly missing"


@dataclass(frozen=True)
class Trait:
    """One feature of a centre, beside the average of all the centres by their sizes.

    The positions run from 0 to 1: over all shares, or from the least centre to the greatest.
    A column that the cluster mostly lacks has no `position`.
    """

    column: Column
    category: str | None
    value: str
    overall: str
    position: float | None
    overall_position: float

    @property
    def name(self) -> str:
        return self.column.name + ("" if self.category is None else f": {self.category}")


def traits_of(
    space: FeatureSpace, centers: FloatArray, sizes: IntArray, most: int = 4
) -> list[list[Trait]]:
    """For each cluster, list the columns in which it is furthest from the average, furthest first.

    Distance is the clustering's own, so these are the columns that made the cluster. Columns that
    it mostly lacks, which are NaN in `centers`, come after the first.
    """
    known = ~np.isnan(centers)
    weights = np.maximum(sizes, 1e-9)[:, None] * known
    with np.errstate(invalid="ignore"):
        overall = np.nansum(centers * weights, axis=0) / weights.sum(axis=0)
    offsets = np.where(known, centers - overall, 0) * space.lattice.steps
    # Less than a step of the lattice is rounding.
    offsets[np.abs(offsets) < 1] = 0
    spans = space.schema.feature_spans
    starts = [span.start for span in spans]
    distances = np.sqrt(np.add.reduceat(offsets**2, starts, axis=1))

    def trait(cluster: int, position: int) -> Trait:
        column, span = space.schema.columns[position], spans[position]
        if not known[cluster, span.start]:
            return Trait(column, None, MOSTLY_MISSING, "", None, 0)
        if isinstance(column, CategoricalColumn):
            moved = offsets[cluster, span]
            striking = np.maximum(moved, -moved / _STRIKING_ABSENCE)
            category = int(np.argmax(striking if moved.any() else centers[cluster, span]))
            here, usual = float(centers[cluster, span][category]), float(overall[span][category])
            return Trait(
                column, column.display(category), f"{here:.0%}", f"{usual:.0%}", here, usual
            )
        values = centers[known[:, span.start], span.start]
        pair = np.array([centers[cluster, span.start], overall[span.start]])
        if column.is_date:
            texts = [column.display(day) for day in pair]
        else:
            texts = number_texts(pair, values, space.lattice.steps[span.start])
        low, extent = values.min(), np.ptp(values)
        here, usual = np.clip((pair - low) / extent, 0, 1).tolist() if extent else (0.5, 0.5)
        return Trait(column, None, texts[0], texts[1], here, usual)

    described = []
    for cluster, row in enumerate(distances):
        furthest, has = np.argsort(-row, kind="stable"), known[cluster, starts]
        worthwhile = furthest[has[furthest] & (row[furthest] >= _WORTH_TELLING * row.max())]
        told = [*worthwhile[:1], *np.flatnonzero(~has), *worthwhile[1:]][:most]
        described.append([trait(cluster, position) for position in told])
    return described


def largest_clusters(sizes: IntArray, most: int) -> list[int]:
    """Choose the clusters to show, in their own order."""
    return sorted(np.argsort(-sizes, kind="stable")[:most].tolist())


def number_texts(numbers: FloatArray, among: FloatArray, steps_per_unit: float) -> list[str]:
    """Write numbers with the digits that it takes to tell apart the centres `among`."""
    largest = float(np.abs(among).max())
    # The last digit is about a hundredth of the range, and no finer than the lattice resolves.
    extent = max(np.ptp(among), min(MIN_STEPS / steps_per_unit, largest)) or 1
    last = floor(log10(2 * extent)) - 2
    plain = f"z,.{max(-last, 0)}f"
    if max(len(format(end, plain)) for end in (among.min(), among.max())) <= _MAX_PLAIN_LENGTH:
        return [format(number, plain) for number in numbers]
    digits = int(np.clip(floor(log10(largest or extent)) - last + 1, 1, 16))
    return [f"{number:.{digits}g}" for number in numbers]
