"""`epsilean lean`: the toolchain and the proofs."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from epsilean.errors import InputError
from epsilean.terminal.printing import complain, progress, say


def _require_lean() -> None:
    from epsilean.lean import toolchain

    if toolchain.find() is None and sys.stdin.isatty():
        question = f"{toolchain.DOWNLOAD_NOTICE} Install it now?"
        if confirm(question, err=True):
            toolchain.install()
    toolchain.program("lean")


def prepare_lean(module: str) -> None:
    """Ask before downloading Lean, and announce the first build of `module`, which is long."""
    from epsilean.lean import project

    _require_lean()
    if not project.is_built(module):
        complain("Building the proofs. This takes a few minutes, once.")


def install() -> None:
    """Install Lean, without asking. Only `verify`, `--curator lean` and `lean` commands need it.

    \b
    Example:
      epsilean lean install
    """
    from epsilean.lean import toolchain

    if toolchain.find() is None:
        complain(toolchain.DOWNLOAD_NOTICE)
    say(f"Lean {toolchain.VERSION} is in {toolchain.install()}")


def build() -> None:
    """Check every proof, with `lake build`.

    \b
    Example:
      epsilean lean build
    """
    from epsilean.lean import project

    prepare_lean("Proofs.Claims")
    say(f"Every proof is checked, in {project.build()}")


def prepare_project(folder: Path) -> None:
    """Refuse a folder with no lake project, and announce a first build."""
    from epsilean.lean import external, project

    root = external.lake_folder(folder)
    _require_lean()
    if not project.library(root).exists():
        complain(
            "Building the project and the proofs that it imports. This can take minutes, once."
        )


def theorems(
    name: Annotated[str | None, Argument(help="Show this claim, or definition, in full.")] = None,
    project: Annotated[
        Path | None, Option(metavar="DIR", help="Build and read your own lake project.")
    ] = None,
) -> None:
    """List the proved claims, or show one with its definitions, code and tests.

    Those named mathlib/... are in Mathlib's terms. This needs no Lean, except with --project.

    \b
    Example:
      epsilean lean theorems property_3_3
    """
    from epsilean.lean import external, reading

    if project is None:
        known = reading.both_packages()
        listed = known.claims
    else:
        prepare_project(project)
        known, listed = external.load(project)
    say(reading.listing(listed) if name is None else reading.in_full(name, known))


def trace(
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the export to this new JSON file.")
    ] = None,
) -> None:
    """Export every theorem's premises and tactic states with lean-dojo, offline.

    It needs the dojo extra, and Python 3.12 or older. The first run takes about 12 minutes of CPU
    time, shared among up to four cores, and is kept until a proof changes. `epsilean audit` then
    shows the proof steps.

    \b
    Example:
      epsilean lean trace --out trace.json
    """
    import shutil

    from epsilean.extras import require_extra
    from epsilean.lean import tracing
    from epsilean.text import staged

    if sys.version_info >= (3, 13):
        raise InputError("lean-dojo needs Python 3.12 or older. Run this command under one.")
    require_extra("dojo", "lean_dojo")
    if out and (out.exists() or not out.parent.is_dir()):
        raise InputError(f"Cannot write {out}. Name a new file in a folder that exists.")
    if tracing.saved() is None:
        prepare_lean("Proofs.Claims")
        with progress("Tracing") as advance:
            tracing.save(tracing.trace(progress=advance))
    if out:
        with staged(out) as partial:
            shutil.copyfile(tracing.saved_path(), partial)
    say(f"Traced {len(tracing.saved() or {})} theorems into {out or tracing.saved_path()}")


COMMANDS = install, build, theorems, trace
