"""Verifying a release: its files by their hashes, and its receipt in Lean's kernel."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from epsilean.core.queries import sensitivity_theorem
from epsilean.errors import VerificationError
from epsilean.text import cannot_open, printable, quoted
from epsilean.verification import certificate
from epsilean.verification.receipts import METHODS, ParsedReceipt, read_receipt

_FAULTS_SHOWN = 5


def verify(path: str | os.PathLike[str]) -> Path:
    """Check that a release's recorded noise implies its guarantee, and that its files are intact.

    This needs Lean (`epsilean lean install`). It cannot show that the noise was really drawn, and
    a receipt is unsigned, so a consistent forgery passes.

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
    return certify(read_receipt(path))


def certify(receipt: ParsedReceipt) -> Path:
    """Run every check, and only then save the certificate. An earlier one is never read."""
    refuse_if_any(receipt, [*_method_faults(receipt), *_output_faults(receipt)])
    refuse_if_any(receipt, certificate.kernel_faults(receipt))
    refuse_if_any(receipt, list(_theorem_faults(receipt)))
    return certificate.save(receipt)


def refuse_if_any(receipt: ParsedReceipt, faults: Sequence[str]) -> None:
    if faults:
        lines = [printable(str(receipt.path)), *faults[:_FAULTS_SHOWN]]
        if len(faults) > _FAULTS_SHOWN:
            lines.append(f"and {len(faults) - _FAULTS_SHOWN} more")
        raise VerificationError("\n  - ".join(lines))


def _method_faults(receipt: ParsedReceipt) -> Iterator[str]:
    """The method decides which files must be listed, so it has to agree with the queries."""
    method = METHODS[receipt.method]
    for kind in sorted({query.kind for query in receipt.queries} - method.kinds):
        yield f"the {receipt.method} method never asks a {kind} query"
    for name in method.tables:
        if name not in receipt.outputs:
            yield f"the output {name} has no hash in the receipt"


def _output_faults(receipt: ParsedReceipt) -> Iterator[str]:
    folder = receipt.path.parent.resolve()
    for name, recorded in receipt.outputs.items():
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
    for number, query in enumerate(receipt.queries, start=1):
        expected = sensitivity_theorem(query.kind, receipt.guarantee.relation.unit)
        if query.theorem != expected:
            yield f"query {number}: its theorem is {expected}, not {quoted(query.theorem)}"
