"""Joins the sources' claims to the theorems, the code, the tests and the measurements."""

import tomllib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from datetime import date
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from epsilean.audit.report import analysts, checks, faults
from epsilean.audit.report.findings import FALSE_ALARM, Check, Finding
from epsilean.errors import VerificationError
from epsilean.lean import citations, index, tracing

FORMAT = "epsilean-audit"
VERSION = 1
STATUSES = ("proved", "corrected", "refuted", "not formalised")

Report = dict[str, Any]


def all_checks() -> list[Check]:
    return [
        *(partial(checks.gaussian_count, rho) for rho in (0.02, 0.1, 0.5, 2)),
        *(partial(checks.laplace_count, epsilon) for epsilon in (0.1, 0.3, 1, 3)),
        checks.converted_count,
        checks.clipped_reading,
        checks.greedy_gaussian,
        checks.greedy_laplace,
        checks.selection,
        checks.net_privacy,
        checks.net_accuracy,
        checks.lloyd_replacing,
        checks.lloyd_adding,
        *_federation_checks(),
        *(partial(checks.replayed, analyst) for analyst in analysts.shipped()),
        *faults.ALL,
    ]


def _federation_checks() -> list[Check]:
    """Without the `federation` extra no site can run, so there is none to audit."""
    if find_spec("cryptography") is None:
        return []
    from epsilean.audit.report.server_view import audit_server_view

    return [audit_server_view]


def sources() -> list[dict[str, Any]]:
    text = Path(__file__).with_name("sources.toml").read_text(encoding="utf-8")
    return [
        {**source, "rows": [{"note": "", "claims": [], "faults": [], **row} for row in rows]}
        for source in tomllib.loads(text)["source"]
        for rows in [source.pop("row")]
    ]


def run_audit(progress: Callable[[float, float], None]) -> Report:
    """Make every measurement, with fresh noise, and return the report."""
    _require_claims(name for s in sources() for row in s["rows"] for name in row["claims"])
    findings: list[Finding] = []
    planned = all_checks()
    for done, check in enumerate(planned):
        progress(done, len(planned))
        findings += check()
    return build_report(findings, tracing.saved())


def _require_claims(names: Iterable[str]) -> None:
    for name in names:
        if name not in index.claims():
            raise VerificationError(f"The audit names {name}, which is not in the theorem index.")
        if extra := set(index.claims()[name].axioms) - index.ALLOWED_AXIOMS:
            raise VerificationError(f"{name} uses the axiom {min(extra)}.")


def build_report(findings: Sequence[Finding], trace: tracing.Trace | None) -> Report:
    listed = sources()
    rows = [row for source in listed for row in source["rows"]]
    _require_claims(name for row in rows for name in row["claims"])
    _require_claims(name for finding in findings for name in finding.claims)
    _require_claims(index.claims())
    for row in rows:
        if missing := set(row["faults"]) - {finding.fault for finding in findings}:
            raise VerificationError(f"The audit names the fault {min(missing)}, but never ran it.")
        row["findings"] = [
            position
            for position, finding in enumerate(findings)
            if finding.fault in row["faults"] or set(finding.claims) & set(row["claims"])
        ]
    return {
        "format": FORMAT,
        "version": VERSION,
        "epsilean": metadata.version("epsilean"),
        "date": date.today().isoformat(),
        "passed": not any(finding.is_violation for finding in findings),
        "false_alarm": FALSE_ALARM * sum(finding.method == "sampling" for finding in findings),
        "traced": trace is not None,
        "sources": listed,
        "claims": {name: _describe(claim, trace) for name, claim in index.claims().items()},
        "findings": [{**asdict(f), "violation": f.is_violation} for f in findings],
    }


def _describe(claim: index.Claim, trace: tracing.Trace | None) -> dict[str, Any]:
    links = citations.shipped()
    described = {
        **asdict(claim),
        "code": links["code"].get(claim.name, []),
        "tests": links["tests"].get(claim.name, []),
        "trace": None,
    }
    # A claim is closed by one reference, so the steps worth reading are those of that theorem.
    name = (claim.proof or claim.position).name
    if trace is not None and name in trace:
        theorem = trace[name]
        described["trace"] = {
            "proof": theorem["proof"],
            "steps": theorem["steps"],
            "premises": theorem["premises"],
            "rests_on": _rests_on(name, trace),
        }
    return described


def _rests_on(name: str, trace: tracing.Trace) -> list[str]:
    """Return our theorems that a proof cites, at any depth."""
    found, waiting = {name}, [name]
    while waiting:
        for premise in trace[waiting.pop()]["premises"]:
            if premise in trace and premise not in found:
                found.add(premise)
                waiting.append(premise)
    return sorted(found - {name})
