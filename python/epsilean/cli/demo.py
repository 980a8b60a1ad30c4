"""`epsilean demo`: four real releases from the Adult census data, under one budget."""

from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

from epsilean.cli import ledger, options
from epsilean.cli.kmeans import kmeans
from epsilean.cli.lean import prepare_lean
from epsilean.cli.synth import synth
from epsilean.cli.tabulate import tabulate
from epsilean.terminal.printing import say

_DATA = Path(__file__).parents[1] / "data"
_NUMERIC_COLUMNS = "age,education_num,capital_gain,capital_loss,hours_per_week"


def demo(
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="A new or empty folder. By default epsilean-demo-1, -2, and so on."
        ),
    ] = None,
    curator: options.Curator = "python",
) -> None:
    """Release clusters, two synthetic tables and figures from the bundled Adult census data.

    \b
    Example:
      epsilean demo --out demo
    """
    from epsilean.release.saving import check_destination, write_folder

    if out is None:
        folders = (Path(f"epsilean-demo-{number}") for number in count(1))
        out = next(folder for folder in folders if not folder.exists())
    check_destination(out)
    if curator == "lean":
        prepare_lean("Proofs.Run.Main")
    write_folder(out / "input", {file.name: file.read_bytes() for file in _DATA.iterdir()})
    data, schema = out / "input" / "adult.csv.gz", out / "input" / "adult.toml"
    budget = out / "budget.db"

    # The Net mechanism makes the number of rows public, so the whole ledger is replace-one.
    say("1. One budget for the data set")
    ledger.create(budget, epsilon="4", delta="1e-6", neighbors="replace")
    pure = {"ledger": budget, "curator": curator}
    shared = {**pure, "delta": "1e-6"}

    say("\n2. Eight clusters")
    kmeans(data, schema, 8, out / "clusters", columns=_NUMERIC_COLUMNS, epsilon="2", **shared)

    say("\n3. A synthetic table of every column")
    synth(data, schema, out / "whole", epsilon="2", **shared)

    say("\n4. A small synthetic table, by the Net mechanism")
    net = {"method": "net", "queries": "marginals:2", "columns": "sex,income", "rows": 500}
    synth(data, schema, out / "table", **net, epsilon="1", **pure)

    say("\n5. Figures that can be quoted, with their margins")
    estimates = ["count", "mean:hours_per_week", "median:age"]
    tabulate(data, schema, out / "figures", estimates, by="sex,income", epsilon="0.5", **shared)

    releases = ("clusters", "whole", "table", "figures")
    receipts = " ".join(str(out / name / "receipt.json") for name in releases)
    say(f"\nHave Lean's kernel check the receipts:\n  epsilean verify {receipts} --ledger {budget}")
