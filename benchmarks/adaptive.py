"""Whole census tables by the adaptive method: their errors, and the time and memory that they take.

Run with `python benchmarks/adaptive.py --data DIR [--peer SCRIPT] [--old DIR] [PART...]`. The data
is `adult.csv`, `adult.toml`, `acs-2019.csv` and `acs-dictionary.json`, and `--old` is the `python`
folder of an earlier release. Errors are means over seeded runs, and times are CPU seconds after one
small run to warm up. Exits with 1 on a missed target.

A peer is a Python file with `Curator(codes, rho, generator)`, and with
`synthesize(curator, sizes, ordered, generator)`, which returns rows of codes.
"""

import argparse
import json
import os
import pickle
import resource
import subprocess
import sys
import time
import tomllib
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from census import ACS_WEIGHTS, BINS, Census, distances, load
from sklearn.linear_model import LinearRegression, LogisticRegression
from threadpoolctl import threadpool_limits

from epsilean import synthesize
from epsilean.core.accounting import rho_for
from epsilean.core.arrays import IntArray

BUDGET: dict[str, Any] = {"epsilon": 1, "delta": 1e-6}
# The most two-way and three-way total variation, and the most time as a multiple of the peer's.
TARGETS, MAX_RATIO = {"adult": (0.025, 0.060), "acs": (0.039, 0.090)}, 1.5
MAX_INCOME_ERROR, MAX_GIGABYTES, MAX_GROWTH = 0.05, 2, 1.25
# Categories that have an order.
RANKED = ("PINCP_DECILE", "EDU")

Method = Callable[[IntArray, int], IntArray]


def from_cells(table: Census, codes: IntArray, seed: int) -> IntArray:
    """Synthesize the cells' numbers, which is what a peer is given."""
    schema: dict[str, Any] = {}
    for (name, entry), size in zip(table.columns.items(), table.sizes, strict=True):
        schema[name] = {"values": list(range(size))}
        if "min" in entry or name in RANKED:
            missing = [str(size - 1)] * ("missing" in entry)
            schema[name] = {"min": 0, "max": size - 1 - len(missing), "integer": True}
            schema[name] |= {"missing": missing} if missing else {}
    frame = pd.DataFrame(codes, columns=list(schema))
    made = synthesize(frame, schema=schema, insecure_seed=seed, **BUDGET).table
    last_cells = {name: size - 1 for name, size in zip(schema, table.sizes, strict=True)}
    return np.asarray(made.fillna(last_cells), int)


def from_values(table: Census, bins: bool, codes: IntArray, seed: int) -> IntArray:
    """Synthesize the values themselves, and only then put them in cells."""
    schema = {
        name: entry | ({"bins": BINS} if bins and "min" in entry else {})
        for name, entry in table.columns.items()
    }
    frame = table.frame[: len(codes)]
    return table.codes(synthesize(frame, schema=schema, insecure_seed=seed, **BUDGET).table)


def by_peer(peer: Any, table: Census, codes: IntArray, seed: int) -> IntArray:
    generator, rho = np.random.default_rng(seed), float(rho_for(Fraction(1), Fraction(1, 10**6)))
    ordered = ["min" in entry or name in RANKED for name, entry in table.columns.items()]
    with threadpool_limits(1):
        curator = peer.Curator(codes, rho, generator)
        return np.asarray(peer.synthesize(curator, table.sizes, ordered, generator))


def score(method: Method, table: Census, runs: int) -> tuple[Any, float]:
    codes = table.codes(table.frame)
    errors, seconds = [], 0.0
    for seed in range(runs):
        start = time.process_time()
        made = method(codes, seed)
        seconds += time.process_time() - start
        errors.append(distances(codes, made, table.sizes))
    return np.mean(errors, axis=0), seconds / runs


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def accuracy(options: argparse.Namespace, *, values: bool = False) -> bool:
    print(
        "| Table | Method | 1-way | 2-way | 3-way | CPU s | Target |\n|---|---|---|---|---|---|---|"
    )
    all_met = True
    for name, (pairs, triples) in TARGETS.items():
        table, peer_seconds = load(options.data, name), np.inf
        methods: dict[str, Method] = {"cells": partial(from_cells, table)}
        if values:
            methods = {
                "values, with bins": partial(from_values, table, True),
                "values, with bounds alone": partial(from_values, table, False),
            }
        elif options.peer:
            sys.path.append(str(options.peer.parent))
            methods = {"peer": partial(by_peer, import_module(options.peer.stem), table), **methods}
            tiny = Census(table.frame[:99], dict(list(table.columns.items())[:3]))
            by_peer(import_module(options.peer.stem), tiny, tiny.codes(tiny.frame), 0)
        for label, method in methods.items():
            errors, seconds = score(method, table, options.runs)
            target = ""
            if label == "peer":
                peer_seconds = seconds
            elif label == "cells":
                met = errors[1] <= pairs and errors[2] <= triples
                met &= seconds <= MAX_RATIO * peer_seconds
                target, all_met = f"{pairs}, {triples}, {MAX_RATIO}×: {verdict(met)}", all_met & met
            shown = " | ".join(f"{error:.4f}" for error in errors)
            print(f"| {name} | {label} | {shown} | {seconds:.1f} | {target} |", flush=True)
    return all_met


def incomes(options: argparse.Namespace) -> bool:
    """Release all 24 columns at ε = 2, with no bins, under tight bounds and loose ones."""
    frame = pd.read_csv(options.data / "acs-2019.csv", dtype=str)
    real = pd.to_numeric(frame["PINCP"], errors="coerce")
    schema = load(options.data, "acs").columns
    schema |= {name: {"min": 0, "max": 9_999, "integer": True} for name in ACS_WEIGHTS}
    print("| Bounds of income | Mean, worst error | Median, worst error | Zeros | Target |")
    print(f"|---|---|---|---|---|\n| (real) | | | {(real == 0).mean():.1%} | |")
    all_met = True
    for bounds in (schema["PINCP"], {"min": -1e9, "max": 1e12, "missing": ["N"]}):
        found = []
        for seed in range(options.runs):
            terms = BUDGET | {"epsilon": 2, "insecure_seed": seed}
            made = synthesize(frame, schema=schema | {"PINCP": bounds}, **terms).table["PINCP"]
            ratios = made.mean() / real.mean(), made.median() / real.median()
            found.append([*np.abs(np.subtract(ratios, 1)), (made == 0).sum() / len(made)])
        (mean, median, _), zeros = np.max(found, axis=0), np.mean(found, axis=0)[2]
        all_met &= (met := max(mean, median) <= MAX_INCOME_ERROR)
        print(
            f"| {bounds['min']:,.0f} to {bounds['max']:,.0f} | {mean:.1%} | {median:.1%} "
            f"| {zeros:.1%} | {MAX_INCOME_ERROR:.0%}: {verdict(met)} |",
            flush=True,
        )
    return all_met


def seconds_for(rows: int, width: int, rho: float) -> float:
    """Time columns that share 5 hidden factors: half with bounds alone, half of 8 values."""
    generator = np.random.default_rng(0)
    hidden = generator.normal(size=(rows, 5)) @ generator.normal(size=(5, width))
    data, schema = {}, {}
    for column, line in enumerate((hidden + generator.normal(size=hidden.shape)).T):
        data[f"x{column}"] = np.exp(line / 3) if column % 2 else np.rint(line + 4).clip(0, 7)
        schema[f"x{column}"] = {"min": 0, "max": 1e6} if column % 2 else {"values": [*range(8)]}
    start = time.process_time()
    synthesize(data, schema=schema, rho=rho, insecure_seed=0)
    return time.process_time() - start


def scale(options: argparse.Namespace) -> bool:
    # ρ falls as the rows grow, so that both runs have the same number of rounds.
    few, many = (seconds_for(rows, 12, (5_000 / rows) ** 2) for rows in (100_000, 800_000))
    linear = many <= 8 * MAX_GROWTH * few
    print(f"12 columns: {few:.1f} s for 100,000 rows, {many:.1f} s for 800,000: {verdict(linear)}")
    seconds = seconds_for(20_000, 100, 0.06)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    small = peak <= MAX_GIGABYTES
    print(f"100 columns, 20,000 rows: {seconds:.0f} s, and {peak:.2f} GB at most: {verdict(small)}")
    return linear and small


def by_earlier_release(function: Callable[..., Any], *arguments: Any, old: Path) -> Any:
    """Call one of this file's functions in a process that imports the release in `old`."""
    script = (
        "from adaptive import *; seconds_for(100, 2, 1); "
        f"print(json.dumps({function.__name__}(*pickle.load(sys.stdin.buffer))))"
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [old, Path(__file__).parent]))}
    command = [sys.executable, "-c", script]
    return json.loads(subprocess.check_output(command, input=pickle.dumps(arguments), env=env))


def million_rows(folder: Path) -> tuple[float, float]:
    """Return the CPU seconds and the pairs' error of one run on a million rows drawn from Adult."""
    table = load(folder, "adult")
    frame = table.frame.sample(10**6, replace=True, random_state=0)
    start = time.process_time()
    made = synthesize(frame, schema=table.columns, insecure_seed=0, **BUDGET).table
    seconds = time.process_time() - start
    return seconds, distances(
        table.codes(table.frame)[frame.index], table.codes(made), table.sizes
    )[1]


def million(options: argparse.Namespace) -> bool:
    seconds, error = million_rows(options.data)
    print(f"A million rows of Adult: {seconds:.1f} s, and pairs are off by {error:.4f}.")
    if options.old is None:
        return True
    before, error = by_earlier_release(million_rows, options.data, old=options.old)
    met = seconds <= before / 2
    print(f"The earlier release: {before:.1f} s, and {error:.4f}. Half the time: {verdict(met)}")
    return met


def least_squares(outcome: Any, *terms: Any) -> Any:
    return LinearRegression().fit(np.column_stack(terms), outcome).coef_


def income_coefficients(acs: pd.DataFrame) -> Any:
    t = acs[(acs.PINCP > 0) & acs.AGEP.between(25, 64) & acs.EDU.notna()]
    age, schooling = (t.AGEP - 45) / 10, [t.EDU.isin([7, 8]), t.EDU == 9, t.EDU >= 10]
    traits = t.SEX == 2, t.RAC1P == 2, t.DPHY == 1
    return least_squares(np.log(t.PINCP), age, age**2, *schooling, *traits)


def other_coefficients(acs: pd.DataFrame) -> Any:
    """Regress the adults' ratio of income to poverty, owning a home, and difficulty in walking."""
    t = acs[(acs.AGEP >= 18) & acs.POVPIP.notna() & acs.EDU.notna()]
    married, black, walking = t.MSP == 1, t.RAC1P == 2, t.DPHY == 1
    return np.r_[
        least_squares(t.POVPIP, t.AGEP, t.EDU, married, black, t.OWN_RENT == 2, walking),
        least_squares(t.OWN_RENT == 1, t.AGEP, t.POVPIP, married, t.DENSITY > 5000, black),
        least_squares(walking, t.AGEP, t.EDU, t.POVPIP, t.DREM == 1, t.DEAR == 1),
    ]


def logit_coefficients(adult: pd.DataFrame) -> Any:
    numbers = adult[["age", "education_num", "hours_per_week"]].astype(float) / 10
    married = adult.marital_status == "Married-civ-spouse"
    terms = np.column_stack([numbers, adult.sex == "Female", adult.race == "Black", married])
    return LogisticRegression(C=np.inf, max_iter=500).fit(terms, adult.income == ">50K").coef_[0]


def impossible_share(acs: pd.DataFrame) -> float:
    """Return the share of the rows that contradict NIST's dictionary. No real row does."""
    child, toddler, in_group_quarters = acs.AGEP < 15, acs.AGEP < 5, acs.HOUSING_TYPE > 1
    faults = [
        *(child != acs[name].isna() for name in ("PINCP", "PINCP_DECILE", "MSP")),
        *(child & acs[name].notna() for name in ("INDP_CAT", "DVET")),
        *(toddler != acs[name].isna() for name in ("DPHY", "DREM")),
        (acs.AGEP < 3) != acs.EDU.isna(),
        acs.NOC >= acs.NPF,
        in_group_quarters != (acs.OWN_RENT == 0),
        in_group_quarters & acs.NPF.notna(),
    ]
    return float(np.any(faults, axis=0).mean())


# Each figure's table, and the least and the most that it may be as a multiple of the real one.
FIGURES: dict[str, tuple[str, Callable[[pd.DataFrame], Any], float, float]] = {
    "Eight coefficients of log income, on ACS": ("acs", income_coefficients, 0.9, 1.1),
    "Sixteen coefficients of three other regressions": ("acs", other_coefficients, 0.9, 1.1),
    "Mean income with no diploma": ("acs", lambda t: t.PINCP[t.EDU <= 4].mean(), 0.7, 1.3),
    "Hearing difficulty at 75 and over": (
        "acs",
        lambda t: (t.DEAR[t.AGEP >= 75] == 1).mean(),
        0.7,
        1.3,
    ),
    "Six coefficients of a logit, on Adult": ("adult", logit_coefficients, 0.95, 1.1),
}


def relation_figures(folder: Path, runs: int) -> list[float]:
    """Return the median ratio of each of `FIGURES`, and then the mean share of impossible rows."""

    def real_and_synthetic(name: str, schema: Any) -> list[pd.DataFrame]:
        real = pd.read_csv(folder / name, dtype=str)
        made = (synthesize(real, schema=schema, insecure_seed=s, **BUDGET) for s in range(runs))
        return [real, *(release.table for release in made)]

    command = [sys.executable, "-m", "epsilean", "schema", folder / "acs-2019.csv"]
    draft = subprocess.check_output([*command, "--dictionary", folder / "acs-dictionary.json"])
    acs = real_and_synthetic("acs-2019.csv", tomllib.loads(draft.decode()))
    tables = {
        "acs": [table.apply(pd.to_numeric, errors="coerce").astype(float) for table in acs],
        "adult": real_and_synthetic("adult.csv", folder / "adult.toml"),
    }
    ratios = []
    for name, figure, _, _ in FIGURES.values():
        real, *made = map(figure, tables[name])
        ratios.append(float(np.median(np.divide(made, real))))
    return [*ratios, float(np.mean([*map(impossible_share, tables["acs"][1:])]))]


def relations(options: argparse.Namespace) -> bool:
    """Set regressions and groups' means beside the real ones. The ACS schema has no rules."""
    columns = {"Synthetic over real": relation_figures(options.data, options.runs)}
    if options.old is not None:
        columns["The earlier release"] = by_earlier_release(
            relation_figures, options.data, options.runs, old=options.old
        )
    *ratios, impossible = zip(*columns.values(), strict=True)
    print(f"| Figure | {' | '.join(columns)} | Target |\n{'|---' * (len(columns) + 2)}|")
    all_met = True
    for (name, (_, _, low, high)), found in zip(FIGURES.items(), ratios, strict=True):
        all_met &= (met := low <= found[0] <= high)
        shown = " | ".join(f"{ratio:.2f}" for ratio in found)
        print(f"| {name} | {shown} | {low} to {high}: {verdict(met)} |")
    met = options.old is None or impossible[0] <= impossible[1] / 2
    target = "" if options.old is None else f"half: {verdict(met)}"
    shown = " | ".join(f"{share:.1%}" for share in impossible)
    print(f"| Impossible rows on ACS, as a share | {shown} | {target} |")
    return all_met and met


PARTS: dict[str, Callable[[argparse.Namespace], bool]] = {
    "accuracy": accuracy,
    "values": partial(accuracy, values=True),
    "incomes": incomes,
    "relations": relations,
    "scale": scale,
    "million": million,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--peer", type=Path, metavar="SCRIPT")
    parser.add_argument("--old", type=Path, metavar="DIR")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    seconds_for(100, 2, 1)
    results = [PARTS[part](arguments) for part in arguments.parts or PARTS]
    sys.exit(0 if all(results) else 1)
