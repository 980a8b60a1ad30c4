import json
import re
from dataclasses import replace
from functools import cache, partial

import pytest
from markupsafe import escape

from epsilean import VerificationError
from epsilean.audit.report import analysts, checks, faults, page
from epsilean.audit.report import assembly as report
from epsilean.audit.report.findings import Finding
from epsilean.lean import citations, index, project

from support.commands import run
from support.mutation import HALVED_GAUSSIAN_NOISE, mutated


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


@pytest.mark.slow
def test_the_command_writes_a_page_with_every_row_statement_and_link(few_checks, tmp_path):
    result = run("audit", "--out", tmp_path / "out")
    assert result.exit_code == 0
    assert "evidence, not proof" in result.stdout
    html = (tmp_path / "out" / "audit.html").read_text(encoding="utf-8")
    data = json.loads((tmp_path / "out" / "audit.json").read_text(encoding="utf-8"))
    assert data["passed"]
    assert "This is evidence, not proof." in html
    assert [source["id"] for source in data["sources"]] == ["net", "lloyd", "feddp"]
    assert all(escape(row["says"]) in html for s in data["sources"] for row in s["rows"])
    for name, claim in index.claims().items():
        assert escape(claim.statement) in html
        for side in ("code", "tests"):
            links = citations.shipped()[side]
            assert data["claims"][name][side] == links.get(name, [])
            assert all(
                place.split("::")[-1] in html for place in links.get(name, []) if "::" in place
            )
    # It is one file: nothing is fetched, and nothing runs.
    assert all(re.match("#|data:", url) for url in re.findall(r'(?:src|href)="([^"]*)', html))
    assert html.count("<img") == 2
    assert "<script" not in html


@cache
def rendered():
    built = report.build_report(reproduced(), None)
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
    built = report.build_report(findings, None)
    assert built["passed"]
    assert built["false_alarm"] <= 1e-6
    rows = [row for source in built["sources"] for row in source["rows"]]
    measured = [row["label"] for row in rows if row["findings"]]
    assert len(measured) >= 20


def test_a_name_that_is_not_in_the_index_is_an_error(monkeypatch):
    invented = Finding("A count", "exact", ("no_such_claim",), "ρ", 1, 0, "")
    with pytest.raises(VerificationError, match="no_such_claim"):
        report.build_report([*reproduced(), invented], None)
    fewer = {name: claim for name, claim in index.claims().items() if name != "property_3_3"}
    monkeypatch.setattr(index, "claims", lambda: fewer)
    result = run("audit")
    assert (result.exit_code, "property_3_3" in result.stderr) == (1, True)


def test_a_claim_that_rests_on_another_axiom_is_an_error(monkeypatch):
    claims = dict(index.claims())
    claims["uniform_law"] = replace(claims["uniform_law"], axioms=("sorryAx",))
    monkeypatch.setattr(index, "claims", lambda: claims)
    with pytest.raises(VerificationError, match="sorryAx"):
        report.build_report(reproduced(), None)


def test_a_trace_adds_proof_steps_and_what_they_rest_on():
    def theorem(*premises):
        step = {"tactic": "exact <a>", "before": "⊢ the goal", "after": "no goals"}
        return {"proof": "by exact <a>", "premises": list(premises), "steps": [step]}

    trace = {
        index.claims()["property_3_3"].proof.name: theorem("near", "Nat.le_refl"),
        "near": theorem("far"),
        "far": theorem(),
        "unused": theorem(),
    }
    failed = Finding("A <release>", "replay", ("curator_isZCDP",), "loss", 1, None, "It differed.")
    built = report.build_report([*reproduced(), failed], trace)
    assert built["claims"]["property_3_3"]["trace"]["rests_on"] == ["far", "near"]
    html = page.render(built)
    for text in ("exact &lt;a&gt;", "⊢ the goal", "Rests on 2 of", "A &lt;release&gt;"):
        assert text in html
