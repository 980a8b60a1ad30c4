"""The audit of someone else's project: its theorems, its links, and a run of its marked tests."""

from pathlib import Path

from epsilean.audit.report import assembly, testing
from epsilean.audit.report.findings import Finding
from epsilean.lean import catalog, external
from epsilean.lean.index import Entry


def audit_project(folder: Path) -> assembly.Report:
    """Return a report whose `problems` say what stands in the way of signing."""
    papers = folder / "sources.toml"
    listed = assembly.sources(papers) if papers.is_file() else []
    files = external.files(folder, ".py", ".lean", ".toml")
    hashed = assembly.digest({file.relative_to(folder).as_posix(): file for file in files})
    known, theirs = external.load(folder)
    runs = testing.run_tests(folder, ".")
    for run in runs:
        run["theorems"] = [external.resolve(name, theirs) for name in run["theorems"]]
        for name in run["theorems"]:
            # The run also knows the marks that a file, a class or a computed name puts on a test.
            places = known.links["tests"].get(name, [])
            kept = {place for place in places if not run["place"].startswith(f"{place}::")}
            known.links["tests"][name] = sorted({*kept, run["place"]})
    rows = [row for source in listed for row in source["rows"]]
    for row in rows:
        row["claims"] = [external.resolve(name, theirs) for name in row["claims"]]
    named = [(f"{papers.name}, {row['label']}", name) for row in rows for name in row["claims"]]
    for side in ("code", "tests"):
        named += [(places[0], name) for name, places in known.links[side].items()]
    problems = _problems(known, theirs, named, runs)
    for row in rows:
        row["claims"] = [name for name in row["claims"] if name in known.claims]
        if row["status"] in ("proved", "corrected") and not row["claims"]:
            problems.append(f"{papers.name}, {row['label']}: no theorem makes it {row['status']}.")

    cited = {*theirs, *(name for _, name in named if name in known.claims)}
    cited |= {other for name in cited for other in known.claims[name]["rests_on"]}
    findings = [finding for run in runs for finding in _findings(run, cited)]
    report = assembly.join(listed, known, [n for n in known.claims if n in cited], findings, None)
    return report | {
        "project": folder.resolve().name,
        "passed": report["passed"] and not problems,
        "problems": problems,
        "results": testing.results(runs),
        "false_alarm": sum(run["false_alarm"] for run in runs),
        **hashed,
    }


def _problems(
    known: catalog.Catalog,
    theirs: dict[str, Entry],
    named: list[tuple[str, str]],
    runs: list[testing.Run],
) -> list[str]:
    problems = [fault for theorem in theirs.values() if (fault := catalog.unproved(theorem))]
    for place, name in named:
        if name not in known.claims:
            problems.append(f"{place}: {external.link_fault(name, theirs)}")
    problems += testing.failures(runs)
    tested = {name for run in runs if run["outcome"] != "skipped" for name in run["theorems"]}
    for name, places in known.links["code"].items():
        if name in known.claims and name not in tested:
            problems.append(f"{places[0]} implements {name}, but no test of it ran.")
    if not tested:
        problems.append(
            "No test with @pytest.mark.theorem ran, so nothing ties code to the proofs."
        )
    return list(dict.fromkeys(problems))


def _findings(run: testing.Run, cited: set[str]) -> list[Finding]:
    """Keep the largest loss that was measured against each of a test's claims."""
    claims = tuple(name for name in run["theorems"] if name in cited)
    kept = {}
    for bound in sorted(run["bounds"], key=lambda bound: bound["measured"]):
        # A test that survives a refuted claim is showing that it can catch a wrong mechanism.
        planted = bound["measured"] > bound["bound"] and run["outcome"] != "failed"
        title = run["title"] + ", on a mechanism that it expects to fail" * planted
        finding = Finding(
            title, "sampling", claims, **bound, fault=run["place"] if planted else None
        )
        kept[finding.quantity, finding.bound, planted] = finding
    return list(kept.values())
