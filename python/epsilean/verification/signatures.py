"""Checking that every site of a federation signed the terms and the queries of a receipt."""

from collections.abc import Iterator
from itertools import islice

from epsilean.federation import labels
from epsilean.verification.receipt_model import RecordedRelease, RecordedSignatures


def federation_faults(receipt: RecordedRelease) -> Iterator[str]:
    if (shared := receipt.federation) is None:
        return
    if receipt.method != "federated":
        yield f"sites never share the noise of the {receipt.method} method"
    if receipt.row_count_used or any(query.by_position for query in receipt.queries):
        yield "no site tells its number of rows, or assigns rows by position"
    if (signed := shared.signed) is None:
        if receipt.parameters.get("engine") != "local":
            yield "its sites were not in one process, but it has none of their signatures"
    elif not shared.sites == len(set(signed.roster)) == len(signed.roster):
        yield "its roster does not list each of its sites once"
    elif sum(each.queries for each in signed.rounds) != len(receipt.queries):
        yield "its rounds do not hold all its queries: one was added or deleted"
    elif not _all_signed(receipt, signed):
        yield (
            "not every site signed its roster, colluders, schema, guarantee and queries: one of "
            "these, or a signature, was altered"
        )


def agreement_of(receipt: RecordedRelease) -> labels.Agreement:
    """Rebuild the charter's terms from the fields of a receipt that sites signed."""
    assert receipt.federation is not None
    assert receipt.federation.signed is not None
    roster, colluders = tuple(receipt.federation.signed.roster), receipt.federation.colluders
    return labels.Agreement(roster, colluders, receipt.schema, receipt.guarantee.read())


def ledger_entry_of(receipt: RecordedRelease) -> str | None:
    """Return the name that a signed run has in each site's own ledger."""
    if (shared := receipt.federation) is None or shared.signed is None:
        return None
    return labels.entry_id(agreement_of(receipt).run_label(shared.signed.session_keys))


def _all_signed(receipt: RecordedRelease, signed: RecordedSignatures) -> bool:
    agreement = agreement_of(receipt)
    label = agreement.run_label(signed.session_keys)
    queries = ((query.kind, query.bound, query.noise[1]) for query in receipt.queries)
    for each in signed.rounds:
        label = labels.round_label(label, each.sha256, list(islice(queries, each.queries)))
    return agreement.all_signed(labels.closing_label(label), signed.signatures)
