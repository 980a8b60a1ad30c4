"""Arrays of independent noise. The compiled samplers give the same arrays, sooner."""

import sys
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.links import implements
from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers.elementary import unbounded
from epsilean.vault.samplers.gaussian import Proposal, draw_gaussian
from epsilean.vault.samplers.laplace import draw_laplace

# Loading numba takes about as long as this many draws in Python.
_DRAWS_WORTH_LOADING = 20_000
_DRAWS_WORTH_CALLING = 4


@implements("discreteGaussian_law", "draws_law")
def discrete_gaussian(source: ByteSource, sigma_squared: Fraction, size: int) -> NDArray[Any]:
    """Draw integers x with weight exp(−x² / 2σ²): int64, or objects if one does not fit."""
    proposal = Proposal.for_variance(unbounded(sigma_squared))
    if _compiling_pays(size):
        from epsilean.vault.samplers.fast import noise as fast

        if (noise := fast.discrete_gaussian(source, proposal, size)) is not None:
            return noise
    return _as_array([draw_gaussian(source, proposal) for _ in range(size)])


@implements("discreteLaplace_law", "draws_law")
def discrete_laplace(source: ByteSource, scale: Fraction, size: int) -> NDArray[Any]:
    """Draw integers x with weight exp(−|x| / scale): int64, or objects if one does not fit."""
    scale = unbounded(scale)
    if _compiling_pays(size):
        from epsilean.vault.samplers.fast import noise as fast

        if (noise := fast.discrete_laplace(source, scale, size)) is not None:
            return noise
    return _as_array([draw_laplace(source, scale) for _ in range(size)])


def prepare(size: int) -> None:
    """Load and compile whatever a draw of this size would run."""
    if _compiling_pays(size):
        from epsilean.vault.samplers.fast import noise as fast

        fast.discrete_gaussian(ByteSource.system(), Proposal.for_variance(Fraction(1)), 1)
        fast.discrete_laplace(ByteSource.system(), Fraction(1), 1)


def _compiling_pays(size: int) -> bool:
    loaded = "epsilean.vault.samplers.fast.noise" in sys.modules
    return size >= (_DRAWS_WORTH_CALLING if loaded else _DRAWS_WORTH_LOADING)


def _as_array(values: list[int]) -> NDArray[Any]:
    try:
        return np.array(values, dtype=np.int64)
    except OverflowError:
        return np.array(values, dtype=object)
