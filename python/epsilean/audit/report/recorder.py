"""The pytest plugin of `epsilean audit`: it notes each test's theorems and measured losses."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from epsilean.audit import search
from epsilean.audit.bounds import LowerBound
from epsilean.audit.report.findings import figures
from epsilean.lean import toolchain

# The audit checks the names itself, so it takes the option and the mark, and not the checks.
from epsilean.pytest_plugin import pytest_addoption, pytest_configure

__all__ = ["pytest_addoption", "pytest_configure"]


def pytest_sessionstart() -> None:
    """A test installs Lean if it is missing, but an audit downloads nothing."""
    if toolchain.find() is None:
        toolchain.install = lambda: pytest.skip("Lean is not installed.")


def pytest_itemcollected(item: pytest.Item) -> None:
    file = Path(os.path.relpath(item.path, item.config.invocation_params.dir)).as_posix()
    test = {
        "place": "::".join([file, *item.nodeid.partition("::")[2].partition("[")[0].split("::")]),
        "theorems": [str(name) for mark in item.iter_markers("theorem") for name in mark.args],
    }
    item.user_properties.append(("epsilean_test", json.dumps(test)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    def note(name: str, claimed: float, found: LowerBound) -> None:
        item.user_properties.append(("epsilean_bound", json.dumps(figures(name, claimed, found))))
        item.user_properties.append(("epsilean_false_alarm", 1 - found.confidence))

    search.LISTENERS.append(note)
    try:
        return (yield)
    finally:
        search.LISTENERS.remove(note)
