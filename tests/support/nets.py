"""The Net mechanism by brute force, and the exact law of the code that runs."""

from collections import Counter
from itertools import combinations_with_replacement
from math import exp, factorial
from unittest.mock import patch

import numpy as np
from scipy.stats import chisquare

from epsilean.vault.samplers.net import counting, listing


def all_histograms(cells, size):
    tables = combinations_with_replacement(range(cells), size)
    return sorted(tuple(table.count(cell) for cell in range(cells)) for table in tables)


def matrix_of(queries, cells):
    if not isinstance(queries, str):
        return np.array(queries)
    return np.tri(cells, dtype=int) if queries == "thresholds" else np.eye(cells, dtype=int)


def brute_scores(queries, histogram, size):
    matrix, data = matrix_of(queries, len(histogram)), np.array(histogram)
    return {
        candidate: int(abs(matrix @ (size * data - data.sum() * np.array(candidate))).max())
        for candidate in all_histograms(len(histogram), size)
    }


def normalized(weights):
    total = sum(weights.values())
    return {outcome: weight / total for outcome, weight in weights.items()}


def brute_law(queries, histogram, size, rate):
    scores = brute_scores(queries, histogram, size)
    best = min(scores.values())
    return normalized({candidate: exp(-rate * (s - best)) for candidate, s in scores.items()})


def p_value(draws, law):
    """Pearson's test, with the outcomes expected fewer than ten times pooled with the next."""
    seen, observed, expected = Counter(draws), [0], [0]
    assert set(seen) <= set(law)
    for outcome in sorted(law, key=law.get):
        if expected[-1] >= 10:
            observed.append(0)
            expected.append(0)
        observed[-1] += seen[outcome]
        expected[-1] += law[outcome] * len(draws)
    return chisquare(observed, expected).pvalue


class _Abandoned(Exception):
    pass


class _Path:
    """Stands in for the elementary samplers, whose laws are proved, and follows one outcome."""

    def __init__(self, script, pending, rounds, negligible):
        self.script, self.pending, self.rounds = script, pending, rounds
        self.negligible = negligible
        self.taken, self.mass = [], 1.0

    def choose(self, chances):
        if len(self.taken) < len(self.script):
            choice = self.script[len(self.taken)]
        else:
            live = [i for i, p in enumerate(chances) if self.mass * p > self.negligible]
            if not live:
                raise _Abandoned
            choice = live.pop()
            self.pending += [[*self.taken, other] for other in live]
        self.taken.append(choice)
        self.mass *= chances[choice]
        return choice

    def coin(self, chance):
        assert 0 <= chance <= 1
        return bool(self.choose([1 - chance, chance]))

    def select(self, _, rate, scores, counts):
        if not self.rounds:
            raise _Abandoned
        self.rounds -= 1
        best = min(score for score, count in zip(scores, counts, strict=True) if count)
        weights = [c and c * exp(-rate * (s - best)) for s, c in zip(scores, counts, strict=True)]
        return self.choose([weight / sum(weights) for weight in weights])

    def uniform(self, _, bound):
        return self.choose([1 / bound] * bound)

    def bernoulli(self, _, numerator, denominator):
        return self.coin(numerator / denominator)

    def bernoulli_exp(self, _, numerator, denominator):
        return self.coin(exp(-numerator / denominator))

    def first_failure_is_odd(self, _, numerator, denominator, start):
        def reaches(index):
            heads = (numerator / denominator) ** (index - start)
            return heads * factorial(start - 1) / factorial(index - 1)

        return self.coin(sum(reaches(k) - reaches(k + 1) for k in range(start, 40) if k % 2))


def exact_law(sample, *, rounds=1, negligible=1e-16):
    """Follow every way in which `sample()` can return within some rounds of its rejection loop.

    Every round of a correct sampler has the target's law, given that it accepts.
    """
    masses, pending, path = Counter(), [[]], None

    def stand_ins(*names):
        return {n: lambda *arguments, n=n: getattr(path, n)(*arguments) for n in names}

    shared = stand_ins("select", "uniform", "bernoulli_exp")
    with (
        patch.multiple(listing, **shared),
        patch.multiple(counting, **shared, **stand_ins("bernoulli", "first_failure_is_odd")),
    ):
        while pending:
            path = _Path(pending.pop(), pending, rounds, negligible)
            try:
                outcome = tuple(map(int, sample()))
            except _Abandoned:
                continue
            masses[outcome] += path.mass
    return normalized(masses)
