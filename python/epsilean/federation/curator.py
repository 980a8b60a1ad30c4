"""The `Gate` through which an analyst questions sites that share the noise."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod
from typing import Any, Protocol

import numpy as np

from epsilean.core.accounting import Budget
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Charge, Query, Selection
from epsilean.core.receipt import CuratorName
from epsilean.core.sharing import Sharing, pay


class Shares(Protocol):
    def total(self, queries: Sequence[Query]) -> IntArray:
        """Return the sum of the sites' scaled and noisy answers, end to end."""

    def close(self) -> dict[str, Any] | None:
        """End the run, and return what the sites signed, if their keys mean anything."""


class SharedCurator:
    """Offers the analyst the ρ that matches the noise that the sites really add.

    Its own account only spares the analyst a refusal: each site keeps the one that counts.
    """

    name: CuratorName = "federation"

    def __init__(self, sites: Shares, sharing: Sharing, guarantee: Guarantee) -> None:
        self._sites, self._sharing = sites, sharing
        self._left = guarantee.rho
        self.relation = guarantee.relation
        self.charges: tuple[Charge, ...] = ()

    @property
    def remaining(self) -> Budget:
        return Budget(rho=self._sharing.usable(self._left))

    @property
    def unspent(self) -> Budget:
        return Budget(rho=self._left)

    @property
    def public_size(self) -> int:
        raise ValueError("A site never tells its number of rows.")

    def ask(self, *queries: Query) -> list[FloatArray]:
        priced = [self._sharing.priced(query) for query in queries]
        charges = pay(priced, self.relation, self._left)
        self._left -= sum((charge.cost for charge in charges), Fraction(0))
        self.charges += tuple(charges)
        shapes = [query.statistic.shape for query in queries]
        noisy = self._sites.total(priced) / self._sharing.honest
        answers = np.split(noisy, np.cumsum([prod(shape) for shape in shapes])[:-1])
        return [answer.reshape(shape) for answer, shape in zip(answers, shapes, strict=True)]

    def select(self, selection: Selection) -> IntArray:
        raise ValueError("Sites share Gaussian noise only, so they cannot select.")

    def close(self) -> dict[str, Any]:
        """End the run, and return the receipt's `federation`."""
        sharing = self._sharing
        return {
            "sites": sharing.sites,
            "colluders": sharing.colluders,
            "honest": sharing.honest,
            "signed": self._sites.close(),
        }
