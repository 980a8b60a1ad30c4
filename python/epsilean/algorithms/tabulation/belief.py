"""A posterior for each group's quantile, given the answers so far. No proved margin rests on it.

A *place* is the logit of a rank among all the column's values. A group's own distribution is taken
to be logistic in the place, with an unknown slope: 1 if it is like the whole, more if narrower.
"""

import numpy as np
from numpy.typing import NDArray

from epsilean.algorithms.tabulation.margins import Noisy
from epsilean.algorithms.tabulation.smoothing import expected
from epsilean.core.arrays import FloatArray, IntArray

_SLOPES = 2.0 ** np.arange(-1, 7, dtype=np.float32)
# Where the points of a group's belief lie between its ends, closer together in the middle.
_POINTS = np.sinh(np.linspace(-2, 2, 40)) / np.sinh(2)
# How far a real distribution is from the model, and the chance that only an answer's sign fits.
_MISFIT, _SURPRISE = 0.2, 0.05


def logit(shares: FloatArray | float) -> FloatArray:
    shares = np.clip(shares, 1e-9, 1 - 1e-9)
    return np.asarray(np.log(shares / (1 - shares)))


def expit(places: FloatArray) -> FloatArray:
    return np.asarray((1 + np.tanh(places / 2)) / 2)


class Belief:
    """A posterior over each group's slope and the place of its quantile."""

    def __init__(self, level: float, counts: Noisy, factors: list[IntArray]) -> None:
        self._level, self._start, self._factors = level, float(logit(level)), factors
        self.sizes = np.maximum(counts.corrected, counts.deviation)
        # An answer is this times the level less the share of the rows below the threshold.
        self._scales = self.sizes / max(level, 1 - level)
        self._misfits = _MISFIT**2 + (counts.deviation / self.sizes) ** 2
        self._answers: list[tuple[FloatArray, FloatArray, FloatArray]] = []
        self._slopes = 1 / np.maximum(_SLOPES, 1 / _SLOPES**2)
        self._points = np.tile(self._start + 12 * _POINTS, (len(self.sizes), 1))
        self._mass = np.ones((len(self.sizes), len(_SLOPES), len(_POINTS)), np.float32)

    def learn(self, places: FloatArray, answers: FloatArray, deviations: FloatArray) -> None:
        if self._answers:
            low, middle, high = (self.quantile(share)[:, None] for share in (0.002, 0.5, 0.998))
            widths = np.where(_POINTS < 0, middle - low, high - middle)
            least = np.diff(self._points).min(axis=1, keepdims=True) + 1e-9
            self._points = middle + 1.5 * _POINTS * (widths + least)
        self._answers.append((places, answers, np.maximum(deviations, 0.1)))
        likely = np.ones_like(self._mass)
        for answered in self._answers:
            likely *= self._likelihood(*answered)
            likely /= likely.max(axis=(1, 2), keepdims=True)
        likely *= self._slopes[:, None] * np.gradient(self._points, axis=1)[:, None]

        # The other groups give each group its prior. They are summed up under a broad one, of
        # variance about 3, which is then taken back out. Both are Student's t, for odd groups.
        moves = self._points - self._start
        broad = likely.sum(axis=1) / (1 + moves**2 / 8) ** 2.5
        means = np.average(moves, axis=1, weights=broad)
        variances = np.average((moves - means[:, None]) ** 2, axis=1, weights=broad) + 1e-12
        trust = np.maximum(1 - variances / 3, 0.05)
        fit, between = expected(means / trust, variances / trust, self._factors)
        likely /= (1 + (moves - fit[:, None]) ** 2 / (4 * between + 0.02))[:, None] ** 2.5
        self._mass = likely / likely.sum(axis=(1, 2), keepdims=True)
        slopes = np.average(self._mass.sum(axis=2), axis=0, weights=self.sizes)
        self._slopes = slopes + 0.02 / np.sqrt(np.maximum(_SLOPES, 1))

    def _likelihood(self, places: FloatArray, answers: FloatArray, noise: FloatArray) -> FloatArray:
        """Everything is in standard deviations of the noise, so that single precision will do."""
        each = (answers / noise, self._scales / noise, self._misfits, 2 / noise)
        answer, scale, misfit, lumps = np.array(each, np.float32)[..., None, None]
        gaps = (places[:, None] - self._points)[:, None].astype(np.float32)
        mean = scale * (self._level - expit(self._start + _SLOPES[:, None] * gaps))
        variance = 1 + misfit * mean**2 + lumps * np.abs(mean)
        fitting = np.exp(-((answer - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
        # Ties, or a group that is narrower than any slope, can give an answer of any size.
        signed = (expit(-1.7 * np.sign(gaps) * answer) + 1e-9) / (4 * np.abs(answer) + 4)
        return np.asarray(fitting + _SURPRISE * signed)

    def quantile(self, share: float) -> FloatArray:
        """Return the place that each group's quantile is below with this probability."""
        mass = self._mass.sum(axis=1, dtype=np.float64)
        below = (mass.cumsum(axis=1) - mass / 2) / mass.sum(axis=1, keepdims=True)
        passed = np.clip((share - below[:, :-1]) / np.maximum(np.diff(below), 1e-30), 0, 1)
        return np.asarray(self._points[:, 0] + (passed * np.diff(self._points)).sum(axis=1))

    def can_give(self, answers: FloatArray) -> NDArray[np.bool_]:
        """Return whether each group has the rows to give such an answer at some place."""
        return np.asarray(np.abs(self._level - answers / self._scales - 0.5) < 0.5)

    def where(self, answers: FloatArray) -> FloatArray:
        """Return a place where each group likely gives at least that answer, or else a far one."""
        level = self._level
        shares = np.clip(level - answers / self._scales, level / 6, 1 - (1 - level) / 6)
        distances = (logit(shares) - self._start)[:, None] / _SLOPES
        places = self._points[:, None] + distances[..., None]
        mean = (self._mass * places).sum(axis=(1, 2)) / self._mass.sum(axis=(1, 2), dtype=float)
        spread = np.sqrt((self._mass * (places - mean[:, None, None]) ** 2).sum(axis=(1, 2)))
        return np.asarray(mean - 0.7 * np.sign(answers) * spread)
