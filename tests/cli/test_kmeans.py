"""`epsilean kmeans`. `test_releasing.py` has what it shares with the other commands."""

import json
from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from epsilean import KMeans, vault
from epsilean.clustering.features import read_box
from epsilean.clustering.kmeans import KMeansJob
from epsilean.release.job import Warnings, run_and_save

from support.commands import run

pytestmark = pytest.mark.usefixtures("folder")


def kmeans(*options):
    terms = ["--schema", "people.toml", "-k", 2, "--rho", 1, "--out", "out"]
    return run("kmeans", "people.csv", *terms, *options)


def test_the_command_and_the_estimator_make_the_same_release(folder):
    assert kmeans("--insecure-seed", 1).exit_code == 0
    centers = pd.read_csv("out/centers.csv").sort_values("x")
    assert list(centers.columns) == ["x", "y", "sex=Female", "sex=Male"]
    assert np.abs(centers.to_numpy() - [[2, 2, 1, 0], [8, 8, 0, 1]]).max() < 0.1
    model = KMeans(2, schema="people.toml", rho=1, insecure_seed=1)
    model.fit(pd.read_csv("people.csv")).save("saved")
    for name in ("centers.csv", "sizes.csv", "clusters.png", "receipt.json"):
        assert (folder / "out" / name).read_bytes() == (folder / "saved" / name).read_bytes()


@pytest.mark.theorem("discreteGaussian_tail")
@pytest.mark.parametrize(
    "options", [[], ["--method", "lloyd", "--neighbors", "replace", "--rows-per-person", 2]]
)
def test_a_dry_run_foretells_the_error_bar_of_the_noise_drawn(folder, options):
    foretold, made = kmeans(*options, "--dry-run").stdout, kmeans(*options).stdout
    (bar,) = set(pd.read_csv("out/sizes.csv").error_95)
    queries = json.loads((folder / "out/receipt.json").read_text())["queries"]
    last = [query for query in queries if query["kind"] == "cluster_counts"][-1]
    assert bar == np.ceil(np.sqrt(2 * float(Fraction(last["sigma_squared"])) * np.log(40)))
    assert f"± {bar}." in foretold
    assert f"± {bar} " in made


def test_repairs_reach_the_terminal_and_no_file(folder):
    rows = (folder / "people.csv").read_text()
    (folder / "people.csv").write_text(rows + ",1,Male\n" * 9)
    kmeans("--insecure-seed", 1, "--out", "clean")
    (folder / "people.csv").write_text(rows + "secret,1,Male\n" * 9)
    result = kmeans("--insecure-seed", 1)
    assert 'Column "x": 9 cells are missing' in result.stdout
    for path in (folder / "clean").iterdir():
        assert (folder / "out" / path.name).read_bytes() == path.read_bytes()


def test_an_empty_table_gives_clusters_that_are_flagged(folder):
    (folder / "people.csv").write_text("x,y,sex\n")
    result = kmeans("--insecure-seed", 1, "--columns", "y,x", "--no-scale")
    assert "2 of the 2 clusters may be empty" in result.stdout
    assert pd.read_csv("out/centers.csv").shape == (2, 2)


def test_a_column_in_which_nothing_can_be_read_is_refused(folder):
    (folder / "people.csv").write_text("x,y,sex\n1,2,F\n3,4,M\n")
    result = kmeans()
    assert result.exit_code == 2
    assert "Nothing in column" in result.stderr
    assert not (folder / "out").exists()


def test_progress_runs_through_the_rows_and_then_the_budget():
    pd.read_csv("people.csv").to_parquet("people.parquet")
    read, spent = [], []

    class Watching(Warnings):
        def progress(self, description):
            reading = description == "Reading"
            return nullcontext(lambda *p: read.append(p) if reading else spent.append(p[0]))

    job = KMeansJob(read_box("people.toml", None), 2)
    run_and_save(job, vault.OneTable("people.parquet"), vault.Terms(rho=1), Watching(), out=None)
    assert read == [(600, 600)]
    assert spent == sorted(spent)
    assert spent[0] < 0.1 < 0.999 < spent[-1]
