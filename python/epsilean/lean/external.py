"""Someone else's lake project, which requires epsilean: its theorems, and its links to Python."""

import json
import os
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from epsilean.errors import InputError
from epsilean.lean import catalog, citations, index, project, toolchain
from epsilean.lean.catalog import Catalog
from epsilean.lean.index import Entry
from epsilean.text import staged

_LAKEFILES = ("lakefile.toml", "lakefile.lean")
_NOT_SOURCES = {"__pycache__", "build", "dist", "node_modules", "site-packages"}


def files(folder: Path, *suffixes: str) -> Iterator[Path]:
    """Yield a project's own files, leaving out hidden folders, builds and environments."""
    for parent, children, names in os.walk(folder):
        skipped = "pyvenv.cfg" in names or "conda-meta" in children
        children[:] = [] if skipped else sorted(set(children) - _NOT_SOURCES)
        children[:] = [child for child in children if not child.startswith(".")]
        found = (Path(parent, name) for name in sorted(names) if name.endswith(suffixes))
        yield from (file for file in found if not skipped and file.is_file())


def lake_folder(folder: Path) -> Path:
    """Return the folder itself if it has a lakefile, or else the one within it that has."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the one that holds the lake project.")
    if any((folder / name).is_file() for name in _LAKEFILES):
        return folder.resolve()
    within = sorted({file.parent for file in files(folder, *_LAKEFILES)})
    if len(within) != 1:
        problem = f"several: {', '.join(map(str, within))}" if within else "none"
        raise InputError(
            f"Name a folder with one lakefile.toml or lakefile.lean. {folder} has {problem}."
        )
    return within[0].resolve()


def _lake(root: Path, *arguments: str | Path) -> str:
    result = project.lake("--keep-toolchain", *arguments, root=root)
    if "unknown module `Tools.Index`" in result.stdout:
        raise InputError(
            f"The project in {root} does not require epsilean. Add it to its lakefile."
        )
    if result.returncode:
        # The first error is the cause of the rest.
        output = result.stdout[max(result.stdout.find("error:"), 0) :][:4000]
        raise InputError(f"The project in {root} does not build. Mend it.\n{output}")
    return result.stdout


def _mathlib_folder(root: Path, requirements: list[dict[str, Any]]) -> Path | None:
    """Return where Mathlib goes, if the project requires it, directly or not."""
    manifest = root / "lake-manifest.json"
    if not manifest.exists() and all(package["name"] != "mathlib" for package in requirements):
        _lake(root, "resolve-deps")
    if manifest.exists():
        requirements = json.loads(manifest.read_bytes())["packages"] + requirements
    for package in requirements:
        if package["name"] == "mathlib":
            return root / str(package.get("dir") or package.get("path") or ".lake/packages/mathlib")
    return None


def _fetch_mathlib(root: Path, mathlib: Path) -> None:
    """Download Mathlib ready built, unless the user has it or has chosen to compile it."""
    built = project.library(mathlib) / "Mathlib"
    if built.with_suffix(".olean").exists():
        return
    if toolchain.official():
        _lake(root, "exe", "cache", "get")
    elif not built.exists():
        raise InputError(
            f"The project in {root} requires Mathlib. The Lean here is conda-forge's, which cannot "
            "use Mathlib's cache, and would compile it for hours. Install elan, Lean's own version "
            "manager, and run this again. Or compile it once yourself, with `lake build`."
        )


def _build(root: Path) -> list[str]:
    """Build every library of the project, and name their modules."""
    with tempfile.TemporaryDirectory() as folder:
        _lake(root, "translate-config", "toml", translated := Path(folder, "lakefile.toml"))
        configuration = tomllib.loads(translated.read_text(encoding="utf-8"))
    if not (listed := configuration.get("lean_lib")):
        raise InputError(f"The lakefile in {root} has no lean_lib. Declare the library of proofs.")
    if mathlib := _mathlib_folder(root, configuration.get("require", [])):
        _fetch_mathlib(root, mathlib)
    libraries = [f"/{library['name']}" for library in listed]
    _lake(root, "build", "+Tools.Index", *libraries)
    answer = _lake(root, "query", "--json", *(f"{name}:modules" for name in libraries))
    lists = answer.splitlines()[-len(libraries) :]
    return sorted({module for line in lists for module in json.loads(line)})


def export(folder: Path, run: str | None = None) -> dict[str, Any]:
    """Build the project, and ask Lean for the index of its theorems.

    Processes that give the same `run` share the first one's answer.
    """
    root = lake_folder(folder)
    pin = root / "lean-toolchain"
    if pin.is_file() and not pin.read_bytes().strip().endswith(toolchain.VERSION.encode()):
        raise InputError(f"{pin} names another Lean. Change it to {toolchain.ELAN_NAME}.")
    (root / ".lake").mkdir(exist_ok=True)
    with FileLock(root / ".lake" / "epsilean.lock"):
        saved = root / ".lake" / "epsilean-index.json"
        by_run: dict[str, dict[str, Any]] = json.loads(saved.read_bytes()) if saved.exists() else {}
        if run in by_run:
            return by_run[run]
        modules = _build(root)
        scope = f"for {' '.join(modules)}"
        exported = index.ask_lean(["lake", "env", "lean"], root, modules, scope=scope)
        if run:
            with staged(saved) as partial:
                partial.write_text(json.dumps({run: exported}))
        return exported


def resolve(name: str, theirs: dict[str, Entry]) -> str:
    """Return the full name of the theorem that a link means, or the name itself if none."""
    found = [] if name in index.claims() else catalog.matches(name, theirs)
    return found[0] if len(found) == 1 else name


def link_fault(name: object, theirs: dict[str, Entry]) -> str | None:
    """Say what is wrong with a link, unless it names a claim of ours or a proved theorem."""
    if not isinstance(name, str):
        return f"A theorem's name must be a string, not {name!r}."
    if (full := resolve(name, theirs)) in theirs:
        return catalog.unproved(theirs[full])
    if name in index.claims():
        # Its author may have meant a theorem of their own, and would think it checked.
        faults = (catalog.unproved(theirs[twin]) for twin in catalog.matches(name, theirs))
        fault = next(filter(None, faults), None)
        return fault and f"{name!r} is a claim of epsilean, but your own {fault}"
    hint = catalog.hint(name, [*theirs, *index.claims()])
    return f"{name!r} is neither a claim of epsilean nor one theorem of the Lean project.{hint}"


def load(folder: Path) -> tuple[Catalog, dict[str, Entry]]:
    """Return our catalog extended by the project's, with its links, and its theorems alone."""
    exported, ours = export(folder), catalog.shipped()
    roots = [lake_folder(folder) / root for root in exported["roots"]]
    theirs = catalog.with_sources(exported["claims"], roots)
    for theorem in theirs.values():
        # The project may require a later epsilean, with claims that this one does not know.
        theorem["rests_on"] = [n for n in theorem["rests_on"] if n in theirs or n in ours.claims]
    definitions = ours.definitions | catalog.with_sources(exported["definitions"], roots)
    links = citations.scan_files(folder, files(folder, ".py"))
    for side in ("code", "tests"):
        written, links[side] = links[side], {}
        for name, places in written.items():
            links[side].setdefault(resolve(name, theirs), []).extend(places)
    claims = theirs | {name: claim for name, claim in ours.claims.items() if name not in theirs}
    return Catalog(claims, definitions, links, folder.joinpath), theirs
