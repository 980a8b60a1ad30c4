"""`epsilean synth`."""

from typing import Annotated, Any

from typer import Option

from epsilean.cli import options
from epsilean.terminal.printing import Terminal

Queries = Annotated[
    str | None,
    Option(
        "--queries",
        metavar="Q",
        help="What the table should preserve: marginals:W (all tables of W columns), "
        "thresholds (one column's quantiles), points (a histogram), or a query file. "
        "By default all the relations that the budget allows.",
    ),
]
Method = Annotated[
    str | None,
    Option(
        "--method",
        metavar="adaptive|marginals|net",
        help="Choose what to measure as it goes, measure every queried marginal, or draw from the "
        "Net mechanism. [default: adaptive]",
    ),
]
Rows = Annotated[
    int | None,
    Option("--rows", metavar="M", help="Rows to release. By default about as many as in DATA."),
]


@options.with_terms
def synth(
    data: options.Data,
    schema: options.Schema,
    out: options.Out,
    queries: Queries = None,
    columns: options.Columns = None,
    method: Method = None,
    rows: Rows = None,
    dry_run: options.DryRun = False,
    **given: Any,
) -> None:
    """Release a private synthetic table.

    \b
    Example:
      epsilean synth people.csv --schema people.toml --epsilon 1 --delta 1e-6 --out release
    """
    from epsilean import vault
    from epsilean.release.columns import split_columns
    from epsilean.release.job import run_and_save
    from epsilean.synthesis.job import SynthesisJob

    terms = vault.Terms(**given)
    job = SynthesisJob(
        schema=schema,
        columns=split_columns(columns),
        queries=queries,
        method=method,
        rows=rows,
        person=terms.id_column,
    )
    run_and_save(job, vault.OneTable(data), terms, Terminal(), out=out, dry_run=dry_run)
