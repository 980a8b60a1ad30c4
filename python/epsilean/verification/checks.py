"""Verifying a release: its files by their hashes, and its receipt in Lean's kernel."""

import hashlib
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from epsilean.core.queries import sensitivity_theorem
from epsilean.errors import InputError, VerificationError
from epsilean.text import cannot_open, printable, quoted
from epsilean.verification import certificate
from epsilean.verification.methods import method_faults
from epsilean.verification.receipts import ParsedReceipt, read_receipt, receipt_file
from epsilean.verification.signatures import federation_faults

_FAULTS_SHOWN = 5


def verify(path: str | os.PathLike[str]) -> Path:
    """Check that a release's recorded noise implies its guarantee, and that its files are intact.

    This needs Lean (`epsilean lean install`). It cannot show that the noise was really drawn, and
    only sites sign a receipt, so a consistent forgery passes. It warns of files in the folder that
    the receipt does not list, and deletes an earlier certificate beside a receipt that fails.

    Parameters
    ----------
    path : path
        A `receipt.json`, or the folder that holds it.

    Returns
    -------
    Path
        The saved certificate, a Lean file that can be checked without Python.

    Raises
    ------
    VerificationError
        If a check fails. The message names the cause.
    InputError
        If the receipt is malformed, or Lean is not installed.
    """
    with withdrawing_on(InputError, path):
        receipt = read_receipt(path)
    with withdrawing_on(VerificationError, path):
        saved = certify(receipt)
    if warning := unlisted_warning(receipt):
        warnings.warn(warning, stacklevel=2)
    return saved


def certify(receipt: ParsedReceipt) -> Path:
    """Run every check, and only then save the certificate. An earlier one is never read."""
    refuse_if_any(receipt, [*method_faults(receipt.fields), *_output_faults(receipt)])
    refuse_if_any(receipt, certificate.kernel_faults(receipt))
    refuse_if_any(receipt, [*_theorem_faults(receipt), *federation_faults(receipt.fields)])
    return certificate.save(receipt)


@contextmanager
def withdrawing_on(failure: type[Exception], path: str | os.PathLike[str]) -> Iterator[None]:
    """Delete the certificate beside a receipt that fails, where it would seem to vouch for it."""
    try:
        yield
    except failure as error:
        # A mistyped name must not cost the real receipt its certificate.
        if isinstance(path, str | os.PathLike) and os.path.lexists(receipt_file(path)):
            stale = certificate.beside(receipt_file(path))
            try:
                if os.path.lexists(stale) and not stale.is_dir():
                    stale.unlink()
            except OSError:
                error.add_note(f"Delete {printable(str(stale))}, which no longer holds.")
        raise


def unlisted_warning(receipt: ParsedReceipt) -> str | None:
    """Name the files beside a receipt that it does not vouch for."""
    folder = receipt.path.parent
    known = {*receipt.fields.outputs, receipt.path.name, certificate.beside(receipt.path).name}
    try:
        others = sorted({file.name for file in folder.iterdir()} - known)
    except OSError:
        return f"{printable(str(folder))} cannot be listed, so it may hold unchecked files."
    if not others:
        return None
    shown = ", ".join(_first_few(list(map(quoted, others))))
    return (
        f"{printable(str(receipt.path))} does not list {shown}. No guarantee covers "
        "what is not listed, so move it out of the folder before you publish."
    )


def refuse_if_any(receipt: ParsedReceipt, faults: Sequence[str]) -> None:
    if faults:
        raise VerificationError("\n  - ".join([printable(str(receipt.path)), *_first_few(faults)]))


def _first_few(items: Sequence[str]) -> list[str]:
    more = len(items) - _FAULTS_SHOWN
    return [*items[:_FAULTS_SHOWN], f"and {more:,} more"] if more > 0 else list(items)


def _output_faults(receipt: ParsedReceipt) -> Iterator[str]:
    folder = receipt.path.parent.resolve()
    for name, recorded in receipt.fields.outputs.items():
        file = Path(os.path.realpath(folder / name))
        if file.parent != folder:
            yield f"the output {name} is a link that leaves the receipt's folder"
        elif not file.is_file():
            yield f"the output {name} is missing from the receipt's folder"
        elif _hash(file) != recorded:
            yield f"the output {name} was altered: its SHA-256 hash is not the receipt's"


def _hash(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise cannot_open(file, "output", error) from None


def _theorem_faults(receipt: ParsedReceipt) -> Iterator[str]:
    """Every query has a theorem once Lean has accepted. The receipt must name that one."""
    for number, query in enumerate(receipt.fields.queries, start=1):
        expected = sensitivity_theorem(query.kind, receipt.guarantee.relation.unit)
        if query.theorem != expected:
            yield f"query {number}: its theorem is {expected}, not {quoted(query.theorem)}"
