"""One draw of the discrete Gaussian: Algorithm 3 of Canonne, Kamath and Steinke (2020)."""

from dataclasses import dataclass
from fractions import Fraction
from math import isqrt

from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers.elementary import bernoulli_exp
from epsilean.vault.samplers.laplace import draw_laplace


@dataclass(frozen=True)
class Proposal:
    """A discrete Laplace draw x is kept with probability exp(−(|x| − peak)² / 2σ²).

    With peak = σ² / scale, every scale gives the Gaussian. The exponent is held in integers, as
    factor · (|x| · peak.denominator − peak.numerator)².
    """

    scale: Fraction
    peak: Fraction
    factor: Fraction

    @staticmethod
    def for_variance(sigma_squared: Fraction) -> "Proposal":
        """Put the peak near σ, where most draws are kept, at a fraction with few digits."""
        numerator, denominator = sigma_squared.as_integer_ratio()
        peak = Fraction(isqrt(numerator), isqrt(denominator))
        if peak**2 != sigma_squared:
            peak = Fraction(
                max(1, isqrt(numerator // denominator)), max(1, isqrt(denominator // numerator))
            )
        return Proposal(sigma_squared / peak, peak, 1 / (2 * sigma_squared * peak.denominator**2))


def draw_gaussian(source: ByteSource, proposal: Proposal) -> int:
    """Draw an integer x with weight exp(−x² / 2σ²), for the σ² that the proposal was made for."""
    peak, factor = proposal.peak, proposal.factor
    while True:
        candidate = draw_laplace(source, proposal.scale)
        distance = abs(candidate) * peak.denominator - peak.numerator
        if bernoulli_exp(source, factor.numerator * distance**2, factor.denominator):
            return candidate
