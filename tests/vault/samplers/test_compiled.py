"""The kernels' two-word arithmetic, at depths that random bytes hardly ever reach."""

import contextlib
import sys
from fractions import Fraction

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers import elementary
from epsilean.vault.samplers.fast import kernels as compiled
from epsilean.vault.samplers.fast import noise as fast
from epsilean.vault.samplers.gaussian import Proposal, draw_gaussian

from support.byte_streams import ScriptedBytes


def wide(number):
    return divmod(number, 2**compiled.LOW_BITS)


@given(st.integers(1, 2**62 - 1), st.fractions(0, 1))
@example(2**62 - 1, Fraction(1))
@example(2**55 - 1, Fraction(1))
def test_products_are_exact_up_to_the_limit(left, share):
    right = int(share * min(2**62 - 1, (2**110 - 1) // left))
    assert compiled._product(left, right) == compiled._product(right, left) == wide(left * right)


@given(st.integers(2, 2**96 * compiled.MAX_INDEX), st.fractions(0, 1), st.integers(1, 20))
@example(2**96 * compiled.MAX_INDEX - 1, Fraction(999, 1000), 20)
def test_a_coin_follows_the_digits_of_its_bias_as_far_as_python_does(denominator, share, depth):
    numerator = int(share * (denominator - 1))
    digits = (numerator * 256**depth // denominator).to_bytes(depth, "big")
    source = ScriptedBytes(digits)
    expected = elementary.bernoulli(source, numerator, denominator)
    block, cursor = np.frombuffer(source.used + bytes(8), np.uint8), np.zeros(1, np.int64)
    assert compiled._bernoulli(block, cursor, wide(numerator), wide(denominator)) == expected
    assert cursor[0] == len(source.used)


def test_a_long_run_over_many_blocks_equals_the_plain_sampler():
    proposal = Proposal.for_variance(Fraction("1234.567") ** 2)
    quick, plain = ByteSource.seeded(1), ByteSource.seeded(1)
    noise = fast.discrete_gaussian(quick, proposal, 10_000)
    assert noise.tolist() == [draw_gaussian(plain, proposal) for _ in range(10_000)]
    assert quick.read(16) == plain.read(16)


def test_the_kernel_keeps_no_reference_to_bytes_or_noise():
    block, noise = np.frombuffer(b"\xff" * 9, np.uint8), np.zeros(100, np.int64)
    before = sys.getrefcount(block), sys.getrefcount(noise)
    progress = np.zeros(2, np.int64)
    with contextlib.suppress(compiled.Unfinished):
        compiled.fill_laplace(block, np.zeros(1, np.int64), progress, noise, (1, 1, 0))
    assert progress.tolist() == [4, 8]
    assert (sys.getrefcount(block), sys.getrefcount(noise)) == before
