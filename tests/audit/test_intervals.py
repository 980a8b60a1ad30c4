"""The confidence bounds, against exact sums over the binomial law. Nothing here is sampled."""

from math import exp, log

import numpy as np
import pytest
from scipy.stats import binom
from scipy.stats.contingency import odds_ratio

from epsilean.audit import intervals

RUNS, FAILURE = 30, 0.05
HITS = np.arange(RUNS + 1)
PROBABILITIES = np.linspace(0.01, 0.99, 25)


def test_probability_bounds_fail_at_most_as_often_as_stated_and_nearly_that_often():
    lower = np.array([intervals.probability_at_least(k, RUNS, FAILURE) for k in HITS])
    upper = np.array([intervals.probability_at_most(k, RUNS, FAILURE) for k in HITS])
    rates = [
        binom.pmf(HITS, RUNS, p) @ wrong for p in PROBABILITIES for wrong in (lower > p, upper < p)
    ]
    assert FAILURE / 2 < max(rates) <= FAILURE


def test_the_likelihood_ratio_is_too_high_at_most_as_often_as_stated():
    def bound(often, seldom):
        return intervals.likelihood_ratio_at_least(
            intervals.odds_ratio_at_least(often, seldom, RUNS, 0.9 * FAILURE),
            intervals.probability_at_least(often, RUNS, 0.05 * FAILURE),
            intervals.probability_at_most(seldom, RUNS, 0.05 * FAILURE),
        )

    bounds = np.array([[bound(often, seldom) for seldom in HITS] for often in HITS])
    rates = [
        binom.pmf(HITS, RUNS, p) @ (bounds > p / q) @ binom.pmf(HITS, RUNS, q)
        for p in PROBABILITIES
        for q in PROBABILITIES
    ]
    assert FAILURE / 4 < max(rates) <= FAILURE


@pytest.mark.slow
@pytest.mark.parametrize(
    ("often", "seldom", "runs"),
    [(50, 20, 100), (500, 0, 1000), (990, 900, 1000), (3300, 2800, 10**5)],
)
def test_the_odds_ratio_bound_is_scipys(often, seldom, runs):
    table = [[often, runs - often], [seldom, runs - seldom]]
    expected = odds_ratio(table).confidence_interval(1 - 1e-4, alternative="greater").low
    assert expected * 0.9999 < intervals.odds_ratio_at_least(often, seldom, runs, 1e-4) <= expected


def test_the_mean_bound_fails_at_most_as_often_as_stated():
    runs = 2_000
    hits = np.arange(runs + 1)
    bounds = np.array(
        [
            intervals.mean_at_least(mean, mean * (1 - mean) * runs / (runs - 1), 1, runs, FAILURE)
            for mean in hits / runs
        ]
    )
    assert max(binom.pmf(hits, runs, p) @ (bounds > p) for p in PROBABILITIES) <= FAILURE


@pytest.mark.parametrize("epsilon", [0.1, 1, 5])
def test_randomized_response_implies_its_own_epsilon_and_nearly_its_rho(epsilon):
    truth = exp(epsilon) / (1 + exp(epsilon))
    assert intervals.epsilon_implied(truth, 1 - truth, 0) == pytest.approx(epsilon)
    rho = (2 * truth - 1) * log(truth / (1 - truth))
    assert 0.99 * rho < intervals.rho_implied(truth, 1 - truth) <= rho
    assert intervals.rho_implied(1 - truth, truth) == 0
