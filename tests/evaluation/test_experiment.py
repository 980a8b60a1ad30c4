"""The paper's algorithm as the experiments run it, and what they claim for it."""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from epsilean.core.accounting import Budget, total_epsilon
from epsilean.core.queries import Gaussian
from epsilean.evaluation.datasets.files import Store
from epsilean.evaluation.datasets.population import Client, score
from epsilean.evaluation.experiment import running
from epsilean.evaluation.experiment.config import read_settings
from epsilean.evaluation.experiment.data import load_population
from epsilean.evaluation.experiment.running import Trial, fit_trial
from epsilean.evaluation.experiment.schedule import run_epsilon
from epsilean.evaluation.experiment.settings import INITIALIZATIONS, KEYS, SERVER_INITIALIZATIONS
from epsilean.vault.curator import Curator
from epsilean.vault.randomness import ByteSource

from support.commands import run

SMALL = {
    "K": 3,
    "K_client": 3,
    "dim": 8,
    "variance": 0.01,
    "num_train_clients": 12,
    "num_val_clients": 2,
    "samples_per_client": 200,
    "num_uniform_server": 10,
    "datapoint_privacy": True,
    "outer_product_clipping_bound": 3,
    "center_init_clipping_bound": 3,
    "fedlloyds_clipping_bound": 3,
    "fedlloyds_num_iterations": 2,
}
SWITCHES = ["outer_product_privacy", "point_weighting_privacy", "center_init_privacy"]
NO_PRIVACY = dict.fromkeys([*SWITCHES, "fedlloyds_privacy"], False)
# The least noise multiplier at which the Gaussian mechanism is (1, 1e-6)-DP.
ANALYTIC_MULTIPLIER = 4.22468


def small(**changes):
    settings, _ = read_settings(None, {k: str(v) for k, v in (SMALL | changes).items()})
    return settings, load_population(settings, Store(Path()))[0]


def fit(settings, population):
    return fit_trial(Trial(settings), population, np.random.default_rng(0), ByteSource.seeded(0))


@pytest.fixture
def curators(monkeypatch):
    opened = []

    def open_curator(*arguments):
        opened.append(Curator(*arguments))
        return opened[-1]

    monkeypatch.setattr(running, "Curator", open_curator)
    return opened


@pytest.fixture
def experiment(tmp_path, monkeypatch):
    """Run the command on a small mixture. Return what it printed, and its JSON."""
    monkeypatch.chdir(tmp_path)
    Path("small.yaml").write_text("".join(f"{key}: {value}\n" for key, value in SMALL.items()))

    def experiment(*flags):
        result = run("experiment", "--args_config", "small.yaml", *flags)
        assert result.exit_code == 0, result.output
        folder = Path(result.stdout.split()[-1])
        return result, json.loads((folder / "results.json").read_text())

    return experiment


@pytest.mark.theorem("filter_isApproxDP")
@pytest.mark.parametrize("by_row", [True, False])
@pytest.mark.parametrize("method", INITIALIZATIONS[:3])
@pytest.mark.parametrize("by_sums", [True, False])
def test_the_stated_epsilon_is_what_the_curator_charged(curators, by_row, method, by_sums):
    settings, population = small(
        datapoint_privacy=by_row,
        initialization_algorithm=method,
        send_sums_and_counts=by_sums,
        num_iterations_svd=2,
        num_iterations_weighting=3,
        num_iterations_center_init=2,
        multiplicative_margin=0.9,
    )
    fit(settings, population)
    (curator,) = curators
    rho = sum(c.cost for c in curator.charges if isinstance(c.query.noise, Gaussian))
    charged = Budget(sum(c.cost for c in curator.charges) - rho, rho)
    stated = run_epsilon(settings)
    assert stated * Fraction("0.9999") < total_epsilon(charged, Fraction(1, 10**6)) <= stated
    assert len(curator.charges) == 4 + (9 if settings.runs_fed_dp_init else 0)
    assert curator.relation.unit == ("row" if by_row else "client")


@pytest.mark.theorem("secondMoment_sensitivity")
def test_the_second_moment_of_rows_gets_noise_for_the_square_of_their_bound(curators):
    fit(*small())
    query = curators[0].charges[0].query
    multiplier = float(query.noise.sigma_squared) ** 0.5 / query.statistic.bound**2
    assert ANALYTIC_MULTIPLIER < multiplier < 1.1 * ANALYTIC_MULTIPLIER


@pytest.mark.parametrize("by_row", [True, False])
def test_lloyds_clips_a_huge_row_to_its_own_bound_after_any_initialization(by_row):
    settings, population = small(
        K=1,
        datapoint_privacy=by_row,
        initialization_algorithm="ServerLloyds",
        fedlloyds_num_iterations=1,
        fedlloyds_clipping_bound=0.5,
        fedlloyds_epsilon=1e6,
    )
    huge = Client(np.full((1, 8), 1000.0), np.zeros(1))
    _, (center,) = fit(settings, replace(population, training=[huge]))
    assert np.linalg.norm(center) == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("by_row", [True, False])
def test_without_privacy_nothing_is_clipped_and_the_centres_are_the_exact_means(by_row):
    bounds = {name: 1 for name in KEYS if name.endswith("clipping_bound")}
    settings, population = small(datapoint_privacy=by_row, **bounds, **NO_PRIVACY)
    rows, labels = map(np.concatenate, zip(*population.training, strict=True))
    means = np.array([rows[labels == label].mean(axis=0) for label in range(3)])
    for centers in fit(settings, population):
        np.testing.assert_allclose(np.sort(centers, axis=0), np.sort(means, axis=0), atol=2e-3)


def test_cost_is_the_mean_squared_distance_and_accuracy_is_purity():
    clients = [
        Client(np.array([[0], [1], [2]]), np.array([7, 7, 8])),
        Client(np.array([[13]]), np.array([7])),
    ]
    assert score(clients, np.array([[0.0], [10], [99]])) == pytest.approx((14 / 4, 3 / 4))


def test_the_command_reports_each_stage_and_marks_the_report_as_not_private(experiment):
    result, report = experiment("--initialization_target_delta=1e-9")
    start, end, best = report["results"]
    assert [r["stage"] for r in report["results"]] == ["Initialization", "Clustering", "Optimal"]
    assert (start["delta"], end["delta"], best["epsilon"]) == (1e-9, 1e-6, None)
    assert (start["noise"]["pure_epsilon"], end["noise"]["pure_epsilon"]) == ("3/2", "2")
    assert end["epsilon"] == pytest.approx(3.263, abs=1e-3)
    assert "3.263" in result.stdout
    assert best["train"]["cost"] == pytest.approx(8 * 0.01, rel=0.05)
    assert best["validation"]["accuracy"] == 1
    assert report["private"] is False
    assert "NOT PRIVATE" in result.stderr


@pytest.mark.parametrize("flags", [["--K", "2"], ["--K=2"]])
def test_a_flag_overrides_the_file_however_it_is_written(experiment, flags):
    _, report = experiment(*flags, "--num_val_clients=0")
    assert (report["settings"]["K"], report["settings"]["dim"]) == (2, 8)
    assert report["results"][0]["validation"] is None


@pytest.mark.parametrize(
    ("flag", "start_is_private"),
    [
        *((f"--{name}=false", False) for name in SWITCHES),
        ("--fedlloyds_privacy=false", True),
        ("--initialization_algorithm=KFed", False),
    ],
)
def test_a_run_with_an_exact_step_has_no_epsilon(experiment, flag, start_is_private):
    result, report = experiment(flag)
    start, end, _ = report["results"]
    assert (end["epsilon"], end["noise"]) == (None, None)
    assert f"is not private: {end['not_private_because']}" in result.stdout
    assert (start["epsilon"] is not None) == start_is_private


def test_centres_from_the_server_rows_alone_cost_nothing(experiment):
    _, report = experiment("--initialization_algorithm=SpherePacking")
    start, end, _ = report["results"]
    assert (start["epsilon"], start["delta"]) == (0, 0)
    assert 0.99 < end["epsilon"] <= 1


def test_only_the_insecure_seed_fixes_the_noise_and_it_voids_the_guarantee(experiment):
    def ends(*flags):
        return [experiment("--seed=1", *flags)[1]["results"][1] for _ in range(2)]

    first, second = ends()
    assert first["train"] != second["train"]
    first, second = ends("--insecure-seed=1")
    assert first == second
    assert (first["epsilon"], first["not_private_because"]) == (None, "the noise is seeded")
    assert first["train"]["cost"] < 1.2 * 8 * 0.01


@pytest.mark.slow
def test_every_method_is_plotted_at_each_total_epsilon(experiment):
    flags = ["--baselines", "--epsilons=20,0.1", "--repeats=2", "--insecure-seed=0", "--out=plot"]
    ends = [r for r in experiment(*flags)[1]["results"] if r["stage"] != "Initialization"]
    assert {r["method"] for r in ends if not r["noise"]} == {"KFed", "Optimal"}
    for method in ("FederatedClusterInitExact", "FederatedKMeans", *SERVER_INITIALIZATIONS):
        own = [r for r in ends if r["method"] == method]
        assert [r["noise"]["epsilon"] for r in own] == pytest.approx([0.1, 0.1, 20, 20], rel=1e-5)
        assert own[0]["train"]["cost"] > own[-1]["train"]["cost"]
    assert Path("plot/cost.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        ["--K=12"],
        ["--K=1", "--dim=1", "--multiplicative_margin=0.5"],
        ["--num_train_clients=1", "--samples_per_client=1", "--variance=0"],
        ["--minimum_server_point_weight=1e9", "--datapoint_privacy=false"],
        ["--outer_product_clipping_bound=1e9", "--center_init_clipping_bound=1e-6"],
        ["--datapoint_privacy=f", "--outer_product_clipping_bound=1e9", "--epsilons=1e-4,1e6"],
    ],
)
def test_extreme_settings_still_give_finite_costs(experiment, flags):
    assert all(np.isfinite(r["train"]["cost"]) for r in experiment(*flags)[1]["results"])


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--fedloyds_epsilon=1"], "--fedlloyds_epsilon"),
        (["--K=none"], "--K must be a whole number"),
        (["--args_config=smal.yaml"], 'Did you mean "small.yaml"'),
        (["--epsilons=1,,2"], "Each of --epsilons"),
        (["--baselines", "--center_init_privacy=no"], "center_init_privacy is off"),
        (["--fedlloyds_cohort_size=5"], "all 12 clients"),
        (["--out=."], "already exists"),
    ],
)
@pytest.mark.usefixtures("experiment")
def test_a_refusal_writes_nothing(flags, complaint):
    result = run("experiment", "--args_config=small.yaml", *flags)
    assert (result.exit_code, complaint in result.stderr) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["small.yaml"]


def test_the_help_lists_every_key():
    words = run("experiment", "--help").stdout.split()
    assert all(f"--{name}" in words for name in [*KEYS, "args_config"])
