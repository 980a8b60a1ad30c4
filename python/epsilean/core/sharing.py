"""How n sites share the noise, so that it protects the rows from their server and c colluders.

With h = n − c, a site answers the query (f, σ²) with h·f(its rows) plus a discrete Gaussian of
variance h·σ². The price is the curator's, and the total divided by h has variance σ²·n/h.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral

from epsilean.core.accounting import Budget, round_down, sqrt_down
from epsilean.core.queries import Charge, Gaussian, Query, Relation, charges_for
from epsilean.core.statistics import SecondMoment, Statistic
from epsilean.errors import InputError
from epsilean.links import implements

MAX_SITES = 1 << 12
# The public limits on all the sites' units together. Past them a total can wrap around modulo
# 2**64, which spoils the answer and reveals nothing more.
MAX_UNITS = {"row": 1 << 28, "client": 1 << 18, "person": 1 << 18}
# The other half of a signed word is for the noise.
_LARGEST_TOTAL = 1 << 62
# `priced` rounds a share's σ down to seven digits, which raises a price by less than this part.
_ROUNDING_RESERVE = Fraction(1, 10**5)


@dataclass(frozen=True)
class Sharing:
    sites: int
    colluders: int

    def __post_init__(self) -> None:
        if not 2 <= self.sites <= MAX_SITES:
            raise InputError(
                f"Sharing the noise takes from 2 to {MAX_SITES:,} sites, not {self.sites:,}."
            )
        if isinstance(self.colluders, bool) or not isinstance(self.colluders, Integral):
            raise InputError(f"colluders must be a whole number, not {self.colluders!r}.")
        if not 1 <= self.colluders < self.sites:
            raise InputError(
                f"With {self.sites:,} sites, colluders must be from 1 to {self.sites - 1:,}, not "
                f"{self.colluders}. Every site knows its own share of the noise, so it counts as "
                "one, and at least one site must be honest."
            )
        object.__setattr__(self, "colluders", int(self.colluders))

    @property
    def honest(self) -> int:
        return self.sites - self.colluders

    def usable(self, rho: Fraction) -> Fraction:
        """Return the ρ with which a trusted curator would be as noisy as the sites are with ρ."""
        return round_down(rho * self.honest / self.sites * (1 - _ROUNDING_RESERVE))

    @implements("sharedGaussian_tail")
    def priced(self, wanted: Query) -> Query:
        """Return the query to send, so that the answer has at most the variance that is wanted."""
        # A share whose σ is a short decimal is quick to sample.
        share_sigma = sqrt_down(variance_of(wanted) * self.honest**2 / self.sites)
        return Query(wanted.statistic, Gaussian(share_sigma**2 / self.honest))

    def has_room(self, statistic: Statistic, relation: Relation) -> bool:
        """Tell, from public limits alone, whether h times the statistic fits a word."""
        largest_entry = statistic.bound ** (2 if isinstance(statistic, SecondMoment) else 1)
        return self.honest * largest_entry * MAX_UNITS[relation.unit] <= _LARGEST_TOTAL


def variance_of(query: Query) -> Fraction:
    if not isinstance(query.noise, Gaussian):
        raise ValueError("Only Gaussian noise can be shared among sites.")
    return query.noise.sigma_squared


def pay(queries: Sequence[Query], relation: Relation, left: Fraction) -> list[Charge]:
    """Return what Gaussian queries take from the ρ that is left, or refuse them all."""
    return charges_for(queries, relation, Budget(rho=left), Budget(rho=left))[0]
