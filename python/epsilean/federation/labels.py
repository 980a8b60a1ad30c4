"""The chain of hashes that the sites sign. Each label covers all that came before it.

A site, the server and `verify` each compute the chain for themselves. `docs/formats.md` defines it.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from hashlib import sha256

from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Query
from epsilean.core.sharing import Sharing, variance_of
from epsilean.extras import require_extra

# What a receipt records of a query: its kind, its bound and the variance that sets its price.
Recorded = tuple[str, int, Fraction]


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _label(*parts: object) -> str:
    return digest(json.dumps(parts, separators=(",", ":"), default=str))


@dataclass(frozen=True)
class Agreement:
    """The terms of a charter on which privacy rests. `roster` holds the sites' keys, in order."""

    roster: tuple[str, ...]
    colluders: int
    schema: object
    guarantee: Guarantee

    @property
    def sharing(self) -> Sharing:
        return Sharing(len(self.roster), self.colluders)

    @cached_property
    def fingerprint(self) -> str:
        guarantee, relation = self.guarantee, self.guarantee.relation
        budget = guarantee.rho, guarantee.epsilon, guarantee.delta
        protected: tuple[object, ...] = relation.neighbors, relation.unit, relation.group
        protected = protected if guarantee.person is None else (*protected, guarantee.person)
        return _label("charter 1", self.roster, self.colluders, self.schema, budget, protected)

    def greeting_label(self, session_key: str) -> str:
        return _label("greeting", self.fingerprint, session_key)

    def run_label(self, session_keys: Sequence[str]) -> str:
        return _label("run", self.fingerprint, session_keys)

    def all_signed(self, label: str, signatures: Sequence[str]) -> bool:
        require_extra("federation", "cryptography")
        from epsilean.federation.keys import has_signed

        return len(signatures) == len(self.roster) and all(
            has_signed(signer, label, signature)
            for signer, signature in zip(self.roster, signatures, strict=True)
        )


def recorded(queries: Iterable[Query]) -> list[Recorded]:
    return [(query.statistic.kind, query.statistic.bound, variance_of(query)) for query in queries]


def round_label(previous: str, statistics_digest: str, queries: Sequence[Recorded]) -> str:
    """The digest covers the centres and radii, which a receipt leaves out."""
    return _label("round", previous, statistics_digest, queries)


def closing_label(previous: str) -> str:
    """A site that has signed this answers no more, so the chain is known to be whole."""
    return _label("close", previous)


def entry_id(run_label: str) -> str:
    """Name a run in every site's ledger, so that a receipt can be matched with its charge."""
    return run_label[:32]
