"""The report on figures by group. It is made from the released figures alone."""

import numpy as np

from epsilean.algorithms.tabulation.margins import Figures
from epsilean.core.receipt import Receipt
from epsilean.release.report.common import release_page
from epsilean.release.report.markup import Content, counted, points, table, tag
from epsilean.tabulation.request import Asked
from epsilean.tabulation.table import FigureTable, written

TABLE_NAME = "estimates.csv"
TOO_FEW = "too few values"

# More than this would not fit across a sheet of paper, or be read on a page.
_ESTIMATES_ACROSS, _MAX_FIGURES = 3, 6_000
_PLOT_WIDTH, _SHORT_LABEL = 150, 12


def figures_page(figures: FigureTable, receipt: Receipt) -> bytes:
    request, groups = figures.request, figures.groups.shape[1]
    by = ", ".join(column.name for column in request.by)
    intro = (
        f"{counted(len(request.asked), 'estimate')} for {counted(groups, 'group')}. Noise was "
        "added to protect privacy, so each figure comes with the range that holds the data's own "
        "figure 19 times in 20."
    )
    if request.weight:
        intro += f" Every row counts for its weight, {request.weight.name}."
    sections = {
        "Quoting a figure": _quotation(figures),
        "Reading the margins": _explanation(figures),
        "Figures": _tables(figures),
    }
    files = {TABLE_NAME: "A row for each group and estimate: its value, and low and high at 95%"}
    title = f"Figures by {by}" if by else "Figures"
    return release_page(title, intro, sections, files, request.schema, receipt)


def name_of(asked: Asked) -> str:
    if asked.column is None:
        return "Persons" if asked.kind == "persons" else "Count"
    if asked.kind == "quantile" and asked.level != 0.5:
        return f"Percentile {100 * asked.level:g} of {asked.column.name}"
    word = {"sum": "Total", "mean": "Mean", "quantile": "Median"}[asked.kind]
    return f"{word} {asked.column.name}"


def labels_of(figures: FigureTable, group: int) -> list[str]:
    pairs = zip(figures.request.categories, figures.groups[:, group], strict=True)
    return [column.display(position) for column, position in pairs]


def figure_text(own: Figures, group: int) -> tuple[str, str]:
    """Return a figure and its margin, for people."""
    value, low, high = (written(each[group], ",") for each in (own.value, own.low, own.high))
    mark = " †" if np.asarray(own.modelled)[group] else ""
    return (value, f"{low} to {high}{mark}") if value else (TOO_FEW, "")


def _quotation(figures: FigureTable) -> Content:
    """Quote a figure with a middling margin, of the last estimate that has any."""
    for asked, own in reversed(list(zip(figures.request.asked, figures.figures, strict=True))):
        shown = np.flatnonzero((own.value > own.low) & ~np.asarray(own.modelled))
        if not len(shown):
            continue
        group = shown[np.argsort((own.high - own.low)[shown])[len(shown) // 2]]
        named = zip(figures.request.by, labels_of(figures, group), strict=True)
        where = ", ".join(f"{column.name} {label}" for column, label in named)
        value, margin = figure_text(own, group)
        sentence = (
            f"{name_of(asked)}{where and ' for '}{where}: {value} (95% margin: {margin}). The "
            "margin allows for the noise that protects privacy, and not for sampling error."
        )
        return [tag("p", "Give a figure with its margin, like this:"), tag("blockquote", sentence)]
    return ""


def _explanation(figures: FigureTable) -> Content:
    request = figures.request
    items = {
        "What a margin covers.": "A bound on the noise, and an estimate of what was lost "
        "by limiting how much anyone can add. A handful of extreme values or very active people "
        "cannot be seen privately, and may put a figure outside its margin.",
        "What it does not.": "Sampling error, if the data is a survey, or mistakes in the data.",
        "Comparing groups.": "Where two margins overlap, the difference may be noise. Figures are "
        "measured apart, so they need not add up exactly.",
    }
    if any(asked.kind in ("mean", "quantile") for asked in request.asked):
        items["Means and quantiles."] = (
            "They are of the values that are present. Where noise is large, the figure leans "
            "towards those of similar groups, within its margin."
        )
    if any(asked.kind == "quantile" for asked in request.asked):
        items["What is proved of a quantile."] = (
            "The proof is for rows that each count once. If rows have weights, or are grouped by "
            "person, the same bound is applied to each step of the search, and the margin is an "
            "estimate."
        )
    if any(np.isnan(own.value).any() for own in figures.figures):
        items[f"“{TOO_FEW.capitalize()}”."] = (
            "The noise is as large as the group's number of values, which may be none, so any "
            "figure would be mostly noise. Fewer groups or estimates would give more figures."
        )
    if figures.estimated_margins:
        items["† Estimated margin."] = (
            "For a quantile, the group has too few rows on one side, so that end of its margin "
            "comes from the shape of the other groups. For any other figure, the group is unlike "
            "the rest, and the limit on what anyone can add took much of it: quote its margin, "
            f"and not the figure. The receipt lists all such rows of {TABLE_NAME}."
        )
    if request.by:
        items["Missing categories."] = (
            "Rows with no value in a grouping column are a group of their own. It is listed if "
            "the codebook has a missing value, or if there are enough such rows to show."
        )
    return points(items)


def _tables(figures: FigureTable) -> Content:
    request, count = figures.request, figures.groups.shape[1]
    groups = range(min(count, _MAX_FIGURES // len(request.asked)))
    pairs = list(zip(request.asked, figures.figures, strict=True))
    parts: list[Content] = [tag("p", "Each dot is a figure, and its line is the margin.")]
    if len(groups) < count:
        parts.append(
            tag("p", f"The first {len(groups):,} groups are here, and all in {TABLE_NAME}.")
        )
    for first in range(0, len(pairs), _ESTIMATES_ACROSS):
        across = [(asked, own, _axis(own)) for asked, own in pairs[first:][:_ESTIMATES_ACROSS]]
        header: list[Content] = [column.name for column in request.by]
        header += [
            [name_of(asked), tag("small", "axis: {} to {}".format(*map(_end, axis)))]
            for asked, _, axis in across
        ]
        rows = (
            [
                *map(_label, labels_of(figures, group)),
                *(_cell(own, group, axis) for _, own, axis in across),
            ]
            for group in groups
        )
        parts.append(table(header, rows))
    return parts


def _unbroken(text: str, kind: str | None = None) -> Content:
    return tag("span", text, class_=kind, style="white-space:nowrap")


def _label(text: str) -> Content:
    return _unbroken(text) if len(text) <= _SHORT_LABEL else text


def _axis(own: Figures) -> tuple[float, float]:
    """Span every figure, and most of the margins."""
    shown = ~np.isnan(own.value)
    if not shown.any():
        return 0, 1
    least = min(own.value[shown].min(), np.quantile(own.low[shown], 0.3, method="lower"))
    most = max(own.value[shown].max(), np.quantile(own.high[shown], 0.7, method="higher"))
    return float(least), float(most)


def _end(number: float) -> str:
    return written(number, ",")


def _cell(own: Figures, group: int, axis: tuple[float, float]) -> Content:
    value, margin = figure_text(own, group)
    if not margin:
        return tag("span", value, class_="faint")
    numbers = np.array([own.low[group], own.value[group], own.high[group]])
    places = _PLOT_WIDTH * (numbers - axis[0]) / (axis[1] - axis[0] or 1)
    left, dot, right = places.clip(0, _PLOT_WIDTH).round(1)
    # An arrowhead shows that a margin runs on beyond the plot.
    arrows = "M4 1L0 4L4 7" * int(places[0] < 0)
    arrows += f"M{_PLOT_WIDTH - 4} 1l4 3l-4 3" * int(places[2] > _PLOT_WIDTH + 0.01)
    plot = tag(
        "svg",
        tag("path", d=f"M0 4H{_PLOT_WIDTH}", class_="rule"),
        tag("path", d=f"M{left} 4H{right}{arrows}", class_="real"),
        tag("circle", cx=dot, cy=4, r=3, class_="link"),
        viewBox=f"0 0 {_PLOT_WIDTH} 8",
        width=_PLOT_WIDTH,
        aria_hidden="true",
    )
    return [tag("b", value), " ", _unbroken(f"({margin})", "faint"), plot]
