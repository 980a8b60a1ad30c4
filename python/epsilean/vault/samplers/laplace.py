"""One draw of the discrete Laplace: Algorithm 2 of Canonne, Kamath and Steinke (2020)."""

from fractions import Fraction

from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers.elementary import bernoulli, bernoulli_exp, uniform


def geometric(source: ByteSource, scale: int) -> int:
    """Draw x ≥ 0 with weight exp(−x / scale), as its remainder and its quotient by the scale."""
    remainder = uniform(source, scale)
    while not bernoulli_exp(source, remainder, scale):
        remainder = uniform(source, scale)
    quotient = 0
    while bernoulli_exp(source, 1, 1):
        quotient += 1
    return remainder + scale * quotient


def draw_laplace(source: ByteSource, scale: Fraction) -> int:
    """Draw an integer x with weight exp(−|x| / scale)."""
    while True:
        negative = bernoulli(source, 1, 2)
        magnitude = geometric(source, scale.numerator) // scale.denominator
        # Zero would otherwise come up under both signs.
        if not (negative and magnitude == 0):
            return -magnitude if negative else magnitude
