"""The Net mechanism of Blum, Ligett and Roth as an analyst, and its proved error bound."""

from fractions import Fraction
from math import comb, inf, log, prod, sqrt

from epsilean.core.arrays import IntArray
from epsilean.core.gate import Gate
from epsilean.core.queries import selection_query
from epsilean.core.statistics import NetScore
from epsilean.links import implements

FAILURE = Fraction(1, 20)
# Covers the rounding of the floats in which the bound is worked out.
_ROUNDING_MARGIN = 1 + 1e-12


def net_mechanism(gate: Gate, score: NetScore) -> IntArray:
    """Spend the whole budget on one draw from the net, and return its histogram."""
    return gate.select(selection_query(score, gate.remaining, gate.relation))


@implements("netRun_error_bound")
def error_bound(
    score: NetScore, n_rows: int, epsilon: Fraction, failure: Fraction = FAILURE
) -> float:
    """Return an error that no query exceeds, except with probability `failure`.

    An error is a difference between shares of the rows, so a bound of 1 or more says nothing.
    """
    if not n_rows:
        return inf
    members = comb(prod(score.domain) + score.size - 1, score.size)
    of_selection = 2 / float(epsilon * n_rows) * (log(members) - log(failure))
    return (_error_of_best_member(score, n_rows) + of_selection) * _ROUNDING_MARGIN


def _error_of_best_member(score: NetScore, n_rows: int) -> float:
    cells, size = prod(score.domain), score.size
    if size % n_rows == 0:
        return 0
    n_queries = cells if isinstance(score.queries, str) else len(score.queries)
    bounds = [cells / (2 * size), sqrt(log(2 * n_queries) / (2 * size))]
    if isinstance(score.queries, str):
        bounds.append(1 / (2 * size) if score.queries == "thresholds" else 1 / size)
    return min(bounds)
