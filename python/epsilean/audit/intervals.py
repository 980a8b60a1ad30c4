"""The confidence bounds on which every sampled result rests, and what they imply for ε and ρ."""

from math import exp, log, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from epsilean.core.arrays import FloatArray

# Any order gives a valid bound from the same two probabilities, so trying many is free.
_ORDERS = 1 + np.geomspace(1e-3, 1000, 48)


def probability_at_least(hits: int, runs: int, failure: float) -> float:
    """Return the Clopper–Pearson lower bound, which is wrong with probability at most `failure`."""
    return float(betaincinv(hits, runs - hits + 1, failure)) if hits else 0.0


def probability_at_most(hits: int, runs: int, failure: float) -> float:
    return 1 - probability_at_least(runs - hits, runs, failure)


def odds_ratio_at_least(often: int, seldom: int, runs: int, failure: float) -> float:
    """Bound the odds ratio of an event, from its hits in `runs` independent runs on each input.

    This inverts Fisher's exact test. It is tighter than bounding each probability on its own,
    which supposes that both samples were unlucky. A result of 1 says nothing.
    """
    total = often + seldom
    # Given the total, the counts further off than this weigh less than floats can tell.
    reach = int(20 * sqrt(total)) + 100
    counts = np.arange(max(0, total - runs, often - reach), min(total, runs, often + reach) + 1.0)
    below = counts[:-1]
    steps = np.log((runs - below) * (total - below) / ((below + 1) * (runs - total + below + 1)))
    weights = np.r_[0, np.cumsum(steps)]

    def is_refuted(log_ratio: float) -> bool:
        tilted = weights + log_ratio * (counts - often)
        masses = np.exp(tilted - tilted.max())
        return bool(masses[counts >= often].sum() < failure * masses.sum())

    low, high = 0.0, log((often + 1) * (runs - seldom + 1) / (seldom + 0.5) / (runs - often + 0.5))
    while high - low > 1e-5:
        middle = (low + high) / 2
        low, high = (middle, high) if is_refuted(middle) else (low, middle)
    return exp(low)


def likelihood_ratio_at_least(odds_ratio: float, likely: float, unlikely: float) -> float:
    """Bound p / q, from an odds ratio above 1, a lower bound on p and an upper bound on q."""
    from_odds = odds_ratio / (1 + (odds_ratio - 1) * unlikely) if odds_ratio > 1 else 0.0
    return max(from_odds, likely / unlikely)


def mean_at_least(mean: float, variance: float, width: float, runs: int, failure: float) -> float:
    """Bound the mean of a variable whose range has this width, from its sample variance.

    This is the empirical Bernstein bound of Maurer and Pontil (2009), Theorem 4.
    """
    logarithm = log(2 / failure)
    deviation = sqrt(2 * max(variance, 0) * logarithm / runs)
    return mean - deviation - 7 * width * logarithm / (3 * (runs - 1))


def epsilon_implied(likely: ArrayLike, unlikely: ArrayLike, delta: float) -> FloatArray:
    """Return the least ε that allows an event these two probabilities. It may be negative."""
    return np.asarray(np.log(np.maximum(np.subtract(likely, delta), 1e-300) / unlikely))


def rho_implied(likely: ArrayLike, unlikely: ArrayLike) -> FloatArray:
    """Return a ρ below which no zCDP mechanism gives an event these two probabilities.

    Telling whether the event happened is post-processing, so it cannot raise a Rényi divergence.
    """
    q = np.clip(unlikely, 1e-300, 1 - 1e-16)[..., None]
    p = np.clip(np.asarray(likely)[..., None], q, 1 - 1e-16)
    divergences = np.maximum(_renyi(p, q), _renyi(q, p))
    return np.where((p > q)[..., 0], (divergences / _ORDERS).max(axis=-1), 0.0)


def _renyi(p: FloatArray, q: FloatArray) -> FloatArray:
    happens = _ORDERS * np.log(p) + (1 - _ORDERS) * np.log(q)
    does_not = _ORDERS * np.log1p(-p) + (1 - _ORDERS) * np.log1p(-q)
    return np.asarray(np.logaddexp(happens, does_not) / (_ORDERS - 1))
