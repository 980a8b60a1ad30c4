"""`epsilean experiment`: the experiments of the FedDP-KMeans paper. Not private."""

from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

from epsilean.cli import options
from epsilean.evaluation.experiment.settings import EPSILON, KEYS, Key, Number, Settings
from epsilean.extras import require_extra
from epsilean.terminal.printing import complain, progress, say, say_table, warn


def _flag(name: str, key: Key) -> object:
    choices = f"One of {', '.join(key.kind)}." if isinstance(key.kind, list) else ""
    metavar = "NAME" if choices else "BOOL"
    if isinstance(key.kind, Number):
        metavar = "N" if key.kind.whole else "X"
    described = " ".join(filter(None, [key.summary, choices, f"[default: {key.default}]"]))
    return Annotated[str | None, Option(f"--{name}", metavar=metavar, help=described)]


def _unused_folder(settings: Settings) -> Path:
    level = "data_point_level" if settings.datapoint_privacy else "client_level"
    folders = (Path("results", level, settings.dataset, f"run-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


@options.with_flags({name: _flag(name, key) for name, key in KEYS.items()})
def experiment(
    args_config: Annotated[
        Path | None,
        Option("--args_config", metavar="FILE", help="Settings in YAML. Flags override them."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new or empty folder. [default: a new one under results/]"),
    ] = None,
    with_baselines: Annotated[
        bool,
        Option(
            "--baselines", help="Also run every baseline and FederatedKMeans, at the same total ε."
        ),
    ] = False,
    epsilons: Annotated[
        str | None,
        Option(metavar="E,E,...", help="Scale the noise to each total ε, and plot the costs."),
    ] = None,
    repeats: Annotated[int, Option(min=1, max=1000, metavar="N", help="Runs of each kind.")] = 1,
    data: Annotated[Path, Option(metavar="DIR", help="The folder of the real data sets.")] = Path(
        "data"
    ),
    download: Annotated[
        bool, Option("--download", help="Fetch any missing data, and the embedding model.")
    ] = False,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A local ONNX export of all-MiniLM-L6-v2.")
    ] = None,
    insecure_seed: options.InsecureSeed = None,
    **flags: str | None,
) -> None:
    """Run the FedDP-KMeans paper's experiments. NOT private: costs come from the exact rows.

    Every flag from --dataset on is also a key of the YAML file.

    \b
    Example:
      epsilean experiment --args_config configs/gaussians_data_privacy.yaml --baselines
    """
    require_extra("experiments", "yaml", "h5py")
    from epsilean.evaluation.experiment.config import check_cohort, read_settings, read_value

    given = {name: text for name, text in flags.items() if text is not None}
    settings, warnings = read_settings(args_config, given)
    targets = [] if epsilons is None else epsilons.split(",")
    totals = sorted({read_value(EPSILON, text, "Each of --epsilons") for text in targets})

    from epsilean.evaluation.datasets.files import Store
    from epsilean.evaluation.experiment import report
    from epsilean.evaluation.experiment.data import load_population
    from epsilean.evaluation.experiment.running import plan_trials, run_trials
    from epsilean.release.saving import check_destination, write_folder

    trials = plan_trials(settings, totals, with_baselines=with_baselines)
    check_destination(out or _unused_folder(settings))
    population, about_data = load_population(settings, Store(data, download, model, complain))
    check_cohort(settings, len(population.training))
    for warning in warnings + about_data:
        warn(warning)

    with progress("Clustering") as advance:
        results = run_trials(trials, population, insecure_seed, repeats, advance)
    files = report.report_files(settings, population, results, plot=bool(totals))
    out = out or _unused_folder(settings)
    write_folder(out, files)

    say_table(report.TABLE_HEADER, report.table_rows(results))
    say(f"Each epsilon covers the centres of one run, for one {settings.unit} added or removed.")
    reasons = ((result.method, result.not_private_because) for result in results)
    for method, reason in dict.fromkeys(pair for pair in reasons if pair[1]):
        say(f"{method} is not private: {reason}.")
    say(f"Wrote {', '.join(files)} to {out}")
    warn(f"{report.NOT_PRIVATE}.")
