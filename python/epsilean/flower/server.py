"""The ServerApp. It holds the curator: it charges the ledger, adds the noise and saves.

Its settings are the flags of `epsilean federated`, with `sites` and `timeout` besides.
"""

import json
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flwr.app import Context
from flwr.serverapp import Grid, ServerApp

from epsilean.cli.options import split_columns
from epsilean.core.statistics import MAX_CLIENTS
from epsilean.errors import BudgetExceeded, InputError
from epsilean.release.clusters import ClusterRelease
from epsilean.release.features import FeatureSpace
from epsilean.release.federated import METHOD, cautions, read_request, release_federated
from epsilean.tables.schema import load_schema
from epsilean.terminal.clusters import say_clusters
from epsilean.terminal.printing import warn
from epsilean.terminal.releasing import releasing
from epsilean.text import suggestion
from epsilean.vault.engines.flower import FlowerEngine
from epsilean.vault.plan import Plan, Terms, plan_release

DEFAULT_TIMEOUT = 600

_REQUIRED = ("sites", "schema", "k", "out")
_TERMS = (
    "epsilon",
    "delta",
    "rho",
    "neighbors",
    "unit",
    "rows-per-person",
    "ledger",
    "insecure-seed",
)
_TEXTS = ("schema", "out", "columns", "public-data")
_KNOWN = (*_REQUIRED, *_TERMS, *_TEXTS, "timeout")

app = ServerApp()


def _read_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Check what no later step does. TOML has no null, so an empty text means "not set"."""
    settings = {"timeout": DEFAULT_TIMEOUT, **{k: v for k, v in config.items() if v != ""}}
    for name, value in settings.items():
        if name not in _KNOWN:
            raise InputError(f"There is no setting {name!r}.{suggestion(name, _KNOWN)}")
        if name in _TEXTS and not isinstance(value, str):
            raise InputError(f"The setting {name!r} must be text in quotes, not {value!r}.")
    for name in _REQUIRED:
        if name not in settings:
            raise InputError(f"Add the setting {name!r} under [tool.flwr.app.config].")
    for name in ("sites", "timeout"):
        if type(settings[name]) is not int or not 1 <= settings[name] <= MAX_CLIENTS:
            raise InputError(f"The setting {name!r} must be a positive whole number.")
    return settings


def _release(grid: Grid, settings: Mapping[str, Any], plan: Plan) -> ClusterRelease:
    schema, chosen = load_schema(settings["schema"]), split_columns(settings.get("columns"))
    space = FeatureSpace.box(schema.select(chosen) if chosen else schema)
    request = read_request(space, settings["k"], settings.get("public-data"))
    for message in cautions(request, plan.guarantee, settings["sites"]):
        warn(message)
    setup = {"schema": space.schema.to_json(), "neighbors": plan.guarantee.relation.neighbors}
    engine = FlowerEngine(grid, settings["sites"], json.dumps(setup), settings["timeout"])
    return release_federated(plan, request, engine, "flower")


def _plan(settings: Mapping[str, Any]) -> Plan:
    terms = {name.replace("-", "_"): settings[name] for name in _TERMS if name in settings}
    return plan_release(Terms(**terms), method=METHOD, noise="gaussian")


def _hand_over(grid: Grid, config: dict[str, Any]) -> None:
    """Leave the release or the refusal for the command that started this federation."""
    file, entry_id = Path(config.pop("handover")), config.pop("entry")
    outcome: ClusterRelease | Exception
    try:
        # A seed can be too large for Flower's integers, and then comes as text.
        if "insecure-seed" in config:
            config["insecure-seed"] = int(config["insecure-seed"])
        settings = _read_settings(config)
        plan = _plan(settings)
        plan.entry_id = entry_id
        outcome = _release(grid, settings, plan)
    except (InputError, BudgetExceeded) as refusal:
        outcome = refusal
    partial = file.with_suffix(".partial")
    partial.write_bytes(pickle.dumps(outcome))
    partial.rename(file)


@app.main()
def main(grid: Grid, context: Context) -> None:
    if "handover" in context.run_config:
        _hand_over(grid, dict(context.run_config))
        return
    try:
        settings = _read_settings(context.run_config)
        plan, out = _plan(settings), Path(settings["out"])
        with releasing(plan, out, dry_run=False):
            release = _release(grid, settings, plan)
            release.save(out)
            say_clusters(release)
    except (InputError, BudgetExceeded) as refusal:
        # Flower marks the run as failed and logs the traceback, which would bury the message.
        raise refusal.with_traceback(None) from None
