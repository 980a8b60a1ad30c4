"""Renders a report as one HTML page that needs no other file and runs no script."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from epsilean.audit.report.assembly import STATUSES, Report
from epsilean.audit.report.plots import bounds_plot, ratios_plot

JSON_NAME, PAGE_NAME = "audit.json", "audit.html"


def files(report: Report) -> dict[str, bytes]:
    text = json.dumps(report, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    return {JSON_NAME: text.encode(), PAGE_NAME: render(report).encode()}


def render(report: Report) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "summarize": summarize, "figure": figure}
    findings, claims = report["findings"], report["claims"]
    rows = [row for source in report["sources"] for row in source["rows"]]
    in_rows = {name for row in rows for name in row["claims"]}
    return environment.get_template("page.html").render(
        **report,
        statuses=STATUSES,
        tallies={s["id"]: Counter(row["status"] for row in s["rows"]) for s in report["sources"]},
        findings_of=lambda row: [findings[position] for position in row["findings"]],
        linked=lambda names, side: sorted({place for n in names for place in claims[n][side]}),
        other_claims=[name for name in claims if name not in in_rows],
        plots=[bounds_plot(findings), ratios_plot(findings)],
    )


def figure(number: float | None) -> str:
    return "failed" if number is None else f"{number:.3g}"


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def summarize(findings: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Keep, of like findings, the one nearest its bound. Violations and faults come first."""
    groups = defaultdict(list)
    for position, finding in enumerate(findings):
        alike = finding["claims"][0] if finding["method"] == "replay" else finding["title"]
        groups[position if finding["violation"] else alike, finding["quantity"]].append(finding)
    kept = []
    for group in groups.values():
        nearest = max(group, key=lambda finding: (finding["measured"] or 0) / finding["bound"])
        if nearest["method"] == "replay" and len(group) > 1:
            title = f"{nearest['claims'][0]}, in {len(group)} kinds of release"
            nearest = {**nearest, "title": title, "detail": f"Reached by: {nearest['title']}."}
        kept.append(nearest)
    return sorted(kept, key=lambda f: (not f["violation"], not f["fault"], f["method"] == "replay"))
