"""The picture of a clustering. It is given released values only, so it can show no row."""

import warnings
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from epsilean.core.gate import FloatArray
from epsilean.core.statistics import IntArray
from epsilean.release.features import FeatureSpace

_MAX_FEATURES = 24
_MAX_LABELED_CLUSTERS = 30
_MAX_NAME_LENGTH = 28


def plot_clusters(
    space: FeatureSpace, centers: FloatArray, sizes: IntArray, error_bar: int | None
) -> bytes:
    """Return a PNG with a row for each cluster: its centre, then its size."""
    features = min(centers.shape[1], _MAX_FEATURES)
    width, height = 2.5 + 0.55 * features, 2.6 + 0.3 * min(len(centers), _MAX_LABELED_CLUSTERS)
    figure = Figure(figsize=(width + 3.5, height), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(width, 3.5))
    _draw_centers(left, space, centers)
    right.barh(np.arange(len(sizes)), sizes, xerr=error_bar, color="#7fa6cf", ecolor="#333333")
    right.set_title("Noisy sizes" + ("" if error_bar is None else ", with 95% error bars"))
    right.set_xlim(left=0)
    right.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    right.spines[["top", "right"]].set_visible(False)
    image = BytesIO()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes. The CSV has it in full.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image, format="png", dpi=120, metadata={"Software": None})
    return image.getvalue()


def _draw_centers(axes: Axes, space: FeatureSpace, centers: FloatArray) -> None:
    """Colour each value by its offset from the other centres, in the clustering's geometry."""
    offsets = (centers - centers.mean(axis=0)) * space.lattice.steps
    shown = np.sort(np.argsort(-offsets.std(axis=0), kind="stable")[:_MAX_FEATURES])
    # Wider than the offsets, so that black text can be read on every colour.
    extent = 1.5 * max(np.abs(offsets).max(), 1)
    axes.imshow(offsets[:, shown], cmap="RdBu_r", vmin=-extent, vmax=extent, aspect="auto")
    names = [_label(space.schema.feature_names[feature]) for feature in shown]
    axes.set_xticks(range(len(shown)), names, rotation=40, ha="right", parse_math=False)
    axes.set_ylabel("Cluster")
    partial = f": the {len(shown)} features that differ most"
    axes.set_title("Centres" + (partial if len(shown) < centers.shape[1] else ""))
    if len(centers) <= _MAX_LABELED_CLUSTERS:
        axes.set_yticks(range(len(centers)))
        for (row, column), value in np.ndenumerate(centers[:, shown]):
            axes.text(column, row, brief(float(value)), ha="center", va="center", fontsize=8)


def brief(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def _label(name: str) -> str:
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= _MAX_NAME_LENGTH else name[: _MAX_NAME_LENGTH - 1] + "…"
