"""`epsilean federated`. What it shares with the other releasing commands is in `tests/cli`."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from epsilean import FederatedKMeans, Ledger

from support.commands import run


def federated(*arguments):
    return run("federated", *arguments, "--schema", "schema.toml", "-k", 2, "--out", "out")


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.mark.filterwarnings("ignore:There are too few clients")
@pytest.mark.parametrize("unit", ["row", "client"])
@pytest.mark.parametrize("public", [None, "public.csv"])
def test_the_command_writes_what_the_estimator_saves(sites, unit, public):
    flags = ["--unit", unit, *(["--public-data", public] if public else [])]
    result = federated(*sites, *flags, "--epsilon", 2, "--delta", "1e-6", "--insecure-seed", 7)
    assert result.exit_code == 0
    assert "Read 606 rows of 3 clients" in result.stdout
    assert ("public rows are not protected" in result.stdout) == bool(public)
    assert ("too few clients" in result.stderr) == (unit == "client")
    model = FederatedKMeans(2, schema="schema.toml", epsilon=2, delta=1e-6, unit=unit)
    model.set_params(insecure_seed=7).fit(sites, public).save("python")
    assert contents("out") == contents("python")


def test_a_ledger_of_clients_is_charged_only_for_clients(sites):
    ledger = Ledger.create("budget.db", rho=1, unit="client")
    assert (
        federated(*sites, "--rho", "0.25", "--ledger", "budget.db", "--unit", "row").exit_code == 2
    )
    result = federated(*sites, "--rho", "0.25", "--ledger", "budget.db")
    assert "adding or removing one client" in result.stdout
    assert ledger.remaining == Fraction(3, 4)
    assert json.loads(Path("out/receipt.json").read_text())["ledger"]["charge"] == "1/4"


def test_an_empty_client_and_one_odd_cell_are_released_and_an_unreadable_client_is_not(sites):
    Path("empty.csv").write_text("x;y;z\n")
    Path("odd.csv").write_text("x;y;z\nlost;1;1\n")
    result = federated(*sites, "empty.csv", "odd.csv", "--rho", 1)
    assert result.exit_code == 0
    assert "Repairs of odd.csv" in result.stdout
    Path("odd.csv").write_text("x;y;z\n" + "lost;1;1\n" * 20)
    Path("out").rename("first")
    result = federated(*sites, "odd.csv", "--rho", 1)
    assert (result.exit_code, "odd.csv" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["./north.csv"], "given twice"),
        (["--public-data", "north.csv"], "also one of the clients"),
        (["--public-data", "absent.csv"], "The public data: "),
        (["narrow.csv"], 'no column "z" in narrow.csv'),
        (["narrow.csv", "--engine", "flower"], 'no column "z" in narrow.csv'),
        (["--engine", "dask"], "not one of 'local', 'flower'"),
        (["--engine", "flower", *(f"{number}.csv" for number in range(30))], "at most 32"),
    ],
)
def test_a_mistake_is_named_and_costs_nothing(sites, arguments, cause):
    Path("narrow.csv").write_text("x;y\n1;2\n")
    ledger = Ledger.create("budget.db", rho=1)
    result = federated(*sites, *arguments, "--rho", 1, "--ledger", "budget.db")
    assert result.exit_code == 2
    assert cause in result.stderr
    assert ledger.remaining == 1
    assert not Path("out").exists()


def test_the_help_says_that_public_rows_are_not_protected():
    assert "NOT protected" in " ".join(run("federated", "--help").stdout.split())
