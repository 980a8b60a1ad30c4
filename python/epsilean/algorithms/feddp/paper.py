"""FedDP-KMeans as its paper runs it: uncentred, with a bound and a budget for every step."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from epsilean.algorithms.feddp.steps import Averaging, Initialization, fed_dp_init, fed_dp_lloyds
from epsilean.core.accounting import Budget
from epsilean.core.arrays import FloatArray
from epsilean.core.gate import Gate


@dataclass(frozen=True)
class Schedule:
    """Every step of a run, fixed before the first query. Each iteration spends all of `lloyds`."""

    initialization: Initialization | None
    lloyds: Averaging
    iterations: int

    @property
    def budget(self) -> Budget:
        spends = self.iterations * [self.lloyds.numerator, self.lloyds.denominator]
        if (rounds := self.initialization) is not None:
            lifting = rounds.averaging
            spends += [rounds.moment, rounds.weights, lifting.numerator, lifting.denominator]
        epsilon = sum(spend.repeats * spend.budget.epsilon for spend in spends)
        rho = sum(spend.repeats * spend.budget.rho for spend in spends)
        return Budget(Fraction(epsilon), Fraction(rho))


def paper_kmeans(
    gate: Gate,
    schedule: Schedule,
    public_points: FloatArray,
    n_clusters: int,
    generator: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """Return the initial centres and the final ones, in lattice units.

    `public_points` are the server's rows or, for a schedule without FedDP-Init, the first centres.
    """
    initial = public_points
    if schedule.initialization is not None:
        initial = fed_dp_init(gate, public_points, n_clusters, generator, schedule.initialization)
    return initial, fed_dp_lloyds(gate, initial, schedule.iterations, schedule.lloyds)
