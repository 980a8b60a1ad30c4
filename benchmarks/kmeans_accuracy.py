"""The cost of private k-means, as a ratio to scikit-learn's best of 10 starts.

Run with `python benchmarks/kmeans_accuracy.py --data DIR`, where DIR holds `letter`, `pendigits`
and `adult`, each as a `.csv` with a `.toml` schema. Columns are scaled by their bounds; δ is 1e-6
and neighbours are add/remove. Each cell is the median of 11 seeded runs of the split method, then
in brackets of 3 runs of noisy Lloyd. Exits with 1 if a target is missed.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans as PlainKMeans
from sklearn.metrics import pairwise_distances_argmin_min

from epsilean import KMeans
from epsilean.core.arrays import FloatArray
from epsilean.tables.schema import load_schema
from epsilean.vault.reading.table import features_of

EPSILONS = (0.1, 0.5, 1, 4)
# Recorded earlier under the same conditions, and not rerun here: in each cell, the best of
# diffprivlib 0.6.6, Google's LSH tree, DPM, FastLloyd and noisy Lloyd, at their defaults.
BEST_PEER = {
    "letter": (1.95, 1.53, 1.31, 1.14),
    "pendigits": (1.55, 1.26, 1.15, 1.10),
    "adult, numeric columns": (1.49, 1.20, 1.20, 1.16),
    "digits": (2.17, 1.75, 1.67, 1.30),
}
# Likewise recorded: a floating-point prototype of the split method, tuned on these tables.
PROTOTYPE = {
    "letter": (1.33, 1.08, 1.04, 1.02),
    "pendigits": (1.18, 1.01, 0.99, 0.99),
    "adult, numeric columns": (1.13, 1.06, 1.06, 1.05),
    "digits": (2.05, 1.48, 1.20, 1.02),
}


def scaled(rows: FloatArray, low: FloatArray | float, high: FloatArray | float) -> FloatArray:
    return 2 * (rows - low) / (high - low) - 1


def from_folder(folder: Path, name: str, columns: int | None = None) -> FloatArray:
    schema = load_schema(folder / f"{name}.toml")
    schema = schema.select(schema.names[:columns])
    rows = features_of(folder / f"{name}.csv", schema, "add-remove")
    return scaled(rows, *schema.feature_bounds)


def blobs(
    rng: np.random.Generator,
    rows: int,
    width: int,
    k: int,
    spread: float,
    shares: FloatArray | None = None,
) -> FloatArray:
    centers = rng.uniform(-0.7, 0.7, (k, width))
    noise = spread * rng.normal(size=(rows, width))
    return np.clip(centers[rng.choice(k, rows, p=shares)] + noise, -1, 1)


def skewed(rng: np.random.Generator, rows: int, width: int) -> FloatArray:
    """Correlated log-normal columns, with a public cap."""
    logs = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1)) / 2
    return scaled(np.minimum(np.exp(logs), 60), 0, 60)


def tables(folder: Path) -> dict[str, tuple[FloatArray, int]]:
    """Return each table's rows, which lie in [-1, 1], and its k."""
    rng, wine = np.random.default_rng(2024), datasets.load_wine().data
    halving = 0.5 ** np.arange(6)
    return {
        "letter": (from_folder(folder, "letter", 16), 26),
        "pendigits": (from_folder(folder, "pendigits", 16), 10),
        "adult, numeric columns": (from_folder(folder, "adult", 5), 8),
        "digits": (scaled(datasets.load_digits().data, 0, 16), 10),
        "blobs in the plane": (blobs(rng, 5000, 2, 15, 0.045), 15),
        "blobs of unequal size": (blobs(rng, 10_000, 8, 6, 0.1, halving / halving.sum()), 6),
        "wide blobs": (blobs(rng, 5000, 400, 5, 0.25), 5),
        "many blobs in the plane": (blobs(rng, 30_000, 2, 64, 0.012), 64),
        "heavy tails": (skewed(rng, 20_000, 6), 8),
        "adult, with categories": (from_folder(folder, "adult"), 8),
        "wine": (scaled(wine, wine.min(axis=0), wine.max(axis=0)), 3),
    }


def median_cost(rows: FloatArray, k: int, runs: int, **options: Any) -> float:
    def cost(seed: int) -> float:
        model = KMeans(k, delta=1e-6, insecure_seed=seed, **options).fit(rows)
        return (pairwise_distances_argmin_min(rows, model.cluster_centers_)[1] ** 2).sum()

    return np.median([cost(seed) for seed in range(runs)])


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    header = ["Table", "Rows × columns", "k", *(f"ε = {e}" for e in EPSILONS)]
    header += ["ε = 1, bounds 10 times too wide", "The exact mean alone"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    ratios, widened = {}, {}
    for name, (rows, k) in tables(parser.parse_args().data).items():
        best = PlainKMeans(k, n_init=10, random_state=0).fit(rows).inertia_
        ours, lloyd = (
            [
                median_cost(rows, k, runs, bounds=(-1, 1), epsilon=e, method=m) / best
                for e in EPSILONS
            ]
            for m, runs in (("split", 11), ("lloyd", 3))
        )
        ratios[name] = ours
        widened[name] = median_cost(rows, k, 11, bounds=(-5, 15), epsilon=1) / best
        cells = " | ".join(f"{a:.2f} ({b:.2f})" for a, b in zip(ours, lloyd, strict=True))
        shape = f"{len(rows):,} × {rows.shape[1]}"
        cells += f" | {widened[name]:.2f} | {rows.var(axis=0).sum() * len(rows) / best:.2f}"
        print(f"| {name} | {shape} | {k} | {cells} |", flush=True)

    margin = min(np.subtract(peer, ratios[name]).min() for name, peer in BEST_PEER.items())
    behind = max(np.subtract(ratios[name], row)[1:].max() for name, row in PROTOTYPE.items())
    mean = np.exp(np.mean([np.log(ratios[name][2]) for name in BEST_PEER]))
    worst = max(row[3] for row in ratios.values())
    loose = max(widened[name] / ratios[name][2] for name in ratios if name != "wine")
    tiny = widened["wine"] / ratios["wine"][2]
    verdicts = [
        ("Least lead over the best peer's recorded figure", margin, "above 0", margin > 0),
        ("Most behind the prototype at ε ≥ 0.5", behind, "at most 0.02", behind <= 0.02),
        ("Geometric mean at ε = 1", mean, "at most 1.06", mean <= 1.06),
        ("Worst at ε = 4, on every table", worst, "at most 1.03", worst <= 1.03),
        ("Worst factor from wide bounds, on all but wine", loose, "at most 1.10", loose <= 1.1),
        ("The same on wine", tiny, "at most 1.10", tiny <= 1.1),
    ]
    print("\n| On the first four tables, unless stated | Figure | Target |\n|---|---|---|")
    for label, figure, target, met in verdicts:
        print(f"| {label} | {figure:.3f} | {target}: {'met' if met else 'MISSED'} |")
    return all(met for *_, met in verdicts)


if __name__ == "__main__":
    sys.exit(not main())
