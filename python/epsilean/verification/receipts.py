"""Reading a receipt that nobody vouches for. Whether its numbers are right is left to Lean."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from hashlib import sha256
from itertools import accumulate
from pathlib import Path
from typing import Any, NoReturn, get_args

from epsilean.core.guarantee import Guarantee, read_relation
from epsilean.core.receipt import FORMAT, VERSION
from epsilean.core.statistics import LocalStatistic, MarginalCounts, NetScore, RowStatistic
from epsilean.errors import InputError
from epsilean.release.saving import RECEIPT_NAME
from epsilean.text import MAX_TEXT_BYTES, cannot_open, printable, quoted, suggestion

MAX_QUERIES = 1_000
MAX_OUTPUTS = 100
MAX_DIGITS = 1_000
# Of the denominator of the costs' running total, which a sum of short fractions can make long.
MAX_TOTAL_DIGITS = 4_000
MAX_GUARANTEE = 10**30

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+|/0*[1-9][0-9]*)?")
_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_HASH = re.compile(r"[0-9a-f]{64}")

_FIELDS = (
    *("format", "version", "method", "parameters", "schema", "ledger", "private"),
    *("guarantee", "queries", "unspent", "outputs"),
)
_GUARANTEE_FIELDS = ("rho", "epsilon", "delta", "neighbors", "unit", "rows_per_person")
_NOISE_FIELDS = ("sigma_squared", "scale", "epsilon")

KINDS = frozenset(kind.kind for kind in get_args(RowStatistic | LocalStatistic | NetScore))


@dataclass(frozen=True)
class Method:
    """The files that hold a method's data, and the kinds of query that it can ask."""

    tables: tuple[str, ...]
    kinds: frozenset[str]


_CLUSTERING = Method(("centers.csv", "sizes.csv"), KINDS - {NetScore.kind, MarginalCounts.kind})
METHODS = {
    "split": _CLUSTERING,
    "lloyd": _CLUSTERING,
    "federated": _CLUSTERING,
    "net": Method(("synthetic.csv",), frozenset({NetScore.kind})),
    "marginals": Method(("synthetic.csv",), frozenset({MarginalCounts.kind})),
}


@dataclass(frozen=True)
class RecordedQuery:
    """`noise` is the value of the field `noise_field`. Only a selection has a `rate`."""

    kind: str
    bound: int
    noise_field: str
    noise: Fraction
    rate: Fraction
    cost: Fraction
    theorem: str


@dataclass(frozen=True)
class RecordedCharge:
    ledger_id: str
    entry_id: str
    charge: Fraction


@dataclass(frozen=True)
class ParsedReceipt:
    """A well-formed receipt.

    `digest` is the file's SHA-256. `release` is the same for every saved copy of one release,
    however its JSON was laid out and its plot drawn.
    """

    path: Path
    digest: str
    release: str
    method: str
    private: bool
    guarantee: Guarantee
    queries: tuple[RecordedQuery, ...]
    unspent: Fraction
    outputs: dict[str, str]
    ledger: RecordedCharge | None


def read_receipt(path: str | os.PathLike[str]) -> ParsedReceipt:
    """Read a receipt, or the one in a release's folder. Only `InputError` comes out."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"Give the path of a saved {RECEIPT_NAME}, not a {type(path).__name__}. "
            "Save the release first, so that its files can be checked too."
        )
    file = Path(path)
    try:
        if file.is_dir():
            file /= RECEIPT_NAME
        if file.exists() and not file.is_file():
            raise OSError("it is not a regular file")
        with file.open("rb") as stream:
            raw = stream.read(MAX_TEXT_BYTES + 1)
    except (OSError, ValueError) as error:
        raise cannot_open(file, "receipt", error) from None
    try:
        return _parse(file, raw)
    except InputError as error:
        cause = str(error)
    except (ValueError, RecursionError) as error:
        cause = f"It is not valid JSON ({printable(str(error))}). Use the release's {RECEIPT_NAME}."
    raise InputError(f"Cannot read the receipt {printable(str(file))}. {cause}")


def _malformed(cause: str) -> NoReturn:
    raise InputError(f"It is malformed: {cause}. Use the receipt as its release wrote it.")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Programs disagree on which of two values counts, so a reviewer might be shown the other."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        _malformed(f"the key {quoted(repeated)} appears twice")
    return fields


def _object(value: Any, place: str, names: Collection[str]) -> dict[str, Any]:
    if not isinstance(value, dict):
        _malformed(f"{place} must be an object")
    for name in value:
        if name not in names:
            hint = suggestion(name, names) and f" ({suggestion(name, names).strip()})"
            _malformed(f"{place} has the unknown field {quoted(name)}{hint}")
    for name in names:
        if name not in value:
            _malformed(f'{place} has no "{name}"')
    return value


def _text(value: Any, place: str) -> str:
    if not isinstance(value, str):
        _malformed(f"{place} must be a string")
    return value


def _name(value: Any, place: str, known: Collection[str]) -> str:
    name = _text(value, place)
    if name not in known:
        _malformed(f"{place} is {quoted(name)}, which is not one of {', '.join(sorted(known))}")
    return name


def _rational(value: Any, place: str) -> Fraction:
    if isinstance(value, str) and len(value) > MAX_DIGITS:
        _malformed(f"{place} is longer than the limit of {MAX_DIGITS:,} digits")
    if not isinstance(value, str) or not _NUMBER.fullmatch(value):
        _malformed(f'{place} must be a string that holds a fraction, such as "3/200"')
    return Fraction(value)


def _guarantee(value: Any) -> Guarantee:
    fields = _object(value, "the guarantee", _GUARANTEE_FIELDS)
    rho = _rational(fields["rho"], "rho")
    epsilon = delta = None
    if fields["epsilon"] is not None or fields["delta"] is not None:
        epsilon, delta = (_rational(fields[name], name) for name in ("epsilon", "delta"))
    too_large = any(abs(number) > MAX_GUARANTEE for number in (rho, epsilon) if number)
    if too_large or (delta and abs(delta) >= 1):
        _malformed(f"rho and epsilon must be at most {MAX_GUARANTEE:.0e}, and delta below 1")
    if type(fields["rows_per_person"]) is not int:
        _malformed("rows_per_person must be a whole number")
    neighbors, unit = (_text(fields[name], name)[:80] for name in ("neighbors", "unit"))
    return Guarantee(rho, epsilon, delta, read_relation(neighbors, unit, fields["rows_per_person"]))


def _query(value: Any, place: str) -> RecordedQuery:
    noises = [name for name in _NOISE_FIELDS if isinstance(value, dict) and name in value]
    if len(noises) != 1:
        _malformed(f"{place} must be an object with exactly one of {', '.join(_NOISE_FIELDS)}")
    numeric = ["bound", "cost", *noises, *(["rate"] if noises == ["epsilon"] else [])]
    fields = _object(value, place, ["kind", "theorem", *numeric])
    numbers = {name: _rational(fields[name], f"the {name} of {place}") for name in numeric}
    if numbers["bound"].denominator != 1 or numbers["bound"] < 0:
        _malformed(f"the bound of {place} must be a whole number")
    return RecordedQuery(
        kind=_name(fields["kind"], f"the kind of {place}", KINDS),
        bound=int(numbers["bound"]),
        noise_field=noises[0],
        noise=numbers[noises[0]],
        rate=numbers.get("rate", Fraction(0)),
        cost=numbers["cost"],
        theorem=_text(fields["theorem"], f"the theorem of {place}"),
    )


def _queries(value: Any) -> tuple[RecordedQuery, ...]:
    if not isinstance(value, list) or len(value) > MAX_QUERIES:
        _malformed(f"queries must be a list, within the limit of {MAX_QUERIES:,}")
    queries = tuple(_query(query, f"query {number}") for number, query in enumerate(value, 1))
    longest = 10**MAX_TOTAL_DIGITS
    if any(total.denominator > longest for total in accumulate(q.cost for q in queries)):
        _malformed(f"the sum of the costs is longer than the limit of {MAX_TOTAL_DIGITS:,} digits")
    return queries


def _outputs(value: Any) -> dict[str, str]:
    if not isinstance(value, dict) or len(value) > MAX_OUTPUTS:
        _malformed(f"outputs must be an object, within the limit of {MAX_OUTPUTS} files")
    for name, digest in value.items():
        if not _FILE_NAME.fullmatch(name):
            _malformed(f"the output {quoted(name)} is not the name of a file beside the receipt")
        if not _HASH.fullmatch(_text(digest, f"the hash of {name}")):
            _malformed(f"the hash of {name} must be 64 hexadecimal digits, in lower case")
    return value


def _charge(value: Any) -> RecordedCharge | None:
    if value is None:
        return None
    fields = _object(value, "ledger", ("id", "entry", "charge"))
    return RecordedCharge(
        _text(fields["id"], "the ledger's id"),
        _text(fields["entry"], "the ledger's entry"),
        _rational(fields["charge"], "the ledger's charge"),
    )


def _require_known_format(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"It is not an epsilean receipt. Use the release's {RECEIPT_NAME}.")
    version = document.get("version")
    if type(version) is not int or version < 1:
        _malformed("version must be a whole number from 1")
    if version > VERSION:
        raise InputError(
            f"It has version {quoted(version)}, newer than this epsilean reads. Upgrade epsilean."
        )


def _parse(path: Path, raw: bytes) -> ParsedReceipt:
    if len(raw) > MAX_TEXT_BYTES:
        _malformed(f"it is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
    document = json.loads(
        raw,
        object_pairs_hook=_unique_keys,
        parse_constant=lambda name: _malformed(f"{name} is not a number"),
    )
    _require_known_format(document)
    fields = _object(document, "the receipt", _FIELDS)
    if not isinstance(fields["private"], bool):
        _malformed("private must be true or false")
    if not all(isinstance(fields[name], dict) for name in ("parameters", "schema")):
        _malformed("parameters and schema must be objects")
    method, outputs = _name(fields["method"], "the method", METHODS), _outputs(fields["outputs"])
    tables = [outputs.get(name) for name in METHODS[method].tables]
    release = json.dumps({**fields, "outputs": tables}, sort_keys=True)
    return ParsedReceipt(
        path=path,
        digest=sha256(raw).hexdigest(),
        release=sha256(release.encode()).hexdigest(),
        method=method,
        private=fields["private"],
        guarantee=_guarantee(fields["guarantee"]),
        queries=_queries(fields["queries"]),
        unspent=_rational(fields["unspent"], "unspent"),
        outputs=outputs,
        ledger=_charge(fields["ledger"]),
    )
