"""Time whole commands on Adult with each curator, and measure the Lean curator's memory.

Each time is the median of a few runs, after one that warms the caches. The two curators take turns.
Memory is the peak of the curator's own process, on random rows of 67 columns at k = 8.
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from epsilean import KMeans

APPROXIMATE = "--epsilon 1 --delta 1e-6"
# The command, and its target for the ratio of the times or for the Lean curator's seconds.
CASES = {
    "kmeans": (f"kmeans -k 8 {APPROXIMATE}", "ratio ≤ 3"),
    "adaptive": (f"synth {APPROXIMATE}", ""),
    "marginals": (
        "synth --columns age,race,sex,income --queries marginals:2 --method marginals "
        + APPROXIMATE,
        "",
    ),
    "thresholds": (
        "synth --columns age --queries thresholds --method net --epsilon 1",
        "under 60 s",
    ),
    "points": ("synth --columns age --queries points --method net --epsilon 1", "under 60 s"),
    "listed": (
        "synth --columns sex,income --queries marginals:2 --method net --rows 500 --epsilon 1",
        "",
    ),
}


def seconds(arguments: str, data: Path, curator: str) -> float:
    name, *flags = arguments.split()
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "epsilean", name, data / "adult.csv", *flags]
        command += ["--schema", data / "adult.toml", "--curator", curator, "--out", folder]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start


def peak_bytes(n_rows: int) -> int:
    """Read the process's peak just before it is ended. This needs Linux."""
    peaks, kill = [], subprocess.Popen.kill

    def measure_and_kill(child: subprocess.Popen[bytes]) -> None:
        peaks.extend(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()))
        kill(child)

    rows = np.random.default_rng(0).random((n_rows, 67), np.float32)
    with patch.object(subprocess.Popen, "kill", measure_and_kill):
        KMeans(8, bounds=(0, 1), epsilon=1, delta=1e-6, n_iter=1, curator="lean").fit(rows)
    return 1024 * int(peaks[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[*CASES, "memory"])
    given = parser.parse_args()
    print("| Release | Python, s | Lean, s | Ratio | Target |\n|---|---|---|---|---|")
    for name in filter(CASES.__contains__, given.only):
        arguments, target = CASES[name]
        runs = [
            [seconds(arguments, given.data, curator) for curator in ("python", "lean")]
            for _ in range(given.runs + 1)
        ]
        python, lean = map(median, zip(*runs[1:], strict=True))
        print(
            f"| {name} | {python:.1f} | {lean:.1f} | {lean / python:.1f} | {target} |", flush=True
        )
    if "memory" in given.only:
        print("\n| Rows | Peak MB | Bytes a row |\n|---|---|---|")
        for n_rows in (25_000, 100_000, 400_000):
            peak = peak_bytes(n_rows)
            print(f"| {n_rows:,} | {peak / 1e6:.0f} | {peak // n_rows} |", flush=True)


if __name__ == "__main__":
    main()
