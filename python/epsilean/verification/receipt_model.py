"""The model by which receipts are read. `docs/formats.md` describes every field."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import Field, PlainValidator, StrictBool, StrictInt

from epsilean.core.guarantee import Guarantee, read_relation
from epsilean.core.queries import Neighbors, Unit
from epsilean.core.receipt import CuratorName
from epsilean.core.sharing import MAX_SITES
from epsilean.core.statistics import LocalStatistic, RowStatistic, Score

MAX_DIGITS = 1_000
MAX_GUARANTEE = 10**30
MAX_OUTPUTS = 100
KINDS = frozenset(kind.kind for kind in get_args(RowStatistic | LocalStatistic | Score))
NOISES = ("sigma_squared", "scale", "epsilon")


def _rational(value: object) -> Fraction:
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


def _matching(pattern: str, fault: str) -> PlainValidator:
    def check(text: object) -> str:
        if not isinstance(text, str) or not re.fullmatch(pattern, text):
            raise ValueError(fault)
        return text

    return PlainValidator(check)


Count = Annotated[StrictInt, Field(ge=0, le=10**9)]
Rational = Annotated[Fraction, PlainValidator(_rational)]
RationalIfGiven = Annotated[Fraction | None, PlainValidator(_rational)]
Whole = Annotated[int, PlainValidator(_whole)]
Kind = Annotated[str, _matching("|".join(KINDS), f"is not one of {', '.join(sorted(KINDS))}")]
FileName = Annotated[
    str,
    _matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", "is not the name of a file beside the receipt"),
]
Hash = Annotated[str, _matching("[0-9a-f]{64}", "must be 64 hexadecimal digits, in lower case")]
Signature = Annotated[str, _matching("[0-9a-f]{128}", "must be 128 hexadecimal digits")]


class Record:
    """A JSON object with no other fields than its own. `SINCE` has the later ones' versions."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}
    SINCE: ClassVar[dict[str, int]] = {}


@dataclass(frozen=True, kw_only=True)
class RecordedGuarantee(Record):
    SINCE: ClassVar = {"person": 3}

    rho: Rational
    epsilon: Rational | None
    delta: Rational | None
    neighbors: Neighbors
    unit: Unit
    rows_per_person: StrictInt
    person: str | None = None

    def __post_init__(self) -> None:
        if (self.unit == "person") != (self.person is not None):
            raise ValueError("must name an ID column exactly when its unit is a person")
        if self.unit == "person" and (self.neighbors, self.rows_per_person) != ("add-remove", 1):
            raise ValueError("of a person must be add-remove, with rows_per_person 1")
        if (self.epsilon is None) != (self.delta is None):
            raise ValueError(
                "is half stated: epsilon and delta must be a string each, or both null"
            )
        too_large = any(
            abs(number) > MAX_GUARANTEE for number in (self.rho, self.epsilon) if number
        )
        if too_large or (self.delta and abs(self.delta) >= 1):
            raise ValueError(
                f"is too large: rho and epsilon must be at most {MAX_GUARANTEE:.0e}, "
                "and delta below 1"
            )

    def read(self) -> Guarantee:
        relation = read_relation(self.neighbors, self.unit, self.rows_per_person)
        return Guarantee(self.rho, self.epsilon, self.delta, relation, self.person)


@dataclass(frozen=True, kw_only=True)
class RecordedQuery(Record):
    SINCE: ClassVar = {"clipped": 2, "by_position": 2, "marginals": 2}

    kind: Kind
    bound: Whole
    sigma_squared: RationalIfGiven = None
    scale: RationalIfGiven = None
    epsilon: RationalIfGiven = None
    rate: RationalIfGiven = None
    cost: Rational
    theorem: str
    clipped: Literal["l1", "l2"] | None = None
    by_position: StrictBool = False
    marginals: list[list[str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if sum(getattr(self, name) is not None for name in NOISES) != 1:
            raise ValueError(f"must have exactly one of {', '.join(NOISES)}")
        if self.epsilon is None and self.rate is not None:
            raise ValueError('has the unknown field "rate", which is for a selection')
        if self.epsilon is not None and self.rate is None:
            raise ValueError('has no "rate"')

    @property
    def noise(self) -> tuple[str, Fraction]:
        """The name of the field that gives the noise, and its value."""
        return next((n, getattr(self, n)) for n in NOISES if getattr(self, n) is not None)


@dataclass(frozen=True, kw_only=True)
class RecordedCharge(Record):
    id: str
    entry: str
    charge: Rational


@dataclass(frozen=True, kw_only=True)
class RecordedRound(Record):
    queries: Count
    sha256: Hash


@dataclass(frozen=True, kw_only=True)
class RecordedSignatures(Record):
    """Enough to rebuild the last label of `federation/labels.py`, and the signatures on it."""

    roster: list[Hash]
    session_keys: list[Hash]
    rounds: list[RecordedRound]
    signatures: list[Signature]

    def __post_init__(self) -> None:
        if len(self.roster) > MAX_SITES:
            raise ValueError(f"has more keys than the limit of {MAX_SITES:,}")


@dataclass(frozen=True, kw_only=True)
class RecordedFederation(Record):
    sites: Count
    colluders: Count
    honest: Count
    signed: RecordedSignatures | None


@dataclass(frozen=True, kw_only=True)
class RecordedRelease(Record):
    SINCE: ClassVar = {"curator": 2, "federation": 2, "row_count_used": 2}

    format: str
    version: StrictInt
    method: str
    parameters: dict[str, Any]
    schema: dict[str, Any]
    ledger: RecordedCharge | None
    private: StrictBool
    curator: CuratorName = "python"
    federation: RecordedFederation | None = None
    row_count_used: StrictBool = False
    guarantee: RecordedGuarantee
    queries: list[RecordedQuery]
    unspent: Rational
    outputs: dict[FileName, Hash]

    def __post_init__(self) -> None:
        if len(self.outputs) > MAX_OUTPUTS:
            raise ValueError(f"has more outputs than the limit of {MAX_OUTPUTS}")
