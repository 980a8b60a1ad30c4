"""Runs the tests that name a theorem, and reads their results."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from epsilean.audit.report.findings import Outcome
from epsilean.errors import InputError
from epsilean.lean import project

Run = dict[str, Any]

_NO_TESTS = 5  # pytest's exit status
_WORST_FIRST = ("failed", "skipped", "passed")
# An installed package has the tests, but not pyproject.toml.
_OUR_SETTINGS = ("--rootdir=.", "--import-mode=importlib", "-o", "pythonpath=tests")


def run_our_tests(everything: bool) -> tuple[Outcome, list[Run]]:
    """Run the loss tests, or every test that names a claim."""
    name, folder = ("Tests", "tests") if everything else ("Loss tests", "tests/loss")
    if everything and not (project.sources() / "tests" / "fixtures").is_dir():
        return Outcome(name, "skipped", "--all-tests needs a checkout, with its fixtures."), []
    if find_spec("pytest") is None:
        return Outcome(name, "skipped", "They need pytest. Run `pip install pytest`."), []
    try:
        runs = run_tests(project.sources(), *_OUR_SETTINGS, folder)
    except InputError as error:
        return Outcome(name, "failed", str(error)), []
    counts = Counter(results(runs).values())
    tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))
    detail = "\n".join([f"{tally}.", *failures(runs)])
    if counts["failed"] or not counts["passed"]:
        return Outcome(name, "failed", detail), runs
    return Outcome(name, "skipped" if counts["skipped"] else "passed", detail), runs


def results(runs: list[Run]) -> dict[str, str]:
    """Give each test the worst outcome of its cases."""
    worst_last = sorted(runs, key=lambda run: -_WORST_FIRST.index(run["outcome"]))
    return dict(sorted({run["place"]: run["outcome"] for run in worst_last}.items()))


def failures(runs: list[Run]) -> list[str]:
    return [f"{r['place']} failed: {r['message']}" for r in runs if r["outcome"] == "failed"]


def run_tests(folder: Path, *arguments: str) -> list[Run]:
    """Run the marked tests in a process of their own, with the recorder for a plugin."""
    with tempfile.TemporaryDirectory() as scratch:
        written = Path(scratch, "results.xml")
        plugins = ("no:epsilean", "no:cacheprovider", "epsilean.audit.report.recorder")
        command = [sys.executable, "-m", "pytest", "-q", "-m", "theorem", f"--junitxml={written}"]
        finished = subprocess.run(
            [*command, *(f"-p{plugin}" for plugin in plugins), *arguments],
            cwd=folder,
            env={**os.environ, "HYPOTHESIS_STORAGE_DIRECTORY": scratch},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        output = (finished.stdout + finished.stderr)[-4000:]
        if finished.returncode not in (0, 1, _NO_TESTS) or not written.exists():
            raise InputError(f"pytest could not run the tests in {folder}. Mend that.\n{output}")
        runs = [run for case in ElementTree.parse(written).iter("testcase") for run in _runs(case)]
    # A test that kills its worker leaves no record of its theorems, and must not pass for that.
    if finished.returncode == 1 and not failures(runs):
        raise InputError(f"pytest failed in {folder}, outside any test. Mend that.\n{output}")
    return runs


def _runs(case: ElementTree.Element) -> list[Run]:
    """Read what the recorder noted of one case, if anything."""

    def recorded(name: str) -> list[Any]:
        found = case.findall(f"properties/property[@name='epsilean_{name}']")
        return [json.loads(element.attrib["value"]) for element in found]

    faults = [*case.findall("failure"), *case.findall("error")]
    run = {
        "title": case.get("name"),
        "outcome": "failed" if faults else "passed" if case.find("skipped") is None else "skipped",
        "message": faults[0].get("message", "") if faults else "",
        "bounds": recorded("bound"),
        "false_alarm": sum(recorded("false_alarm")),
    }
    tests = recorded("test")[:1]
    if not tests and run["outcome"] == "skipped":  # a whole file, whose tests were never collected
        tests = [{"place": case.get("name"), "theorems": []}]
    return [test | run for test in tests]
