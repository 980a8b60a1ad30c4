from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilean import BudgetExceeded
from epsilean.core.accounting import Budget
from epsilean.core.queries import Gaussian, Laplace, Query, Relation, selection_query
from epsilean.core.statistics import (
    ClusterCounts,
    MarginalErrors,
    MarginalScore,
    Nearest,
    RecodedCounts,
    Recoding,
)
from epsilean.vault.curator import Curator
from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers import select, select_one

COUNTS = ClusterCounts(Nearest(np.array([[-1], [1]])))


class CountingEngine:
    """Every total is zero. It counts how often the rows are read."""

    def __init__(self, fails=False):
        self.reads, self.fails = 0, fails

    def size(self):
        return 7

    def totals(self, statistics):
        self.reads += 1
        if self.fails:
            raise OSError("the disk is gone")
        return [np.zeros(statistic.shape, np.int64) for statistic in statistics]


def open_curator(engine, epsilon=0, rho=0, neighbors="add-remove", **options):
    budget = Budget(Fraction(epsilon), Fraction(rho))
    return Curator(engine, budget, Relation(neighbors), ByteSource.seeded(0), **options)


def gaussian_costing(rho):
    return Query(COUNTS, Gaussian(1 / (2 * Fraction(rho))))


@pytest.mark.theorem("curator_isZCDP", "curator_isPureDP", "filter_isZCDP", "filter_isPureDP")
@given(st.lists(st.tuples(st.booleans(), st.fractions("1/50", 1, max_denominator=50)), max_size=12))
def test_a_query_is_answered_exactly_when_its_own_budget_can_pay(requests):
    engine = CountingEngine()
    curator = open_curator(engine, epsilon=2, rho=1)
    left, answered = {True: Fraction(2), False: Fraction(1)}, 0
    for pure, price in requests:
        query = Query(COUNTS, Laplace(1 / price)) if pure else gaussian_costing(price)
        if price <= left[pure]:
            curator.ask(query)
            left[pure] -= price
            answered += 1
        else:
            with pytest.raises(BudgetExceeded):
                curator.ask(query)
    assert curator.remaining == Budget(left[True], left[False])
    assert engine.reads == len(curator.charges) == answered


def test_a_batch_that_does_not_fit_is_refused_whole_before_any_row_is_read():
    engine = CountingEngine()
    curator = open_curator(engine, rho="0.5")
    with pytest.raises(BudgetExceeded):
        curator.ask(gaussian_costing("0.3"), gaussian_costing("0.3"))
    assert (engine.reads, curator.remaining.rho, curator.charges) == (0, Fraction(1, 2), ())


def test_of_two_threads_that_each_want_most_of_the_budget_one_succeeds():
    curator = open_curator(CountingEngine(), rho="0.5")
    with ThreadPoolExecutor(2) as pool:
        attempts = [pool.submit(curator.ask, gaussian_costing("0.3")) for _ in range(2)]
    assert sorted(isinstance(a.exception(), BudgetExceeded) for a in attempts) == [False, True]


def test_a_failure_after_the_charge_is_not_refunded():
    curator = open_curator(CountingEngine(fails=True), rho=1)
    with pytest.raises(OSError, match="disk"):
        curator.ask(gaussian_costing("0.25"))
    assert curator.remaining.rho == Fraction(3, 4)


def test_awkward_costs_still_add_up_to_the_budget_exactly():
    curator = open_curator(CountingEngine(), rho=1)
    prices = [Fraction(1, 10**6 + odd) for odd in range(1, 200, 2)]
    curator.ask(*map(gaussian_costing, prices))
    assert sum(charge.cost for charge in curator.charges) + curator.remaining.rho == 1
    assert all(charge.cost >= price for charge, price in zip(curator.charges, prices, strict=True))


def test_no_two_queries_share_their_noise():
    curator = open_curator(CountingEngine(), rho=1)
    query = gaussian_costing("1e-18")
    answers = np.concatenate(curator.ask(query, query) + curator.ask(query))
    assert len(set(answers)) == 6


def test_the_number_of_rows_is_public_only_under_replace():
    assert open_curator(CountingEngine(), neighbors="replace").public_size == 7
    with pytest.raises(ValueError, match="private"):
        _ = open_curator(CountingEngine()).public_size


def test_a_curator_opened_for_selection_answers_nothing_else():
    curator = open_curator(CountingEngine(), epsilon=1, selection_only=True)
    with pytest.raises(ValueError, match="kind of query"):
        curator.ask(Query(COUNTS, Laplace(Fraction(10))))


def test_the_worst_allowed_marginal_is_selected_and_candidates_are_counted_once():
    engine = CountingEngine()
    curator = open_curator(engine, epsilon=4, neighbors="replace")
    candidates = RecodedCounts([Recoding(0, [0])], [(0,)] * 3)

    def worst(errors, among):
        share, score = Budget(Fraction(1)), MarginalScore(errors, among)
        return curator.select(selection_query(score, share, curator.relation)).tolist()

    first = MarginalErrors(candidates, [1000, 3000, 2000], [0, 0, 0], [1, 1, 1])
    second = MarginalErrors(candidates, [1000, 3000, 2000], [0, 2500, 0], [4, 1, 1])
    assert [worst(first, [0, 1, 2]), worst(first, [2, 0])] == [[1], [2]]
    assert [worst(second, [0, 1, 2]), worst(second, [1, 2])] == [[0], [2]]
    assert (engine.reads, curator.remaining) == (1, Budget())


@pytest.mark.theorem("marginalSelection_law")
@given(
    st.sampled_from([3, 40, 2**61]).flatmap(lambda n: st.lists(st.integers(-n, n), min_size=1)),
    st.sampled_from(["1/7", "1", "13/2", "1e-18", "1e-30"]).map(Fraction),
    st.integers(0, 2**32),
)
def test_selecting_among_many_reads_the_same_bytes_as_the_proved_sampler(scores, rate, seed):
    quick, plain = ByteSource.seeded(seed), ByteSource.seeded(seed)
    for _ in range(5):
        drawn = select_one(quick, rate, np.array(scores))
        assert drawn == select(plain, rate, scores, [1] * len(scores))
    assert quick.read(8) == plain.read(8)
