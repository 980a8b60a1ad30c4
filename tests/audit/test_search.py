"""`assert_private` and its strategy. Each search is seeded, and its false-alarm rate is 1e-6."""

import numpy as np
import pytest
from hypothesis import find, given
from hypothesis import strategies as st

from epsilean import InputError
from epsilean.audit import assert_private, neighboring_tables
from epsilean.noise import discrete_gaussian, discrete_laplace

TABLES = neighboring_tables(bounds=(-100, 100), integer=True)
QUICK = {"samples": 20_000, "max_examples": 25}


def noisy_sum(table, size, *, clip=10, scale=10):
    return np.clip(table, -clip, clip).sum() + discrete_laplace(scale=scale, size=size)


def test_a_correct_mechanism_passes():
    assert_private(noisy_sum, TABLES, epsilon=1, **QUICK)


@pytest.mark.slow
def test_missing_clipping_is_shrunk_to_one_row_against_none():
    with pytest.raises(AssertionError, match=r"epsilon >= .* where it claims 1\.") as caught:
        assert_private(lambda t, n: noisy_sum(t, n, clip=10**6), TABLES, epsilon=1, **QUICK)
    assert "x = array([], shape=(0, 1)" in str(caught.value)


@pytest.mark.slow
def test_a_fifth_too_little_noise_is_caught():
    with pytest.raises(AssertionError, match="not private"):
        assert_private(lambda t, n: noisy_sum(t, n, scale=8), TABLES, epsilon=1, **QUICK)


@pytest.mark.slow
def test_noise_for_adding_a_row_is_too_little_for_replacing_one():
    def mechanism(table, size):
        return table.sum() + discrete_gaussian(sigma_squared=1, size=size)

    how = {"bounds": (-1, 1), "integer": True}
    assert_private(mechanism, neighboring_tables(**how), rho=0.5, **QUICK)
    with pytest.raises(AssertionError, match="rho >= "):
        assert_private(mechanism, neighboring_tables(**how, neighbors="replace"), rho=0.5, **QUICK)


def test_a_crash_on_the_empty_table_is_caught():
    def mechanism(table, size):
        return 0 * table.max() + discrete_laplace(scale=1, size=size)

    with pytest.raises(AssertionError, match="not private"):
        assert_private(mechanism, TABLES, epsilon=1, samples=1_000, max_examples=10)


def test_a_mechanism_that_always_raises_is_an_error():
    with pytest.raises(InputError, match="raised on every run"):
        assert_private(lambda table, size: 1 / 0, TABLES, epsilon=1, **QUICK)


def test_any_strategy_of_pairs_will_do():
    pairs = st.sampled_from([("a", "a"), ("a", "bb")])
    with pytest.raises(AssertionError, match="y = 'bb'"):
        assert_private(lambda text, size: [len(text)] * size, pairs, epsilon=1, delta=0.1, **QUICK)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "one claim"),
        ({"epsilon": 1, "rho": 1}, "one claim"),
        ({"rho": 1, "delta": 1e-6}, "one claim"),
        ({"epsilon": np.nan}, "epsilon"),
        ({"rho": np.inf}, "rho"),
        ({"epsilon": 1, "pairs": [(0, 1)]}, "strategy"),
        ({"epsilon": 1, "pairs": st.integers()}, "two inputs"),
        ({"epsilon": 1, "max_examples": 0}, "max_examples"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        assert_private(**{"mechanism": noisy_sum, "pairs": TABLES, **arguments})


@given(neighboring_tables(columns=2, bounds=(0, 5), min_rows=1, max_rows=4))
def test_one_table_is_the_other_with_a_row_added(pair):
    x, y = pair
    assert 1 <= len(x) == len(y) - 1 <= 3
    assert any(np.array_equal(x, np.delete(y, i, axis=0)) for i in range(len(y)))
    assert 0 <= y.min() <= y.max() <= 5


@given(neighboring_tables(columns=3, integer=True, min_rows=2, neighbors="replace"))
def test_replacing_changes_at_most_one_row(pair):
    x, y = pair
    assert x.shape == y.shape
    assert len(x) >= 2
    assert x.dtype.kind == "i"
    assert (x != y).any(axis=1).sum() <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "edge",
    [
        lambda x, y: len(x) == 0,
        lambda x, y: len(y) == 8,
        lambda x, y: y.max() == 1000,
        lambda x, y: np.isnan(y).any(),
    ],
)
def test_the_strategy_reaches_its_edges(edge):
    assert edge(*find(neighboring_tables(missing=True), lambda pair: edge(*pair)))


@pytest.mark.parametrize(
    "arguments",
    [{"columns": 0}, {"bounds": (1, 0)}, {"bounds": 3}, {"max_rows": 0}, {"neighbors": "swap"}],
)
def test_the_strategy_names_a_bad_argument(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        neighboring_tables(**arguments)
