"""`epsilean federated`: private clusters of rows that several clients hold."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

from epsilean.cli import options
from epsilean.cli.site import require_transport
from epsilean.errors import InputError
from epsilean.terminal.clusters import say_clusters
from epsilean.terminal.printing import Terminal, say

Clients = Annotated[
    list[Path] | None,
    Argument(metavar="[CLIENT...]", help="One file for each client, with a header."),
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
    str | None,
    Option(
        metavar="row|client",
        help="What is protected. Whole clients must be many. [default: the ledger's, else row]",
    ),
]
Engine = Annotated[
    Literal["local", "flower"],
    Option(
        metavar="local|flower",
        help="One process, or a Flower federation on this machine. Without --colluders, the "
        "server adds the noise and sees exact totals.",
    ),
]
Colluders = Annotated[
    int | None,
    Option(
        metavar="C",
        help="Have each client add its share of the noise, in one process, as sites do that trust "
        "neither the server nor C of their number.",
    ),
]
CharterFile = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Be the server of sites that run `epsilean site run`. The charter gives the schema "
        "and the budget.",
    ),
]
Listen = Annotated[
    str | None, Option(metavar="HOST:PORT", help="With --charter: where the sites dial in.")
]
# A charter settles the guarantee, the rows and who adds the noise, but none of these.
_BESIDE_CHARTER = {
    "charter",
    "listen",
    "n_clusters",
    "out",
    "public_data",
    "dry_run",
    "title",
    "about",
}


@options.with_terms
def federated(
    context: Context,
    n_clusters: options.Clusters,
    out: options.Out,
    clients: Clients = None,
    schema: options.OptionalSchema = None,
    columns: options.Columns = None,
    public_data: PublicData = None,
    unit: Unit = None,
    colluders: Colluders = None,
    charter: CharterFile = None,
    listen: Listen = None,
    engine: Engine = "local",
    dry_run: options.DryRun = False,
    **given: Any,
) -> None:
    """Release K clusters of the rows that several clients hold.

    \b
    Example:
      epsilean federated north.csv south.csv --schema people.toml -k 8 \\
        --public-data survey.csv --epsilon 1 --delta 1e-6 --out clusters
      epsilean federated --charter charter.toml --listen 127.0.0.1:9470 -k 8 --out clusters
    """
    from epsilean import vault
    from epsilean.clustering.features import FeatureSpace, read_box
    from epsilean.clustering.federated import FederatedJob, share_among
    from epsilean.flower.local import local_sites
    from epsilean.release.job import run_and_save
    from epsilean.release.wording import PERSON_AT_SITES

    terms = vault.Terms(unit=unit, **given)
    checked = partial(FederatedJob, n_clusters=n_clusters, public_data=public_data)
    release = partial(run_and_save, report=Terminal(), out=out, dry_run=dry_run, show=say_clusters)
    if charter is not None or listen is not None:
        if charter is None or listen is None:
            raise InputError("A server needs both --charter FILE and --listen HOST:PORT.")
        _refuse_what_a_charter_settles(context)
        require_transport()
        from epsilean.clustering.sites import remote_sites
        from epsilean.federation.charter import load_charter

        agreed = load_charter(charter)
        remote = remote_sites(agreed, listen, Terminal())
        job = checked(FeatureSpace.box(agreed.schema), engine="sites", sharing=remote.sharing)
        release(job, remote, replace(terms, **agreed.terms))
        return
    if not clients or schema is None:
        raise InputError(
            "Give a file for each client and --schema FILE, or else --charter and --listen."
        )
    if engine == "flower" and colluders is not None:
        raise InputError(
            "Flower's sites run the code that their server sends, so they must trust it. Drop "
            "--engine flower to use --colluders."
        )
    files = vault.Clients(clients, public_data)
    sites = None if colluders is None else share_among(files, colluders, terms)
    source = local_sites(files) if engine == "flower" else files
    vault.require_separate(clients, public_data)
    space = read_box(schema, columns, terms.id_column)
    job = checked(space, engine=engine, sharing=sites.sharing if sites else None)
    # A dry run starts no site, but the Lean curator must still refuse them.
    release(job, files if dry_run and terms.curator == "python" else sites or source, terms)
    if engine == "flower" and not dry_run:
        if terms.id_column:
            say(PERSON_AT_SITES)
        say(
            "The server saw the roster and the exact totals. The guarantee holds against "
            "readers of the release, not against the server."
        )


def _refuse_what_a_charter_settles(context: Context) -> None:
    for parameter in context.command.params:
        given = context.params.get(str(parameter.name))
        if parameter.name not in _BESIDE_CHARTER and given not in (parameter.default, None, ()):
            name = "a client's file" if parameter.name == "clients" else parameter.opts[0]
            raise InputError(
                f"With --charter, drop {name}. The charter gives the schema and the budget, and "
                "each site keeps its own rows and ledger, and draws its own noise."
            )
