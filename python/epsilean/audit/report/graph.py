"""Lays out the graph of which claim rests on which, with the foundations on the left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

_LETTER, _PADDING, _GAP, _LINE, _SPACE = 6.7, 10, 46, 17, 14
_SWEEPS = 4
_SHARED = 0.7

Edges = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Box:
    """A stack of claims. `x` is its left side, and `y` its middle."""

    names: list[str]
    x: int
    y: int
    width: int

    @property
    def tops(self) -> dict[str, float]:
        first = self.y - _LINE * len(self.names) / 2
        return {name: first + _LINE * line for line, name in enumerate(self.names)}


@dataclass(frozen=True)
class Layout:
    width: int
    height: int
    boxes: list[Box]
    edges: list[tuple[Box, Box]]
    """From a box to one that it rests on."""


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
        # Drawings merge only if they share most of their claims, or the edges would tangle.
        alike = (g for g in groups if len(g & beneath) >= _SHARED * max(len(beneath), len(g) - 2))
        if (group := next(alike, None)) is None:
            groups.append(group := set())
        group |= {top, *beneath}
    return [_layout({name: direct[name] for name in rests_on if name in g}) for g in groups]


def _layout(claims: Edges) -> Layout:
    # Claims with the same neighbours share a box, which removes most of the edges.
    twins: dict[tuple[frozenset[str], ...], list[str]] = {}
    for name, beneath in claims.items():
        users = frozenset(other for other in claims if name in claims[other])
        twins.setdefault((frozenset(beneath), users), []).append(name)
    members = {names[0]: names for names in twins.values()}
    direct = {name: [other for other in claims[name] if other in members] for name in members}
    above = {name: [other for other in direct if name in direct[other]] for name in direct}

    def depth(name: str) -> int:
        return 1 + max(map(depth, direct[name]), default=-1)

    level = {name: depth(name) for name in direct}
    # Each box stands just left of the first that needs it, which keeps the edges short.
    for name in sorted(direct, key=lambda name: -level[name]):
        level[name] = min((level[other] - 1 for other in above[name]), default=level[name])
    columns = [[n for n in direct if level[n] == i] for i in range(max(level.values()) + 1)]
    sizes = {name: _LINE * len(names) + _SPACE for name, names in members.items()}
    height = max(sum(sizes[name] for name in column) for column in columns)

    def spread(column: list[str]) -> dict[str, float]:
        slack = (height - sum(sizes[name] for name in column)) / len(column)
        ends = accumulate(sizes[name] + slack for name in column)
        return {n: end - (sizes[n] + slack) / 2 for n, end in zip(column, ends, strict=True)}

    middles = {name: y for column in columns for name, y in spread(column).items()}
    for column in columns * _SWEEPS:
        column.sort(key=lambda name: fmean(middles[n] for n in [*direct[name], *above[name]]))
        middles |= spread(column)
    boxes: dict[str, Box] = {}
    x = 1
    for column in columns:
        width = round(_LETTER * max(len(n) for name in column for n in members[name])) + _PADDING
        boxes |= {name: Box(members[name], x, round(middles[name]), width) for name in column}
        x += width + _GAP
    edges = [(boxes[name], boxes[other]) for name in direct for other in direct[name]]
    return Layout(x - _GAP + 1, height, list(boxes.values()), edges)
