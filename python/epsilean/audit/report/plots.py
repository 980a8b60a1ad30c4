"""The report's plot, as an image that the page can hold."""

import base64
import io
from collections.abc import Sequence
from typing import Any

from epsilean.plotting import Figure

_OURS, _FAULT, _VIOLATION, _BOUND = "#1f6f8b", "#b45309", "#b91c1c", "#444444"


def _color(finding: dict[str, Any]) -> str:
    return _VIOLATION if finding["violation"] else _FAULT if finding["fault"] else _OURS


def bounds_plot(findings: Sequence[dict[str, Any]]) -> str:
    """Plot each measured ε or ρ against the bound that was proved or claimed."""
    figure = Figure(figsize=(5.2, 4.4), layout="constrained")
    axes = figure.subplots()
    ends = (0.005, 20)
    axes.fill_between(ends, ends, ends[1], color=_VIOLATION, alpha=0.05, linewidth=0)
    axes.plot(ends, ends, color=_BOUND, linewidth=1)
    losses = [f for f in findings if f["method"] == "sampling" and f["quantity"][0] in "ερ"]
    for is_fault, label, marker in ((False, "our code", "o"), (True, "a source's fault", "^")):
        shown = [finding for finding in losses if bool(finding["fault"]) == is_fault]
        heights = [max(finding["measured"], ends[0]) for finding in shown]
        colors = [_color(finding) for finding in shown]
        axes.scatter([f["bound"] for f in shown], heights, c=colors, marker=marker, label=label)
    axes.text(0.03, 0.97, "leaks more than claimed", transform=axes.transAxes, va="top")
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    axes.set(xlabel="proved or claimed ε or ρ", ylabel="measured lower bound")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.legend(loc="lower right", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    stream = io.BytesIO()
    figure.savefig(stream, format="svg", metadata={"Creator": None, "Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(stream.getvalue()).decode()}"
