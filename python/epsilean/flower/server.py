"""The ServerApp. It holds the curator: it charges the ledger, adds the noise and saves.

Its settings are the flags of `epsilean federated`, with `sites` and `timeout` besides.
"""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from flwr.app import Context
from flwr.serverapp import Grid, ServerApp
from pydantic_core import core_schema as core

from epsilean import vault
from epsilean.clustering.features import read_box
from epsilean.clustering.federated import FederatedJob
from epsilean.core.statistics import MAX_CLIENTS
from epsilean.errors import BudgetExceeded, InputError
from epsilean.flower.grid import DEFAULT_TIMEOUT, GridExchange
from epsilean.flower.relay import relay
from epsilean.release.job import run_and_save
from epsilean.release.wording import PERSON_AT_SITES
from epsilean.tables.shapes import ANYTHING, TEXT, Shape
from epsilean.terminal.clusters import say_clusters
from epsilean.terminal.printing import Terminal, say

_TERMS = (
    *("epsilon", "delta", "rho", "neighbors", "unit", "person", "title", "about"),
    *("rows-per-person", "ledger", "insecure-seed"),
)
_REQUIRED = ("sites", "schema", "k", "out")
# The vault checks the terms, and the job checks `k`.
_SETTINGS = Shape(
    **dict.fromkeys((*_TERMS, "k"), (ANYTHING, "")),
    **dict.fromkeys(("schema", "out", "columns", "public-data"), (TEXT, "text in quotes")),
    **dict.fromkeys(
        ("sites", "timeout"), (core.int_schema(ge=1, le=MAX_CLIENTS), "a positive whole number")
    ),
)

app = ServerApp()


def _release(grid: Grid, config: Mapping[str, Any]) -> None:
    # TOML has no null, so an empty text means "not set".
    stated = {name: value for name, value in config.items() if value != ""}
    given = _SETTINGS.check(stated, "The run's configuration")
    if missing := [name for name in _REQUIRED if name not in given]:
        raise InputError(f"Add the setting {missing[0]!r} under [tool.flwr.app.config].")
    terms = vault.Terms(**{name.replace("-", "_"): given[name] for name in _TERMS if name in given})
    space = read_box(given["schema"], given.get("columns"), terms.id_column)
    job = FederatedJob(space, given["k"], given.get("public-data"), engine="flower")
    count, timeout = given["sites"], given.get("timeout", DEFAULT_TIMEOUT)
    sites = vault.Sites(count, lambda: nullcontext(GridExchange(grid, count, timeout)))
    run_and_save(job, sites, terms, Terminal(), out=Path(given["out"]), show=say_clusters)
    if terms.id_column:
        say(PERSON_AT_SITES)


@app.main()
def main(grid: Grid, context: Context) -> None:
    if "relay" in context.run_config:
        relay(grid, Path(str(context.run_config["relay"])))
        return
    try:
        _release(grid, context.run_config)
    except (InputError, BudgetExceeded) as refusal:
        # Flower marks the run as failed and logs the traceback, which would bury the message.
        raise refusal.with_traceback(None) from None
