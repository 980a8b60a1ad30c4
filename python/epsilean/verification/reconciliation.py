"""Checking a set of receipts against the ledger that paid for them."""

from collections.abc import Iterator, Sequence

from epsilean.core.ledger import Entry, Ledger
from epsilean.errors import InputError
from epsilean.text import printable
from epsilean.verification.checks import refuse_if_any
from epsilean.verification.receipts import ParsedReceipt


def reconcile(receipts: Sequence[ParsedReceipt], ledger: Ledger) -> dict[int, Entry]:
    """Refuse a receipt that was not paid for. Return the entries that have none, by number."""
    entries = ledger.entries()
    by_id = {entry.id: entry for entry in entries}
    served: dict[str, ParsedReceipt] = {}
    for receipt in receipts:
        refuse_if_any(receipt, list(_faults(receipt, ledger, by_id, served)))
        assert receipt.ledger is not None
        served[receipt.ledger.entry_id] = receipt
    return {number: entry for number, entry in enumerate(entries, 1) if entry.id not in served}


def _faults(
    receipt: ParsedReceipt,
    ledger: Ledger,
    entries: dict[str, Entry],
    served: dict[str, ParsedReceipt],
) -> Iterator[str]:
    recorded = receipt.ledger
    if recorded is None:
        yield "it was released without a ledger"
    elif recorded.ledger_id != ledger.id:
        yield "it was charged to another ledger"
    elif recorded.entry_id not in entries:
        yield "the ledger has no entry for it: this may be an older copy of the ledger"
    else:
        entry = entries[recorded.entry_id]
        yield from _entry_faults(receipt, ledger, entry)
        if recorded.charge != entry.charge:
            yield f"its charge is {recorded.charge}, but the ledger's entry has {entry.charge}"
        earlier = served.get(entry.id, receipt)
        if earlier.release != receipt.release:
            yield f"its ledger entry also serves another release, {printable(str(earlier.path))}"


def _entry_faults(receipt: ParsedReceipt, ledger: Ledger, entry: Entry) -> Iterator[str]:
    guarantee, relation = receipt.guarantee, receipt.guarantee.relation
    for name, stated, charged in (
        ("method", receipt.method, entry.method),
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
        yield "this ledger cannot pay for a release with that unit and those neighbors"
    else:
        if entry.charge < price:
            yield f"it costs rho = {price}, but the ledger charged only {entry.charge}"
