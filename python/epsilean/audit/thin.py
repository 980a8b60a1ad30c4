"""Scores for a signal that is spread thinly over many entries, none of which shows it alone.

Each entry is cut into buckets at its quantiles, and the buckets are counted on both inputs. Counts
take no memory, so they can use many more runs than the other scores. The entries then lend each
other strength: their differences are taken to have one shape, in each entry's own proportion.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from epsilean.audit import buckets
from epsilean.audit.scores import Score
from epsilean.core.arrays import FloatArray

# An even number, so that the median is an edge. More would add little but noise.
_BUCKETS = 8
# An entry with this χ² stands out by ten standard errors, and the other scores learn it well.
_CLEAR = 100


def thin_scores(
    first: FloatArray, second: FloatArray, more: Iterable[Sequence[FloatArray]]
) -> list[Score]:
    """Learn from a sample of each input's outputs, and from `more` if no entry is clear in it."""
    if len(first) < 2:
        return []
    edges = [buckets.even_edges(*lines, _BUCKETS) for lines in zip(first, second, strict=True)]
    counts = _count(edges, (first, second))
    if max(buckets.excess_chi_squared(*pair) for pair in counts) > _CLEAR:
        return []
    for samples in more:
        counts = [a + b for a, b in zip(counts, _count(edges, samples), strict=True)]

    alike = defaultdict(list)
    for entry, cut in enumerate(edges):
        alike[len(cut)].append(entry)
    tables: dict[str, dict[int, FloatArray]] = defaultdict(dict)
    for entries in alike.values():
        one, other = np.stack([counts[entry] for entry in entries], axis=1)
        spread = np.sqrt(one + other + 1)
        for name, fitted in _shared_shapes((one - other) / spread):
            tables[name] |= dict(zip(entries, 2 * fitted / spread, strict=True))
    return [_sum_of_log_odds(name, edges, table) for name, table in tables.items()]


def _count(edges: list[FloatArray], samples: Sequence[FloatArray]) -> list[FloatArray]:
    return [
        np.array([buckets.histogram(cut, sample[entry]) for sample in samples])
        for entry, cut in enumerate(edges)
    ]


def _shared_shapes(gaps: FloatArray) -> Iterator[tuple[str, FloatArray]]:
    """Fit gaps, in standard errors and with a line for each entry, by a matrix of rank one."""
    yield "all entries alike", np.broadcast_to(gaps.mean(axis=0), gaps.shape)
    shape = np.linalg.svd(gaps, full_matrices=False)[2][0]
    loads = gaps @ shape
    # A load has a standard error of 1, so one that is not well above that is mostly chance.
    yield "entries in proportion", np.outer(loads * loads**2 / (loads**2 + 1), shape)
    yield "entries up or down", np.outer(np.tanh(loads * np.abs(loads).mean()), shape)


def _sum_of_log_odds(name: str, edges: list[FloatArray], table: dict[int, FloatArray]) -> Score:
    def score(matrix: FloatArray) -> FloatArray:
        total = np.zeros(matrix.shape[1])
        for entry, log_odds in table.items():
            # With so few edges, comparing is quicker than searching. NaN has the last bucket.
            places = np.zeros(matrix.shape[1], np.uint8)
            for edge in edges[entry]:
                places += ~(matrix[entry] <= edge)
            total += log_odds[places]
        return total

    return Score(f"the log odds from {name}", score)
