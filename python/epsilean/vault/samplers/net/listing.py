"""The Net mechanism for any counting queries, by walking through the whole net.

Nothing is stored for a candidate. The net is cut into stretches, and each stretch reports how
many of its candidates are on each *level*, a short range of scores. A level of a stretch is drawn
as if all its candidates had its least score, and then one of them uniformly. That candidate is
kept with probability exp(−rate · its excess over that score), which makes the law exact.

This is `selectByListing` in `Proofs/Samplers/NetPrograms.lean`, with those levels as its groups.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.net_members import histogram_at, net_size
from epsilean.links import implements
from epsilean.vault.engines.threads import map_in_threads
from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers import select, uniform
from epsilean.vault.samplers.elementary import bernoulli_exp
from epsilean.vault.samplers.fast.listing import find_on_level, tally_levels

# The last level is open-ended. It is so far above the first that it is almost never drawn.
LEVELS = 96
# The cut does not depend on the machine, so a seeded run is the same everywhere.
MAX_STRETCHES = 256
MIN_STRETCH = 1 << 18


@implements("netScore_sensitivity")
@dataclass(frozen=True)
class Walk:
    """A walk through the net. A candidate's score is the largest of its errors in magnitude."""

    size: int
    targets: IntArray  # size · count(data), for each query
    steps: IntArray  # what one row in each cell takes from each query's error

    @classmethod
    def over(cls, queries: IntArray, histogram: IntArray, size: int) -> "Walk":
        n_rows = int(histogram.sum())
        if n_rows * size >= 1 << 61:
            raise ValueError("The scores would not fit 64 bits.")
        return cls(size, size * (queries @ histogram), np.ascontiguousarray(n_rows * queries.T))

    def start(self, rank: int) -> tuple[IntArray, IntArray, IntArray]:
        """Return what a kernel walks with: a candidate, its errors, and the steps."""
        candidate = np.array(histogram_at(len(self.steps), self.size, rank), dtype=np.int64)
        return candidate, self.targets - candidate @ self.steps, self.steps


@implements("netListing_law")
def sample_by_listing(
    source: ByteSource, queries: IntArray, histogram: IntArray, size: int, rate: Fraction
) -> IntArray:
    """Draw a histogram of `size` rows with weight exp(−rate · score)."""
    walk = Walk.over(queries, histogram, size)
    total = net_size(len(histogram), size)
    length = max(MIN_STRETCH, -(-total // MAX_STRETCHES))
    starts = range(0, total, length)
    # A level spans 2**shift scores, over which the weight falls by less than a factor of e.
    shift = min(max((1 // rate).bit_length() - 1, 0), 62)

    def tally(start: int) -> list[tuple[int, int, int, int]]:
        counts = np.zeros(LEVELS, dtype=np.int64)
        first = tally_levels(*walk.start(start), min(length, total - start), shift, counts)
        last = first + LEVELS - 1
        return [(start, first + i, last, count) for i, count in enumerate(counts.tolist()) if count]

    groups = [group for found in map_in_threads(tally, starts) for group in found]
    floors = [level << shift for _, level, _, _ in groups]
    counts = [count for *_, count in groups]
    while True:
        start, level, last, count = groups[select(source, rate, floors, counts)]
        candidate, errors, steps = walk.start(start)
        score = find_on_level(candidate, errors, steps, shift, level, last, uniform(source, count))
        if bernoulli_exp(source, *(rate * (score - (level << shift))).as_integer_ratio()):
            return candidate
