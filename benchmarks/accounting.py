"""Whether spending takes linear time, also when exact denominators would grow without limit.

Run with `python benchmarks/accounting.py`. Each row makes 100,000 spends from one budget, and
compares the CPU time of the last tenth with that of the second. Linear time gives a ratio near 1,
and quadratic time one near 6. Exits with 1 if a ratio is above 2.
"""

import sys
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from epsilean import Ledger
from epsilean.core.accounting import Budget
from epsilean.core.arrays import IntArray
from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Gaussian, Query, Relation
from epsilean.core.statistics import MarginalCounts, Statistic
from epsilean.vault.curator import Curator
from epsilean.vault.randomness import ByteSource

SPENDS = 100_000
TENTH = SPENDS // 10
TARGET_RATIO = 2
MEMORY = Path("/dev/shm")
TOTAL = Fraction(10)
COUNTS = MarginalCounts((1,), ((0,),))


class EmptyEngine:
    def totals(self, statistics: Sequence[Statistic]) -> list[IntArray]:
        return [np.zeros(statistic.shape, np.int64) for statistic in statistics]


def primes(count: int) -> list[int]:
    sieve = np.ones(14 * count, bool)
    for factor in range(2, int(len(sieve) ** 0.5) + 1):
        sieve[factor * factor :: factor] = False
    return np.flatnonzero(sieve)[2 : count + 2].tolist()


def time_tenths(spend: Callable[[int, Fraction], object], costs: list[Fraction]) -> list[float]:
    seconds = []
    for first in range(0, SPENDS, TENTH):
        start = time.process_time()
        for number in range(first, first + TENTH):
            spend(number, costs[number])
        seconds.append(time.process_time() - start)
    return seconds


def time_curator(costs: list[Fraction]) -> list[float]:
    curator = Curator(EmptyEngine(), Budget(rho=TOTAL), Relation(), ByteSource.system())
    return time_tenths(lambda _, rho: curator.ask(Query(COUNTS, Gaussian(1 / (2 * rho)))), costs)


def time_ledger(costs: list[Fraction]) -> tuple[list[float], float]:
    """Return the times of the charges, and that of checking the full ledger once."""
    # On a disk, each charge waits for several flushes, and the run can take an hour.
    with TemporaryDirectory(dir=MEMORY if MEMORY.is_dir() else None) as folder:
        ledger = Ledger.create(Path(folder, "budget.db"), rho=TOTAL)

        def spend(number: int, rho: Fraction) -> None:
            release = Guarantee(rho, None, None, Relation())
            ledger.charge(release, entry_id=str(number), method="benchmark")

        seconds = time_tenths(spend, costs)
        start = time.process_time()
        ledger.entries()
        return seconds, time.process_time() - start


def report(name: str, seconds: list[float]) -> bool:
    ratio = seconds[-1] / seconds[1]
    print(f"| {name} | {sum(seconds):.1f} | {ratio:.2f} |", flush=True)
    return ratio <= TARGET_RATIO


def main() -> bool:
    awkward = [Fraction(1, prime) for prime in primes(SPENDS)]
    print(f"| {SPENDS:,} spends | CPU seconds | Last tenth / second tenth |\n|---|---|---|")
    met = report("Curator, equal costs", time_curator([TOTAL / SPENDS] * SPENDS))
    met &= report("Curator, costs 1/p for each prime p", time_curator(awkward))
    charges, check = time_ledger(awkward)
    met &= report("Ledger, costs 1/p for each prime p", charges)
    print(f"\nListing and checking every entry takes {check:.1f} s at {SPENDS:,}.")
    return met


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
