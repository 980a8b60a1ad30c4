import json
import re
import shutil
from functools import cache, partial

import pytest
from markupsafe import escape

from epsilean import InputError, VerificationError
from epsilean.audit.report import analysts, checks, faults, page, proofs, testing
from epsilean.audit.report import assembly as report
from epsilean.audit.report.findings import Finding, Outcome
from epsilean.lean import citations, index, mathlib, project, toolchain

from support.commands import run
from support.mutation import HALVED_GAUSSIAN_NOISE, mutated

NET_TEST = "tests/loss/test_headline_losses.py::test_the_net_mechanisms_law_stays_within_epsilon"
A_RUN = {"place": NET_TEST, "outcome": "passed", "message": ""}
CHECKED = [Outcome("Proofs", "passed", "Lean checked them.")]


@cache
def reproduced():
    return [finding for fault in faults.ALL for finding in fault()]


@pytest.fixture
def few_checks(monkeypatch):
    """The command's own checks take a minute, and `test_mutants.py` runs them smaller."""
    planned = [
        partial(checks.gaussian_count, samples=20_000),
        partial(checks.replayed, analysts.shipped()[0], pairs=1),
        reproduced,
    ]
    monkeypatch.setattr(report, "all_checks", lambda: planned)
    monkeypatch.setattr(toolchain, "find", lambda: None)
    monkeypatch.setattr(testing, "run_tests", lambda *_: [A_RUN])


def audited(tmp_path):
    """Run the command, and return its result, the page's body and the JSON."""
    result = run("audit", "--out", tmp_path / "out")
    html = (tmp_path / "out" / "audit.html").read_text(encoding="utf-8")
    data = json.loads((tmp_path / "out" / "audit.json").read_bytes())
    return result, html.partition("<body>")[2], data


def outcomes(data):
    return {check["name"]: check["outcome"] for check in data["checks"]}


@pytest.mark.slow
def test_the_command_writes_a_page_with_every_row_statement_and_link(few_checks, tmp_path):
    result, html, data = audited(tmp_path)
    assert result.exit_code == 0, result.stderr
    assert "evidence, not proof" in result.stdout
    assert [name for name, outcome in outcomes(data).items() if outcome == "skipped"] == [
        "Proofs, by Lean now",
        "The federation's audit",
    ]
    assert "but 2 of the checks were skipped" in html
    assert data["results"] == {NET_TEST: "passed"}
    assert NET_TEST in data["claims"]["mathlib/property_3_3"]["tests"]
    assert re.search(r"law stays within epsilon<sup>T\d+</sup></a> <[^>]*>passed<", html)
    assert re.search(r"draws stay within epsilon<sup>T\d+</sup></a> <[^>]*>not run<", html)
    assert data["passed"]
    assert "This is evidence, not proof." in html
    assert [source["id"] for source in data["sources"]] == ["net", "zcdp", "lloyd", "feddp"]
    assert all(escape(row["says"]) in html for s in data["sources"] for row in s["rows"])
    for name, claim in index.claims().items():
        assert escape(claim["statement"]) in html
        for side in ("code", "tests"):
            links = citations.shipped()[side]
            assert data["claims"][name][side] == links.get(name, [])
            assert all(
                place.split("::")[-1] in html for place in links.get(name, []) if "::" in place
            )
    # It is one file: nothing is fetched, and nothing runs.
    assert all(url.startswith("data:") for url in re.findall(r'src="([^"]*)', html))
    assert html.count("<img") == 1
    assert "<script" not in html


@cache
def rendered():
    built = report.build_report(reproduced(), None, CHECKED)
    return built, page.render(built)


def assert_every_link_lands(html):
    anchors = re.findall(r' id="([^"]*)"', html)
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r'href="#([^"]*)"', html)) <= set(anchors)


def test_a_reviewer_can_follow_links_from_the_paper_to_the_measurement():
    built, html = rendered()
    assert_every_link_lands(html)

    def part(anchor):
        return re.search(rf' id="{re.escape(anchor)}">(.*?)</(section|tr)>', html, re.DOTALL)[1]

    def follow(anchor, target):
        return re.search(rf'href="#({target})"', part(anchor))[1]

    stated = follow("net-1", "theorem-property_3_3")
    mechanism = follow(stated, "definition-Epsilean.netMech")
    assert "def expMech" in part(follow(mechanism, "definition-Epsilean.expMech"))
    assert "def sample_net" in part(
        follow(follow(stated, "theorem-netHistogram_isPureDP"), r"P\d+")
    )
    sums = "theorem-clusterSums_sensitivity"
    assert "class ClusterSums" in part(follow(sums, r"P\d+"))
    assert "def test_" in part(follow(sums, r"T\d+"))
    assert "runs on each input" in part(follow("lloyd-1", r"M\d+"))
    places = {p for claim in built["claims"].values() for p in claim["code"] + claim["tests"]}
    assert set(built["python"]) == places
    assert "<title>theorem_3_9 rests on sauer_shelah" in html
    # Whatever is folded away would be missing on paper.
    assert "<details" not in html.partition("</style>")[2]


def test_the_page_names_a_hash_that_follows_the_sources(tmp_path):
    built, html = rendered()
    assert built["sha256"] in html
    assert {"Proofs/Claims.lean", "python/epsilean/links.py", "tests/conftest.py"} < set(
        built["files"]
    )
    files = project.checkout_files()
    (tmp_path / "edited").write_bytes(files["Proofs/Claims.lean"].read_bytes() + b" ")
    assert report.digest(files)["sha256"] == built["sha256"]
    edited = report.digest(files | {"Proofs/Claims.lean": tmp_path / "edited"})
    assert edited["sha256"] != built["sha256"]


def test_a_stored_report_of_version_1_still_renders_and_keeps_its_keys():
    stored = json.loads((project.sources() / "tests/fixtures/v1/audit.json").read_bytes())
    html = page.render(stored)
    assert "does not record whether Lean checked" in html
    assert_every_link_lands(html)
    assert all(escape(claim["statement"]) in html for claim in stored["claims"].values())
    built, _ = rendered()
    assert built["version"] == stored["version"]
    assert set(stored) <= set(built)
    assert all(set(old) <= set(built["claims"][name]) for name, old in stored["claims"].items())


@pytest.mark.slow
def test_a_violation_exits_with_1_and_is_still_written(few_checks, tmp_path):
    with mutated(HALVED_GAUSSIAN_NOISE):
        result = run("audit", "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert "VIOLATION" in result.stdout
    assert "Do not release data" in (tmp_path / "out" / "audit.html").read_text(encoding="utf-8")


def test_a_taken_folder_is_refused_before_anything_runs(tmp_path, monkeypatch):
    monkeypatch.delattr(report, "all_checks")
    (tmp_path / "earlier").touch()
    assert run("audit", "--out", tmp_path).exit_code == 2


def test_every_status_has_its_evidence():
    for row in (row for source in report.sources() for row in source["rows"]):
        evidence = {
            "proved": row["claims"] and not row["faults"],
            "corrected": row["claims"] and row["note"],
            "refuted": row["faults"] and row["note"],
            "not formalised": not row["claims"] and not row["faults"],
        }
        assert evidence[row["status"]], row["label"]


@pytest.mark.slow
def test_every_check_names_claims_that_exist():
    """Run at their smallest, which also shows that none has stopped working."""
    findings = list(reproduced())
    for check in report.all_checks():
        function = getattr(check, "func", check)
        if function not in faults.ALL:
            findings += check(pairs=1) if function is checks.replayed else check(samples=100)
    built = report.build_report(findings, None, CHECKED)
    assert built["passed"]
    assert built["false_alarm"] <= 1e-6
    rows = [row for source in built["sources"] for row in source["rows"]]
    measured = [row["label"] for row in rows if row["findings"]]
    assert len(measured) >= 20


def test_a_name_that_is_not_in_the_index_is_an_error(few_checks, monkeypatch):
    invented = Finding("A count", "exact", ("no_such_claim",), "ρ", 1, 0, "")
    with pytest.raises(VerificationError, match="no_such_claim"):
        report.build_report([*reproduced(), invented], None, CHECKED)
    fewer = {name: claim for name, claim in index.claims().items() if name != "property_3_3"}
    monkeypatch.setattr(index, "claims", lambda: fewer)
    result = run("audit")
    assert (result.exit_code, "property_3_3" in result.stderr) == (1, True)


def test_a_claim_that_rests_on_another_axiom_is_not_proved(monkeypatch):
    claims = dict(index.claims())
    claims["uniform_law"] = claims["uniform_law"] | {"axioms": ["sorryAx"]}
    monkeypatch.setattr(index, "claims", lambda: claims)
    built = report.build_report(reproduced(), None, CHECKED)
    assert (built["proved"], built["passed"]) == (False, False)
    assert built["problems"] == ["uniform_law is not proved: it rests on sorry."]


@pytest.mark.slow
def test_with_sorry_as_a_proof_the_page_says_first_that_nothing_is_proved(
    few_checks, tmp_path, monkeypatch
):
    root, copy = project.sources(), tmp_path / "copy"
    shutil.copytree(root / "Proofs", copy / "Proofs")
    for entry in root.iterdir():
        if entry.name != "Proofs":
            (copy / entry.name).symlink_to(entry)
    monkeypatch.setattr(project, "sources", lambda: copy)
    assert proofs.check_proofs()[0].outcome == "passed"
    claims = copy / "Proofs/Claims.lean"
    claims.write_bytes(claims.read_bytes().replace(b"netMech_isDP hsens h\xce\xb5", b"sorry"))

    result, html, data = audited(tmp_path)
    assert (result.exit_code, data["passed"], data["proved"]) == (1, False, False)
    assert re.search("<strong>(.*?):", html)[1] == "Not proved"
    for reassurance in ('"badge proved"', '"badge corrected"', "Axioms:", "No violation found"):
        assert reassurance not in html + result.stdout
    assert {row["status"] for row in data["sources"][1]["rows"]} == {"unchecked"}


def test_where_lean_is_installed_an_edited_index_does_not_pass_for_a_proof(monkeypatch):
    def outcome(export):
        monkeypatch.setattr(index, "export", export)
        return {c.name: c.outcome for c in proofs.check_proofs()}["Proofs, by Lean now"]

    def broken():
        raise InputError("The proofs do not build.")

    monkeypatch.setattr(toolchain, "find", lambda: "lean")
    monkeypatch.setattr(project, "fingerprint", lambda: index.shipped()["sources"])
    assert outcome(index.shipped) == "passed"
    assert outcome(lambda: index.shipped() | {"axioms": ["sorryAx"]}) == "failed"
    assert outcome(broken) == "failed"


def test_mathlibs_claims_are_shown_with_what_they_were_checked_against(monkeypatch):
    monkeypatch.setattr(toolchain, "find", lambda: None)
    built = report.build_report(reproduced(), None, proofs.check_proofs()[2:])
    first_page, _, rest = page.render(built).partition("</header>")
    assert built["proved"]
    assert mathlib.shipped()["mathlib"][:10] in first_page
    assert "mathlib/EpsileanMathlib/Claims.lean" in first_page
    assert all(escape(claim["statement"]) in rest for claim in mathlib.shipped()["claims"])
    monkeypatch.setattr(mathlib, "fingerprint", lambda root: "edited")
    assert not report.build_report(reproduced(), None, proofs.check_proofs()[2:])["proved"]


def test_the_first_page_sets_each_sources_statement_beside_ours():
    headlines = rendered()[1].partition("</header>")[0].split('<section class="headline">')[1:]
    expected = [
        ("PrivLearn.Generic.IsDP", "prove2me", "theorem property_3_3", "def netMech", "sample_net"),
        ("According to lemma 4", "Bun and Steinke", "def renyiDiv", "charges_for"),
    ]
    for headline, texts in zip(headlines, expected, strict=True):
        for text in (*texts, "definitions are our own", "1.5 times the stated loss", "https://"):
            assert text in headline


@pytest.mark.slow
def test_the_tests_are_really_run_and_one_that_fails_fails_the_audit(tmp_path, monkeypatch):
    (tmp_path / "tests/loss").mkdir(parents=True)
    (tmp_path / "tests/loss/test_it.py").write_text(
        "import pytest\npytestmark = pytest.mark.theorem('a')\n"
        "def test_good(): pass\ndef test_away(): pytest.skip()\n"
        "@pytest.mark.parametrize('n', [0, 1])\ndef test_bad(n): assert n\n"
    )
    with monkeypatch.context() as patched:
        patched.setattr(project, "sources", lambda: tmp_path)
        tested, runs = testing.run_our_tests(everything=False)
        assert testing.run_our_tests(everything=True)[0].outcome == "skipped"
    assert list(testing.results(runs).values()) == ["skipped", "failed", "passed"]
    built = report.build_report(reproduced(), None, CHECKED, [tested])
    assert (built["proved"], built["passed"]) == (True, False)
    assert "test_it.py::test_bad failed" in page.render(built)


@pytest.mark.slow
def test_a_skipped_file_and_a_skipped_case_are_shown_as_skipped(tmp_path, monkeypatch):
    (tmp_path / "tests/loss").mkdir(parents=True)
    (tmp_path / "tests/loss/test_absent.py").write_text("import pytest\npytest.importorskip('no')")
    (tmp_path / "tests/loss/test_it.py").write_text(
        "import pytest\npytestmark = pytest.mark.theorem('a')\ndef test_good(): pass\n"
        "@pytest.mark.parametrize('runs', [0, 1])\ndef test_half(runs): runs or pytest.skip()\n"
    )
    monkeypatch.setattr(project, "sources", lambda: tmp_path)
    tested, _ = testing.run_our_tests(everything=False)
    assert (tested.outcome, tested.detail) == ("skipped", "1 passed, 0 failed, 2 skipped.")


@pytest.mark.slow
def test_a_failure_of_pytest_that_no_test_owns_fails_the_audit(tmp_path, monkeypatch):
    (tmp_path / "tests/loss").mkdir(parents=True)
    (tmp_path / "tests/loss/test_it.py").write_text(
        "import os, pytest\npytestmark = pytest.mark.theorem('a')\n"
        "def test_good(): pass\ndef test_crash(): os._exit(1)\n"
    )
    monkeypatch.setattr(project, "sources", lambda: tmp_path)
    monkeypatch.setenv("PYTEST_ADDOPTS", "-n 1 --max-worker-restart 0")
    assert testing.run_our_tests(everything=False)[0].outcome == "failed"


def test_a_trace_adds_proof_steps_and_what_they_rest_on():
    def theorem(*premises):
        step = {"tactic": "exact <a>", "before": "⊢ the goal", "after": "no goals"}
        return {"proof": "by exact <a>", "premises": list(premises), "steps": [step]}

    trace = {
        index.claims()["property_3_3"]["proof"]["name"]: theorem("near", "Nat.le_refl"),
        "near": theorem("far"),
        "far": theorem(),
        "unused": theorem(),
    }
    failed = Finding("A <release>", "replay", ("curator_isZCDP",), "loss", 1, None, "It differed.")
    built = report.build_report([*reproduced(), failed], trace, CHECKED)
    assert built["claims"]["property_3_3"]["trace"]["rests_on"] == ["far", "near"]
    html = page.render(built)
    for text in ("exact &lt;a&gt;", "⊢ the goal", "Rests on 2 of", "A &lt;release&gt;"):
        assert text in html
