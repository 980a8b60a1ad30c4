"""The one pipeline of every release: check, plan, read, warn, charge, run, save.

A job holds public values only, and making one is the check. Everything that can fail comes before
the charge. After it, every ending says that it charged.
"""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from epsilean import vault
from epsilean.core.guarantee import Guarantee
from epsilean.errors import InputError
from epsilean.release.saving import Destination, Release
from epsilean.release.wording import describe_clipping, describe_release, summarize
from epsilean.text import quoted

Result = TypeVar("Result")
Made = TypeVar("Made", bound=Release)
Made_co = TypeVar("Made_co", bound=Release, covariant=True)

# Room for the receipt, the plot and the report.
OTHER_FILES_BYTES = 2**20


@dataclass(frozen=True)
class Forecast(Generic[Result]):
    """A run that is ready to start. Everything here follows from public values."""

    analyst: vault.Analyst[Result]
    needs: vault.Needs
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    clients_needed: int = 0
    # The tables take at most the first, and the second for each row of the data.
    table_bytes: tuple[int, int] = (0, 0)
    # What the ledger calls the release.
    subject: str = "A synthetic table"


class Job(Protocol[Result, Made_co]):
    method: str
    noise: vault.Noise
    layout: vault.Layout

    def forecast(self, guarantee: Guarantee, public_size: int | None) -> Forecast[Result]: ...

    def publish(self, result: Result, plan: vault.Plan) -> Made_co: ...


class Warnings:
    """The report of a call from Python: it warns the caller, and is otherwise silent."""

    def note(self, text: str) -> None:
        pass

    def warn(self, text: str, details: Sequence[str] = ()) -> None:
        level, frame = 2, sys._getframe(1)
        while frame.f_back and frame.f_globals["__name__"].startswith(("epsilean.", "contextlib")):
            level, frame = level + 1, frame.f_back
        exact = "\n".join([" Not for publishing:", *details]) if details else ""
        warnings.warn(text + exact, stacklevel=level)

    def progress(self, description: str) -> AbstractContextManager[vault.Progress]:
        return nullcontext(lambda done, total: None)


def terms_among(arguments: Mapping[str, Any]) -> vault.Terms:
    """Take the terms out of the arguments of a function or of an estimator."""
    names = {term.name for term in fields(vault.Terms)}
    return vault.Terms(**{name: value for name, value in arguments.items() if name in names})


def read_count(given: object, name: str, most: int) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or not 1 <= int(given) <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {quoted(given)}.")
    return int(given)


def run_job(job: Job[Result, Made], source: vault.Source, terms: vault.Terms) -> Made:
    """Make a release for a caller in Python, who saves it if they wish."""
    made = run_and_save(job, source, terms, Warnings(), out=None)
    assert made is not None
    return made


def run_and_save(
    job: Job[Result, Made],
    source: vault.Source,
    terms: vault.Terms,
    report: vault.Report,
    *,
    out: Path | None,
    dry_run: bool = False,
    show: Callable[[Made], None] = lambda made: None,
) -> Made | None:
    """Make a release, and save it in `out` if that is given. A dry run stops before the charge."""
    plan = vault.plan_release(terms, method=job.method, noise=job.noise)
    destination, made = None if out is None else Destination(out), None
    at_sites = isinstance(source, vault.RemoteSites)
    with _telling_of_the_charge(plan, destination, at_sites), ExitStack() as stack:
        if destination is not None:
            stack.enter_context(destination)
        rows = stack.enter_context(plan.read(source, job.layout, report))
        forecast = job.forecast(plan.guarantee, rows.public_size)
        for note in forecast.notes:
            report.note(note)
        for warning in forecast.warnings:
            report.warn(warning)
        rows.warn_if_fewer(forecast.clients_needed, plan.guarantee.relation.unit, report)
        plan.description = describe_release(
            forecast.subject, job.layout.schema, plan.guarantee, out
        )
        if not dry_run:
            room: AbstractContextManager[None] = nullcontext()
            if destination is not None:
                fixed, per_row = forecast.table_bytes
                room = rows.holding_room(destination.staging, OTHER_FILES_BYTES + fixed, per_row)
            with room:
                if plan.ledger is not None:  # a run that is killed outright cannot say so later
                    report.note("Charging the ledger, and releasing.")
                with report.progress("Releasing") as spent:
                    result = plan.run(rows, forecast.analyst, forecast.needs, spent)
                    made = job.publish(result, plan)
            if destination is not None:
                _save(made, destination, report)
            show(made)
            if clipping := made.receipt["parameters"].get("clipping"):
                report.note(describe_clipping(clipping, plan.guarantee.relation.unit))
        if destination is not None:
            summarize(plan, None if dry_run else out, report, at_sites=at_sites)
    return made


def _save(made: Release, destination: Destination, report: vault.Report) -> None:
    failures: list[str] = []
    try:
        files = made.files(failures.append)
    except KeyboardInterrupt:  # drawing is slow, and the tables are paid for
        destination.write(made.files(failures.append, pictures=False), paid=made)
        raise
    destination.write(files, paid=made)
    for failure in failures:
        report.warn(failure)


@contextmanager
def _telling_of_the_charge(
    plan: vault.Plan, destination: Destination | None, at_sites: bool
) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # An interrupt can land between the ledger's commit and the curator's opening.
        if plan.opened or not isinstance(error, Exception):
            saved_in = destination and destination.saved_in
            outcome = f"The release is in {saved_in}." if saved_in else "Nothing was released."
            error.add_note(f"{_describe_charge(plan, at_sites)} {outcome}")
        raise


def _describe_charge(plan: vault.Plan, at_sites: bool) -> str:
    if at_sites and plan.opened:
        return "Each site that answered has charged its own ledger."
    if plan.ledger is None and plan.opened:
        return "There is no ledger to charge."
    if plan.ledger is not None and (plan.opened or plan.was_charged()):
        return "The ledger was charged, and a charge is never refunded."
    return "Nothing was charged."
