"""A release on the terminal: the commands and the ServerApp share this."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from epsilean import vault
from epsilean.release.job import Job, Made, Result, run_and_save
from epsilean.terminal import printing


class Terminal:
    """The report that prints."""

    def note(self, text: str) -> None:
        printing.say(text)

    def warn(self, text: str, details: Sequence[str] = ()) -> None:
        printing.warn(text)

    def progress(self, description: str) -> AbstractContextManager[vault.Progress]:
        return printing.progress(description)


def release(
    job: Job[Result, Made],
    source: vault.Source,
    terms: vault.Terms,
    out: Path,
    *,
    dry_run: bool = False,
    show: Callable[[Made], None] = lambda made: None,
) -> None:
    """Make a release, save it and show it."""
    run_and_save(job, source, terms, Terminal(), out=out, dry_run=dry_run, show=show)
