"""The closed set of exact integer statistics that a curator can be asked for.

Each is an immutable value made of public parameters, and its docstring is its definition.
`Proofs/Model/` holds the same definitions in Lean. `norm(v)` is the Euclidean norm rounded up,
and `trunc` rounds towards zero.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import isqrt, prod
from typing import ClassVar, Literal

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.links import implements

# Rows and centres lie in a ball of this radius, so that their products fit 32 bits.
LATTICE_RADIUS = 1 << 14
ROW_PRECISION = 16
CLIENT_PRECISION = 24
# With these limits no total leaves 64 bits.
MAX_CLIENT_BOUND = 1 << 38
MAX_CLIENTS = 1 << 24
MAX_ROWS = 1 << 34
MAX_CELLS = 1 << 31
MAX_ESTIMATE = 1 << 40
MAX_WEIGHT = 1 << 20


def ceil_sqrt(value: int) -> int:
    return isqrt(value - 1) + 1 if value else 0


def _require(condition: object, requirement: str) -> None:
    if not condition:
        raise ValueError(f"Malformed statistic: {requirement}.")


def _require_integer(value: object, name: str, low: int, high: int) -> None:
    _require(type(value) is int and low <= value <= high, f"{name} is an int in [{low}, {high}]")


def _freeze(owner: object, name: str, *, ndim: int, low: int, high: int) -> IntArray:
    """Replace an array field with a checked, read-only int64 copy."""
    given = np.asarray(getattr(owner, name))
    _require(given.dtype.kind in "biu", f"{name} holds integers")
    _require(given.ndim == ndim and given.size, f"{name} has {ndim} dimensions, none empty")
    _require(low <= int(given.min()) and int(given.max()) <= high, f"{name} is in [{low}, {high}]")
    frozen = np.array(given, dtype=np.int64, order="C")
    frozen.flags.writeable = False
    object.__setattr__(owner, name, frozen)
    return frozen


def _freeze_points(owner: object, name: str) -> IntArray:
    points = _freeze(owner, name, ndim=2, low=-LATTICE_RADIUS, high=LATTICE_RADIUS)
    _require((points**2).sum(axis=1).max() <= LATTICE_RADIUS**2, f"{name} is in the lattice's ball")
    return points


@dataclass(frozen=True, eq=False)
class Nearest:
    """Each row goes to its nearest centre. The lowest index wins a tie."""

    centers: IntArray

    def __post_init__(self) -> None:
        _freeze_points(self, "centers")

    @property
    def n_clusters(self) -> int:
        return len(self.centers)


@dataclass(frozen=True, eq=False)
class ByPosition:
    """Row number i, counted from 0 over all the data, goes to `splitmix64(key + i) % n_clusters`.

    Removing a row would move every later one, so this rule is for replace-one rows only.
    """

    n_clusters: int
    key: int

    def __post_init__(self) -> None:
        _require_integer(self.n_clusters, "n_clusters", 1, 1 << 31)
        _require_integer(self.key, "key", 0, (1 << 63) - 1)

    def labels(self, start: int, stop: int) -> IntArray:
        """Return the clusters of rows `start` to `stop`. They do not depend on the data."""
        mixed = np.arange(start, stop, dtype=np.uint64) + np.uint64(self.key)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            mixed ^= mixed >> np.uint64(shift)
            mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
        mixed %= np.uint64(self.n_clusters)
        return mixed.view(np.int64)


@dataclass(frozen=True, eq=False)
class WithinMargin:
    """A row x goes to the centre nearest to `floor(projection @ x / LATTICE_RADIUS)`.

    It is skipped unless its squared distance is at most `margin_squared` times the least squared
    distance to any other centre. The lowest index wins a tie.
    """

    projection: IntArray
    centers: IntArray
    margin_squared: Fraction

    def __post_init__(self) -> None:
        projection = _freeze_points(self, "projection")
        centers = _freeze_points(self, "centers")
        _require(centers.shape[1] == len(projection), "centers lie in the projected space")
        _require(isinstance(self.margin_squared, Fraction), "margin_squared is a Fraction")
        _require(self.margin_squared >= 0, "margin_squared is not negative")

    @property
    def n_clusters(self) -> int:
        return len(self.centers)


Rule = Nearest | ByPosition | WithinMargin


@dataclass(frozen=True, eq=False)
class Clipping:
    """Clips a residual to its cluster's radius, and rescales that radius to `bound`.

    For a row x of cluster j, with r = x - origins[j], the result has norm at most `bound`:

        multiplier = floor(bound * 2**ROW_PRECISION / max(radii[j], norm(r)))
        clipped = trunc(r * multiplier / 2**ROW_PRECISION)
    """

    origins: IntArray
    radii: IntArray
    bound: int = LATTICE_RADIUS

    def __post_init__(self) -> None:
        origins = _freeze_points(self, "origins")
        radii = _freeze(self, "radii", ndim=1, low=1, high=4 * LATTICE_RADIUS)
        _require(len(radii) == len(origins), "each origin has a radius")
        _require_integer(self.bound, "bound", 1, LATTICE_RADIUS)

    @property
    def width(self) -> int:
        return int(self.origins.shape[1])


@dataclass(frozen=True, eq=False)
class _OfResiduals:
    rule: Rule
    clipping: Clipping

    def __post_init__(self) -> None:
        _require(self.rule.n_clusters == len(self.clipping.radii), "each cluster has a radius")

    @property
    def bound(self) -> int:
        return self.clipping.bound

    @property
    def shape(self) -> tuple[int, ...]:
        return self.clipping.origins.shape


@dataclass(frozen=True, eq=False)
class _OfLabels:
    rule: Rule
    bound: ClassVar[int] = 1

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.rule.n_clusters,)


@implements("clusterSums_sensitivity")
@dataclass(frozen=True, eq=False)
class ClusterSums(_OfResiduals):
    """For each cluster, the sum of its rows' clipped residuals."""

    kind: ClassVar[str] = "cluster_sums"


@implements("clusterCounts_sensitivity")
@dataclass(frozen=True, eq=False)
class ClusterCounts(_OfLabels):
    """For each cluster, the number of its rows."""

    kind: ClassVar[str] = "cluster_counts"


@implements("clusterSpreads_sensitivity")
@dataclass(frozen=True, eq=False)
class ClusterSpreads(_OfResiduals):
    """For each cluster, the sum of `floor(min(norm(r), 2 * radius) * bound / radius) - bound`."""

    kind: ClassVar[str] = "cluster_spreads"

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.rule.n_clusters,)


@implements("secondMoment_sensitivity")
@dataclass(frozen=True, eq=False)
class SecondMoment:
    """The sum of v vᵀ, the whole matrix, over the rows' clipped residuals v from one origin."""

    clipping: Clipping
    kind: ClassVar[str] = "second_moment"

    def __post_init__(self) -> None:
        _require(len(self.clipping.radii) == 1, "a second moment has one origin")

    @property
    def bound(self) -> int:
        return self.clipping.bound

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.clipping.width, self.clipping.width)


@implements("marginalCounts_sensitivity")
@dataclass(frozen=True, eq=False)
class MarginalCounts:
    """The contingency tables of some sets of columns, each in row-major order, joined end to end.

    Rows hold category codes, and column c has `domain[c]` of them. A row adds 1 to one cell of
    each table, so the bound is the number of tables.
    """

    domain: tuple[int, ...]
    marginals: tuple[tuple[int, ...], ...]
    kind: ClassVar[str] = "marginal_counts"

    def __post_init__(self) -> None:
        object.__setattr__(self, "domain", tuple(map(int, self.domain)))
        object.__setattr__(self, "marginals", tuple(tuple(map(int, m)) for m in self.marginals))
        _require(self.domain and min(self.domain) > 0, "every column has a category")
        _require(self.marginals and all(self.marginals), "every table has a column")
        columns = range(len(self.domain))
        _require(all(c in columns for m in self.marginals for c in m), "every column exists")

    @property
    def bound(self) -> int:
        return len(self.marginals)

    @property
    def shape(self) -> tuple[int, ...]:
        return (sum(prod(self.domain[c] for c in marginal) for marginal in self.marginals),)


@dataclass(frozen=True, eq=False)
class Recoding:
    """A column, in which a code is read as `groups[the number of cuts that are ≤ the code]`.

    The cuts increase. Without any they are 1, 2, 3, …, so that code c is read as `groups[c]`.
    """

    column: int
    groups: IntArray
    cuts: IntArray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "column", int(self.column))
        _require(self.column >= 0, "column is not negative")
        runs = len(_freeze(self, "groups", ndim=1, low=0, high=MAX_CELLS - 1))
        if self.cuts is None:
            object.__setattr__(self, "cuts", np.arange(1, runs))
        _require(np.asarray(self.cuts).shape == (runs - 1,), "there is one cut fewer than groups")
        if runs == 1:
            object.__setattr__(self, "cuts", np.zeros(0, np.int64))
        else:
            cuts = _freeze(self, "cuts", ndim=1, low=-MAX_ESTIMATE, high=MAX_ESTIMATE)
            _require((np.diff(cuts) > 0).all(), "the cuts increase")

    @property
    def size(self) -> int:
        return int(self.groups.max()) + 1


@implements("recodedCounts_sensitivity")
@dataclass(frozen=True, eq=False)
class RecodedCounts:
    """`MarginalCounts` of recoded columns. A marginal lists positions in `recodings`."""

    recodings: tuple[Recoding, ...]
    marginals: tuple[tuple[int, ...], ...]
    kind: ClassVar[str] = "recoded_counts"

    def __post_init__(self) -> None:
        object.__setattr__(self, "recodings", tuple(self.recodings))
        _require(all(isinstance(r, Recoding) for r in self.recodings), "each column is a Recoding")
        recoded = MarginalCounts(tuple(r.size for r in self.recodings), self.marginals)
        object.__setattr__(self, "marginals", recoded.marginals)
        _require(self.offsets[-1] <= MAX_CELLS, f"the tables have at most {MAX_CELLS} cells")

    @cached_property
    def offsets(self) -> IntArray:
        """Where each table starts, and where the last one ends."""
        sizes = [recoding.size for recoding in self.recodings]
        cells = [min(prod(sizes[r] for r in table), MAX_CELLS + 1) for table in self.marginals]
        offsets = np.cumsum([0, *cells], dtype=np.int64)
        offsets.flags.writeable = False
        return offsets

    @property
    def bound(self) -> int:
        return len(self.marginals)

    @property
    def shape(self) -> tuple[int, ...]:
        return (int(self.offsets[-1]),)


@implements("localMeans_sensitivity")
@dataclass(frozen=True, eq=False)
class LocalMeans(_OfResiduals):
    """For each cluster, the sum over clients of `floor(cluster sum / max(1, cluster count))`."""

    kind: ClassVar[str] = "local_means"

    @property
    def bound(self) -> int:
        # Rounding can move each coordinate of a mean by one more step.
        return self.clipping.bound + ceil_sqrt(self.clipping.width)


@implements("occupiedClusters_sensitivity")
@dataclass(frozen=True, eq=False)
class OccupiedClusters(_OfLabels):
    """For each cluster, the number of clients that have a row in it."""

    kind: ClassVar[str] = "occupied_clusters"


@dataclass(frozen=True, eq=False)
class ClientSizes:
    """A histogram of clients. One with n rows is in the bin numbered by how many edges are ≤ n.

    It has no row-level sensitivity: ask for it through `PerClient`.
    """

    edges: IntArray
    kind: ClassVar[str] = "client_sizes"
    bound: ClassVar[int] = 1

    def __post_init__(self) -> None:
        _freeze(self, "edges", ndim=1, low=0, high=MAX_ROWS)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.edges) + 1,)


@dataclass(frozen=True, eq=False)
class ClusterSummaries(_OfResiduals):
    """For each cluster: its sum, then `weight * count`, then `floor(weight * spread / bound)`.

    Clipped as one vector, a client keeps its means and only loses weight. It has no row-level
    sensitivity: ask for it through `PerClient`.
    """

    weight: int
    kind: ClassVar[str] = "cluster_summaries"

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_integer(self.weight, "weight", 1, LATTICE_RADIUS)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.rule.n_clusters, self.clipping.width + 2)


# Sums over rows, which can be taken block by block, and sums over whole clients.
RowStatistic = (
    ClusterSums | ClusterCounts | ClusterSpreads | SecondMoment | MarginalCounts | RecodedCounts
)
LocalStatistic = LocalMeans | OccupiedClusters | ClientSizes | ClusterSummaries


@implements("perClient_sensitivity")
@dataclass(frozen=True, eq=False)
class PerClient:
    """The sum over clients of a statistic that is multiplied by `scale` and clipped to `bound`.

    For a client's own statistic s, as one vector of size n in the L1 norm or in `norm(s)`:

        one = 2**CLIENT_PRECISION
        multiplier = min(scale * one, floor(bound * one / max(n, 1)))
        contribution = trunc(s * multiplier / one)

    A large `scale` keeps the fractions that clipping makes of small counts.
    """

    statistic: RowStatistic | LocalStatistic
    bound: int
    scale: int = 1
    norm: Literal["l1", "l2"] = "l2"

    def __post_init__(self) -> None:
        _require(isinstance(self.statistic, RowStatistic | LocalStatistic), "its kind is known")
        _require_integer(self.bound, "bound", 1, MAX_CLIENT_BOUND)
        _require_integer(self.scale, "scale", 1, MAX_CLIENT_BOUND)
        _require(self.norm in ("l1", "l2"), "norm is l1 or l2")

    @property
    def kind(self) -> str:
        return self.statistic.kind

    @property
    def shape(self) -> tuple[int, ...]:
        return self.statistic.shape


Statistic = RowStatistic | LocalStatistic | PerClient


@implements("netScore_sensitivity")
@dataclass(frozen=True, eq=False)
class NetScore:
    """The score of every table of `size` rows over `domain`, against data of n rows.

    It is the largest `|size * count(data) - n * count(table)|` over a class of counting queries
    on the cells, in row-major order: every prefix of cells ("thresholds"), every single cell
    ("points"), or the rows of a 0/1 matrix.
    """

    domain: tuple[int, ...]
    queries: Literal["thresholds", "points"] | IntArray
    size: int
    kind: ClassVar[str] = "net_selection"

    def __post_init__(self) -> None:
        object.__setattr__(self, "domain", self.histogram.domain)
        _require_integer(self.size, "size", 1, MAX_ROWS)
        if isinstance(self.queries, str):
            _require(self.queries in ("thresholds", "points"), "the query class is known")
        else:
            matrix = _freeze(self, "queries", ndim=2, low=0, high=1)
            _require(matrix.shape[1] == prod(self.domain), "each query covers every cell")

    @property
    def bound(self) -> int:
        return self.size

    @property
    def histogram(self) -> MarginalCounts:
        return MarginalCounts(self.domain, (tuple(range(len(self.domain))),))


@dataclass(frozen=True, eq=False)
class MarginalErrors:
    """For each marginal, `weight * (sum(abs(counts - estimates)) - penalty)`.

    `estimates` is laid out as the counts are. A curator scores one such object only once.
    """

    candidates: RecodedCounts
    estimates: IntArray
    penalties: IntArray
    weights: IntArray

    def __post_init__(self) -> None:
        _require(isinstance(self.candidates, RecodedCounts), "candidates is a RecodedCounts")
        estimates = _freeze(self, "estimates", ndim=1, low=0, high=MAX_ESTIMATE)
        penalties = _freeze(self, "penalties", ndim=1, low=-MAX_ESTIMATE, high=MAX_ESTIMATE)
        weights = _freeze(self, "weights", ndim=1, low=1, high=MAX_WEIGHT)
        _require(estimates.shape == self.candidates.shape, "each count has an estimate")
        each = len(penalties) == len(weights) == len(self.candidates.marginals)
        _require(each, "each marginal has a penalty and a weight")
        totals = np.add.reduceat(estimates, self.candidates.offsets[:-1], dtype=np.float64)
        _require(totals.max() <= MAX_ESTIMATE, f"a table's estimates total at most {MAX_ESTIMATE}")


@implements("marginalScore_sensitivity")
@dataclass(frozen=True, eq=False)
class MarginalScore:
    """Minus the error of each marginal whose number is in `among`: the worst scores lowest."""

    errors: MarginalErrors
    among: IntArray
    kind: ClassVar[str] = "marginal_selection"

    def __post_init__(self) -> None:
        _require(isinstance(self.errors, MarginalErrors), "errors is a MarginalErrors")
        _freeze(self, "among", ndim=1, low=0, high=len(self.errors.weights) - 1)

    @property
    def bound(self) -> int:
        return int(self.errors.weights[self.among].max())


Score = NetScore | MarginalScore
