"""Which code implements each claim and which tests exercise it, read from the source text."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from epsilean.errors import InputError

PATH = Path(__file__).with_name("citations.json")

# Claim name → places, each as "path::function".
Citations = dict[str, list[str]]
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_MARKERS = {"code": ".implements", "tests": ".mark.theorem"}


def _links(scope: ast.Module | _Definition, place: str) -> Iterator[tuple[ast.Call, str]]:
    """Yield each call that could be a link, with the place that it belongs to."""
    for node in scope.body:
        if isinstance(node, _Definition):
            inner = f"{place}::{node.name}"
            # Walking finds the marks of `pytest.param` as well.
            yield from ((call, inner) for tree in node.decorator_list for call in _calls(tree))
            yield from _links(node, inner)
        else:
            yield from ((call, place) for call in _calls(node))


def _calls(tree: ast.AST) -> Iterator[ast.Call]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.Call))


def _text(node: ast.AST, constants: dict[str, ast.expr]) -> str | None:
    """Read a string that is written out, here or in a constant of the file."""
    value = constants.get(node.id) if isinstance(node, ast.Name) else node
    return value.value if isinstance(value, ast.Constant) and isinstance(value.value, str) else None


def _parse(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise InputError(f"Cannot read the links in {file}: {error}. Mend the file.") from None


def scan_files(root: Path, files: Iterable[Path]) -> dict[str, Citations]:
    """Read `@implements` as "code" and `@pytest.mark.theorem` as "tests".

    "power" maps a test's place to what its marks say that it is shown to catch.
    """
    found: dict[str, dict[str, set[str]]] = {"code": {}, "tests": {}, "power": {}}
    for file in files:
        if not re.search(rb"implements\(|theorem\(", file.read_bytes()):
            continue
        tree = _parse(file)
        assigned = [node for node in tree.body if isinstance(node, ast.Assign)]
        constants = {ast.unparse(node.targets[0]): node.value for node in assigned}
        for call, place in _links(tree, file.relative_to(root).as_posix()):
            called = f".{ast.unparse(call.func)}"
            for side in (side for side, ending in _MARKERS.items() if called.endswith(ending)):
                for name in filter(None, (_text(node, constants) for node in call.args)):
                    found[side].setdefault(name, set()).add(place)
                for keyword in call.keywords:
                    if keyword.arg == "power" and (text := _text(keyword.value, constants)):
                        found["power"].setdefault(place, set()).add(text)
    return {side: {k: sorted(v) for k, v in sorted(links.items())} for side, links in found.items()}


def scan(root: Path) -> dict[str, Citations]:
    """Read the links of a checkout of epsilean."""
    return scan_files(root, [*root.glob("python/**/*.py"), *root.glob("tests/**/test_*.py")])


@cache
def shipped() -> dict[str, Citations]:
    """Return the scan that ships in the package."""
    citations: dict[str, Citations] = json.loads(PATH.read_text(encoding="utf-8"))
    return citations
