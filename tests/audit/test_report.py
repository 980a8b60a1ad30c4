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
from epsilean.lean import citations, index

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
        for side, links in citations.shipped().items():
            assert data["claims"][name][side] == links.get(name, [])
            assert all(
                place.split("::")[-1] in html for place in links.get(name, []) if "::" in place
            )
    # It is one file: nothing is fetched, and nothing runs.
    assert all(re.match("#|data:", url) for url in re.findall(r'(?:src|href)="([^"]*)', html))
    assert html.count("<img") == 2
    assert "<script" not in html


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
