"""Reads a table, maps it to the lattice, and hands it to an engine. Nothing is charged here."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from epsilean.core.arrays import Points
from epsilean.extras import require_extra
from epsilean.release.features import FeatureSpace
from epsilean.vault.curator import Engine
from epsilean.vault.engines.chunks import ChunkEngine
from epsilean.vault.engines.memory import block_slices
from epsilean.vault.engines.threads import map_in_threads
from epsilean.vault.reading.partitions import header_of, is_partitioned, partitions_of
from epsilean.vault.reading.repairs import HEAVY_SHARE, Repairs
from epsilean.vault.reading.table import Table, open_table

# Takes the work done, and the whole if that is known.
Progress = Callable[[float, float | None], object]

# A file's points past this size are kept on disk.
MEMORY_BYTES = 256 * 2**20
_SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Loaded:
    """The rows behind an engine, and their repairs, unless those were light and went uncounted."""

    engine: Engine
    repairs: Repairs | None


def encode_table(table: Table, space: FeatureSpace, *, strict: bool = False) -> Iterator[Points]:
    """Yield the table's lattice points in blocks."""
    lattice, array = space.lattice, table.array
    if array is None or strict:
        yield from map(lattice.encode, table.features(strict=strict))
        return
    # The kernel repairs a float array by the same rules, but does not count the repairs. That takes
    # a pass of its own, so that no row has a say in which code reads the others.
    if _seems_damaged(table):
        deque(table.features(), maxlen=0)
    fill = space.schema.fill_values if table.neighbors == "replace" else None
    points = np.empty(array.shape, np.int16)
    yield from map_in_threads(
        lambda rows: lattice.encode(array[rows], fill, points[rows]), block_slices(*array.shape)
    )


def encode_whole(table: Table, space: FeatureSpace) -> Points:
    """Return all the table's lattice points, of which there may be none."""
    return np.concatenate([_no_points(space), *encode_table(table, space)])


def _seems_damaged(table: Table) -> bool:
    """Judge by a sample whether an array's repairs are worth counting."""
    assert table.array is not None
    sample = table.array[:: 1 + len(table.array) // _SAMPLE_ROWS]
    low, high = table.schema.feature_bounds
    outside = ~((low <= sample) & (sample <= high))
    damaged = max(np.isnan(sample).any(axis=1).sum(), outside.sum(axis=0).max())
    return bool(damaged > HEAVY_SHARE / 2 * len(sample))


def warn_of_repairs(repairs: Repairs | None) -> None:
    """Warn the caller of `fit` if enough was repaired to distort the clusters. One row is not."""
    if repairs is not None and repairs.heavy and repairs.changed > 1:
        warnings.warn(
            "Much of the data was repaired, which will distort the clusters. Check the bounds or "
            "the schema. Not for publishing:\n" + "\n".join(repairs.messages()),
            stacklevel=3,
        )


@contextmanager
def load_rows(
    data: Any,
    space: FeatureSpace,
    neighbors: str,
    *,
    strict: bool = False,
    scheduler: str | None = None,
    progress: Progress = lambda done, total: None,
) -> Iterator[Loaded]:
    """Read every row once. With `strict`, refuse a column in which nothing can be read."""
    table: Table = open_table(
        header_of(data),
        space.schema,
        neighbors,
        lambda done: progress(done, getattr(table, "size", None)),
    )
    if scheduler is not None or is_partitioned(data):
        require_extra("dask", "dask", *(["distributed"] if scheduler is not None else []))
        with _load_on_cluster(data, table, space, scheduler) as loaded:
            if strict and loaded.repairs is not None:
                loaded.repairs.require_readable_columns()
            yield loaded
        return
    memory = MEMORY_BYTES if isinstance(data, str | os.PathLike) else float("inf")
    with closing(ChunkEngine(encode_table(table, space, strict=strict), memory)) as engine:
        yield Loaded(engine, table.repairs)


@contextmanager
def _load_on_cluster(
    data: Any, table: Table, space: FeatureSpace, scheduler: str | None
) -> Iterator[Loaded]:
    """Workers read partitions and Parquet row groups. Other files are read here and sent."""
    from dask import delayed

    from epsilean.vault.engines.dask import DaskEngine, connect
    from epsilean.vault.reading.repairs import merge_repairs

    with connect(scheduler) as cluster:
        pieces = partitions_of(data) if is_partitioned(data) else table.pieces()
        if pieces:
            read = delayed(partial(_read_piece, space, table.neighbors))
            results = cluster.persist([read(piece) for piece in pieces])
            repairs = merge_repairs(cluster.compute([delayed(itemgetter(1))(r) for r in results]))
            blocks = cluster.persist([delayed(itemgetter(0))(result) for result in results])
            yield Loaded(DaskEngine(cluster, blocks), repairs)
        else:
            # As the arguments of tasks, blocks stay with the scheduler and outlive any worker.
            points = chain([_no_points(space)], encode_table(table, space))
            blocks = [cluster.persist([delayed(np.asarray)(block)])[0] for block in points]
            yield Loaded(DaskEngine(cluster, blocks), table.repairs)


def _read_piece(space: FeatureSpace, neighbors: str, piece: Any) -> tuple[Points, Repairs | None]:
    table = piece if isinstance(piece, Table) else open_table(piece, space.schema, neighbors)
    blocks = map(space.lattice.encode, table.features())
    return np.concatenate([_no_points(space), *blocks]), table.repairs


def _no_points(space: FeatureSpace) -> Points:
    return np.empty((0, space.lattice.width), np.int16)
