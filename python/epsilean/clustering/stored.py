"""Reads released clusters back from their folder. The receipt holds the geometry."""

import json
import os
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from epsilean.clustering.clusters import CENTERS_NAME, SIZES_NAME, ClusterRelease
from epsilean.clustering.features import FeatureSpace
from epsilean.core.receipt import FORMAT, VERSION, Receipt
from epsilean.errors import InputError
from epsilean.release.saving import RECEIPT_NAME
from epsilean.tables.schema import Column, NumericColumn, load_schema
from epsilean.text import cannot_open, printable, read_text


def load_clusters(folder: str | os.PathLike[str]) -> ClusterRelease:
    """Load a folder that a clustering wrote. Whether its guarantee holds is for `verify` to say."""
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"Give the path of a release's folder, not {type(folder).__name__}.")
    folder = Path(folder)
    shown = printable(str(folder))
    if not (folder / RECEIPT_NAME).is_file():
        raise InputError(
            f"{shown} is not a folder with a {RECEIPT_NAME}, which holds the scaling that the "
            "centres need. Give the whole folder that the release wrote."
        )
    try:
        return _load(folder, json.loads(read_text(folder / RECEIPT_NAME, "receipt")), shown)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            f"The receipt in {shown} is damaged, or does not fit its tables. Copy the folder again."
        ) from None


def _load(folder: Path, receipt: Any, shown: str) -> ClusterRelease:
    if receipt["format"] != FORMAT:
        raise ValueError
    if receipt["version"] > VERSION:
        raise InputError(f"The release in {shown} is of a newer format. Upgrade epsilean.")
    parameters = receipt["parameters"]
    if "n_clusters" not in parameters:
        raise InputError(f"{shown} holds a synthetic table, not clusters.")
    space = space_of(receipt)
    count = space.check_cluster_count(parameters["n_clusters"])
    rows = _last_rows(folder / CENTERS_NAME, receipt, count)
    means = np.array([[cell or "nan" for cell in row] for row in rows], np.float64)
    _, sizes, bars = zip(*_last_rows(folder / SIZES_NAME, receipt, count), strict=True)
    if means.shape != (count, space.lattice.width) or np.isinf(means).any():
        raise ValueError
    bar = int(bars[0]) if bars[0] else None
    return ClusterRelease(space, means, np.array(sizes, np.int64), bar, receipt)


def space_of(receipt: Receipt) -> FeatureSpace:
    """Return the space in which a release's rows were clustered."""
    # A path here would be opened, so only a table is passed on.
    schema, parameters = load_schema(dict(receipt["schema"])), receipt["parameters"]
    if "radius" in parameters:
        return FeatureSpace.ball(schema.names, parameters["center"], parameters["radius"])
    if "mostly_missing" not in parameters:
        schema = replace(schema, columns=tuple(map(_filled_as_it_was, schema.columns)))
    return FeatureSpace.box(schema, scale=parameters["scale"])


def _filled_as_it_was(column: Column) -> Column:
    """Before receipts had `mostly_missing`, a declared missing value was always filled in."""
    if not column.missing or column.fill is not None:
        return column
    if isinstance(column, NumericColumn):
        return replace(column, fill=(column.low + column.high) / 2)
    return replace(column, fill=column.values[0])


def _last_rows(path: Path, receipt: Any, count: int) -> list[list[str]]:
    """Split the lines of numbers below a header, once the receipt has vouched for the file."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise cannot_open(path, "table", error) from None
    # Git and e-mail may change line endings on the way.
    copies = (content, content.replace(b"\r\n", b"\n"))
    if all(sha256(copy).hexdigest() != receipt["outputs"][path.name] for copy in copies):
        raise InputError(
            f"{printable(str(path))} has changed since it was released, as saving it from a "
            "spreadsheet would do. Use the original."
        )
    return [line.decode().strip('"').split(",") for line in content.splitlines()[-count:]]
