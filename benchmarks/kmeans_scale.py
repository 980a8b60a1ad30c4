"""The memory and the time of private k-means on ten million rows of 32 columns.

Run with `python benchmarks/kmeans_scale.py`, on Linux, with 3 GB of memory and 2 GB of temporary
disk. Memory is the peak resident size. Exits with 1 if a target is missed.
"""

import gc
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from epsilean import KMeans

MILLION, WIDTH, K = 1_000_000, 32, 16
NAMES = [f"x{j}" for j in range(WIDTH)]
# The child reads its own peak: the one that the system reports to a parent includes the parent's.
COMMAND = """
import atexit, pathlib
from epsilean.cli.app import main
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
main()
"""


def blobs(millions: int) -> NDArray[np.float32]:
    rng, rows = np.random.default_rng(0), np.empty((millions * MILLION, WIDTH), np.float32)
    centers = rng.uniform(-0.6, 0.6, (K, WIDTH)).astype(np.float32)
    for part in np.split(rows, 10 * millions):
        rng.standard_normal(out=part, dtype=np.float32)
        part[:] = centers[rng.integers(K, size=len(part))] + part / 10
    return rows


def status_bytes(field: str, text: str | None = None) -> int:
    text = text or Path("/proc/self/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", text)[1])


def fit(rows: NDArray[np.float32]) -> tuple[float, float]:
    """Return the seconds, and the memory beyond the input as a part of the input's size."""
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = status_bytes("VmRSS"), time.perf_counter()
    KMeans(K, bounds=(-1, 1), epsilon=1, delta=1e-6).fit(rows)
    return time.perf_counter() - start, (status_bytes("VmHWM") - before) / rows.nbytes


def from_parquet(rows: NDArray[np.float32]) -> tuple[float, int]:
    """Return the seconds and the peak bytes of the whole command."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        columns = pa.schema([(column, pa.float32()) for column in NAMES])
        with parquet.ParquetWriter(folder / "rows.parquet", columns, use_dictionary=False) as file:
            for part in np.split(rows, len(rows) // MILLION):
                file.write_table(pa.table(list(part.T), NAMES))
        bounds = "".join(f"{column} = {{ min = -1, max = 1 }}\n" for column in NAMES)
        (folder / "rows.toml").write_text(f"[columns]\n{bounds}")
        arguments = f"kmeans rows.parquet --schema rows.toml -k {K} --epsilon 1 --delta 1e-6"
        command = [sys.executable, "-c", COMMAND, *arguments.split(), "--out", "out"]
        start = time.perf_counter()
        output = subprocess.check_output(command, cwd=folder, text=True)
        return time.perf_counter() - start, status_bytes("VmHWM", output)


def main() -> bool:
    rows = blobs(10)
    fit(rows[: MILLION // 5])
    small, large = fit(rows[:MILLION]), fit(rows)
    growth = large[0] / small[0]
    seconds, peak = from_parquet(rows)
    results = [
        (
            "1e6 rows in memory",
            small[0],
            f"{small[1]:.2f} of the input, at most 0.6",
            small[1] <= 0.6,
        ),
        (
            "1e7 rows in memory",
            large[0],
            f"{large[1]:.2f} of the input, at most 0.6",
            large[1] <= 0.6,
        ),
        ("1e7 rows from Parquet", seconds, f"{peak / 1e9:.2f} GB in all, under 1", peak < 1e9),
    ]
    print("| Split, 32 columns, k = 16 | Seconds | Memory, and its target |\n|---|---|---|")
    for label, taken, memory, met in results:
        print(f"| {label} | {taken:.1f} | {memory}: {'met' if met else 'MISSED'} |")
    linear = growth <= 12
    print(f"\nTen times the rows take {growth:.1f} times as long, at most 12: ", end="")
    print("met." if linear else "MISSED.")
    return linear and all(met for *_, met in results)


if __name__ == "__main__":
    sys.exit(not main())
