"""Runs the command line inside the test process."""

from typer.testing import CliRunner

from epsilean.cli.app import app


def run(*arguments):
    """Return the result, with `exit_code`, `stdout`, `stderr` and `output`. A crash is raised."""
    return CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
