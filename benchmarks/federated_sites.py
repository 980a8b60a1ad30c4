"""What a federation pays for not trusting its server: in accuracy, and in time.

`accuracy` is on the Gaussian mixture of `federated_mixture.py`, at ε = 1 and δ = 1e-6. Each run
goes through the sites' real gates, in one process.

`time` clusters 6,000 rows in the plane into three, with every site and the server as a process on
127.0.0.1. It adds up the CPU time of all the processes, start-up included, beside that of
`--engine flower` on the same files. Keys and ledgers are made beforehand, and are not counted. It
needs Linux.
"""

import argparse
import ctypes
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tomli_w
from federated_mixture import K, cost
from sklearn.cluster import KMeans

from epsilean import FederatedKMeans, Ledger
from epsilean.evaluation.mixture import gaussian_mixture
from epsilean.federation.keys import create_key, public_text

# The unit, the sites, the rows of each, the colluders, and the most excess that is aimed for.
SETTINGS = [("row", 10, 10_000, 3, "0.006"), ("client", 2000, 50, 667, "")]
MOST_CPU_RATIO = 0.1
ROWS = 6_000
PR_SET_CHILD_SUBREAPER = 36
EPSILEAN = [sys.executable, "-m", "epsilean"]
BUDGET = {"epsilon": "1", "delta": "1e-6"}
RELEASE = ["-k", "3", "--public-data", "public.csv", "--out", "out"]


def accuracy(runs: int) -> None:
    print("| Unit | Sites | Colluders | Median excess | Worst | At most | CPU, s |")
    print("|---" * 7 + "|")
    for unit, sites, rows, colluders, target in SETTINGS:
        mixture = gaussian_mixture(n_clients=sites, rows_per_client=rows)
        pooled = np.concatenate(mixture.clients)
        least = cost(pooled, KMeans(K, n_init=10, random_state=0).fit(pooled).cluster_centers_)
        excess, start = [], time.process_time()
        for seed in range(runs):
            model = FederatedKMeans(K, unit=unit, colluders=colluders, insecure_seed=seed, **BUDGET)
            model.fit(mixture.clients, mixture.server_rows)
            excess.append(cost(pooled, model.cluster_centers_) - least)
        seconds = (time.process_time() - start) / runs
        figures = f"{np.median(excess):.2g} | {max(excess):.2g} | {target} | {seconds:.1f}"
        print(f"| {unit} | {sites} | {colluders} | {figures} |", flush=True)


def write_files(names: list[str]) -> None:
    random, means = np.random.default_rng(0), np.array([[25, 20], [45, 60], [70, 30]])
    for name, size in {**dict.fromkeys(names, ROWS // len(names)), "public": 60}.items():
        rows = random.normal(means[random.integers(3, size=size)], 4)
        np.savetxt(f"{name}.csv", rows, fmt="%.1f", delimiter=",", header="age,hours", comments="")
    columns = {"age": {"min": 0, "max": 100}, "hours": {"min": 0, "max": 80}}
    Path("schema.toml").write_text(tomli_w.dumps({"columns": columns}))
    keys = {name: public_text(create_key(Path(f"{name}.key"))) for name in ["server", *names]}
    charter = {"schema": "schema.toml", "colluders": 1, "server": keys.pop("server"), "sites": keys}
    Path("charter.toml").write_text(tomli_w.dumps({**BUDGET, **charter}))
    for name in names:
        Ledger.create(f"{name}.db", **BUDGET)


def on_sites(names: list[str]) -> None:
    serve = ["federated", "--charter", "charter.toml", "--listen", "127.0.0.1:0", *RELEASE]
    server = subprocess.Popen([*EPSILEAN, *serve], stdout=subprocess.PIPE, text=True)
    address = next(line for line in server.stdout if line.startswith("Listening")).split()[2]
    processes = [server]
    for name in names:
        own = [f"{name}.csv", "--key", f"{name}.key", "--ledger", f"{name}.db"]
        site = ["site", "run", *own, "--charter", "charter.toml", "--server", address]
        processes.append(subprocess.Popen([*EPSILEAN, *site], stdout=subprocess.DEVNULL))
    server.communicate()
    if {process.wait() for process in processes} != {0}:
        sys.exit("A site or the server failed.")


def on_flower(names: list[str]) -> None:
    files = [f"{name}.csv" for name in names]
    terms = [word for name, value in BUDGET.items() for word in (f"--{name}", value)]
    command = ["federated", *files, "--schema", "schema.toml", "--engine", "flower", *terms]
    subprocess.run([*EPSILEAN, *command, *RELEASE], stdout=subprocess.DEVNULL, check=True)


def measure(run: Callable[[list[str]], None], sites: int) -> tuple[float, float]:
    """Return the CPU time of all the processes, and the time on the clock."""

    def clocks() -> np.ndarray:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([usage.ru_utime + usage.ru_stime, time.perf_counter()])

    names = [f"site{number}" for number in range(sites)]
    with TemporaryDirectory() as folder, chdir(folder):
        write_files(names)
        before = clocks()
        run(names)
        with suppress(ChildProcessError):
            while True:
                os.wait()
        cpu, wall = clocks() - before
    return cpu, wall


def timing() -> None:
    # Flower's processes outlive their parents for a moment. Adopting them counts their time.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    measure(on_sites, 2)  # compiles the kernels, if this machine has not
    flower = measure(on_flower, 3)
    print("| Run | Sites | CPU, s | Wall, s | CPU / Flower's | At most |")
    print("|---" * 6 + "|")
    print(f"| `--engine flower` | 3 | {flower[0]:.1f} | {flower[1]:.0f} | 1 | |", flush=True)
    for sites, target in ((3, MOST_CPU_RATIO), (30, "")):
        cpu, wall = measure(on_sites, sites)
        figures = f"{cpu:.1f} | {wall:.0f} | {cpu / flower[0]:.3f} | {target}"
        print(f"| `epsilean site` | {sites} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "time"])
    parser.add_argument("--runs", type=int, default=7, help="for each row of `accuracy`")
    arguments = parser.parse_args()
    if arguments.part == "accuracy":
        accuracy(arguments.runs)
    else:
        timing()
