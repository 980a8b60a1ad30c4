"""Exact functions of rows, for the data holder. Nothing that these return may be published."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from epsilean.core.arrays import FloatArray
from epsilean.core.lattice import Lattice
from epsilean.core.queries import Relation
from epsilean.tables.schema import Schema
from epsilean.vault.notes import Report, tell_of_table
from epsilean.vault.reading.partitions import is_partitioned, partitions_of
from epsilean.vault.reading.table import open_table

_MATRIX_ENTRIES = 2**20


def parts(data: Any) -> Iterator[Any]:
    """Yield a Dask collection's partitions, or else the one table."""
    if is_partitioned(data):
        yield from (part.compute() for part in partitions_of(data))
    else:
        yield data


def features(data: Any, schema: Schema, relation: Relation, report: Report) -> FloatArray:
    """Return the features of every row that a release would use."""
    table = open_table(data, schema, relation.neighbors)
    rows = np.concatenate([np.empty((0, len(schema.feature_names))), *table.features(strict=True)])
    assert table.repairs is not None
    tell_of_table(table.repairs, relation, report)
    return rows


def squared_distances(
    data: Any, schema: Schema, lattice: Lattice, centers: FloatArray
) -> Iterator[FloatArray]:
    """Yield each row's squared distance to each centre, in blocks.

    Rows are clamped to the schema's bounds and filled in, never dropped. Every feature is
    stretched as the lattice stretches it, and the widest keeps its own units.
    """
    stretch = lattice.steps / lattice.steps.min()
    # Measuring from among the centres keeps the precision when the bounds are loose.
    origin = centers.mean(axis=0)
    targets = (centers - origin) * stretch
    step = max(1, _MATRIX_ENTRIES // len(centers))
    for block in open_table(data, schema, "replace").features():
        for start in range(0, len(block), step):
            points = (block[start : start + step] - origin) * stretch
            squares = (points**2).sum(axis=1)[:, None] + (targets**2).sum(axis=1)
            yield np.maximum(squares - 2 * points @ targets.T, 0)
