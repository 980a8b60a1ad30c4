"""`epsilean verify`: Lean's kernel checks receipts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from epsilean.cli.lean import prepare_lean
from epsilean.errors import InputError, VerificationError
from epsilean.terminal.endings import tell_of_failure
from epsilean.terminal.printing import complain, say, warn
from epsilean.text import printable, quoted

if TYPE_CHECKING:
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
    from epsilean.release.wording import describe_guarantee, loss
    from epsilean.verification import certificate
    from epsilean.verification.checks import withdrawing_on
    from epsilean.verification.receipts import read_receipt
    from epsilean.verification.reconciliation import Reconciliation, total_fault

    books = None if ledger is None else Reconciliation(Ledger(ledger))
    status, parsed = 0, []

    @contextmanager
    def checking(path: Path) -> Iterator[None]:
        nonlocal status
        try:
            with withdrawing_on(VerificationError, path):
                yield
        except (VerificationError, InputError) as error:
            status = max(status, tell_of_failure(error))

    for path in receipts:
        with checking(path):
            with withdrawing_on(InputError, path):
                receipt = read_receipt(path)
            if books is not None:
                books.match(receipt)
            parsed.append(receipt)
    if not parsed:
        raise Exit(status)
    prepare_lean(certificate.MODULE)
    for receipt in parsed:
        with checking(receipt.path):
            _certify(receipt)
    if books is not None and (fault := total_fault(books.ledger)):
        complain(
            f"Not verified: the ledger {printable(str(ledger))}\n  - {fault}. "
            "Restore a copy that nobody has edited."
        )
        status = max(status, 1)
    if status:
        raise Exit(status)
    if books is not None:
        total = describe_guarantee(books.ledger.guarantee)
        say(f"The ledger paid for each receipt. All its releases together: {total}.")
        for position, entry in books.unmatched().items():
            warn(
                f"No receipt was given for the ledger's entry {position} ({entry.method}, "
                f"{entry.time}, rho = {loss(entry.charge)})."
            )
    say(
        f"To recheck without Python, in {certificate.built_project()} run: "
        "lake env lean CERTIFICATE\n"
        "This shows that the recorded noise implies the stated guarantee. It cannot show that the "
        "noise was really drawn, and nobody signs the outputs, so a consistent forgery passes."
    )


def _certify(receipt: "ParsedReceipt") -> None:
    from epsilean.release.wording import describe_guarantee
    from epsilean.verification.checks import certify, unlisted_warning

    saved = certify(receipt)
    say(f"Verified: {printable(str(receipt.path))}")
    say(f"  Guarantee: {describe_guarantee(receipt.guarantee)}")
    say(f"  Assumed: {_describe_assumption(receipt)}")
    if receipt.fields.version > 1:
        say(f"  Curator: {_describe_curator(receipt)}")
    else:
        say(
            "  Version 1: it does not record clipping per client, assignment by position or use "
            "of the number of rows, so those are assumed to suit the guarantee."
        )
    say(f"  Files: {', '.join(receipt.fields.outputs)}")
    say(f"  Certificate: {printable(str(saved.resolve()))}")
    if warning := unlisted_warning(receipt):
        warn(warning)


def _describe_assumption(receipt: "ParsedReceipt") -> str:
    """Say what must be true of the data for the guarantee to protect a person."""
    stated = receipt.fields.guarantee
    if stated.person is not None:
        one_site = ", or rows at two sites" * (receipt.fields.method == "federated")
        return f"that no person has two IDs in the column {quoted(stated.person)}{one_site}"
    if stated.unit == "client":
        return "that each person's rows are all with one client"
    rows = "one row" if stated.rows_per_person == 1 else f"{stated.rows_per_person:,} rows"
    return f"that no person has more than {rows}. Nothing checked this promise."


def _describe_curator(receipt: "ParsedReceipt") -> str:
    from epsilean.verification.signatures import agreement_of

    if (shared := receipt.fields.federation) is None:
        return f"{receipt.fields.curator}, by the receipt's own word"
    sites = f"{shared.sites:,} sites, of which {shared.colluders:,} may collude with the server"
    if shared.signed is None:
        return f"{sites}, all played by one process"
    fingerprint = agreement_of(receipt.fields).fingerprint
    return (
        f"{sites}\n  Signed: by every site, under the charter {fingerprint}\n"
        "    Compare this fingerprint with a site's own. The signatures cover the terms and the "
        "queries, and not the centres."
    )
