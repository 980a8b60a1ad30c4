"""Accelerators. Each is tested to draw what the plain sampler draws from the same bytes."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

from epsilean.compiling import cached

Function = TypeVar("Function", bound=Callable[..., Any])


def bare_kernel(function: Function) -> Function:
    """Compile code that allocates nothing. Counting references is slow, and leaks on a raise."""
    return cast(Function, cached(njit(function, nogil=True, _nrt=False, forceinline=True)))
