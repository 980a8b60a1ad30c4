"""The receipt: what was asked, with what noise, under what guarantee. It holds public values only.

Rationals are strings such as "3/200". `docs/formats.md` describes every field.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from hashlib import sha256
from typing import Any

from epsilean.core.accounting import Budget
from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Charge, Gaussian, MarginalDraw, Selection, sensitivity_theorem
from epsilean.core.statistics import MarginalScore

Receipt = dict[str, Any]

FORMAT = "epsilean-receipt"
VERSION = 1


def _text(number: Fraction | None) -> str | None:
    return None if number is None else str(number)


def _entry(charge: Charge, unit: str) -> dict[str, str]:
    query = charge.query
    kind, bound = (
        (MarginalScore.kind, query.bound)
        if isinstance(query, MarginalDraw)
        else (query.statistic.kind, query.statistic.bound)
    )
    if isinstance(query, Selection | MarginalDraw):
        noise = {"epsilon": str(query.epsilon), "rate": str(query.rate)}
    elif isinstance(query.noise, Gaussian):
        noise = {"sigma_squared": str(query.noise.sigma_squared)}
    else:
        noise = {"scale": str(query.noise.scale)}
    return {
        "kind": kind,
        "bound": str(bound),
        **noise,
        "cost": str(charge.cost),
        "theorem": sensitivity_theorem(kind, unit),
    }


def hash_outputs(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(content).hexdigest() for name, content in files.items()}


def make_receipt(
    charges: Sequence[Charge],
    unspent: Budget,
    guarantee: Guarantee,
    *,
    method: str,
    parameters: Mapping[str, object],
    schema: object,
    ledger: Mapping[str, str] | None,
    private: bool,
    files: Mapping[str, bytes],
) -> Receipt:
    """Costs and `unspent` are in ε for a pure guarantee, and otherwise in ρ."""
    relation = guarantee.relation
    return {
        "format": FORMAT,
        "version": VERSION,
        "method": method,
        "parameters": dict(parameters),
        "schema": schema,
        "ledger": ledger,
        "private": private,
        "guarantee": {
            "rho": _text(guarantee.rho),
            "epsilon": _text(guarantee.epsilon),
            "delta": _text(guarantee.delta),
            "neighbors": relation.neighbors,
            "unit": relation.unit,
            "rows_per_person": relation.group,
        },
        "queries": [_entry(charge, relation.unit) for charge in charges],
        "unspent": _text(unspent.epsilon + unspent.rho),
        "outputs": hash_outputs(files),
    }
