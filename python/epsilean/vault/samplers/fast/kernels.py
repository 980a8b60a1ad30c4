"""The noise samplers again, in machine integers and compiled by numba.

Each function reads the same bytes as its namesake beside this file. When the block of bytes runs
out or a number would overflow, it raises `Unfinished`, and the caller repeats that one draw from
the same bytes with Python's integers. Dropping the draw would bias the law.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from epsilean.vault.samplers.fast import bare_kernel

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int64]
Wide = tuple[int, int]
"""The number high · 2^48 + low, with 0 ≤ low < 2^48."""

_int64 = cast(Callable[[Any], int], np.int64)

LOW_BITS = 48
LOW_MASK = (1 << LOW_BITS) - 1
# Keeps 256 · index · denominator within a Wide, for denominators below 2^96.
MAX_INDEX = 32


class Unfinished(Exception):
    """The draw in progress needs more bytes, or larger integers."""


@bare_kernel
def _carry(high: int, low: int) -> Wide:
    return high + (low >> LOW_BITS), low & LOW_MASK


@bare_kernel
def _product(left: int, right: int) -> Wide:
    """Multiply two numbers below 2^62 whose product is below 2^110, in limbs of 24 bits."""
    left_high, left_low = left >> 24, left & 0xFFFFFF
    right_high, right_low = right >> 24, right & 0xFFFFFF
    middle = left_high * right_low + left_low * right_high
    return _carry(
        left_high * right_high + (middle >> 24), ((middle & 0xFFFFFF) << 24) + left_low * right_low
    )


@bare_kernel
def _byte(block: Bytes, cursor: Integers) -> int:
    position = cursor[0]
    if position == len(block):
        raise Unfinished
    cursor[0] = position + 1
    return _int64(block[position])


@bare_kernel
def _uniform(block: Bytes, cursor: Integers, bound: int, bits: int) -> int:
    length = (bits + 7) // 8
    while True:
        candidate = np.uint64(0)
        for place in range(length):
            candidate |= np.uint64(_byte(block, cursor)) << np.uint64(8 * place)
        candidate >>= np.uint64(8 * length - bits)
        if candidate < np.uint64(bound):
            return _int64(candidate)


@bare_kernel
def _bernoulli(block: Bytes, cursor: Integers, numerator: Wide, denominator: Wide) -> bool:
    while _less((0, 0), numerator) and _less(numerator, denominator):
        byte = _byte(block, cursor)
        numerator = _carry(
            256 * numerator[0] - byte * denominator[0], 256 * numerator[1] - byte * denominator[1]
        )
    return _less((0, 0), numerator)


@bare_kernel
def _less(left: Wide, right: Wide) -> bool:
    return left[0] - right[0] + ((left[1] - right[1]) >> LOW_BITS) < 0


@bare_kernel
def _first_failure_is_odd(
    block: Bytes, cursor: Integers, numerator: Wide, denominator: Wide
) -> bool:
    for index in range(1, MAX_INDEX + 1):
        scaled = _carry(denominator[0] * index, denominator[1] * index)
        if not _bernoulli(block, cursor, numerator, scaled):
            return index % 2 == 1
    raise Unfinished


@bare_kernel
def _bernoulli_exp(block: Bytes, cursor: Integers, numerator: Wide, denominator: Wide) -> bool:
    while not _less(numerator, denominator):
        if not _first_failure_is_odd(block, cursor, (0, 1), (0, 1)):
            return False
        numerator = _carry(numerator[0] - denominator[0], numerator[1] - denominator[1])
    return _first_failure_is_odd(block, cursor, numerator, denominator)


@bare_kernel
def _geometric(block: Bytes, cursor: Integers, scale: int, bits: int) -> int:
    value = _uniform(block, cursor, scale, bits)
    while not _bernoulli_exp(block, cursor, _carry(0, value), _carry(0, scale)):
        value = _uniform(block, cursor, scale, bits)
    while _first_failure_is_odd(block, cursor, (0, 1), (0, 1)):
        value += scale
        if value >= 1 << 62:
            raise Unfinished
    return value


@bare_kernel
def _draw_laplace(block: Bytes, cursor: Integers, scale: tuple[int, int, int]) -> int:
    numerator, denominator, bits = scale
    while True:
        negative = _bernoulli(block, cursor, (0, 1), (0, 2))
        magnitude = _geometric(block, cursor, numerator, bits) // denominator
        if not (negative and magnitude == 0):
            return -magnitude if negative else magnitude


@bare_kernel
def fill_laplace(
    block: Bytes, cursor: Integers, progress: Integers, out: Integers, scale: tuple[int, int, int]
) -> None:
    """Fill `out`. `progress` counts the finished draws, and the bytes that they have used."""
    while progress[0] < len(out):
        out[progress[0]] = _draw_laplace(block, cursor, scale)
        progress[0] += 1
        progress[1] = cursor[0]


@bare_kernel
def fill_gaussian(
    block: Bytes,
    cursor: Integers,
    progress: Integers,
    out: Integers,
    scale: tuple[int, int, int],
    peak: tuple[int, int],
    factor: tuple[int, int, int],
    max_magnitude: int,
) -> None:
    """Fill `out` as `fill_laplace` does. The factor's denominator comes as a Wide."""
    while progress[0] < len(out):
        candidate = _draw_laplace(block, cursor, scale)
        if abs(candidate) > max_magnitude:
            raise Unfinished
        distance = abs(abs(candidate) * peak[1] - peak[0])
        exponent = _product(factor[0] * distance, distance)
        if _bernoulli_exp(block, cursor, exponent, (factor[1], factor[2])):
            out[progress[0]] = candidate
            progress[0] += 1
            progress[1] = cursor[0]
