"""`epsilean synth`."""

from typing import Annotated

from typer import Option

from epsilean.cli import options
from epsilean.terminal.printing import progress, say, warn

Queries = Annotated[
    str,
    Option(
        "--queries",
        metavar="Q",
        help="What the table should preserve: marginals:W (all tables of W columns), "
        "thresholds (one column's quantiles), points (a histogram), or a query file.",
    ),
]
Method = Annotated[
    str | None,
    Option(
        "--method",
        metavar="net|marginals",
        help="Draw from the Net mechanism, or fit noisy marginals. "
        "By default marginals for marginal queries, and net for the rest.",
    ),
]
Rows = Annotated[
    int | None,
    Option("--rows", metavar="M", help="Rows to release. By default about as many as in DATA."),
]


def synth(
    data: options.Data,
    schema: options.Schema,
    queries: Queries,
    out: options.Out,
    epsilon: options.Epsilon = None,
    delta: options.Delta = None,
    rho: options.Rho = None,
    columns: options.Columns = None,
    method: Method = None,
    rows: Rows = None,
    ledger: options.LedgerFile = None,
    neighbors: options.Neighbors = None,
    rows_per_person: options.RowsPerPerson = 1,
    dry_run: options.DryRun = False,
    insecure_seed: options.InsecureSeed = None,
) -> None:
    """Release a private synthetic table.

    \b
    Example:
      epsilean synth people.csv --schema people.toml --columns sex,race,income \\
        --queries marginals:2 --epsilon 1 --delta 1e-6 --out release
    """
    from epsilean.synthesis.job import HEAVY_REPAIRS, Job
    from epsilean.terminal.releasing import releasing
    from epsilean.vault.plan import Terms

    terms = Terms(
        epsilon=epsilon,
        delta=delta,
        rho=rho,
        neighbors=neighbors,
        rows_per_person=rows_per_person,
        ledger=ledger,
        insecure_seed=insecure_seed,
    )
    chosen = options.split_columns(columns)
    job = Job(terms, schema=schema, columns=chosen, queries=queries, method=method, rows=rows)
    with releasing(job.plan, out, dry_run=dry_run):
        with progress("Reading") as report:
            reading = job.read(data, strict=True, progress=lambda done: report(done, None))
        read = f"Read {reading.repairs.rows:,} rows of the data"
        if job.plan.guarantee.relation.neighbors == "replace":
            say(f"{read}. Replace-one makes this number public.")
            if reading.repairs.messages():
                say("Repairs (exact, so not for publishing):")
        else:
            say(f"{read} (exact, so not for publishing).")
        for line in reading.repairs.messages():
            say(f"  {line}")
        if reading.repairs.heavy:
            warn(HEAVY_REPAIRS)
        for note in reading.forecast.notes:
            say(note)
        for warning in reading.forecast.warnings:
            warn(warning)
        if not dry_run:
            with progress("Synthesizing"):
                job.release(reading).save(out)
