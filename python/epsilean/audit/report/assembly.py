"""Joins the sources' claims to the theorems, the code, the tests and the measurements."""

import tomllib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from datetime import date
from functools import partial
from hashlib import sha256
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field, ValidationError

from epsilean.audit.report import analysts, checks, faults
from epsilean.audit.report.findings import FALSE_ALARM, Check, Finding
from epsilean.errors import InputError, VerificationError
from epsilean.lean import catalog, index, project, toolchain, tracing

FORMAT = "epsilean-audit"
VERSION = 1
_OUR_SOURCES = Path(__file__).with_name("sources.toml")
Status = Literal["proved", "corrected", "refuted", "not formalised"]
STATUSES = get_args(Status)

Report = dict[str, Any]


class _Row(BaseModel, extra="forbid"):
    label: str
    says: str
    status: Status
    note: str = ""
    claims: list[str] = []
    faults: list[str] = []


class _Source(BaseModel, extra="forbid"):
    id: str
    title: str
    summary: str = ""
    citation: str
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
    """Return the report on this installation."""
    listed = sources()
    rows = [row for source in listed for row in source["rows"]]
    _require_claims(name for row in rows for name in row["claims"])
    _require_claims(name for finding in findings for name in finding.claims)
    _require_claims(index.claims())
    for row in rows:
        if missing := set(row["faults"]) - {finding.fault for finding in findings}:
            raise VerificationError(f"The audit names the fault {min(missing)}, but never ran it.")
    known = catalog.shipped()
    return join(listed, known, list(known.claims), findings, trace) | {
        "false_alarm": FALSE_ALARM * sum(finding.method == "sampling" for finding in findings),
        **digest(project.checkout_files()),
    }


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
) -> Report:
    """Gather the named claims, and everything that a reader can follow from them."""
    for row in (row for source in listed for row in source["rows"]):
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


def _describe(
    claim: catalog.Entry, known: catalog.Catalog, trace: tracing.Trace | None
) -> dict[str, Any]:
    described = {
        **claim,
        "code": known.links["code"].get(claim["name"], []),
        "tests": known.links["tests"].get(claim["name"], []),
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
    found, waiting = {name}, [name]
    while waiting:
        for premise in trace[waiting.pop()]["premises"]:
            if premise in trace and premise not in found:
                found.add(premise)
                waiting.append(premise)
    return sorted(found - {name})
