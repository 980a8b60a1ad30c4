"""Exact noise against OpenDP's, on one thread, and the time that one selection takes.

Run with `python benchmarks/samplers.py`; it needs the `opendp` package. Both libraries are called
through their public functions and draw from a secure generator. Each figure is the median of five
alternating runs, in CPU time, after one call to warm up. Exits with 1 if a target is missed.
"""

import statistics
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial

import numpy as np
import opendp.prelude as dp

from epsilean import noise
from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers import select

REPEATS = 5
OUR_DRAWS = 1_000_000
PEER_DRAWS = 20_000
TARGET_RATIOS = {"Gaussian": 30, "Laplace": 20}
TARGET_SCALES = ["1", "100", "1e6"]
OTHER_SCALES = ["1e-9", "1234.567", "1e12"]


def median_seconds(*calls: Callable[[], object]) -> list[float]:
    times = [[] for _ in calls]
    for _ in range(1 + REPEATS):
        for call, record in zip(calls, times, strict=True):
            start = time.process_time()
            call()
            record.append(time.process_time() - start)
    return [statistics.median(record[1:]) for record in times]


def draws_per_second(law: str, scale: Fraction) -> tuple[float, float]:
    """Return our rate and OpenDP's. The scale of a Gaussian is σ."""
    domain = dp.vector_domain(dp.atom_domain(T="i64"))
    if law == "Gaussian":
        ours = partial(noise.discrete_gaussian, sigma_squared=scale**2, size=OUR_DRAWS)
        peer = dp.m.make_gaussian(domain, dp.l2_distance(T="i64"), float(scale))
    else:
        ours = partial(noise.discrete_laplace, scale=scale, size=OUR_DRAWS)
        peer = dp.m.make_laplace(domain, dp.l1_distance(T="i64"), float(scale))
    our_seconds, peer_seconds = median_seconds(ours, partial(peer, np.zeros(PEER_DRAWS, np.int64)))
    return OUR_DRAWS / our_seconds, PEER_DRAWS / peer_seconds


def compare_noise() -> bool:
    dp.enable_features("contrib")
    print("| Discrete noise | Scale | epsilean, draws/s | OpenDP, draws/s | Ratio | Target |")
    print("|---|---|---|---|---|---|")
    all_met = True
    for law, target in TARGET_RATIOS.items():
        for scale in sorted(TARGET_SCALES + OTHER_SCALES, key=Fraction):
            ours, peer = draws_per_second(law, Fraction(scale))
            verdict = ""
            if scale in TARGET_SCALES:
                met = ours / peer >= target
                all_met &= met
                verdict = f"{target}: {'met' if met else 'MISSED'}"
            print(
                f"| {law} | {scale} | {ours:,.0f} | {peer:,.0f} | {ours / peer:.0f} | {verdict} |"
            )
    return all_met


def time_selection() -> None:
    print("\n| Selection among scores | Multiplicities | Seconds |")
    print("|---|---|---|")
    for count in (1000, 1_000_000):
        # Multiplicities grow as fast as the weights fall, so that every level matters.
        powers = [10**digits for digits in range(225)]
        multiplicities = [powers[225 * score // count] for score in range(count)]
        rate = Fraction(518, count)
        call = partial(select, ByteSource.system(), rate, range(count), multiplicities)
        print(f"| {count:,} | up to 1e224 | {median_seconds(call)[0]:.3f} |")


if __name__ == "__main__":
    targets_met = compare_noise()
    time_selection()
    sys.exit(0 if targets_met else 1)
