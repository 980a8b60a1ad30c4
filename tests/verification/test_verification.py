import json
import os
import re
import shutil
from hashlib import sha256

import pytest

from epsilean import VerificationError, verify
from epsilean.lean import project, toolchain
from epsilean.verification import certificate
from epsilean.verification.checks import unlisted_warning
from epsilean.verification.receipts import read_receipt

from support.commands import run
from support.receipts import edit, put, release

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("lean"),
    pytest.mark.theorem("receipt_sound"),
]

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


def test_each_failing_receipt_is_named_and_loses_its_certificate(receipt_of):
    altered, broken, good = map(receipt_of, ("lloyd", "split", "net"))
    altered.with_name("sizes.csv").write_text("size\n")
    broken.write_text("{")
    for path in (altered, broken):
        path.with_name("receipt.certificate.lean").write_text("stale")
    good.with_name("real rows.csv").write_text("a,b\n")
    result = run("verify", altered, broken.parent, good)
    assert result.exit_code == 2
    assert f"Not verified: {altered}" in result.stderr
    assert f"Cannot read the receipt {broken}" in result.stderr
    assert 'does not list "real rows.csv". No guarantee' in result.stderr
    assert [file.parent for file in good.parent.parent.glob("*/*.lean")] == [good.parent]


def test_a_release_with_no_plot_verifies_and_a_stray_file_is_warned_of(receipt_of):
    path = edit(receipt_of("lloyd"), lambda receipt: receipt["outputs"].pop("clusters.png"))
    with pytest.warns(UserWarning, match='does not list "clusters.png"'):
        saved = verify(path)
    path.with_name("clusters.png").unlink()
    assert unlisted_warning(read_receipt(path)) is None
    path.with_name("sizes.csv").unlink()
    with pytest.raises(VerificationError, match="missing"):
        verify(path)
    assert not saved.exists()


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
    path = receipt_of("marginals")
    before = certificate.render(read_receipt(path))
    old_digest = read_receipt(path).digest
    text = "-/ #exit"
    document = json.loads(path.read_text())
    document |= {"parameters": {text: text}, "schema": {text: text}}
    document["ledger"] = {"id": text, "entry": text, "charge": "1"}
    document["queries"][0]["theorem"] = text
    for query in document["queries"]:
        query["marginals"] = [[name + text for name in names] for names in query["marginals"]]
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
