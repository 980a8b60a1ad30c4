"""Record and replay: an exact check of a whole release on one pair of neighbouring inputs.

The release runs on the first input while its curator is recorded. It then runs on the second, and
is handed the recorded noisy answers. If the curator is its only way to the rows, it must ask the
same queries and return the same result. There is no statistical error.
"""

import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations_with_replacement, islice
from math import prod, sqrt
from typing import Any
from unittest.mock import patch

import numpy as np

from epsilean.core.accounting import Budget
from epsilean.core.arrays import IntArray
from epsilean.core.queries import (
    Gaussian,
    Query,
    Relation,
    Selection,
    l1_sensitivity,
    l2_sensitivity_squared,
    score_sensitivity,
    sensitivity_theorem,
)
from epsilean.core.statistics import MarginalScore, NetScore, Score
from epsilean.vault.curator import Curator, Engine

_MOST_CANDIDATES = 2_000


class ReplayError(AssertionError):
    """The release depends on the rows by more than it was charged for."""


@dataclass(frozen=True)
class _Step:
    query: Query | Selection
    exact: IntArray
    answer: Any
    charge: Fraction
    relation: Relation
    is_pure: bool


@dataclass
class Replay:
    """The exact privacy loss along the transcript, and each statistic's move over its bound."""

    epsilon: Fraction = Fraction(0)
    rho: Fraction = Fraction(0)
    moves: dict[str, float] = field(default_factory=dict)
    kinds: set[str] = field(default_factory=set)
    queries: int = 0


def replay(release: Callable[[Any], object], x: Any, y: Any, stated: Budget) -> Replay:
    """Raise `ReplayError` unless the release keeps to its `stated` budget on this pair.

    `release` must seed its own choices, and return everything that it would publish. While this
    runs, every curator in the process is tapped, so make no real release beside it.
    """
    recorded: list[_Step] = []

    def record(step: _Step) -> Any:
        recorded.append(step)
        return step.answer.copy()

    with _tapped(record):
        first = _fingerprint(release(x))
    if not recorded:
        raise ReplayError("The release asked its curator nothing, so there is nothing to check.")
    found = Replay()

    def play(step: _Step) -> Any:
        position = found.queries
        found.queries += 1
        earlier = recorded[position] if position < len(recorded) else None
        if earlier is None or _fingerprint(step.query) != _fingerprint(earlier.query):
            raise ReplayError(f"Given the same answers, query {found.queries} was different.")
        _compare(earlier, step, found)
        return earlier.answer.copy()

    with _tapped(play):
        second = _fingerprint(release(y))
    if found.queries != len(recorded):
        raise ReplayError("Given the same answers, the release asked fewer queries.")
    if first != second:
        raise ReplayError("Given the same answers, the release published something else.")
    if found.epsilon > stated.epsilon or found.rho > stated.rho:
        raise ReplayError(
            f"The queries together lose epsilon = {float(found.epsilon):.4g} and "
            f"rho = {float(found.rho):.4g}, which is more than the stated budget."
        )
    return found


def _fingerprint(value: object) -> bytes:
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream)
    # Without its memo, a pickle depends on values alone, and not on which objects are shared.
    pickler.fast = True
    pickler.dump(value)
    return stream.getvalue()


@contextmanager
def _tapped(answer: Callable[[_Step], Any]) -> Iterator[None]:
    """Pass each real answer through `answer`, wherever the curator was opened."""
    real_open, real_ask, real_select = Curator.__init__, Curator.ask, Curator.select
    opened: dict[Curator, tuple[Engine, Budget]] = {}

    def open_(curator: Curator, engine: Engine, budget: Budget, *rest: Any, **named: Any) -> None:
        real_open(curator, engine, budget, *rest, **named)
        opened[curator] = engine, budget

    def pass_on(curator: Curator, queries: Any, statistics: Any, answers: Any) -> list[Any]:
        engine, budget = opened[curator]
        charges = curator.charges[len(curator.charges) - len(queries) :]
        steps = zip(queries, engine.totals(statistics), answers, charges, strict=True)
        return [
            answer(_Step(query, exact, noisy, charge.cost, curator.relation, budget.epsilon > 0))
            for query, exact, noisy, charge in steps
        ]

    def ask(curator: Curator, *queries: Query) -> list[Any]:
        statistics = [query.statistic for query in queries]
        return pass_on(curator, queries, statistics, real_ask(curator, *queries))

    def select(curator: Curator, selection: Selection) -> Any:
        drawn = real_select(curator, selection)
        score = selection.statistic
        counted = score.histogram if isinstance(score, NetScore) else score.errors.candidates
        return pass_on(curator, [selection], [counted], [drawn])[0]

    with patch.multiple(Curator, __init__=open_, ask=ask, select=select):
        yield


def _compare(first: _Step, second: _Step, found: Replay) -> None:
    """Check one query's move against its declared bound, and its loss against its charge."""
    query, relation = first.query, first.relation
    epsilon = rho = Fraction(0)
    if isinstance(query, Selection):
        changes = scores(query.statistic, second.exact) - scores(query.statistic, first.exact)
        reach = query.statistic.bound * score_sensitivity(query.statistic, relation)
        share = Fraction(int(np.abs(changes).max()), relation.group * reach)
        # This is the range of the log likelihood ratio, which bounds both ε and √(8ρ).
        spread = query.rate * int(np.ptp(changes))
        epsilon, rho = (spread, rho) if first.is_pure else (epsilon, spread**2 / 8)
        move = float(share)
    else:
        changes = (second.exact.astype(object) - first.exact.astype(object)).ravel()
        if isinstance(query.noise, Gaussian):
            squared = int((changes**2).sum())
            declared = relation.group**2 * l2_sensitivity_squared(query.statistic, relation)
            share, rho = Fraction(squared, declared), squared / (2 * query.noise.sigma_squared)
            move = sqrt(share)
        else:
            length = int(np.abs(changes).sum())
            declared = relation.group * l1_sensitivity(query.statistic, relation)
            share, epsilon = Fraction(length, declared), length / query.noise.scale
            move = float(share)
    kind = query.statistic.kind
    if share > 1:
        raise ReplayError(f"Query {found.queries} ({kind}) moved by {move:.4g} times its bound.")
    if epsilon + rho > first.charge:
        raise ReplayError(
            f"Query {found.queries} ({kind}) lost {float(epsilon + rho):.4g}, but was charged "
            f"{float(first.charge):.4g}."
        )
    theorem = sensitivity_theorem(kind, relation.unit)
    found.moves[theorem] = max(move, found.moves.get(theorem, 0.0))
    found.kinds.add(kind)
    found.epsilon += epsilon
    found.rho += rho


def scores(score: Score, counts: IntArray) -> IntArray:
    """Score the candidates from the definition, and not by the curator's code."""
    return (
        _net_scores(score, counts)
        if isinstance(score, NetScore)
        else _marginal_scores(score, counts)
    )


def _marginal_scores(score: MarginalScore, counts: IntArray) -> IntArray:
    errors = score.errors
    tables = np.split(counts - errors.estimates, errors.candidates.offsets[1:-1])
    return np.array(
        [errors.weights[t] * (errors.penalties[t] - np.abs(tables[t]).sum()) for t in score.among]
    )


def _net_scores(score: NetScore, histogram: IntArray) -> IntArray:
    """Score the net, or its start if it is large."""
    cells = prod(score.domain)
    if isinstance(score.queries, str):
        queries = (np.tri if score.queries == "thresholds" else np.eye)(cells, dtype=np.int64)
    else:
        queries = np.asarray(score.queries, np.int64)
    tables = islice(combinations_with_replacement(range(cells), score.size), _MOST_CANDIDATES)
    candidates = np.array([np.bincount(table, minlength=cells) for table in tables])
    errors = (score.size * histogram - histogram.sum() * candidates) @ queries.T
    return np.asarray(np.abs(errors).max(axis=1))
