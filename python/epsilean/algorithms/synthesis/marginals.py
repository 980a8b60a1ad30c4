"""Synthesis from noisy marginals: measure them, fit one table to them all, and round it to rows."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, exp, log, prod

import numpy as np

from epsilean.algorithms.asking import noisy_query
from epsilean.algorithms.synthesis.adaptive.denoising import project
from epsilean.algorithms.synthesis.contingency import Margins
from epsilean.algorithms.synthesis.rounding import round_to_rows
from epsilean.core.accounting import gaussian_error_bar
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.gate import Gate
from epsilean.core.queries import Gaussian, Query
from epsilean.core.statistics import MarginalCounts
from epsilean.links import implements

# The fit takes as many steps as this many visits to a cell pay for, within these bounds.
_FIT_WORK = 300_000_000
_MIN_STEPS, _MAX_STEPS = 200, 1_000


@dataclass(frozen=True)
class Measurement:
    """Noisy counts, and the number of rows that they suggest."""

    counts: FloatArray
    n_rows: float


@implements("discreteLaplace_tail")
def error_bar(query: Query, failure: Fraction = Fraction(1, 20)) -> int:
    """Return a t such that one count's noise reaches ±t with probability at most `failure`."""
    if isinstance(query.noise, Gaussian):
        return gaussian_error_bar(query.noise.sigma_squared, failure)
    # For t ≥ 1 that probability is exactly 2 · exp(−t / scale) / (1 + exp(−1 / scale)).
    scale = float(query.noise.scale)
    return ceil(scale * log(2 / float(failure) / (1 + exp(-1 / scale))) * (1 + 1e-12))


def measure(gate: Gate, statistic: MarginalCounts) -> Measurement:
    (counts,) = gate.ask(noisy_query(statistic, gate.remaining, gate.relation))
    if gate.relation.neighbors == "replace":
        n_rows = float(gate.public_size)
    else:
        # Every table adds up to the number of rows, with a variance proportional to its length.
        tables = Margins(statistic).split(counts)
        sums, weights = [t.sum() for t in tables], [1 / len(t) for t in tables]
        n_rows = float(np.average(sums, weights=weights))
    return Measurement(counts, max(n_rows, 1.0))


def synthesize_histogram(
    statistic: MarginalCounts, measured: Measurement, size: int, generator: np.random.Generator
) -> IntArray:
    """Return the histogram of `size` rows whose marginals are close to the measured ones."""
    margins = Margins(statistic)
    shares = fit(margins, measured.counts / measured.n_rows)
    return round_to_rows(margins, shares, size, generator)


def fit(margins: Margins, target: FloatArray) -> FloatArray:
    """Return a distribution over the cells whose marginals are nearest to `target`, in squares.

    Of all such distributions it approaches the one of most entropy, which invents no dependence
    that was not measured. This is Nesterov's method on the parameters of a log-linear model.
    """
    if margins.tables == (tuple(range(len(margins.domain))),):
        return project(target, 1)
    steps = min(max(_FIT_WORK // prod(margins.domain), _MIN_STEPS), _MAX_STEPS)
    parameters = previous = np.zeros_like(target)
    best, least_loss = parameters, np.inf
    for step in range(steps):
        ahead = parameters + step / (step + 3) * (parameters - previous)
        weights = _weights(margins, ahead)
        fitted = margins.of(weights) / weights.sum()
        residual = fitted - target
        if (loss := float(np.square(residual).sum())) < least_loss:
            best, least_loss = ahead, loss
        # A table adds at most its largest share to the curvature, and never more than a half.
        largest = np.maximum.reduceat(np.maximum(fitted, target), margins.offsets)
        previous, parameters = parameters, ahead - residual / np.minimum(largest, 0.5).sum()
    weights = _weights(margins, best)
    return np.asarray(weights / weights.sum())


def _weights(margins: Margins, parameters: FloatArray) -> FloatArray:
    logits = margins.spread(parameters)
    logits -= logits.max()
    # Numbers close to underflow are slow, and count for nothing.
    return np.exp(np.maximum(logits, -100, out=logits), out=logits)
