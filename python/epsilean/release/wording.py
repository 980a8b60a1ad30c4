"""Guarantees and charges in words."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

from epsilean import vault
from epsilean.core.accounting import round_down, round_up
from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Relation
from epsilean.core.sharing import Sharing
from epsilean.release.report.markup import counted, some
from epsilean.tables.schema import Schema
from epsilean.text import printable, quoted

_MAX_COLUMNS_NAMED = 30
PERSON_AT_SITES = (
    "Each site knows only its own persons, so the guarantee is for a person's rows at one site. "
    "Someone with rows at m sites has m² times its ρ."
)


def loss(value: Fraction) -> str:
    """Show a cost or a guarantee, rounded up."""
    return f"{float(round_up(value, 6)):g}"


def remainder(value: Fraction) -> str:
    """Show what is left, rounded down, so that the figure shown can be spent."""
    return f"{float(round_down(value, 6)):g}"


def describe_guarantee(guarantee: Guarantee) -> str:
    """State a guarantee, with its figures rounded up."""
    text = f"rho = {loss(guarantee.rho)} (zCDP)"
    if guarantee.epsilon is not None and guarantee.delta is not None:
        delta = "pure DP" if guarantee.is_pure else f"delta = {loss(guarantee.delta)}"
        text = f"epsilon = {loss(guarantee.epsilon)}, {delta}; {text}"
    relation = guarantee.relation
    change = "adding or removing" if relation.neighbors == "add-remove" else "replacing"
    units = f"one {relation.unit}" if relation.group == 1 else f"up to {relation.group} rows"
    return f"{text}, for {change} {units}"


def describe_release(subject: str, schema: Schema, guarantee: Guarantee, out: Path | None) -> str:
    """Say what a release is, for its line in the ledger. Only public things go in."""
    columns = some(schema.names, _MAX_COLUMNS_NAMED, "more columns")
    budget = describe_guarantee(guarantee).partition("; ")[0].partition(" (zCDP)")[0]
    folder = "" if out is None else f", for {out.absolute()}"
    return printable(f"{subject} of {columns}, at {budget}{folder}")


def describe_unit(guarantee: Guarantee) -> str:
    relation = guarantee.relation
    if guarantee.person is not None:
        return f"A person is all the rows that have one ID in {quoted(guarantee.person)}."
    if relation.unit == "client":
        return "A client is protected with all its rows."
    if relation.group == 1:
        return "A row is not a person: if someone can have several, give --person COLUMN."
    return (
        f"That nobody has more than {relation.group} rows is assumed, and not checked. With a "
        "column of IDs, --person COLUMN needs no such promise."
    )


def describe_clipping(clipping: Mapping[str, float], unit: str) -> str:
    """Say what bounding each person or client took away. The figures are noisy, and so public."""
    lost = f"about {1 - clipping['kept']:.0%}" if clipping["kept"] < 0.99 else "next to none"
    return (
        f"By noisy counts, there are about {clipping['units']:,} {unit}s with about "
        f"{clipping['rows']:,} rows. So that nobody stands out, those with many rows count for "
        f"less, and the figures lean towards the others: {lost} of the rows' weight was taken "
        "away. Counts are scaled up to make up for that, except for the few "
        f"{unit}s with over {counted(int(clipping['largest']), 'row')}."
    )


def describe_sharing(sharing: Sharing, relation: Relation) -> str:
    text = (
        f"The {sharing.sites:,} sites add the noise, so the guarantee holds against the server "
        f"and up to {sharing.colluders:,} of the sites together, for the other sites' rows."
    )
    if relation.unit == "client":
        text += " The roster is public: a site's data are hidden, and its taking part is not."
    return f"{text} {PERSON_AT_SITES}" if relation.unit == "person" else text


def summarize(
    plan: vault.Plan, out: Path | None, report: vault.Report, *, at_sites: bool = False
) -> None:
    """Say what was promised, charged and written. A dry run has no `out`."""
    if plan.seed is None:
        report.note(f"Guarantee: {describe_guarantee(plan.guarantee)}.")
        report.note(describe_unit(plan.guarantee))
    else:
        report.warn("This run is seeded, so it is NOT private. Do not publish it.")
    if plan.ledger is not None:
        price, remaining = plan.ledger.price(plan.guarantee), plan.ledger.remaining
        verb, left = ("charged", remaining) if out else ("would charge", remaining - price)
        report.note(f"Ledger: {verb} rho = {loss(price)}, leaving {remainder(left)}.")
    elif at_sites:
        report.note(f"Each site {'has charged' if out else 'would charge'} its own ledger.")
    elif plan.seed is None:
        report.note(
            "No ledger: every rerun on the same people adds to their privacy loss. See --ledger."
        )
    if out is None:
        report.note("Dry run: nothing was charged or written.")
    else:
        names = sorted(path.name for path in out.resolve().iterdir())
        report.note(f"Wrote {out}: {', '.join(names)}")
