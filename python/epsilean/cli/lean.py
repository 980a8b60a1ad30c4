"""`epsilean lean`: the toolchain and the proofs."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from epsilean.errors import InputError
from epsilean.terminal.printing import complain, progress, say


def prepare_lean(module: str) -> None:
    """Ask before downloading Lean, and announce the first build of `module`, which is long."""
    from epsilean.lean import project, toolchain

    if toolchain.find() is None and sys.stdin.isatty():
        question = f"{toolchain.DOWNLOAD_NOTICE} Install it now?"
        if confirm(question, err=True):
            toolchain.install()
    toolchain.program("lean")
    if not project.is_built(module):
        complain("Building the proofs. This takes a few minutes, once.")


def install() -> None:
    """Install Lean, without asking. Only `verify` and the other `lean` commands need it.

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


def theorems(
    name: Annotated[str | None, Argument(help="Show this claim in full.")] = None,
) -> None:
    """List the proved claims, or show one with its code and tests. This needs no Lean.

    \b
    Example:
      epsilean lean theorems property_3_3
    """
    from difflib import get_close_matches
    from textwrap import shorten

    from epsilean.lean import citations, index

    claims = index.claims()
    if name is None:
        for claim in claims.values():
            say(f"{claim.name}\n    {shorten(claim.docstring, 200, placeholder=' ...')}")
        return
    if name not in claims:
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(name, claims, 1))
        raise InputError(f"No claim is named {name!r}.{hint} List them: epsilean lean theorems")
    claim = claims[name]
    say(f"{claim.docstring}\n\n{claim.statement}\n")
    say(f"Stated at: {claim.position.file}:{claim.position.line}")
    say(f"Axioms: {', '.join(claim.axioms) or 'none'}")
    for side, label in (("code", "Code"), ("tests", "Test")):
        for place in citations.shipped()[side].get(name, []):
            say(f"{label}: {place}")


def trace(
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the export to this new JSON file.")
    ] = None,
) -> None:
    """Export every theorem's premises and tactic states with lean-dojo, offline.

    It needs the dojo extra. The first run takes about 12 minutes of CPU time, shared among up to
    four cores, and is kept until a proof changes. `epsilean audit` then shows the proof steps.

    \b
    Example:
      epsilean lean trace --out trace.json
    """
    import shutil

    from epsilean.extras import require_extra
    from epsilean.lean import tracing

    require_extra("dojo", "lean_dojo")
    if out and (out.exists() or not out.parent.is_dir()):
        raise InputError(f"Cannot write {out}. Name a new file in a folder that exists.")
    if tracing.saved() is None:
        prepare_lean("Proofs.Claims")
        with progress("Tracing") as advance:
            tracing.save(tracing.trace(progress=advance))
    if out:
        shutil.copyfile(tracing.saved_path(), out)
    say(f"Traced {len(tracing.saved() or {})} theorems into {out or tracing.saved_path()}")
