"""Whether Lean checked these very sources. Without that, the page calls nothing proved."""

from typing import Any

from epsilean.audit.report.findings import Outcome
from epsilean.errors import InputError, VerificationError
from epsilean.lean import index, mathlib, project, toolchain


def check_proofs() -> list[Outcome]:
    shipped = index.shipped()
    is_current = shipped.get("sources") == project.fingerprint()
    how = f"Lean {shipped['lean']} checked these very sources, on its three standard axioms."
    core = _recorded("Proofs, as indexed", shipped, is_current, "make index", how)
    record = mathlib.shipped(), mathlib.is_current(), "make mathlib", mathlib.provenance()
    return [core, _repeated(core), _recorded("Proofs in Mathlib's terms", *record)]


def _recorded(
    name: str, shipped: dict[str, Any], is_current: bool, command: str, how: str
) -> Outcome:
    if not is_current:
        why = f"The sources are not those that Lean checked. Run `{command}`, or reinstall."
        return Outcome(name, "failed", why)
    if faults := index.faults(shipped):
        return Outcome(name, "failed", f"In the proofs, {' and '.join(faults)}.")
    return Outcome(name, "passed", how)


def _repeated(recorded: Outcome) -> Outcome:
    """Have Lean check the proofs now, since anyone can edit the index file."""
    name = "Proofs, by Lean now"
    if recorded.outcome == "failed":
        return Outcome(name, "skipped", "The index must be current first.")
    if toolchain.find() is None:
        return Outcome(name, "skipped", "Lean is not installed. Run `epsilean lean install`.")
    try:
        exported = index.export()
    except (InputError, VerificationError) as error:
        return Outcome(name, "failed", str(error))
    if exported != index.shipped():
        why = "Lean reports other statements or axioms than the index has. Run `make index`."
        return Outcome(name, "failed", why)
    return Outcome(name, "passed", "`lake build` passed, and Lean reports what the index says.")
