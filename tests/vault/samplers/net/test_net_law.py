"""The law of the Net mechanism as it runs."""

from fractions import Fraction
from functools import cache
from itertools import product
from math import exp, log

import numpy as np
import pytest

from epsilean.core.queries import Selection
from epsilean.core.statistics import NetScore
from epsilean.vault.engines import threads
from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers.net import counting, listing, sample_net

from support.nets import all_histograms, brute_law, exact_law, normalized, p_value

LISTED = ((1, 0, 0), (0, 1, 1), (1, 0, 1))
every_class = pytest.mark.parametrize(
    "queries", ["thresholds", "points", LISTED], ids=["thresholds", "points", "listed"]
)
# A correct sampler fails each statistical test once in a million seeds.
FALSE_ALARM = 1e-6


def score_for(queries, cells, size):
    return NetScore((cells,), queries if isinstance(queries, str) else np.array(queries), size)


def sampler(queries, histogram, size, rate, source=None):
    score = score_for(queries, len(histogram), size)
    return lambda: sample_net(source, score, np.array(histogram), rate)


@pytest.mark.theorem("netHistogram_eq_netMech", "netRun_eq_netMech", "net_mixture_identity")
@every_class
@pytest.mark.parametrize(
    ("histogram", "size", "rate"),
    [((3, 0, 1), 2, Fraction(2, 5)), ((1, 2, 0), 3, Fraction(3, 2)), ((0, 0, 0), 2, Fraction(1))],
)
def test_the_law_is_exactly_the_net_mechanisms(queries, histogram, size, rate):
    law = exact_law(sampler(queries, histogram, size, rate))
    assert law == pytest.approx(brute_law(queries, histogram, size, rate), rel=1e-8)


@pytest.mark.theorem("netHistogram_eq_netMech")
@pytest.mark.parametrize("rate", [Fraction(1, 1000), Fraction(1, 7), Fraction(1)])
def test_the_law_survives_short_stretches_and_an_overflowing_last_level(monkeypatch, rate):
    monkeypatch.setattr(listing, "MIN_STRETCH", 4)
    monkeypatch.setattr(listing, "LEVELS", 2)
    law = exact_law(sampler(LISTED, (4, 1, 2), 4, rate))
    assert law == pytest.approx(brute_law(LISTED, (4, 1, 2), 4, rate), rel=1e-8)


def staircase(bound):
    return min(bound * bound // 3, 20)


def law_of_bounds(rate):
    return normalized({(t, staircase(t)): staircase(t) * exp(-rate * t) for t in range(2, 200)})


@pytest.mark.slow
@pytest.mark.theorem("net_mixture_identity")
@pytest.mark.parametrize(("knot", "rounds"), [(0, 1), (3, 1), (3, 2), (12, 2)])
def test_wherever_the_knots_are_every_bound_keeps_its_exact_weight(knot, rounds):
    rate = Fraction(4, 5)
    law = exact_law(
        lambda: counting.draw_bound(None, staircase, 25, rate, knot),
        rounds=rounds,
        negligible=1e-14 if rounds == 1 else 1e-8,
    )
    expected = law_of_bounds(rate)
    for outcome in list(expected)[: 18 if rounds == 1 else 6]:
        assert law[outcome] == pytest.approx(expected[outcome], rel=1e-6 if rounds == 1 else 1e-3)


@pytest.mark.slow
@pytest.mark.theorem("net_mixture_identity")
def test_draws_from_beyond_the_last_knot_fit_their_law_and_not_a_nearby_one():
    source, rate = ByteSource.seeded(0), Fraction(2, 5)
    draws = [counting.draw_bound(source, staircase, 20, rate, 0) for _ in range(3000)]
    assert p_value(draws, law_of_bounds(rate)) > FALSE_ALARM
    assert p_value(draws, law_of_bounds(rate * 1.2)) < FALSE_ALARM


@pytest.mark.slow
@pytest.mark.theorem("netHistogram_eq_netMech")
@every_class
def test_draws_fit_the_law_and_not_one_with_a_larger_epsilon(queries):
    histogram, size, rate = (4, 1, 2), 4, Fraction(1, 6)
    sample = sampler(queries, histogram, size, rate, ByteSource.seeded(1))
    draws = [tuple(sample().tolist()) for _ in range(2000)]
    assert p_value(draws, brute_law(queries, histogram, size, rate)) > FALSE_ALARM
    assert p_value(draws, brute_law(queries, histogram, size, rate * 1.35)) < FALSE_ALARM


def exact_epsilon(queries, rate):
    law = cache(lambda histogram: exact_law(sampler(queries, histogram, 1, rate)))
    tables = all_histograms(3, 3)
    neighbors = [(a, b) for a, b in product(tables, tables) if abs(np.subtract(a, b)).sum() == 2]
    return max(log(law(a)[out] / law(b)[out]) for a, b in neighbors for out in all_histograms(3, 1))


@pytest.mark.theorem("netHistogram_isPureDP", "netRun_isPureDP", "property_3_3")
@every_class
def test_the_exact_privacy_loss_is_within_epsilon_but_not_at_twice_the_rate(queries):
    epsilon = Fraction(2)
    rate = Selection(score_for(queries, 3, 1), epsilon).rate
    assert epsilon / 2 < exact_epsilon(queries, rate) <= epsilon
    assert exact_epsilon(queries, 2 * rate) > epsilon


def test_two_candidates_get_the_exponential_mechanisms_odds_not_permute_and_flips():
    assert exact_law(sampler([[1, 0]], (1, 1), 1, Fraction(1)))[0, 1] == pytest.approx(0.5)
    law = exact_law(sampler([[1, 0]], (2, 0), 1, Fraction(1)))
    assert law[0, 1] == pytest.approx(0.1192, abs=1e-4)


@pytest.mark.parametrize("queries", ["thresholds", "points", [[1, 0]]])
def test_weights_that_would_underflow_a_float_are_drawn_fairly(queries):
    # Both candidates score a million. All 40 draws agree with probability 2**-39.
    sample = sampler(queries, (10**6, 10**6), 1, Fraction(1, 2), ByteSource.seeded(2))
    assert {tuple(sample().tolist()) for _ in range(40)} == {(1, 0), (0, 1)}


@every_class
@pytest.mark.parametrize("epsilon", [100, 10**9])
def test_a_large_epsilon_returns_the_data(queries, epsilon):
    sample = sampler(queries, (3, 50, 7), 60, Fraction(epsilon, 120), ByteSource.seeded(3))
    assert sample().tolist() == [3, 50, 7]


@pytest.mark.parametrize("queries", ["thresholds", "points", "listed"])
@pytest.mark.parametrize("histogram", [(0, 0), (7,), (10**9 - 5, 5), (1, 0, 0, 0)])
@pytest.mark.parametrize("epsilon", [Fraction(1, 10**12), Fraction(10**9)])
def test_extreme_data_and_budgets_give_a_table_of_the_usual_shape(queries, histogram, epsilon):
    queries = np.eye(len(histogram), dtype=int) if queries == "listed" else queries
    drawn = sampler(queries, histogram, 30, epsilon / 60, ByteSource.seeded(4))()
    assert (drawn.shape, drawn.sum(), drawn.dtype) == ((len(histogram),), 30, np.int64)
    assert drawn.min() >= 0


def test_a_seeded_draw_does_not_depend_on_the_number_of_cores(monkeypatch):
    monkeypatch.setattr(listing, "MIN_STRETCH", 50)
    draws = set()
    for cores in (1, 4):
        monkeypatch.setattr(threads, "thread_count", lambda cores=cores: cores)
        sample = sampler(LISTED, (4, 1, 2), 60, Fraction(1, 120), ByteSource.seeded(5))
        draws.add(tuple(sample().tolist()))
    assert len(draws) == 1
