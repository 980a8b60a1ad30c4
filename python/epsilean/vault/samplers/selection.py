"""The exponential mechanism's choice, exactly, among scores that may each stand for many outcomes.

A candidate's gap is rate · (its score − the best score), and its level is the whole part of that.
It is proposed with weight multiplicity · DECAY^level, where the fraction DECAY is just above 1/e,
and kept with probability exp(−gap) / DECAY^level. About one proposal in four is kept, at worst.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate
from operator import index

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.links import implements
from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers.elementary import (
    bernoulli,
    bernoulli_exp,
    first_failure_is_odd,
    unbounded,
    uniform,
)

DECAY = Fraction(2119, 5760)
"""The series of 1/e up to its term 1/8!."""


@implements("selection_law")
def select(
    source: ByteSource, rate: Fraction, scores: Sequence[int], multiplicities: Sequence[int]
) -> int:
    """Draw a position i with weight multiplicities[i] · exp(−rate · scores[i])."""
    # `index` turns numpy's integers, which would overflow, into Python's.
    scores, counts = list(map(index, scores)), list(map(index, multiplicities))
    if rate < 0 or len(scores) != len(counts) or not any(counts) or min(counts) < 0:
        raise ValueError(
            "Selection needs a rate ≥ 0 and a multiplicity ≥ 0 for each score, not all zero."
        )
    numerator, denominator = unbounded(rate).as_integer_ratio()
    best = min(score for score, count in zip(scores, counts, strict=True) if count)
    # All that lies beyond this level is proposed less often than the best candidate alone.
    top = sum(counts).bit_length()

    members: dict[int, list[int]] = {}
    for position, score in enumerate(scores):
        if counts[position]:
            level = numerator * (score - best) // denominator
            members.setdefault(level if level < top else top, []).append(position)
    totals = {level: sum(counts[i] for i in members[level]) for level in sorted(members)}
    levels, level_weights = list(totals), list(_level_weights(totals, top))

    while True:
        level = levels[categorical(source, level_weights)]
        position = members[level][categorical(source, [counts[i] for i in members[level]])]
        if _keep(source, numerator * (scores[position] - best), denominator, level):
            return position


@implements("selection_law", "marginalSelection_law")
def select_one(source: ByteSource, rate: Fraction, scores: IntArray) -> int:
    """`select` with every multiplicity 1, on the same bytes, and quick for many scores."""
    if rate <= 0 or not len(scores) or int(scores.max()) - int(scores.min()) >= 2**63:
        raise ValueError("Selection needs a rate > 0, and some scores less than 2**63 apart.")
    numerator, denominator = unbounded(rate).as_integer_ratio()
    gaps, top = (scores - scores.min()).astype(np.uint64), len(scores).bit_length()
    starts = [min(-(-level * denominator // numerator), 2**63) for level in range(1, top + 1)]
    placed = np.array(starts, np.uint64).searchsorted(gaps, side="right")
    totals = {level: size for level, size in enumerate(np.bincount(placed).tolist()) if size}
    levels, level_weights = list(totals), list(_level_weights(totals, top))

    while True:
        level = levels[categorical(source, level_weights)]
        position = int(np.flatnonzero(placed == level)[uniform(source, totals[level])])
        if _keep(source, numerator * int(gaps[position]), denominator, level):
            return position


def _keep(source: ByteSource, gap: int, denominator: int, level: int) -> bool:
    """Return True with probability exp(−gap / denominator) / DECAY^level."""
    return bernoulli_exp(source, gap - level * denominator, denominator) and all(
        _correct_decay(source) for _ in range(level)
    )


def categorical(source: ByteSource, weights: Sequence[int]) -> int:
    """Draw a position with probability proportional to its weight."""
    ticket = uniform(source, sum(weights))
    return next(position for position, end in enumerate(accumulate(weights)) if ticket < end)


def _level_weights(totals: dict[int, int], top: int) -> Iterable[int]:
    """Yield total · DECAY^level for increasing levels, times DECAY.denominator^top."""
    weight, previous = DECAY.denominator**top, 0
    for level, total in totals.items():
        step = DECAY ** (level - previous)
        weight, previous = weight // step.denominator * step.numerator, level
        yield total * weight


def _correct_decay(source: ByteSource) -> bool:
    """Return True with probability (1/e) / DECAY, from the terms of the series that DECAY omits."""
    # 133497 = 9! · DECAY
    return not bernoulli(source, 1, 133497) or first_failure_is_odd(source, 1, 1, 10)
