"""The Lean file that restates a receipt, and the kernel's verdict on it.

Only parsed numbers and names from the tables here are written into it, never a receipt's text.
"""

import re
import secrets
import subprocess
from fractions import Fraction
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from epsilean.core.accounting import best_order
from epsilean.core.guarantee import Guarantee
from epsilean.errors import InputError
from epsilean.lean import project, toolchain
from epsilean.lean.index import ALLOWED_AXIOMS
from epsilean.links import implements
from epsilean.verification.receipts import KINDS, ParsedReceipt, RecordedQuery

MODULE = "Proofs.Curator.ReceiptSound"
_TIMEOUT_SECONDS = 300
_SMALLEST_HINT = Fraction(1, 10**100)

_NAMES = {
    **{kind: re.sub("_(.)", lambda letter: letter[1].upper(), kind) for kind in KINDS},
    "sigma_squared": "gaussian",
    "scale": "laplace",
    "epsilon": "exponential",
    "add-remove": "addRemove",
    "replace": "replace",
    "row": "row",
    "client": "client",
}

_STATEMENT = """\
import {module}

/-!
# Certificate for the receipt with SHA-256
{digest}

Compare the numbers below with the receipt's. Then, in epsilean's built Lean project, run
`lake env lean` on this file. It must report no error, and no axiom but `propext`,
`Classical.choice` and `Quot.sound`.
-/

open Epsilean Epsilean.Model

set_option maxRecDepth 20000 -- for a long list of queries

/-- `mkRat a b` is `a / b`. An entry is a kind, a bound, the noise, a selection's rate, a cost. -/
{declaration} receipt : Receipt where
  isPrivate := {private}
  relation := ⟨.{neighbors}, .{unit}, {group}⟩
  rho := {rho}
  epsilonDelta := {epsilon_delta}
  order := {order}
  entries := [{entries}]
  unspent := {unspent}
"""
_PROOF = """
theorem accepted : receipt.check = true := by decide +kernel

/-- `Receipt.IsSound` is the conclusion of the claim `receipt_sound`. -/
theorem sound (R : Type) [RealField R] : receipt.IsSound R := Receipt.sound accepted

#print axioms sound
"""
_DIAGNOSIS = '\n#eval receipt.faults.forM fun fault => IO.println s!"fault: {fault}"\n'
_AXIOMS = re.compile(r"'sound' depends on axioms: \[([^]]*)\]\s*")


def _rational(number: Fraction) -> str:
    numerator = f"{number.numerator:d}" if number >= 0 else f"({number.numerator:d})"
    return f"mkRat {numerator} {number.denominator:d}"


def _entry(query: RecordedQuery) -> str:
    noise = f".{_NAMES[query.noise_field]} ({_rational(query.noise)})"
    rate = _rational(query.rate) if query.rate else "0"
    return (
        f"\n    ⟨.{_NAMES[query.kind]}, {query.bound:d}, {noise}, {rate}, {_rational(query.cost)}⟩"
    )


def _order(guarantee: Guarantee) -> Fraction:
    """Suggest the order of the conversion. Lean checks it, so a poor one can only refuse."""
    if not guarantee.delta:
        return Fraction(0)
    return best_order(max(guarantee.rho, _SMALLEST_HINT), max(guarantee.delta, _SMALLEST_HINT))


def _statement(receipt: ParsedReceipt, declaration: str) -> str:
    guarantee, relation = receipt.guarantee, receipt.guarantee.relation
    epsilon_delta = "none"
    if guarantee.epsilon is not None and guarantee.delta is not None:
        epsilon_delta = f"some ({_rational(guarantee.epsilon)}, {_rational(guarantee.delta)})"
    return _STATEMENT.format(
        module=MODULE,
        digest=receipt.digest,
        declaration=declaration,
        private="true" if receipt.private else "false",
        neighbors=_NAMES[relation.neighbors],
        unit=_NAMES[relation.unit],
        group=f"{relation.group:d}",
        rho=_rational(guarantee.rho),
        epsilon_delta=epsilon_delta,
        order=_rational(_order(guarantee)),
        entries=",".join(map(_entry, receipt.queries)),
        unspent=_rational(receipt.unspent),
    )


def render(receipt: ParsedReceipt) -> str:
    # The kernel needs no compiled code, and compiling a long receipt is slow.
    return _statement(receipt, "noncomputable def") + _PROOF


@cache
def built_project() -> Path:
    return project.build(MODULE)


def _run(source: str) -> subprocess.CompletedProcess[str]:
    root = built_project()
    with TemporaryDirectory() as folder:
        file = Path(folder, "Certificate.lean")
        file.write_text(source, encoding="utf-8")
        try:
            return project.run("lean", file, root=root, timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(
                f"Lean gave no verdict in {_TIMEOUT_SECONDS} s. Try again on a quieter machine."
            ) from None


@implements("receipt_sound")
def kernel_faults(receipt: ParsedReceipt) -> list[str]:
    """Return why the kernel refuses a receipt. The list is empty only if it accepts."""
    result = _run(render(receipt))
    printed = _AXIOMS.fullmatch(result.stdout)
    if result.returncode == 0 and printed:
        axioms = {axiom.strip() for axiom in printed[1].split(",")}
        return [f"its proof uses the axiom {axiom}" for axiom in sorted(axioms - ALLOWED_AXIOMS)]
    # The kernel's own refusal names no cause, so the same checker is asked for one.
    diagnosis = _run(_statement(receipt, "def") + _DIAGNOSIS)
    causes = re.findall("^fault: (.*)", diagnosis.stdout, re.MULTILINE)
    return causes or [f"Lean did not accept the certificate:\n{result.stdout[:2000]}"]


def _replace(target: Path, text: str) -> Path:
    """Write in one step. A link that has the target's name is replaced, and never followed."""
    staging = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        staging.write_text(text, encoding="utf-8")
        return staging.replace(target)
    finally:
        if staging.exists():
            staging.unlink()


def save(receipt: ParsedReceipt) -> Path:
    """Save the certificate beside its receipt or, failing that, in the cache."""
    text = render(receipt)
    try:
        return _replace(receipt.path.with_name(f"{receipt.path.stem}.certificate.lean"), text)
    except OSError:
        folder = toolchain.cache_folder() / "certificates"
        folder.mkdir(exist_ok=True)
        return _replace(folder / f"{receipt.digest}.lean", text)
