"""Turns a table's rows, each on its own, into lattice points or cell numbers."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.core.arrays import IntArray, Points
from epsilean.core.derived import with_derived
from epsilean.vault.engines.blocks import block_slices
from epsilean.vault.engines.threads import map_in_threads
from epsilean.vault.reading.repairs import HEAVY_SHARE, ColumnRepairs, Repairs
from epsilean.vault.reading.table import Table
from epsilean.vault.sources import CodeLayout, Layout, PointLayout


def encode_rows(table: Table, layout: Layout) -> Iterator[IntArray]:
    """Yield a table's rows in blocks. Once all are taken, `table.repairs` describes them."""
    if isinstance(layout, CodeLayout):
        yield from (with_derived(block, layout.derived) for block in table.codes())
    elif table.array is None:
        from epsilean.vault.totals.fast.encode import encode

        yield from (encode(layout.lattice, block)[0] for block in table.features())
    else:
        yield from _points_of_array(table, table.array, layout)


def _points_of_array(table: Table, array: NDArray[Any], layout: PointLayout) -> list[Points]:
    """The kernel clamps a float array as the reader would, with no copy."""
    from epsilean.vault.totals.fast.encode import encode

    points = np.empty(array.shape, np.int16)
    blocks = map_in_threads(
        lambda rows: encode(layout.lattice, array[rows], out=points[rows]),
        block_slices(*array.shape),
    )
    # Itemizing repairs takes a slow pass, which only a warning or a refusal needs.
    has_empty = np.isnan(array[:, np.isnan(array[:64]).all(axis=0)]).all(axis=0).any()
    if has_empty or sum(clamped for _, clamped in blocks) > HEAVY_SHARE * len(array):
        deque(table.features(), maxlen=0)
    else:
        table.repairs = Repairs(list(map(ColumnRepairs, layout.schema.columns)), len(array))
    return [block for block, _ in blocks]


def no_rows(layout: Layout) -> IntArray:
    if isinstance(layout, CodeLayout):
        return np.empty((0, len(layout.schema.columns) + len(layout.derived)), np.int32)
    return np.empty((0, layout.lattice.width), np.int16)


def all_rows(table: Table, layout: Layout) -> tuple[IntArray, Repairs]:
    """Return the table's rows as one array, which may be empty, and their repairs."""
    return np.concatenate([no_rows(layout), *encode_rows(table, layout)]), table.repairs
