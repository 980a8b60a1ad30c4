"""The noisy census of persons' sizes. Seeds are fixed, and the limits have room to spare."""

from fractions import Fraction

import numpy as np
import pytest

from epsilean.algorithms.persons.census import census_of
from epsilean.core.accounting import Budget
from epsilean.core.queries import Relation
from epsilean.core.statistics import MarginalCounts
from epsilean.vault.curator import Curator
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.randomness import ByteSource

BUDGETS = [Budget(rho=Fraction(1, 1000)), Budget(epsilon=Fraction(1, 10))]


def censuses(sizes, budget, runs=20):
    engine = ClientEngine([np.zeros((sum(sizes), 1), np.int32)], np.array(sizes))
    for seed in range(runs):
        curator = Curator(engine, budget, Relation(unit="person"), ByteSource.seeded(seed))
        yield census_of(curator, MarginalCounts((1,), ((0,),)), budget)


@pytest.mark.parametrize("budget", BUDGETS)
@pytest.mark.parametrize(
    ("sizes", "largest"),
    [([1] * 3000, 1), ([8] * 3000, 8), ([9] * 3000, 16), ([1] * 3000 + [200] * 1000, 256)],
    ids=["one", "top of a bin", "bottom of a bin", "two kinds"],
)
def test_the_census_finds_the_sizes_and_overlooks_one_huge_person(sizes, largest, budget):
    found = list(censuses([*sizes, 30_000], budget))
    assert np.median([census.largest_size for census in found]) == largest
    assert max(census.largest_size for census in found) <= 4 * largest
    assert np.median([census.rows for census in found]) == pytest.approx(sum(sizes), rel=0.05)


@pytest.mark.parametrize("budget", BUDGETS)
def test_with_too_few_persons_to_see_each_is_clipped_to_one_row(budget):
    assert {census.largest_size for census in censuses([50] * 5, budget)} == {1}
