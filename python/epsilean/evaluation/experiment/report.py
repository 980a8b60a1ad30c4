"""An experiment's results as JSON, as a table and as a plot of cost against ε."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from statistics import median

import numpy as np

from epsilean.core.accounting import round_up
from epsilean.evaluation.datasets.population import Population, Score
from epsilean.evaluation.experiment.running import OURS, NoiseBudget, Result
from epsilean.evaluation.experiment.settings import Settings

NOT_PRIVATE = "NOT PRIVATE: costs and accuracies are computed from the exact rows"
TABLE_HEADER = ("method", "stage", "epsilon", "delta", "cost", "accuracy", "val cost", "val acc.")
_LEGEND = {
    "FederatedClusterInitExact": "FedDP-KMeans",
    "FederatedClusterInit": "FedDP-KMeans, by local means",
    OURS: "epsilean's FederatedKMeans",
    "KFed": "k-FED",
}


def _result_json(result: Result) -> dict[str, object]:
    noise = result.noise and {
        "epsilon": float(round_up(result.noise.epsilon, 7)),
        "delta": float(result.noise.delta),
        "pure_epsilon": str(result.noise.budget.epsilon),
        "rho": str(result.noise.budget.rho),
    }
    holds = noise if result.not_private_because is None else None
    return {
        "method": result.method,
        "stage": result.stage,
        "repeat": result.repeat,
        "epsilon": holds["epsilon"] if holds else None,
        "delta": holds["delta"] if holds else None,
        "not_private_because": result.not_private_because,
        "noise": noise,
        "train": result.train and result.train._asdict(),
        "validation": result.validation and result.validation._asdict(),
    }


def report_files(
    settings: Settings, population: Population, results: Sequence[Result], *, plot: bool
) -> dict[str, bytes]:
    report = {
        "format": "epsilean-experiment",
        "version": 1,
        "private": False,
        "warning": NOT_PRIVATE,
        "unit": settings.unit,
        "neighbors": "add-remove",
        "data": {
            "clients": len(population.training),
            "rows": sum(len(client.rows) for client in population.training),
            "validation_rows": sum(len(client.rows) for client in population.validation),
            "server_rows": len(population.server_rows),
            "dimension": population.server_rows.shape[1],
        },
        "results": [_result_json(result) for result in results],
        "settings": asdict(settings),
    }
    files = {
        "results.json": (json.dumps(report, indent=2, default=float) + "\n").encode(),
        "NOT-PRIVATE.txt": f"{NOT_PRIVATE}. Publish this folder only for public data.\n".encode(),
    }
    return {**files, "cost.png": _plot(settings, results)} if plot else files


def _repeats_together(results: Sequence[Result]) -> list[list[Result]]:
    groups: dict[tuple[str, str, NoiseBudget | None], list[Result]] = defaultdict(list)
    for result in results:
        groups[result.method, result.stage, result.noise].append(result)
    return list(groups.values())


def _medians(scores: Sequence[Score | None]) -> list[str]:
    if not (known := [score for score in scores if score]):
        return ["", ""]
    cost, accuracy = map(median, zip(*known, strict=True))
    return [f"{cost:.6g}", f"{accuracy:.4f}"]


def table_rows(results: Sequence[Result]) -> list[list[str]]:
    """Return a row of medians for each method, stage and budget."""
    rows = []
    for group in _repeats_together(results):
        first = group[0]
        privacy = ["not private", ""]
        if first.noise is not None:
            epsilon = f"{float(round_up(first.noise.epsilon, 4)):g}"
            if first.not_private_because:
                epsilon = f"not private (noise for {epsilon})"
            privacy = [epsilon, f"{float(first.noise.delta):g}"]
        scores = _medians([r.train for r in group]) + _medians([r.validation for r in group])
        rows.append([first.method, first.stage, *privacy, *scores])
    return rows


def _plot(settings: Settings, results: Sequence[Result]) -> bytes:
    from epsilean.evaluation.plots import cost_axes, png

    points, levels = defaultdict(list), {}
    for group in _repeats_together([r for r in results if r.stage != "Initialization"]):
        first, costs = group[0], [result.train.cost for result in group if result.train]
        label = _LEGEND.get(first.method, first.method)
        if first.noise is None:
            levels[f"{label} (not private)"] = median(costs)
        else:
            points[label].append((float(first.noise.epsilon), *np.quantile(costs, [0, 0.5, 1])))
    curves = {label: tuple(np.transpose(sorted(own))) for label, own in points.items()}
    axes = cost_axes(curves, levels, NOT_PRIVATE)
    epsilons = next(iter(curves.values()))[0]
    axes.set_xticks(epsilons, [f"{each:.3g}" for each in epsilons])
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    lowest, highest = axes.dataLim.intervaly
    if lowest > 0 and highest > 10 * lowest:
        axes.set_yscale("log")
    delta = float(settings.overall_target_delta)
    axes.set_xlabel(f"Total ε for one {settings.unit}, at δ = {delta:g}")
    axes.set_ylabel("Training cost: median and range of the runs")
    axes.set_title(f"{settings.dataset}, k = {settings.K}")
    return png(axes)
