"""Renders a report as one HTML page that needs no other file and runs no script."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from epsilean.audit.report.assembly import STATUSES, Report
from epsilean.audit.report.graph import layouts
from epsilean.audit.report.plots import bounds_plot
from epsilean.lean.catalog import IN_MATHLIB, reachable, unproved

JSON_NAME, PAGE_NAME = "audit.json", "audit.html"
# Reports of this format version were stored without these keys.
_OPTIONAL: Report = {
    **dict.fromkeys(("project", "lean", "sha256")),
    **{key: {} for key in ("definitions", "python", "power", "results")},
    **{key: [] for key in ("problems", "checks")},
    "proved": True,
}
_OPTIONAL_IN_ROW: dict[str, Any] = {"quote": "", "credit": "", "beside": []}
_OPTIONAL_IN_CLAIM: dict[str, Any] = {"definitions": [], "rests_on": []}


def files(report: Report) -> dict[str, bytes]:
    text = json.dumps(report, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    return {JSON_NAME: text.encode(), PAGE_NAME: render(report).encode()}


def render(report: Report) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "summarize": summarize, "figure": figure}
    environment.filters |= {"short": _short, "lines": _lines, "bare": _bare}
    report = _OPTIONAL | report
    claims = {name: _OPTIONAL_IN_CLAIM | claim for name, claim in report["claims"].items()}
    findings = [{**finding, "number": n} for n, finding in enumerate(report["findings"], 1)]
    sources = [{"link": ""} | source for source in report["sources"]]
    for source in sources:
        source["rows"] = [
            _OPTIONAL_IN_ROW | row | {"anchor": f"{source['id']}-{n}", "source": source["title"]}
            for n, row in enumerate(source["rows"], 1)
        ]
    rows = [row for source in sources for row in source["rows"]]

    def linked(names: Iterable[str], side: str) -> list[str]:
        return sorted({place for name in names for place in claims[name][side]})

    def used_in_mathlib(name: str) -> list[str]:
        """A definition of `Proofs/` leads on to our own reals, and so is not followed."""
        definition = report["definitions"][name]
        in_mathlib = definition["position"]["file"].startswith(IN_MATHLIB)
        return list(definition["definitions"]) if in_mathlib else []

    return environment.get_template("page.html").render(
        report | {"claims": claims, "findings": findings, "sources": sources},
        statuses=STATUSES,
        unchecked=any(row["status"] == "unchecked" for row in rows),
        tallies={s["id"]: Counter(row["status"] for row in s["rows"]) for s in report["sources"]},
        findings_of=lambda row: [findings[position] for position in row["findings"]],
        findings_on=lambda *names: [f for f in findings if set(names) & set(f["claims"])],
        rows_of=lambda name: [row for row in rows if name in row["claims"]],
        claims_with=lambda key, value: [name for name in claims if value in claims[name][key]],
        linked=linked,
        definitions_behind=lambda claim: reachable(claim["definitions"], used_in_mathlib),
        unproved=unproved,
        # On paper a link is followed by its number.
        numbers={
            letter: {name: f"{letter}{n}" for n, name in enumerate(names, 1)}
            for letter, names in (
                ("L", claims),
                ("D", report["definitions"]),
                ("P", linked(claims, "code")),
                ("T", linked(claims, "tests")),
            )
        },
        graphs=layouts({name: claim["rests_on"] for name, claim in claims.items()}),
        plot=None if report["project"] else bounds_plot(findings),
    )


def _short(name: str) -> str:
    return name.removeprefix("Epsilean.").removeprefix("python/epsilean/")


def _bare(source: str) -> str:
    """Leave out a Lean declaration's docstring."""
    return re.sub(r"\A\s*/--.*?-/\s*", "", source, flags=re.DOTALL)


def _lines(source: str, first: int) -> list[tuple[int, str]]:
    return list(enumerate(source.split("\n"), first))


def figure(number: float | None) -> str:
    return "failed" if number is None else f"{number:.3g}"


def _prose(text: str, claims: Container[str]) -> Markup:
    """Mark up a docstring's code, with a link wherever it names a claim."""

    def code(match: re.Match[str]) -> str:
        marked = f"<code>{match[1]}</code>"
        link = f'<a class="ref" href="#theorem-{match[1]}">{marked}</a>'
        return link if match[1] in claims else marked

    return Markup(re.sub(r"`([^`]+)`", code, str(escape(text))))


def summarize(findings: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Keep, of like findings, the one nearest its bound. Violations and faults come first."""
    groups = defaultdict(list)
    for position, finding in enumerate(findings):
        alike = finding["claims"][0] if finding["method"] == "replay" else finding["title"]
        groups[position if finding["violation"] else alike, finding["quantity"]].append(finding)
    kept = []
    for group in groups.values():
        nearest = max(group, key=lambda f: (f["measured"] or 0) / (f["bound"] or 1))
        if nearest["method"] == "replay" and len(group) > 1:
            title = f"{nearest['claims'][0]}, in {len(group)} kinds of release"
            nearest = {**nearest, "title": title, "detail": f"Reached by: {nearest['title']}."}
        kept.append(nearest)
    return sorted(kept, key=lambda f: (not f["violation"], not f["fault"], f["method"] == "replay"))
