"""The scores by which the exponential mechanism selects."""

from dataclasses import dataclass
from math import prod
from typing import ClassVar, Literal

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.core.statistics.checks import (
    MAX_ESTIMATE,
    MAX_ROWS,
    MAX_WEIGHT,
    freeze,
    require,
    require_integer,
)
from epsilean.core.statistics.tables import MarginalCounts, RecodedCounts
from epsilean.links import implements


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
        require_integer(self.size, "size", 1, MAX_ROWS)
        if isinstance(self.queries, str):
            require(self.queries in ("thresholds", "points"), "the query class is known")
        else:
            matrix = freeze(self, "queries", ndim=2, low=0, high=1)
            require(matrix.shape[1] == prod(self.domain), "each query covers every cell")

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
        require(isinstance(self.candidates, RecodedCounts), "candidates is a RecodedCounts")
        estimates = freeze(self, "estimates", ndim=1, low=0, high=MAX_ESTIMATE)
        penalties = freeze(self, "penalties", ndim=1, low=-MAX_ESTIMATE, high=MAX_ESTIMATE)
        weights = freeze(self, "weights", ndim=1, low=1, high=MAX_WEIGHT)
        require(estimates.shape == self.candidates.shape, "each count has an estimate")
        each = len(penalties) == len(weights) == len(self.candidates.marginals)
        require(each, "each marginal has a penalty and a weight")
        totals = np.add.reduceat(estimates, self.candidates.offsets[:-1], dtype=np.float64)
        require(totals.max() <= MAX_ESTIMATE, f"a table's estimates total at most {MAX_ESTIMATE}")


@implements("marginalScore_sensitivity")
@dataclass(frozen=True, eq=False)
class MarginalScore:
    """Minus the error of each marginal whose number is in `among`: the worst scores lowest."""

    errors: MarginalErrors
    among: IntArray
    kind: ClassVar[str] = "marginal_selection"

    def __post_init__(self) -> None:
        require(isinstance(self.errors, MarginalErrors), "errors is a MarginalErrors")
        freeze(self, "among", ndim=1, low=0, high=len(self.errors.weights) - 1)

    @property
    def bound(self) -> int:
        return int(self.errors.weights[self.among].max())


@implements("keptScore_sensitivity")
@dataclass(frozen=True, eq=False)
class Kept:
    """`score`, computed on the first `rows` rows of each client. It is for add-remove only."""

    score: MarginalScore
    rows: int
    kind: ClassVar[str] = "kept_selection"

    def __post_init__(self) -> None:
        require(isinstance(self.score, MarginalScore), "score is a MarginalScore")
        require_integer(self.rows, "rows", 1, MAX_ROWS)

    @property
    def bound(self) -> int:
        return self.rows * self.score.bound


Score = NetScore | MarginalScore | Kept
