"""Time `epsilean verify` on real receipts, the longest among them, once the proofs are built."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from epsilean import KMeans, synthesize
from epsilean.lean import project
from epsilean.verification import certificate

TARGET_SECONDS = 5
CASES = {
    "split": {"n_clusters": 8, "epsilon": 1},
    "lloyd, 100 iterations": {"n_clusters": 8, "epsilon": 1, "method": "lloyd", "n_iter": 100},
    "split, 100 iterations, k = 200": {"n_clusters": 200, "epsilon": 10**4, "n_iter": 100},
}


def releases() -> Iterator[tuple[str, Callable[[Path], Path]]]:
    """Yield each release's name, and what saves it."""
    rng = np.random.default_rng(0)
    points = rng.normal(rng.uniform(0, 10, (300, 3)).repeat(20, axis=0), 0.01)
    for name, settings in CASES.items():
        yield name, KMeans(bounds=(0, 10), delta=1e-6, **settings).fit(points).save
    sizes = {f"x{column}": 2 + column % 9 for column in range(100)}
    table = {name: rng.integers(size, size=5_000) for name, size in sizes.items()}
    schema = {name: {"values": list(range(size))} for name, size in sizes.items()}
    yield "adaptive, 100 columns", synthesize(table, schema=schema, epsilon=1, delta=1e-6).save


def main() -> None:
    root = certificate.built_project()
    with TemporaryDirectory() as folder:
        empty = Path(folder, "Empty.lean")
        empty.write_text(f"import {certificate.MODULE}\n")
        start = time.perf_counter()
        project.run("lean", empty, root=root).check_returncode()
        startup = time.perf_counter() - start
        print("| Receipt | Queries | Seconds | Times Lean's start-up |\n|---|---|---|---|")
        for number, (name, save) in enumerate(releases()):
            receipt = save(Path(folder, str(number))) / "receipt.json"
            queries = len(json.loads(receipt.read_text())["queries"])
            command = [sys.executable, "-m", "epsilean", "verify", receipt]
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            seconds = time.perf_counter() - start
            print(f"| {name} | {queries} | {seconds:.1f} | {seconds / startup:.0f} |")
        print(f"\nTarget: under {TARGET_SECONDS} s each.")


if __name__ == "__main__":
    main()
