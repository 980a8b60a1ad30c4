"""Turns settings into a schedule of steps, and a schedule into its total ε."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial

from epsilean.algorithms.feddp.paper import Schedule
from epsilean.algorithms.feddp.steps import Averaging, Initialization, Spend
from epsilean.core.accounting import Budget, rho_for, round_down, total_epsilon
from epsilean.core.statistics import LATTICE_RADIUS
from epsilean.evaluation.experiment.settings import Settings

# A step without privacy still goes through the curator, at a budget whose noise is always zero.
_AMPLE = Fraction(10**30)
_rho_for = cache(rho_for)


@dataclass(frozen=True)
class _Step:
    """Makes the spends of one step, which is asked `repeats` times or shared among `parts`."""

    by_row: bool
    precision: Fraction
    steps: float
    largest_client: int
    private: bool
    repeats: int = 1
    parts: int = 1

    def gaussian(
        self, epsilon: Fraction, delta: Fraction, bound: Fraction, *, products: bool = False
    ) -> Spend:
        # A row's bound is always a length. A client's is in the statistic's own units.
        power = 2 if products and not self.by_row else 1
        if not self.private:
            rows = 1 if self.by_row else 2 * self.largest_client
            return Spend(Budget(rho=_AMPLE), rows * float(LATTICE_RADIUS) ** power, self.repeats)
        rho = _rho_for(epsilon, delta) * self.precision**2 / self.parts
        return Spend(Budget(rho=rho), float(bound) * self.steps**power, self.repeats)

    def laplace(self, epsilon: Fraction, bound: Fraction) -> Spend:
        if not self.private:
            return Spend(Budget(epsilon=_AMPLE), self.largest_client, self.repeats)
        share = epsilon * self.precision / self.parts
        return Spend(Budget(epsilon=share), float(bound), self.repeats)

    def averaging(self, own: dict[str, Fraction], epsilon: Fraction, by_sums: bool) -> Averaging:
        """Lifting and Lloyds have the same keys, once their prefixes are removed."""
        share = own["epsilon_split"] if by_sums else 1
        numerator = self.gaussian(share * epsilon, own["delta"], own["clipping_bound"])
        if by_sums:
            counts = self.laplace((1 - share) * epsilon, own["laplace_clipping_bound"])
            return Averaging("sums", numerator, counts)
        flags = own["contributed_components_epsilon"], own["contributed_components_clipping_bound"]
        return Averaging("means", numerator, self.laplace(*flags))


def build_schedule(
    settings: Settings, precision: Fraction, steps: float = 1, largest_client: int = 1
) -> Schedule:
    """Give each Gaussian step the largest ρ that is proved to meet its (ε, δ).

    All noise is then divided by `precision`. One unit of the data has `steps` on the lattice.
    `largest_client` is exact, so only steps without privacy use it.
    """

    def under(prefix: str) -> dict[str, Fraction]:
        keys = vars(settings).items()
        return {key.removeprefix(prefix): value for key, value in keys if key.startswith(prefix)}

    step = partial(_Step, settings.datapoint_privacy, precision, steps, largest_client)
    iterations, moment = settings.lloyd_iterations, under("outer_product_")
    lloyds = step(settings.fedlloyds_privacy, parts=max(iterations, 1)).averaging(
        under("fedlloyds_"), settings.fedlloyds_epsilon, settings.send_sums_and_counts
    )
    rounds = Initialization(
        step(settings.outer_product_privacy, settings.num_iterations_svd).gaussian(
            moment["epsilon"], moment["delta"], moment["clipping_bound"], products=True
        ),
        step(settings.point_weighting_privacy, settings.num_iterations_weighting).laplace(
            settings.weighting_epsilon, settings.weighting_clipping_bound
        ),
        step(settings.center_init_privacy, settings.num_iterations_center_init).averaging(
            under("center_init_"), settings.center_init_gaussian_epsilon, settings.lifts_by_sums
        ),
        float(settings.multiplicative_margin),
        float(settings.minimum_server_point_weight),
    )
    return Schedule(rounds if settings.runs_fed_dp_init else None, lloyds, iterations)


def missing_noise(settings: Settings) -> str | None:
    """Say why a run has no ε at all, if it has none."""
    if settings.initialization_algorithm == "KFed":
        return "k-FED adds no noise"
    switches = ["fedlloyds_privacy"] if settings.lloyd_iterations else []
    if settings.runs_fed_dp_init:
        switches += ["outer_product_privacy", "point_weighting_privacy", "center_init_privacy"]
    return (
        " and ".join(f"{name} is off" for name in switches if not getattr(settings, name)) or None
    )


def run_epsilon(settings: Settings, precision: Fraction = Fraction(1)) -> Fraction | None:
    """Return the ε of a whole run at `overall_target_delta`, or None if a step has no noise."""
    if missing_noise(settings):
        return None
    budget = build_schedule(settings, precision).budget
    return total_epsilon(budget, settings.overall_target_delta)


def precision_for(settings: Settings, epsilon: Fraction) -> Fraction:
    """Return about the largest factor that can divide all the noise, for a total of at most ε."""
    low, high = Fraction(1, 10**20), Fraction(10**20)
    for _ in range(40):
        middle = round_down(Fraction(math.sqrt(low * high)), 10)
        total = run_epsilon(settings, middle)
        low, high = (middle, high) if total is not None and total <= epsilon else (low, middle)
    return low
