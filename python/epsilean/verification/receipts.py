"""Reading a receipt that nobody vouches for. Whether its numbers are right is left to Lean."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from itertools import accumulate
from pathlib import Path
from typing import Any, NoReturn

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from epsilean.core.guarantee import Guarantee
from epsilean.core.receipt import FORMAT, VERSION
from epsilean.errors import InputError
from epsilean.release.saving import RECEIPT_NAME
from epsilean.text import MAX_TEXT_BYTES, cannot_open, printable, quoted, suggestion
from epsilean.verification.methods import METHODS
from epsilean.verification.receipt_model import (
    Record,
    RecordedGuarantee,
    RecordedQuery,
    RecordedRelease,
)

# Of the denominator of the costs' running total, which a sum of short fractions can make long.
MAX_TOTAL_DIGITS = 4_000

_MODEL = TypeAdapter(RecordedRelease)
_UNKNOWN = "unexpected_keyword_argument"
_MUST_BE = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "string_type": "a string",
    "list_type": "a list",
    "dict_type": "an object",
    "dataclass_type": "an object",
}


@dataclass(frozen=True)
class ParsedReceipt:
    """A well-formed receipt.

    `digest` is the file's SHA-256. `release` is the same for every saved copy of one release,
    however its JSON was laid out and its plot drawn.
    """

    path: Path
    digest: str
    release: str
    guarantee: Guarantee
    fields: RecordedRelease


def receipt_file(path: str | os.PathLike[str]) -> Path:
    # Unlike `Path.is_dir`, this raises nothing on a name that is too long or may not be read.
    return Path(path, RECEIPT_NAME) if os.path.isdir(path) else Path(path)  # noqa: PTH112


def read_receipt(path: str | os.PathLike[str]) -> ParsedReceipt:
    """Read a receipt, or the one in a release's folder. Only `InputError` comes out."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"Give the path of a saved {RECEIPT_NAME}, not a {type(path).__name__}. "
            "Save the release first, so that its files can be checked too."
        )
    file = receipt_file(path)
    try:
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


def _place(path: tuple[int | str, ...]) -> str:
    match path:
        case ():
            return "the receipt"
        case ("queries", int(index)):
            return f"query {index + 1}"
        case ("queries", int(index), name, *_):
            return f"the {name} of query {index + 1}"
        case ("outputs", name, "[key]"):
            return f"the output {quoted(name)}"
        case ("outputs", name):
            return f"the hash of {quoted(name)}"
        case (part, name, *_):
            return f"the {part}'s {name}"
    return str(path[0])


def _describe(fault: ErrorDetails) -> str:
    kind, path = fault["type"], fault["loc"]
    if kind == "missing":
        return f'{_place(path[:-1])} has no "{path[-1]}"'
    if kind == _UNKNOWN:
        known = {name for record in Record.__subclasses__() for name in record.__annotations__}
        hint = suggestion(str(path[-1]), known - {path[-1]}).strip()
        return f"{_place(path[:-1])} has the unknown field {quoted(path[-1])}" + (
            hint and f" ({hint})"
        )
    if kind == "value_error":
        return f"{_place(path)} {fault['ctx']['error']}"
    if kind == "literal_error":
        return f"{_place(path)} must be {fault['ctx']['expected']}"
    if kind in _MUST_BE:
        return f"{_place(path)} must be {_MUST_BE[kind]}"
    return f"{_place(path)} is not allowed ({fault['msg']})"


def _require_version(version: int, record: type[Record], given: dict[str, Any], place: str) -> None:
    for name, since in record.SINCE.items():
        if version < since and name in given:
            _malformed(f'in version {version}, {place} has no field "{name}"')
        if version >= since and name not in given:
            _malformed(f'{place} has no "{name}"')


def _validate(document: dict[str, Any]) -> RecordedRelease:
    method, queries = document.get("method"), document.get("queries")
    if not isinstance(method, str) or method not in METHODS:
        _malformed(f"the method is {quoted(method)}, which is not one of {', '.join(METHODS)}")
    if isinstance(queries, list) and len(queries) > (most := METHODS[method].most_queries):
        _malformed(f"it has more queries than the limit of {most:,}")
    try:
        fields = _MODEL.validate_python(document)
    except ValidationError as error:
        # A misspelt field is both unknown and missing, and the first of those says more.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != _UNKNOWN)
        _malformed(printable(_describe(faults[0])))
    _require_version(fields.version, RecordedRelease, document, "the receipt")
    _require_version(fields.version, RecordedGuarantee, document["guarantee"], "the guarantee")
    for number, query in enumerate(document["queries"], 1):
        _require_version(fields.version, RecordedQuery, query, f"query {number}")
    longest = 10**MAX_TOTAL_DIGITS
    if any(total.denominator > longest for total in accumulate(q.cost for q in fields.queries)):
        _malformed(f"the sum of the costs is longer than the limit of {MAX_TOTAL_DIGITS:,} digits")
    return fields


def _parse(path: Path, raw: bytes) -> ParsedReceipt:
    if len(raw) > MAX_TEXT_BYTES:
        _malformed(f"it is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
    document = json.loads(
        raw,
        object_pairs_hook=_unique_keys,
        parse_constant=lambda name: _malformed(f"{name} is not a number"),
    )
    _require_known_format(document)
    fields = _validate(document)
    tables = [fields.outputs.get(name) for name in METHODS[fields.method].tables]
    release = json.dumps({**document, "outputs": tables}, sort_keys=True)
    return ParsedReceipt(
        path=path,
        digest=sha256(raw).hexdigest(),
        release=sha256(release.encode()).hexdigest(),
        guarantee=fields.guarantee.read(),
        fields=fields,
    )
