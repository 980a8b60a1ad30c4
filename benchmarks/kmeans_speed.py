"""Whole private fits beside scikit-learn and faiss, on the same threads.

Run with `python benchmarks/kmeans_speed.py`; it needs the `faiss-cpu` package. The rows are a
million float32 points in overlapping blobs. For five iterations, every library starts from given
centres and uses every row. Each time is the least of some alternating runs by the wall clock,
after the kernels are loaded. Exits with 1 if a target is missed.
"""

import sys
import time
from collections.abc import Callable

import faiss
import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans as PlainKMeans

from epsilean import KMeans
from epsilean.vault.engines.threads import thread_count

ROWS = 1_000_000
# Columns, clusters and runs. The targets are for the first.
SHAPES = [(32, 16, 3), (2, 15, 2), (100, 10, 2), (32, 256, 1)]
PRIVATE = {"bounds": (-1, 1), "epsilon": 1, "delta": 1e-6}


def blobs(rows: int, width: int, k: int) -> NDArray[np.float32]:
    rng = np.random.default_rng(0)
    points = rng.standard_normal((rows, width), np.float32)
    points *= 0.1
    points += rng.uniform(-0.6, 0.6, (k, width)).astype(np.float32)[rng.integers(k, size=rows)]
    return points


def fits(rows: NDArray[np.float32], k: int) -> list[Callable[[], object]]:
    start = np.random.default_rng(1).uniform(-0.3, 0.3, (k, rows.shape[1])).astype(np.float32)
    return [
        lambda: KMeans(k, method="lloyd", n_iter=5, init=start, **PRIVATE).fit(rows),
        lambda: PlainKMeans(k, init=start, n_init=1, max_iter=5, tol=0).fit(rows),
        lambda: faiss.Kmeans(
            rows.shape[1], k, niter=5, max_points_per_centroid=ROWS, min_points_per_centroid=1
        ).train(rows, init_centroids=start),
        lambda: KMeans(k, **PRIVATE).fit(rows),
        lambda: PlainKMeans(k, random_state=0).fit(rows),
    ]


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main() -> bool:
    faiss.omp_set_num_threads(thread_count())
    for call in fits(blobs(ROWS // 10, 32, 16), 16):
        call()
    print(f"Seconds, on {thread_count()} thread(s).\n")
    print(
        "| Columns | k | Lloyd, 5 rounds | scikit-learn, 5 | faiss, 5 | Ratio to scikit-learn "
        f"| Split | scikit-learn's default | Ratio |\n{'|---' * 9}|"
    )
    ratios = []
    for width, k, runs in SHAPES:
        calls = fits(blobs(ROWS, width, k), k)
        times = np.min([[seconds(call) for call in calls] for _ in range(runs)], axis=0)
        ratios.append((times[0] / times[1], times[3] / times[4]))
        cells = [*times[:3], ratios[-1][0], *times[3:], ratios[-1][1]]
        print(f"| {width} | {k} | {' | '.join(f'{cell:.2f}' for cell in cells)} |", flush=True)
    met = ratios[0][0] <= 0.8 and ratios[0][1] <= 1
    print(f"\nThe first row's ratios should be at most 0.8 and 1: {'met' if met else 'MISSED'}.")
    return met


if __name__ == "__main__":
    sys.exit(not main())
