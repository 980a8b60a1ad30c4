"""Joins the sources' claims to the theorems, the code, the tests and the measurements."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import date
from functools import partial
from hashlib import sha256
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field, ValidationError

from epsilean.audit.report import analysts, checks, faults, proofs, testing
from epsilean.audit.report.findings import FALSE_ALARM, Check, Finding, Outcome
from epsilean.errors import InputError, VerificationError
from epsilean.lean import catalog, project, reading, toolchain, tracing
from epsilean.lean.index import Entry

FORMAT = "epsilean-audit"
VERSION = 1
_OUR_SOURCES = Path(__file__).with_name("sources.toml")
Status = Literal["proved", "corrected", "refuted", "not formalised"]
# A row is "unchecked" where it would be proved or corrected, had Lean accepted these sources.
STATUSES = (*get_args(Status), "unchecked")

Report = dict[str, Any]


class _Row(BaseModel, extra="forbid"):
    label: str
    says: str
    status: Status
    note: str = ""
    claims: list[str] = []
    faults: list[str] = []
    quote: str = ""
    credit: str = ""
    beside: list[str] = []


class _Source(BaseModel, extra="forbid"):
    id: str
    title: str
    summary: str = ""
    citation: str
    link: str = Field("", pattern="^(https://.*)?$")
    rows: list[_Row] = Field(validation_alias="row")


class _Sources(BaseModel, extra="forbid"):
    source: list[_Source]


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
        *([_server_view] if find_spec("cryptography") else []),
        *(partial(checks.replayed, analyst) for analyst in analysts.shipped()),
        *faults.ALL,
    ]


def _server_view(**size: int) -> list[Finding]:
    from epsilean.audit.report.server_view import audit_server_view

    return audit_server_view(**size)


def sources(file: Path = _OUR_SOURCES) -> list[dict[str, Any]]:
    """Read what the papers say. Each row gains the keys that it may leave out."""
    try:
        listed = _Sources.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        raise InputError(f"Mend {file} at {where}: {fault['msg']}.") from None
    except ValueError as error:
        raise InputError(f"Mend {file}, which is not UTF-8 TOML: {error}.") from None
    return [source.model_dump() for source in listed.source]


def run_audit(progress: Callable[[float, float], None], all_tests: bool = False) -> Report:
    """Check the proofs, make every measurement with fresh noise, and run the tests."""
    planned, checked = all_checks(), proofs.check_proofs()
    findings: list[Finding] = []
    for done, check in enumerate(planned):
        # The tests take about as long as the measurements.
        progress(done, 2 * len(planned))
        findings += check()
    tested, runs = testing.run_our_tests(all_tests)
    report = build_report(findings, tracing.saved(), checked, [tested])
    return report | {"results": testing.results(runs)}


def build_report(
    findings: Sequence[Finding],
    trace: tracing.Trace | None,
    checked: Sequence[Outcome],
    tested: Sequence[Outcome] = (),
) -> Report:
    """Return the report on this installation. `checked` is what `check_proofs` found."""
    listed, known = sources(), reading.both_packages()
    rows = [row for source in listed for row in source["rows"]]
    named = {name for row in rows for name in row["claims"]}
    if unknown := named.union(*(finding.claims for finding in findings)) - set(known.claims):
        raise VerificationError(
            f"The audit names {min(unknown)}, which is not in the theorem index. Run: make index"
        )
    if missing := {name for row in rows for name in row["faults"]} - {f.fault for f in findings}:
        raise VerificationError(f"The audit names the fault {min(missing)}, but never ran it.")
    unproved = [fault for claim in known.claims.values() if (fault := catalog.unproved(claim))]
    proved = not unproved and all(check.outcome != "failed" for check in checked)
    outcomes = [*checked, *tested, *_measured(findings)]
    problems = unproved + [c.detail for c in (*checked, *tested) if c.outcome == "failed"]
    report = join(listed, known, list(known.claims), findings, trace, proved)
    return report | {
        "passed": report["passed"] and not problems,
        "proved": proved,
        "checks": list(map(asdict, outcomes)),
        "problems": problems,
        "false_alarm": FALSE_ALARM * sum(finding.method == "sampling" for finding in findings),
        **digest(project.checkout_files()),
    }


def _measured(findings: Sequence[Finding]) -> list[Outcome]:
    ours, known = ([f for f in findings if bool(f.fault) == side] for side in (False, True))
    detail = (
        f"{sum(not f.exceeds for f in ours)} of {len(ours)} on our code are within their bounds, "
        f"and {sum(f.exceeds for f in known)} of the sources' {len(known)} faults were caught."
    )
    failed = any(finding.is_unexpected for finding in findings)
    outcomes = [Outcome("Measurements", "failed" if failed else "passed", detail)]
    if not any("federation_isZCDP" in finding.claims for finding in findings):
        why = 'It needs cryptography. Run `pip install ".[federation]"`.'
        outcomes.append(Outcome("The federation's audit", "skipped", why))
    return outcomes


def digest(files: dict[str, Path]) -> dict[str, Any]:
    """Hash each file, and then their list as `sha256sum` would print it."""
    hashes = {name: sha256(files[name].read_bytes()).hexdigest() for name in sorted(files)}
    listing = "".join(f"{value}  {name}\n" for name, value in hashes.items())
    return {"sha256": sha256(listing.encode()).hexdigest(), "files": hashes}


def join(
    listed: list[dict[str, Any]],
    known: catalog.Catalog,
    names: Sequence[str],
    findings: Sequence[Finding],
    trace: tracing.Trace | None,
    proved: bool = True,
) -> Report:
    """Gather the named claims, and everything that a reader can follow from them."""
    for row in (row for source in listed for row in source["rows"]):
        sound = row["claims"] and not any(catalog.unproved(known.claims[n]) for n in row["claims"])
        if row["status"] in ("proved", "corrected") and not (proved and sound):
            row["status"] = "unchecked"
        row["findings"] = [
            position
            for position, finding in enumerate(findings)
            if finding.fault in row["faults"] or set(finding.claims) & set(row["claims"])
        ]
    claims = {name: _describe(known.claims[name], known, trace) for name in names}
    places = sorted(
        {place for claim in claims.values() for place in claim["code"] + claim["tests"]}
    )
    used = set(known.definitions_behind(claims.values()))
    return {
        "format": FORMAT,
        "version": VERSION,
        "epsilean": metadata.version("epsilean"),
        "lean": toolchain.VERSION,
        "date": date.today().isoformat(),
        "passed": not any(finding.is_unexpected for finding in findings),
        "traced": trace is not None,
        "sources": listed,
        "claims": claims,
        "definitions": {name: entry for name, entry in known.definitions.items() if name in used},
        "python": {place: found for place in places if (found := known.python_at(place))},
        "power": known.links["power"],
        "findings": [{**asdict(f), "violation": f.is_unexpected} for f in findings],
    }


def _describe(claim: Entry, known: catalog.Catalog, trace: tracing.Trace | None) -> dict[str, Any]:
    namesake = claim["name"].removeprefix(catalog.IN_MATHLIB)
    described = {
        **claim,
        "code": known.links["code"].get(namesake, []),
        "tests": known.links["tests"].get(namesake, []),
        "trace": None,
    }
    # A claim is closed by one reference, so the steps worth reading are those of that theorem.
    name = (claim["proof"] or claim["position"])["name"]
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
    cited = catalog.reachable([name], lambda each: trace.keys() & trace[each]["premises"])
    return sorted(cited[1:])
