"""The one gate between the rows and everything that is released."""

from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from typing import Protocol

import numpy as np

from epsilean.core.accounting import Budget
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.queries import Charge, Gaussian, Query, Relation, Selection, charges_for
from epsilean.core.receipt import CuratorName
from epsilean.core.statistics import Kept, MarginalScore, Statistic
from epsilean.links import implements
from epsilean.vault import samplers
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.randomness import ByteSource
from epsilean.vault.scoring import Scorer


class Engine(Protocol):
    """Holds the rows, and only adds integers."""

    def size(self) -> int:
        """Return the number of rows."""

    def totals(self, statistics: Sequence[Statistic]) -> list[IntArray]:
        """Return each statistic's exact int64 value over all the rows."""


def _kept(engine: Engine, most: int) -> Engine:
    if not isinstance(engine, ClientEngine):
        raise ValueError("This engine has no clients.")
    return engine.kept(most)


@implements("curator_isZCDP", "curator_isPureDP", "curator_isApproxDP")
class Curator:
    """Answers queries until a budget, fixed at the start, runs out.

    Each query is priced from public parameters and charged; only then is the engine asked, and
    noise drawn. A failure after the charge refunds nothing.
    """

    name: CuratorName = "python"

    def __init__(
        self,
        engine: Engine,
        budget: Budget,
        relation: Relation,
        source: ByteSource,
        *,
        selection_only: bool = False,
    ) -> None:
        self._engine = engine
        self._source = source
        self._budget = budget
        self._remaining = budget
        self._relation = relation
        self._selection_only = selection_only
        self._charges: list[Charge] = []
        self._scorer = Scorer(engine.totals)
        self._scorer_of_kept = lru_cache(1)(lambda most: Scorer(_kept(engine, most).totals))
        self._lock = Lock()

    @property
    def relation(self) -> Relation:
        return self._relation

    @property
    def remaining(self) -> Budget:
        return self._remaining

    @property
    def unspent(self) -> Budget:
        return self._remaining

    @property
    def charges(self) -> tuple[Charge, ...]:
        return tuple(self._charges)

    @property
    def public_size(self) -> int:
        if not self._relation.has_public_size:
            raise ValueError("The number of rows is private unless neighbours replace a row.")
        return self._engine.size()

    def ask(self, *queries: Query) -> list[FloatArray]:
        if self._selection_only or not all(isinstance(query, Query) for query in queries):
            raise ValueError("This curator does not answer that kind of query.")
        with self._lock:
            self._charge(queries)
            totals = self._engine.totals([query.statistic for query in queries])
            return [self._add_noise(*pair) for pair in zip(queries, totals, strict=True)]

    def select(self, selection: Selection) -> IntArray:
        if not isinstance(selection, Selection):
            raise ValueError(f"Not a selection: {selection!r}")
        with self._lock:
            self._charge([selection])
            score = selection.statistic
            scorer = self._scorer
            if isinstance(score, Kept):
                scorer, score = self._scorer_of_kept(score.rows), score.score
            if isinstance(score, MarginalScore):
                place = samplers.select_one(self._source, selection.rate, scorer(score))
                return score.among[[place]]
            # Imported here because it compiles kernels that the other releases do not need.
            from epsilean.vault.samplers.net import sample_net

            (histogram,) = self._engine.totals([score.histogram])
            return sample_net(self._source, score, histogram, selection.rate)

    def close(self) -> None:
        """End the run. Only sites have anything to add to the receipt."""

    def _charge(self, queries: Sequence[Query | Selection]) -> None:
        charges, left = charges_for(queries, self._relation, self._remaining, self._budget)
        self._remaining = left
        self._charges += charges

    def _add_noise(self, query: Query, total: IntArray) -> FloatArray:
        if total.shape != query.statistic.shape or total.dtype != np.int64:
            raise ValueError("The engine returned a total of the wrong shape or type.")
        if isinstance(query.noise, Gaussian):
            noise = samplers.discrete_gaussian(self._source, query.noise.sigma_squared, total.size)
        else:
            noise = samplers.discrete_laplace(self._source, query.noise.scale, total.size)
        # The sum is taken in unbounded integers. Rounding it afterwards is post-processing.
        noisy = total.ravel().astype(object) + noise.astype(object)
        return np.asarray(noisy, dtype=np.float64).reshape(total.shape)
