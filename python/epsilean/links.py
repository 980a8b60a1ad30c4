"""The link from running code to the theorems in `Proofs/Claims.lean`."""

from collections.abc import Callable
from typing import TypeVar

Linked = TypeVar("Linked")


def implements(*theorems: str) -> Callable[[Linked], Linked]:
    """Name the claims that are about this function or class.

    The names are read from the source text, so they must be literals. CI fails when one is not
    in the theorem index, or when no test is marked with it.
    """
    return lambda definition: definition
