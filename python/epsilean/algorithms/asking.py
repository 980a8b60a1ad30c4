"""How every analyst turns a statistic and a budget into a query, and reads the query's noise."""

from math import sqrt

import numpy as np

from epsilean.core.accounting import Budget
from epsilean.core.queries import Gaussian, Query, Relation, gaussian_query, laplace_query
from epsilean.core.statistics import (
    MAX_CLIENT_BOUND,
    LocalStatistic,
    PerClient,
    RowStatistic,
    Statistic,
)

# A client's statistic is scaled up until its bound is about this, so that rounding is negligible.
_RESOLUTION = 1 << 20


def noisy_query(statistic: Statistic, budget: Budget, relation: Relation) -> Query:
    """Spend a budget's ε on Laplace noise or, if it has none, its ρ on Gaussian noise."""
    calibrate = laplace_query if budget.epsilon else gaussian_query
    return calibrate(statistic, budget.epsilon or budget.rho, relation)


def per_client(statistic: RowStatistic | LocalStatistic, bound: float, budget: Budget) -> PerClient:
    """Clip to `bound`, in the norm that the budget's noise needs. Divide the answer by `scale`."""
    scale = int(np.clip(_RESOLUTION / bound, 1, MAX_CLIENT_BOUND))
    limit = int(np.clip(bound * scale, 1, MAX_CLIENT_BOUND))
    return PerClient(statistic, limit, scale, "l1" if budget.epsilon else "l2")


def deviation_of(query: Query) -> float:
    """Return about the standard deviation of the noise: σ, or √2 times the Laplace scale."""
    noise = query.noise
    return sqrt(noise.sigma_squared if isinstance(noise, Gaussian) else 2 * noise.scale**2)
