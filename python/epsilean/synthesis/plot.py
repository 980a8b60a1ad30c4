"""The plot of a synthetic table's marginals. It sees released values only."""

import warnings
from io import BytesIO
from math import ceil

import numpy as np

from epsilean.algorithms.synthesis.contingency import Margins
from epsilean.core.arrays import FloatArray
from epsilean.core.statistics import MarginalCounts
from epsilean.plotting import Axes, Figure, MaxNLocator, style
from epsilean.synthesis.methods import Outcome
from epsilean.synthesis.query_file import Columns
from epsilean.synthesis.workload import Workload
from epsilean.tables.schema import Column, NumericColumn
from epsilean.text import printable

MAX_PANELS = 12
MAX_BARS = 12
_MAX_STEPS = 400
_LABEL_LENGTH = 34
_BAR_COLOR, _NOISY_COLOR = "#7fb0d8", "#1b1b1b"
# The user's own settings are set aside, and their text is never read as mathematics.
_STYLE = {"text.parse_math": False, "font.size": 8, "axes.spines.top": False}


def plot_marginals(workload: Workload, outcome: Outcome, *, private: bool) -> bytes:
    """Return a PNG of each column's distribution, and of the marginals that were asked for."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        picture = BytesIO()
        figure = draw_marginals(workload, outcome, private=private)
        figure.savefig(picture, format="png", dpi=110, metadata={"Software": None})
    return picture.getvalue()


def draw_marginals(workload: Workload, outcome: Outcome, *, private: bool) -> Figure:
    schema, size = workload.schema, int(outcome.histogram.sum())
    noisy, error_bar = {}, 0.0
    if found := outcome.noisy:
        tables = Margins(found.statistic).split(found.measured.counts / found.measured.n_rows)
        noisy = dict(zip(found.statistic.marginals, tables, strict=True))
        error_bar = found.error_bar / found.measured.n_rows
    single: list[Columns] = [(column,) for column in range(len(schema.columns))]
    joint = [columns for columns in noisy or workload.column_sets() if len(columns) > 1]
    shown = single[: MAX_PANELS - min(len(joint), MAX_PANELS // 2)]
    # Neighbours in the list share their first columns, so the picks are spread along it.
    picks = min(len(joint), MAX_PANELS - len(shown))
    shown += [joint[index * len(joint) // picks] for index in range(picks)]
    margins = Margins(MarginalCounts(schema.shape, tuple(shown)))
    released = margins.split(margins.of(outcome.histogram / size))

    figure, panels = _grid(len(shown))
    for axes, columns, shares in zip(panels, shown, released, strict=True):
        chosen = [schema.columns[column] for column in columns]
        axes.set_title(_joined([column.name for column in chosen], " × "), loc="right")
        if len(chosen) == 1 and isinstance(chosen[0], NumericColumn) and len(shares) > MAX_BARS:
            _widen(axes)
            if workload.name == "thresholds":
                _draw_distribution_function(axes, chosen[0], shares)
            else:
                _draw_histogram(axes, chosen[0], shares, noisy.get(columns), error_bar)
        else:
            _draw_bars(axes, chosen, shares, noisy.get(columns), error_bar)

    caption = [f"Synthetic table of {size:,} rows" + ("" if private else " (seeded: NOT private)")]
    if len(shown) < len(single) + len(joint):
        caption[0] += f": {len(shown)} of its {len(single) + len(joint):,} marginals"
    if any(axes.collections for axes in panels):
        caption.append("Black: the noisy counts that it was fitted to, with 95% error bars")
    figure.suptitle("\n".join(caption), y=1 - 0.12 / figure.get_figheight(), fontsize=10)
    return figure


def _grid(count: int) -> tuple[Figure, list[Axes]]:
    """Lay the panels out in inches, which is much quicker than measuring their labels."""
    across = 2 if count == 4 else min(count, 3)
    down = ceil(count / across)
    width, height = 5.0 * across + 0.8, 2.7 * down + 0.5
    figure = Figure(figsize=(width, height))
    panels = []
    for index in range(count):
        row, column = divmod(index, across)
        left, bottom = (2.3 + 5.0 * column, 0.5 + 2.7 * (down - 1 - row))
        panels.append(figure.add_axes((left / width, bottom / height, 2.5 / width, 1.95 / height)))
        panels[-1].spines["right"].set_visible(False)
    return figure, panels


def _widen(axes: Axes) -> None:
    """Take over most of the room that the labels of bars would need."""
    left, bottom, width, height = axes.get_position().bounds
    axes.set_position((left - 0.55 * width, bottom, 1.55 * width, height))


def _draw_bars(
    axes: Axes, columns: list[Column], shares: FloatArray, noisy: FloatArray | None, bar: float
) -> None:
    cells = np.arange(len(shares))
    if len(cells) > MAX_BARS:
        cells = np.argsort(-shares, kind="stable")[:MAX_BARS]
        axes.set_xlabel(f"the {MAX_BARS} largest of {len(shares):,} cells", labelpad=2)
    codes = np.transpose(np.unravel_index(cells, [column.size for column in columns]))
    labels = [
        _joined([_cell_name(c, code) for c, code in zip(columns, row, strict=True)], ", ")
        for row in codes
    ]
    places = np.arange(len(cells))
    axes.barh(places, shares[cells], color=_BAR_COLOR)
    if noisy is not None:
        axes.errorbar(noisy[cells], places, xerr=bar, fmt=".", color=_NOISY_COLOR, ms=3, lw=1)
    axes.set_yticks(places, labels)
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.xaxis.set_major_formatter(_percent)


def _draw_histogram(
    axes: Axes, column: NumericColumn, shares: FloatArray, noisy: FloatArray | None, bar: float
) -> None:
    edges = _edges(axes, column, shares)
    n_bins = len(edges) - 1
    starts = np.arange(0, n_bins, ceil(n_bins / _MAX_STEPS))
    heights = np.add.reduceat(shares[:n_bins], starts)
    axes.stairs(heights, edges[[*starts, n_bins]], fill=True, color=_BAR_COLOR)
    if noisy is not None and len(starts) == n_bins:
        middles = (edges[1:] + edges[:-1]) / 2
        axes.errorbar(middles, noisy[:n_bins], yerr=bar, fmt=".", color=_NOISY_COLOR, ms=2, lw=0.5)
    axes.set_ylabel("share of the rows")
    axes.yaxis.set_major_formatter(_percent)


def _draw_distribution_function(axes: Axes, column: NumericColumn, shares: FloatArray) -> None:
    edges = _edges(axes, column, shares)
    axes.plot(edges, [0, *np.cumsum(shares[: len(edges) - 1])], color=_BAR_COLOR, lw=2)
    axes.set_ylabel("share of the rows below")
    axes.yaxis.set_major_formatter(_percent)


def _edges(axes: Axes, column: NumericColumn, shares: FloatArray) -> FloatArray:
    """Return the edges of the bins, and note under the axis the share that is in none of them."""
    if column.missing:
        axes.set_xlabel(f"missing: {shares[-1]:.1%}", labelpad=2)
    return np.array([column.low, *column.cut_points, column.high + column.integer])


def _percent(share: float, _position: float) -> str:
    return f"{100 * share:.4g}%"


def _cell_name(column: Column, code: int) -> str:
    """Name a bin by its range, and anything else by its label."""
    if not isinstance(column, NumericColumn) or code > len(column.cut_points):
        return column.labels[code] or "(empty)"
    cuts = column.cut_points
    start = cuts[code - 1] if code else column.low
    end = cuts[code] - column.integer if code < len(cuts) else column.high
    return f"{start:.10g}" if start == end else f"{start:.10g}–{end:.10g}"


def _joined(texts: list[str], separator: str) -> str:
    """Join texts, shortening the longest ones until they fit."""
    texts = [printable(text[: _LABEL_LENGTH + 1]) for text in texts]
    room = _LABEL_LENGTH - len(separator) * (len(texts) - 1)
    fitting = (n for n in range(room, 3, -1) if sum(min(len(text), n) for text in texts) <= room)
    most = next(fitting, 3)
    return separator.join(text if len(text) <= most else text[: most - 1] + "…" for text in texts)
