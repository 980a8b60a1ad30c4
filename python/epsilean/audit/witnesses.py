"""Chooses, before the final runs are drawn, the few things that will be counted in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import nextafter

import numpy as np

from epsilean.audit import intervals
from epsilean.audit.scores import Score
from epsilean.core.arrays import FloatArray

_CLIPS = (0.1, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 7)


@dataclass(frozen=True, eq=False)
class Histograms:
    """How often a score fell in each bucket, on each of the two inputs."""

    score: Score
    edges: FloatArray
    counts: FloatArray


@dataclass(frozen=True)
class Event:
    """That a score is at most a threshold, or that it is not. Input `likelier` favours it."""

    score: Score
    threshold: float
    at_most: bool
    likelier: int

    def hits(self, scores: FloatArray) -> int:
        return int(np.count_nonzero((scores <= self.threshold) == self.at_most))

    def __str__(self) -> str:
        if self.threshold == np.inf:
            return f"{self.score.name} is {'a number' if self.at_most else 'NaN or absent'}"
        # An edge just below a value stands for a strict comparison with it.
        above = nextafter(self.threshold, np.inf)
        if len(repr(above)) < len(repr(self.threshold)) - 3:
            return f"{self.score.name} {'<' if self.at_most else '>='} {above:.6g}"
        return f"{self.score.name} {'<=' if self.at_most else '>'} {self.threshold:.6g}"


@dataclass(frozen=True, eq=False)
class Critic:
    """A bounded function g of a score's bucket.

    For any g, ρ ≥ KL(P ‖ Q) ≥ E_P g − E_Q exp(g) + 1, where P belongs to input `likelier`.
    """

    tally: Histograms
    values: FloatArray = field(repr=False)
    likelier: int

    @property
    def width(self) -> float:
        return float(np.ptp(self.values) + np.ptp(np.exp(self.values)))


def _wilson(share: FloatArray, runs: float, z: float) -> FloatArray:
    """Move a frequency by z standard errors. It only guides a choice, so it need not be exact."""
    spread = z * np.sqrt(np.maximum(share * (1 - share), 0) / runs + z**2 / (4 * runs**2))
    return np.asarray(np.clip((share + z**2 / (2 * runs) + spread) / (1 + z**2 / runs), 0, 1))


def best_event(
    tallies: Sequence[Histograms],
    implied: Callable[[FloatArray, FloatArray], FloatArray],
    *,
    caution: float,
    runs: int,
    z: float,
) -> Event:
    """Return the tail that promises most in `runs` more, where each frequency will be moved by z
    standard errors, supposing that `caution` standard errors of what was seen were luck."""
    best: tuple[float, Event] | None = None
    for tally in tallies:
        seen = tally.counts[0].sum()
        below = np.cumsum(tally.counts, axis=1)[:, :-1] / seen
        # The axes are: the likelier input, the tail, and the edge.
        tails = np.stack([1 - below, below], axis=1)
        likely = _wilson(_wilson(tails, seen, -caution), runs, -z)
        unlikely = _wilson(_wilson(tails[::-1], seen, caution), runs, z)
        promises = np.full(likely.shape, -np.inf)
        hopeful = likely > unlikely
        promises[hopeful] = implied(likely[hopeful], unlikely[hopeful])
        if not hopeful.any():
            promises = likely - unlikely - 1e3
        likelier, at_most, edge = np.unravel_index(promises.argmax(), promises.shape)
        if best is None or promises.max() > best[0]:
            event = Event(tally.score, float(tally.edges[edge]), bool(at_most), int(likelier))
            best = (float(promises.max()), event)
    assert best is not None
    return best[1]


def best_critic(tallies: Sequence[Histograms], *, runs: int, failure: float) -> Critic:
    """Return the clipped log likelihood ratio that promises the largest bound on the KL."""

    def promise(critic: Critic) -> float:
        counts = critic.tally.counts[:: -1 if critic.likelier else 1]
        seen = counts[0].sum()
        terms = np.array([critic.values, 1 - np.exp(critic.values)])
        means = (counts * terms).sum(axis=1) / seen
        variance = (counts * terms**2).sum() / seen - (means**2).sum()
        # Fitted to these very counts, it gains this much by chance.
        flattery = 2 * np.count_nonzero(counts.sum(axis=0)) / seen
        return intervals.mean_at_least(
            means.sum() - flattery, variance, critic.width, runs, failure
        )

    def critics(tally: Histograms, likelier: int) -> list[Critic]:
        ratios = np.log((tally.counts[likelier] + 1) / (tally.counts[1 - likelier] + 1))
        return [Critic(tally, np.clip(ratios, -2 * clip, clip), likelier) for clip in _CLIPS]

    return max(
        (c for tally in tallies for side in (0, 1) for c in critics(tally, side)), key=promise
    )
