"""The Lean file that restates a receipt or a ledger's total, and the kernel's verdict on it.

Only parsed numbers and names from the tables here are written into it, never a receipt's text.
"""

import re
import subprocess
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from epsilean.core.accounting import best_order
from epsilean.core.guarantee import Guarantee
from epsilean.errors import InputError
from epsilean.lean import project, toolchain
from epsilean.lean.index import ALLOWED_AXIOMS
from epsilean.links import implements
from epsilean.text import staged
from epsilean.verification.receipt_model import KINDS, MAX_DIGITS, MAX_GUARANTEE, RecordedQuery
from epsilean.verification.receipts import ParsedReceipt

MODULE = "Proofs.Curator.ReceiptRepeats"
# Certificates of version 1 import this module, which imports the one above.
_EVERY_CHECKER = "Proofs.Model.ReceiptSound"
_TIMEOUT_SECONDS = 300
_SMALLEST_HINT = Fraction(1, 10**100)


class _Conclusion(NamedTuple):
    """What a certificate concludes by one claim."""

    claim: str
    statement: str
    proof: str
    module: str = MODULE


_SOUND = _Conclusion("receipt_sound", "IsSound R", "sound accepted")
_COMPLETE = _Conclusion("receipt_complete", "IsComplete", "complete accepted")
_FOR_SITES = _Conclusion(
    "federatedReceipt_sound",
    "IsSoundForSites R",
    "soundForSites accepted",
    "Proofs.Federation.Receipt",
)
_FOR_PERSONS = _Conclusion(
    "personReceipt_sound",
    "IsSoundForPersons R",
    "soundForPersons accepted rfl",
    "Proofs.Curator.ReceiptPersons",
)

_NAMES = {
    **{kind: re.sub("_(.)", lambda letter: letter[1].upper(), kind) for kind in KINDS},
    "sigma_squared": "gaussian",
    "scale": "laplace",
    "epsilon": "exponential",
    "add-remove": "addRemove",
    "replace": "replace",
    "row": "row",
    "client": "client",
    "person": "client",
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

set_option maxRecDepth 100000 -- for a long list of queries
set_option compiler.extract_closed false

/-- Queries that were recorded alike are listed once. `mkRat a b` is `a / b`. An entry is a kind, a
bound, the noise, a selection's rate and a cost. A detail is the norm of the clipping per client,
whether rows went by position, and the number of marginals. -/
{declaration} listed : Receipt where
  isPrivate := {private}
  relation := ⟨.{neighbors}, .{unit}, {group}⟩
  rho := {rho}
  epsilonDelta := {epsilon_delta}
  order := {order}
  entries := {entries}
  unspent := {unspent}
  details := {details}
  usesSize := {uses_size}
  federation := {federation}

/-- How many times each listed query was asked. -/
def times : List Nat := {times}

{declaration} receipt : Receipt := listed.repeated times
"""
_PROOF = """
theorem accepted : receipt.check = true := Receipt.check_repeated (by decide +kernel)

/-- The conclusions of the claims {claims}. -/
theorem sound (R : Type) [RealField R] :
    {statements} :=
  ⟨{proofs}⟩

#print axioms sound
"""
_CONVERSION = """\
import {module}

open Epsilean

theorem sound (R : Type) [RealField R] (Data Output : Type) (adj : Data → Data → Prop)
    (M : Data → Dist R Output) (h : IsZCDP adj M (ofRat ({rho}))) :
    IsApproxDP adj M (ofRat ({epsilon})) (ofRat ({delta})) :=
  h.isApproxDP_of_check (alpha := {order}) (by decide +kernel)

#print axioms sound
"""
_DIAGNOSIS = '\n#eval receipt.faults.forM fun fault => IO.println s!"fault: {fault}"\n'
_DIAGNOSIS += '#eval IO.println "checked"\n'
_AXIOMS = re.compile(r"'sound' depends on axioms: \[([^]]*)\]\s*")


def _rational(number: Fraction) -> str:
    numerator = f"{number.numerator:d}" if number >= 0 else f"({number.numerator:d})"
    return f"mkRat {numerator} {number.denominator:d}"


def _entry(query: RecordedQuery) -> str:
    name, amount = query.noise
    noise = f".{_NAMES[name]} ({_rational(amount)})"
    rate = _rational(query.rate) if query.rate else "0"
    return f"⟨.{_NAMES[query.kind]}, {query.bound:d}, {noise}, {rate}, {_rational(query.cost)}⟩"


def _detail(query: RecordedQuery) -> str:
    clipped = {None: "none", "l1": "some .l1", "l2": "some .l2"}[query.clipped]
    return f"⟨{clipped}, {_bool(query.by_position)}, {len(query.marginals):d}⟩"


def _bool(value: bool) -> str:
    return "true" if value else "false"


def _alike(receipt: ParsedReceipt) -> dict[tuple[str, str], list[int]]:
    """Map each distinct entry and detail to the numbers of the queries that have them."""
    groups: dict[tuple[str, str], list[int]] = {}
    for number, query in enumerate(receipt.fields.queries, 1):
        groups.setdefault((_entry(query), _detail(query)), []).append(number)
    return groups


def _list(items: Iterable[str]) -> str:
    return "[" + ",".join(f"\n    {item}" for item in items) + "]"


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
    fields, groups = receipt.fields, _alike(receipt)
    details = f"some {_list(detail for _, detail in groups)}" if fields.version > 1 else "none"
    federation = "none"
    if shared := fields.federation:
        federation = f"some ⟨{shared.sites:d}, {shared.colluders:d}, {shared.honest:d}⟩"
    return _STATEMENT.format(
        module=MODULE,
        digest=receipt.digest,
        times=[len(numbers) for numbers in groups.values()],
        declaration=declaration,
        private=_bool(fields.private),
        neighbors=_NAMES[relation.neighbors],
        unit=_NAMES[relation.unit],
        group=f"{relation.group:d}",
        rho=_rational(guarantee.rho),
        epsilon_delta=epsilon_delta,
        order=_rational(_order(guarantee)),
        entries=_list(entry for entry, _ in groups),
        unspent=_rational(fields.unspent),
        details=details,
        uses_size=_bool(fields.row_count_used),
        federation=federation,
    )


def _conclusions(receipt: ParsedReceipt) -> list[_Conclusion]:
    shared, persons = receipt.fields.federation is not None, receipt.guarantee.person is not None
    return [_SOUND, _COMPLETE, *[_FOR_SITES] * shared, *[_FOR_PERSONS] * persons]


def _further_modules(receipt: ParsedReceipt) -> list[str]:
    return [each.module for each in _conclusions(receipt) if each.module != MODULE]


def render(receipt: ParsedReceipt) -> str:
    conclusions = _conclusions(receipt)
    proof = _PROOF.format(
        claims=", ".join(f"`{each.claim}`" for each in conclusions),
        statements=" ∧ ".join(f"receipt.{each.statement}" for each in conclusions),
        proofs=", ".join(f"Receipt.{each.proof}" for each in conclusions),
    )
    imports = "".join(f"import {module}\n" for module in _further_modules(receipt))
    # The kernel needs no compiled code, and compiling a long receipt is slow.
    return imports + _statement(receipt, "noncomputable def") + proof


@cache
def built_project() -> Path:
    return project.build(_EVERY_CHECKER)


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


def _axiom_faults(result: subprocess.CompletedProcess[str]) -> list[str] | None:
    """Return the axioms that a proof should not use, or None if there is no proof."""
    printed = _AXIOMS.fullmatch(result.stdout)
    if result.returncode or not printed:
        return None
    axioms = {axiom.strip() for axiom in printed[1].split(",")}
    return [f"its proof uses the axiom {axiom}" for axiom in sorted(axioms - ALLOWED_AXIOMS)]


@implements("receipt_sound", "receipt_complete", "federatedReceipt_sound", "personReceipt_sound")
def kernel_faults(receipt: ParsedReceipt) -> list[str]:
    """Return why the kernel refuses a receipt. The list is empty only if it accepts."""
    for module in _further_modules(receipt):
        project.build(module)
    result = _run(render(receipt))
    if (faults := _axiom_faults(result)) is not None:
        return faults
    # The kernel's own refusal names no cause, so the same checker is asked for one.
    (causes,) = diagnose(receipt)
    return causes or [f"Lean did not accept the certificate:\n{result.stdout[:2000]}"]


def diagnose(*receipts: ParsedReceipt) -> list[list[str]]:
    """Evaluate the checker outside the kernel, in one run of Lean, and return each one's faults."""
    parts = [
        f"namespace Receipt{number}\n{_statement(receipt, 'def').partition(MODULE)[2]}"
        f"{_DIAGNOSIS}end Receipt{number}\n"
        for number, receipt in enumerate(receipts)
    ]
    reports = _run(f"import {MODULE}\n{''.join(parts)}").stdout.split("checked\n")
    reports += [""] * len(receipts)  # in case Lean stopped early
    return [_causes(*pair) for pair in zip(receipts, reports, strict=False)]


def _causes(receipt: ParsedReceipt, report: str) -> list[str]:
    """Lean numbers the queries group by group. Give each its number in the receipt."""
    numbers = [number for group in _alike(receipt).values() for number in group]
    report = re.sub(r"(?<=query )\d+(?=:)", lambda found: str(numbers[int(found[0]) - 1]), report)
    return re.findall("^fault: (.*)", report, re.MULTILINE)


def converts(total: Guarantee) -> bool:
    """Tell whether the kernel accepts that a ledger's ρ implies its (ε, δ), if it states them."""
    rho, epsilon, delta = total.rho, total.epsilon, total.delta
    if epsilon is None or delta is None:
        return epsilon is None and delta is None
    numbers = {"rho": rho, "epsilon": epsilon, "delta": delta}
    if any(abs(n) > MAX_GUARANTEE or n.denominator > 10**MAX_DIGITS for n in numbers.values()):
        return False
    written = {name: _rational(n) for name, n in {**numbers, "order": _order(total)}.items()}
    return _axiom_faults(_run(_CONVERSION.format(module=MODULE, **written))) == []


def _replace(target: Path, text: str) -> Path:
    with staged(target) as partial:
        partial.write_text(text, encoding="utf-8")
    return target


def beside(receipt: Path) -> Path:
    return receipt.parent / f"{receipt.stem}.certificate.lean"


def save(receipt: ParsedReceipt) -> Path:
    """Save the certificate beside its receipt or, failing that, in the cache."""
    text = render(receipt)
    try:
        return _replace(beside(receipt.path), text)
    except OSError:
        folder = toolchain.cache_folder() / "certificates"
        folder.mkdir(exist_ok=True)
        return _replace(folder / f"{receipt.digest}.lean", text)
