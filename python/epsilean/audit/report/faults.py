"""The sources' faults, each reproduced in a few lines, which the auditor must catch.

Outputs are rounded to a coarse grid unless float noise is the fault, so that each is caught for
its own reason. With `repaired`, the same audit must find nothing.
"""

from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np

from epsilean.audit.report.findings import Finding, sampled
from epsilean.audit.runs import Mechanism
from epsilean.core.arrays import FloatArray
from epsilean.core.statistics import LATTICE_RADIUS, Clipping, ClusterSums, Nearest
from epsilean.vault.engines.chunks import ChunkEngine

_SAMPLES = 200_000
# The least σ that makes a query of sensitivity 1 (1, 1e-6)-DP, and the clipping bound, as in the
# FedDP reference's configuration for rows.
_MULTIPLIER, _DELTA, _BOUND = 4.22468, 1e-6, 11


def _normal(sigma: float, size: int) -> FloatArray:
    return np.random.default_rng().normal(0, sigma, size)


def _caught(
    fault: str, title: str, mechanism: Mechanism, pair: tuple[Any, Any], **claim: Any
) -> list[Finding]:
    delta = claim.pop("delta", 0)
    bounds = {quantity: {fault: bound} for quantity, bound in claim.items()}
    found = sampled(title, mechanism, pair, _SAMPLES, delta=delta, **bounds)
    return [replace(finding, claims=(), fault=fault) for finding in found]


def _source_lloyd(rows: Any, size: int, rho: float, *, rounded: bool = True) -> FloatArray:
    """The derivation's code for one cluster and one round: a noisy sum over the exact count."""
    centers = (np.sum(rows) + _normal(sqrt(3 / rho), size)) / max(1, len(rows))
    return np.asarray(np.round(centers, 1) if rounded else centers)


def lloyd_unclipped(repaired: bool = False) -> list[Finding]:
    def mechanism(rows: Any, size: int) -> FloatArray:
        return _source_lloyd(np.clip(rows, -1, 1) if repaired else rows, size, 0.5)

    title = "The source's noisy Lloyd, with a row of norm 10"
    return _caught("lloyd_unclipped", title, mechanism, ([0], [10]), rho=0.5)


def lloyd_exact_counts(repaired: bool = False) -> list[Finding]:
    def mechanism(rows: Any, size: int) -> FloatArray:
        if not repaired:
            return _source_lloyd(rows, size, 0.01)
        sums, counts = (total + _normal(sqrt(3 / 0.01), size) for total in (sum(rows), len(rows)))
        return np.asarray(np.round(sums / np.maximum(counts, 1), 1))

    title = "The source's noisy Lloyd, if a row may be added"
    return _caught("lloyd_exact_counts", title, mechanism, ([0], [0, 0]), rho=0.01)


def lloyd_nan(repaired: bool = False) -> list[Finding]:
    def mechanism(rows: Any, size: int) -> FloatArray:
        return _source_lloyd(np.nan_to_num(rows) if repaired else rows, size, 0.5)

    title = "The source's noisy Lloyd, with a NaN row"
    return _caught("lloyd_nan", title, mechanism, ([0], [np.nan]), rho=0.5)


def lloyd_float_noise(repaired: bool = False) -> list[Finding]:
    def mechanism(rows: Any, size: int) -> FloatArray:
        return _source_lloyd(rows, size, 0.5, rounded=repaired)

    title = "The source's noisy Lloyd, read to the last bit"
    return _caught("lloyd_float_noise", title, mechanism, ([0], [1]), rho=0.5)


def gaussian_as_pure(repaired: bool = False) -> list[Finding]:
    """σ = 1 is 0.5-zCDP. It would be 1-DP if the lemma held, but it needs δ = 0.127."""

    def mechanism(value: int, size: int) -> FloatArray:
        return np.asarray(np.round(value + _normal(1, size), 1))

    title = "Gaussian noise at ρ = 0.5, said to give ε = 1"
    delta = 0.127 if repaired else 0
    return _caught("gaussian_as_pure", title, mechanism, (0, 1), epsilon=1, delta=delta)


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


def feddp_second_moment(repaired: bool = False) -> list[Finding]:
    """Rows are clipped to C, so their products move by C², but the noise is scaled to C."""

    def mechanism(rows: Any, size: int) -> FloatArray:
        moment = np.square(np.clip(rows, -_BOUND, _BOUND)).sum()
        sigma = _MULTIPLIER * (_BOUND**2 if repaired else _BOUND)
        return np.asarray(np.round(moment + _normal(sigma, size)))

    title = "The reference's second moment, adding a row"
    return _caught("feddp_second_moment", title, mechanism, ([], [_BOUND]), epsilon=1, delta=_DELTA)


def feddp_unclipped(repaired: bool = False) -> list[Finding]:
    def mechanism(rows: Any, size: int) -> FloatArray:
        total = np.sum(np.clip(rows, -_BOUND, _BOUND) if repaired else rows)
        return np.asarray(np.round(total + _normal(_MULTIPLIER * _BOUND, size)))

    title = "The reference's Lloyd sums, with a row of norm 1000"
    return _caught("feddp_unclipped", title, mechanism, ([], [1000]), epsilon=1, delta=_DELTA)


def feddp_copied_rows(repaired: bool = False) -> list[Finding]:
    """Client rows join the server's, and k-means++ seeding outputs one of those as it is."""

    def mechanism(rows: Any, size: int) -> Any:
        server_rows = [*range(100), *([] if repaired else rows)]
        return np.random.default_rng().choice(server_rows, size)

    title = "A centre seeded from server rows that include a client's"
    return _caught("feddp_copied_rows", title, mechanism, ([], [0.5]), epsilon=1, delta=_DELTA)


ALL = (
    gaussian_as_pure,
    two_clusters_change,
    lloyd_unclipped,
    lloyd_exact_counts,
    lloyd_nan,
    lloyd_float_noise,
    feddp_second_moment,
    feddp_unclipped,
    feddp_copied_rows,
)
