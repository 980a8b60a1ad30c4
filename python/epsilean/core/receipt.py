"""The receipt: what was asked, with what noise, under what guarantee. It holds public values only.

One strict model writes and reads it. `docs/formats.md` describes every field.
"""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from hashlib import sha256
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from epsilean.core.accounting import Budget
from epsilean.core.guarantee import Guarantee, read_relation
from epsilean.core.queries import (
    Charge,
    Gaussian,
    MarginalDraw,
    Neighbors,
    Query,
    Selection,
    Unit,
    sensitivity_theorem,
)
from epsilean.core.sharing import MAX_SITES
from epsilean.core.statistics import (
    ByPosition,
    LocalStatistic,
    MarginalCounts,
    MarginalScore,
    PerClient,
    RecodedCounts,
    RowStatistic,
    Score,
)

Receipt = dict[str, Any]
CuratorName = Literal["python", "lean", "federation"]

FORMAT = "epsilean-receipt"
VERSION = 2
MAX_DIGITS = 1_000
MAX_GUARANTEE = 10**30
MAX_OUTPUTS = 100
KINDS = frozenset(kind.kind for kind in get_args(RowStatistic | LocalStatistic | Score))
NOISES = ("sigma_squared", "scale", "epsilon")


def _rational(value: object) -> Fraction:
    if isinstance(value, Fraction):
        return value
    if isinstance(value, str) and len(value) > MAX_DIGITS:
        raise ValueError(f"is longer than the limit of {MAX_DIGITS:,} digits")
    if not isinstance(value, str) or not re.fullmatch(r"-?[0-9]+(\.[0-9]+|/0*[1-9][0-9]*)?", value):
        raise ValueError('must be a string that holds a fraction, such as "3/200"')
    return Fraction(value)


def _whole(value: object) -> int:
    number = _rational(value)
    if number.denominator != 1 or number < 0:
        raise ValueError("must be a whole number")
    return int(number)


def _matching(pattern: str, fault: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(fault)
        return text

    return AfterValidator(check)


Rational = Annotated[Fraction, PlainValidator(_rational), PlainSerializer(str)]
Whole = Annotated[int, PlainValidator(_whole), PlainSerializer(str)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Kind = Annotated[str, _matching("|".join(KINDS), f"is not one of {', '.join(sorted(KINDS))}")]
FileName = Annotated[
    str,
    _matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", "is not the name of a file beside the receipt"),
]
Hash = Annotated[str, _matching("[0-9a-f]{64}", "must be 64 hexadecimal digits, in lower case")]
Signature = Annotated[str, _matching("[0-9a-f]{128}", "must be 128 hexadecimal digits")]


class Record(BaseModel):
    """A JSON object with no other fields than these. Version 1 lacks those in `SINCE_2`."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True)
    SINCE_2: ClassVar[tuple[str, ...]] = ()

    def require_version(self, version: int, place: str) -> None:
        for name in self.SINCE_2:
            if version == 1 and name in self.model_fields_set:
                raise ValueError(f'is of version 1, in which {place} has no field "{name}"')
            if version > 1 and name not in self.model_fields_set:
                raise ValueError(f'is of version {version}, but {place} has no "{name}"')


class RecordedGuarantee(Record):
    rho: Rational
    epsilon: Rational | None
    delta: Rational | None
    neighbors: Neighbors
    unit: Unit
    rows_per_person: int

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if (self.epsilon is None) != (self.delta is None):
            raise ValueError(
                "is half stated: epsilon and delta must be a string each, or both null"
            )
        if max(abs(self.rho), abs(self.epsilon or 0)) > MAX_GUARANTEE or abs(self.delta or 0) >= 1:
            raise ValueError(
                f"is too large: rho and epsilon must be at most {MAX_GUARANTEE:.0e}, "
                "and delta below 1"
            )
        return self

    def read(self) -> Guarantee:
        relation = read_relation(self.neighbors, self.unit, self.rows_per_person)
        return Guarantee(self.rho, self.epsilon, self.delta, relation)


class RecordedQuery(Record):
    SINCE_2 = ("clipped", "by_position", "marginals")

    kind: Kind
    bound: Whole
    sigma_squared: Rational = Fraction(0)
    scale: Rational = Fraction(0)
    epsilon: Rational = Fraction(0)
    rate: Rational = Fraction(0)
    cost: Rational
    theorem: str
    clipped: Literal["l1", "l2"] | None = None
    by_position: bool = False
    marginals: list[list[str]] = []

    @model_validator(mode="after")
    def _has_one_noise(self) -> Self:
        given = self.model_fields_set
        if len(given.intersection(NOISES)) != 1:
            raise ValueError(f"must have exactly one of {', '.join(NOISES)}")
        if "rate" in given and "epsilon" not in given:
            raise ValueError('has the unknown field "rate", which is for a selection')
        if "epsilon" in given and "rate" not in given:
            raise ValueError('has no "rate"')
        return self

    @property
    def noise_field(self) -> str:
        (name,) = self.model_fields_set.intersection(NOISES)
        return name


class RecordedCharge(Record):
    id: str
    entry: str
    charge: Rational


class RecordedRound(Record):
    queries: Count
    sha256: Hash


class RecordedSignatures(Record):
    """Enough to rebuild the last label of `federation/labels.py`, and the signatures on it."""

    roster: list[Hash] = Field(max_length=MAX_SITES)
    session_keys: list[Hash]
    rounds: list[RecordedRound]
    signatures: list[Signature]


class RecordedFederation(Record):
    sites: Count
    colluders: Count
    honest: Count
    signed: RecordedSignatures | None


class RecordedRelease(Record):
    SINCE_2 = ("curator", "federation", "row_count_used")

    format: str
    version: int
    method: str
    parameters: dict[str, Any]
    table_schema: dict[str, Any] = Field(alias="schema")
    ledger: RecordedCharge | None
    private: bool
    curator: CuratorName = "python"
    federation: RecordedFederation | None = None
    row_count_used: bool = False
    guarantee: RecordedGuarantee
    queries: list[RecordedQuery]
    unspent: Rational
    outputs: dict[FileName, Hash] = Field(max_length=MAX_OUTPUTS)

    @model_validator(mode="after")
    def _has_its_versions_fields(self) -> Self:
        self.require_version(self.version, "the receipt")
        for number, query in enumerate(self.queries, 1):
            query.require_version(self.version, f"query {number}")
        return self


def _how_asked(query: Query, names: Mapping[int, str]) -> dict[str, object]:
    outer = query.statistic
    inner = outer.statistic if isinstance(outer, PerClient) else outer
    marginals: Sequence[Sequence[int]] = ()
    if isinstance(inner, MarginalCounts):
        marginals = inner.marginals
    elif isinstance(inner, RecodedCounts):
        marginals = [[inner.recodings[r].column for r in table] for table in inner.marginals]
    return {
        "clipped": outer.norm if isinstance(outer, PerClient) else None,
        "by_position": isinstance(getattr(inner, "rule", None), ByPosition),
        "marginals": [[names.get(column, str(column)) for column in table] for table in marginals],
    }


def _entry(charge: Charge, unit: str, names: Mapping[int, str]) -> dict[str, object]:
    query = charge.query
    if isinstance(query, MarginalDraw):
        kind, bound = MarginalScore.kind, query.bound
    else:
        kind, bound = query.statistic.kind, query.statistic.bound
    fields: dict[str, object]
    if isinstance(query, Selection | MarginalDraw):
        fields = {"epsilon": query.epsilon, "rate": query.rate}
        fields |= {"clipped": None, "by_position": False, "marginals": []}
    elif isinstance(query.noise, Gaussian):
        fields = {"sigma_squared": query.noise.sigma_squared, **_how_asked(query, names)}
    else:
        fields = {"scale": query.noise.scale, **_how_asked(query, names)}
    theorem = sensitivity_theorem(kind, unit)
    return {"kind": kind, "bound": str(bound), "cost": charge.cost, "theorem": theorem, **fields}


def hash_outputs(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(content).hexdigest() for name, content in files.items()}


def make_receipt(
    charges: Sequence[Charge],
    unspent: Budget,
    guarantee: Guarantee,
    *,
    method: str,
    parameters: Mapping[str, object],
    schema: Mapping[str, Any],
    ledger: Mapping[str, str] | None,
    private: bool,
    files: Mapping[str, bytes],
    row_count_used: bool,
    curator: CuratorName = "python",
    federation: Mapping[str, object] | None = None,
) -> Receipt:
    """Costs and `unspent` are in ε for a pure guarantee, and otherwise in ρ."""
    relation, names = guarantee.relation, dict(enumerate(schema.get("columns", ())))
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "method": method,
        "parameters": dict(parameters),
        "schema": dict(schema),
        "ledger": ledger,
        "private": private,
        "curator": curator,
        "federation": federation,
        "row_count_used": row_count_used,
        "guarantee": {
            "rho": guarantee.rho,
            "epsilon": guarantee.epsilon,
            "delta": guarantee.delta,
            "neighbors": relation.neighbors,
            "unit": relation.unit,
            "rows_per_person": relation.group,
        },
        "queries": [_entry(charge, relation.unit, names) for charge in charges],
        "unspent": unspent.epsilon + unspent.rho,
        "outputs": hash_outputs(files),
    }
    return RecordedRelease.model_validate(fields).model_dump(by_alias=True, exclude_unset=True)
