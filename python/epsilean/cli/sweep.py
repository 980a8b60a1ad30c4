"""`epsilean sweep`: clustering cost against budget. Not private."""

from typing import Annotated

from typer import Option

from epsilean.cli import options
from epsilean.cli.kmeans import Iterations
from epsilean.errors import InputError
from epsilean.terminal.printing import Terminal, progress, say, say_table, warn


def _log_grid(text: str, points: int) -> list[float]:
    import numpy as np

    from epsilean.core.guarantee import read_amount

    if text.count(":") != 1:
        raise InputError(f"--rho must be a range such as 0.001:1, not {text!r}.")
    low, high = (float(read_amount(end, "rho")) for end in text.split(":"))
    if low >= high:
        raise InputError(f"--rho must go from a lower to a higher budget, not {text!r}.")
    return [float(f"{rho:.4g}") for rho in np.geomspace(low, high, points)]


def sweep(
    data: options.Data,
    n_clusters: options.Clusters,
    rho: Annotated[str, Option(metavar="LOW:HIGH", help="The range of budgets.")],
    out: options.Out,
    schema: options.OptionalSchema = None,
    radius: Annotated[
        float | None,
        Option(metavar="R", help="Keep the columns' units, and shorten rows to this norm."),
    ] = None,
    columns: options.Columns = None,
    method: Annotated[
        str | None, Option(metavar="split|lloyd", help="Run only this method, not both.")
    ] = None,
    iterations: Iterations = None,
    neighbors: Annotated[str, Option(metavar="add-remove|replace")] = "add-remove",
    points: Annotated[int, Option(min=2, max=1000, help="Budgets on the log grid.")] = 7,
    repeats: Annotated[int, Option(min=1, max=1000, help="Runs at each budget.")] = 9,
) -> None:
    """Plot k-means cost against ρ. NOT private: run it on public or made-up data.

    \b
    Example:
      epsilean sweep public.csv --schema people.toml -k 8 --rho 0.001:1 --out sweep
    """
    import numpy as np

    from epsilean.clustering.features import FeatureSpace, read_box
    from epsilean.clustering.kmeans import KMEANS_METHODS, KMeansJob
    from epsilean.core.guarantee import read_relation
    from epsilean.estimators.kmeans import KMeans
    from epsilean.evaluation.sweep import NOT_PRIVATE, run_sweep, sweep_files
    from epsilean.release.columns import split_columns
    from epsilean.release.saving import check_destination, write_folder
    from epsilean.vault import column_names, nonprivate

    rhos, methods = _log_grid(rho, points), KMEANS_METHODS if method is None else (method,)
    if schema is not None:
        space = read_box(schema, columns)
    elif radius is not None:
        space = FeatureSpace.ball(tuple(split_columns(columns) or column_names(data)), 0, radius)
    else:
        raise InputError("Give --schema, or --radius for a table of numbers.")
    KMeansJob(space, n_clusters, method=methods[0], iterations=iterations)
    check_destination(out)
    rows = nonprivate.features(data, space.schema, read_relation(neighbors, "row"), Terminal())
    if not len(rows):
        raise InputError(f"{data} has no readable row, so there is no cost to plot.")
    if radius is None:
        rows = (rows - space.lattice.center) * space.lattice.steps / space.lattice.limits
    bounds = (-1, 1) if radius is None else None
    model = KMeans(n_clusters, bounds=bounds, radius=radius, n_iter=iterations, neighbors=neighbors)
    with progress("Clustering") as advance:
        result = run_sweep(model, rows, rhos, methods, repeats, advance)
    write_folder(out, sweep_files(result))
    medians = zip(rhos, *(np.median(costs, axis=1) for costs in result.costs.values()), strict=True)
    say_table(["rho", *methods], [[f"{value:.4g}" for value in row] for row in medians])
    say(f"Median costs; non-private k-means has {result.non_private_cost:.4g}. Wrote {out}")
    warn(f"{NOT_PRIVATE}.")
