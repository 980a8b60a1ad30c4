"""`epsilean federated`: private clusters of rows that several clients hold."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from epsilean.cli import options
from epsilean.errors import InputError
from epsilean.terminal.clusters import say_clusters
from epsilean.terminal.printing import say

if TYPE_CHECKING:
    from epsilean.release.federated import EngineName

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
    from epsilean import vault
    from epsilean.flower.local import local_sites
    from epsilean.release.features import read_box
    from epsilean.release.federated import FederatedJob, require_separate
    from epsilean.terminal.releasing import release

    if engine not in ("local", "flower"):
        raise InputError(f"--engine must be 'local' or 'flower', not {engine!r}.")
    files = vault.Clients(clients, strict=True)
    source = local_sites(files) if engine == "flower" else files
    require_separate(clients, public_data)
    job = FederatedJob.checked(
        read_box(schema, columns), n_clusters, public_data, engine=cast("EngineName", engine)
    )
    terms = vault.Terms(
        epsilon=epsilon,
        delta=delta,
        rho=rho,
        neighbors=neighbors,
        unit=unit,
        rows_per_person=rows_per_person,
        ledger=ledger,
        insecure_seed=insecure_seed,
    )
    release(job, files if dry_run else source, terms, out, dry_run=dry_run, show=say_clusters)
    if engine == "flower" and not dry_run:
        say(
            "The server saw the roster and the exact totals. The guarantee holds against "
            "readers of the release, not against the server."
        )
