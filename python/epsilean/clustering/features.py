"""The public space in which rows are clustered: their columns, bounds and geometry."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from epsilean import vault
from epsilean.algorithms.kmeans.clustering import Region, onto_simplex, with_stand_ins
from epsilean.core.arrays import FloatArray
from epsilean.core.lattice import LARGEST_EXTENT, SMALLEST_EXTENT, Lattice
from epsilean.errors import InputError
from epsilean.release.columns import choose_columns, split_columns
from epsilean.release.job import read_count
from epsilean.release.report.markup import some
from epsilean.tables.header import Header
from epsilean.tables.schema import CategoricalColumn, Schema

# At this many features, each still spans over 300 lattice steps.
MAX_FEATURES = 10_000
MAX_CLUSTERS = 1_024
MAX_CENTER_CELLS = 1_000_000
MIN_STEPS = 100


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """The schema says how rows are read, and the lattice how they are bounded and compared.

    `scale` is whether columns are rescaled by their bounds. `guessed` is whether public rows, and
    not the user, gave the lattice its size.
    """

    schema: Schema
    lattice: Lattice
    scale: bool = False
    guessed: bool = False

    @classmethod
    def box(cls, schema: Schema, *, scale: bool = True) -> "FeatureSpace":
        _require_few_features(schema)
        lattice = Lattice.box(*schema.feature_bounds, scale=scale, weights=schema.feature_weights)
        return cls(schema, lattice, scale)

    @classmethod
    def ball(cls, names: tuple[str, ...], center: ArrayLike, radius: object) -> "FeatureSpace":
        """Numeric columns without bounds of their own."""
        if not isinstance(radius, Real) or not radius <= LARGEST_EXTENT or radius < SMALLEST_EXTENT:
            raise InputError(f"radius must be a positive, finite number, not {radius!r}.")
        schema = Schema.from_bounds((-LARGEST_EXTENT, LARGEST_EXTENT), names)
        _require_few_features(schema)
        return cls(schema, Lattice.ball(np.broadcast_to(center, len(names)), float(radius)))

    @property
    def region(self) -> Region:
        pairs = zip(self.schema.columns, self.schema.feature_spans, strict=True)
        one_hot = (span for column, span in pairs if isinstance(column, CategoricalColumn))
        return Region(self.lattice.limits, tuple(one_hot))

    def decode(self, points: FloatArray) -> FloatArray:
        """Return centres in the data's own units. The shares of a column's categories sum to 1."""
        region = self.region
        centers = self.lattice.decode(region.project(points))
        for span in region.one_hot:  # again, because the lattice's limits are rounded
            centers[:, span] = onto_simplex(centers[:, span], 1)
        return centers

    def completed(self, means: FloatArray) -> FloatArray:
        """Return the centres that rows are compared with, which have no NaN."""
        return with_stand_ins(means, np.isnan(means), self.lattice.center)

    def in_order_of(self, header: Sequence[str]) -> "FeatureSpace":
        """Put the columns in the order of a frame's. A ball's are in that order already."""
        positions = Header(header, "the data").locate(self.schema.names)
        if positions == sorted(positions):
            return self
        names = [self.schema.names[at] for at in np.argsort(positions)]
        return self.box(self.schema.select(names), scale=self.scale)

    @property
    def layout(self) -> vault.PointLayout:
        return vault.PointLayout(self.schema, self.lattice, self.guessed)

    def warnings(self) -> list[str]:
        """Name the features that their units or their weights leave too few lattice steps."""
        coarse = np.flatnonzero(2 * self.lattice.limits < MIN_STEPS)
        if not coarse.size:
            return []
        names = some([repr(self.schema.feature_names[j]) for j in coarse], 5)
        cause, remedy = "Without scaling", "Let the columns be scaled, or use like units."
        if np.ptp(self.schema.feature_weights):
            cause, remedy = "With these weights", "Make the weights, and the scales, more alike."
        return [
            f"{cause}, {names} would span under {MIN_STEPS} steps of the lattice, "
            f"and count for next to nothing. {remedy}"
        ]

    def check_cluster_count(self, n_clusters: object) -> int:
        most = min(MAX_CLUSTERS, MAX_CENTER_CELLS // self.lattice.width)
        return read_count(n_clusters, "The number of clusters (-k, n_clusters)", most)


def read_box(
    schema: Any, columns: str | None, person: str | None = None, *, scale: bool = True
) -> FeatureSpace:
    """Make the space of a command's --schema and --columns. `person` is the column of IDs."""
    return FeatureSpace.box(choose_columns(schema, split_columns(columns), person), scale=scale)


def without_ids(names: tuple[str, ...], person: str | None) -> tuple[str, ...]:
    ids = Header(names, "the data").matches(person) if person else ()
    return tuple(name for position, name in enumerate(names) if position not in ids)


def read_space(
    header: Callable[[], tuple[str, ...]],
    *,
    bounds: Any = None,
    schema: Any = None,
    radius: Any = None,
    scale: Any = True,
    person: str | None = None,
) -> FeatureSpace:
    """Make the space from one of `bounds`, `schema` and `radius`, and if need be a `header`."""
    if sum(given is not None for given in (bounds, schema, radius)) != 1:
        raise InputError(
            "Give exactly one of bounds=(low, high), schema= and radius=. They must be public "
            "knowledge: bounds taken from the data would break the guarantee."
        )
    if not isinstance(scale, bool | np.bool_):
        raise InputError(f"scale must be True or False, not {scale!r}.")
    if radius is not None:
        return FeatureSpace.ball(without_ids(header(), person), 0, radius)
    if schema is None:
        names = () if isinstance(bounds, Mapping) else without_ids(header(), person)
        schema = Schema.from_bounds(bounds, names)
    return FeatureSpace.box(choose_columns(schema, None, person), scale=bool(scale))


def _require_few_features(schema: Schema) -> None:
    if (count := len(schema.feature_names)) > MAX_FEATURES:
        raise InputError(
            f"The columns make {count:,} features, one for each number and for each category, and "
            f"the limit for clustering is {MAX_FEATURES:,}. Use fewer columns (--columns)."
        )
