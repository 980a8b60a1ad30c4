"""The picture of a clustering. It is given released values only, so it can show no row.

Pillow draws it, because loading Matplotlib would take longer than clustering most tables.
"""

from functools import cache
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from epsilean.clustering.clusters import ClusterRelease
from epsilean.clustering.traits import Trait, largest_clusters, traits_of

_MAX_CLUSTERS = 30
_TRAITS = 4
# In pixels.
_MARGIN, _TOP, _ROW, _FOOT = 24, 92, 92, 56
_SIZE_WIDTH, _TRAIT_WIDTH, _GAP = 190, 270, 30

_INK, _FAINT, _TRACK, _STRIPE = "#1a1a1a", "#5f6368", "#d9dce1", "#f5f6f8"
_SIZE, _ABOVE, _BELOW, _ALARM = "#7fa6cf", "#c2452d", "#2166ac", "#b00020"
# Bounds the time that fitting a user's text takes.
_MAX_LETTERS = 80


def plot_clusters(release: ClusterRelease) -> bytes:
    """Return a PNG with a row for each cluster: its size, then what sets it apart."""
    sizes, error_bar = release.sizes, release.error_bar
    traits = traits_of(release.space, release.shown, sizes, _TRAITS)
    shown = largest_clusters(sizes, _MAX_CLUSTERS)
    across = max(2, *(len(traits[cluster]) for cluster in shown))
    width = 2 * _MARGIN + _SIZE_WIDTH + across * (_GAP + _TRAIT_WIDTH)
    image = Image.new("RGB", (width, _TOP + _ROW * len(shown) + _FOOT), "white")
    pen = ImageDraw.Draw(image)

    title = "What sets each cluster apart"
    if len(shown) < len(sizes):
        title += f": the {len(shown)} largest of {len(sizes):,}"
    _write(pen, (_MARGIN, 38), title, size=22, bold=True)
    if not release.receipt["private"]:
        _write(pen, (width - _MARGIN, 76), "Seeded: NOT private", _ALARM, bold=True, anchor="rs")
    _write(pen, (_MARGIN, 76), "Noisy size" + ("" if error_bar is None else ", 95% error"), _FAINT)
    _write(pen, (_MARGIN + _SIZE_WIDTH + _GAP, 76), "Greatest difference first", _FAINT)
    for row, cluster in enumerate(shown):
        top = _TOP + _ROW * row
        if row % 2 == 0:
            pen.rectangle((0, top, width, top + _ROW), _STRIPE)
        _draw_size(pen, top, release, cluster)
        for place, trait in enumerate(traits[cluster]):
            left = _MARGIN + _SIZE_WIDTH + _GAP + place * (_GAP + _TRAIT_WIDTH)
            _draw_trait(pen, left, top, trait)
    legend = (
        "Each bar runs from the average of all clusters (the tick) to this cluster's centre.",
        "A track spans 0 to 100% of a cluster's rows, or the least centre to the greatest.",
    )
    for line, text in enumerate(legend):
        _write(pen, (_MARGIN, image.height - _FOOT + 24 + 18 * line), text, _FAINT, size=13)
    file = BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def _draw_size(pen: ImageDraw.ImageDraw, top: int, release: ClusterRelease, cluster: int) -> None:
    size, error = int(release.sizes[cluster]), release.error_bar or 0
    scale = _SIZE_WIDTH / max(int(release.sizes.max()) + error, 1)
    _write(pen, (_MARGIN, top + 26), f"Cluster {cluster}", bold=True)
    _write(pen, (_MARGIN, top + 50), _fitted(release.size_text(cluster), _SIZE_WIDTH))
    pen.rectangle((_MARGIN, top + 62, _MARGIN + size * scale, top + 78), _SIZE)
    if error:
        ends = (_MARGIN + max(size - error, 0) * scale, _MARGIN + (size + error) * scale)
        pen.line([(end, top + 70) for end in ends], _INK, 2)


def _draw_trait(pen: ImageDraw.ImageDraw, left: int, top: int, trait: Trait) -> None:
    column = trait.column
    about = [column.description] if column.description else []
    heading = " · ".join(about if trait.category is None else [column.name, *about])
    _write(pen, (left, top + 22), _fitted(heading, _TRAIT_WIDTH, 13), _FAINT, size=13)
    _write(pen, (left, top + 42), _fitted(trait.category or column.name, _TRAIT_WIDTH))
    if trait.position is None:
        return _write(pen, (left, top + 62), trait.value, _FAINT, bold=True)
    color = _ABOVE if trait.position >= trait.overall_position else _BELOW
    _write(pen, (left, top + 62), trait.value, color, bold=True)
    overall = f"overall {trait.overall}"
    _write(pen, (left + _TRAIT_WIDTH, top + 62), overall, _FAINT, size=13, anchor="rs")
    here, usual = (left + _TRAIT_WIDTH * at for at in (trait.position, trait.overall_position))
    pen.rectangle((left, top + 75, left + _TRAIT_WIDTH, top + 77), _TRACK)
    pen.rectangle((min(here, usual), top + 72, max(here, usual), top + 80), color)
    pen.rectangle((usual - 1, top + 69, usual + 1, top + 83), _INK)


def _write(
    pen: ImageDraw.ImageDraw,
    at: tuple[int, int],
    text: str,
    color: str = _INK,
    size: int = 15,
    *,
    bold: bool = False,
    anchor: str = "ls",
) -> None:
    pen.text(at, text, color, _font(size, bold), anchor)


def _fitted(text: str, width: int, size: int = 15) -> str:
    """Put text on one line, and cut it short if it is wider than `width`."""
    text = "".join(letter if letter.isprintable() else " " for letter in text[:_MAX_LETTERS])
    while (length := _font(size, False).getlength(text)) > width:
        text = text[: min(int(len(text) * width / length), len(text) - 2)].rstrip() + "…"
    return text


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """Matplotlib's own font, which has many scripts. Others become boxes, and are in the CSV."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib is not None
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    path = Path(str(matplotlib.origin)).with_name("mpl-data") / "fonts" / "ttf" / name
    return ImageFont.truetype(str(path), size)  # Pillow 10.1 refuses a Path
