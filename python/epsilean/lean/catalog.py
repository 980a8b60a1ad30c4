"""Claims and definitions with their text and their links: what a reviewer reads."""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from textwrap import dedent
from typing import Any

from epsilean.lean import citations, index, project
from epsilean.lean.index import Entry

# The two packages name some claims alike, so those in Mathlib's terms take this prefix.
IN_MATHLIB = "mathlib/"


@dataclass(frozen=True)
class Catalog:
    """Entries of the index, each with the `source` that stands at its position."""

    claims: dict[str, Entry]
    definitions: dict[str, Entry]
    links: dict[str, citations.Citations]
    locate: Callable[[str], Path]
    """Finds the Python file that a link names."""

    def definitions_behind(self, entries: Iterable[Entry]) -> list[str]:
        """Name every definition needed to read the entries, the nearest first."""
        mentioned = (name for entry in entries for name in entry["definitions"])
        return reachable(mentioned, lambda name: self.definitions[name]["definitions"])

    def python_at(self, place: str) -> dict[str, Any] | None:
        """Return the `line` and `source` of "path::function", or None if it is not there."""
        file, *names = place.split("::")
        if not self.locate(file).is_file():
            return None
        lines, node = _parsed(self.locate(file).read_text(encoding="utf-8-sig", errors="replace"))
        for name in names:
            node = next((child for child in node.body if getattr(child, "name", "") == name), None)
            if node is None:
                return None
        first = min(part.lineno for part in (node, *node.decorator_list)) if names else 1
        last = node.end_lineno if names else len(lines)
        return {"line": first, "source": dedent("\n".join(lines[first - 1 : last]))}


def reachable(start: Iterable[str], following: Callable[[str], Iterable[str]]) -> list[str]:
    """List the given names and all that follow from them, the nearest first."""
    found = list(dict.fromkeys(start))
    for name in found:
        found += [other for other in following(name) if other not in found]
    return found


@lru_cache(maxsize=256)
def _parsed(text: str) -> tuple[list[str], Any]:
    return text.split("\n"), ast.parse(text)


def with_sources(entries: Iterable[Entry], roots: Sequence[Path]) -> dict[str, Entry]:
    """Key entries by name, and read the text at each position from the first root that has it."""
    files: dict[str, list[str]] = {}

    def read(position: dict[str, Any]) -> dict[str, Any]:
        file = position["file"]
        if file not in files:
            paths = (root / file for root in roots if (root / file).is_file())
            files[file] = next((p.read_text(encoding="utf-8").split("\n") for p in paths), [])
        lines = files[file][position["line"] - 1 : position["end_line"]]
        return {**position, "source": "\n".join(lines)}

    return {entry["name"]: entry | {"position": read(entry["position"])} for entry in entries}


def shipped() -> Catalog:
    """Return epsilean's own catalog. This needs no Lean."""
    roots = [project.sources()]
    return Catalog(
        with_sources(index.claims().values(), roots),
        with_sources(index.shipped()["definitions"], roots),
        citations.shipped(),
        project.checkout_file,
    )


def matches(name: str, names: Iterable[str]) -> list[str]:
    """Return the name itself if it is known, or else those that it is short for."""
    known = list(names)
    endings = (f".{name}", f"/{name}")
    return [name] if name in known else [full for full in known if full.endswith(endings)]


def hint(name: str, names: Iterable[str]) -> str:
    """Suggest what a name that is unknown, or short for several, could have meant."""
    known = list(names)
    close = matches(name, known) or get_close_matches(name, known, 1)
    return f" Did you mean {' or '.join(close)}?" if close else ""


def unproved(claim: Entry) -> str | None:
    """Say what a theorem rests on beyond Lean's three standard axioms, if anything."""
    extra = sorted(set(claim["axioms"]) - index.ALLOWED_AXIOMS)
    reasons = ["sorry" if axiom == "sorryAx" else f"the axiom {axiom}" for axiom in extra]
    return f"{claim['name']} is not proved: it rests on {' and '.join(reasons)}." if extra else None
