"""`epsilean compare`: a synthetic table beside the real one. Not private."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from epsilean.cli import options
from epsilean.errors import InputError
from epsilean.terminal.printing import Terminal, say, warn


def compare(
    data: options.Data,
    synthetic: Annotated[
        Path, Argument(metavar="SYNTHETIC", help="A synthetic table, or its release's folder.")
    ],
    schema: options.Schema,
    out: options.Out,
    columns: options.Columns = None,
) -> None:
    """Set a synthetic table beside the real one. The result is NOT private.

    It compares each column, every pair, means, medians and regressions, and counts broken rules.
    Nothing is charged. Columns of the schema that SYNTHETIC lacks are left out.

    \b
    Example:
      epsilean compare people.csv table/synthetic.csv --schema people.toml --out check
    """
    from epsilean.evaluation.comparison import NOT_PRIVATE, PAGE_NAME, Comparison, comparison_files
    from epsilean.release.columns import choose_columns, split_columns
    from epsilean.release.saving import RECEIPT_NAME, check_destination, write_folder
    from epsilean.synthesis.result import TABLE_NAME
    from epsilean.tables.entries import FileOptions
    from epsilean.vault import nonprivate

    check_destination(out)
    folders = Path(os.path.realpath(out)).parents
    if any((at / RECEIPT_NAME).exists() and (at / TABLE_NAME).exists() for at in folders):
        raise InputError(
            "The comparison is not private, so it must stay out of a release's folder, which is "
            "for publishing. Choose another --out."
        )
    if (synthetic / TABLE_NAME).is_file():
        synthetic /= TABLE_NAME
    chosen = choose_columns(schema, split_columns(columns))
    if columns is None:
        present = nonprivate.names_among(synthetic, chosen)
        if absent := [name for name in chosen.names if name not in present]:
            say(f"Left out, since the synthetic table lacks them: {', '.join(absent)}.")
        chosen = chosen.select(present)
    # The [file] table describes the real data. A synthetic table is always plain CSV.
    written = replace(chosen, file=FileOptions(multiline=True))
    comparison = Comparison(
        chosen,
        nonprivate.values(data, chosen, Terminal()),
        nonprivate.values(synthetic, written, Terminal()),
    )
    write_folder(out, comparison_files(comparison))
    for line in comparison.summary():
        say(line)
    say(f"Wrote {out / PAGE_NAME}, and its figures as CSV.")
    warn(NOT_PRIVATE)
