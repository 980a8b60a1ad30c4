"""Arrays of independent noise. The compiled samplers give the same arrays, sooner."""

from fractions import Fraction
from threading import Event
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
# Where numba is loaded anyway, the samplers alone pay for themselves over a few such queries.
_DRAWS_WORTH_ADDING = 400
_DRAWS_WORTH_CALLING = 4

# Whether `prepare` has compiled the samplers. It decides the speed of a draw, and never its value.
_prepared = Event()


@implements("discreteGaussian_law", "draws_law")
def discrete_gaussian(source: ByteSource, sigma_squared: Fraction, size: int) -> NDArray[Any]:
    """Draw integers x with weight exp(−x² / 2σ²): int64, or objects if one does not fit."""
    proposal = Proposal.for_variance(unbounded(sigma_squared))
    if _compiling_pays(size):
        from epsilean.vault.samplers.fast import noise as fast

        if (noise := fast.discrete_gaussian(source, proposal, size)) is not None:
            return noise
    return as_array([draw_gaussian(source, proposal) for _ in range(size)])


@implements("discreteLaplace_law", "draws_law")
def discrete_laplace(source: ByteSource, scale: Fraction, size: int) -> NDArray[Any]:
    """Draw integers x with weight exp(−|x| / scale): int64, or objects if one does not fit."""
    scale = unbounded(scale)
    if _compiling_pays(size):
        from epsilean.vault.samplers.fast import noise as fast

        if (noise := fast.discrete_laplace(source, scale, size)) is not None:
            return noise
    return as_array([draw_laplace(source, scale) for _ in range(size)])


def prepare(size: int, *, with_kernels: bool = False) -> None:
    """Compile the samplers now, if draws of this size repay it. No smaller draw then compiles.

    `with_kernels` says that the caller runs other compiled code too.
    """
    worthwhile = size >= (_DRAWS_WORTH_ADDING if with_kernels else _DRAWS_WORTH_LOADING)
    if worthwhile and not _prepared.is_set():
        from epsilean.vault.samplers.fast import noise as fast

        fast.discrete_gaussian(ByteSource.system(), Proposal.for_variance(Fraction(1)), 1)
        fast.discrete_laplace(ByteSource.system(), Fraction(1), 1)
        _prepared.set()


def _compiling_pays(size: int) -> bool:
    prepare(size)
    return _prepared.is_set() and size >= _DRAWS_WORTH_CALLING


def as_array(values: list[int]) -> NDArray[Any]:
    try:
        return np.array(values, dtype=np.int64)
    except OverflowError:
        return np.array(values, dtype=object)
