"""The picture of a clustering. It is given released values only, so it can show no row."""

import warnings
from collections.abc import Iterable
from io import BytesIO
from math import floor, log10

import numpy as np

from epsilean.core.arrays import FloatArray, IntArray
from epsilean.plotting import Axes, Figure, MaxNLocator, style
from epsilean.release.features import MIN_STEPS, FeatureSpace

_MAX_FEATURES = 24
_MAX_LABELED_CLUSTERS = 30
_MAX_NAME_LENGTH = 36
_MAX_PLAIN_LENGTH = 9


def plot_clusters(
    space: FeatureSpace, centers: FloatArray, sizes: IntArray, error_bar: int | None, private: bool
) -> bytes:
    """Return a PNG with a row for each cluster: its centre, then its size."""
    image = BytesIO()
    with style.context("default"), warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes. The CSV has it in full.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw_clusters(space, centers, sizes, error_bar, private)
        figure.savefig(image, format="png", dpi=120, metadata={"Software": None})
    return image.getvalue()


def draw_clusters(
    space: FeatureSpace, centers: FloatArray, sizes: IntArray, error_bar: int | None, private: bool
) -> Figure:
    features = min(centers.shape[1], _MAX_FEATURES)
    longest = min(max(map(len, space.schema.feature_names)), _MAX_NAME_LENGTH)
    width = 2.5 + 0.6 * features
    height = 2 + 0.07 * longest + 0.3 * min(len(centers), _MAX_LABELED_CLUSTERS)
    figure = Figure(figsize=(width + 3.5, height), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(width, 3.5))
    _draw_centers(left, space, centers)
    right.barh(np.arange(len(sizes)), sizes, xerr=error_bar, color="#7fa6cf", ecolor="#333333")
    right.set_title("Noisy sizes" + ("" if error_bar is None else ", with 95% error bars"))
    right.set_xlim(left=0)
    right.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    right.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("Red is above the average of the centres, and blue is below it.", fontsize=9)
    if not private:
        figure.suptitle("Seeded: NOT private", color="#b00020")
    return figure


def _draw_centers(axes: Axes, space: FeatureSpace, centers: FloatArray) -> None:
    """Colour each value by its offset from the other centres, in the clustering's geometry."""
    offsets = (centers - centers.mean(axis=0)) * space.lattice.steps
    shown = np.sort(np.argsort(-offsets.std(axis=0), kind="stable")[:_MAX_FEATURES])
    # Wider than the offsets, so that black text can be read on every colour.
    extent = 1.8 * max(np.abs(offsets).max(), 1)
    axes.imshow(offsets[:, shown], cmap="RdBu_r", vmin=-extent, vmax=extent, aspect="auto")
    names = [_label(space.schema.feature_names[feature]) for feature in shown]
    axes.set_xticks(range(len(shown)), names, rotation=40, ha="right", parse_math=False)
    axes.set_ylabel("Cluster")
    partial = f": the {len(shown)} features that differ most"
    axes.set_title("Centres" + (partial if len(shown) < centers.shape[1] else ""))
    if len(centers) <= _MAX_LABELED_CLUSTERS:
        axes.set_yticks(range(len(centers)))
        for row, texts in enumerate(center_texts(space, centers, shown)):
            for column, text in enumerate(texts):
                axes.text(column, row, text, ha="center", va="center", fontsize=8)


def center_texts(
    space: FeatureSpace, centers: FloatArray, features: Iterable[int]
) -> list[tuple[str, ...]]:
    """Write some features of each centre, with the digits that it takes to tell centres apart."""
    columns = [_column_texts(centers[:, j], space.lattice.steps[j]) for j in features]
    return list(zip(*columns, strict=True))


def _column_texts(values: FloatArray, steps_per_unit: float) -> list[str]:
    largest = float(np.abs(values).max())
    # The last digit is about a hundredth of the range, and no finer than the lattice resolves.
    extent = max(np.ptp(values), min(MIN_STEPS / steps_per_unit, largest)) or 1
    last = floor(log10(2 * extent)) - 2
    plain = [f"{value:z,.{max(-last, 0)}f}" for value in values]
    if max(map(len, plain)) <= _MAX_PLAIN_LENGTH:
        return plain
    digits = int(np.clip(floor(log10(largest or extent)) - last + 1, 1, 16))
    return [f"{value:.{digits}g}" for value in values]


def _label(name: str) -> str:
    """Shorten a name in the middle, since a category comes at the end."""
    name = "".join(character if character.isprintable() else " " for character in name)
    half = _MAX_NAME_LENGTH // 2
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[: half - 1]}…{name[-half:]}"
