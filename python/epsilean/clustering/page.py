"""The page of a clustering."""

from collections import Counter
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from epsilean.clustering.traits import (
    MOSTLY_MISSING,
    Trait,
    largest_clusters,
    number_texts,
    traits_of,
)
from epsilean.core.receipt import Receipt
from epsilean.release.report.common import release_page
from epsilean.release.report.markup import (
    Content,
    bar,
    counted,
    folded,
    percent,
    points,
    some,
    table,
    tag,
)
from epsilean.tables.schema import CategoricalColumn, Column

if TYPE_CHECKING:
    from epsilean.clustering.clusters import ClusterRelease

_MAX_CLUSTERS, _MAX_FEATURES = 30, 300
# The noise in a centre is inversely proportional to its cluster's size.
_FEW_ERROR_BARS = 5
_FILES = {
    "centers.csv": "Each cluster's centre. For a category, the share of the cluster that has it",
    "sizes.csv": "Each cluster's noisy size, and its error bar if there is one",
    "clusters.png": "A picture of what sets each cluster apart",
}
_MEASURED = {
    "cluster_sums": "The sum of each cluster's rows, and of the gaps in them",
    "cluster_counts": "The number of rows in each cluster",
    "cluster_spreads": "How far each cluster's rows lie from its centre",
    "cluster_summaries": "Each client's or person's weighted totals for each cluster",
    "local_means": "The mean of each client's rows in each cluster",
    "occupied_clusters": "The number of clients that have rows in each cluster",
    "client_sizes": "The number of clients or persons of each size",
    "second_moment": "How the columns vary together",
}


def clusters_page(release: "ClusterRelease") -> bytes:
    """Describe the largest clusters. The CSV files have them all."""
    space, sizes, receipt = release.space, release.sizes, release.receipt
    shown, traits = largest_clusters(sizes, _MAX_CLUSTERS), traits_of(space, release.shown, sizes)
    cards = [_card(release, cluster, traits[cluster]) for cluster in shown]
    which = f"These are the {len(shown)} largest. " if len(shown) < len(sizes) else ""
    intro = (
        f"The rows of the data were sorted into groups that are alike in "
        f"{counted(len(space.schema.columns), 'column')}. Only each group's centre and size are "
        "released, with noise. This page was made from those alone."
    )
    sections = {
        "What not to trust": _cautions(release),
        "The clusters": [
            tag("p", which, "Each is shown by the columns in which it is least like the average."),
            tag("div", cards, class_="cards"),
        ],
        "The centres": _centres(release, shown),
        "What was measured": _measured(receipt),
    }
    title = counted(len(sizes), "cluster")
    return release_page(title, intro, sections, _FILES, space.schema, receipt)


def _card(release: "ClusterRelease", cluster: int, traits: list[Trait]) -> Content:
    sizes, size = release.sizes, int(release.sizes[cluster])
    share = size / max(float(sizes.sum(dtype=float)), 1)
    doubtful = size < _FEW_ERROR_BARS * (release.error_bar or 0)
    lines = (
        [
            tag("span", trait.name, title=trait.column.description),
            tag("b", trait.value),
            tag("span", trait.overall, class_="faint"),
        ]
        for trait in traits
    )
    return tag(
        "div",
        tag("h3", f"Cluster {cluster}"),
        tag("small", f"About {release.size_text(cluster)} rows, {percent(share)} of all"),
        bar(size / max(int(sizes.max()), 1), "doubtful" if doubtful else ""),
        table(["", "Here", "Overall"], lines),
        class_="card",
    )


def _cautions(release: "ClusterRelease") -> Content:
    space, sizes, error_bar = release.space, release.sizes, release.error_bar
    small = "A centre has no error bar, and the smaller its cluster, the more of it is noise."
    if error_bar is None:
        counts = "They are rough, and have no proved error bar."
    else:
        counts = f"Each size is within {error_bar:,} rows of the true one, 19 times in 20."
        if few := [str(i) for i, size in enumerate(sizes) if size < _FEW_ERROR_BARS * error_bar]:
            small += f" These are too small to rely on: {some(few)}."
    items = {
        "Small clusters.": small,
        "Small differences in size.": counts,
        "The groups as natural kinds.": "The number of clusters was chosen beforehand, and another "
        "run could draw other boundaries. A centre is an average, which need not be like anyone.",
        "Extreme values.": "Values outside the codebook's bounds were moved inside. How many is "
        "not released.",
    }
    items["Missing values."] = "A centre is the average of the values that are present."
    columns, lacking = space.schema.columns, np.isnan(release.shown[:, space.region.column_starts])
    if gaps := [f"{columns[at].name} in cluster {i}" for i, at in np.argwhere(lacking)]:
        items["Missing values."] += (
            f" These are mostly missing: {some(gaps)}. In centers.csv each has the average of its "
            "few values, or an empty cell if the noise hides whether it has any."
        )
    if fills := [f"{c.name} as {c.display(c.fill_value)}" for c in columns if c.fill is not None]:
        items["Columns that were filled in."] = (
            f"A missing value pulls its centre towards what it counts as: {some(fills)}."
        )
    if warnings := space.warnings():
        items["Fine detail."] = " ".join(warnings)
    return points(items)


def _centres(release: "ClusterRelease", shown: list[int]) -> Content:
    space, width, rows = release.space, release.space.lattice.width, []
    for column, span in zip(space.schema.columns, space.schema.feature_spans, strict=True):
        for feature in range(span.start, min(span.stop, _MAX_FEATURES)):
            name, cells = column.name, _cells(release, column, feature, shown)
            if isinstance(column, CategoricalColumn):
                name += f": {column.display(feature - span.start)}"
            rows.append([name, *cells])
    note = "Darker is a greater share, or a greater value than in the other clusters."
    if width > _MAX_FEATURES:
        note += f" These are the first {_MAX_FEATURES} of {width:,}: see centers.csv."
    whole = [tag("p", note), table(["Cluster", *map(str, shown)], rows)]
    summary = f"Show {counted(len(rows), 'value')} for each cluster"
    return folded(summary, whole, when=len(rows) > 40)


def _cells(
    release: "ClusterRelease", column: Column, feature: int, shown: list[int]
) -> list[Content]:
    """Write one feature of each cluster that is shown, shaded by its value."""
    cells: dict[int, Content] = {}
    feature_values = release.shown[:, feature]
    if known := [cluster for cluster in shown if not np.isnan(feature_values[cluster])]:
        values, among = feature_values[known], feature_values[~np.isnan(feature_values)]
        if isinstance(column, CategoricalColumn):
            texts, depths = [f"{share:.0%}" for share in values], values
        else:
            texts = number_texts(values, among, release.space.lattice.steps[feature])
            texts = list(map(column.display, values)) if column.is_date else texts
            depths = (values - values.min()) / (np.ptp(values) or 1)
        for cluster, text, depth in zip(known, texts, depths, strict=True):
            cells[cluster] = tag("div", text, style=f"background:rgb(127 176 216/{depth:.0%})")
    return [cells.get(cluster, tag("div", MOSTLY_MISSING, class_="faint")) for cluster in shown]


def _measured(receipt: Receipt) -> Content:
    times, costs = Counter[str](), dict[str, float]()
    for query in receipt["queries"]:
        what = _MEASURED.get(query["kind"], query["kind"].replace("_", " ").capitalize())
        times[what] += 1
        costs[what] = costs.get(what, 0) + float(Fraction(query["cost"]))
    whole = sum(costs.values()) or 1
    rows = ([what, f"{count:,}", percent(costs[what] / whole)] for what, count in times.items())
    public = " The server's public rows were used as well, and are not protected."
    about = "These totals, each with noise added, are all that was learnt from the private rows."
    return [
        tag("p", about, public if receipt["parameters"].get("public_rows") else ""),
        table(["Total", "Times", "Share of what was spent"], rows),
    ]
