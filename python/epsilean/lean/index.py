"""The theorem index, which Lean's own environment exports and the package ships."""

import json
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from epsilean.errors import VerificationError
from epsilean.lean import project

PATH = Path(__file__).with_name("theorems.json")
ALLOWED_AXIOMS = frozenset({"propext", "Classical.choice", "Quot.sound"})

# A claim or a definition: its `name`, `statement`, `docstring` and `position`, and the
# `definitions` that it mentions. A claim also has its `axioms`, the position of the `proof` that
# closes it, and the other claims that it `rests_on`, at any depth.
Entry = dict[str, Any]


@cache
def shipped() -> dict[str, Any]:
    """Return the index that ships in the package. This needs no Lean."""
    exported: dict[str, Any] = json.loads(PATH.read_text(encoding="utf-8"))
    return exported


@cache
def claims() -> dict[str, Entry]:
    """Return the shipped claims by name, in their file's order."""
    return {entry["name"]: entry for entry in shipped()["claims"]}


def export(extra_source: str = "") -> dict[str, Any]:
    """Build every proof and ask Lean for the index. Tests plant faults through `extra_source`."""
    root = project.build()
    exported = ask_lean(["lean"], root, project.modules(root), extra_source)
    return exported | {"sources": project.fingerprint()}


def ask_lean(
    program: list[str],
    root: Path,
    modules: list[str],
    extra_source: str = "",
    scope: str = "",
    *,
    opened: str = "Epsilean",
    run: Callable[..., CompletedProcess[str]] = project.run,
) -> dict[str, Any]:
    """Import built modules and run `#export_index`, with `scope` as its last argument.

    Statements are printed with the namespaces in `opened` open.
    """
    with tempfile.TemporaryDirectory() as folder:
        script, output = Path(folder, "Export.lean"), Path(folder, "index.json")
        imports = [f"import {module}" for module in [*modules, "Tools.Index"]]
        path = json.dumps(str(output), ensure_ascii=False)
        command = f"open {opened} in\n#export_index {path} {scope}"
        script.write_text("\n".join([*imports, extra_source, command]), encoding="utf-8")
        result = run(*program, script, root=root)
        if result.returncode:
            raise VerificationError(f"Lean could not export the index:\n{result.stdout}")
        index: dict[str, Any] = json.loads(output.read_text(encoding="utf-8"))
    for kind in ("claims", "definitions"):
        index[kind].sort(key=lambda e: (e["position"]["file"], e["position"]["line"], e["name"]))
    return index


def faults(index: dict[str, Any]) -> list[str]:
    """List what in an exported index escapes the kernel."""
    axioms = sorted(set(index["axioms"]) - ALLOWED_AXIOMS)
    return [f"the axiom {axiom} is used" for axiom in axioms] + [
        f"{name} runs other code than its definition" for name in index["replaced"]
    ]


def render(index: dict[str, Any]) -> str:
    """Write JSON with one entry a line, so that a diff shows which claims changed."""
    dump = partial(json.dumps, sort_keys=True, ensure_ascii=False)

    def lines(value: Any) -> str:
        is_table = isinstance(value, list) and value
        return "[\n" + ",\n".join(map(dump, value)) + "\n]" if is_table else dump(value)

    return "{\n" + ",\n".join(f'"{key}": {lines(index[key])}' for key in sorted(index)) + "\n}\n"
