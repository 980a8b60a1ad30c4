"""Runs a mechanism, and refuses one whose runs cannot be audited."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from epsilean.audit.outputs import Batch
from epsilean.core.arrays import FloatArray
from epsilean.errors import InputError

Mechanism = Callable[[Any, int], Any]

# Independent batches agree on a stretch with this many changes with probability below 2**-100.
_TELLING_CHANGES = 100
_STRETCH = 1000


class BatchRaised(Exception):
    """Some run of a batch raised, and took the other runs' outputs with it."""


class AlwaysRaises(InputError):
    """No run on either input returned."""


@dataclass(frozen=True)
class Raised:
    """The output of a run that raised."""

    kind: str
    message: str


class Runs:
    """The runs of a mechanism on one input, in batches or, if some raise, one by one."""

    def __init__(self, mechanism: Mechanism, data: Any, *, one_by_one: bool) -> None:
        self._mechanism, self._data, self._one_by_one = mechanism, data, one_by_one
        self._previous: FloatArray | None = None
        self.returned = False
        self.error: Exception | None = None

    def draw(self, size: int) -> Batch:
        if self._one_by_one:
            return [self._draw_one() for _ in range(size)]
        try:
            outputs = self._call(size)
        except Exception as error:
            raise BatchRaised from error
        self.returned = True
        return _checked(outputs, size)

    def _draw_one(self) -> Any:
        try:
            outputs = self._call(1)
        except Exception as error:
            self.error = error
            return Raised(type(error).__qualname__, str(error))
        self.returned = True
        return _checked(outputs, 1)[0]

    def _call(self, size: int) -> Any:
        outputs = self._mechanism(self._data, size)
        # A generator does its work, and raises, only when it is read.
        return list(outputs) if hasattr(outputs, "__next__") else outputs

    def require_fresh(self, matrix: FloatArray) -> None:
        """Refuse a batch that begins as the last one did."""
        current, previous = matrix[:, :_STRETCH].copy(), self._previous
        self._previous = current
        if previous is None or len(previous) != len(current):
            return
        length = min(current.shape[1], previous.shape[1])
        start, earlier = np.nan_to_num(current[:, :length]), np.nan_to_num(previous[:, :length])
        changes = (start[:, 1:] != start[:, :-1]).any(axis=0).sum()
        if changes >= _TELLING_CHANGES and np.array_equal(start, earlier):
            raise InputError(
                "The mechanism returned the same outputs on two calls, so its noise is reused and "
                "protects nobody. Create its generator once, outside the mechanism."
            )


def _checked(outputs: Any, size: int) -> Batch:
    if not isinstance(outputs, np.ndarray | np.generic) and hasattr(outputs, "__array__"):
        outputs = np.asarray(outputs)
    sized = outputs.ndim > 0 if isinstance(outputs, np.ndarray) else hasattr(outputs, "__len__")
    if not sized or isinstance(outputs, Mapping) or len(outputs) != size:
        found = f"{len(outputs)} entries" if sized else f"a single {type(outputs).__name__}"
        raise InputError(
            f"mechanism(data, {size}) must return a list or an array of {size} independent "
            f"outputs, but it returned {found}. Wrap a function of one run as "
            "lambda data, size: [run(data) for _ in range(size)]."
        )
    return outputs if isinstance(outputs, np.ndarray | list) else list(outputs)
