"""Runs the paper's algorithm and its baselines through a curator, and scores them exactly."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

import numpy as np

from epsilean.algorithms.feddp.paper import paper_kmeans
from epsilean.core.accounting import Budget
from epsilean.core.arrays import FloatArray
from epsilean.core.lattice import Lattice
from epsilean.core.queries import Relation
from epsilean.errors import InputError
from epsilean.estimators.federated import FederatedKMeans
from epsilean.evaluation import baselines
from epsilean.evaluation.datasets.population import Population, Score, score
from epsilean.evaluation.experiment.schedule import (
    build_schedule,
    missing_noise,
    precision_for,
    run_epsilon,
)
from epsilean.evaluation.experiment.settings import SERVER_INITIALIZATIONS, Settings
from epsilean.vault.curator import Curator
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.randomness import ByteSource

OURS = "FederatedKMeans"
_FROM_SERVER_ROWS = {
    "ServerKMeans++": baselines.server_kmeans_plusplus,
    "ServerLloyds": baselines.server_lloyds,
    "SpherePacking": baselines.sphere_packing,
}


@dataclass(frozen=True)
class Trial:
    """A method, with all its noise divided by `precision`; or ours, at the total `own_epsilon`."""

    settings: Settings
    precision: Fraction = Fraction(1)
    own_epsilon: Fraction | None = None


@dataclass(frozen=True)
class NoiseBudget:
    """A budget pair, and the ε at δ that noise drawn for it gives."""

    budget: Budget
    epsilon: Fraction
    delta: Fraction


@dataclass(frozen=True)
class Result:
    """One set of centres. They have the guarantee of `noise` unless there is a reason why not."""

    method: str
    stage: str
    repeat: int
    noise: NoiseBudget | None
    not_private_because: str | None
    train: Score | None
    validation: Score | None


def plan_trials(
    settings: Settings, epsilons: Sequence[Fraction], *, with_baselines: bool
) -> list[Trial]:
    """List the runs: the configured one, at each total ε if any is given, and its baselines.

    A baseline spends the whole of the same ε on FedDP-Lloyds, in at least one iteration.
    """
    own = run_epsilon(settings)
    if not own and (epsilons or with_baselines):
        reason = missing_noise(settings) or "it never asks the clients anything"
        raise InputError(
            f"--epsilons and --baselines compare runs at the same ε, and this run has none to "
            f"compare: {reason}. Use a private initialization or private Lloyd iterations."
        )
    trials = [Trial(settings, precision_for(settings, each)) for each in epsilons]
    trials = trials or [Trial(settings)]
    if own and with_baselines:
        lloyds = replace(
            settings,
            clustering_algorithm="FederatedLloyds",
            fedlloyds_num_iterations=max(settings.lloyd_iterations, 1),
            fedlloyds_privacy=True,
        )
        for name in SERVER_INITIALIZATIONS:
            if name != settings.initialization_algorithm:
                other = replace(lloyds, initialization_algorithm=name)
                trials += [Trial(other, precision_for(other, each)) for each in epsilons or [own]]
        k_fed = replace(settings, initialization_algorithm="KFed", clustering_algorithm="None")
        trials.append(Trial(k_fed))
        trials += [Trial(settings, own_epsilon=each) for each in epsilons or [own]]
    return trials


def _starting_points(
    settings: Settings, population: Population, generator: np.random.Generator
) -> FloatArray:
    """Return the server's rows for FedDP-Init, and a baseline's centres otherwise."""
    server_rows = population.server_rows.astype(np.float64)
    if settings.runs_fed_dp_init:
        return server_rows
    if settings.initialization_algorithm == "KFed":
        clients = [client.rows for client in population.training]
        return baselines.k_fed(clients, settings.K, generator, local_clusters=settings.K_client)
    return _FROM_SERVER_ROWS[settings.initialization_algorithm](server_rows, settings.K, generator)


def _lattice(settings: Settings, radius: float, points: FloatArray) -> Lattice:
    """Return a ball, from public facts alone, with room for the rows and for noisy centres."""
    reach = max(2 * radius, 1.01 * float(np.linalg.norm(points, axis=1).max()))
    if settings.datapoint_privacy:
        bounds = [settings.fedlloyds_clipping_bound] if settings.lloyd_iterations else []
        if settings.runs_fed_dp_init:
            bounds += [settings.outer_product_clipping_bound, settings.center_init_clipping_bound]
        # A row's bound can be four times the ball's radius. A ball far too large would blur rows.
        reach = float(np.clip(float(max(bounds, default=0)) / 4, reach, 32 * reach))
    return Lattice.ball(np.zeros(points.shape[1]), reach)


def fit_trial(
    trial: Trial, population: Population, generator: np.random.Generator, source: ByteSource
) -> tuple[FloatArray, FloatArray]:
    """Return the initial centres and the final ones."""
    settings = trial.settings
    points = _starting_points(settings, population, generator)
    if not settings.runs_fed_dp_init and not settings.lloyd_iterations:
        return points, points
    lattice = _lattice(settings, population.radius, points)
    steps = float(lattice.steps[0])
    clients = [lattice.encode(client.rows) for client in population.training]
    schedule = build_schedule(settings, trial.precision, steps, max(map(len, clients)))
    curator = Curator(ClientEngine(clients), schedule.budget, Relation(unit=settings.unit), source)
    initial, final = paper_kmeans(curator, schedule, points * steps, settings.K, generator)
    return initial / steps, final / steps


def _fit_ours(
    settings: Settings, epsilon: Fraction, population: Population, source: ByteSource
) -> tuple[NoiseBudget, FloatArray]:
    """Run `FederatedKMeans` as a user would: one budget, and none of the paper's bounds."""
    model = FederatedKMeans(
        settings.K,
        radius=2 * population.radius,
        epsilon=epsilon,
        delta=settings.overall_target_delta,
        unit=settings.unit,
        insecure_seed=None if source.private else int.from_bytes(source.read(8)),
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit([client.rows for client in population.training], population.server_rows)
    budget = Budget(rho=Fraction(model.receipt_["guarantee"]["rho"]))
    return NoiseBudget(budget, epsilon, settings.overall_target_delta), model.cluster_centers_


def _noise(settings: Settings, precision: Fraction) -> NoiseBudget | None:
    if (epsilon := run_epsilon(settings, precision)) is None:
        return None
    budget = build_schedule(settings, precision).budget
    delta = settings.overall_target_delta if budget.rho else Fraction(0)
    return NoiseBudget(budget, epsilon, delta)


def run_trials(
    trials: Sequence[Trial],
    population: Population,
    seed: int | None,
    repeats: int,
    progress: Callable[[int, int], None],
) -> list[Result]:
    """Run each trial `repeats` times, and then k-means on the pooled rows."""
    source = ByteSource.system() if seed is None else ByteSource.seeded(seed)

    def scores(centers: FloatArray) -> tuple[Score | None, Score | None]:
        return score(population.training, centers), score(population.validation, centers)

    def flaw(settings: Settings, noise: NoiseBudget | None) -> str | None:
        if noise is None:
            return missing_noise(settings)
        is_seeded = noise.epsilon and not source.private
        return population.flaw or ("the noise is seeded" if is_seeded else None)

    results = []
    for done, (trial, repeat) in enumerate(product(trials, range(repeats))):
        progress(done, len(trials) * repeats + 1)
        settings, method = trial.settings, trial.settings.initialization_algorithm
        if trial.own_epsilon is not None:
            own, final = _fit_ours(settings, trial.own_epsilon, population, source)
            why = flaw(settings, own)
            results.append(Result(OURS, "Clustering", repeat, own, why, *scores(final)))
            continue
        generator = np.random.default_rng([settings.seed, repeat])
        initial, final = fit_trial(trial, population, generator, source)
        delta = settings.initialization_target_delta
        start = replace(settings, clustering_algorithm="None", overall_target_delta=delta)
        stages = [("Initialization", start, initial)] if settings.lloyd_iterations else []
        for stage, so_far, centers in [*stages, ("Clustering", settings, final)]:
            why = flaw(so_far, noise := _noise(so_far, trial.precision))
            results.append(Result(method, stage, repeat, noise, why, *scores(centers)))

    settings, clients = trials[0].settings, [client.rows for client in population.training]
    best = baselines.pooled_kmeans(clients, settings.K, np.random.default_rng(settings.seed))
    return [*results, Result("Optimal", "Optimal", 0, None, "it pools the rows", *scores(best))]
