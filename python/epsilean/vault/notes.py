"""What the data holder is told about the rows. It is exact, so it leaves only as words."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from epsilean.core.queries import Relation
from epsilean.vault.reading.repairs import Repairs, merge_repairs
from epsilean.vault.sources import about

# Takes the work done, and the whole if that is known.
Progress = Callable[[float, float | None], object]

_MAX_CLIENTS_NAMED = 5
_HEAVY = "Much of {} was repaired, which will distort the release. Check the schema or the bounds."


class Report(Protocol):
    """Speaks to the data holder: on a terminal, or in Python's warnings."""

    def note(self, text: str) -> None: ...

    def warn(self, text: str, details: Sequence[str] = ()) -> None:
        """`details` are exact, and have just been given as notes."""

    def progress(self, description: str) -> AbstractContextManager[Progress]: ...


def tell_of_table(repairs: Repairs, relation: Relation, report: Report) -> None:
    """Refuse a table that is at odds with its schema, or else say what was repaired."""
    repairs.require_readable_columns()
    public, exact = ". Replace-one makes this number public", " (exact, so not for publishing)"
    secrecy = public if relation.has_public_size else exact
    report.note(f"Read {repairs.rows:,} rows of the data{secrecy}.")
    _tell_repairs("Repairs (exact, so not for publishing):", "the data", repairs, report)


def tell_of_clients(named: Sequence[tuple[str, Repairs]], report: Report) -> None:
    """Do as `tell_of_table` for each client, and for all together."""
    if not named:
        return
    whole = merge_repairs([repairs for _, repairs in named])
    for name, repairs in named:
        with about(name):
            repairs.require_readable_columns(allow_empty=True)
    whole.require_readable_columns()
    holders = named[0][0] if len(named) == 1 else f"{len(named):,} clients"
    report.note(f"Read {whole.rows:,} rows of {holders} (exact, so not for publishing).")
    repaired = sorted((pair for pair in named if pair[1].messages()), key=lambda p: not p[1].heavy)
    for name, repairs in repaired[:_MAX_CLIENTS_NAMED]:
        _tell_repairs(f"Repairs of {name}:", name, repairs, report)
    if others := repaired[_MAX_CLIENTS_NAMED:]:
        heavy = sum(repairs.heavy for _, repairs in others)
        report.note(f"{len(others):,} more clients had repairs, {heavy:,} of them heavy.")
    if whole.heavy and len(named) > 1:
        report.warn(_HEAVY.format("the data"), whole.messages())


def _tell_repairs(heading: str, name: str, repairs: Repairs, report: Report) -> None:
    if messages := repairs.messages():
        report.note(heading)
    for line in messages:
        report.note(f"  {line}")
    if repairs.heavy:
        report.warn(_HEAVY.format(name), messages)
