"""Faults planted in our own code, each of which a check of `epsilean audit` must catch.

The same checks must pass on the code as it is. Each sampled one has a false-alarm rate of 1e-8.
"""

from contextlib import contextmanager
from functools import partial
from math import exp
from random import Random
from unittest.mock import patch

import pytest

from epsilean.audit.report import analysts, checks

from support.mutation import (
    HALVED_GAUSSIAN_NOISE,
    HALVED_LAPLACE_NOISE,
    NO_CLIPPING,
    RAISED_GAUSSIAN_RHO,
    At,
    Edit,
    mutated,
)


def replaying(title):
    (analyst,) = (analyst for analyst in analysts.shipped() if analyst.title == title)
    return partial(checks.replayed, analyst, pairs=3)


CHECKS = {
    "gaussian": partial(checks.gaussian_count, samples=100_000),
    "laplace": partial(checks.laplace_count, samples=40_000),
    "conversion": partial(checks.converted_count, samples=40_000),
    "reading": partial(checks.clipped_reading, samples=5_000),
    "greedy gaussian": partial(checks.greedy_gaussian, samples=40_000),
    "greedy laplace": partial(checks.greedy_laplace, samples=500),
    "selection": partial(checks.selection, samples=20_000),
    "net accuracy": partial(checks.net_accuracy, samples=60),
    "lloyd add": replaying("Noisy Lloyd, adding a row"),
    "lloyd replace": replaying("Noisy Lloyd, replacing a row"),
    "lloyd group": replaying("Noisy Lloyd, adding 3 rows"),
    "split": replaying("Split k-means, adding a row"),
    "marginals add": replaying("Gaussian marginals, adding a row"),
    "marginals pure": replaying("Laplace marginals, replacing a row"),
    "net": replaying("Net on points, replacing a row"),
    "net rho": replaying("Net at a ρ, replacing a row"),
    "adaptive": replaying("Adaptive synthesis, replacing a row"),
    "feddp row": replaying("FedDP with sums, adding a row"),
    "feddp client": replaying("FedDP with sums, adding a client"),
}

NOISE = "noise.astype(object)"

# Each mutant's check, words from the finding that must catch it, and then its edits.
MUTANTS = {
    "no clipping of sums": ("split", "cluster_sums) moved", NO_CLIPPING),
    "no clipping of sums, seen in the output": ("reading", "ρ", NO_CLIPPING),
    "no clipping of the second moment": (
        "feddp row",
        "second_moment) moved",
        Edit(
            At.ROWS_CLIP,
            "np.maximum(clipping.radii[labels], norms)",
            "clipping.radii[labels]",
        ),
        Edit("vault.totals.rows._second_moment", "clipping.bound <= moment.MAX_BOUND", "False"),
    ),
    "no clipping of clients": (
        "feddp client",
        "second_moment) moved",
        Edit(
            At.CLIP_CLIENTS,
            "CLIENT_PRECISION, limits)",
            "CLIENT_PRECISION, 0 * limits + 2**62)",
        ),
    ),
    "clients clipped in L2 where L1 is due": (
        "feddp client",
        "cluster_counts) moved",
        Edit(At.CLIP_CLIENTS, "statistic.norm", "'l2'"),
    ),
    "noise for C where C² is due": (
        "feddp row",
        "second_moment) moved",
        Edit(At.L2_SENSITIVITY_SQUARED, "bound**4", "bound**2"),
    ),
    "replaced sums miss a factor 2": (
        "lloyd replace",
        "cluster_sums) moved by 1.41",
        Edit(At.L2_SENSITIVITY_SQUARED, "4 if replace", "2 if replace"),
    ),
    "replaced counts miss a factor 2": (
        "lloyd replace",
        "cluster_counts) moved by 1.41",
        Edit(
            At.L2_SENSITIVITY_SQUARED,
            "(2 if replace else 1) * statistic.bound\n",
            "statistic.bound\n",
        ),
    ),
    "Laplace noise misses a factor 2": (
        "marginals pure",
        "moved by 2 times",
        Edit(At.L1_SENSITIVITY, "(2 if", "(1 if"),
    ),
    "selection misses a factor 2": (
        "net",
        "lost 2000, but was charged 1000",
        Edit(At.SELECTION_RATE, "2 * ", ""),
    ),
    "the Gaussian is charged half": (
        "lloyd add",
        "but was charged",
        Edit(At.COST, "(2 * sigma_squared)", "(4 * sigma_squared)"),
    ),
    "selection is charged ε²/16": (
        "net rho",
        "lost 1000, but was charged 500",
        Edit(At.COST, "**2 / 8", "**2 / 16"),
    ),
    "a group costs k, not k²": (
        "lloyd group",
        "but was charged",
        Edit(At.COST, "group**2", "group"),
        Edit(At.GAUSSIAN_QUERY, "group**2", "group"),
    ),
    "a row is in only one marginal": (
        "marginals add",
        "marginal_counts) moved",
        Edit(At.MARGINAL_COUNTS_BOUND, "len(self.marginals)", "1"),
    ),
    "a replaced row moves a marginal's score only once": (
        "adaptive",
        "marginal_selection) moved by 1.4",  # twice the weight of a table that was measured before
        Edit(At.SCORE_SENSITIVITY, "return 2 if", "return 1 if"),
    ),
    "the noise is shrunk after it is drawn": (
        "lloyd add",
        "not its exact value plus the noise",
        Edit(At.CURATOR_ADD_NOISE, NOISE, f"{NOISE} * 9 // 10"),
    ),
    "the budget is never spent": (
        "greedy gaussian",
        "ρ",
        Edit(At.CURATOR_CHARGE, "self._remaining = left", "pass"),
    ),
    "the curator opens with twice the budget": (
        "lloyd add",
        "more than the stated budget",
        Edit(At.GUARANTEE_BUDGET, "rho=self.rho", "rho=2 * self.rho"),
    ),
    "an exact count in the receipt": (
        "lloyd add",
        "published something else",
        Edit(
            At.PLAN_RECEIPT,
            "self.method",
            "self.method + str(curator._engine.size())",
        ),
    ),
    "exact sizes in the output": (
        "lloyd add",
        "published something else",
        Edit(
            At.NOISY_LLOYD,
            "Clustering(centers, counts,",
            "Clustering(centers, gate._curator._engine.totals([ClusterCounts(nearest)])[0],",
        ),
    ),
    "an exact count steers the analyst": (
        "lloyd add",
        "fewer queries",
        Edit(
            At.NOISY_LLOYD,
            "range(rounds - from_mean)",
            "range(rounds - gate._curator._engine.size() % 2)",
        ),
    ),
    "the number of rows is taken as public": (
        "marginals add",
        "published something else",
        Edit(At.CURATOR_PUBLIC_SIZE, "raise ValueError", "str"),
        Edit(At.MARGINALS_MEASURE, 'gate.relation.neighbors == "replace"', "True"),
    ),
    "the fitted estimator keeps labels": (
        "split",
        "published something else",
        Edit(
            At.KMEANS_FIT,
            "return self",
            "self.labels_ = self.predict(X); return self",
        ),
    ),
    "the radius is read from the data": (
        "lloyd add",
        "cluster_sums) moved",
        Edit(
            At.KMEANS_FIT,
            "self._space(",
            "self.set_params(radius=float(abs(X).max(initial=1)))._space(",
        ),
    ),
    "each round loses 1.5 times its charge": ("greedy gaussian", "ρ", RAISED_GAUSSIAN_RHO),
    "halved Gaussian noise": ("gaussian", "ρ", HALVED_GAUSSIAN_NOISE),
    "halved Laplace noise": ("laplace", "ε", HALVED_LAPLACE_NOISE),
    "a fifth too little variance": (
        "gaussian",
        "ρ",
        Edit(
            At.CURATOR_ADD_NOISE, "query.noise.sigma_squared", "query.noise.sigma_squared * 4 / 5"
        ),
    ),
    "one-sided noise": ("laplace", "ε", Edit(At.CURATOR_ADD_NOISE, NOISE, f"abs({NOISE})")),
    "truncated noise": (
        "laplace",
        "ε",
        Edit(At.CURATOR_ADD_NOISE, NOISE, "noise.clip(-3, 3).astype(object)"),
    ),
    "even noise": ("gaussian", "ρ", Edit(At.CURATOR_ADD_NOISE, NOISE, f"2 * {NOISE}")),
    "float noise": (
        "laplace",
        "bit",
        Edit(
            At.CURATOR_ADD_NOISE,
            "samplers.discrete_laplace(self._source, query.noise.scale, total.size)",
            "np.random.default_rng(list(self._source.read(8)))"
            ".laplace(0, float(query.noise.scale), total.size)",
        ),
    ),
    "one noise shared by all entries": (
        "greedy laplace",
        "ε",
        Edit(At.CURATOR_ADD_NOISE, NOISE, "int(noise[0])"),
    ),
    "no noise on an empty cluster": (
        "greedy laplace",
        "ε",
        Edit(At.CURATOR_ADD_NOISE, NOISE, f"{NOISE} * (total.ravel() != 0)"),
    ),
    "every release reuses one noise": (
        "greedy laplace",
        "ε",
        Edit(At.PLAN_SOURCE, "ByteSource.system()", "ByteSource.seeded(0)"),
    ),
    "a pure budget is charged ε²/8 for Laplace noise": (
        "laplace",
        "ρ",
        Edit(At.READ_GUARANTEE, "8 if selection_only else 2", "8"),
    ),
    "ρ-zCDP is taken to give √(2ρ)-DP": (
        "conversion",
        "ε at δ",
        Edit(
            At.READ_GUARANTEE,
            "rho_for(stated_epsilon, stated_delta)",
            "stated_epsilon**2 / 2",
        ),
    ),
    "the Net mechanism ignores the data": (
        "net accuracy",
        "percentile",
        Edit(At.CURATOR_SELECT, "histogram, selection", "histogram[::-1], selection"),
    ),
}


@contextmanager
def crashes_counted():
    """An exception is an output to the auditor, so a mutant that only crashed could be caught."""
    crashes = []
    with patch("epsilean.audit.runs.Raised", lambda *error: crashes.append(error)):
        yield crashes


def case(name, check):
    """A replay is quick, and sampling is slow."""
    sampled = CHECKS[check].func is not checks.replayed
    return pytest.param(name, marks=[pytest.mark.slow] * sampled)


def violations(check):
    return [finding for finding in CHECKS[check]() if finding.is_unexpected]


@pytest.mark.slow
@pytest.mark.theorem("curator_isZCDP", "curator_isPureDP", "filter_isZCDP", "filter_isPureDP")
@pytest.mark.theorem("discreteGaussian_isZCDP", "discreteLaplace_isPureDP", "isZCDP_compose")
@pytest.mark.parametrize("check", [case(name, name) for name in CHECKS])
def test_our_code_passes_every_check_that_catches_a_mutant(check):
    assert not violations(check)


@pytest.mark.parametrize("name", [case(name, check) for name, (check, *_) in MUTANTS.items()])
def test_a_mutant_is_caught_for_its_own_fault(name):
    check, reason, *edits = MUTANTS[name]
    with mutated(*edits), crashes_counted() as crashes:
        found = [f"{finding.quantity}: {finding.detail}" for finding in violations(check)]
    assert any(reason in text for text in found), found
    assert not crashes


@pytest.mark.theorem("exponentialMechanism_isZCDP")
def test_permute_and_flip_is_pure_but_costs_more_than_the_exponential_mechanism():
    generator = Random(0)

    def permute_and_flip(source, rate, scores, multiplicities):
        for position in generator.sample(range(len(scores)), len(scores)):
            if generator.random() < exp(-rate * (scores[position] - min(scores))):
                return position

    with patch("epsilean.vault.samplers.select", permute_and_flip):
        assert [finding.quantity for finding in violations("selection")] == ["ρ"]


def test_a_mutant_whose_line_is_gone_is_an_error_and_not_a_catch():
    with pytest.raises(LookupError), mutated(Edit(At.L2_SENSITIVITY_SQUARED, "no such line", "")):
        pass


@pytest.mark.theorem("netRun_error_bound")
def test_the_net_mechanisms_measured_error_is_of_the_order_of_its_bound():
    (finding,) = checks.net_accuracy()
    assert finding.bound / 10 < finding.measured <= finding.bound
