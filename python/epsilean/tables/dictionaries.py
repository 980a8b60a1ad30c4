"""Reads a data dictionary as entries of a schema: a Frictionless Table Schema, or NIST's.

An entry holds what the dictionary says and no more, so it may lack bounds or categories.
"""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from epsilean.errors import InputError
from epsilean.tables.columns import typed
from epsilean.tables.dates import parse_moment
from epsilean.text import printable, quoted, read_text

Scalar = str | int | float | bool

_FORMATS = "Give a Frictionless Table Schema or Data Package, or a dictionary in NIST's format."
_TYPES = {
    "string": "text",
    "integer": "integer",
    "year": "integer",
    "number": "number",
    "boolean": "boolean",
    "date": "date",
    "datetime": "date",
}
_EXAMPLE_DAY = datetime(2021, 1, 31)


@dataclass(frozen=True)
class Described:
    """One column's entry in a schema, and advice for whoever completes it."""

    entry: dict[str, Any]
    notes: tuple[str, ...] = ()
    decimal: str | None = None


def read_dictionary(path: Path, data: Path) -> dict[str, Described]:
    """Return what a dictionary says of each column. `data` chooses among a package's tables."""
    where = f"The dictionary {printable(str(path))}"
    text = read_text(path, "dictionary")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON: {error}. {_FORMATS}") from None
    try:
        if isinstance(document, dict) and isinstance(document.get("resources"), list):
            document = _Package.model_validate(document).resource_for(data, where).model_extra
        if isinstance(document, dict) and isinstance(linked := document.get("schema"), str):
            raise InputError(f"{where} refers to the schema {quoted(linked)}. Give that file.")
        if isinstance(document, dict) and "fields" in _as_dict(document.get("schema")):
            document = document["schema"]
        if isinstance(_as_dict(document).get("fields"), list):
            table = _TableSchema.model_validate(document)
            return {field.name: field.describe(table.missing_values) for field in table.fields}
        columns = TypeAdapter(dict[str, _NistColumn]).validate_python(document)
        return {name: column.describe() for name, column in columns.items()}
    except ValidationError as error:
        fault = error.errors()[0]
        place = quoted("/".join(map(str, fault["loc"])) or "the top")
        raise InputError(f"{where} is wrong at {place}: {fault['msg']}. {_FORMATS}") from None


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _entry(**entry: object) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value not in (None, "", [])}


def _sentences(*parts: str | None) -> str:
    first, *rest = dict.fromkeys(part.strip() for part in parts if part) or [""]
    return ". ".join(part.removesuffix(".") for part in (first, *rest)) + "." if rest else first


class _NistColumn(BaseModel):
    """`values` maps each code to its label. Beside the codes, `min` and `max` give a range."""

    description: str | None = None
    details: str | None = None
    link: str | None = None
    values: dict[str, str | int | float] = {}

    def describe(self) -> Described:
        codes = {code: str(label) for code, label in self.values.items()}
        if not ("min" in codes and "max" in codes):
            entry = _entry(description=self.description, values=[*codes], labels=[*codes.values()])
            return Described(entry, () if codes else tuple(filter(None, (self.details, self.link))))
        del codes["min"], codes["max"]
        low, high = self.values["min"], self.values["max"]
        missing, integer = list(codes), False
        if isinstance(low, int) and isinstance(high, int):
            integer = True
            # A code next to the range extends it, as 0 for "none" does. Any other is no quantity.
            numbers = {typed(code, "integer"): code for code in codes}
            while low - 1 in numbers:
                low -= 1
            while high + 1 in numbers:
                high += 1
            inside = {code for n, code in numbers.items() if n is not None and low <= n <= high}
            missing = [code for code in codes if code not in inside]
        meanings = (f"{code} means: {label}" for code, label in codes.items())
        description = _sentences(self.description, *meanings)
        bounds = {"min": low, "max": high, "integer": integer or None}
        return Described(_entry(description=description, **bounds, missing=missing))


class _Frictionless(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="allow")


class _Labelled(_Frictionless):
    value: Scalar
    label: str | None = None


def _labels(listed: list[Scalar | _Labelled]) -> dict[Scalar, str | None]:
    return dict((x.value, x.label) if isinstance(x, _Labelled) else (x, None) for x in listed)


class _Constraints(_Frictionless):
    required: bool = False
    enum: list[Scalar | _Labelled] | None = None
    minimum: Scalar | None = None
    maximum: Scalar | None = None
    exclusive_minimum: Scalar | None = None
    exclusive_maximum: Scalar | None = None


class _Field(_Frictionless):
    name: str
    title: str | None = None
    description: str | None = None
    type: str = "any"
    format: str = "default"
    constraints: _Constraints = _Constraints()
    categories: list[Scalar | _Labelled] | None = None
    enum_labels: dict[str, str] = {}
    missing_values: list[Scalar | _Labelled] | None = None
    true_values: list[str] = ["true"]
    false_values: list[str] = ["false"]
    decimal_char: str | None = None

    def describe(self, usual_missing: list[Scalar | _Labelled]) -> Described:
        listed = usual_missing if self.missing_values is None else self.missing_values
        missing = [] if self.constraints.required else [str(code) for code in _labels(listed)]
        kind = _TYPES.get(self.type)
        values = _labels(self.categories or self.constraints.enum or [])
        if kind == "boolean":
            # Each spelling that is not read as its truth value stays a category of its own.
            words = dict.fromkeys(self.false_values, False) | dict.fromkeys(self.true_values, True)
            if all(typed(word, kind) is truth for word, truth in words.items()):
                values = dict.fromkeys([*self.false_values[:1], *self.true_values[:1]])
            else:
                values, kind = {word: str(truth).lower() for word, truth in words.items()}, "text"
        labels = {
            self._plain(value): label or self.enum_labels.get(str(value))
            for value, label in values.items()
            if str(value) not in missing
        }
        content: dict[str, Any] = {"values": list(labels)} if labels else self._bounds(kind)
        if any(labels.values()):
            content["labels"] = [label or str(value) for value, label in labels.items()]
        description = _sentences(self.title, self.description)
        entry = _entry(description=description, **content, missing=missing, type=kind)
        return Described(entry, self._notes(), self.decimal_char)

    def _bounds(self, kind: str | None) -> dict[str, Any]:
        given = self.constraints
        return {
            "min": self._bound(given.minimum, given.exclusive_minimum, 1, kind),
            "max": self._bound(given.maximum, given.exclusive_maximum, -1, kind),
        }

    def _bound(
        self, closed: Scalar | None, opened: Scalar | None, inward: int, kind: str | None
    ) -> Any:
        if closed is not None or opened is None:
            return None if closed is None else self._plain(closed)
        bound = self._plain(opened)
        if kind == "integer" and isinstance(bound, int):
            return bound + inward
        if self.type == "date" and not isinstance(bound, str | int | float):
            return bound + timedelta(days=inward)
        return bound

    def _plain(self, value: Scalar) -> Any:
        """The standard lets a number or a date be given as text, in the field's own format."""
        kind = _TYPES.get(self.type)
        if not isinstance(value, str) or kind not in ("integer", "number", "date"):
            return value
        try:
            if kind == "date" and "%" in self.format:
                return datetime.strptime(value, self.format).date()
        except ValueError:
            pass
        return value if (plain := typed(value, kind)) is None else plain

    def _notes(self) -> tuple[str, ...]:
        dated = _TYPES.get(self.type) == "date" and self.format.isprintable() and "%" in self.format
        if dated and parse_moment(_EXAMPLE_DAY.strftime(self.format)) is None:
            return (f"Dates in the format {self.format} are not read. Save them as 2021-01-31.",)
        return ()


class _TableSchema(_Frictionless):
    fields: list[_Field]
    missing_values: list[Scalar | _Labelled] = [""]


class _Resource(_Frictionless):
    name: str = ""
    path: str | list[str] = []


class _Package(_Frictionless):
    resources: list[_Resource]

    def resource_for(self, data: Path, where: str) -> _Resource:
        """Return the only resource, or else the one that is named like the data."""

        def stems(resource: _Resource) -> set[str]:
            paths = [resource.path] if isinstance(resource.path, str) else resource.path
            return {resource.name, *(Path(path).name.split(".")[0] for path in paths)}

        named = [one for one in self.resources if data.name.split(".")[0] in stems(one)]
        if len(found := named or self.resources) != 1:
            raise InputError(
                f"{where} describes {len(self.resources)} tables, and does not tell which is "
                f"{printable(data.name)}. Name the file as the package does."
            )
        return found[0]
