"""The cost of private k-means, as a ratio to scikit-learn's best of 10 starts.

Run with `python benchmarks/kmeans_accuracy.py --data DIR`, where DIR holds `letter`, `pendigits`
and `adult`, each as a `.csv` with a `.toml` schema, and `stackoverflow-titles.txt`. The titles are
embedded by all-MiniLM-L6-v2, which is downloaded; `--embeddings FILE` keeps them for the next run.
Embeddings have `radius=1`, and other columns are scaled by their bounds. δ is 1e-6 and neighbours
are add/remove. Each cell is the median of 11 seeded runs of the split method, or of 3 of noisy
Lloyd. Exits with 1 if a target is missed.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans as PlainKMeans
from sklearn.feature_extraction.image import extract_patches_2d

from epsilean import KMeans
from epsilean.algorithms.kmeans.clustering import squared_distances
from epsilean.core.arrays import FloatArray
from epsilean.evaluation.datasets.embedding import Embedder
from epsilean.evaluation.datasets.files import Store
from epsilean.tables.schema import load_schema
from epsilean.vault.reading.table import open_table

EPSILONS = (0.1, 0.5, 1, 4)
# Recorded earlier under the same conditions, and not rerun here: in each cell, the best of
# diffprivlib 0.6.6, Google's LSH tree, DPM, FastLloyd and noisy Lloyd, at their defaults.
BEST_PEER = {
    "letter": (1.95, 1.53, 1.31, 1.14),
    "pendigits": (1.55, 1.26, 1.15, 1.10),
    "adult, numeric columns": (1.49, 1.20, 1.20, 1.16),
    "digits": (2.17, 1.75, 1.67, 1.30),
}
MOST_AT_A_TENTH = {
    "letter": 1.27,
    "pendigits": 1.13,
    "adult, numeric columns": 1.13,
    "digits": 1.93,
}
EMBEDDINGS = "embedded titles"
SMALL_CLUSTER_TABLES = 100


def scaled(rows: FloatArray, low: FloatArray | float, high: FloatArray | float) -> FloatArray:
    return 2 * (rows - low) / (high - low) - 1


def from_folder(folder: Path, name: str, columns: int | None = None) -> FloatArray:
    schema = load_schema(folder / f"{name}.toml")
    schema = schema.select(schema.names[:columns])
    rows = open_table(folder / f"{name}.csv", schema, "add-remove").all_features()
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


def embedded_titles(folder: Path, kept: Path | None) -> FloatArray:
    if kept and kept.exists():
        return np.load(kept)
    titles = (folder / "stackoverflow-titles.txt").read_text(encoding="utf-8").splitlines()
    rows = Embedder(Store(folder, download=True)).embed(titles)
    if kept:
        with kept.open("wb") as file:
            np.save(file, rows)
    return rows


def held_out_tables() -> dict[str, tuple[FloatArray, int]]:
    """Return tables that played no part in choosing the method's constants."""
    flower, cancer = datasets.load_sample_image("flower.jpg"), datasets.load_breast_cancer().data
    patches = extract_patches_2d(flower, (5, 5), max_patches=8000, random_state=0)
    colours = np.random.default_rng(0).permutation(flower.reshape(-1, 3))[:15_000]
    return {
        "image patches, held out": (patches.reshape(-1, 75) / 127.5 - 1, 10),
        "image colours, held out": (colours / 127.5 - 1, 16),
        "breast cancer, held out": (scaled(cancer, 0, cancer.max(axis=0)), 4),
    }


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
        return squared_distances(rows, model.cluster_centers_).min(axis=1).sum()

    return np.median([cost(seed) for seed in range(runs)])


def small_clusters_found(seed: int) -> float:
    """Return the share found, at ε = 1, of two clusters of 100 rows beside six of 2,000.

    There are 8 columns, σ is 0.1 and the centres are over 1 apart. A cluster is found if a centre
    is within 0.28 of it, which is its rows' own typical distance.
    """
    rng = np.random.default_rng(seed)
    centers = np.zeros((8, 8))
    while (squared_distances(centers, centers) + 2 * np.eye(8)).min() <= 1:
        centers = rng.uniform(-0.7, 0.7, (8, 8))
    rows = centers.repeat([100] * 2 + [2000] * 6, axis=0) + rng.normal(0, 0.1, (12_200, 8))
    model = KMeans(8, bounds=(-1, 1), epsilon=1, delta=1e-6, insecure_seed=seed)
    released = model.fit(rows.clip(-1, 1)).cluster_centers_
    return np.mean(squared_distances(centers[:2], released).min(axis=1) < 0.28**2)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--embeddings", type=Path)
    given = parser.parse_args()
    header = ["Table", "Rows × columns", "k", *(f"ε = {e}" for e in EPSILONS)]
    header += ["ε = 1, bounds 10 times too wide", "Noisy Lloyd, ε = 1", "The exact mean alone"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    every = tables(given.data) | held_out_tables()
    every[EMBEDDINGS] = embedded_titles(given.data, given.embeddings), 20
    ratios, widened = {}, {}
    for name, (rows, k) in every.items():
        ball, box = ({"radius": 1}, {"radius": 10}), ({"bounds": (-1, 1)}, {"bounds": (-5, 15)})
        tight, loose = ball if name == EMBEDDINGS else box
        best = PlainKMeans(k, n_init=10, random_state=0).fit(rows).inertia_
        ratios[name] = [median_cost(rows, k, 11, epsilon=e, **tight) / best for e in EPSILONS]
        widened[name] = median_cost(rows, k, 11, epsilon=1, **loose) / best
        lloyd = median_cost(rows, k, 3, epsilon=1, method="lloyd", **tight) / best
        figures = [*ratios[name], widened[name], lloyd, rows.var(axis=0).sum() * len(rows) / best]
        cells = " | ".join(f"{figure:.2f}" for figure in figures)
        print(f"| {name} | {len(rows):,} × {rows.shape[1]} | {k} | {cells} |", flush=True)

    margin = min(np.subtract(peer, ratios[name]).min() for name, peer in BEST_PEER.items())
    mean = np.exp(np.mean([np.log(ratios[name][2]) for name in BEST_PEER]))
    tuned = [name for name in ratios if not name.endswith("held out")]
    worst = max(ratios[name][3] for name in tuned)
    loosest = max(widened[name] / ratios[name][2] for name in tuned if name != "wine")
    tiny = widened["wine"] / ratios["wine"][2]
    found = np.mean([small_clusters_found(seed) for seed in range(SMALL_CLUSTER_TABLES)])
    verdicts = [
        ("Least lead over the best peer's recorded figure", margin, "above 0", margin > 0),
        *(
            (f"At ε = 0.1, {name}", ratios[name][0], f"at most {most}", ratios[name][0] <= most)
            for name, most in MOST_AT_A_TENTH.items()
        ),
        ("Geometric mean at ε = 1", mean, "at most 1.06", mean <= 1.06),
        ("Worst at ε = 4, on every tuned table", worst, "at most 1.03", worst <= 1.03),
        (
            "Worst factor from wide bounds, on those but wine",
            loosest,
            "at most 1.10",
            loosest <= 1.1,
        ),
        ("The same on wine", tiny, "at most 1.10", tiny <= 1.1),
        ("Share of small clusters found", found, "at least 0.85", found >= 0.85),
    ]
    print("\n| On the first four tables, unless stated | Figure | Target |\n|---|---|---|")
    for label, figure, target, met in verdicts:
        print(f"| {label} | {figure:.3f} | {target}: {'met' if met else 'MISSED'} |")
    return all(met for *_, met in verdicts)


if __name__ == "__main__":
    sys.exit(not main())
