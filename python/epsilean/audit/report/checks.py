"""What `epsilean audit` measures about our own code. Each pair is at or near the worst case."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from math import log

import numpy as np

from epsilean.algorithms.synthesis.net import FAILURE, error_bound, net_mechanism
from epsilean.audit.intervals import probability_at_least, probability_at_most
from epsilean.audit.replay import ReplayError
from epsilean.audit.report import mechanisms
from epsilean.audit.report.analysts import WIDTH, Analyst, Clients
from epsilean.audit.report.findings import FALSE_ALARM, Finding, sampled
from epsilean.audit.report.mechanisms import each_run, plan_for
from epsilean.audit.runs import Mechanism
from epsilean.core.arrays import FloatArray
from epsilean.core.queries import laplace_query, selection_query
from epsilean.core.statistics import ClusterCounts, Nearest, NetScore
from epsilean.errors import BudgetExceeded
from epsilean.vault import samplers
from epsilean.vault.curator import Curator
from epsilean.vault.randomness import ByteSource

_TWO_CLUSTERS = ClusterCounts(Nearest(np.array([[-100], [100]])))
_TWO_POINTS = NetScore((2,), "points", 1)
_NONE_OR_ONE = np.empty((0, 1), np.int16), np.array([[100]], np.int16)


def gaussian_count(rho: float = 0.5, samples: int = 1_000_000) -> list[Finding]:
    mechanism = mechanisms.count(plan_for(rho=rho))
    bounds = dict.fromkeys(["discreteGaussian_isZCDP", "discreteGaussian_law"], rho)
    return sampled("A count with Gaussian noise", mechanism, (0, 1), samples, rho=bounds)


def laplace_count(epsilon: float = 1, samples: int = 1_000_000) -> list[Finding]:
    plan = plan_for(epsilon=epsilon)
    return sampled(
        "A count with Laplace noise",
        mechanisms.count(plan),
        (0, 1),
        samples,
        epsilon=dict.fromkeys(["discreteLaplace_isPureDP", "discreteLaplace_law"], epsilon),
        rho={"isPureDP_isZCDP": float(plan.guarantee.rho)},
    )


def converted_count(samples: int = 1_000_000) -> list[Finding]:
    """δ is large here, so that events of that probability can be seen."""
    mechanism = mechanisms.count(plan_for(epsilon=2, delta=0.001))
    bounds = {"isZCDP_isApproxDP_tight": 2.0}
    title = "A Gaussian count at an (ε, δ) budget"
    return sampled(title, mechanism, (0, 1), samples, epsilon=bounds, delta=0.001)


def clipped_reading(samples: int = 200_000) -> list[Finding]:
    mechanism = mechanisms.reading(plan_for(rho=0.5), radius=1_000)
    pair = np.empty((0, 2), np.int64), np.array([[6_000, 8_000]])
    title = "A cluster's sum, count and spread, with a far row"
    return sampled(title, mechanism, pair, samples, rho={"curator_isZCDP": 0.5})


def greedy_gaussian(samples: int = 200_000) -> list[Finding]:
    mechanism = mechanisms.adaptive(plan_for(rho=0.5), [Fraction(1, 8)] * 16)
    bounds = dict.fromkeys(["isZCDP_compose", "filter_isZCDP"], 0.5)
    title = "Adaptive rounds, asked until refused, at a ρ"
    return sampled(title, mechanism, (0, 1), samples, rho=bounds)


def greedy_laplace(samples: int = 5_000) -> list[Finding]:
    plan = plan_for(epsilon=1)
    query = laplace_query(_TWO_CLUSTERS, Fraction(1, 2), plan.guarantee.relation)

    def analyst(curator: Curator) -> FloatArray:
        answers: list[FloatArray] = []
        with suppress(BudgetExceeded):
            for _ in range(16):
                answers += curator.ask(query)
        return np.array(answers)

    bounds = dict.fromkeys(["filter_isPureDP", "isPureDP_compose"], 1.0)
    title = "An analyst who asks until refused, at an ε"
    return sampled(title, each_run(plan, analyst), _NONE_OR_ONE, samples, epsilon=bounds)


def selection(samples: int = 60_000) -> list[Finding]:
    """The sampler alone. Its input is a list of scores of sensitivity 1."""
    stated, source = plan_for("selection", epsilon=1.5).guarantee, ByteSource.system()
    rate = selection_query(_TWO_POINTS, stated.budget, stated.relation).rate

    def mechanism(scores: list[int], size: int) -> list[int]:
        return [samplers.select(source, rate, scores, [1] * len(scores)) for _ in range(size)]

    pure = {"exponentialMechanism_isPureDP": 1.5}
    rho = {"exponentialMechanism_isZCDP": float(stated.rho)}
    title = "The exponential mechanism"
    return sampled(title, mechanism, ([1, 1], [0, 2]), samples, epsilon=pure, rho=rho)


def _net(epsilon: float | Fraction, score: NetScore) -> Mechanism:
    """The Net mechanism, from category codes to the drawn histogram."""
    return each_run(plan_for("selection", epsilon=epsilon), partial(net_mechanism, score=score))


def net_privacy(samples: int = 20_000, epsilon: float = 3, size: int = 2) -> list[Finding]:
    """One of `size` rows moves to an empty cell, which makes that cell's table likelier.

    By default it is e^2.36 times as likely, and would be e^3.83 times if the rate were 1.5 times
    as high. The event is known beforehand, so no run is spent on learning it.
    """
    mechanism = _net(epsilon, _TWO_POINTS)
    # The likelier side needs fewer runs for the same relative error.
    fewer = samples // 4
    seldom, often = (
        sum(table[1] for table in mechanism(np.array([[row]] + [[0]] * (size - 1)), runs))
        for row, runs in ((0, samples), (1, fewer))
    )
    likely = probability_at_least(often, fewer, FALSE_ALARM / 2)
    loss = log(max(1, likely / probability_at_most(seldom, samples, FALSE_ALARM / 2)))
    claims = "property_3_3", "netRun_isPureDP", "netHistogram_isPureDP"
    detail = (
        f"One table was drawn in {often:,} of {fewer:,} runs, and then {seldom:,} of {samples:,}."
    )
    return [Finding("The Net mechanism's draws", "sampling", claims, "ε", epsilon, loss, detail)]


def net_accuracy(samples: int = 400) -> list[Finding]:
    """A mechanism that ignored its input would pass every check of privacy, but not this one."""
    # No table of 20 rows fits these counts, and ε is small enough for the error to vary.
    epsilon = Fraction(1, 2)
    counts, score = np.array([123, 52, 17, 8]), NetScore((4,), "thresholds", 20)
    tables = np.array(_net(epsilon, score)(np.repeat(np.arange(4), counts)[:, None], samples))
    errors = np.sort(np.abs(np.cumsum(tables / score.size - counts / counts.sum(), 1)).max(1))
    # At least this error is reached more often than the theorem lets its bound be exceeded.
    rank = next(
        hits
        for hits in range(samples)
        if probability_at_least(hits, samples, FALSE_ALARM) > FAILURE
    )
    finding = Finding(
        "The Net mechanism's error",
        "sampling",
        ("netRun_error_bound",),
        "95th percentile",
        error_bound(score, int(counts.sum()), epsilon),
        float(errors[-rank]),
        f"From {samples:,} tables, for threshold queries on {counts.sum()} rows at ε = {epsilon}.",
    )
    return [finding]


def lloyd_replacing(samples: int = 5_000) -> list[Finding]:
    mechanism = mechanisms.lloyd(plan_for(rho=1.5, neighbors="replace"), 1, 1, sizes=False)
    pair = np.array([[-10.0], [0], [0], [0]]), np.array([[10.0], [0], [0], [0]])
    # Without the last counts, the claim is for two thirds of the ρ that is charged.
    bounds = {"noisyLloyd_calibrated_isZCDP": 1.5, "noisyLloyd_fromMean_isZCDP": 1.0}
    return sampled(
        "Noisy Lloyd's centres, replacing a far row", mechanism, pair, samples, rho=bounds
    )


def lloyd_adding(samples: int = 5_000) -> list[Finding]:
    mechanism = mechanisms.lloyd(plan_for(rho=1), 1, 1)
    pair = np.zeros((3, 1)), np.array([[10.0], [0], [0], [0]])
    bounds = {"noisyLloyd_addRemove_isZCDP": 1.0}
    return sampled("Noisy Lloyd's release, adding a far row", mechanism, pair, samples, rho=bounds)


def replay_cases() -> Iterator[tuple[Clients, FloatArray, FloatArray, Fraction]]:
    """Yield the shared clients, a unit, the unit that replaces it, and the size of the budget."""
    generator = np.random.default_rng(0)
    for far in (np.ones(WIDTH), *np.eye(WIDTH)):
        sides = generator.choice([-0.4, 0.4], (6, 8, 1)) * far
        shared = list(sides + generator.normal(0, 0.1, (6, 8, WIDTH)))
        outliers = np.outer([50, 50, -50, 50, 0.1] * 8, far)
        yield shared, outliers, -outliers, Fraction(1000)
        # The one row that is added lacks the values that would be 0.
        yield shared, np.where(far, outliers[:1], np.nan), -outliers[:1], Fraction(2)
        yield [np.empty((0, WIDTH))], outliers[:2], np.full((1, WIDTH), np.nan), Fraction(1, 2)


def replayed(analyst: Analyst, pairs: int = 12) -> list[Finding]:
    """Return the exact loss as a share of the budget, and how far each statistic moved."""
    cases = list(replay_cases())[:pairs]
    share, moves, queries = 0.0, dict[str, float](), 0
    for seed, (shared, own, other, amount) in enumerate(cases):
        try:
            found = analyst.replay(shared, own, other, amount, seed)
        except ReplayError as error:
            return [Finding(analyst.title, "replay", analyst.claims, "loss", 1, None, str(error))]
        whole = amount * (analyst.budget.epsilon + analyst.budget.rho)
        share = max(share, float((found.epsilon + found.rho) / whole))
        moves |= {name: max(move, moves.get(name, 0)) for name, move in found.moves.items()}
        queries += found.queries
    detail = f"Same queries and same release on {len(cases)} pairs, over {queries:,} queries."
    return [
        Finding(analyst.title, "replay", analyst.claims, "loss ÷ budget", 1, share, detail),
        *(
            Finding(analyst.title, "replay", (name,), "move ÷ sensitivity", 1, move, detail)
            for name, move in moves.items()
        ),
    ]
