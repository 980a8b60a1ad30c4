import json
import os
import re
import shutil
from fractions import Fraction
from hashlib import sha256

import pytest

from epsilean import VerificationError, verify
from epsilean.lean import project, toolchain
from epsilean.verification import certificate
from epsilean.verification.receipts import MAX_QUERIES, read_receipt

from support.commands import run
from support.receipts import each, edit, put, release, times

pytestmark = [pytest.mark.usefixtures("lean"), pytest.mark.theorem("receipt_sound")]

SLIGHTLY_LESS = times(1 - Fraction(1, 10**30))
TERMS = {
    "lloyd": {"rho": "0.1", "n_iter": 2},
    "split": {"epsilon": 1, "delta": "1e-6"},
    "net": {"epsilon": 1},
    "marginals": {"epsilon": 1, "rows_per_person": 3},
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    for method, terms in TERMS.items():
        release(folder / method, method, **terms)
    return folder


@pytest.fixture
def receipt_of(originals, tmp_path):
    return lambda method: shutil.copytree(originals / method, tmp_path / method) / "receipt.json"


@pytest.mark.parametrize(
    ("method", "terms"),
    [
        ("lloyd", {"rho": "1e12", "delta": "0.5", "n_iter": 100, "neighbors": "replace"}),
        ("split", {"epsilon": "1e-6", "delta": "1e-30", "rows_per_person": 10**6}),
        ("federated", {"rho": 1}),
        ("federated", {"rho": 1, "unit": "client", "neighbors": "replace"}),
        ("net", {"rho": "1e-12", "rows_per_person": 7}),
        ("marginals", {"epsilon": "1e9"}),
    ],
)
def test_real_receipts_verify_at_extreme_budgets(tmp_path, method, terms):
    assert verify(release(tmp_path / "out", method, **terms)).is_file()


def test_the_certificate_states_the_receipt_and_needs_only_lean(receipt_of):
    path = receipt_of("net")
    result = run("verify", path.parent)
    assert result.exit_code == 0
    assert "epsilon = 1, pure DP; rho = 0.125" in result.stdout
    assert "cannot show that the noise was really drawn" in result.stdout
    saved = path.with_name("receipt.certificate.lean")
    assert str(saved) in result.stdout
    assert sha256(path.read_bytes()).hexdigest() in saved.read_text()
    assert (
        "⟨.netSelection, 10, .exponential (mkRat 1 1), mkRat 1 20, mkRat 1 1⟩" in saved.read_text()
    )
    recheck = project.run("lake", "env", "lean", saved, root=certificate.built_project())
    assert recheck.returncode == 0
    assert "depends on axioms: [propext, Classical.choice, Quot.sound]" in recheck.stdout


def add_query_on_credit(document):
    document["queries"].append(document["queries"][0])
    document["unspent"] = str(
        Fraction(document["unspent"]) - Fraction(document["queries"][0]["cost"])
    )


def make_laplace(document):
    query = document["queries"][0]
    query["scale"] = times(10**9)(query.pop("sigma_squared"))


# Faults that do not hide each other share a case, because each case runs Lean twice.
TAMPERINGS = {
    "lower epsilon and a seed": (
        "split",
        each(put("guarantee", "epsilon", to="99999/100000"), put("private", to=False)),
        ["epsilon or delta is too low", "the run was seeded"],
    ),
    "lower rho and a larger group": (
        "lloyd",
        each(put("guarantee", "rho", to=SLIGHTLY_LESS), put("guarantee", "rows_per_person", to=2)),
        ["rho or epsilon is too low", "query 1: its recorded cost does not pay"],
    ),
    "less noise, a larger bound, no bound and no noise": (
        "lloyd",
        each(
            put("queries", 0, "sigma_squared", to=SLIGHTLY_LESS),
            put("queries", 1, "bound", to="16385"),
            put("queries", 2, "bound", to="0"),
            put("queries", 3, "sigma_squared", to="0"),
        ),
        [
            "query 1: .* the noise is too small",
            "query 2: .* the bound too large",
            "query 3: no statistic of its kind has that bound",
            "query 4: no theorem covers",
        ],
    ),
    "a deleted query and a lower delta": (
        "split",
        each(lambda r: r["queries"].pop(), put("guarantee", "delta", to=f"1/{10**900}")),
        ["a query was deleted", "epsilon or delta is too low"],
    ),
    "an added query and Laplace noise on sums": (
        "split",
        each(make_laplace, lambda r: r["queries"].append(r["queries"][1])),
        ["a query was added", "query 1: no theorem covers"],
    ),
    "a query on credit, and one that is for clients": (
        "lloyd",
        each(add_query_on_credit, put("queries", 0, "kind", to="client_sizes")),
        ["unspent is negative", "query 1: no theorem covers"],
    ),
    "Gaussian noise called pure": (
        "lloyd",
        each(
            put("guarantee", "epsilon", to="1/10"),
            put("guarantee", "delta", to="0"),
            put("guarantee", "rho", to="1/200"),
        ),
        ["query 1: its recorded cost does not pay"],
    ),
    "less Laplace noise, at the rho of a selection": (
        "marginals",
        each(put("queries", 0, "scale", to=SLIGHTLY_LESS), put("guarantee", "rho", to="1/8")),
        ["the noise is too small", "holds for selections alone"],
    ),
    "a sharper selection, a lower pure rho and a private row count": (
        "net",
        each(
            put("queries", 0, "rate", to="1/19"),
            put("guarantee", "rho", to="1/9"),
            put("guarantee", "neighbors", to="add-remove"),
        ),
        [r"at least 2 \* bound \* rate", "not what the pure epsilon implies", "must be replace"],
    ),
    "a lower pure epsilon with its rho": (
        "net",
        each(put("guarantee", "epsilon", to="1/2"), put("guarantee", "rho", to="1/32")),
        ["rho or epsilon is too low"],
    ),
    "as many queries as the limit allows": (
        "marginals",
        each(put("queries", to=lambda queries: queries * MAX_QUERIES), put("private", to=False)),
        ["a query was added", "the run was seeded"],
    ),
    "another theorem": (
        "marginals",
        put("queries", 0, "theorem", to="clusterSums_sensitivity"),
        ["its theorem is marginalCounts_sensitivity"],
    ),
    "a dropped table": (
        "lloyd",
        lambda r: r["outputs"].pop("centers.csv"),
        ["centers.csv has no hash"],
    ),
    "a method with other tables": (
        "lloyd",
        put("method", to="net"),
        ["the net method never asks"],
    ),
}


@pytest.mark.parametrize(("method", "change", "causes"), TAMPERINGS.values(), ids=TAMPERINGS)
def test_tampering_exits_1_and_names_its_cause(receipt_of, method, change, causes):
    path = edit(receipt_of(method), change)
    result = run("verify", path)
    assert result.exit_code == 1
    assert [cause for cause in causes if not re.search(cause, result.stderr)] == []
    assert "Verified" not in result.stdout
    assert not list(path.parent.glob("*.lean"))


def test_a_seeded_run_is_refused_whatever_certificate_lies_beside_it(tmp_path):
    path = release(tmp_path / "out", "marginals", epsilon=1, insecure_seed=0)
    honest = edit(shutil.copy(path, path.with_name("honest.json")), put("private", to=True))
    path.with_name("receipt.certificate.lean").write_text(certificate.render(read_receipt(honest)))
    with pytest.raises(VerificationError, match="seeded"):
        verify(path)


def test_altered_missing_and_linked_outputs_are_all_named(receipt_of, originals):
    folder = receipt_of("lloyd").parent
    (folder / "centers.csv").write_text("x0,x1\n1,1\n")
    (folder / "sizes.csv").unlink()
    os.mkfifo(folder / "sizes.csv")
    (folder / "clusters.png").unlink()
    (folder / "clusters.png").symlink_to(originals / "lloyd" / "clusters.png")
    result = run("verify", folder)
    assert result.exit_code == 1
    for cause in ("centers.csv was altered", "sizes.csv is missing", "clusters.png is a link"):
        assert cause in result.stderr


def test_one_bad_receipt_among_good_ones_exits_1(receipt_of):
    bad, good = receipt_of("net"), receipt_of("marginals")
    bad.with_name("synthetic.csv").write_text("a,b\n")
    result = run("verify", bad, good)
    assert result.exit_code == 1
    assert f"Verified: {good}" in result.stdout
    assert f"Not verified: {bad}" in result.stderr


@pytest.mark.parametrize(
    ("proof", "cause"),
    [
        ("axiom accepted : receipt.check = true", "uses the axiom accepted"),
        ("theorem accepted : receipt.check = true := sorry", "did not accept"),
    ],
)
def test_a_proof_that_escapes_the_kernel_is_refused(receipt_of, monkeypatch, proof, cause):
    broken = re.sub("theorem accepted.*", proof, certificate._PROOF)
    monkeypatch.setattr(certificate, "_PROOF", broken)
    with pytest.raises(VerificationError, match=cause):
        verify(receipt_of("net"))


def test_a_receipts_text_never_reaches_lean(receipt_of):
    path = receipt_of("net")
    before = certificate.render(read_receipt(path))
    old_digest = read_receipt(path).digest
    text = "-/ #exit"
    document = json.loads(path.read_text())
    document |= {"parameters": {text: text}, "schema": {text: text}}
    document["ledger"] = {"id": text, "entry": text, "charge": "1"}
    document["queries"][0]["theorem"] = text
    renamed = path.with_name("exit.json")
    renamed.write_text(json.dumps(document))
    parsed = read_receipt(renamed)
    assert certificate.render(parsed) == before.replace(old_digest, parsed.digest)


def test_the_certificate_replaces_a_link_without_following_it(receipt_of, tmp_path):
    path, elsewhere = receipt_of("net"), tmp_path / "mine.txt"
    elsewhere.write_text("mine")
    path.with_name("receipt.certificate.lean").symlink_to(elsewhere)
    assert "theorem sound" in certificate.save(read_receipt(path)).read_text()
    assert elsewhere.read_text() == "mine"


def test_the_certificate_goes_to_the_cache_if_it_cannot_go_beside(
    receipt_of, tmp_path, monkeypatch
):
    path = receipt_of("net")
    path.with_name("receipt.certificate.lean").mkdir()
    before = sorted(path.parent.iterdir())
    monkeypatch.setattr(toolchain, "cache_folder", lambda: tmp_path)
    saved = certificate.save(read_receipt(path))
    assert saved.parent == tmp_path / "certificates"
    assert "theorem sound" in saved.read_text()
    assert sorted(path.parent.iterdir()) == before
