"""`verify` on a receipt that sites signed."""

import json
import shutil
from pathlib import Path

import pytest

from epsilean import Ledger, VerificationError, verify
from epsilean.verification.receipts import read_receipt
from epsilean.verification.signatures import federation_faults

from support.commands import run
from support.receipts import each, edit, put, times

# A real run of three sites, stored so that the chain of labels cannot change unnoticed.
STORED = Path(__file__).parents[1] / "fixtures" / "v2" / "sites"
SIGNED = ("federation", "signed")
ALTERED = "not every site signed"


@pytest.fixture
def receipt(_own_folder):
    return Path(shutil.copytree(STORED, "release"), "receipt.json")


def faults(path):
    return "; ".join(federation_faults(read_receipt(path).fields))


def without_last(items):
    return items[:-1]


def backwards(items):
    return dict(reversed(items.items())) if isinstance(items, dict) else items[::-1]


TAMPERINGS = {
    "more noise": (put("queries", 0, "sigma_squared", to=times(2)), ALTERED),
    "a smaller bound": (put("queries", 0, "bound", to="1"), ALTERED),
    "queries reordered": (put("queries", to=backwards), ALTERED),
    "a query deleted": (put("queries", to=without_last), "added or deleted"),
    "the last round deleted": (
        each(put("queries", to=without_last), put(*SIGNED, "rounds", to=without_last)),
        ALTERED,
    ),
    "other centres": (put(*SIGNED, "rounds", 1, "sha256", to="0" * 64), ALTERED),
    "more colluders": (
        each(put("federation", "colluders", to=2), put("federation", "honest", to=1)),
        ALTERED,
    ),
    "more sites": (put("federation", "sites", to=4), "each of its sites once"),
    "a smaller budget": (put("guarantee", "rho", to=times("1/2")), ALTERED),
    "a larger group": (put("guarantee", "rows_per_person", to=2), ALTERED),
    "columns swapped": (put("schema", "columns", to=backwards), ALTERED),
    "another site's key": (put(*SIGNED, "roster", 0, to="1" * 64), ALTERED),
    "another run's key": (put(*SIGNED, "session_keys", 0, to="1" * 64), ALTERED),
    "a signature missing": (put(*SIGNED, "signatures", to=without_last), ALTERED),
    "one signature thrice": (put(*SIGNED, "signatures", to=lambda old: old[:1] * 3), ALTERED),
    "no signatures": (put(*SIGNED, to=None), "none of their signatures"),
    "by position": (put("queries", 0, "by_position", to=True), "by position"),
    "another method": (put("method", to="split"), "never share the noise"),
}


@pytest.mark.parametrize("name", TAMPERINGS)
def test_no_term_and_no_query_can_change_under_the_signatures(receipt, name):
    change, cause = TAMPERINGS[name]
    assert not faults(edit(receipt, lambda document: None))
    assert cause in faults(edit(receipt, change))


@pytest.mark.slow
@pytest.mark.theorem("federatedReceipt_sound")
def test_the_kernel_proves_the_guarantee_against_the_server(receipt, lean):
    assert "receipt.IsSoundForSites R" in verify(receipt).read_text()
    assert json.loads(receipt.read_text())["federation"]["colluders"] == 1
    # The kernel would accept this, since the prices are the same.
    with pytest.raises(VerificationError, match=ALTERED):
        verify(edit(receipt, TAMPERINGS["queries reordered"][0]))


def test_a_ledger_that_took_no_part_did_not_pay(receipt):
    Ledger.create("other.db", rho=1)
    result = run("verify", receipt, "--ledger", "other.db")
    assert result.exit_code == 1
    assert "no entry for it" in result.output
