"""Exact functions of rows, for the data holder. Nothing that these return may be published."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from epsilean.core.arrays import FloatArray
from epsilean.core.lattice import Lattice
from epsilean.core.queries import Relation
from epsilean.errors import InputError
from epsilean.tables.entries import ANY_ROWS
from epsilean.tables.header import Header
from epsilean.tables.schema import Schema, positional_names
from epsilean.vault.notes import Report, tell_of_table
from epsilean.vault.public import guess_names
from epsilean.vault.reading.partitions import is_partitioned, partitions_of
from epsilean.vault.reading.table import column_names, open_table
from epsilean.vault.sources import about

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
    rows = table.all_features()
    tell_of_table(table.repairs, relation, report)
    return rows


def values(path: Path, schema: Schema, report: Report) -> FloatArray:
    """Return the values of every row, of shape (columns, n), with n at least 1."""
    table = open_table(path, _for_other_rows(schema, path), "add-remove")
    with about(str(path)):
        blocks = list(table.values())
        table.repairs.require_readable_columns(allow_empty=True)
    if not blocks:
        raise InputError(f"{path} has no rows, so there is nothing to compare.")
    for line in table.repairs.messages():
        report.note(f"{path}: {line}")
    return np.concatenate(blocks, axis=1)


def names_among(path: Path, schema: Schema) -> list[str]:
    """Return the schema's columns that a file's header has, or all of them if it has none."""
    header = Header(guess_names(path), "")
    return [name for name in schema.names if header.matches(name)] or list(schema.names)


def squared_distances(
    data: Any, schema: Schema, lattice: Lattice, centers: FloatArray, report: Report
) -> Iterator[FloatArray]:
    """Yield each row's squared distance to each centre, in blocks.

    Rows are clamped to the schema's bounds, and measured on the values that they have. Every
    feature is stretched as the lattice stretches it, and the least stretched keeps its own units.
    """
    stretch = lattice.steps / lattice.steps.min()
    # Measuring from among the centres keeps the precision when the bounds are loose.
    origin = centers.mean(axis=0)
    targets = (centers - origin) * stretch
    step = max(1, _MATRIX_ENTRIES // len(centers))
    table = open_table(data, _for_other_rows(schema, data), "replace")
    for block in table.features():
        for start in range(0, len(block), step):
            points = (block[start : start + step] - origin) * stretch
            missing, squares = np.isnan(points), (targets**2).sum(axis=1)
            if missing.any():
                points[missing], squares = 0, ~missing @ targets.T**2
            squares = (points**2).sum(axis=1)[:, None] + squares
            yield np.maximum(squares - 2 * points @ targets.T, 0)
    table.repairs.require_readable_columns(allow_empty=True)
    for line in table.repairs.messages():
        report.note(line)


def _for_other_rows(schema: Schema, data: Any) -> Schema:
    """Forget what held only for the released table. Unnamed columns are a file's, in order."""
    schema = replace(schema, file=replace(schema.file, rows=ANY_ROWS))
    if not isinstance(data, str | os.PathLike):
        return schema
    if schema.file.names is not None or schema.file.sheet is not None:
        # This file may have a header where that one had none, and other sheets.
        for sheet in (schema.file.sheet, None):
            headed = replace(schema, file=replace(schema.file, names=None, sheet=sheet))
            with suppress(InputError):
                open_table(data, headed, "replace")
                return headed
    if schema.names == positional_names(len(schema.names)):
        with suppress(InputError):  # opening the table says what is wrong
            names = column_names(data)
            if len(names) == len(schema.names) and set(names).isdisjoint(schema.names):
                pairs = zip(schema.columns, names, strict=True)
                return replace(schema, columns=tuple(replace(c, name=name) for c, name in pairs))
    return schema
