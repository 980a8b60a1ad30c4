"""Checking a set of receipts against the ledger that paid for them."""

from collections.abc import Iterator

from epsilean.core.guarantee import Guarantee, read_relation
from epsilean.core.ledger import Entry, Ledger
from epsilean.errors import InputError
from epsilean.text import printable
from epsilean.verification import certificate
from epsilean.verification.checks import refuse_if_any
from epsilean.verification.receipts import ParsedReceipt
from epsilean.verification.signatures import ledger_entry_of


class Reconciliation:
    """Matches receipts to a ledger's entries, one at a time."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._entries = {entry.id: entry for entry in ledger.entries()}
        self._served: dict[str, ParsedReceipt] = {}

    def match(self, receipt: ParsedReceipt) -> None:
        """Refuse a receipt that was not paid for."""
        refuse_if_any(receipt, list(self._faults(receipt)))
        self._served[str(_entry_id(receipt))] = receipt

    def unmatched(self) -> dict[int, Entry]:
        """Return the entries that have no receipt, by number."""
        numbered = enumerate(self._entries.values(), 1)
        return {number: entry for number, entry in numbered if entry.id not in self._served}

    def _faults(self, receipt: ParsedReceipt) -> Iterator[str]:
        recorded, entry_id = receipt.fields.ledger, _entry_id(receipt)
        if entry_id is None:
            yield "it was released without a ledger"
        elif recorded and recorded.id != self.ledger.id:
            yield "it was charged to another ledger"
        elif (entry := self._entries.get(entry_id)) is None:
            yield "the ledger has no entry for it: this may be an older copy of the ledger"
        else:
            yield from _entry_faults(receipt, self.ledger, entry)
            if recorded and recorded.charge != entry.charge:
                yield f"its charge is {recorded.charge}, but the ledger's entry has {entry.charge}"
            if (other := self._served.get(entry.id, receipt)).release != receipt.release:
                yield f"its ledger entry also serves another release, {printable(str(other.path))}"


def total_fault(ledger: Ledger) -> str | None:
    """Say why a ledger's total does not cover all its entries, with a receipt or without."""
    for number, entry in enumerate(ledger.entries(), 1):
        if not _is_paid(ledger, entry):
            return f"its entry {number} was not charged what such a release costs"
    if not certificate.converts(ledger.guarantee):
        return "its stated epsilon or delta is too low: its rho does not imply them"
    return None


def _is_paid(ledger: Ledger, entry: Entry) -> bool:
    try:
        relation = read_relation(entry.neighbors, ledger.guarantee.relation.unit)
        return 0 < ledger.price(Guarantee(entry.rho, None, None, relation)) <= entry.charge
    except InputError:
        return False


def _entry_id(receipt: ParsedReceipt) -> str | None:
    """A server records no ledger, but each of its sites charged one under the run's label."""
    recorded = receipt.fields.ledger
    return recorded.entry if recorded else ledger_entry_of(receipt.fields)


def _entry_faults(receipt: ParsedReceipt, ledger: Ledger, entry: Entry) -> Iterator[str]:
    guarantee, relation = receipt.guarantee, receipt.guarantee.relation
    for name, stated, charged in (
        ("method", receipt.fields.method, entry.method),
        ("rho", guarantee.rho, entry.rho),
        ("neighbors", relation.neighbors, entry.neighbors),
        ("unit", relation.unit, ledger.guarantee.relation.unit),
        ("rows_per_person", relation.group, entry.rows_per_person),
    ):
        if stated != charged:
            yield f"its {name} is {stated}, but the ledger's entry has {printable(str(charged))}"
    try:
        price = ledger.price(guarantee)
    except InputError:
        yield "this ledger cannot pay for a release with that unit, ID column or neighbors"
    else:
        if entry.charge < price:
            yield f"it costs rho = {price}, but the ledger charged only {entry.charge}"
