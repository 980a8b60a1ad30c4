"""Exact integer noise, from the operating system's generator.

These functions only draw. Choosing a scale that pays for a query's sensitivity, and counting what
was spent, are the caller's.
"""

from fractions import Fraction
from numbers import Integral
from typing import Any

from numpy.typing import NDArray

from epsilean.core.accounting import to_fraction
from epsilean.errors import InputError
from epsilean.vault import samplers
from epsilean.vault.randomness import ByteSource

__all__ = ["discrete_gaussian", "discrete_laplace"]

_MAX_SIZE = 10**9


def discrete_gaussian(*, sigma_squared: float | Fraction | str, size: int = 1) -> NDArray[Any]:
    """Draw `size` independent integers, with P(x) proportional to exp(−x² / (2·sigma_squared)).

    `sigma_squared` is read exactly as written: 0.1 means 1/10. The array holds int64, or Python
    integers if a draw does not fit.
    """
    variance = to_fraction(sigma_squared, "sigma_squared")
    return samplers.discrete_gaussian(ByteSource.system(), variance, _checked_size(size))


def discrete_laplace(*, scale: float | Fraction | str, size: int = 1) -> NDArray[Any]:
    """Draw `size` independent integers, with P(x) proportional to exp(−|x| / scale).

    `scale` is read exactly as written: 0.1 means 1/10. The array holds int64, or Python integers
    if a draw does not fit.
    """
    exact_scale = to_fraction(scale, "scale")
    return samplers.discrete_laplace(ByteSource.system(), exact_scale, _checked_size(size))


def _checked_size(size: object) -> int:
    if isinstance(size, bool) or not isinstance(size, Integral) or not 0 <= int(size) <= _MAX_SIZE:
        raise InputError(
            f"size must be a whole number of draws from 0 to {_MAX_SIZE:,}, not {size!r}. "
            "For another shape, reshape the result."
        )
    return int(size)
