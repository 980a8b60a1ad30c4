"""Every analyst that we ship, set up for replay through the interface that users call."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, get_args

import numpy as np

from epsilean.algorithms.feddp.paper import Schedule, paper_kmeans
from epsilean.algorithms.feddp.steps import Averaging, Initialization, Spend, Variant
from epsilean.audit.replay import Replay, replay
from epsilean.core.accounting import Budget
from epsilean.core.arrays import FloatArray
from epsilean.core.guarantee import read_relation
from epsilean.core.lattice import Lattice
from epsilean.core.queries import Neighbors, Relation
from epsilean.core.statistics import LATTICE_RADIUS
from epsilean.estimators.federated import FederatedKMeans
from epsilean.estimators.kmeans import KMeans
from epsilean.synthesis import synthesize
from epsilean.tabulation.job import tabulate
from epsilean.vault.curator import Curator
from epsilean.vault.engines.clients import ClientEngine
from epsilean.vault.randomness import ByteSource

# Rows of this many numbers, which should lie in [-1, 1]. Central releases pool the clients, or
# take each for a person.
WIDTH = 3
Clients = Sequence[FloatArray]

_ZCDP = Budget(rho=Fraction(1))
_PUBLIC_ROWS = np.random.default_rng(0).uniform(-0.5, 0.5, (12, WIDTH))
_NUMBER = {"min": -1, "max": 1}
_SCHEMA = {
    "a": _NUMBER | {"bins": 2, "missing": [""]},
    **{name: _NUMBER | {"bins": 2, "fill": 0} for name in "bc"},
}


def quietly() -> AbstractContextManager[object]:
    """Hide the warnings for the data holder, which say that these tables are tiny."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


@dataclass(frozen=True)
class Analyst:
    """`release(relation, budget, seed, clients)` returns all that would be published."""

    name: str
    claims: tuple[str, ...]
    release: Callable[[Relation, Budget, int, Clients], object]
    relation: Relation
    # The budget, for an amount of 1.
    budget: Budget = _ZCDP

    @property
    def title(self) -> str:
        relation = self.relation
        units = f"{relation.group} {relation.unit}s" if relation.group > 1 else f"a {relation.unit}"
        verb = "replacing" if relation.neighbors == "replace" else "adding"
        return f"{self.name}, {verb} {units}"

    def replay(
        self, shared: Clients, own: FloatArray, other: FloatArray, amount: Fraction, seed: int
    ) -> Replay:
        """Replay with and without the unit `own`, or with `other` in its place."""
        budget = Budget(self.budget.epsilon * amount, self.budget.rho * amount)
        with quietly():
            release = partial(self.release, self.relation, budget, seed)
            return replay(release, *self.pair(shared, own, other), budget)

    def pair(self, shared: Clients, own: FloatArray, other: FloatArray) -> tuple[Clients, Clients]:
        replaced = other if self.relation.neighbors == "replace" else None
        return self._joined(shared, replaced), self._joined(shared, own)

    def _joined(self, shared: Clients, unit: FloatArray | None) -> Clients:
        """Put the unit first, where adding it moves every other row."""
        if unit is None:
            return shared
        if self.relation.unit != "row":
            return [unit, *shared]
        return [np.vstack([*[unit[:1]] * self.relation.group, shared[0]]), *shared[1:]]


def _terms(relation: Relation, budget: Budget, seed: int) -> dict[str, Any]:
    amount = {"epsilon": budget.epsilon} if budget.epsilon else {"rho": budget.rho}
    protected = {"neighbors": relation.neighbors, "rows_per_person": relation.group}
    person = {"person": "id"} if relation.unit == "person" else {}
    return {**amount, **protected, **person, "insecure_seed": seed}


def _table(relation: Relation, clients: Clients) -> dict[str, Any]:
    """Pool the clients. Persons get IDs, and their rows are dealt out so that none are together."""
    table = dict(zip(_SCHEMA, np.vstack(clients).T, strict=True))
    if relation.unit != "person":
        return table
    # Counted from the end, an ID is the same with and without the first person.
    ids = np.repeat(np.arange(len(clients), 0, -1), list(map(len, clients)))
    dealt = np.argsort(np.concatenate([np.arange(len(rows)) for rows in clients]), kind="stable")
    return {name: column[dealt] for name, column in (table | {"id": ids}).items()}


def _kmeans(relation: Relation, budget: Budget, seed: int, clients: Clients, **how: Any) -> object:
    rows = _table(relation, clients) if relation.unit == "person" else np.vstack(clients)
    return KMeans(2, **how, **_terms(relation, budget, seed)).fit(rows)


def _wide_kmeans(relation: Relation, budget: Budget, seed: int, clients: Clients) -> object:
    """Only a table of ten columns or more is asked for its second moment."""
    wide = [np.tile(client, 4) for client in clients]
    return _kmeans(relation, budget, seed, wide, bounds=(-1, 1))


def _synthesis(
    relation: Relation, budget: Budget, seed: int, clients: Clients, **how: Any
) -> object:
    terms = _terms(relation, budget, seed)
    return synthesize(_table(relation, clients), **{"schema": _SCHEMA, **how}, **terms)


def _figures(relation: Relation, budget: Budget, seed: int, clients: Clients) -> object:
    """The bounds of b are loose, so tight ones are sought. Every other seed weighs rows by c."""
    schema = _SCHEMA | {"b": {"min": -100, "max": 100}, "c": {"min": 0, "max": 100}}
    estimates = ["count", "sum:b", "mean:b", "median:b", *["persons"] * (relation.unit != "row")]
    terms = {"weight": "c" if seed % 2 else None, **_terms(relation, budget, seed)}
    table = _table(relation, clients)
    return tabulate(table, schema=schema, by=["a"], estimates=estimates, **terms)


def _federated(
    relation: Relation, budget: Budget, seed: int, clients: Clients, *, public_rows: Any
) -> object:
    model = FederatedKMeans(2, radius=1, unit=relation.unit, **_terms(relation, budget, seed))
    return model.fit(clients, public_data=public_rows)


def _fed_dp(
    relation: Relation, budget: Budget, seed: int, clients: Clients, *, variant: Variant
) -> object:
    """The paper's own steps, which take Gaussian and Laplace noise from a pair of budgets."""
    lattice = Lattice.ball(np.zeros(WIDTH), 1)
    engine = ClientEngine([lattice.encode(client) for client in clients])
    curator = Curator(engine, budget, relation, ByteSource.seeded(seed))
    radius = LATTICE_RADIUS / 2
    gaussian, counts = Budget(rho=budget.rho / 3), Spend(Budget(budget.epsilon / 3))
    moment = Spend(gaussian, radius if relation.unit == "row" else radius**2)
    averaging = Averaging(variant, Spend(gaussian, radius), counts)
    start = Initialization(moment, counts, averaging, margin=0.9 if seed % 2 else 1.0)
    server_rows = lattice.encode(_PUBLIC_ROWS).astype(np.float64)
    schedule = Schedule(start, averaging, iterations=1)
    return paper_kmeans(curator, schedule, server_rows, 2, np.random.default_rng(seed))


def shipped() -> list[Analyst]:
    add, replace = Relation("add-remove"), Relation("replace")
    group, person = Relation("add-remove", group=3), Relation("add-remove", "person")
    pure, both = Budget(epsilon=Fraction(1)), Budget(Fraction(1), Fraction(1))
    lloyd = partial(_kmeans, method="lloyd", n_iter=3, radius=1)
    split = partial(_kmeans, bounds=(-1, 1))
    marginals = partial(_synthesis, method="marginals", queries="marginals:1", columns=["a", "b"])
    curator = ("curator_isZCDP",)
    found = [
        Analyst("Noisy Lloyd", ("noisyLloyd_fromMean_isZCDP",), lloyd, replace),
        Analyst("Noisy Lloyd", ("noisyLloyd_addRemove_isZCDP",), lloyd, add),
        Analyst("Noisy Lloyd", ("isZCDP_group",), lloyd, group),
        *(Analyst("Split k-means", curator, split, relation) for relation in (add, replace)),
        *(Analyst("Wide split k-means", curator, _wide_kmeans, r) for r in (add, replace)),
        *(Analyst("Gaussian marginals", curator, marginals, r) for r in (add, replace)),
        Analyst("Laplace marginals", ("curator_isPureDP",), marginals, replace, pure),
        Analyst("Laplace marginals", ("isPureDP_group",), marginals, group, pure),
    ]
    adaptive = partial(_synthesis, method="adaptive", rows=8, schema=_SCHEMA | {"c": _NUMBER})
    found += [
        *(Analyst("Adaptive synthesis", curator, adaptive, r) for r in (add, replace)),
        Analyst("Pure adaptive synthesis", ("curator_isPureDP",), adaptive, replace, pure),
        Analyst("Noisy Lloyd", ("person_isZCDP",), lloyd, person),
        Analyst("Split k-means", ("person_isZCDP",), split, person),
        Analyst("Adaptive synthesis", ("person_isZCDP",), adaptive, person),
        Analyst("Pure adaptive synthesis", ("person_isPureDP",), adaptive, person, pure),
        *(Analyst("Figures", curator, _figures, relation) for relation in (add, replace)),
        Analyst("Pure figures", ("curator_isPureDP",), _figures, add, pure),
        Analyst("Figures", ("person_isZCDP",), _figures, person),
        Analyst("Pure figures", ("person_isPureDP",), _figures, person, pure),
    ]
    net = partial(_synthesis, method="net", rows=3)
    for name, queries, columns in [
        ("marginals", "marginals:2", None),
        ("thresholds", "thresholds", ["a"]),
        ("points", "points", None),
    ]:
        release = partial(net, queries=queries, columns=columns)
        found.append(Analyst(f"Net on {name}", ("netHistogram_isPureDP",), release, replace, pure))
    by_rho = partial(net, queries="points")
    found.append(Analyst("Net at a ρ", ("exponentialMechanism_isZCDP",), by_rho, replace))
    for unit, claim in [
        ("row", "federatedKMeans_row_isZCDP"),
        ("client", "federatedKMeans_client_isZCDP"),
    ]:
        for neighbors in get_args(Neighbors):
            relation = read_relation(neighbors, unit)
            guided = partial(_federated, public_rows=_PUBLIC_ROWS)
            across = partial(_federated, public_rows=None)
            sums, means = partial(_fed_dp, variant="sums"), partial(_fed_dp, variant="means")
            found += [
                Analyst("FedDP from one budget", (claim,), guided, relation),
                Analyst("FedDP with sums", (claim,), sums, relation, both),
                Analyst("FedDP with means", (claim,), means, relation, both),
                Analyst("Split across sites", curator, across, relation),
            ]
    return found
