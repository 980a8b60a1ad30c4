"""A query is a statistic with its noise. Its cost follows from public parameters alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, get_args

from epsilean.core.accounting import Budget, deduct, round_up, sqrt_down, sqrt_up
from epsilean.core.statistics import Kept, MarginalScore, PerClient, Score, Statistic
from epsilean.errors import BudgetExceeded
from epsilean.links import implements

Neighbors = Literal["add-remove", "replace"]
# A person is a client that the vault gathers by ID, so both units have the same prices.
Unit = Literal["row", "client", "person"]

# The claim that bounds each kind's sensitivity when the unit is a row.
_ROW_THEOREMS = {
    "cluster_sums": "clusterSums_sensitivity",
    "cluster_counts": "clusterCounts_sensitivity",
    "cluster_spreads": "clusterSpreads_sensitivity",
    "second_moment": "secondMoment_sensitivity",
    "marginal_counts": "marginalCounts_sensitivity",
    "local_means": "localMeans_sensitivity",
    "occupied_clusters": "occupiedClusters_sensitivity",
    "net_selection": "netScore_sensitivity",
    "recoded_counts": "recodedCounts_sensitivity",
    "marginal_selection": "marginalScore_sensitivity",
    "group_totals": "groupTotals_sensitivity",
    "entry_counts": "entryCounts_sensitivity",
}
_COUNTING_KINDS = {
    *("cluster_counts", "marginal_counts", "recoded_counts", "occupied_clusters", "entry_counts")
}


@dataclass(frozen=True)
class Relation:
    """What is protected: any `group` units, each added or removed, or each replaced."""

    neighbors: Neighbors = "add-remove"
    unit: Unit = "row"
    group: int = 1

    def __post_init__(self) -> None:
        known = self.neighbors in get_args(Neighbors) and self.unit in get_args(Unit)
        if not known or type(self.group) is not int or self.group < 1:
            raise ValueError(f"Malformed relation: {self}")
        if self.unit == "person" and (self.neighbors, self.group) != ("add-remove", 1):
            raise ValueError(f"One person is added or removed, which is not {self}")

    @property
    def has_public_size(self) -> bool:
        """Whether all neighbours have the same number of rows."""
        return (self.neighbors, self.unit) == ("replace", "row")


def _require_positive(parameter: object) -> None:
    if not isinstance(parameter, Fraction) or parameter <= 0:
        raise ValueError(f"A noise parameter is a positive Fraction, not {parameter!r}")


@dataclass(frozen=True)
class Gaussian:
    """Independent discrete Gaussian noise on every entry."""

    sigma_squared: Fraction

    def __post_init__(self) -> None:
        _require_positive(self.sigma_squared)


@dataclass(frozen=True)
class Laplace:
    """Independent discrete Laplace noise on every entry."""

    scale: Fraction

    def __post_init__(self) -> None:
        _require_positive(self.scale)


@dataclass(frozen=True, eq=False)
class Query:
    statistic: Statistic
    noise: Gaussian | Laplace


@dataclass(frozen=True, eq=False)
class Selection:
    """The exponential mechanism: a table or a marginal is drawn with weight `exp(-rate * score)`.

    It is `epsilon`-DP where the score moves by at most its bound.
    """

    statistic: Score
    epsilon: Fraction

    def __post_init__(self) -> None:
        _require_positive(self.epsilon)

    @property
    def rate(self) -> Fraction:
        return self.epsilon / (2 * self.statistic.bound)


@dataclass(frozen=True)
class MarginalDraw:
    """What is kept of the selection of a marginal, whose estimates can take megabytes."""

    kind: str
    bound: int
    epsilon: Fraction
    rate: Fraction


class Charge:
    """A query that was answered, and the ε or ρ that it took from the budget."""

    def __init__(self, query: Query | Selection, cost: Fraction) -> None:
        self.cost = cost
        self.query: Query | Selection | MarginalDraw = query
        if isinstance(query, Selection) and isinstance(
            score := query.statistic, MarginalScore | Kept
        ):
            self.query = MarginalDraw(score.kind, score.bound, query.epsilon, query.rate)


def sensitivity_theorem(kind: str, unit: str) -> str:
    if unit == "row":
        return _ROW_THEOREMS[kind]
    return "keptScore_sensitivity" if kind == Kept.kind else "perClient_sensitivity"


def _require_covered(statistic: Statistic | Score, relation: Relation) -> None:
    """Refuse a statistic that no theorem covers under this relation."""
    if not isinstance(statistic, Statistic | Score):
        raise ValueError(f"Unknown statistic: {statistic!r}")
    if isinstance(statistic, PerClient | Kept) == (relation.unit == "row"):
        raise ValueError("A statistic is bounded per client exactly when the unit is not a row.")
    if isinstance(statistic, Kept) and relation.neighbors != "add-remove":
        raise ValueError("A score of kept rows is for add-remove neighbours.")
    if relation.unit == "row" and statistic.kind not in _ROW_THEOREMS:
        raise ValueError(f"{statistic.kind} has no sensitivity for a row.")


def l2_sensitivity_squared(statistic: Statistic, relation: Relation) -> int:
    """Return the most that one unit can move the statistic, in the squared L2 norm."""
    _require_covered(statistic, relation)
    replace = relation.neighbors == "replace"
    if relation.unit == "row" and statistic.kind in _COUNTING_KINDS:
        return (2 if replace else 1) * statistic.bound
    if relation.unit == "row" and statistic.kind == "second_moment":
        return (2 if replace else 1) * statistic.bound**4
    # A vector clipped in the L1 norm is within the same bound in the L2 norm.
    return (4 if replace else 1) * statistic.bound**2


def l1_sensitivity(statistic: Statistic, relation: Relation) -> int:
    """Return the most that one unit can move the statistic, in the L1 norm."""
    _require_covered(statistic, relation)
    if isinstance(statistic, PerClient):
        bounded = statistic.norm == "l1"
    else:
        bounded = statistic.kind in _COUNTING_KINDS or statistic.kind == "group_totals"
    if not bounded:
        raise ValueError(f"{statistic.kind} has no L1 bound, so it cannot take Laplace noise.")
    return (2 if relation.neighbors == "replace" else 1) * statistic.bound


def score_sensitivity(score: Score, relation: Relation) -> int:
    """Return the most that one unit can move a score, as a multiple of the score's bound."""
    _require_covered(score, relation)
    return 2 if isinstance(score, MarginalScore) and relation.neighbors == "replace" else 1


@implements("discreteGaussian_isZCDP", "discreteLaplace_isPureDP")
@implements("exponentialMechanism_isPureDP", "exponentialMechanism_isZCDP")
@implements("isPureDP_group", "isZCDP_group")
def cost(query: Query | Selection, relation: Relation, opened_with: Budget) -> Budget:
    """Return what a query draws from a budget. Selection draws on ε if the budget has any."""
    group = relation.group
    match query:
        case Query(statistic, Gaussian(sigma_squared)) if isinstance(statistic, Statistic):
            sensitivity_squared = group**2 * l2_sensitivity_squared(statistic, relation)
            return Budget(rho=sensitivity_squared / (2 * sigma_squared))
        case Query(statistic, Laplace(scale)) if isinstance(statistic, Statistic):
            return Budget(epsilon=group * l1_sensitivity(statistic, relation) / scale)
        case Selection(score, epsilon) if isinstance(score, Score):
            loss = group * score_sensitivity(score, relation) * epsilon
            return Budget(epsilon=loss) if opened_with.epsilon else Budget(rho=loss**2 / 8)
    raise ValueError(f"Unknown query: {query!r}")


@implements("isZCDP_compose", "filter_isZCDP", "filter_isPureDP")
def charges_for(
    queries: Sequence[Query | Selection], relation: Relation, remaining: Budget, opened_with: Budget
) -> tuple[list[Charge], Budget]:
    """Return what each query takes from a budget, and what is then left. Or refuse them all."""
    left, charges = remaining, []
    for query in queries:
        price = cost(query, relation, opened_with)
        epsilon, rho = deduct(left.epsilon, price.epsilon), deduct(left.rho, price.rho)
        if epsilon < 0 or rho < 0:
            name = "epsilon" if epsilon < 0 else "rho"
            available = getattr(remaining, name)
            raise BudgetExceeded(
                f"The queries cost more than the {name} = {float(available):.6g} that is left.",
                available,
            )
        charges.append(Charge(query, left.epsilon - epsilon + left.rho - rho))
        left = Budget(epsilon, rho)
    return charges, left


def gaussian_query(statistic: Statistic, rho: Fraction, relation: Relation) -> Query:
    """Calibrate Gaussian noise to cost at most ρ. A short decimal σ is quick to sample."""
    sensitivity_squared = relation.group**2 * l2_sensitivity_squared(statistic, relation)
    return Query(statistic, Gaussian(sqrt_up(sensitivity_squared / (2 * Fraction(rho))) ** 2))


def laplace_query(statistic: Statistic, epsilon: Fraction, relation: Relation) -> Query:
    """Calibrate Laplace noise to cost at most ε."""
    sensitivity = relation.group * l1_sensitivity(statistic, relation)
    return Query(statistic, Laplace(round_up(sensitivity / Fraction(epsilon))))


def selection_query(score: Score, budget: Budget, relation: Relation) -> Selection:
    """Calibrate a selection to cost at most the budget's ε or, if it has none, its ρ."""
    loss = budget.epsilon or sqrt_down(8 * budget.rho)
    return Selection(score, loss / (relation.group * score_sensitivity(score, relation)))
