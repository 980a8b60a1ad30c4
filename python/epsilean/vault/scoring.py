"""The exact scores by which a marginal is selected."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.statistics import MarginalErrors, MarginalScore, RecodedCounts, Statistic


class Scorer:
    """Keeps the last counts and errors, which an analyst reuses from one draw to the next."""

    def __init__(self, totals: Callable[[Sequence[Statistic]], list[IntArray]]) -> None:
        @lru_cache(maxsize=1)
        def count(candidates: RecodedCounts) -> IntArray:
            return totals([candidates])[0]

        @lru_cache(maxsize=1)
        def weigh(errors: MarginalErrors) -> IntArray:
            gaps = np.abs(count(errors.candidates) - errors.estimates)
            distances = np.add.reduceat(gaps, errors.candidates.offsets[:-1])
            return np.asarray(errors.weights * (distances - errors.penalties))

        self._weigh = weigh

    def __call__(self, score: MarginalScore) -> IntArray:
        """Return the score of each marginal in `score.among`."""
        return -self._weigh(score.errors)[score.among]
