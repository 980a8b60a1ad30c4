"""The adaptive method beside AIM and SWIFT from Google's dpsynth, on the same cells and budget.

Run with `python benchmarks/adaptive_peers.py --data DIR --dpsynth PYTHON --keep DIR [TABLE...]`.
The data is that of `adaptive.py`, with `flights.csv.gz`, `letter.csv` and `pendigits.csv`. PYTHON
is an interpreter that has dpsynth. A peer's run takes minutes, so its rows stay in the `--keep`
folder. Every run kept there is scored, and with no `--dpsynth`, no new one is made. Exits with 1 if
our pairs' error on any table is not 15% below the best AIM's.
"""

import argparse
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from adaptive import BUDGET, from_cells, score, seconds_for, verdict
from census import Census, distances, load

TABLES = ("flights", "letter", "pendigits", "adult", "acs")
MAX_RATIO = 0.85
# About the size of the other tables.
FLIGHTS = 30_000
FLIGHT_BOUNDS = {
    "month": (1, 12),
    "hour": (0, 23),
    "distance": (0, 5_000),
    "air_time": (0, 700),
    "arr_delay": (-90, 300),
}
# These nearly halve the time that jax takes to compile a model.
XLA_FLAGS = (
    "--xla_cpu_use_fusion_emitters=false --xla_backend_optimization_level=1 "
    "--xla_llvm_disable_expensive_passes=true"
)


def load_table(folder: Path, name: str) -> Census:
    """Read a table. Columns with no bounds are categories, and the data's values stand in."""
    if name in ("adult", "acs"):
        return load(folder, name)
    if name == "flights":
        frame = pd.read_csv(folder / "flights.csv.gz", dtype=str).drop(columns="tailnum")
        frame, bounds = frame.sample(FLIGHTS, random_state=0).fillna("N"), FLIGHT_BOUNDS
    else:
        frame = pd.read_csv(folder / f"{name}.csv", dtype=str)
        bounds = dict.fromkeys(frame.columns[:-1], (0, 15 if name == "letter" else 100))
    columns = {column: {"values": sorted(set(frame[column]))} for column in frame}
    for column, (low, high) in bounds.items():
        missing = {"missing": ["N"]} if "N" in columns[column]["values"] else {}
        columns[column] = {"min": low, "max": high, "integer": True, **missing}
    return Census(frame, columns)


def run_peer(options: argparse.Namespace, name: str, table: Census) -> None:
    """Keep one run of the peer, in a file that is named for its settings."""
    settings = [f"{key}={value}" for key, value in sorted(options.settings.items())]
    label = [options.mechanism, *settings, *["compressed"] * options.compress]
    made = options.keep / name / f"{','.join(label)},seed={options.seed}.npz"
    if made.exists():
        return
    made.parent.mkdir(parents=True, exist_ok=True)
    terms = ("mechanism", "settings", "compress", "seed", "limit")
    given = {term: getattr(options, term) for term in terms}
    given |= {"sizes": table.sizes, "budget": BUDGET}
    stored = options.keep / "given.npz"
    np.savez(stored, codes=table.codes(table.frame), given=json.dumps(given))
    command = [options.dpsynth, Path(__file__).with_name("adaptive_dpsynth.py"), stored, made]
    status = subprocess.call(command, env=os.environ | {"XLA_FLAGS": XLA_FLAGS})
    if status:
        print(f"| {name} | {made.stem} | | | | | No table: exit status {status} |")


def compare(options: argparse.Namespace, name: str, table: Census) -> bool:
    ours, seconds = score(partial(from_cells, table), table, options.runs)
    print(f"| {name} | adaptive | {ours[1]:.4f} | {ours[2]:.4f} | {seconds:.0f} | | |")
    met_by_run = []
    for path in sorted((options.keep / name).glob("*.npz")):
        made, target = np.load(path), ""
        theirs = distances(table.codes(table.frame), made["rows"], table.sizes)
        ratio = ours[1] / theirs[1]
        if path.stem.startswith("AIM"):
            met_by_run.append(ratio <= MAX_RATIO)
            target = f"{MAX_RATIO}: {verdict(met_by_run[-1])}"
        print(
            f"| {name} | {path.stem} | {theirs[1]:.4f} | {theirs[2]:.4f} | {made['seconds']:.0f} "
            f"| {ratio:.2f} | {target} |",
            flush=True,
        )
    if not met_by_run:
        print(f"| {name} | AIM | | | | | No run is kept: {verdict(False)} |")
    return bool(met_by_run) and all(met_by_run)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--keep", type=Path, required=True, metavar="DIR")
    parser.add_argument("--dpsynth", type=Path, metavar="PYTHON")
    parser.add_argument("--mechanism", choices=["AIM", "SWIFT"], default="AIM")
    parser.add_argument("--settings", type=json.loads, default={}, help="its options, as JSON")
    parser.add_argument("--compress", action="store_true", help="let it merge rare values")
    parser.add_argument("--seed", type=int, default=0, help="of the peer's run")
    parser.add_argument("--limit", type=int, default=3600, help="CPU seconds for the peer's run")
    parser.add_argument("--runs", type=int, default=5, help="of our method")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    arguments = parser.parse_args()
    seconds_for(100, 2, 1)
    print("| Table | Method | Pairs | Triples | CPU s | Our pairs over its | Target |")
    print("|---|---|---|---|---|---|---|", flush=True)
    results = []
    for name in arguments.tables or TABLES:
        table = load_table(arguments.data, name)
        if arguments.dpsynth:
            run_peer(arguments, name, table)
        results.append(compare(arguments, name, table))
    sys.exit(0 if all(results) else 1)
