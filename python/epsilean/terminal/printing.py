"""Printing. Users' text stays text: it is never read as markup or as control codes."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from epsilean.text import printable


def _print(text: str, stream: TextIO) -> None:
    shown = "\n".join(map(printable, text.split("\n")))
    encoding = stream.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def say(text: str) -> None:
    _print(text, sys.stdout)


def warn(text: str) -> None:
    _print(f"Warning: {text}", sys.stderr)


def complain(text: str) -> None:
    _print(text, sys.stderr)


def say_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


@contextmanager
def progress(description: str) -> Iterator[Callable[[float, float | None], None]]:
    """Show a bar on a terminal. Call the result with the work done and the total, if known."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


class Terminal:
    """The `vault.Report` that prints."""

    note, progress = staticmethod(say), staticmethod(progress)

    def warn(self, text: str, details: Sequence[str] = ()) -> None:
        warn(text)
