"""The page of a synthetic table."""

from itertools import combinations
from math import comb

import numpy as np

from epsilean.core.receipt import Receipt
from epsilean.release.report.common import release_page
from epsilean.release.report.markup import (
    Content,
    counted,
    folded,
    percent,
    points,
    some,
    table,
    tag,
)
from epsilean.synthesis.measurements import Basis
from epsilean.synthesis.report.charts import averages, brief, is_binned
from epsilean.synthesis.report.drawing import column_card, matrix, pair_card
from epsilean.synthesis.report.profile import Profile
from epsilean.tables.schema import NumericColumn

_MAX_PAIRS = 12
# The mean absolute noise in a count is about its 95% error bar over this, for either kind of noise.
_BAR_OVER_NOISE = 3.2
_SHRINKING = {
    "Analyses that shrink.": "Differences can come out too small, even between columns that were "
    "measured together: a regression's coefficients, above all within a subgroup; a rare trait's "
    "rate in a small group; and a group's mean of a skewed amount, such as income, which can be "
    "too near the overall mean, or too far from it. A group's median is safer."
}
_FILES = {
    "synthetic.csv": "The synthetic table",
    "measurements.csv": "Every noisy count, with its error bar",
    "marginals.png": "A picture of some columns and pairs",
}


def table_page(profile: Profile, basis: Basis, receipt: Receipt) -> bytes:
    schema, facts, measured = profile.table.schema, _Facts(profile, basis, receipt), basis.measured
    rules = [tag("li", rule.describe()) for rule in schema.rules]
    intro = (
        f"{counted(len(profile.table), 'made-up row')} of {counted(len(schema.columns), 'column')}"
        ", which resemble private data in some ways and not in others. This page says which. It "
        "was made from the release alone, so every chart shows the synthetic table."
    )
    sections = {
        "What not to trust": facts.cautions(),
        "Columns": facts.columns(),
        "Pairs of columns": facts.pairs() if len(schema.columns) > 1 else "",
        "What was measured": facts.measurements(),
        "Rules": [tag("p", "Every row obeys these."), tag("ul", rules)] if rules else "",
    }
    files = {name: text for name, text in _FILES.items() if measured or "measure" not in name}
    return release_page("A synthetic table", intro, sections, files, schema, receipt)


class _Facts:
    """What follows from the measurements, section by section."""

    def __init__(self, profile: Profile, basis: Basis, receipt: Receipt) -> None:
        width = len(profile.columns)
        self._measured = basis.measured
        measured = [one for one in basis.measured if max(one.columns) < width]
        self._profile, self._basis = profile, basis
        self._receipt, self._names = receipt, profile.table.schema.names
        self._sets = {one.columns for one in measured} or set(basis.queried)
        self._pairs = {pair for columns in self._sets for pair in combinations(sorted(columns), 2)}
        self._bars: dict[int, int] = {}
        for one in measured:
            for column in one.columns:
                self._bars[column] = min(self._bars.get(column, one.error_bar), one.error_bar)
        # Each table adds up to the data's size, which the synthetic table need not have.
        totals = [one.counts.sum() for one in measured] or [1]
        weights = [1 / (one.counts.size * max(one.error_bar, 1) ** 2) for one in measured] or [1]
        self._size = max(float(np.average(totals, weights=weights)), 1)
        self._distances = {
            number: profile.distance(one, self._size)
            for number, one in enumerate(basis.measured)
            if max(one.columns) < width + len(profile.gaps)
        }

    def cautions(self) -> Content:
        rules = self._profile.table.schema.rules
        items = {
            "Any one row.": "No row is a person's record, even if it happens to match somebody.",
            **(self._noise() if self._measured else self._net_bound()),
            **self._relations(),
            **(_SHRINKING if self._receipt["method"] == "adaptive" and self._pairs else {}),
            **self._numbers(),
            "Standard errors and p-values.": "Software takes these rows for a real sample, and "
            "knows nothing of the noise, so its intervals are wrong, and usually too narrow. "
            "Explore here. For a figure to quote, ask the data holder for one from epsilean "
            "tabulate, which gives each count, mean or quantile its own margin.",
            "Combinations that cannot occur.": "Rows can be impossible in any way that "
            + ("the rules below do not forbid." if rules else "noise allows."),
            "Totals.": "The number of rows can be noisy, or chosen by the data holder, so use "
            "shares.",
        }
        return points(items)

    def _noise(self) -> dict[str, str]:
        usual = int(np.median([one.error_bar for one in self._measured]))
        share = "all" if usual >= self._size else percent(usual / self._size)
        return {
            "Small groups.": f"A typical measured count has an error bar of ± {usual:,} rows, "
            f"which is {share} of the data. A group that is not several times that size "
            "may be mere noise, and a rare group may be absent."
        }

    def _net_bound(self) -> dict[str, str]:
        bound = self._receipt["parameters"].get("error_bound", 1)
        if bound >= 1:
            return {"Anything at all.": "The proved error bound says nothing at this budget."}
        return {
            "Small differences.": f"With 95% confidence, each query's share of the rows is within "
            f"{100 * bound:.3g} percentage points of the truth. That is proved, and nothing finer."
        }

    def _relations(self) -> dict[str, str]:
        count, items = len(self._names), {}
        verb = "measured" if self._measured else "queried"
        used = {column for columns in self._sets for column in columns}
        if unused := [name for i, name in enumerate(self._names) if i not in used]:  # stored ones
            items["Columns that no query mentions."] = f"These are random: {some(unused)}."
        if len(self._pairs) < comb(count, 2):
            paired = {column for pair in self._pairs for column in pair}
            alone = [name for i, name in enumerate(self._names) if i in used - paired]
            items[f"Pairs that were not {verb}."] = (
                f"That is {comb(count, 2) - len(self._pairs):,} of the {comb(count, 2):,}. Their "
                "relation may be weakened, lost or made up."
                + (f" These were {verb} with no other: {some(alone)}." if alone else "")
            )
        if count > 2 and not any(len(columns) == count for columns in self._sets):
            wider = sum(len(columns) > 2 for columns in self._sets)
            items["Three or more columns at once."] = (
                f"{'Only ' + counted(wider, 'such set') if wider else 'No such set'} "
                f"{'were' if wider > 1 else 'was'} {verb}. Otherwise a regression with several "
                "terms, or a relation within a subgroup, rests on the method's guess."
            )
        return items

    def _numbers(self) -> dict[str, str]:
        profile, items = self._profile, {}
        numeric = {i: c for i, c in enumerate(profile.columns) if isinstance(c, NumericColumn)}
        if binned := [c.name for i, c in numeric.items() if is_binned(c, profile.table.values(i))]:
            items["Means and sums."] = (
                f"Each value of {some(binned)} is only the middle of its bin. Where bins are wide, "
                "a mean can be far off."
            )
        if numeric:
            items["Extremes and fine detail."] = (
                "Numbers were moved inside the codebook's bounds, and counted in ranges. The "
                "largest and smallest values, and any detail within a range, are made up."
            )
        return items

    def columns(self) -> Content:
        cards = []
        for position, chart in enumerate(self._profile.distributions):
            bar = self._bars.get(position, 0)
            notes = []
            if isinstance(chart.column, NumericColumn):
                mean, median = averages(self._profile.table.values(position))
                notes.append(
                    f"Mean {brief(chart.column, mean)}, median {brief(chart.column, median)}."
                )
            if bar:
                notes.append(
                    f"A measured share is ± {self._points(bar)} percentage points at best."
                )
            cards.append(column_card(chart, *notes, doubtful=bar / self._size))
        grey = " A grey bar is smaller than the noise." if self._measured else ""
        about = f"All bars have one scale. Along an axis, area is the share of the rows.{grey}"
        return [tag("p", about), tag("div", cards, class_="cards")]

    def pairs(self) -> Content:
        profile, verb = self._profile, "measured" if self._measured else "queried"
        cards = []
        for pair in profile.strongest_pairs(_MAX_PAIRS):
            how = f"{verb.capitalize()} together." if pair in self._pairs else f"Not {verb}."
            if own := [n for n in self._distances if set(pair) <= set(self._measured[n].columns)]:
                number = min(own, key=lambda n: (len(self._measured[n].columns), -n))
                distance, noise = self._fit(number)
                how = f"{distance} from measurement {number + 1}, where noise alone gives {noise}."
            note = f"Strength {profile.associations[pair]:.2f}. {how}"
            cards.append(pair_card(profile.groups[pair[0]], profile.groups[pair[1]], note))
        overview = (
            "The darker a square, the more strongly its two columns are related in the synthetic "
            "table (Cramér's V, from 0 to 1). The next section lists the pairs that were "
            f"{verb}."
        )
        each = "These are some of the strongest pairs. Each line's percentages add up to 100."
        return [
            [tag("p", overview), matrix(self._names, profile.associations, 1)]
            if len(self._names) > 2
            else "",
            tag("p", each if cards else "No two columns are noticeably related."),
            tag("div", cards, class_="cards large"),
        ]

    def measurements(self) -> Content:
        if not self._measured:
            queries = counted(self._basis.n_queries, "query", "queries")
            sets = [" × ".join(self._names[c] for c in columns) for columns in sorted(self._sets)]
            return tag(
                "p",
                "No count was released. The Net mechanism drew the whole table at random, and "
                f"favoured tables that agree with the data on {queries}, about {some(sets)}.",
            )
        rows = (
            [
                f"{number + 1}. {' × '.join(one.names)}",
                f"{one.counts.size:,}",
                f"± {one.error_bar:,} rows, or {self._points(one.error_bar)} points",
                *(self._fit(number) if number in self._distances else ("", "")),
            ]
            for number, one in enumerate(self._measured)
        )
        tables = counted(len(self._measured), "table")
        chosen = "Most were chosen privately, as those that the fit so far got most wrong. "
        bars = "It is proved that each count is within its error bar of the truth, 19 times in 20. "
        if "clipping" in self._receipt["parameters"]:
            bars = "The error bars are approximate, and leave out the error of clipping persons. "
        about = (
            f"The synthetic table was fitted to {tables} of noisy counts. "
            f"{chosen * (self._receipt['method'] == 'adaptive')}{bars}They do not hold for the "
            "same count in the synthetic table. A distance is the share of the synthetic rows that "
            "would have to change to match the counts. As many real rows are about as far as noise "
            "alone gives, so a distance well above that shows a relation that was not kept."
        )
        header = ["Measurement", "Counts", "95% error bar", "Distance", "From noise alone"]
        return [
            tag("p", about),
            folded(f"Show {tables}", table(header, rows), when=len(self._measured) > 15),
        ]

    def _fit(self, number: int) -> tuple[str, str]:
        """Write the table's distance from a measurement, and the real data's likely distance."""
        one = self._measured[number]
        noise = one.counts.size * one.error_bar / _BAR_OVER_NOISE / self._size / 2
        # A table with fewer rows than the data is off as a sample is, by 0.8 deviations a cell.
        variance = max(1 / len(self._profile.table) - 1 / self._size, 0)
        sampling = 0.8 * np.sqrt(variance * one.counts.clip(0) / self._size).sum() / 2
        return percent(self._distances[number]), percent(float(np.hypot(noise, sampling)))

    def _points(self, rows: int) -> str:
        return f"{float(f'{100 * rows / self._size:.2g}'):g}"
