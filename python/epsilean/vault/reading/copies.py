"""Refuses people who are given twice: as two clients, or as a client and as public rows."""

import hashlib
import os
from collections.abc import Hashable, Iterator, Sequence
from operator import length_hint
from pathlib import Path
from typing import Any

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.errors import InputError
from epsilean.vault.reading.folders import VARIED_ROWS, find_parts, identity
from epsilean.vault.reading.partitions import is_partitioned
from epsilean.vault.sources import client_name

PUBLIC = "The public data"
# Enough of a table's rows to tell a copy, and few enough to cost nothing.
_PROBES, _HEAD_BYTES = 128, 2**16


def require_separate(clients: Sequence[Any], public: Any = None) -> None:
    """Refuse a file or a table that is given twice, before any row is read."""
    names = [client_name(*pair) for pair in enumerate(clients)] + [PUBLIC]
    owners: dict[Hashable, int] = {}
    for position, table in enumerate([*clients, public]):
        for mark in _marks(table):
            if (first := owners.setdefault(mark, position)) != position:
                raise _given_twice(names[first], names[position])


def require_no_copies(names: Sequence[str], tables: Sequence[IntArray]) -> None:
    """Refuse encoded rows that are also in other tables, in any order, beyond chance."""
    if len(tables) < 2:
        return
    weights = np.random.default_rng(0).integers(2**63, size=tables[0].shape[1]) | 1
    keys = [
        np.einsum("ij,j", rows, weights.astype(rows.dtype)).astype(np.uint16) for rows in tables
    ]
    probed, owners = np.zeros(2**16, bool), dict[int, int]()
    for position, own in enumerate(keys):
        probed[own[:: len(own) // _PROBES + 1]] = True
        is_varied = np.count_nonzero(own[1:] != own[:-1]) >= VARIED_ROWS
        if is_varied and (first := owners.setdefault(hash(own.tobytes()), position)) != position:
            raise _given_twice(names[first], names[position])
    # Equal rows have equal keys, so a probed row is taken from every table that has it.
    hashes = [rows[probed[own]] @ weights for rows, own in zip(tables, keys, strict=True)]
    pooled, totals = np.unique(np.concatenate(hashes), return_counts=True)
    for position, own in reversed(list(enumerate(hashes))):
        distinct, counts = np.unique(own, return_counts=True)
        single = distinct[counts == 1]
        elsewhere = totals[np.searchsorted(pooled, single)] - 1
        # By chance, a row recurs exactly k > 0 times with probability at most about 1/e. So this
        # takes 20 rows or more, and its chance is below 1e-7.
        if np.bincount(elsewhere)[1:].max(initial=0) >= 5 + 0.75 * len(single):
            shared = [np.isin(other, single).sum() for other in hashes]
            shared[position] = 0
            raise _given_twice(names[int(np.argmax(shared))], names[position])


def _marks(table: Any) -> Iterator[Hashable]:
    """Yield keys that a table shares only with itself, or with a copy of its text file."""
    if not isinstance(table, str | os.PathLike):
        if is_partitioned(table) or length_hint(table) >= VARIED_ROWS:
            yield id(table)
        return
    path = Path(table)
    yield from map(identity, find_parts(path) if path.is_dir() else [path])
    if os.access(path, os.R_OK) and path.is_file():
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if b"\0" not in head and len(set(head.splitlines())) >= VARIED_ROWS:
            yield path.stat().st_size, hashlib.sha256(head).digest()


def _given_twice(first: str, second: str) -> InputError:
    if PUBLIC in (first, second):
        return InputError(
            "The public data is also one of the clients, or shares rows with one. Public rows are "
            "not protected at all: give rows that may be published, or none."
        )
    return InputError(
        f"{second} repeats the rows of {first}. People who are given twice count twice, which "
        "weakens their protection. Give each person's rows once."
    )
