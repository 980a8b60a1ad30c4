"""Rounds a distribution over cells to whole rows, keeping its marginals."""

import numpy as np

from epsilean.algorithms.synthesis.contingency import Margins
from epsilean.core.arrays import FloatArray, IntArray

# Each move is the best of this many candidates. The search ends after this many fail in a row.
_CANDIDATES = 128
_PATIENCE = 50
_MAX_MOVES = 20_000
_MAX_LOOKUPS = 50_000_000


def round_to_rows(
    margins: Margins, shares: FloatArray, size: int, generator: np.random.Generator
) -> IntArray:
    """Return a histogram of exactly `size` rows that is close to `size * shares`."""
    ideal = size * shares / shares.sum()
    histogram: IntArray = np.floor(ideal).astype(np.int64)
    spare = size - int(histogram.sum())
    if not spare:
        return histogram
    # Systematic sampling: the spare rows fall at equal steps along the fractions that were cut off.
    ends = np.cumsum(ideal - histogram)

    def cells_at(positions: FloatArray) -> IntArray:
        return np.minimum(np.searchsorted(ends, positions, "right"), len(ends) - 1)

    placed = cells_at(np.arange(spare, dtype=np.float64) + generator.random())
    excess = margins.of(histogram + np.bincount(placed, minlength=len(ends)) - ideal)

    # Those errors add up in the marginals of later columns, so spare rows move while that helps.
    failures = 0
    for _ in range(min(_MAX_MOVES, _MAX_LOOKUPS // (_CANDIDATES * len(margins.tables)))):
        rows = generator.integers(spare, size=_CANDIDATES)
        leaving = margins.entries(placed[rows])
        worst = excess[leaving].sum(axis=1).argmax()
        excess[leaving[worst]] -= 1
        cells = np.append(placed[rows[worst]], cells_at(spare * generator.random(_CANDIDATES)))
        arriving = margins.entries(cells)
        best = excess[arriving].sum(axis=1).argmin()
        excess[arriving[best]] += 1
        placed[rows[worst]] = cells[best]
        failures = 0 if best else failures + 1
        if failures == _PATIENCE:
            break
    return histogram + np.bincount(placed, minlength=len(ends))
