"""What every releasing command says and does around the release itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from epsilean.errors import BudgetExceeded, InputError
from epsilean.release.saving import check_destination
from epsilean.release.wording import describe_guarantee, describe_unit, loss, remainder
from epsilean.terminal.printing import say, warn
from epsilean.vault.plan import Plan


@contextmanager
def releasing(plan: Plan, out: Path, *, dry_run: bool) -> Iterator[None]:
    """Wrap the reading, the release and the saving. In a dry run the block only reads."""
    check_destination(out)
    try:
        yield
        _summarize(plan, out, dry_run=dry_run)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(_after_failure(plan, out))
        raise
    except (InputError, BudgetExceeded, OSError) as error:
        if plan.opened:
            error.add_note(_after_failure(plan, out))
        raise


def _after_failure(plan: Plan, out: Path) -> str:
    written = f"The release is in {out}." if (out / "receipt.json").exists() else ""
    if plan.was_charged():
        charged = "The ledger was charged, and a charge is never refunded."
    else:
        charged = "Nothing was charged."
    return f"{charged} {written or 'Nothing was released.'}"


def _summarize(plan: Plan, out: Path, *, dry_run: bool) -> None:
    if plan.seed is None:
        say(f"Guarantee: {describe_guarantee(plan.guarantee)}.")
        say(describe_unit(plan.guarantee.relation))
    else:
        warn("This run is seeded, so it is NOT private. Do not publish it.")
    if plan.ledger is not None:
        price, remaining = plan.ledger.price(plan.guarantee), plan.ledger.remaining
        verb, left = ("would charge", remaining - price) if dry_run else ("charged", remaining)
        say(f"Ledger: {verb} rho = {loss(price)}, leaving {remainder(left)}.")
    elif plan.seed is None:
        say("No ledger: every rerun on the same people adds to their privacy loss. See --ledger.")
    if dry_run:
        say("Dry run: nothing was charged or written.")
    else:
        say(f"Wrote {out}: {', '.join(sorted(path.name for path in out.iterdir()))}")
