"""The parts of a receipt: what was asked, with what noise, under what guarantee. All are public.

`Plan.receipt` assembles them, and `verification/receipt_model.py` reads them back.
"""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, Literal

from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Charge, Gaussian, MarginalDraw, Query, sensitivity_theorem
from epsilean.core.statistics import MarginalCounts, PerClient, RecodedCounts

Receipt = dict[str, Any]
CuratorName = Literal["python", "lean", "federation"]

FORMAT = "epsilean-receipt"
VERSION = 3


def record_guarantee(guarantee: Guarantee) -> dict[str, object]:
    return {
        "rho": guarantee.rho,
        "epsilon": guarantee.epsilon,
        "delta": guarantee.delta,
        "neighbors": guarantee.relation.neighbors,
        "unit": guarantee.relation.unit,
        "rows_per_person": guarantee.relation.group,
        "person": guarantee.person,
    }


def record_query(charge: Charge, unit: str, names: Mapping[int, str]) -> dict[str, object]:
    """`names` has the name of each column by its position. A derived column has none."""
    query = charge.query
    measured = query if isinstance(query, MarginalDraw) else query.statistic
    if not isinstance(query, Query):
        noise = {"epsilon": query.epsilon, "rate": query.rate}
    elif isinstance(query.noise, Gaussian):
        noise = {"sigma_squared": query.noise.sigma_squared}
    else:
        noise = {"scale": query.noise.scale}
    return {
        "kind": measured.kind,
        "bound": str(measured.bound),
        **noise,
        "cost": charge.cost,
        "theorem": sensitivity_theorem(measured.kind, unit),
        "clipped": measured.norm if isinstance(measured, PerClient) else None,
        "by_position": False,
        "marginals": [[names.get(at, str(at)) for at in table] for table in _tables(measured)],
    }


def _tables(statistic: object) -> Sequence[Sequence[int]]:
    """Return the columns of each table that a statistic counts."""
    inner = statistic.statistic if isinstance(statistic, PerClient) else statistic
    if isinstance(inner, RecodedCounts):
        return [[inner.recodings[at].column for at in table] for table in inner.marginals]
    return inner.marginals if isinstance(inner, MarginalCounts) else ()


def without_row_count(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out `[file] rows`, which is exact."""
    file = {key: value for key, value in schema.get("file", {}).items() if key != "rows"}
    return {key: value for key, value in {**schema, "file": file}.items() if value}


def hash_outputs(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(content).hexdigest() for name, content in files.items()}
