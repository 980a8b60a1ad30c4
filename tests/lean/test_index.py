"""The links between proofs, code and tests hold, and the checks on them can fail."""

import json
import re

import pytest

from epsilean.lean import citations, generated, index, mathlib, project

from support.commands import run

ROOT = project.sources()


@pytest.fixture(scope="module")
def exported(lean):
    return index.export()


@pytest.mark.slow
def test_generated_files_are_current(exported):
    for path, text in generated.contents(exported).items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name} is stale: run `make index`"


def test_nothing_escapes_the_kernel(exported):
    assert index.faults(exported) == []
    assert set(exported["axioms"]) == index.ALLOWED_AXIOMS


def test_every_lean_file_is_built(exported):
    assert exported["modules"] == project.modules(ROOT)
    folders = [path for path in ROOT.iterdir() if path.is_dir() and path.name[0].islower()]
    source_folders = [path for path in folders if path.name in ("python", "tests", "benchmarks")]
    assert [file for folder in source_folders for file in folder.rglob("*.lean")] == []
    assert {file.name for file in ROOT.glob("*.lean")} == {"lakefile.lean", "Proofs.lean"}


def test_every_claim_is_documented_and_closed_by_a_reference(exported):
    for claim in exported["claims"]:
        assert claim["position"]["file"] == "Proofs/Claims.lean"
        assert claim["docstring"], claim["name"]
        assert claim["proof"], claim["name"]


@pytest.mark.slow
def test_the_kernel_replays_every_proof(lean):
    # Named one by one, since a build folder keeps the files of modules that have been moved.
    result = project.run("leanchecker", *project.modules(ROOT), root=project.build())
    assert result.returncode == 0, result.stdout


def test_nothing_of_ours_can_clash_with_mathlib(exported):
    """Names, notation, macros and instances all stay inside `Epsilean`, or apply to its types."""
    assert exported["clashes"] == []
    files = [ROOT / "Proofs.lean", *ROOT.glob("Proofs/**/*.lean")]
    assert not any(b"import Proofs.Run.Main" in file.read_bytes() for file in files)


def test_the_index_is_written_one_entry_a_line():
    lines = index.render(index.shipped()).splitlines()
    assert json.loads("".join(lines)) == index.shipped()
    entries = [json.loads(line.rstrip(",")) for line in lines if line.startswith('{"')]
    assert entries == index.shipped()["claims"] + index.shipped()["definitions"]


def test_both_headline_theorems_lead_to_their_code_and_tests():
    links = citations.scan(ROOT)
    for name in ("property_3_3", "isZCDP_compose"):
        assert links["code"][name]
        assert links["tests"][name]


def test_the_index_knows_what_a_claim_uses():
    claims = index.claims()
    assert {"Epsilean.IsDP", "Epsilean.netMech"} <= set(claims["property_3_3"]["definitions"])
    assert {"sauer_shelah", "corollary_3_5"} <= set(claims["theorem_3_10"]["rests_on"])
    # Privacy needs no utility, and the lemma that closes two claims makes no edge between them.
    assert "corollary_3_5" not in claims["property_3_3"]["rests_on"]
    assert "bernoulliExp_law" not in claims["bernoulli_law"]["rests_on"]
    for name, claim in claims.items():
        assert not any(name in claims[other]["rests_on"] for other in claim["rests_on"]), name


@pytest.mark.slow
def test_planted_escapes_are_found(lean):
    planted = """
        theorem Epsilean.Claims.unproved : 1 = 2 := sorry
        axiom convenient : False
        theorem evaluated : 2 ^ 10 = 1024 := by native_decide
        def other : Nat := 1
        @[implemented_by other] def swapped : Nat := 0
        @[extern "c_function"] def foreign (n : Nat) : Nat := n
        theorem List.intruder : True := trivial
        namespace Epsilean
        notation "⟦⟦" x "⟧⟧" => x
        instance addsUnits : Add Unit := ⟨fun _ _ => ()⟩
        macro_rules | `(tactic| trivial) => `(tactic| omega)
        end Epsilean
    """
    broken = index.export(planted)
    found = "\n".join(index.faults(broken))
    for escape in ("sorryAx", "convenient", "native_decide", "swapped", "foreign"):
        assert escape in found
    for clash in ("name List.intruder", "token ⟦⟦", "instance Epsilean.addsUnits", "tacticTrivial"):
        assert clash in "\n".join(broken["clashes"])
    assert generated.contents(broken)[index.PATH] != index.PATH.read_text(encoding="utf-8")


def link_faults(links, claims):
    """List the names that do not exist, and the claims about running code that have no test."""
    unknown = [
        f"{places[0]} names {name}, which is not a claim"
        for side in ("code", "tests")
        for name, places in links[side].items()
        if name not in claims
    ]
    untested = [f"no test exercises {name}" for name in links["code"] if name not in links["tests"]]
    return unknown + untested


def test_every_link_names_a_claim_and_every_implemented_claim_has_a_test():
    assert link_faults(citations.scan(ROOT), set(index.claims())) == []


def test_broken_links_are_found(tmp_path):
    (tmp_path / "python").mkdir()
    (tmp_path / "python/code.py").write_text('@implements("real", "lonely")\ndef f(): ...\n')
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_it.py").write_text('@pytest.mark.theorem("real", "gone")\ndef t(): ...')
    assert link_faults(citations.scan(tmp_path), {"real", "lonely"}) == [
        "tests/test_it.py::t names gone, which is not a claim",
        "no test exercises lonely",
    ]


def test_links_are_read_however_they_are_imported(tmp_path):
    (tmp_path / "code.py").write_text(
        'NAME, other = "unused", 1\nSUM = "sum"\n'
        "@audit.implements(SUM, computed())\nasync def f(): ...\n"
        '@mark.theorem("sum", power="fails at twice ε")\ndef test_f(): ...\n',
        encoding="utf-8",
    )
    assert citations.scan_files(tmp_path, [tmp_path / "code.py"]) == {
        "code": {"sum": ["code.py::f"]},
        "tests": {"sum": ["code.py::test_f"]},
        "power": {"code.py::test_f": ["fails at twice ε"]},
    }


def test_a_claim_is_shown_with_the_definitions_behind_it():
    shown = run("lean", "theorems", "property_3_3").stdout
    for text in ("def IsDP", "def netMech", "def expMech", "Code: ", "Foundations"):
        assert text in shown
    assert "def renyiTerm" in run("lean", "theorems", "IsZCDP").stdout
    assert "class RealField" in run("lean", "theorems", "RealField").stdout
    several = run("lean", "theorems", "IsValid")
    assert (several.exit_code, "Lloyd.IsValid" in several.stderr) == (2, True)


def test_the_claims_in_mathlibs_terms_are_listed_and_shown():
    listed = run("lean", "theorems").stdout.splitlines()
    in_mathlib = [f"mathlib/{claim['name']}" for claim in mathlib.shipped()["claims"]]
    assert [line for line in listed if not line.startswith(" ")] == [*index.claims(), *in_mathlib]
    shown = run("lean", "theorems", "mathlib/property_3_3").stdout
    for text in ("Stated at: mathlib/", "Multiset X", "def expMech", "::sample_net", "Test: "):
        assert text in shown
    assert "Stated at: Proofs/" in run("lean", "theorems", "property_3_3").stdout
    assert "Stated at: mathlib/" in run("lean", "theorems", "theorem_5_1").stdout


def test_the_pinned_versions_agree(exported):
    pinned = re.fullmatch(r"leanprover/lean4:v(.*)\n", (ROOT / "lean-toolchain").read_text())
    assert pinned[1] == exported["lean"] == project.toolchain.VERSION


def test_a_claim_is_shown_with_its_code_and_tests():
    shown = run("lean", "theorems", "clusterSums_sensitivity").stdout
    assert "Code: python/epsilean/core/statistics/clusters.py::ClusterSums" in shown
    assert "Test: tests/" in shown
    misspelt = run("lean", "theorems", "property_33")
    assert misspelt.exit_code == 2
    assert "Did you mean property_3_3?" in misspelt.stderr
