"""The link from running code to the Lean theorems about it."""

import sys
from collections.abc import Callable
from typing import TypeVar

Linked = TypeVar("Linked")

# The links that other projects' code has made so far, by qualified name, for the pytest plugin.
FOREIGN: dict[str, tuple[str, ...]] = {}


def implements(*theorems: str) -> Callable[[Linked], Linked]:
    """Name the Lean theorems that are about this function or class, which is left unchanged.

    The index reads the names from the source text, so write them out. The tests fail when one is
    not a proved theorem, and the audit fails when no test is marked with it.
    """
    if not theorems or not all(isinstance(name, str) for name in theorems):
        raise TypeError('Name at least one theorem, as in @implements("name").')

    def link(definition: Linked) -> Linked:
        module = getattr(definition, "__module__", None) or ""
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        # An installed library answers for its own links.
        if module.partition(".")[0] != "epsilean" and "site-packages" not in file:
            place = f"{module}.{getattr(definition, '__qualname__', definition)}"
            FOREIGN[place] = (*FOREIGN.get(place, ()), *theorems)
        return definition

    return link
