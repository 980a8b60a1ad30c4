"""Runs the compiled samplers on blocks of bytes, and finishes in Python what they cannot."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers.arrays import as_array
from epsilean.vault.samplers.fast import kernels as compiled
from epsilean.vault.samplers.gaussian import Proposal, draw_gaussian
from epsilean.vault.samplers.laplace import draw_laplace

MAX_BLOCK_BYTES = 1 << 16
BYTES_PER_DRAW = 16


def discrete_laplace(source: ByteSource, scale: Fraction, size: int) -> NDArray[Any] | None:
    """Return what `size` calls of `draw_laplace` would, or None if the scale is too long."""
    if not _fits(scale):
        return None
    return _fill(
        source, size, compiled.fill_laplace, (_unpack(scale),), lambda s: draw_laplace(s, scale)
    )


def discrete_gaussian(source: ByteSource, proposal: Proposal, size: int) -> NDArray[Any] | None:
    """Return what `size` calls of `draw_gaussian` would, or None if the numbers are too long."""
    peak, factor = proposal.peak, proposal.factor
    # The largest distance from the peak whose exponent the kernel can multiply out.
    reach = min(isqrt(2**109 // factor.numerator), 2**61 // factor.numerator)
    if not (
        _fits(proposal.scale)
        and _fits(peak)
        and peak.numerator <= reach
        and factor.denominator < 2**96
    ):
        return None
    parameters = (
        _unpack(proposal.scale),
        peak.as_integer_ratio(),
        (factor.numerator, *divmod(factor.denominator, 2**compiled.LOW_BITS)),
        reach // peak.denominator,
    )
    return _fill(
        source, size, compiled.fill_gaussian, parameters, lambda s: draw_gaussian(s, proposal)
    )


def _fits(number: Fraction) -> bool:
    return number.numerator < 2**60 and number.denominator < 2**63


def _unpack(scale: Fraction) -> tuple[int, int, int]:
    return scale.numerator, scale.denominator, (scale.numerator - 1).bit_length()


class _Block(ByteSource):
    """Bytes fetched ahead from a source, followed by the rest of that source."""

    def __init__(self, source: ByteSource, length: int) -> None:
        self.private = source.private
        self.source = source
        self.data = source.read(length)
        self.position = 0

    def read(self, count: int) -> bytes:
        ahead = self.data[self.position : self.position + count]
        self.position += len(ahead)
        return ahead if len(ahead) == count else ahead + self.source.read(count - len(ahead))

    def unread(self, count: int) -> None:
        raise TypeError("Single draws never read ahead.")


def _fill(
    source: ByteSource,
    size: int,
    kernel: Callable[..., None],
    parameters: tuple[Any, ...],
    draw: Callable[[ByteSource], int],
) -> NDArray[Any]:
    out = np.empty(size, dtype=np.int64)
    in_python: dict[int, int] = {}
    done = 0
    while done < size:
        block = _Block(source, min(MAX_BLOCK_BYTES, BYTES_PER_DRAW * (size - done + 4)))
        data = np.frombuffer(block.data, dtype=np.uint8)
        while done < size and block.position < len(data):
            cursor = np.array([block.position], dtype=np.int64)
            progress = np.array([done, block.position], dtype=np.int64)
            with suppress(compiled.Unfinished):
                kernel(data, cursor, progress, out, *parameters)
            done, block.position = progress.tolist()
            if done < size:
                in_python[done] = draw(block)
                done += 1
        source.unread(len(data) - block.position)
    drawn = as_array(list(in_python.values()))
    merged = out.astype(drawn.dtype, copy=False)
    merged[list(in_python)] = drawn
    return merged
