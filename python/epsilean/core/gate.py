"""All that an analyst can see of the data."""

from typing import Protocol

from epsilean.core.accounting import Budget
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.queries import Query, Relation, Selection


class Gate(Protocol):
    @property
    def relation(self) -> Relation: ...

    @property
    def remaining(self) -> Budget: ...

    @property
    def public_size(self) -> int:
        """The number of rows. It is public, and available, only when a row is replaced."""

    def ask(self, *queries: Query) -> list[FloatArray]:
        """Answer the queries in one pass, or raise `BudgetExceeded` and answer none."""

    def select(self, selection: Selection) -> IntArray:
        """Return the histogram of the table that is drawn, or `[number]` of the marginal."""
