"""The factors by which a centre's noisy move is shrunk. Nothing here costs any privacy."""

import numpy as np

from epsilean.core.arrays import FloatArray

# The squared lengths that a cluster's drift may have, in squared spreads.
_DRIFTS = np.geomspace(0.02, 1, 7)
# A cluster that is settling may keep all its rows. Its readings are then in effect averaged.
_SETTLING_DRIFTS = np.geomspace(0.001, 1, 10)
_FITTING_ROUNDS = 5
# The prior, in which every drift is as likely, counts for this many clusters.
_PRIOR_WEIGHT = 2


def gains(
    moves: FloatArray,
    noise: FloatArray,
    errors: FloatArray,
    spreads: FloatArray,
    room: FloatArray,
    *,
    settling: bool,
) -> FloatArray:
    """Return signal / (signal + noise) for each coordinate of each move, as a Kalman filter does.

    A true move undoes the error left in its centre, and follows a drift as rows change cluster.
    So on each of d axes, signal = (error + drift · spread²) · room / d. The drift is unknown, and
    all the clusters' moves together say which values are likely (empirical Bayes).
    """
    drifts = _SETTLING_DRIFTS if settling else _DRIFTS

    def variance(drift: float) -> FloatArray:
        signal = (errors + drift * spreads**2)[:, None] * room / moves.shape[1]
        return np.asarray(signal + noise)

    fits = np.array([-(np.log(v) + moves**2 / v).sum(axis=1) / 2 for v in map(variance, drifts)])
    likelihoods, prior = np.exp(fits - fits.max(axis=0)), np.ones((len(drifts), 1))
    for _ in range(_FITTING_ROUNDS):
        beliefs = prior * likelihoods / (prior * likelihoods).sum(axis=0)
        prior = beliefs.sum(axis=1, keepdims=True) + _PRIOR_WEIGHT / len(drifts)
    cases = zip(beliefs, map(variance, drifts), strict=True)
    return np.asarray(sum(belief[:, None] * (1 - noise / total) for belief, total in cases))


def common_level(move: FloatArray, noise: float) -> float:
    """Return the part of a move that all its coordinates share, less what noise could explain.

    Rows often lie towards one corner of the bounds, as when every column starts at 0. The mean of
    d coordinates has 1/d of the noise, so even a tiny table shows that.
    """
    level = float(move.mean())
    return level * (1 - 1 / max(level**2 * move.size / noise, 1))
