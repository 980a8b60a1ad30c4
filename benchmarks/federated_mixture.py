"""FederatedKMeans on the Gaussian mixture of Scott, Lampert and Saulpic (ICML 2025).

100,000 rows, d = 100, k = 10, δ = 1e-6. The excess is the median cost above that of
scikit-learn's best of ten starts on the pooled rows, and the time is the median over that fit's.
"""

import time
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin_min

from epsilean import FederatedKMeans
from epsilean.core.arrays import FloatArray
from epsilean.evaluation.mixture import gaussian_mixture

K = 10
SEEDS = range(5)
MOST_TIME = 3
# Clients and rows in each, then the most excess that is aimed for at each ε.
SETTINGS = {
    "row": (100, 1000, {"1": 0.006, "0.38": 0.025, "0.13": 0.2}),
    "client": (2000, 50, {"2.56": 0.05, "1": 0.25}),
}


def timed_fit(model: KMeans | FederatedKMeans, *data: Any) -> tuple[FloatArray, float]:
    start = time.perf_counter()
    centers = model.fit(*data).cluster_centers_
    return centers, time.perf_counter() - start


def cost(rows: FloatArray, centers: FloatArray) -> float:
    distances = pairwise_distances_argmin_min(rows.astype(float), centers.astype(float))[1]
    return np.mean(distances**2)


def main() -> None:
    print("| Unit | ε | Excess cost | At most | Time / scikit-learn's | At most |")
    print("|---" * 6 + "|")
    for unit, (n_clients, rows_per_client, targets) in SETTINGS.items():
        mixture = gaussian_mixture(n_clients=n_clients, rows_per_client=rows_per_client)
        pooled = np.concatenate(mixture.clients)
        optimum, peer_seconds = timed_fit(KMeans(K, n_init=10, random_state=0), pooled)
        least = cost(pooled, optimum)
        for epsilon, target in targets.items():
            model = FederatedKMeans(K, epsilon=epsilon, delta="1e-6", unit=unit)
            fits = [
                timed_fit(
                    model.set_params(insecure_seed=seed), mixture.clients, mixture.server_rows
                )
                for seed in SEEDS
            ]
            excess = np.median([cost(pooled, centers) for centers, _ in fits]) - least
            ratio = np.median([seconds for _, seconds in fits]) / peer_seconds
            row = (unit, epsilon, f"{excess:.2g}", target, f"{ratio:.2f}", MOST_TIME)
            print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
