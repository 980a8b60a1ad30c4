"""`epsilean verify`: Lean's kernel checks receipts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from epsilean.cli.lean import prepare_lean
from epsilean.errors import VerificationError
from epsilean.terminal.printing import say, warn

if TYPE_CHECKING:
    from epsilean.core.ledger import Entry, Ledger
    from epsilean.verification.receipts import ParsedReceipt


def verify(
    receipts: Annotated[
        list[Path],
        Argument(metavar="RECEIPT...", help="Each a receipt.json, or the folder that holds it."),
    ],
    ledger: Annotated[
        Path | None, Option(metavar="FILE", help="Also check that this ledger paid for each one.")
    ] = None,
) -> None:
    """Have Lean's kernel check that each receipt's noise implies its guarantee.

    The released files are checked against their hashes. Exits with 1 if a check fails, and with 2
    if a receipt is malformed.

    \b
    Example:
      epsilean verify release/receipt.json --ledger budget.db
    """
    from epsilean.core.ledger import Ledger
    from epsilean.verification import certificate
    from epsilean.verification.receipts import read_receipt
    from epsilean.verification.reconciliation import reconcile

    parsed = [read_receipt(path) for path in receipts]
    opened = None if ledger is None else Ledger(ledger)
    unmatched = {} if opened is None else reconcile(parsed, opened)
    prepare_lean(certificate.MODULE)
    refusals = []
    for receipt in parsed:
        try:
            _certify(receipt)
        except VerificationError as error:
            refusals.append(str(error))
    if refusals:
        raise VerificationError("\n".join(refusals))
    if opened is not None:
        _report(opened, unmatched)
    say(
        f"To recheck without Python, in {certificate.built_project()} run: "
        "lake env lean CERTIFICATE\n"
        "This shows that the recorded noise implies the stated guarantee. It cannot show that the "
        "noise was really drawn, and a receipt is unsigned, so a consistent forgery passes."
    )


def _certify(receipt: "ParsedReceipt") -> None:
    from epsilean.release.wording import describe_guarantee
    from epsilean.text import printable
    from epsilean.verification.checks import certify

    saved = certify(receipt)
    say(f"Verified: {printable(str(receipt.path))}")
    say(f"  Guarantee: {describe_guarantee(receipt.guarantee)}")
    say(f"  Files: {', '.join(receipt.outputs)}")
    say(f"  Certificate: {printable(str(saved.resolve()))}")


def _report(ledger: "Ledger", unmatched: dict[int, "Entry"]) -> None:
    from epsilean.release.wording import describe_guarantee, loss

    total = describe_guarantee(ledger.guarantee)
    say(f"The ledger paid for each receipt. All its releases together: {total}.")
    for position, entry in unmatched.items():
        warn(
            f"No receipt was given for the ledger's entry {position} ({entry.method}, "
            f"{entry.time}, rho = {loss(entry.charge)})."
        )
