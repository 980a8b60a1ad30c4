"""`epsilean federated`: private clusters of rows that several clients hold."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from epsilean.cli import options
from epsilean.errors import BudgetExceeded, InputError
from epsilean.terminal.clusters import say_clusters, say_repairs
from epsilean.terminal.printing import progress, say, warn

if TYPE_CHECKING:
    from epsilean.vault.reading.repairs import Repairs

Clients = Annotated[
    list[Path], Argument(metavar="CLIENT...", help="One file for each client, with a header.")
]
PublicData = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="The server's rows, which guide the start. They are NOT protected, and can appear "
        "in the release. Without them, the split method runs across the clients.",
    ),
]
Unit = Annotated[
    str, Option(metavar="row|client", help="What is protected. Whole clients must be many.")
]
Engine = Annotated[
    str,
    Option(
        metavar="local|flower",
        help="One process, or a Flower federation on this machine. Either way the server adds "
        "the noise and sees exact totals.",
    ),
]

_MAX_REPORTED = 5


def _say_reading(clients: Sequence[Path], repairs: Sequence["Repairs"]) -> None:
    rows = sum(found.rows for found in repairs)
    say(f"Read {rows:,} rows of {len(clients):,} clients (exact, so not for publishing).")
    repaired = [pair for pair in zip(clients, repairs, strict=True) if pair[1].messages()]
    repaired.sort(key=lambda pair: not pair[1].heavy)
    for file, found in repaired[:_MAX_REPORTED]:
        say_repairs(found, str(file))
    if others := repaired[_MAX_REPORTED:]:
        heavy = sum(found.heavy for _, found in others)
        say(f"{len(others):,} more clients had repairs, {heavy:,} of them heavy.")


def federated(
    clients: Clients,
    schema: options.Schema,
    n_clusters: options.Clusters,
    out: options.Out,
    epsilon: options.Epsilon = None,
    delta: options.Delta = None,
    rho: options.Rho = None,
    columns: options.Columns = None,
    public_data: PublicData = None,
    unit: Unit = "row",
    engine: Engine = "local",
    ledger: options.LedgerFile = None,
    neighbors: options.Neighbors = None,
    rows_per_person: options.RowsPerPerson = 1,
    dry_run: options.DryRun = False,
    insecure_seed: options.InsecureSeed = None,
) -> None:
    """Release K clusters of the rows that several clients hold.

    \b
    Example:
      epsilean federated north.csv south.csv --schema people.toml -k 8 \\
        --public-data survey.csv --epsilon 1 --delta 1e-6 --out clusters
    """
    from epsilean.flower.local import require_local_flower, run_locally
    from epsilean.release import federated as federation
    from epsilean.release.features import FeatureSpace
    from epsilean.tables.schema import load_schema
    from epsilean.terminal.releasing import releasing
    from epsilean.vault.engines.clients import ClientEngine
    from epsilean.vault.plan import Terms, plan_release
    from epsilean.vault.reading.repairs import merge_repairs

    if engine not in ("local", "flower"):
        raise InputError(f"--engine must be 'local' or 'flower', not {engine!r}.")
    if engine == "flower":
        require_local_flower(len(clients))
    federation.require_separate(clients, public_data)
    described, chosen = load_schema(schema), options.split_columns(columns)
    space = FeatureSpace.box(described.select(chosen) if chosen else described)
    request = federation.read_request(space, n_clusters, public_data)
    terms = Terms(
        epsilon=epsilon,
        delta=delta,
        rho=rho,
        neighbors=neighbors,
        unit=unit,
        rows_per_person=rows_per_person,
        ledger=ledger,
        insecure_seed=insecure_seed,
    )
    plan = plan_release(terms, method=federation.METHOD, noise="gaussian")
    for message in federation.cautions(request, plan.guarantee, len(clients)):
        warn(message)
    with releasing(plan, out, dry_run=dry_run):
        # Under either engine the files are checked here first, so that refusals are the same.
        with progress("Reading"):
            points, repairs = federation.load_clients(
                clients, space, plan.guarantee.relation.neighbors
            )
        # A tiny client may well have an unreadable column, so only all together are refused.
        merge_repairs(repairs).require_readable_columns()
        _say_reading(clients, repairs)
        if public_data is not None:
            say(f"The {len(request.server_rows):,} usable rows of {public_data} are not protected.")
        if dry_run:
            if (bar := federation.sizes_error_bar(plan.guarantee)) is not None:
                say(f"Each cluster's size would have a 95% error bar of ± {bar:,}.")
            return
        with progress("Clustering"):
            if engine == "local":
                release = federation.release_federated(plan, request, ClientEngine(points), "local")
            else:
                flags = {"schema": schema, "columns": columns, "public_data": public_data}
                settings = {**vars(terms), **flags, "k": n_clusters, "out": out}
                try:
                    release = run_locally(clients, settings, plan.entry_id)
                except (InputError, BudgetExceeded) as error:
                    # The ServerApp made any charge, so this process's plan was never opened.
                    charged = "The ledger was" if plan.was_charged() else "Nothing was"
                    error.add_note(f"{charged} charged. Nothing was released.")
                    raise
        release.save(out)
        say_clusters(release)
        if engine == "flower":
            say(
                "The server saw the roster and the exact totals. The guarantee holds against "
                "readers of the release, not against the server."
            )
