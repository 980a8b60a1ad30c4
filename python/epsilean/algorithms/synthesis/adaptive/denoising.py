"""Turns one column's noisy counts into numbers of rows, keeping empty cells empty."""

from collections.abc import Callable

import numpy as np

from epsilean.core.arrays import FloatArray

# A count of this many standard deviations is taken as it is.
_CLEAR = 8
# The chance that noise alone puts rows at some distant magnitude, where they would wreck a mean,
# and the chance that it extends a tail by one cell.
_STRAY_CHANCE, _TAIL_CHANCE = 1e-3, 5e-3
# A thin tail has an empty cell or two by chance. After this many, what follows is noise.
_GAP = 4
# If under this share of a cell's pieces hold its rows, the noise in the rest would be many strays.
_FEW = 0.1


def project(counts: FloatArray, total: float) -> FloatArray:
    """Return the nearest counts that are not negative and add up to `total`."""
    # Otherwise `total` could be lost in rounding beside huge counts.
    counts = counts - counts.max()
    lowering = (np.sort(counts)[::-1].cumsum() - total) / np.arange(1, len(counts) + 1)
    return np.asarray(np.maximum(counts - lowering.max(), 0))


def share_out(
    counts: FloatArray, deviations: FloatArray, total: float, threshold: Callable[[float], float]
) -> FloatArray:
    """Share a cell's `total` among its pieces, or among a few clear ones if those explain it."""
    clear = counts > deviations * threshold(_STRAY_CHANCE / len(counts))
    is_explained = total - counts[clear].sum() < 2 * np.linalg.norm(deviations[clear])
    if is_explained and 0 < clear.mean() < _FEW:
        counts = np.where(clear, counts, -total)
    return project(counts, total)


def shrink(counts: FloatArray, deviation: float, *, gaussian: bool) -> FloatArray:
    """Replace small counts with their posterior medians, under the prior that fits them best.

    This is Kiefer and Wolfowitz's empirical Bayes. In a long list of codes that are mostly unused,
    the prior gathers at zero, where cutting off negative counts would leave half the noise.
    """
    small = counts < _CLEAR * deviation
    if not small.any():
        return counts.copy()
    seen, places, repeats = np.unique(
        np.rint(8 * np.maximum(counts[small] / deviation, -_CLEAR)) / 8,
        return_inverse=True,
        return_counts=True,
    )
    truths = np.append(0, np.arange(0.5, _CLEAR + 1, 0.25))
    gaps = np.abs(seen[:, None] - truths)
    likelihood = np.exp(-(gaps**2) / 2 if gaussian else -np.sqrt(2) * gaps)
    prior = np.ones(len(truths))
    for _ in range(200):
        posterior = likelihood * prior
        posterior /= posterior.sum(axis=1, keepdims=True)
        prior = repeats @ posterior
    medians = truths[(posterior.cumsum(axis=1) < 0.5).sum(axis=1)]
    shrunk = counts.copy()
    shrunk[small] = deviation * medians[places]
    return shrunk


def without_strays(
    rows: FloatArray, scores: FloatArray, threshold: Callable[[float], float]
) -> FloatArray:
    """End each tail at its first gap, past the last count that stands clear of the noise."""
    clear = np.flatnonzero(scores > threshold(_STRAY_CHANCE / len(rows)))
    rows = rows.copy()
    for tail in (rows[clear[0] :: -1], rows[clear[-1] :]) if len(clear) else ():
        tail *= np.logical_and.accumulate(np.convolve(tail > 0, np.ones(_GAP))[: len(tail)] > 0)
    return rows


def occupied(
    counts: FloatArray, deviations: FloatArray, total: float, threshold: Callable[[float], float]
) -> FloatArray:
    """Share `total` among the magnitudes whose counts stand clear of the noise.

    Their neighbours join them if that is likely, or while rows are plainly unaccounted for.
    """
    scores = counts / deviations
    kept = scores >= min(threshold(_STRAY_CHANCE / len(counts)), scores.max())
    while not kept.all():
        beside = np.convolve(kept, [1, 0, 1])[1:-1].astype(bool) & ~kept
        best = np.where(beside, scores, -np.inf).argmax()
        lacking = total - counts[kept].sum() > 3 * np.linalg.norm(deviations[kept])
        if not (scores[best] > threshold(_TAIL_CHANCE) or (lacking and scores[best] > 1)):
            break
        kept[best] = True
    rows = np.where(kept, np.maximum(counts, 1), 0)
    return np.asarray(rows * total / rows.sum())
