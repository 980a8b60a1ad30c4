"""Lays out the graph of which claim rests on which, with the foundations on the left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

_LETTER, _PADDING, _GAP, _ROW = 6.7, 10, 46, 24
_SWEEPS = 4

Edges = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Box:
    """`x` is the left side, and `y` the middle."""

    x: float
    y: float
    width: float


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    boxes: dict[str, Box]
    edges: list[tuple[str, str]]
    """From a claim to one that it rests on."""


def layouts(rests_on: Edges) -> list[Layout]:
    """Draw each claim that nothing rests on, with what is beneath it, and merge like drawings.

    `rests_on` is transitive. An edge is drawn only where no longer path implies it.
    """
    direct = {
        name: [near for near in beneath if not any(near in rests_on[other] for other in beneath)]
        for name, beneath in rests_on.items()
    }
    supports = {other for beneath in rests_on.values() for other in beneath}
    tops = [name for name, beneath in rests_on.items() if beneath and name not in supports]
    groups: list[set[str]] = []
    for top in sorted(tops, key=lambda name: -len(rests_on[name])):
        beneath = set(rests_on[top])
        # A small claim in a large drawing would be lost among its edges.
        alike = (g for g in groups if 2 * len(g & beneath) > max(len(beneath), len(g) / 2))
        if (group := next(alike, None)) is None:
            groups.append(group := set())
        group |= {top, *beneath}
    return [_layout({name: direct[name] for name in rests_on if name in g}) for g in groups]


def _layout(direct: Edges) -> Layout:
    def depth(name: str) -> int:
        return 1 + max(map(depth, direct[name]), default=-1)

    above = {name: [other for other in direct if name in direct[other]] for name in direct}
    level = {name: depth(name) for name in direct}
    # Each claim stands just left of the first that needs it, which keeps the edges short.
    for name in sorted(direct, key=lambda name: -level[name]):
        level[name] = min((level[other] - 1 for other in above[name]), default=level[name])
    columns = [[n for n in direct if level[n] == i] for i in range(max(level.values()) + 1)]
    rows = max(map(len, columns))

    def spread(column: list[str]) -> dict[str, float]:
        return {name: (i + 0.5) * rows * _ROW / len(column) for i, name in enumerate(column)}

    heights = {name: y for column in columns for name, y in spread(column).items()}
    for column in columns * _SWEEPS:
        column.sort(key=lambda name: fmean(heights[n] for n in [*direct[name], *above[name]]))
        heights |= spread(column)
    boxes, x = {}, 1.0
    for column in columns:
        width = _LETTER * max(map(len, column)) + _PADDING
        boxes |= {name: Box(x, round(heights[name], 1), width) for name in column}
        x = round(x + width + _GAP, 1)
    edges = [(name, other) for name in direct for other in direct[name]]
    return Layout(x - _GAP + 1, rows * _ROW, boxes, edges)
