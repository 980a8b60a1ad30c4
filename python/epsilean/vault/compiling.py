"""How kernels are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from numba import njit

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on first use. Kernels release the GIL, so plain threads can share the work."""
    try:
        compiled = njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # there is no folder in which numba may keep its cache
        compiled = njit(nogil=True, error_model="numpy")(function)
    return cast(Callable[Arguments, Result], compiled)


def inlined(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile as part of each kernel that calls it."""
    return cast(Callable[Arguments, Result], njit(inline="always")(function))
