"""Time `epsilean verify` on real receipts, the longest among them, once the proofs are built."""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from epsilean import KMeans
from epsilean.lean import project
from epsilean.verification import certificate

CASES = {
    "split": {"n_clusters": 8, "epsilon": 1},
    "lloyd, 100 iterations": {"n_clusters": 8, "epsilon": 1, "method": "lloyd", "n_iter": 100},
    "split, 100 iterations, k = 200": {"n_clusters": 200, "epsilon": 10**4, "n_iter": 100},
}


def main() -> None:
    rng = np.random.default_rng(0)
    points = rng.normal(rng.uniform(0, 10, (300, 3)).repeat(20, axis=0), 0.01)
    root = certificate.built_project()
    with TemporaryDirectory() as folder:
        empty = Path(folder, "Empty.lean")
        empty.write_text(f"import {certificate.MODULE}\n")
        start = time.perf_counter()
        project.run("lean", empty, root=root).check_returncode()
        startup = time.perf_counter() - start
        print("| Receipt | Queries | Seconds | Times Lean's start-up |\n|---|---|---|---|")
        for number, (name, settings) in enumerate(CASES.items()):
            model = KMeans(bounds=(0, 10), delta=1e-6, **settings).fit(points)
            receipt = model.save(Path(folder, str(number))) / "receipt.json"
            queries = len(json.loads(receipt.read_text())["queries"])
            command = [sys.executable, "-m", "epsilean", "verify", receipt]
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            seconds = time.perf_counter() - start
            print(f"| {name} | {queries} | {seconds:.1f} | {seconds / startup:.0f} |")


if __name__ == "__main__":
    main()
