"""`epsilean site`: one site of a federation that does not trust its server."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from epsilean.extras import require_extra
from epsilean.terminal.printing import Terminal, complain, say


def require_transport() -> None:
    require_extra("federation", "cryptography", "grpc")
    # gRPC would log every failed handshake beside our own message. It reads this as it loads.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")


def key(file: Annotated[Path, Argument(metavar="FILE", help="A new file for the key.")]) -> None:
    """Make a private key for a site or the server, and print its public key for the charter.

    \b
    Example:
      epsilean site key north.key
    """
    require_extra("federation", "cryptography")
    from epsilean.federation.keys import create_key, public_text

    public = public_text(create_key(file))
    complain(f"Wrote {file}. Keep it secret, and put this public key in the charter:")
    say(public)


def run(
    data: Annotated[
        list[Path],
        Argument(
            metavar="DATA...",
            help="This site's rows. If the charter protects clients, each file is one client.",
        ),
    ],
    charter: Annotated[
        Path, Option(metavar="FILE", help="The roster, the schema and the budget, in TOML.")
    ],
    key: Annotated[Path, Option(metavar="FILE", help="This site's private key.")],
    ledger: Annotated[Path, Option(metavar="FILE", help="This site's own ledger.")],
    server: Annotated[str, Option(metavar="HOST:PORT", help="Where the server listens.")],
) -> None:
    """Dial the server, and answer its queries with noise and masks, within the charter's budget.

    DATA is this site's rows. If the charter protects clients, each file is one client.

    \b
    Example:
      epsilean site run north.csv --charter charter.toml --key north.key \\
        --ledger north.db --server 127.0.0.1:9470
    """
    require_transport()
    from epsilean.clustering.sites import run_site
    from epsilean.core.ledger import Ledger
    from epsilean.federation.charter import load_charter

    run_site(data, load_charter(charter), key, Ledger(ledger), server, Terminal())


COMMANDS = key, run
