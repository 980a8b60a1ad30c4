"""The sources' faults, each reproduced in a few lines, which the auditor must catch.

Outputs are rounded to a coarse grid unless float noise is the fault, so that each is caught for
its own reason. With `repaired`, the same audit must find nothing.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from math import sqrt
from typing import Any

import numpy as np

from epsilean.audit.report.findings import Check, Finding, sampled
from epsilean.core.arrays import FloatArray
from epsilean.core.statistics import LATTICE_RADIUS, Clipping, ClusterSums, Nearest
from epsilean.vault.engines.chunks import ChunkEngine

_SAMPLES = 200_000
# The least σ that makes a query of sensitivity 1 (1, 1e-6)-DP, and the clipping bound, as in the
# FedDP reference's configuration for rows.
_MULTIPLIER, _BOUND = 4.22468, 11
_FEDDP = {"epsilon": 1, "delta": 1e-6}


def _audited(
    title: str, pair: tuple[Any, Any], *, delta: float = 0, repair_delta: float = 0, **claim: float
) -> Callable[[Callable[..., Any]], Check]:
    """Turn `mechanism(data, size, repaired)` into a check of its claimed `epsilon` or `rho`."""

    def make_check(mechanism: Callable[..., Any]) -> Check:
        @wraps(mechanism)
        def check(repaired: bool = False) -> list[Finding]:
            fault, run = mechanism.__name__, partial(mechanism, repaired=repaired)
            bounds = {quantity: {fault: bound} for quantity, bound in claim.items()}
            at = delta + repaired * repair_delta
            found = sampled(title, run, pair, _SAMPLES, delta=at, **bounds)
            return [replace(finding, claims=(), fault=fault) for finding in found]

        return check

    return make_check


def _normal(sigma: float, size: int) -> FloatArray:
    return np.random.default_rng().normal(0, sigma, size)


def _source_lloyd(rows: Any, size: int, rho: float, *, rounded: bool = True) -> FloatArray:
    """The derivation's code for one cluster and one round: a noisy sum over the exact count."""
    centers = (np.sum(rows) + _normal(sqrt(3 / rho), size)) / max(1, len(rows))
    return np.asarray(np.round(centers, 1) if rounded else centers)


@_audited("The source's noisy Lloyd, with a row of norm 10", ([0], [10]), rho=0.5)
def lloyd_unclipped(rows: Any, size: int, repaired: bool) -> FloatArray:
    return _source_lloyd(np.clip(rows, -1, 1) if repaired else rows, size, 0.5)


@_audited("The source's noisy Lloyd, if a row may be added", ([0], [0, 0]), rho=0.01)
def lloyd_exact_counts(rows: Any, size: int, repaired: bool) -> FloatArray:
    if not repaired:
        return _source_lloyd(rows, size, 0.01)
    sums, counts = (total + _normal(sqrt(3 / 0.01), size) for total in (sum(rows), len(rows)))
    return np.asarray(np.round(sums / np.maximum(counts, 1), 1))


@_audited("The source's noisy Lloyd, with a NaN row", ([0], [np.nan]), rho=0.5)
def lloyd_nan(rows: Any, size: int, repaired: bool) -> FloatArray:
    return _source_lloyd(np.nan_to_num(rows) if repaired else rows, size, 0.5)


@_audited("The source's noisy Lloyd, read to the last bit", ([0], [1]), rho=0.5)
def lloyd_float_noise(rows: Any, size: int, repaired: bool) -> FloatArray:
    return _source_lloyd(rows, size, 0.5, rounded=repaired)


@_audited("Gaussian noise at ρ = 0.5, said to give ε = 1", (0, 1), epsilon=1, repair_delta=0.127)
def gaussian_as_pure(value: int, size: int, repaired: bool) -> FloatArray:
    """σ = 1 is 0.5-zCDP. It would be 1-DP if the lemma held, but it needs δ = 0.127."""
    return np.asarray(np.round(value + _normal(1, size), 1))


def two_clusters_change(repaired: bool = False) -> list[Finding]:
    centers = np.array([[LATTICE_RADIUS], [-LATTICE_RADIUS]])
    sums = ClusterSums(Nearest(centers), Clipping(0 * centers, np.full(2, LATTICE_RADIUS)))
    before, after = (ChunkEngine([row[None]]).totals([sums])[0] for row in centers)
    finding = Finding(
        "Replacing the row +1 by −1, with centres ±1",
        "exact",
        (),
        "sums that change",
        2 if repaired else 1,
        float(np.count_nonzero(before != after)),
        "Computed by the engine that releases use.",
        fault="two_clusters_change",
    )
    return [finding]


@_audited("The reference's second moment, adding a row", ([], [_BOUND]), **_FEDDP)
def feddp_second_moment(rows: Any, size: int, repaired: bool) -> FloatArray:
    """Rows are clipped to C, so their products move by C², but the noise is scaled to C."""
    moment = np.square(np.clip(rows, -_BOUND, _BOUND)).sum()
    sigma = _MULTIPLIER * (_BOUND**2 if repaired else _BOUND)
    return np.asarray(np.round(moment + _normal(sigma, size)))


@_audited("The reference's Lloyd sums, with a row of norm 1000", ([], [1000]), **_FEDDP)
def feddp_unclipped(rows: Any, size: int, repaired: bool) -> FloatArray:
    total = np.sum(np.clip(rows, -_BOUND, _BOUND) if repaired else rows)
    return np.asarray(np.round(total + _normal(_MULTIPLIER * _BOUND, size)))


@_audited("A centre seeded from server rows that include a client's", ([], [0.5]), **_FEDDP)
def feddp_copied_rows(rows: Any, size: int, repaired: bool) -> Any:
    """Client rows join the server's, and k-means++ seeding outputs one of those as it is."""
    server_rows = [*range(100), *([] if repaired else rows)]
    return np.random.default_rng().choice(server_rows, size)


ALL = (
    *(gaussian_as_pure, two_clusters_change),
    *(lloyd_unclipped, lloyd_exact_counts, lloyd_nan, lloyd_float_noise),
    *(feddp_second_moment, feddp_unclipped, feddp_copied_rows),
)
