"""The samplers' outputs against their formulas, with no help from Lean.

Each test is a χ² test that a right sampler fails on about one seed in a million. Each also shows
that the same draws reject a nearby wrong law.
"""

from fractions import Fraction
from math import exp, log

import numpy as np
import pytest
from scipy import stats

from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers import discrete_gaussian, discrete_laplace, select, uniform
from epsilean.vault.samplers.elementary import bernoulli, bernoulli_exp

from support.byte_streams import ScriptedBytes

FALSE_ALARM = 1e-6
DRAWS = 500_000


@pytest.fixture
def source():
    return ByteSource.seeded(0)


def fits(draws, support, weights):
    """Test against these weights, in at most 40 bins of neighbors that expect 50 draws or more."""
    draws = np.asarray(draws, dtype=np.int64)
    assert support[0] <= draws.min() <= draws.max() <= support[-1]
    expected = len(draws) * np.asarray(weights) / np.sum(weights)
    observed = np.bincount(draws - support[0], minlength=len(support))
    starts, gathered, remaining = [0], 0, expected.sum()
    for position, mean in enumerate(expected):
        if gathered >= max(50, len(draws) / 40) and remaining >= 50:
            starts.append(position)
            gathered = 0
        gathered, remaining = gathered + mean, remaining - mean
    binned = [np.add.reduceat(counts, starts) for counts in (observed, expected)]
    assert len(starts) > 1
    return stats.chisquare(*binned).pvalue > FALSE_ALARM


@pytest.mark.theorem("uniform_law")
def test_uniform_has_no_modulo_bias(source):
    draws = [uniform(source, 20) for _ in range(150_000)]
    assert fits(draws, range(20), np.ones(20))
    assert not fits(draws, range(20), np.bincount(np.arange(256) % 20))


@pytest.mark.theorem("bernoulli_law")
def test_bernoulli_is_finer_than_one_byte(source):
    draws = [bernoulli(source, 1, 100) for _ in range(100_000)]
    assert fits(draws, range(2), [99, 1])
    assert not fits(draws, range(2), [254, 2])


@pytest.mark.theorem("bernoulliExp_law")
@pytest.mark.parametrize("exponent", [Fraction(2, 3), Fraction(1), Fraction(5, 2)])
def test_bernoulli_exp_has_its_bias(source, exponent):
    draws = [bernoulli_exp(source, *exponent.as_integer_ratio()) for _ in range(50_000)]
    right, wrong = exp(-exponent), exp(-1.1 * exponent)
    assert fits(draws, range(2), [1 - right, right])
    assert not fits(draws, range(2), [1 - wrong, wrong])


@pytest.mark.theorem("discreteLaplace_law")
@pytest.mark.parametrize("scale", ["0.3", "1", "7/2", "1234.567"])
def test_discrete_laplace_has_its_scale(source, scale):
    scale = Fraction(scale)
    draws = discrete_laplace(source, scale, DRAWS)
    support = np.arange(-int(40 * scale), int(40 * scale) + 1)
    assert fits(draws, support, np.exp(-abs(support) / float(scale)))
    assert not fits(draws, support, np.exp(-abs(support) / float(0.97 * scale)))


@pytest.mark.theorem("discreteGaussian_law")
@pytest.mark.parametrize("variance", ["0.1", "1", "2", "49/4", "1234567"])
def test_discrete_gaussian_has_its_variance(source, variance):
    variance = Fraction(variance)
    draws = discrete_gaussian(source, variance, DRAWS)
    reach = int(10 * variance**0.5)
    support = np.arange(-reach, reach + 1)
    assert fits(draws, support, np.exp(-(support**2) / float(2 * variance)))
    assert not fits(draws, support, np.exp(-(support**2) / float(2 * 0.96 * variance)))


@pytest.mark.theorem("discreteGaussian_law")
def test_discrete_gaussian_is_not_a_rounded_float(source):
    support = np.arange(-10, 11)
    rounded = stats.norm.cdf(support + 0.5) - stats.norm.cdf(support - 0.5)
    assert not fits(discrete_gaussian(source, Fraction(1), DRAWS), support, rounded)


@pytest.mark.parametrize("sampler", [discrete_gaussian, discrete_laplace])
def test_noise_beyond_a_floats_precision_has_uniform_low_bits(source, sampler):
    draws = sampler(source, Fraction(10**60), 2000)
    assert fits([draw % 8 for draw in draws], range(8), np.ones(8))
    assert not fits([int(float(draw)) % 8 for draw in draws], range(8), np.ones(8))


@pytest.mark.theorem("discreteLaplace_law")
def test_the_laplace_tail_starts_at_its_threshold(source):
    beyond = discrete_laplace(source, Fraction(1), DRAWS) >= 3
    at_least, more_than = (exp(-start) / (1 + exp(-1)) for start in (3, 4))
    assert fits(beyond, range(2), [1 - at_least, at_least])
    assert not fits(beyond, range(2), [1 - more_than, more_than])


@pytest.mark.theorem("draws_law")
def test_successive_draws_are_independent(source):
    signs = np.sign(discrete_gaussian(source, Fraction(10**24), DRAWS)) > 0
    pairs = 2 * signs[::2] + signs[1::2]
    assert fits(pairs, range(4), [1, 1, 1, 1])
    assert not fits(pairs, range(4), [1.02, 0.98, 0.98, 1.02])


@pytest.mark.theorem("selection_law")
@pytest.mark.parametrize(
    ("scores", "right", "wrong"),
    # The second wrong law is permute-and-flip's.
    [([0, 0], 0.5, 0.45), ([-1, 1], 1 / (1 + exp(2)), exp(-2) / 2)],
)
def test_selection_is_the_exponential_mechanism(source, scores, right, wrong):
    draws = [select(source, Fraction(1), scores, [1, 1]) for _ in range(8000)]
    assert fits(draws, range(2), [1 - right, right])
    assert not fits(draws, range(2), [1 - wrong, wrong])


@pytest.mark.theorem("selection_law")
def test_selection_weighs_huge_multiplicities_against_tiny_weights(source):
    scores, counts = np.array([0, 1031, 1033]), [1, 10**224, 3 * 10**224]
    draws = [select(source, Fraction(1, 2), scores, counts) for _ in range(600)]
    sizes = np.array([log(count) for count in counts])
    assert fits(draws, range(3), np.exp(sizes - scores * 0.5))
    assert not fits(draws, range(3), np.exp(sizes - scores * 0.501))


@pytest.mark.theorem("selection_law")
def test_selection_ignores_an_absent_best_score_without_underflow(source):
    draws = [select(source, Fraction(1, 2), [0, 10**6, 10**6], [0, 1, 1]) for _ in range(4000)]
    assert fits(draws, range(1, 3), [1, 1])
    assert not fits(draws, range(1, 3), [0.42, 0.58])


@pytest.mark.theorem("selection_law")
def test_a_weight_too_small_for_a_float_can_still_be_drawn():
    # The first ticket of the last level, then 998 trials of exp(−1) and two corrections.
    ticket = (5760**2 << 6).to_bytes(4, "little")
    source = ScriptedBytes(ticket + b"\x00\xff" * 998 + b"\xff" * 2)
    assert exp(-1000) == 0
    assert select(source, Fraction(1, 2), [0, 2000], [1, 1]) == 1


def test_selection_with_a_large_budget_finds_the_best(source):
    assert {select(source, Fraction(50), [-3, -50, -7], [1, 1, 1]) for _ in range(200)} == {1}


@pytest.mark.parametrize(
    ("rate", "scores", "counts"),
    [(1, [], []), (1, [0], [0]), (1, [0, 1], [2, -1]), (1, [0, 1], [1]), (-1, [0, 1], [1, 1])],
)
def test_selection_refuses_what_is_not_a_distribution(source, rate, scores, counts):
    with pytest.raises(ValueError, match="Selection needs"):
        select(source, Fraction(rate), scores, counts)
