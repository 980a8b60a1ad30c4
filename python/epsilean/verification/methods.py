"""What each method asks and writes, and whether a receipt agrees with its own method."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

from epsilean.core.queries import Unit
from epsilean.core.statistics import (
    ClientNorms,
    ClientSizes,
    EntryCounts,
    GroupMaxima,
    GroupTotals,
    Kept,
    MarginalCounts,
    MarginalScore,
    NetScore,
    RecodedCounts,
)
from epsilean.verification.receipt_model import KINDS, RecordedRelease

# No release has counted or listed more, and comparing a longer list would be slow.
_MAX_MARGINALS = 5_000


@dataclass(frozen=True)
class Method:
    """The files that hold a method's data, and the queries that it can ask."""

    tables: tuple[str, ...]
    kinds: frozenset[str]
    units: tuple[Unit, ...] = ("row", "person")
    first_version: int = 1
    most_queries: int = 1_000


_CLUSTERS, _TABLE = ("centers.csv", "sizes.csv"), ("synthetic.csv",)
# With these, any method for persons chooses its bounds and measures what they take away.
_CENSUS = frozenset({ClientSizes.kind, ClientNorms.kind, RecodedCounts.kind})
_RECODED = frozenset({RecodedCounts.kind, MarginalScore.kind, Kept.kind})
_BY_GROUP = frozenset({GroupTotals.kind, EntryCounts.kind, GroupMaxima.kind, RecodedCounts.kind})
_CLUSTERING = KINDS - _RECODED - _BY_GROUP - {NetScore.kind, MarginalCounts.kind}
METHODS = {
    "federated": Method(_CLUSTERS, _CLUSTERING, units=("row", "client", "person")),
    "lloyd": Method(_CLUSTERS, _CLUSTERING),
    "split": Method(_CLUSTERS, _CLUSTERING),
    "adaptive": Method(_TABLE, _RECODED, first_version=2, most_queries=5_000),
    "marginals": Method(_TABLE, frozenset({MarginalCounts.kind})),
    "net": Method(_TABLE, frozenset({NetScore.kind}), units=("row",)),
    "tabulate": Method(("estimates.csv",), _BY_GROUP, first_version=3, most_queries=5_000),
}


def method_faults(receipt: RecordedRelease) -> Iterator[str]:
    name, method = receipt.method, METHODS[receipt.method]
    kinds = {query.kind for query in receipt.queries}
    unit = receipt.guarantee.unit
    for kind in sorted(kinds - method.kinds - (_CENSUS if unit == "person" else set())):
        yield f"the {name} method never asks a {kind} query"
    for table in method.tables:
        if table not in receipt.outputs:
            yield f"the output {table} has no hash in the receipt"
    if receipt.version < method.first_version:
        yield f"the {name} method never wrote a receipt of version {receipt.version}"
    if (receipt.curator == "federation") != (receipt.federation is not None):
        yield "its curator must be a federation exactly when it records sites"
    engine = receipt.parameters.get("engine")
    if engine == "sites" and receipt.federation is None:
        yield "its parameters say that sites added the noise, but it records none"
    if engine == "flower" and receipt.curator == "lean":
        yield "the Lean curator never answers through Flower"
    # A row and a client can have the same costs, but every release for clients takes a census.
    if unit not in method.units or (unit == "client" and ClientSizes.kind not in kinds):
        yield f"these queries of the {name} method protect a row, and not a {unit}"
    if name == "marginals":
        yield from _marginal_faults(receipt)
    if name == "net" and any(q.bound != receipt.parameters.get("rows") for q in receipt.queries):
        yield "the bound of its selection is not the number of rows in its parameters"


def _marginal_faults(receipt: RecordedRelease) -> Iterator[str]:
    try:
        implied = _implied_marginals(receipt.parameters["queries"], receipt.schema["columns"])
    except (KeyError, TypeError, ValueError, OverflowError):
        yield "its parameters and schema do not say which marginals were counted"
        return
    for number, query in enumerate(receipt.queries, 1):
        if query.kind != MarginalCounts.kind:
            continue
        if receipt.guarantee.unit == "row" and query.bound != len(implied):
            yield (
                f"query {number}: its bound is {query.bound}, but the parameters imply "
                f"{len(implied):,} marginal{'s' * (len(implied) > 1)}"
            )
        elif receipt.version > 1 and set(map(frozenset, query.marginals)) != implied:
            yield f"query {number}: its marginals are not those that the parameters imply"


def _implied_marginals(queries: Any, columns: Any) -> set[frozenset[str]]:
    """The marginals that cover every query and column, less those that lie within another."""
    if queries in ("thresholds", "points"):
        return {frozenset(columns)}
    if isinstance(queries, str):
        width = min(int(queries.removeprefix("marginals:")), len(columns))
        return set(map(frozenset, islice(combinations(columns, width), _MAX_MARGINALS)))
    wanted = {frozenset(names) for names in (*queries["marginals"], *queries["cells"])}
    wanted |= {frozenset([name]) for name in columns}
    if len(wanted) > _MAX_MARGINALS:
        raise ValueError
    return {names for names in wanted if not any(names < other for other in wanted)}
