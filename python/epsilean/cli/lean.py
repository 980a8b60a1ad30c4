"""`epsilean lean`: the toolchain and the proofs."""

import sys
from typing import Annotated

from typer import Argument, confirm

from epsilean.cli.terminal import complain, say
from epsilean.errors import InputError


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
