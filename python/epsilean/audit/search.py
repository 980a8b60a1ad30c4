"""Searches for a pair of inputs on which a mechanism leaks more than it claims.

Cheap audits guide the search, and carry no confidence. Only fresh audits of a fixed number of
pairs can fail a test, so the false-alarm rate does not grow with the length of the search.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from random import SystemRandom
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings, target
from hypothesis.strategies import SearchStrategy

from epsilean.audit.bounds import MIN_SAMPLES, LowerBound, lower_bound, read_settings
from epsilean.audit.runs import AlwaysRaises, Mechanism
from epsilean.errors import InputError

_SEMIFINALISTS, _FINALISTS = 6, 2
_SEARCH_SHARE, _SEMIFINAL_SHARE = 1 / 25, 1 / 6
_SEARCH_CONFIDENCE = 0.5
_MOST_SHRINKING_AUDITS = 100

# Each is told the claim and the bound of every fresh audit, for `audit --project`.
LISTENERS: list[Callable[[str, float, LowerBound], None]] = []


class _Suspect(Exception):
    """Makes Hypothesis shrink the current pair."""


@dataclass(frozen=True)
class _Claim:
    name: str
    value: float

    def loss(self, found: LowerBound) -> float:
        return found.epsilon_lower if self.name == "epsilon" else found.rho_lower


def assert_private(
    mechanism: Mechanism,
    pairs: SearchStrategy[tuple[Any, Any]],
    *,
    epsilon: float | None = None,
    delta: float = 0,
    rho: float | None = None,
    samples: int = 100_000,
    confidence: float = 1 - 1e-6,
    max_examples: int = 50,
) -> None:
    """Raise `AssertionError`, with a small witness, if the mechanism breaks its claim on a pair.

    The claim is (`epsilon`, `delta`)-DP or `rho`-zCDP. `mechanism` is as for `lower_bound`, and
    `pairs` is a Hypothesis strategy such as `neighboring_tables()`. A mechanism that meets its
    claim fails with probability at most `1 - confidence`. A pass is evidence, not proof.
    """
    __tracebackhide__ = True
    samples, confidence, delta = read_settings(mechanism, samples, confidence, delta)
    claim = _read_claim(epsilon, delta, rho)
    if not isinstance(pairs, SearchStrategy):
        raise InputError(
            "pairs must be a Hypothesis strategy, such as neighboring_tables(). "
            "For pairs of your own, use hypothesis.strategies.sampled_from([(x, y), ...])."
        )
    if not isinstance(max_examples, Integral) or max_examples < 1:
        raise InputError(f"max_examples must be a whole number from 1 up, not {max_examples!r}.")

    def estimate(pair: tuple[Any, Any], share: float) -> float:
        runs = max(int(samples * share), min(samples, 5 * MIN_SAMPLES))
        return claim.loss(lower_bound(mechanism, *pair, runs, _SEARCH_CONFIDENCE, delta))

    def confirm(pair: tuple[Any, Any]) -> LowerBound | None:
        # One share of the error rate for each finalist, and one for the shrunken witness.
        each = 1 - (1 - confidence) / (_FINALISTS + 1)
        found = lower_bound(mechanism, *pair, samples, each, delta)
        for listener in LISTENERS:
            listener(claim.name, claim.value, found)
        return found if claim.loss(found) > claim.value else None

    search = _Search(pairs, lambda pair: estimate(pair, _SEARCH_SHARE), int(max_examples))
    semifinalists = search.strongest(_SEMIFINALISTS)
    if len(semifinalists) > _FINALISTS:
        semifinalists.sort(key=lambda pair: estimate(pair, _SEMIFINAL_SHARE), reverse=True)
    for pair in semifinalists[:_FINALISTS]:
        if found := confirm(pair):
            # Stay well above the claim, where a smaller witness can still be confirmed.
            loss = search.loss(pair)
            smaller = search.shrink(min(0.9 * loss, (loss + claim.value) / 2))
            if smaller is not None and (again := confirm(smaller)):
                pair, found = smaller, again
            raise AssertionError(_accusation(claim, pair, found, confidence))
    if search.always_raised:
        raise search.always_raised


def _read_claim(epsilon: object, delta: float, rho: object) -> _Claim:
    if (epsilon is None) == (rho is None) or (rho is not None and delta):
        raise InputError("Give one claim: either epsilon (with delta, if any), or rho.")
    name, value = ("epsilon", epsilon) if rho is None else ("rho", rho)
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < inf:
        raise InputError(f"{name} must be a finite number that is not negative, not {value!r}.")
    return _Claim(name, float(value))


def _accusation(claim: _Claim, pair: tuple[Any, Any], found: LowerBound, confidence: float) -> str:
    at_delta = f" at delta = {found.delta:g}" if found.delta else ""
    return (
        f"The mechanism is not private: {claim.name} >= {claim.loss(found):.4g}{at_delta}, where "
        f"it claims {claim.value:g}.\nx = {pair[0]!r}\ny = {pair[1]!r}\n"
        f"Evidence: {found.evidence}.\nA correct mechanism is accused with probability at most "
        f"{1 - confidence:.2g}."
    )


def _key(pair: object) -> bytes:
    try:
        return pickle.dumps(pair)
    except (pickle.PicklingError, TypeError, AttributeError):
        return repr(pair).encode()


class _Search:
    """Remembers each pair's estimate, because Hypothesis needs a pair to behave the same twice."""

    def __init__(
        self, pairs: SearchStrategy[Any], estimate: Callable[[Any], float], max_examples: int
    ) -> None:
        self._pairs, self._estimate, self._max_examples = pairs, estimate, max_examples
        # A profile that asks for repeatable tests gets the same pairs every time.
        self._seed = 0 if settings().derandomize else SystemRandom().getrandbits(64)
        self._seen: dict[bytes, tuple[float, Any]] = {}
        self._most_audits = inf
        self.always_raised: AlwaysRaises | None = None

    def loss(self, pair: Any) -> float:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"pairs must generate two inputs at a time, (x, y), not {pair!r}.")
        if (key := _key(pair)) not in self._seen:
            if len(self._seen) >= self._most_audits:
                return -1.0
            try:
                self._seen[key] = (self._estimate(pair), pair)
            except AlwaysRaises as error:
                self._seen[key], self.always_raised = (-1.0, pair), error
        return self._seen[key][0]

    def strongest(self, count: int) -> list[Any]:
        self._run(inf, [Phase.generate, Phase.target])
        ranked = sorted(self._seen.values(), key=lambda entry: entry[0], reverse=True)
        return [pair for loss, pair in ranked[:count] if loss >= 0]

    def shrink(self, level: float) -> Any:
        """Repeat the search, and return the simplest pair whose estimate reaches the level."""
        self._most_audits = len(self._seen) + _MOST_SHRINKING_AUDITS
        return self._run(level, [Phase.generate, Phase.target, Phase.shrink])

    def _run(self, level: float, phases: list[Phase]) -> Any:
        suspects = [None]

        @seed(self._seed)
        @settings(
            max_examples=self._max_examples,
            phases=phases,
            database=None,
            deadline=None,
            verbosity=Verbosity.quiet,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        )
        @given(self._pairs)
        def explore(pair: Any) -> None:
            target(loss := self.loss(pair))
            if loss >= level:
                suspects.append(pair)
                raise _Suspect

        with suppress(_Suspect):
            explore()
        return suspects[-1]
