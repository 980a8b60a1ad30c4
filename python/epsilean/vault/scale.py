"""Refuses clients whose rows do not fit a lattice that was scaled to the public rows."""

from collections.abc import Sequence

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.statistics import LATTICE_RADIUS, MISSING
from epsilean.errors import InputError
from epsilean.vault.engines.blocks import block_slices
from epsilean.vault.reading.repairs import FEW, are_many

# A larger share of shortened rows could make a cluster, whose centre would be wrong.
_SHORTENED_SHARE = 0.001
# Rows that all lie within this many steps have clusters too fine for the lattice.
_LEAST_EXTENT = 8


def require_to_scale(clients: Sequence[IntArray]) -> None:
    if (count := sum(map(len, clients))) <= FEW:
        return
    shortened, lows, highs = 0, [], []
    for points in (rows[span] for rows in clients for span in block_slices(*rows.shape)):
        present = np.where(points == MISSING, 0, points).astype(np.float32)
        edge = LATTICE_RADIUS - 2 * np.sqrt(points.shape[1])  # for rounding
        shortened += int((np.einsum("ij,ij->i", present, present) > edge**2).sum())
        lows.append(present.min(axis=0))
        highs.append(present.max(axis=0))
    too_far = are_many(shortened, count, _SHORTENED_SHARE)
    if too_far or 0 < (np.max(highs, axis=0) - np.min(lows, axis=0)).max() < _LEAST_EXTENT:
        raise InputError(
            "Without bounds, the public data sets the scale, but the clients' rows lie "
            f"{'far outside it' if too_far else 'far closer together'}, so the centres would be "
            "wrong. Give bounds=(low, high) or schema=."
        )
