import csv
from pathlib import Path
from statistics import median

import pytest

from support.commands import run

pytestmark = pytest.mark.usefixtures("folder")
SWEEP = ["sweep", "people.csv", "--schema", "people.toml", "-k", "2", "--out", "out"]


@pytest.mark.slow
def test_cost_falls_along_a_log_grid_and_is_marked_as_not_private():
    result = run(*SWEEP, "--rho", "1e-6:100", "--points", "3", "--repeats", "7", "--columns", "x,y")
    assert "NOT PRIVATE" in result.stderr
    costs = {}
    for row in csv.DictReader(Path("out/sweep.csv").read_text().splitlines()):
        costs.setdefault((row["method"], row["rho"]), []).append(float(row["cost"]))
    [best] = costs.pop(("non-private", ""))
    assert {float(rho) for _, rho in costs} == {1e-6, 0.01, 100}
    assert {len(runs) for runs in costs.values()} == {7}
    # The blobs' variance, in columns scaled from a range of 10 to one of 2.
    assert best == pytest.approx(2 * (0.3 / 5) ** 2, rel=0.2)
    assert median(costs["split", "100.0"]) < 2 * best < median(costs["split", "1e-06"])
    assert Path("out/sweep.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("budgets", ["1", "1:0.1", "0:1", "a:b", "1:inf"])
def test_a_bad_range_is_refused(budgets):
    result = run(*SWEEP, "--rho", budgets)
    assert (result.exit_code, "rho must" in result.stderr) == (2, True)


def test_with_a_radius_rows_keep_their_units_and_need_no_schema():
    command = ["sweep", "people.csv", "-k", "2", "--out", "out", "--rho", "10:100", "--points", "2"]
    assert "Give --schema, or --radius" in run(*command).stderr
    assert run(*command, "--radius", "15", "--columns", "x,y", "--repeats", "1").exit_code == 0
    rows = csv.DictReader(Path("out/sweep.csv").read_text().splitlines())
    costs = {row["method"]: float(row["cost"]) for row in rows}
    assert costs["non-private"] == pytest.approx(2 * 0.3**2, rel=0.2)
    assert costs["split"] < 2 * costs["non-private"]
