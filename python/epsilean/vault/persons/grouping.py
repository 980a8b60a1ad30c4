"""Makes a client of each person: all the rows that bear one ID."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.compiling import inlined, kernel
from epsilean.core.arrays import IntArray
from epsilean.errors import InputError
from epsilean.links import implements
from epsilean.text import LEGACY_ENCODING
from epsilean.vault.encoding import no_rows
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.notes import Report
from epsilean.vault.persons.identities import as_text, number_persons
from epsilean.vault.reading.repairs import are_many
from epsilean.vault.sources import CodeLayout, Layout


@implements("person_isZCDP", "person_isPureDP", "person_isApproxDP")
def group_persons(
    blocks: Iterable[IntArray], ids: Sequence[Any], layout: Layout, seed: int | None, report: Report
) -> ClientEngine:
    """Group rows by `ids`, their raw cells in the same order. Rows with no ID are left out.

    Such a row may be anyone's, so wherever it was put it could add to a person's bounded share.
    """
    key = secrets.token_bytes(8) if seed is None else seed.to_bytes(8)
    persons, hashes = _numbered(ids, layout, key)
    counts = np.bincount(persons + 1, minlength=1)
    sizes = counts[1:]
    _tell(sizes, int(counts[0]), report)
    empty = no_rows(layout)
    rows = np.empty((sizes.sum(), empty.shape[1]), empty.dtype)
    places, done = sizes.cumsum() - sizes, 0
    for block in blocks:
        owners = persons[done : done + len(block)]
        done += len(block)
        if len(owners) == len(block):
            _place(np.ascontiguousarray(block, rows.dtype), owners, places, rows)
    if done != len(persons):
        raise ValueError("The rows and their IDs are not as many.")
    # Only a selection keeps some of a person's rows, and no selection is of points.
    if isinstance(layout, CodeLayout):
        _shuffle(rows, sizes, hashes)
    return ClientEngine([rows], sizes)


def count_persons(ids: Sequence[Any], layout: Layout) -> int:
    return len(_numbered(ids, layout, b"")[1])


def _numbered(
    ids: Sequence[Any], layout: Layout, key: bytes
) -> tuple[IntArray, NDArray[np.uint64]]:
    encoding = layout.schema.file.encoding or LEGACY_ENCODING
    return number_persons([*map(as_text, ids)], key, encoding)


def _tell(sizes: IntArray, without_id: int, report: Report) -> None:
    if are_many(without_id, int(sizes.sum()) + without_id):
        raise InputError(
            f"{without_id:,} of the {sizes.sum() + without_id:,} rows have no ID, so they could be "
            "anyone's, and leaving so many out would distort the release. Check the column given "
            "to --person. Give each such row its person's ID, or remove it."
        )
    found = f"Found {len(sizes):,} persons, with up to {sizes.max(initial=0):,} rows each"
    report.note(f"{found} (exact, so not for publishing).")
    if without_id:
        report.warn(
            f"Rows with no ID: {without_id:,} (exact, so not for publishing). They could be "
            "anyone's, so they are left out."
        )


@kernel
def _place(block: IntArray, owners: IntArray, places: IntArray, rows: IntArray) -> None:
    for row, owner in enumerate(owners):
        if owner >= 0:
            for column in range(block.shape[1]):
                rows[places[owner], column] = block[row, column]
            places[owner] += 1


@implements("person_order")
@kernel
def _shuffle(rows: IntArray, sizes: IntArray, hashes: NDArray[np.uint64]) -> None:
    """Order each person's rows by their values, and shuffle them with the ID's hash as the seed.

    A person's first k rows are then a fair sample, whatever the others' rows and the file's order.
    """
    start = 0
    for person, size in enumerate(sizes):
        own, state = rows[start : start + size], hashes[person]
        start += size
        if size == 1:
            continue
        digests = np.full(size, state)
        for row in range(size):
            for code in own[row]:
                digests[row] = _mix(digests[row] + np.uint64(code))
        order = np.argsort(digests)
        for last in range(size - 1, 0, -1):
            state = _mix(state + np.uint64(last))
            other = np.int64(state % np.uint64(last + 1))
            order[last], order[other] = order[other], order[last]
        before = own.copy()
        for row in range(size):
            for column in range(own.shape[1]):
                own[row, column] = before[order[row], column]


@inlined
def _mix(word: np.uint64) -> np.uint64:
    """The finalizer of SplitMix64 (Steele, Lea and Flood, 2014). Privacy holds for any function."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
