"""Uniform integers and biased coins, from which the other samplers are built.

The coin for exp(−γ) is Algorithm 1 of Canonne, Kamath and Steinke, "The Discrete Gaussian for
Differential Privacy" (2020).
"""

from fractions import Fraction
from operator import index

from epsilean.links import implements
from epsilean.vault.randomness import ByteSource


def unbounded(number: Fraction) -> Fraction:
    """Return the same fraction in Python's integers. It may hold numpy's, which wrap around."""
    return Fraction(index(number.numerator), index(number.denominator))


@implements("uniform_law")
def uniform(source: ByteSource, bound: int) -> int:
    """Draw one of 0, …, bound − 1, each equally likely."""
    if bound < 1:
        raise ValueError(f"The bound must be positive, not {bound}.")
    bits = (index(bound) - 1).bit_length()
    length = (bits + 7) // 8
    while True:
        candidate = int.from_bytes(source.read(length), "little") >> (8 * length - bits)
        if candidate < bound:
            return candidate


@implements("bernoulli_law")
def bernoulli(source: ByteSource, numerator: int, denominator: int) -> bool:
    """Return True with probability numerator / denominator.

    The bytes are the digits of a uniform number in [0, 1), read until it is clear on which side of
    the fraction that number lies. One is nearly always enough.
    """
    while 0 < numerator < denominator:
        numerator = 256 * numerator - source.read(1)[0] * denominator
    return numerator > 0


def first_failure_is_odd(source: ByteSource, numerator: int, denominator: int, start: int) -> bool:
    """Flip coins of bias γ/start, γ/(start + 1), … until the one of bias γ/k fails; is k odd?

    From start = 1 and for γ ≤ 1, the chance is the alternating series of exp(−γ).
    """
    k = start
    while bernoulli(source, numerator, denominator * k):
        k += 1
    return k % 2 == 1


@implements("bernoulliExp_law")
def bernoulli_exp(source: ByteSource, numerator: int, denominator: int) -> bool:
    """Return True with probability exp(−numerator / denominator)."""
    whole, remainder = divmod(numerator, denominator)
    for _ in range(whole):
        if not first_failure_is_odd(source, 1, 1, 1):
            return False
    return first_failure_is_odd(source, remainder, denominator, 1)
