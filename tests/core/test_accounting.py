import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from epsilean import InputError
from epsilean.core.accounting import (
    Budget,
    deduct,
    epsilon_for,
    gaussian_error_bar,
    rho_for,
    sqrt_down,
    sqrt_up,
    to_fraction,
    total_epsilon,
)

from support.laws import gaussian_law, hockey_stick, laplace_law

MILLIONTH = Fraction(1, 10**6)


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda exponent: Fraction(f"{10**exponent:.5e}"))


@pytest.mark.parametrize("value", [0.1, "0.1", "1/10", "1e-1", np.float32(0.1), Fraction(1, 10)])
def test_a_decimal_means_what_it_says(value):
    assert to_fraction(value, "rho") == Fraction(1, 10)


@pytest.mark.parametrize(
    "value", [0, -1, math.nan, math.inf, "nan", "", "1/0", "-1/2", "1e999999999", True, None, [1]]
)
def test_a_budget_that_is_not_positive_and_finite_is_refused(value):
    with pytest.raises(InputError, match="rho must be a positive, finite number"):
        to_fraction(value, "rho")


@given(powers_of_ten(-40, 40))
def test_square_roots_are_rounded_in_the_stated_direction(value):
    assert sqrt_down(value) ** 2 <= value <= sqrt_up(value) ** 2
    assert sqrt_up(value) <= sqrt_down(value) * (1 + 2 * MILLIONTH)


# OpenDP 0.16's values at δ = 1e-6, rounded up to four decimals.
@pytest.mark.theorem("isZCDP_isApproxDP_tight")
@pytest.mark.parametrize(("rho", "epsilon"), [("0.001", 0.18290), ("0.1", 2.14194), ("1", 7.76622)])
def test_the_conversion_matches_published_values(rho, epsilon):
    assert float(epsilon_for(Fraction(rho), MILLIONTH)) == pytest.approx(epsilon, abs=6e-6)


@pytest.mark.theorem("isZCDP_isApproxDP_tight", "isZCDP_isApproxDP")
@given(powers_of_ten(-8, 8), powers_of_ten(-30, -3))
def test_the_conversion_meets_the_theorems_formula_and_beats_the_simple_one(rho, delta):
    epsilon = epsilon_for(rho, delta)
    with mpmath.workdps(60):
        r, e, d = (mpmath.mpf(x.numerator) / x.denominator for x in (rho, epsilon, delta))

        def log_delta(a):
            return (a - 1) * (a * r - e) + a * mpmath.log(1 - 1 / a) - mpmath.log(a - 1)

        low, high = mpmath.mpf(1), mpmath.mpf(10) ** 12
        for _ in range(120):
            a = (low + high) / 2
            low, high = (a, high) if (2 * a - 1) * r - e + mpmath.log(1 - 1 / a) < 0 else (low, a)
        assert log_delta(high) <= mpmath.log(d)
        assert e <= (r + 2 * mpmath.sqrt(-r * mpmath.log(d))) * (1 + 2e-6)


@pytest.mark.slow
@pytest.mark.theorem("isZCDP_isApproxDP_tight")
@given(powers_of_ten(-6, 9), powers_of_ten(-30, -1))
@example(Fraction(1), MILLIONTH)
def test_the_inverse_is_sound_and_wastes_almost_nothing(epsilon, delta):
    rho = rho_for(epsilon, delta)
    assert epsilon_for(rho, delta) <= epsilon < epsilon_for(rho * Fraction("1.0001"), delta)


@pytest.mark.theorem("filter_isApproxDP", "curator_isApproxDP")
@pytest.mark.parametrize(("sigma_squared", "scale"), [(1, 1), (9, 2), (25, 5)])
def test_a_budget_pair_bounds_the_exact_delta_of_gaussian_and_laplace_noise(sigma_squared, scale):
    budget = Budget(epsilon=Fraction(1, scale), rho=Fraction(1, 2 * sigma_squared))
    p, q = (np.add.outer(gaussian_law(sigma_squared, c), laplace_law(scale, c)) for c in (0, 1))
    epsilon = float(total_epsilon(budget, MILLIONTH))
    assert hockey_stick(p, q, epsilon) <= 1e-6
    assert hockey_stick(p, q, epsilon - 1 / scale) > 1e-6, "the pure part cannot be left out"


@pytest.mark.theorem("discreteGaussian_tail")
@given(powers_of_ten(-2, 3))
def test_the_error_bar_holds_for_the_exact_law_and_half_of_it_does_not(sigma_squared):
    support = np.arange(-300, 301)
    mass, bar = np.exp(gaussian_law(sigma_squared, 0)), gaussian_error_bar(sigma_squared)
    assert mass[abs(support) >= bar].sum() <= 0.05 < mass[abs(support) >= bar // 2].sum()


def test_many_awkward_costs_keep_the_remainder_short_and_never_too_large():
    primes = [p for p in range(1000, 20000) if all(p % f for f in range(2, math.isqrt(p) + 1))]
    remaining = exact = Fraction(1)
    for prime in primes:
        remaining, exact = deduct(remaining, Fraction(1, prime)), exact - Fraction(1, prime)
        assert remaining.denominator.bit_length() <= 500
    assert 0 <= exact - remaining < Fraction(1, 10**140)
