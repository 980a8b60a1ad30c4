"""Our releases as mechanisms that `lower_bound` can run. Each run opens a real curator.

A run costs a good part of a millisecond. So some mechanisms put one copy of the table in each of
many cells, ask once, and take each cell as a run.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from typing import Any, cast

import numpy as np

from epsilean.algorithms.kmeans.clustering import Region
from epsilean.algorithms.kmeans.lloyd import noisy_lloyd
from epsilean.algorithms.kmeans.measuring import measure_rows
from epsilean.algorithms.synthesis import marginals
from epsilean.audit.runs import Mechanism
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.lattice import Lattice
from epsilean.core.queries import gaussian_query
from epsilean.core.statistics import Clipping, ClusterSums, MarginalCounts, Nearest
from epsilean.errors import BudgetExceeded
from epsilean.vault import samplers
from epsilean.vault.curator import Curator
from epsilean.vault.engines.chunks import ChunkEngine
from epsilean.vault.plan import Noise, Plan, Terms, plan_release
from epsilean.vault.rehearsal import Needs
from epsilean.vault.rows import Rows

# `reading` takes up to three columns within ±8,000, and uses one more to tell its copies apart.
_COPIES = 512
_COPY_POSITIONS = 32 * (np.arange(_COPIES) - _COPIES // 2)


def plan_for(noise: Noise = "either", **terms: Any) -> Plan:
    return plan_release(Terms(**terms), method="audit", noise=noise)


def _open(plan: Plan, rows: IntArray) -> Curator:
    return cast(Curator, copy(plan).open(Rows(ChunkEngine([rows])), Needs()))


def each_run(plan: Plan, analyst: Callable[[Curator], object]) -> Mechanism:
    """Run an analyst on lattice points or category codes."""
    return lambda rows, size: [analyst(_open(plan, rows)) for _ in range(size)]


def count(plan: Plan) -> Mechanism:
    """A cell of a noisy marginal. The input is the number of rows in it."""

    def mechanism(rows: int, size: int) -> FloatArray:
        curator = _open(plan, np.repeat(np.arange(size), rows)[:, None])
        return marginals.measure(curator, MarginalCounts((size,), ((0,),))).counts

    return mechanism


def reading(plan: Plan, radius: int) -> Mechanism:
    """A cluster's noisy sum, count and spread. The input is its rows' offsets from its centre."""

    def mechanism(offsets: IntArray, size: int) -> FloatArray:
        centers = np.zeros((_COPIES, offsets.shape[1] + 1), np.int64)
        centers[:, -1] = _COPY_POSITIONS
        rows = centers[:, None] + np.pad(offsets, ((0, 0), (0, 1)))
        points = rows.reshape(-1, centers.shape[1]).astype(np.int16)
        outputs = []
        for _ in range(0, size, _COPIES):
            measure = measure_rows(_open(plan, points))
            seen = measure(Clipping(centers, np.full(_COPIES, radius)), plan.guarantee.rho)
            outputs.append(np.column_stack([seen.sums[:, :-1], seen.counts, seen.spreads]))
        return np.vstack(outputs)[:size]

    return mechanism


def adaptive(plan: Plan, costs: Sequence[Fraction]) -> Mechanism:
    """Gaussian rounds at these ρ, until one is refused. The input is a number of rows.

    A row adds 1 or −1 to a round's sum, as the answer before it was even or odd.
    """
    rule, ones = Nearest(_COPY_POSITIONS[:, None]), np.ones(_COPIES, np.int64)

    def answers(rows: int) -> FloatArray:
        curator = _open(plan, np.repeat(rule.centers, rows, axis=0).astype(np.int16))
        signs, seen = ones[:, None], []
        with suppress(BudgetExceeded):
            for cost in costs:
                sums = ClusterSums(rule, Clipping(rule.centers - signs, ones, bound=1))
                (answer,) = curator.ask(gaussian_query(sums, cost, curator.relation))
                seen.append(signs * answer)
                signs = np.where(answer % 2, -1, 1)
        return np.hstack(seen)

    def mechanism(rows: int, size: int) -> FloatArray:
        samplers.prepare(size, with_kernels=True)
        return np.vstack([answers(rows) for _ in range(0, size, _COPIES)])[:size]

    return mechanism


def lloyd(plan: Plan, n_clusters: int, rounds: int, *, sizes: bool = True) -> Mechanism:
    """Noisy Lloyd in the unit ball, from raw rows to centres and, if asked, sizes."""
    generator = np.random.default_rng(0)

    def mechanism(table: FloatArray, size: int) -> Any:
        lattice = Lattice.ball(np.zeros(table.shape[1]), 1)
        region = Region(lattice.limits)

        def analyst(curator: Curator) -> FloatArray:
            found = noisy_lloyd(curator, region, n_clusters, generator, rounds=rounds)
            return np.append(found.centers, found.sizes if sizes else [])

        return each_run(plan, analyst)(lattice.encode(table), size)

    return mechanism
