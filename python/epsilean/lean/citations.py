"""Which code implements each claim and which tests exercise it, read from the source text."""

import ast
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PATH = Path(__file__).with_name("citations.json")

# Claim name → places, each as "path::function".
Citations = dict[str, list[str]]
_Definition = ast.FunctionDef | ast.ClassDef


def _names_in(call: ast.AST, marker: str) -> list[str]:
    if not (isinstance(call, ast.Call) and ast.unparse(call.func) == marker):
        return []
    return [ast.literal_eval(argument) for argument in call.args]


def _cited(scope: ast.Module | _Definition, place: str, marker: str) -> Iterator[tuple[str, str]]:
    for node in scope.body:
        if isinstance(node, _Definition):
            inner = f"{place}::{node.name}"
            # Walking finds the marks of `pytest.param` as well.
            for call in (call for decorator in node.decorator_list for call in ast.walk(decorator)):
                yield from ((name, inner) for name in _names_in(call, marker))
            yield from _cited(node, inner, marker)
        else:
            for call in ast.walk(node):
                yield from ((name, place) for name in _names_in(call, marker))


def _scan(root: Path, pattern: str, marker: str) -> Citations:
    found: dict[str, set[str]] = {}
    for file in root.glob(pattern):
        tree = ast.parse(file.read_text(encoding="utf-8"))
        for name, place in _cited(tree, file.relative_to(root).as_posix(), marker):
            found.setdefault(name, set()).add(place)
    return {name: sorted(places) for name, places in sorted(found.items())}


def scan(root: Path) -> dict[str, Citations]:
    """Read a checkout's `@implements` and `@pytest.mark.theorem` links."""
    return {
        "code": _scan(root, "python/**/*.py", "implements"),
        "tests": _scan(root, "tests/**/test_*.py", "pytest.mark.theorem"),
    }


def faults(citations: dict[str, Citations], claims: set[str]) -> list[str]:
    """List the names that do not exist, and the claims about running code that have no test."""
    code, tests = citations["code"], citations["tests"]
    unknown = [
        f"{places[0]} names {name}, which is not a claim"
        for side in (code, tests)
        for name, places in side.items()
        if name not in claims
    ]
    untested = [f"no test exercises {name}" for name in code if name not in tests]
    return unknown + untested


@cache
def shipped() -> dict[str, Citations]:
    """Return the scan that ships in the package, where the tests themselves are absent."""
    citations: dict[str, Citations] = json.loads(PATH.read_text(encoding="utf-8"))
    return citations
