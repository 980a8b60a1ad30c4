"""`epsilean kmeans`: private cluster centres and sizes."""

from contextlib import ExitStack
from typing import Annotated

from typer import Option

from epsilean.cli import options
from epsilean.terminal.clusters import say_clusters, say_repairs
from epsilean.terminal.printing import progress, say, warn

Method = Annotated[
    str, Option(metavar="split|lloyd", help="Noisy Lloyd is the baseline; split is more accurate.")
]
Iterations = Annotated[
    int | None,
    Option(metavar="T", help="Lloyd steps. [default: 5 for lloyd; split goes by the budget]"),
]
NoScale = Annotated[
    bool, Option("--no-scale", help="Keep each column's own units. Do not rescale by its bounds.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Add up the rows on the Dask cluster there.")
]


def kmeans(
    data: options.Data,
    schema: options.Schema,
    n_clusters: options.Clusters,
    out: options.Out,
    epsilon: options.Epsilon = None,
    delta: options.Delta = None,
    rho: options.Rho = None,
    columns: options.Columns = None,
    method: Method = "split",
    iterations: Iterations = None,
    no_scale: NoScale = False,
    ledger: options.LedgerFile = None,
    neighbors: options.Neighbors = None,
    rows_per_person: options.RowsPerPerson = 1,
    scheduler: Scheduler = None,
    dry_run: options.DryRun = False,
    insecure_seed: options.InsecureSeed = None,
) -> None:
    """Release the centres and sizes of K clusters.

    \b
    Example:
      epsilean kmeans people.csv --schema people.toml -k 8 --epsilon 1 --delta 1e-6 --out clusters
    """
    from epsilean.release.features import FeatureSpace
    from epsilean.release.kmeans import read_request, release_kmeans, sizes_error_bar
    from epsilean.tables.schema import load_schema
    from epsilean.terminal.releasing import releasing
    from epsilean.vault.loading import load_rows
    from epsilean.vault.plan import Terms, plan_release

    described, chosen = load_schema(schema), options.split_columns(columns)
    space = FeatureSpace.box(described.select(chosen) if chosen else described, scale=not no_scale)
    request = read_request(
        space, n_clusters, method=method, iterations=iterations, scale=not no_scale
    )
    terms = Terms(
        epsilon=epsilon,
        delta=delta,
        rho=rho,
        neighbors=neighbors,
        rows_per_person=rows_per_person,
        ledger=ledger,
        insecure_seed=insecure_seed,
    )
    plan = plan_release(terms, method=method, noise="gaussian")
    for message in space.warnings():
        warn(message)
    with releasing(plan, out, dry_run=dry_run), ExitStack() as stack:
        with progress("Reading") as advance:
            reading = load_rows(
                data,
                space,
                plan.guarantee.relation.neighbors,
                strict=True,
                scheduler=scheduler,
                progress=advance,
            )
            rows = stack.enter_context(reading)
        if rows.repairs is not None:
            say_repairs(rows.repairs)
        if dry_run:
            bar = sizes_error_bar(plan, request)
            say(f"Each cluster's size would have a 95% error bar of ± {bar:,}.")
            return
        with progress("Clustering") as advance:
            release = release_kmeans(plan, request, rows.engine, advance)
        release.save(out)
        say_clusters(release)
