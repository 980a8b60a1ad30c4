"""Plots of exact costs against budgets."""

from collections.abc import Mapping
from io import BytesIO
from itertools import cycle

from numpy.typing import ArrayLike

from epsilean.plotting import Axes, Figure

# The budgets, and at each a low, the median and a high cost.
Curve = tuple[ArrayLike, ...]


def cost_axes(curves: Mapping[str, Curve], levels: Mapping[str, float], warning: str) -> Axes:
    """Draw each method's median in its band, and a level for each that has no budget."""
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for (label, (budgets, low, median, high)), marker in zip(curves.items(), cycle("os^vD")):
        axes.plot(budgets, median, marker=marker, label=label)
        axes.fill_between(budgets, low, high, alpha=0.2)
    for (label, cost), style in zip(levels.items(), cycle(["--", ":"])):
        axes.axhline(cost, color="black", linestyle=style, label=label)
    axes.set_xscale("log")
    figure.suptitle(warning, color="#b00020")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return axes


def png(axes: Axes) -> bytes:
    image = BytesIO()
    axes.figure.figure.savefig(image, format="png", dpi=120)
    return image.getvalue()
