"""Reads a table, maps it to the lattice, and hands it to an engine. Nothing is charged here."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from epsilean.core.curator import Engine
from epsilean.core.lattice import Points
from epsilean.engines.chunks import ChunkEngine
from epsilean.engines.memory import block_slices
from epsilean.engines.threads import map_in_threads
from epsilean.release.features import FeatureSpace
from epsilean.tables.reading import Table, open_table
from epsilean.tables.repairs import Repairs

# A file's points past this size are kept on disk.
MEMORY_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Loaded:
    """The rows behind an engine, and what was repaired if that was counted. Not private."""

    engine: Engine
    repairs: Repairs | None


def encode_table(table: Table, space: FeatureSpace, *, strict: bool = False) -> Iterator[Points]:
    """Yield the table's lattice points in blocks."""
    lattice, array = space.lattice, table.array
    if array is None or strict:
        yield from map(lattice.encode, table.features(strict=strict))
        return
    fill = space.schema.fill_values if table.neighbors == "replace" else None
    points = np.empty(array.shape, np.int16)
    yield from map_in_threads(
        lambda rows: lattice.encode(array[rows], fill, points[rows]), block_slices(*array.shape)
    )


@contextmanager
def load_rows(
    data: Any,
    space: FeatureSpace,
    neighbors: str,
    *,
    strict: bool = False,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Iterator[Loaded]:
    """Read every row once. With `strict`, refuse a column in which nothing can be read."""
    table = open_table(data, space.schema, neighbors, progress)
    memory = MEMORY_BYTES if isinstance(data, str | os.PathLike) else float("inf")
    with closing(ChunkEngine(encode_table(table, space, strict=strict), memory)) as engine:
        yield Loaded(engine, table.repairs)
