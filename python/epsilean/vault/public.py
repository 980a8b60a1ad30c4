"""What may be read from a table without a charge: its header, and rows that are public."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from epsilean.core.arrays import FloatArray
from epsilean.errors import InputError
from epsilean.tables.entries import FileOptions
from epsilean.tables.schema import Schema
from epsilean.vault.reading.table import column_names, open_table
from epsilean.vault.sources import about, client_name


def common_column_names(clients: Sequence[Any]) -> tuple[str, ...]:
    """Return the clients' column names. They are released, so all must have the same."""
    holders: dict[tuple[str, ...], int] = {}
    for position, client in enumerate(clients):
        with about(client_name(position, client)):
            # An empty list of rows has no names, and agrees with any.
            if names := column_names(client):
                holders.setdefault(names, position)
    if not holders:
        raise InputError("There is no table to name the columns. Give a client, or schema=.")
    first, *others = holders.values()
    if others:
        raise InputError(
            f"Clients {first} and {others[0]} do not have the same columns in the same order. "
            'Name the columns, with schema= or with bounds={"name": (low, high)}.'
        )
    return next(iter(holders))


def guess_names(path: Path, options: FileOptions | None = None) -> tuple[str, ...]:
    """Return the names in the row that looks like the header, for a person to check."""
    from epsilean.vault.reading.files import open_file

    return open_file(path, None, options or FileOptions()).header.names


def read_public(data: Any, schema: Schema) -> FloatArray:
    """Return the features of rows that the user has declared public."""
    with about("The public data"):
        table = open_table(data, schema, "add-remove")
        rows = table.all_features()
        table.repairs.require_readable_columns()
    return rows
