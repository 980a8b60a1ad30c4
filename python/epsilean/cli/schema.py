"""`epsilean schema`: draft a schema from a header."""

from pathlib import Path
from typing import Annotated

import typer


def schema(
    data: Annotated[
        Path, typer.Argument(help="A CSV, TSV, gzip, Parquet or xlsx file, or a Parquet folder.")
    ],
) -> None:
    """Draft a schema from the header, for you to fill in.

    \b
    Example:
      epsilean schema people.csv > people.toml
    """
    from epsilean.tables.drafting import draft_schema
    from epsilean.vault import guess_names

    # As bytes, because TOML is UTF-8 whatever the terminal's encoding.
    typer.echo(draft_schema(guess_names(data)).encode(), nl=False)
