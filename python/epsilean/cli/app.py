"""The `epsilean` command, and its exit statuses."""

import atexit
import gc
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated

import typer.core
from typer import Exit, Option, Typer

from epsilean.cli import lean, ledger, site
from epsilean.cli.assign import assign
from epsilean.cli.audit import audit
from epsilean.cli.compare import compare
from epsilean.cli.demo import demo
from epsilean.cli.experiment import experiment
from epsilean.cli.federated import federated
from epsilean.cli.kmeans import kmeans
from epsilean.cli.schema import schema
from epsilean.cli.sweep import sweep
from epsilean.cli.synth import synth
from epsilean.cli.tabulate import tabulate
from epsilean.cli.verify import verify
from epsilean.terminal.endings import FAILURES, signals_as_exceptions, tell_of_failure
from epsilean.terminal.printing import say

# Help is plain, which loads several times faster. Typer 0.20, the newest that Flower allows, would
# still load rich and print "\[required]".
typer.core.HAS_RICH = False


def _without_traceback(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(*args: object, **kwargs: object) -> None:
        try:
            with signals_as_exceptions():
                command(*args, **kwargs)
        except (Exception, KeyboardInterrupt) as error:
            foreseen = isinstance(error, tuple(FAILURES)) and not isinstance(error, BrokenPipeError)
            if not foreseen and not hasattr(error, "__notes__"):
                raise
            raise Exit(tell_of_failure(error)) from None

    return run


def _group(summary: str, example: str, *commands: Callable[..., None]) -> Typer:
    group = Typer(
        help=f"{summary}\n\n\b\nExample:\n  epsilean {example}",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for command in commands:
        # Left to itself, Typer cuts a summary off at the edge of the terminal.
        short_help = " ".join(str(command.__doc__).partition("\n\n")[0].split())
        group.command(short_help=short_help)(_without_traceback(command))
    return group


app = _group(
    "Release clusters, synthetic tables and figures under differential privacy, proved in Lean.",
    "demo --out demo",
    *(demo, kmeans, assign, synth, compare, tabulate, federated),
    *(verify, audit, schema, sweep, experiment),
)
for module, summary, example in (
    (
        ledger,
        "Keep one budget for every release from a data set.",
        "ledger create budget.db --epsilon 4 --delta 1e-6",
    ),
    (site, "Take part in a federation, without trusting its server.", "site key north.key"),
    (lean, "Install Lean, and build or read the proofs.", "lean theorems"),
):
    app.add_typer(_group(summary, example, *module.COMMANDS), name=example.split()[0])


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"epsilean {version('epsilean')}")
        raise Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Help holds Greek letters, which some consoles cannot encode.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # Imports make most of a command's objects, and none of those is garbage. Searching among them
    # again and again, and once more at exit, would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app(prog_name="epsilean")
