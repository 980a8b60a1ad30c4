"""Draws charts as HTML and SVG. Where a chart has two tables, the first is the real one."""

from collections.abc import Sequence

import numpy as np

from epsilean.core.arrays import FloatArray
from epsilean.release.report.markup import Content, bar, percent, shortened, tag
from epsilean.synthesis.report.charts import Density, Groups, conditional_shares
from epsilean.tables.schema import Column

# Of a density, in pixels.
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 320, 165, 38, 292, 22, 145
_MAX_LABEL = 90


def column_card(chart: Groups | Density, *notes: str, doubtful: float = 0) -> Content:
    """Chart a column. A bar whose share is below `doubtful` is grey."""
    column = chart.column
    drawn = _density(chart) if isinstance(chart, Density) else _bars(chart, doubtful)
    return tag(
        "div",
        tag("h3", column.name),
        tag("small", column.description or ""),
        drawn,
        (tag("small", note) for note in notes),
        class_="card",
    )


def _bars(chart: Groups, doubtful: float) -> Content:
    """Draw every chart's bars on one scale, on which the full width is all the rows."""
    rows = []
    for name, (*real, share) in zip(chart.names, chart.shares.T, strict=True):
        bars = [bar(own, "real") for own in real]
        bars.append(bar(share, "doubtful" if share < doubtful else ""))
        figures = (tag("div", percent(own)) for own in (*real, share))
        rows.append(tag("tr", _label("th", name), tag("td", bars), tag("td", figures)))
    return tag("table", rows, class_="bars")


def _density(chart: Density) -> Content:
    edges = chart.edges

    def across(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * float((value - edges[0]) / np.ptp(edges)), 1)

    def outline(heights: FloatArray) -> str:
        levels = _BOTTOM - (_BOTTOM - _TOP) * heights / chart.top
        steps = (f"V{y:.1f}H{across(x)}" for y, x in zip(levels, edges[1:], strict=True))
        return f"M{_LEFT} {_BOTTOM}{''.join(steps)}V{_BOTTOM}"

    *real, heights = chart.heights
    picture = tag(
        "svg",
        tag("text", chart.measure, x=0, y=12),
        tag("path", d=f"M{_LEFT} {_TOP}H{_RIGHT}M{_LEFT} {_BOTTOM}H{_RIGHT}", class_="rule"),
        tag("path", d=outline(heights), class_="area"),
        (tag("path", d=outline(own), class_="real") for own in real),
        (
            tag("text", text, x=_LEFT - 4, y=y + 4, text_anchor="end")
            for text, y in ((percent(chart.top), _TOP), ("0", _BOTTOM))
        ),
        (
            [
                tag("path", d=f"M{across(value)} {_BOTTOM}v4", class_="rule"),
                tag("text", text, x=across(value), y=_HEIGHT - 5, text_anchor="middle"),
            ]
            for value, text in chart.ticks
        ),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=f"{chart.column.name}: {chart.measure}",
    )
    return [picture, tag("small", "Not drawn: " + ", ".join(chart.notes)) if chart.notes else ""]


def pair_card(
    first: Groups, second: Groups, *notes: str, table: int = 0, side: str = ""
) -> Content:
    """Draw a heat map in which each line's percentages add up to 100."""
    shares, sizes = conditional_shares(first, second, table), first.shares
    across = np.flatnonzero(second.shares.any(axis=0))
    header = (tag("th", _label("span", second.names[group], 44)) for group in across)
    rows = (
        tag(
            "tr",
            _label("th", first.names[group]),
            map(_cell, shares[group, across]),
            tag("th", " ", percent(sizes[table, group]), class_="faint"),
        )
        for group in np.flatnonzero(sizes.any(axis=0))
    )
    head = tag("thead", tag("tr", tag("th"), header, tag("th", "of all", class_="faint")))
    return tag(
        "div",
        tag("h3", side and f"{side}: ", f"{second.column.name}, by {first.column.name}"),
        tag("small", _described("Across", second.column), _described(" Down", first.column)),
        tag("table", head, tag("tbody", rows), class_="heat"),
        (tag("small", note) for note in notes),
        class_="card",
    )


def _described(where: str, column: Column) -> str:
    about = column.description
    return f"{where}: {shortened(about, 100).rstrip('.')}." if about else ""


def _cell(share: float) -> Content:
    style = _shade(share) + (";color:#fff" if share > 0.6 else "")
    return tag("td", f"{100 * share:.0f}" if share >= 0.005 else "", style=style)


def _shade(depth: float) -> str:
    return f"background:rgb(23 83 140/{0.03 + 0.97 * min(depth, 1):.0%})"


def _label(element: str, text: str, most: int = _MAX_LABEL) -> Content:
    return tag(element, shortened(text, most), title=text if len(text) > most else None)


def matrix(names: Sequence[str], values: FloatArray, top: float) -> Content:
    """Draw a square for each pair, as dark as its value above the diagonal is near to `top`."""
    labels = [shortened(name, 22) for name in names]

    def square(a: int, b: int) -> Content:
        if values[a, b] < 0.05 * top:  # most of a wide table's, which are left to the style sheet
            return tag("td")
        title = f"{labels[a]} and {labels[b]}: {values[a, b]:.2g}"
        return tag("td", title=title, style=_shade(values[a, b] / top))

    rows = (
        tag("tr", tag("th", labels[b]), (square(a, b) for a in range(b)))
        for b in range(1, len(names))
    )
    foot = tag("tr", tag("th"), (tag("th", tag("span", label)) for label in labels[:-1]))
    kind = "heat stairs" + " fine" * (len(names) > 35)
    return tag("div", tag("table", rows, foot, class_=kind), class_="scroll")
