"""`epsilean kmeans`: private cluster centres and sizes."""

from typing import Annotated, Any

from typer import Option

from epsilean.cli import options
from epsilean.terminal.clusters import say_clusters
from epsilean.terminal.printing import Terminal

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


@options.with_terms
def kmeans(
    data: options.Data,
    schema: options.Schema,
    n_clusters: options.Clusters,
    out: options.Out,
    columns: options.Columns = None,
    method: Method = "split",
    iterations: Iterations = None,
    no_scale: NoScale = False,
    scheduler: Scheduler = None,
    dry_run: options.DryRun = False,
    **given: Any,
) -> None:
    """Release the centres and sizes of K clusters.

    \b
    Example:
      epsilean kmeans people.csv --schema people.toml -k 8 --epsilon 1 --delta 1e-6 --out clusters
    """
    from epsilean import vault
    from epsilean.clustering.features import read_box
    from epsilean.clustering.kmeans import KMeansJob
    from epsilean.release.job import run_and_save

    terms = vault.Terms(**given)
    space = read_box(schema, columns, terms.id_column, scale=not no_scale)
    job = KMeansJob(space, n_clusters, method=method, iterations=iterations)
    source = vault.OneTable(data, scheduler=scheduler)
    run_and_save(job, source, terms, Terminal(), out=out, dry_run=dry_run, show=say_clusters)
