"""The auditor on the mechanisms of DP-Sniper's table (Bichsel et al., IEEE S&P 2021).

Each claims ε = 0.1. Outputs are rounded to a grid, so that float bits leak nothing. DP-Sniper's
figures are the reference results in eth-sri/dp-sniper (ee087b2): bounds at 90% confidence from
2e8 final samples, by the better of its two classifiers, or for LaplaceParallel by the linear one.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from epsilean.audit import lower_bound
from epsilean.audit.runs import Mechanism
from epsilean.core.arrays import FloatArray

CLAIM = 0.1
GRID = 1 / 16
rng = np.random.default_rng()


def laplace(scale: float, *shape: int) -> FloatArray:
    signs = 2 * rng.integers(0, 2, shape, dtype=np.int8) - 1
    return exponential(scale, *shape) * signs


def exponential(scale: float, *shape: int) -> FloatArray:
    return scale * rng.standard_exponential(shape)


def on_grid(values: FloatArray) -> FloatArray:
    return np.round(values / GRID) * GRID


def histogram(scale: float, data: FloatArray, size: int) -> FloatArray:
    return on_grid(data + laplace(scale, size, len(data)))


def parallel(data: FloatArray, size: int) -> FloatArray:
    """Twenty draws that share the budget, so that no one of them shows much."""
    return on_grid(data + laplace(20 / CLAIM, size, 20))


def noisy_max(
    noise: Callable[..., FloatArray], report_value: bool, data: FloatArray, size: int
) -> ArrayLike:
    noisy = data[:, None] + noise(2 / CLAIM, len(data), size)
    return on_grid(noisy.max(axis=0)) if report_value else noisy.argmax(axis=0)


def sparse_vector(
    threshold_scale: float,
    query_scale: float,
    data: FloatArray,
    size: int,
    *,
    threshold: float = 1,
    stop: bool = True,
    value: bool = False,
) -> FloatArray:
    """The variants of Lyu, Su and Li (2017), with a cut-off of 1. NaN follows the stop."""
    noisy = data[:, None] + laplace(query_scale / CLAIM, len(data), size)
    above = noisy >= threshold + laplace(threshold_scale / CLAIM, size)
    answers = np.where(above, on_grid(noisy), -1000.0) if value else above.astype(float)
    if stop:
        answers[1:][np.logical_or.accumulate(above)[:-1]] = np.nan
    return answers.T


@dataclass
class Row:
    mechanism: Mechanism
    length: int
    all_move: bool
    is_broken: bool
    sniper: float
    samples: float


ROWS = {
    "LaplaceMechanism": Row(partial(histogram, 1 / CLAIM), 1, False, False, 0.0976, 3e7),
    "LaplaceParallel": Row(parallel, 1, False, False, 0.0350, 3e7),
    "NoisyHist1": Row(partial(histogram, 1 / CLAIM), 5, False, False, 0.0978, 6e6),
    "NoisyHist2": Row(partial(histogram, CLAIM), 5, False, True, 4.6020, 2e6),
    "ReportNoisyMax1": Row(partial(noisy_max, laplace, False), 5, True, False, 0.0925, 2e7),
    "ReportNoisyMax2": Row(partial(noisy_max, exponential, False), 5, True, False, 0.0979, 2e7),
    "ReportNoisyMax3": Row(partial(noisy_max, laplace, True), 5, True, True, 0.2488, 2e7),
    "ReportNoisyMax4": Row(partial(noisy_max, exponential, True), 5, True, True, 0.3534, 3e6),
    "SVT1": Row(partial(sparse_vector, 2, 4, threshold=0.5), 10, True, False, 0.0858, 3e7),
    # With a cut-off of 1, the threshold that this variant redraws is never used.
    "SVT2": Row(partial(sparse_vector, 2, 4), 10, True, False, 0.0859, 3e7),
    "SVT3": Row(partial(sparse_vector, 2, 2, value=True), 10, True, True, 0.1822, 5e6),
    "SVT4": Row(partial(sparse_vector, 4, 4 / 3), 10, True, True, 0.1696, 2e7),
    "SVT5": Row(partial(sparse_vector, 2, 0, stop=False), 10, True, True, 1.7612, 2e6),
    "SVT6": Row(partial(sparse_vector, 2, 2, stop=False), 10, True, True, 0.2720, 5e6),
}


def patterns(length: int, all_move: bool) -> list[tuple[FloatArray, FloatArray]]:
    """The neighbouring inputs that StatDP and DP-Sniper try."""
    ones, place = np.ones(length), np.arange(length)
    first, half = place == 0, place < length // 2
    pairs = [(ones, ones + first), (ones, ones - first)]
    if all_move:
        pairs += [(ones, 2.0 * chosen) for chosen in (first, ~first, half, ~half)]
        pairs += [(ones, 2 * ones), (ones, 0 * ones), (1.0 * half, 1.0 * ~half)]
    return pairs


def audit(row: Row, samples: int) -> tuple[float, float]:
    """Narrow the pairs down with cheap audits, then audit the best on fresh samples."""
    pairs = patterns(row.length, row.all_move)
    fewer = min(samples, 10**7)
    for share, kept in ((1 / 25, 4), (1 / 10, 2), (1 / 5, 1)):
        if len(pairs) <= kept:
            continue
        estimates = [
            lower_bound(row.mechanism, *pair, int(fewer * share), 0.5).epsilon_lower
            for pair in pairs
        ]
        pairs = [pairs[i] for i in np.argsort(estimates)[::-1][:kept]]
    compared = lower_bound(row.mechanism, *pairs[0], samples, confidence=0.9)
    verdict = lower_bound(row.mechanism, *pairs[0], fewer, confidence=1 - 1e-6)
    return compared.epsilon_lower, verdict.epsilon_lower


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), metavar="NAME")
    parser.add_argument("--samples", type=float, help="final runs on each input, for every row")
    arguments = parser.parse_args()
    print(
        "| Mechanism | Is | ε ≥, at 1 − 1e-6 | Flagged | ε ≥, at 90% | DP-Sniper | Ratio | CPU s |"
    )
    print("|---|---|---|---|---|---|---|---|")
    for name in arguments.rows:
        row, start = ROWS[name], time.process_time()
        compared, verdict = audit(row, int(arguments.samples or row.samples))
        print(
            f"| {name} | {'broken' if row.is_broken else 'correct'} | {verdict:.4f} "
            f"| {'yes' if verdict > CLAIM else 'no'} | {compared:.4f} | {row.sniper:.4f} "
            f"| {compared / row.sniper:.2f} | {time.process_time() - start:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
