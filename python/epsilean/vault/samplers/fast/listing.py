"""Compiled walks through the net in lexicographic order. They change their arrays in place."""

from epsilean.compiling import inlined
from epsilean.core.arrays import IntArray
from epsilean.vault.samplers.fast import bare_kernel


@inlined
def _score(errors: IntArray) -> int:
    score = 0
    for query in range(len(errors)):
        score = max(score, abs(errors[query]))
    return score


@inlined
def _last_occupied(candidate: IntArray) -> int:
    cell = len(candidate) - 1
    while candidate[cell] == 0:
        cell -= 1
    return cell


@inlined
def _advance(candidate: IntArray, errors: IntArray, steps: IntArray, cell: int) -> tuple[int, int]:
    """Step to the next candidate, and return its last occupied cell and its score.

    Of the rows in the last occupied cell, one moves back a cell and the rest go to the very end.
    """
    end = len(candidate) - 1
    rest = candidate[cell] - 1
    candidate[cell] = 0
    candidate[cell - 1] += 1
    candidate[end] = rest
    score = 0
    here, before, last = steps[cell], steps[cell - 1], steps[end]
    for query in range(len(errors)):
        error = errors[query] + here[query] - before[query]
        if cell != end:
            error += rest * (here[query] - last[query])
        errors[query] = error
        score = max(score, abs(error))
    return (end if rest else cell - 1), score


@bare_kernel
def tally_levels(
    candidate: IntArray,
    errors: IntArray,
    steps: IntArray,
    length: int,
    shift: int,
    counts: IntArray,
) -> int:
    """Count `length` candidates by their level, `score >> shift`, and return the lowest level.

    `counts` starts at that level, and its last entry takes all the levels from there up.
    """
    top = len(counts) - 1
    cell = _last_occupied(candidate)
    lowest = _score(errors) >> shift
    counts[0] = 1
    for _ in range(length - 1):
        cell, score = _advance(candidate, errors, steps, cell)
        level = score >> shift
        if level < lowest:
            for index in range(top - 1, -1, -1):
                counts[min(index + lowest - level, top)] += counts[index]
                counts[index] = 0
            lowest = level
        counts[min(level - lowest, top)] += 1
    return lowest


@bare_kernel
def find_on_level(
    candidate: IntArray,
    errors: IntArray,
    steps: IntArray,
    shift: int,
    level: int,
    last_level: int,
    skip: int,
) -> int:
    """Walk past `skip` candidates on a level, stop at the next one, and return its score."""
    cell = _last_occupied(candidate)
    score = _score(errors)
    while True:
        if min(score >> shift, last_level) == level:
            if skip == 0:
                return score
            skip -= 1
        cell, score = _advance(candidate, errors, steps, cell)
