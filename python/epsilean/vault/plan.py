"""A release's terms, checked before any row is read, and charged before any noise is drawn."""

import os
import secrets
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from numbers import Integral
from pkgutil import resolve_name
from typing import Any, Literal, TypeVar

import numpy as np
from pydantic_core import to_jsonable_python

from epsilean.core import receipt
from epsilean.core.accounting import Budget, Number
from epsilean.core.arrays import FloatArray, IntArray
from epsilean.core.gate import Gate
from epsilean.core.guarantee import Guarantee, read_guarantee, read_relation, read_unit
from epsilean.core.ledger import Ledger
from epsilean.core.queries import Query, Relation, Selection
from epsilean.errors import InputError
from epsilean.vault.notes import Progress, Report
from epsilean.vault.randomness import ByteSource
from epsilean.vault.rehearsal import Needs
from epsilean.vault.rows import AnyCurator, Rows
from epsilean.vault.sources import Layout, Source

# What a method asks for: Gaussian noise; Laplace when pure and else Gaussian; or selection alone.
Noise = Literal["gaussian", "either", "selection"]
Result = TypeVar("Result")
Analyst = Callable[[Gate, np.random.Generator], Result]

_MAX_HEADING = {"title": 200, "about": 20_000}
# For each curator that a user can name, what reads the rows for it. Each is loaded on first use.
_READERS = {
    "python": "epsilean.vault.loading:read",
    "lean": "epsilean.vault.lean.loading:read_for_lean",
}


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The arguments that every release takes, as given. A ledger settles those left as None."""

    epsilon: Number | None = None
    delta: Number | None = None
    rho: Number | None = None
    neighbors: str | None = None
    unit: str | None = None
    rows_per_person: int | None = None
    person: str | None = None
    ledger: Ledger | str | os.PathLike[str] | None = None
    curator: str = "python"
    insecure_seed: int | None = None
    title: str | None = None
    about: str | None = None

    @property
    def id_column(self) -> str | None:
        """The column of IDs, as given or as the ledger has it. No release may use its values."""
        ledger = _open_ledger(self.ledger)
        person = ledger.guarantee.person if ledger and self.person is None else self.person
        read_unit(self.unit, person)
        return person


@dataclass(frozen=True)
class _Gate:
    """A curator as its analyst sees it. It reports what is left after each answer."""

    _curator: AnyCurator
    _report: Callable[[Budget], object]

    @property
    def relation(self) -> Relation:
        return self._curator.relation

    @property
    def remaining(self) -> Budget:
        return self._curator.remaining

    @property
    def public_size(self) -> int:
        return self._curator.public_size

    def ask(self, *queries: Query) -> list[FloatArray]:
        return self._reporting(self._curator.ask(*queries))

    def select(self, selection: Selection) -> IntArray:
        return self._reporting(self._curator.select(selection))

    def _reporting(self, answer: Result) -> Result:
        self._report(self.remaining)
        return answer


@dataclass
class Plan:
    """One release. It can be run once."""

    method: str
    guarantee: Guarantee
    ledger: Ledger | None
    seed: int | None
    selection_only: bool
    curator: str = "python"
    heading: Mapping[str, str] = field(default_factory=dict)
    entry_id: str = field(default_factory=lambda: secrets.token_hex(16))
    description: str = ""
    _entry: dict[str, object] | None = None
    _curator: AnyCurator | None = None
    _federation: dict[str, object] | None = None

    def read(self, source: Source, layout: Layout, report: Report) -> AbstractContextManager[Rows]:
        """Read the rows for this plan's curator."""
        reader: Callable[..., AbstractContextManager[Rows]] = resolve_name(_READERS[self.curator])
        return reader(source, layout, self, report)

    def run(self, rows: Rows, analyst: Analyst[Result], needs: Needs, progress: Progress) -> Result:
        """Try what can fail, charge the ledger, and let the analyst question the curator."""
        # The analyst's own choices need no secrecy: the theorems hold for any outcome.
        generator, whole = np.random.default_rng(self.seed), self.guarantee.budget

        def report(left: Budget) -> None:
            progress(float(1 - (left.epsilon + left.rho) / (whole.epsilon + whole.rho)), 1)

        curator = self.open(rows, needs)
        result = analyst(_Gate(curator, report), generator)
        self._federation = curator.close()
        return result

    def open(self, rows: Rows, needs: Needs) -> AnyCurator:
        """Have the rows prepare their curator, commit the charge, and return the curator."""
        curator = rows.curator(self, self._source(), needs)
        if self.opened:
            raise RuntimeError("A plan pays for one curator.")
        if self.ledger is not None:
            charge = self.ledger.charge(
                self.guarantee,
                entry_id=self.entry_id,
                method=self.method,
                description=self.description,
            )
            self._entry = {"id": self.ledger.id, "entry": self.entry_id, "charge": charge}
        self._curator = curator
        return curator

    def _source(self) -> ByteSource:
        return ByteSource.system() if self.seed is None else ByteSource.seeded(self.seed)

    @property
    def opened(self) -> bool:
        return self._curator is not None

    def was_charged(self) -> bool:
        """Ask the ledger itself, since an interrupt can land just after the commit."""
        entries = self.ledger.entries() if self.ledger is not None else []
        return any(entry.id == self.entry_id for entry in entries)

    def receipt(
        self,
        *,
        parameters: Mapping[str, object],
        schema: Mapping[str, Any],
        files: Mapping[str, bytes],
    ) -> dict[str, Any]:
        """Describe the finished release. `parameters` and `schema` must be public JSON values.

        Costs and what is unspent are in ε for a pure guarantee, and otherwise in ρ.
        """
        curator, relation = self._curator, self.guarantee.relation
        if curator is None:
            raise RuntimeError("Nothing has been released.")
        names = dict(enumerate(schema.get("columns", ())))
        if relation.neighbors != "replace":
            schema = receipt.without_row_count(schema)
        document = {
            "format": receipt.FORMAT,
            "version": receipt.VERSION,
            "method": self.method,
            "parameters": {**parameters, **self.heading},
            "schema": schema,
            "ledger": self._entry,
            "private": self.seed is None,
            "curator": curator.name,
            "federation": self._federation,
            "row_count_used": relation.has_public_size and self._federation is None,
            "guarantee": receipt.record_guarantee(self.guarantee),
            "queries": [receipt.record_query(c, relation.unit, names) for c in curator.charges],
            "unspent": curator.unspent.epsilon + curator.unspent.rho,
            "outputs": receipt.hash_outputs(files),
        }
        return dict(to_jsonable_python(document, fallback=str))  # a rational becomes a string


def _read_seed(terms: Terms) -> int | None:
    seed: object = terms.insecure_seed
    # False is a whole number to Python, but whoever writes it means no seed.
    if seed is None or seed is False or seed is np.False_:
        return None
    if seed is True or not isinstance(seed, Integral) or not 0 <= int(seed) < 2**64:
        raise InputError(f"insecure_seed must be a whole number from 0 to 2**64 - 1, not {seed!r}.")
    if terms.ledger is not None:
        raise InputError(
            "A seeded run is not private, so it cannot be charged to a ledger. "
            "Drop the seed for a real release, or the ledger for a test."
        )
    return int(seed)


def _open_ledger(ledger: object) -> Ledger | None:
    if ledger is None or isinstance(ledger, Ledger):
        return ledger
    if isinstance(ledger, str | os.PathLike):
        return Ledger(ledger)
    raise InputError(f"ledger must be a Ledger or the path of one, not {ledger!r}.")


def _heading(terms: Terms) -> dict[str, str]:
    given = {"title": terms.title or "", "about": terms.about or ""}
    for name, text in given.items():
        if len(text) > _MAX_HEADING[name]:
            raise InputError(f"--{name} has over {_MAX_HEADING[name]:,} characters. Shorten it.")
    # An argument can hold bytes that are not text, which no receipt could store.
    return {
        name: text.encode(errors="replace").decode() for name, text in given.items() if text.strip()
    }


def plan_release(terms: Terms, *, method: str, noise: Noise) -> Plan:
    """Check the terms of a release, and that the ledger can afford it. Nothing is charged yet."""
    if not isinstance(terms.curator, str) or terms.curator not in _READERS:
        raise InputError(f"curator must be 'python' or 'lean', not {terms.curator!r}.")
    seed = _read_seed(terms)
    ledger = _open_ledger(terms.ledger)
    selection_only = noise == "selection"
    neighbors = terms.neighbors
    if neighbors is None:
        usual = ledger.guarantee.relation.neighbors if ledger else "add-remove"
        neighbors = "replace" if selection_only else usual
    person, unit, group = terms.id_column, terms.unit, terms.rows_per_person
    if ledger and unit is None and person is None:
        unit = ledger.guarantee.relation.unit
    if group is None:
        group = ledger.rows_per_person if ledger else 1
    relation = read_relation(neighbors, read_unit(unit, person), group)
    if selection_only and relation.neighbors != "replace":
        raise InputError(
            "The Net mechanism treats the number of rows as public, so it needs replace-one "
            "neighbours. Drop --neighbors, or use --method marginals."
        )
    guarantee = read_guarantee(
        rho=terms.rho,
        epsilon=terms.epsilon,
        delta=terms.delta,
        relation=relation,
        selection_only=selection_only,
    )
    guarantee = replace(guarantee, person=person)
    if guarantee.is_pure and noise == "gaussian":
        raise InputError(
            f"The {method} method adds Gaussian noise, which cannot give a pure epsilon. "
            "Add delta (--delta 1e-6), or give rho instead."
        )
    if ledger is not None:
        # A selection's ε is pure and costs ε²/8, so a refusal must not offer a converted one.
        in_rho = selection_only and not guarantee.is_pure
        ledger.require_affordable(replace(guarantee, delta=None) if in_rho else guarantee)
    return Plan(method, guarantee, ledger, seed, selection_only, terms.curator, _heading(terms))
