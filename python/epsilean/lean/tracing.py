"""Theorems, premises and tactic states, traced offline with lean-dojo.

A trace is an index and not a check: it would list an unproved theorem like any other, and it
misses the lemmas that `simp` and `grind` find for themselves.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any, TypedDict
from unittest.mock import patch

from epsilean.errors import InputError
from epsilean.lean import project, toolchain
from epsilean.text import staged


class Step(TypedDict):
    tactic: str
    before: str
    after: str


class TracedTheorem(TypedDict):
    file: str
    line: int
    end_line: int
    statement: str
    proof: str
    premises: list[str]
    steps: list[Step]


Trace = dict[str, TracedTheorem]

# With these, importing lean-dojo makes no network call and does not start Ray.
_OFFLINE = {
    "DISABLE_REMOTE_CACHE": "1",
    "NUM_PROCS": "1",
    "PYTHON_DOTENV_DISABLED": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}
# lean-dojo 4.20's extractor predates our Lean. These edits go into a temporary copy of it.
_EXTRACTOR_EDITS = (
    (r"\b(Substring|String\.Pos)\b", r"\1.Raw"),
    (r"\.trim$", ".trimAscii.toString"),
    (r"defPath\.drop \d", r"(\g<0>).toString"),
    # It expects a copy of the whole toolchain inside the project.
    (r"^ *assert! .*pathExists\n", ""),
    # Indenting the syntax trees takes longer than checking the proofs.
    (r"(\(toJson trace\))\.pretty", r"\1.compress"),
    # It prints the goals of the tactics that macros generate, and only then discards them.
    (r"^( *)let ctxBefore", r"\1if (ti.stx.getPos? true).isNone then return\n\g<0>"),
)


def _import_offline() -> ModuleType:
    with patch.dict(os.environ, _OFFLINE):
        os.environ.pop("GITHUB_ACCESS_TOKEN", None)
        import lean_dojo
    module: ModuleType = lean_dojo
    return module


def _lean(folder: Path, *arguments: str) -> None:
    result = project.run("lean", *arguments, root=folder)
    if result.returncode:
        raise InputError(
            f"lean-dojo could not process {arguments[-1]}. Install the version that the dojo extra "
            f"names.\n{result.stdout[-2000:]}"
        )


def _build_extractor(dojo: ModuleType, folder: Path) -> None:
    """Compile the extractor once, for `Trace.lean` to run."""
    original = Path(dojo.__path__[0], "data_extraction", "ExtractData.lean")
    text = original.read_text(encoding="utf-8")
    for pattern, replacement in _EXTRACTOR_EDITS:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    (folder / "ExtractData.lean").write_text(text, encoding="utf-8")
    (folder / "Trace.lean").write_text("import ExtractData\n", encoding="utf-8")
    compiled = project.library(folder) / "ExtractData.olean"
    _lean(folder, "-o", str(compiled), "ExtractData.lean")


def _mend(command: dict[str, Any]) -> bool:
    """Give a command the shape that lean-dojo's parser knows, and say whether to keep it."""
    node = command["node"]
    kind = node["kind"].removeprefix("Lean.Parser.")
    if kind == "Command.section":
        del node["args"][0]
    elif kind == "Command.end":
        # Left alone, the extra child silently puts later theorems in the wrong namespace.
        del node["args"][1]["node"]["args"][1:]
    elif kind == "Command.declaration":
        return bool(node["args"][1]["node"]["kind"] == "Lean.Parser.Command.theorem")
    return kind in (
        "Module.header",
        "Command.namespace",
        "Command.section",
        "Command.end",
        "Command.in",
    )


def _describe(theorem: Any) -> TracedTheorem:
    name = theorem.theorem.full_name
    return {
        "file": theorem.file_path.as_posix(),
        "line": theorem.start.line_nb,
        "end_line": theorem.end.line_nb,
        "statement": theorem.get_theorem_statement().removesuffix(":=").rstrip(),
        "proof": theorem.traced_file.lean_file[slice(*theorem.locate_proof())].strip(),
        "premises": sorted(set(theorem.get_premise_full_names()) - {name}),
        "steps": [
            {"tactic": step.tactic, "before": step.state_before, "after": step.state_after}
            for step in sorted(theorem.get_traced_tactics(), key=lambda step: step.start)
        ],
    }


def _parse(dojo: ModuleType, folder: Path, file: str) -> Trace:
    extracted = (folder / ".lake" / "build" / "ir" / file).with_suffix(".ast.json")
    data = json.loads(extracted.read_text(encoding="utf-8"))
    data["commandASTs"] = list(filter(_mend, data["commandASTs"]))
    extracted.write_text(json.dumps(data), encoding="utf-8")
    # Import paths only serve lean-dojo's dependency graph, and would point outside the copy.
    extracted.with_name(f"{Path(file).stem}.dep_paths").write_text("")
    # Its `LeanGitRepo` and its loaders call GitHub, so the parts are put together directly.
    traced = dojo.TracedFile.from_traced_file(folder, extracted, None)
    traced.traced_repo = dojo.TracedRepo(None, {}, folder, [traced], None)
    return {t.theorem.full_name: _describe(t) for t in traced.get_traced_theorems()}


def trace(
    files: Sequence[str] | None = None, progress: Callable[[int, int], None] = lambda *_: None
) -> Trace:
    """Trace the given files of the project, or all of `Proofs/`."""
    dojo = _import_offline()
    if files is None:
        files = [f"{m.replace('.', '/')}.lean" for m in project.modules(project.sources())]
    root = project.build(*files)
    theorems: Trace = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        shutil.copytree(root / "Proofs", folder / "Proofs")
        shutil.copytree(project.library(root) / "Proofs", project.library(folder) / "Proofs")
        _build_extractor(dojo, folder)
        # Each Lean process takes up to two gigabytes.
        pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1))
        try:
            runs = {file: pool.submit(_lean, folder, "--run", "Trace.lean", file) for file in files}
            for done, (file, run) in enumerate(runs.items(), start=1):
                run.result()
                theorems |= _parse(dojo, folder, file)
                progress(done, len(files))
        finally:
            pool.shutdown(cancel_futures=True)
    return theorems


def saved_path() -> Path:
    return toolchain.cache_folder() / f"trace-{project.fingerprint()}.json"


def save(theorems: Trace) -> None:
    with staged(saved_path()) as partial:
        partial.write_text(json.dumps(theorems, indent=1, ensure_ascii=False), encoding="utf-8")


def saved() -> Trace | None:
    """Return the trace of today's sources by full theorem name, if one was made."""
    if not saved_path().exists():
        return None
    theorems: Trace = json.loads(saved_path().read_text(encoding="utf-8"))
    return theorems
