"""Predicts a noisy group's value from the others, by a model with one effect for each category."""

from collections.abc import Sequence

import numpy as np

from epsilean.core.arrays import FloatArray, IntArray


def factors_of(shape: Sequence[int]) -> list[IntArray]:
    """Return each group's category in each column. A lone column would only repeat the groups."""
    return list(np.indices(shape).reshape(len(shape), -1)) if len(shape) > 1 else []


def expected(
    values: FloatArray, variances: FloatArray, factors: Sequence[IntArray]
) -> tuple[FloatArray, float]:
    """Return the model's value for each group, and the variance of the true values around it."""
    fit = np.full(len(values), np.average(values, weights=1 / variances))
    whole = between = _true_variance(values - fit, variances)
    effects = [np.zeros(len(values)) for _ in factors]
    for _ in range(2):
        weights = 1 / (variances + between)
        fit += np.average(values - fit, weights=weights)
        for factor, effect in zip(factors, effects, strict=True):
            precisions = np.bincount(factor, weights) + 1e-9 * weights.min()
            means = np.bincount(factor, weights * (values - fit + effect)) / precisions
            spread = _true_variance(means, 1 / precisions)
            change = (means * spread / (spread + 1 / precisions))[factor] - effect
            effect += change
            fit += change
        # The fit has seen these values, so they lie closer to it than true ones do.
        between = max(_true_variance(values - fit, variances), whole / 10)
    return fit, between


def smoothed(
    values: FloatArray, variances: FloatArray, factors: Sequence[IntArray], most: float = 1.5
) -> tuple[FloatArray, FloatArray]:
    """Move each value towards the model, by at most `most` standard deviations.

    Returns the values and their variances. The limit protects a group that the model does not fit.
    """
    fit, between = expected(values, variances, factors)
    pull, limit = variances / (variances + between), most * np.sqrt(variances)
    return values + np.clip((fit - values) * pull, -limit, limit), between * pull


def _true_variance(errors: FloatArray, variances: FloatArray) -> float:
    """Return the posterior median, under a flat prior on the standard deviation."""
    least = variances.min()
    tried = np.geomspace(least / 100, 10 * max(least, (errors**2).max()), 48)
    totals = tried[:, None] + variances
    fits = np.log(tried) / 2 - (np.log(totals) + errors**2 / totals).sum(axis=1) / 2
    mass = np.exp(fits - fits.max()).cumsum()
    return float(tried[np.searchsorted(mass, mass[-1] / 2)])
