"""Whether reading is linear and bounded in memory, and whether a few odd rows slow it.

Run with `python benchmarks/reading.py`. Exits with 1 if
a few odd rows cost over 1.5 times the clean file's CPU time, if any file takes over 1 GB, or if
four times the rows take over six times as long.
"""

import gzip
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from epsilean.tables.schema import load_schema
from epsilean.vault.reading.table import open_table

ROWS, EVERY = 1_000_000, 32_000
MAX_ODD_RATIO, MAX_GROWTH, MAX_MEGABYTES = 1.5, 6, 1000
ODD_ROWS = {
    "a short row": b"1,2,3",
    "a long row": b"1," * 12 + b"1",
    "a quoted line break": b"1," * 9 + b'"two\nlines"',
    "a lone carriage return": b"1," * 9 + b"two\rlines",
    "a word for a number": b"none," * 9 + b"x",
    "a date for a number": b"1/2/3," * 9 + b"x",
}


def numbers(count: int) -> dict[str, Any]:
    return {f"c{index}": {"min": 0, "max": 100, "missing": [""]} for index in range(count)}


def lines_of(rows: int, columns: int) -> list[bytes]:
    """A header and random rows, of which a thousand are distinct."""
    values = np.random.default_rng(0).uniform(0, 100, (min(rows, 1000), columns)).round(4)
    distinct = [",".join(map(str, row)).encode() for row in values.tolist()]
    return [",".join(numbers(columns)).encode(), *distinct * (rows // len(distinct))]


def read(paths: list[Path], used: int, repeats: int) -> tuple[list[float], float]:
    schema, seconds = load_schema(numbers(used)), np.empty((repeats, len(paths)))
    for repeat, index in np.ndindex(seconds.shape):
        start = time.process_time()
        for _ in open_table(paths[index], schema, "replace").features():
            pass
        seconds[repeat, index] = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds.min(axis=0).tolist(), peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(paths: list[Path], used: int, repeats: int) -> tuple[list[float], float]:
    """Read the files in turn, in a new process. Return each one's least time, and the peak MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(read, paths, used, repeats).result()


def by_arrow(path: Path) -> float:
    start = time.process_time()
    csv.read_csv(path, csv.ReadOptions(use_threads=False))
    return time.process_time() - start


def short_rows(path: Path, scale: int) -> None:
    path.write_bytes(gzip.compress(lines_of(1, 2000)[0] + b"\n1,2,3,4" * 100_000 * scale))


def long_string(path: Path, scale: int) -> None:
    text = pa.DictionaryArray.from_arrays(np.zeros(250_000 * scale, np.int32), ["x" * 10_000])
    parquet.write_table(pa.table({"c0": text}), path, compression="zstd", store_schema=False)


def blank_lines(path: Path, scale: int) -> None:
    path.write_bytes(b"c0\n1" + b"\n" * 1_000_000 * scale + b"1\n")


def wide_rows(path: Path, scale: int) -> None:
    path.write_bytes(b"\n".join(lines_of(500 * scale, 5000)))


HARD_FILES: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "400,000 rows of 4 cells under 2,000 names": (short_rows, 4),
    "Parquet, 10 kB of text a million times": (long_string, 1),
    "4 million blank lines in one column": (blank_lines, 1),
    "2,000 rows of 5,000 columns": (wide_rows, 5000),
}


def odd_rows_are_cheap(folder: Path) -> bool:
    lines, paths = lines_of(ROWS, 10), [folder / name for name in ("clean", *ODD_ROWS)]
    for path, odd in zip(paths, [lines[1], *ODD_ROWS.values()], strict=True):
        lines[EVERY::EVERY] = [odd] * (ROWS // EVERY)
        path.write_bytes(b"\n".join(lines))
    (clean, *others), megabytes = measure(paths, 9, repeats=4)
    print(f"{ROWS:,} clean rows: {clean:.2f} s; pyarrow {by_arrow(paths[0]):.2f} s")
    for name, seconds in zip(ODD_ROWS, others, strict=True):
        print(f"  with {name} in every {EVERY:,}: {seconds / clean:.2f} times that")
    print(f"  at most {megabytes:.0f} MB")
    return max(others) <= MAX_ODD_RATIO * clean and megabytes <= MAX_MEGABYTES


def hard_files_are_linear(folder: Path) -> bool:
    passed, paths = True, [folder / "quarter", folder / "whole"]
    for name, (write, used) in HARD_FILES.items():
        write(paths[0], 1)
        write(paths[1], 4)
        (quarter, whole), megabytes = measure(paths, used, repeats=2)
        print(f"{name}: {whole:.2f} s, {whole / quarter:.1f} times a quarter, {megabytes:.0f} MB")
        passed &= whole <= MAX_GROWTH * quarter and megabytes <= MAX_MEGABYTES
    print(f"  pyarrow reads the last in {by_arrow(paths[1]):.2f} s")
    return passed


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        sys.exit(not odd_rows_are_cheap(Path(name)) & hard_files_are_linear(Path(name)))
