"""The Net mechanism for thresholds and points, without listing the net.

exp(−rate · s) is proportional to the sum of exp(−rate · t) over all t ≥ s. So draw a bound t with
weight N(t) · exp(−rate · t), where N(t) counts the histograms of score at most t, and then draw
one of those uniformly.

N never decreases, so its values at a few *knots* bound it from above everywhere, and the size of
the net does so beyond the last knot. A bound is proposed from that envelope, and kept with the
exact ratio of its weight to the envelope's. A rejected bound becomes a knot. The knots decide only
how long this takes: whatever they are, a bound that is kept has the right law.

This is `selectByCounting` in `Proofs/Samplers/NetPrograms.lean`, step by step.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import ceil

from epsilean.core.net_members import last_knot, net_size
from epsilean.links import implements
from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers import select, uniform
from epsilean.vault.samplers.elementary import bernoulli, bernoulli_exp, first_failure_is_odd
from epsilean.vault.samplers.net.corridor import points_corridor, thresholds_corridor

CORRIDORS = {"thresholds": thresholds_corridor, "points": points_corridor}


@implements("netCounting_law")
def sample_by_counting(
    source: ByteSource, queries: str, histogram: Sequence[int], size: int, rate: Fraction
) -> list[int]:
    """Draw a histogram of `size` rows with weight exp(−rate · score)."""
    corridor, n_rows = CORRIDORS[queries], sum(histogram)
    members = net_size(len(histogram), size)

    def count(bound: int) -> int:
        return members if bound >= n_rows * size else corridor(histogram, size, bound).count()

    bound, within = draw_bound(source, count, members, rate, last_knot(members, n_rows, rate))
    return corridor(histogram, size, bound).member(uniform(source, within))


@implements("net_mixture_identity")
def draw_bound(
    source: ByteSource, count: Callable[[int], int], members: int, rate: Fraction, last: int
) -> tuple[int, int]:
    """Draw any t ≥ 0 with weight count(t) · exp(−rate · t), and return it with its count.

    `count` must not decrease, nor exceed `members`.
    """
    counts = {last: count(last)}
    stride = ceil(1 / rate)
    while True:
        knots = sorted(knot for knot in counts if knot <= last)
        starts = [0, *(knot + 1 for knot in knots)]
        ceilings = [*(counts[knot] for knot in knots), members]
        # Each span ends at a knot. The endless one after them is proposed as if two strides wide.
        widths = [
            *(knot + 1 - start for start, knot in zip(starts, knots, strict=False)),
            2 * stride,
        ]
        weights = [ceiling * width for ceiling, width in zip(ceilings, widths, strict=True)]
        span = select(source, rate, starts, weights)
        if span < len(knots):
            offset = uniform(source, widths[span])
            kept = bernoulli_exp(source, *(rate * offset).as_integer_ratio())
        else:
            offset, kept = _propose_in_tail(source, rate, stride)
        bound = starts[span] + offset
        if bound not in counts:
            counts[bound] = count(bound)
        if kept and bernoulli(source, counts[bound], ceilings[span]):
            return bound, counts[bound]


def _propose_in_tail(source: ByteSource, rate: Fraction, stride: int) -> tuple[int, bool]:
    """Return (d, True) with probability exp(−rate · d) / (2 · stride), for every d ≥ 0."""
    remainder, strides = uniform(source, stride), 0
    while bernoulli(source, 1, 2):
        strides += 1
    offset = remainder + stride * strides
    # Each halving is made up to a factor 1/e by a coin of bias 2/e = 1 − 1/3 + 1/(3·4) − …
    kept = all(first_failure_is_odd(source, 1, 1, 3) for _ in range(strides))
    return offset, kept and bernoulli_exp(source, *(rate * offset - strides).as_integer_ratio())
