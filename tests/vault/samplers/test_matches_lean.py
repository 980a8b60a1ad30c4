"""Python and the proved Lean programs read the same bytes and return the same values."""

from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from epsilean.vault.samplers import arrays, select, selection, uniform
from epsilean.vault.samplers.elementary import bernoulli, bernoulli_exp
from epsilean.vault.samplers.fast import noise as fast
from epsilean.vault.samplers.gaussian import Proposal

from support.byte_streams import ScriptedBytes, geometric_script, streams
from support.oracle import lean_oracle

pytestmark = pytest.mark.slow

# Around a byte, the kernels' limbs and limits, and the end of int64.
EDGES = [8, 24, 47, 48, 54, 56, 59, 60, 61, 62, 63, 64, 95, 96]
near_edges = st.builds(
    lambda bits, step: 2**bits + step, st.sampled_from(EDGES), st.integers(-2, 2)
)
any_length = st.integers(1, 100).flatmap(lambda bits: st.integers(2 ** (bits - 1), 2**bits))
positive = st.integers(1, 300) | near_edges | any_length
calibrated = st.builds(
    lambda digits, exponent: digits * Fraction(10) ** exponent,
    st.integers(10**6, 10**7),
    st.integers(-9, 1),
)
scales = calibrated | positive.map(Fraction) | st.builds(Fraction, positive, positive)
variances = scales | scales.map(lambda sigma: sigma**2)
block_sizes = st.sampled_from([1, 2, 7, 50, fast.MAX_BLOCK_BYTES])


@pytest.fixture(scope="module")
def ask():
    with lean_oracle("SamplerOracle") as ask:
        yield ask


def assert_matches(ask, source, draws, sampler, **arguments):
    used = source.used
    # Spare bytes, so that Lean is free to read further than Python did.
    request = {"sampler": sampler, "size": len(draws), "bytes": list(used + source.read(8))}
    assert ask(request | arguments) == {"draws": draws, "used": len(used)}


def noise_by_both_paths(sampler, stream, parameter, size, block_size):
    for compiled in (False, True):
        source = ScriptedBytes(*stream)
        with (
            patch.object(arrays, "_compiling_pays", return_value=compiled),
            patch.object(fast, "MAX_BLOCK_BYTES", block_size),
        ):
            noise = sampler(source, parameter, size)
        fits = all(-(2**63) <= value < 2**63 for value in noise.tolist())
        assert noise.dtype == (np.int64 if fits else object)
        yield source, noise.tolist()


@pytest.mark.theorem("uniform_law")
@given(streams, positive)
@example((b"", 0), 1)
@example((b"", 0), 10**224)
def test_uniform_matches_lean(ask, stream, bound):
    source = ScriptedBytes(*stream)
    draws = [uniform(source, bound) for _ in range(5)]
    assert_matches(ask, source, draws, "uniform", bound=bound)


@pytest.mark.theorem("bernoulli_law")
@given(streams, st.fractions(0, 1), positive)
@example((b"\x55" * 30, 0), Fraction(1, 3), 1)
@example((b"\x7f\x80", 0), Fraction(1, 2), 1)
def test_bernoulli_matches_lean(ask, stream, bias, common_factor):
    source = ScriptedBytes(*stream)
    numerator, denominator = (part * common_factor for part in bias.as_integer_ratio())
    draws = [bernoulli(source, numerator, denominator) for _ in range(20)]
    assert_matches(ask, source, draws, "bernoulli", numerator=numerator, denominator=denominator)


@pytest.mark.theorem("bernoulliExp_law")
@given(streams, st.fractions(0, 4) | scales)
def test_bernoulli_exp_matches_lean(ask, stream, exponent):
    source = ScriptedBytes(*stream)
    numerator, denominator = exponent.as_integer_ratio()
    draws = [bernoulli_exp(source, numerator, denominator) for _ in range(20)]
    assert_matches(ask, source, draws, "bernoulliExp", numerator=numerator, denominator=denominator)


@pytest.mark.theorem("discreteLaplace_law", "draws_law")
@given(streams, scales, st.integers(0, 20), block_sizes)
@example((geometric_script(2**59, 7), 0), Fraction(2**59), 3, 1000)
@example((geometric_script(2**59, 8), 0), Fraction(2**59), 3, 1000)
@example((geometric_script(2**59, 15), 0), Fraction(2**59), 3, 1000)
@example((geometric_script(2**59, 16), 0), Fraction(2**59), 3, 1000)
@example((b"\x00" + geometric_script(2**59, 16)[1:], 0), Fraction(2**59), 3, 1000)
@example((b"\xff" + bytes(60), 0), Fraction(1), 20, 1000)
@example((b"", 0), Fraction(2**60 - 1), 100, 1000)
def test_discrete_laplace_matches_lean(ask, stream, scale, size, block_size):
    paths = noise_by_both_paths(arrays.discrete_laplace, stream, scale, size, block_size)
    for source, draws in paths:
        assert_matches(ask, source, draws, "discreteLaplace", scale=scale.as_integer_ratio())


@pytest.mark.theorem("discreteGaussian_law", "draws_law")
@given(streams, variances, st.integers(0, 20), block_sizes)
@example((geometric_script(2**47, 181), 0), Fraction(2**94), 100, 1000)
@example((geometric_script(2**47, 182), 0), Fraction(2**94), 100, 1000)
@example((geometric_script(2**47, 1025), 0), Fraction(2**94), 200, 4000)
@example((b"", 0), Fraction("2.3456789012345678"), 100, 1000)
@example((b"", 0), Fraction("0.0023456789012345678"), 100, 1000)
@example((b"", 0), Fraction((2**52 - 1) ** 2), 100, 1000)
@example((b"", 0), Fraction(2**126), 20, 1000)
def test_discrete_gaussian_matches_lean(ask, stream, variance, size, block_size):
    paths = noise_by_both_paths(arrays.discrete_gaussian, stream, variance, size, block_size)
    for source, draws in paths:
        pair = variance.as_integer_ratio()
        assert_matches(ask, source, draws, "discreteGaussian", sigma_squared=pair)


@given(calibrated | st.sampled_from([Fraction(1, 10**9), Fraction(10**12)]))
def test_calibrated_scales_take_the_compiled_path(scale):
    assert fast.discrete_laplace(ScriptedBytes(), scale, 1) is not None
    assert fast.discrete_gaussian(ScriptedBytes(), Proposal.for_variance(scale**2), 1) is not None


multiplicities = st.integers(0, 3) | st.integers(0, 230).map(lambda digits: 10**digits)
candidates = st.lists(
    st.tuples(st.integers(-5, 5) | st.integers(-2000, 2000), multiplicities), min_size=1, max_size=8
).filter(lambda pairs: any(count for _, count in pairs))


@pytest.mark.theorem("selection_law")
@given(streams, st.fractions(0, 3, max_denominator=1000), candidates)
@example((b"", 0), Fraction(1), [(0, 1), (515, 10**224), (516, 10**224)])
@example((b"", 0), Fraction(1, 2), [(-(10**6), 0), (0, 1), (0, 1), (10**30, 5)])
def test_selection_matches_lean(ask, stream, rate, candidates):
    source = ScriptedBytes(*stream)
    scores, counts = zip(*candidates, strict=True)
    draws = [select(source, rate, scores, counts) for _ in range(3)]
    arguments = {"rate": rate.as_integer_ratio(), "scores": scores, "multiplicities": counts}
    assert_matches(ask, source, draws, "select", **arguments)


@pytest.mark.theorem("selection_law")
@given(streams)
def test_the_rare_branch_of_selection_matches_lean(ask, stream):
    script, seed = stream
    for digits in (2**40 // 133497 - 1, 2**40 // 133497, 2**40 // 133497 + 1):
        source = ScriptedBytes(digits.to_bytes(5, "big") + script, seed)
        assert_matches(ask, source, [selection._correct_decay(source)], "correctDecay")


def test_the_comparison_notices_a_wrong_scale_or_a_skipped_byte(ask):
    source = ScriptedBytes()
    draws = arrays.discrete_laplace(source, Fraction(100), 50).tolist()
    with pytest.raises(AssertionError):
        assert_matches(ask, source, draws, "discreteLaplace", scale=(99, 1))
    source = ScriptedBytes()
    draws = [uniform(source, 10)]
    source.read(1)
    with pytest.raises(AssertionError):
        assert_matches(ask, source, draws, "uniform", bound=10)
