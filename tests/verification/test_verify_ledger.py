import shutil
import sqlite3
from contextlib import closing

import pytest

from epsilean import Ledger, VerificationError
from epsilean.verification.receipts import read_receipt
from epsilean.verification.reconciliation import Reconciliation, total_fault

from support.commands import run
from support.receipts import edit, put, release


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A replace-one ledger, a release at its own rho, and an add-remove one at four times it."""
    folder = tmp_path_factory.mktemp("ledger")
    ledger = Ledger.create(folder / "budget.db", rho=10, neighbors="replace")
    release(folder / "net", "net", epsilon=1, ledger=ledger)
    shutil.copy(folder / "budget.db", folder / "older.db")
    release(folder / "table", "marginals", rho=1, neighbors="add-remove", ledger=ledger)
    return folder


@pytest.fixture
def folder(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "copy")


def unmatched(folder, *names, ledger="budget.db"):
    books = Reconciliation(Ledger(folder / ledger))
    for name in names:
        books.match(read_receipt(folder / name))
    return books.unmatched()


def test_receipts_that_the_ledger_paid_for_leave_no_entry_over(folder):
    assert unmatched(folder, "table", "net") == {}


@pytest.mark.usefixtures("lean")
def test_an_entry_without_a_receipt_is_reported(folder):
    result = run("verify", folder / "net", "--ledger", folder / "budget.db")
    assert result.exit_code == 0
    assert "All its releases together: rho = 10" in result.stdout
    assert "No receipt was given for the ledger's entry 2 (marginals" in result.stderr
    assert "entry 1" not in result.stderr


def test_a_ledger_restored_from_before_a_release_exits_1(folder):
    result = run("verify", folder / "table", "--ledger", folder / "older.db")
    assert result.exit_code == 1
    assert "the ledger has no entry for it" in result.stderr
    assert "Verified" not in result.stdout


@pytest.mark.slow
@pytest.mark.usefixtures("lean")
@pytest.mark.theorem("isZCDP_isApproxDP_tight")
@pytest.mark.parametrize(
    ("setting", "status"),
    [("epsilon = '4'", 0), ("epsilon = '3.999'", 1), ("delta = '0'", 1), ("delta = NULL", 1)],
)
def test_a_ledgers_total_is_printed_only_if_its_rho_implies_it(tmp_path, setting, status):
    ledger = Ledger.create(tmp_path / "budget.db", epsilon=4, delta="1e-6")
    path = release(tmp_path / "out", "marginals", rho="0.1", ledger=ledger)
    with closing(sqlite3.connect(tmp_path / "budget.db")) as database, database:
        database.execute(f"UPDATE budget SET {setting}")
    result = run("verify", path, "--ledger", tmp_path / "budget.db")
    assert result.exit_code == status
    assert ("All its releases together" in result.stdout) == (status == 0)
    assert ("its rho does not imply them" in result.stderr) == (status == 1)


@pytest.mark.parametrize(
    ("budget", "first_entry"),
    [
        ("rho = '1', remaining = '0'", "charge = '-3'"),
        ("rho = '1', remaining = '0'", "rho = '-3', charge = '-3'"),
        ("rho = '4', remaining = '0'", "charge = '0'"),
        ("neighbors = 'add-remove'", "rho = rho"),
    ],
)
def test_a_total_must_cover_the_entries_that_have_no_receipt(folder, budget, first_entry):
    assert total_fault(Ledger(folder / "budget.db")) is None
    with closing(sqlite3.connect(folder / "budget.db")) as database, database:
        database.execute(f"UPDATE budget SET {budget}")
        database.execute(f"UPDATE releases SET {first_entry} WHERE number = 1")
    assert list(unmatched(folder, "table")) == [1]
    assert "its entry 1 was not charged" in total_fault(Ledger(folder / "budget.db"))


def test_every_receipt_that_was_not_paid_for_is_named(folder):
    for name in ("net", "table"):
        edit(folder / name / "receipt.json", put("ledger", to=None))
        (folder / name / "receipt.certificate.lean").write_text("stale")
    result = run("verify", folder / "net", folder / "table", "--ledger", folder / "budget.db")
    assert (result.exit_code, result.stderr.count("released without a ledger")) == (1, 2)
    assert not list(folder.glob("*/*.lean"))


def test_a_missing_ledger_exits_2(folder):
    assert run("verify", folder / "net", "--ledger", folder / "none.db").exit_code == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (put("ledger", to=None), "released without a ledger"),
        (put("ledger", "id", to="0" * 32), "another ledger"),
        (put("ledger", "entry", to="0" * 32), "no entry for it"),
        (put("ledger", "charge", to="1"), "its charge is 1, but the ledger's entry has 4"),
        (put("method", to="net"), "its method is net"),
        (put("guarantee", "rho", to="1/2"), "its rho is 1/2"),
        (put("guarantee", "neighbors", to="replace"), "its neighbors is replace"),
        (put("guarantee", "unit", to="client"), "its unit is client"),
        (put("guarantee", "rows_per_person", to=2), "its rows_per_person is 2"),
    ],
)
def test_a_receipt_that_differs_from_its_entry_is_refused(folder, change, cause):
    edit(folder / "table" / "receipt.json", change)
    with pytest.raises(VerificationError, match=cause):
        unmatched(folder, "net", "table")


@pytest.mark.theorem("addRemove_to_replace")
def test_too_small_a_charge_is_refused_though_receipt_and_ledger_agree(folder):
    with closing(sqlite3.connect(folder / "budget.db")) as database, database:
        database.execute("UPDATE releases SET charge = '1' WHERE number = 2")
        database.execute("UPDATE budget SET remaining = '71/8'")
    edit(folder / "table" / "receipt.json", put("ledger", "charge", to="1"))
    with pytest.raises(VerificationError, match="costs rho = 4, but the ledger charged only 1"):
        unmatched(folder, "table")


def test_an_entry_serves_copies_of_one_release_but_not_two_releases(folder):
    copy = shutil.copytree(folder / "net", folder / "again") / "receipt.json"
    edit(copy, put("outputs", "marginals.png", to="0" * 64))
    assert list(unmatched(folder, "net", "again", "net")) == [2]
    edit(copy, put("outputs", "synthetic.csv", to="0" * 64))
    with pytest.raises(VerificationError, match="also serves another release"):
        unmatched(folder, "net", "again")
