"""`epsilean ledger`: one budget for every release from a data set."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from epsilean.cli import options
from epsilean.errors import InputError
from epsilean.terminal.printing import say, say_table

if TYPE_CHECKING:
    from epsilean.core.ledger import Ledger

File = Annotated[Path, Argument(metavar="FILE", help="The ledger, one SQLite file.")]


def create(
    file: File,
    epsilon: options.Epsilon = None,
    delta: options.Delta = None,
    rho: options.Rho = None,
    neighbors: Annotated[
        str,
        Option(
            metavar="add-remove|replace", help="Hide whether a row is there, or only its values."
        ),
    ] = "add-remove",
    unit: Annotated[
        str | None, Option(metavar="row|client", help="What is protected. [default: row]")
    ] = None,
    person: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column of IDs. Every release then protects persons."),
    ] = None,
) -> None:
    """Start a ledger with the total budget of one data set.

    \b
    Example:
      epsilean ledger create budget.db --epsilon 4 --delta 1e-6
    """
    from epsilean.core.ledger import Ledger

    # `Ledger.create` checks these, with the message that Python users get.
    protected: dict[str, Any] = {"neighbors": neighbors, "unit": unit, "person": person}
    _describe(Ledger.create(file, epsilon=epsilon, delta=delta, rho=rho, **protected))


def show(file: File) -> None:
    """List a ledger's releases, and what is left.

    \b
    Example:
      epsilean ledger show budget.db
    """
    from epsilean.core.ledger import Ledger

    _describe(Ledger(file))


def _describe(ledger: "Ledger") -> None:
    from epsilean.core.accounting import epsilon_for
    from epsilean.release.wording import describe_guarantee, loss, remainder

    entries, total = ledger.entries(), ledger.guarantee
    # The allowance is for the rounding of the two conversions. `verify --ledger` checks exactly.
    if (
        total.epsilon
        and total.delta
        and epsilon_for(total.rho, total.delta) > total.epsilon * 1.0001
    ):
        raise InputError(
            f"The ledger states an epsilon that its rho = {loss(total.rho)} does not give, so it "
            "was altered. Restore a copy that holds every charge."
        )
    say(f"All releases together: {describe_guarantee(total)}.")
    remaining, rows = total.rho, []
    for position, entry in enumerate(entries, start=1):
        remaining -= entry.charge
        about = [entry.time, entry.method, entry.neighbors, entry.rows_per_person]
        rows.append([position, *about, loss(entry.charge), remainder(remaining)])
    if rows:
        header = ["#", "time", "method", "neighbors", "rows per person", "rho spent", "rho left"]
        say_table(header, rows)
    for position, entry in enumerate(entries, start=1):
        if entry.description:
            say(f"Release {position}: {entry.description}")
    say(f"Spent: rho = {loss(total.rho - remaining)}. Remaining: rho = {remainder(remaining)}.")
    group = min((entry.rows_per_person for entry in entries), default=1)
    if group > 1:
        say(f"So far the guarantee also holds for a person with up to {group} rows.")


COMMANDS = create, show
