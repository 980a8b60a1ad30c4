"""How near the auditor's lower bound comes to the true privacy loss of our own noise."""

import argparse
import statistics
import time
from typing import Any

import numpy as np

from epsilean.audit import lower_bound
from epsilean.audit.runs import Mechanism
from epsilean.noise import discrete_gaussian, discrete_laplace


def gaussian(sigma_squared: int) -> Mechanism:
    def mechanism(data: Any, size: int) -> Any:
        noise = discrete_gaussian(sigma_squared=sigma_squared, size=size * np.size(data))
        return data + noise.reshape(size, *np.shape(data))

    return mechanism


def laplace(scale: int) -> Mechanism:
    return lambda data, size: data + discrete_laplace(scale=scale, size=size)


# The mechanism, its two inputs, the quantity, and its true value on them.
ROWS = {
    "Gaussian, σ = 1": (gaussian(1), 0, 1, "rho", 0.5),
    "Gaussian, σ = 100": (gaussian(10**4), 0, 100, "rho", 0.5),
    "Gaussian, σ = 100, 4 entries": (gaussian(10**4), np.zeros(4), np.full(4, 50), "rho", 0.5),
    "Gaussian, σ² = 10": (gaussian(10), 0, 1, "rho", 0.05),
    "Laplace, scale 1": (laplace(1), 0, 1, "epsilon", 1),
    "Laplace, scale 100": (laplace(100), 0, 100, "epsilon", 1),
    "Laplace, scale 10": (laplace(10), 0, 1, "epsilon", 0.1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=float, default=1e6, help="runs on each input")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Noise | True value | Bound ÷ true value, median | Least | CPU s for one audit |")
    print("|---|---|---|---|---|")
    for name, (mechanism, x, y, quantity, truth) in ROWS.items():
        start = time.process_time()
        found = [lower_bound(mechanism, x, y, arguments.samples) for _ in range(arguments.repeats)]
        ratios = [getattr(bound, f"{quantity}_lower") / truth for bound in found]
        print(
            f"| {name} | {'ρ' if quantity == 'rho' else 'ε'} = {truth} "
            f"| {statistics.median(ratios):.3f} | {min(ratios):.3f} "
            f"| {(time.process_time() - start) / arguments.repeats:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
