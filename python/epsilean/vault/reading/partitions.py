"""Dask arrays and dataframes, seen as a header and a list of tables. Dask is not imported here."""

from typing import Any

import numpy as np

from epsilean.errors import InputError


def is_partitioned(data: object) -> bool:
    return hasattr(type(data), "to_delayed")


def header_of(data: Any) -> Any:
    """Return a table that has the same columns, and can be opened without computing anything."""
    if not is_partitioned(data):
        return data
    if hasattr(data, "columns"):
        import pandas

        return pandas.DataFrame(columns=data.columns)
    if len(getattr(data, "shape", ())) != 2 or np.isnan(data.shape[1]):
        raise InputError("Pass a Dask dataframe, or a 2D Dask array whose width is known.")
    return np.empty((0, data.shape[1]), data.dtype)


def partitions_of(data: Any) -> list[Any]:
    """Return a delayed table for each run of whole rows, in order."""
    if hasattr(data, "columns"):
        return list(data.to_delayed())
    return list(data.rechunk({1: -1}).to_delayed().ravel())
