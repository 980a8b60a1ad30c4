"""`epsilean tabulate`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from epsilean.cli import options
from epsilean.terminal.printing import Terminal, say, say_table

if TYPE_CHECKING:
    from epsilean.tabulation.job import TabulatedRelease

_GROUPS_SHOWN = 12

Estimates = Annotated[
    list[str],
    Option(
        "--estimate",
        metavar="E",
        help="count, persons, sum:X, mean:X, median:X or quantile:X:0.9, for a column X. "
        "Repeat it for several, which share the budget.",
    ),
]
By = Annotated[
    str | None,
    Option("--by", metavar="A,B", help="The columns whose categories or bins make the groups."),
]
Weight = Annotated[
    str | None, Option("--weight", metavar="COLUMN", help="The column of a survey's weights.")
]


@options.with_terms
def tabulate(
    data: options.Data,
    schema: options.Schema,
    out: options.Out,
    estimates: Estimates,
    by: By = None,
    weight: Weight = None,
    dry_run: options.DryRun = False,
    **given: Any,
) -> None:
    """Release counts, means and medians by group, with margins of error.

    \b
    Example:
      epsilean tabulate people.csv --schema people.toml --epsilon 1 --delta 1e-6 \\
        --by area,sex --estimate count --estimate median:income --out figures
    """
    from epsilean import vault
    from epsilean.release.columns import split_columns
    from epsilean.release.job import run_and_save
    from epsilean.tabulation.job import TabulationJob
    from epsilean.tabulation.request import read_request

    terms = vault.Terms(**given)
    request = read_request(schema, split_columns(by), estimates, weight, terms.id_column)
    job, source = TabulationJob(request), vault.OneTable(data)
    run_and_save(job, source, terms, Terminal(), out=out, dry_run=dry_run, show=_show)


def _show(made: "TabulatedRelease") -> None:
    from epsilean.tabulation.page import figure_text, labels_of

    figures, groups = made.figures, made.figures.groups.shape[1]
    rows = [
        [*labels_of(figures, group), asked.text, *figure_text(own, group)]
        for group in range(min(groups, max(_GROUPS_SHOWN // len(figures.figures), 1)))
        for asked, own in zip(figures.request.asked, figures.figures, strict=True)
    ]
    say_table([*(c.name for c in figures.request.by), "estimate", "value", "95% margin"], rows)
    if more := groups * len(figures.figures) - len(rows):
        say(f"... and {more:,} more.")
