"""FederatedKMeans on census rows, with states as clients, beside the paper's baselines.

Figures are the median cost, divided by that of scikit-learn's best of ten starts on the pooled
rows. The server's rows are never a client's. Needs `acs-2019.csv`, NIST's national ACS excerpt.
"""

import argparse
import csv
import warnings
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from epsilean import FederatedKMeans
from epsilean.algorithms.feddp.steps import (
    Averaging,
    Initialization,
    Spend,
    fed_dp_init,
    fed_dp_lloyds,
)
from epsilean.core.accounting import Budget, rho_for
from epsilean.core.arrays import FloatArray
from epsilean.core.lattice import Lattice
from epsilean.core.queries import Relation
from epsilean.evaluation import baselines
from epsilean.tables.schema import load_schema
from epsilean.vault.curator import Curator
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.randomness import ByteSource
from epsilean.vault.reading.table import open_table

K = 10
DELTA = "1e-6"
EPSILONS = ("0.3", "1")
SEEDS = range(5)


def codes(first: int, last: int, *others: str) -> dict[str, list[str]]:
    return {"values": [*map(str, range(first, last + 1)), *others]}


# Ranges and codes are those of the data dictionary.
COLUMNS = {
    "AGEP": {"min": 0, "max": 99},
    "POVPIP": {"min": 0, "max": 501, "missing": ["N"], "fill": 0},
    "SEX": codes(1, 2),
    "MSP": codes(1, 6, "N"),
    "RAC1P": codes(1, 9),
    "HISP": codes(0, 4),
    "OWN_RENT": codes(0, 2),
    "EDU": codes(1, 12, "N"),
    "INDP_CAT": codes(0, 18, "N"),
    "PINCP_DECILE": codes(0, 9, "N"),
}


def load(folder: Path) -> tuple[list[FloatArray], dict[str, FloatArray]]:
    """Return the states' rows in the unit cube, and several choices of server rows."""
    path, schema = folder / "acs-2019.csv", load_schema(COLUMNS)
    low, high = schema.feature_bounds
    rows = (open_table(path, schema, "replace").all_features() - low) / (high - low)
    with path.open(newline="") as file:
        records = list(csv.DictReader(file))
    states = np.array([record["PUMA"][:2] for record in records])
    in_quarters = np.array([record["HOUSING_TYPE"] != "1" for record in records])
    order = np.random.default_rng(0).permutation(len(rows))
    rows, states, in_quarters = rows[order], states[order], in_quarters[order]
    held_out = np.arange(len(rows)) < len(rows) // 10
    clients = [rows[~held_out & (states == state)] for state in np.unique(states)]
    return clients, {
        "300 alike": rows[held_out][:300],
        "5 alike": rows[held_out][:5],
        "100 in group quarters": rows[held_out & in_quarters][:100],
    }


def ours(
    clients: list[FloatArray],
    server_rows: FloatArray | None,
    epsilon: str,
    seed: int,
    unit: str = "row",
) -> FloatArray:
    model = FederatedKMeans(
        K, bounds=(0, 1), epsilon=epsilon, delta=DELTA, unit=unit, insecure_seed=seed
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "There are too few clients")
        return model.fit(clients, server_rows).cluster_centers_


def papers(
    clients: list[FloatArray],
    server_rows: FloatArray,
    epsilon: str,
    seed: int,
    start: Callable[..., FloatArray] | None,
) -> FloatArray:
    """Run FedDP-Init, or a start from the server and one Lloyd step, with Gaussian noise only."""
    radius, origin = np.sqrt(len(COLUMNS)), np.zeros(server_rows.shape[1])
    lattice, generator = Lattice.ball(origin, radius), np.random.default_rng(seed)
    rho, steps = rho_for(Fraction(epsilon), Fraction(DELTA)), lattice.steps[0]
    engine = ClientEngine([lattice.encode(rows) for rows in clients])
    gate = Curator(engine, Budget(rho=rho), Relation(), ByteSource.seeded(seed))

    def spend(percent: int) -> Spend:
        return Spend(Budget(rho=rho * percent / 100), radius * steps)

    if start is not None:
        averaging = Averaging("sums", spend(90), spend(10))
        centers = start(server_rows, K, generator) * steps
        return fed_dp_lloyds(gate, centers, 1, averaging) / steps
    lifting = Averaging("sums", spend(45), spend(15))
    rounds = Initialization(spend(20), spend(20), lifting, minimum_weight=5)
    return fed_dp_init(gate, server_rows * steps, K, generator, rounds) / steps


METHODS = {
    "FederatedKMeans": ours,
    "FedDP-Init": lambda *run: papers(*run, None),
    "Server Lloyds": lambda *run: papers(*run, baselines.server_lloyds),
    "Server k-means++": lambda *run: papers(*run, baselines.server_kmeans_plusplus),
    "Sphere packing": lambda *run: papers(*run, baselines.sphere_packing),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    clients, servers = load(parser.parse_args().data)
    pooled = np.concatenate(clients)

    def cost(centers: FloatArray) -> float:
        return np.mean(pairwise_distances_argmin_min(pooled, centers)[1] ** 2)

    best = cost(baselines.pooled_kmeans(clients, K, np.random.default_rng(0)))

    def ratio(method: Callable[..., FloatArray], *arguments: object, **options: object) -> str:
        costs = [cost(method(clients, *arguments, seed, **options)) for seed in SEEDS]
        return f"{np.median(costs) / best:.3f}"

    print(f"{len(pooled):,} rows in {len(clients)} states, d = {pooled.shape[1]}, k = {K}.\n")
    print("| Server rows | ε |", " | ".join(METHODS), "|")
    print("|---" * (2 + len(METHODS)) + "|")
    for epsilon in EPSILONS:
        for name, server_rows in servers.items():
            ratios = [ratio(method, server_rows, epsilon) for method in METHODS.values()]
            print(f"| {name} | {epsilon} |", " | ".join(ratios), "|", flush=True)
        print(f"| none | {epsilon} | {ratio(ours, None, epsilon)} |" + " |" * (len(METHODS) - 1))
    k_fed = ratio(lambda rows, seed: baselines.k_fed(rows, K, np.random.default_rng(seed)))
    whole_states = ratio(ours, servers["300 alike"], "1", unit="client")
    print(f"\nk-FED, which is not private: {k_fed}.")
    print(f"Whole states as the unit (too few), with 300 server rows at ε = 1: {whole_states}.")


if __name__ == "__main__":
    main()
