"""Checks the entries of a schema, and turns them into columns and file options."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from decimal import Decimal
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from epsilean.errors import InputError
from epsilean.tables.columns import CategoricalColumn, Column, NumericColumn
from epsilean.tables.limits import MAX_CATEGORIES, MAX_CELLS, MAX_MAGNITUDE
from epsilean.text import fold, quoted, suggestion, trim

_NUMERIC_KEYS = ("min", "max", "integer", "bins", "edges", "missing", "fill")
_CATEGORICAL_KEYS = ("values", "missing", "fill")
_SYNONYMS = {
    "low": "min",
    "lower": "min",
    "high": "max",
    "upper": "max",
    "categories": "values",
    "levels": "values",
    "header": "names",
    "sep": "delimiter",
    "separator": "delimiter",
}
_FORMS = 'Write { min = 0, max = 100 } for numbers, or { values = ["a", "b"] } for categories.'


@dataclass(frozen=True)
class FileOptions:
    """The schema's `[file]` table: what a file's header cannot tell."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    names: tuple[str, ...] | None = None
    multiline: bool | None = None
    """Whether a quoted cell may span lines. If None, one may, unless it could hide records."""
    rows: int | None = None
    """The public number of rows, where the file cannot tell it."""


def known_keys(entry: Mapping[Any, Any], known: tuple[str, ...], where: str) -> dict[str, Any]:
    """Return the entry with its keys in lower case, refusing one that is unknown or repeated."""
    found: dict[str, Any] = {}
    for written, value in entry.items():
        key = fold(written) if isinstance(written, str) else ""
        if key not in known:
            hint = suggestion(_SYNONYMS.get(key, key), known)
            raise InputError(
                f"{where} has an unknown key {quoted(written)}.{hint} "
                f"The keys are {', '.join(known)}."
            )
        if key in found:
            raise InputError(f"{where} gives {key} twice. Remove one.")
        found[key] = value
    return found


def parse_file_options(entry: object) -> FileOptions:
    """Check the `[file]` table."""
    where = "The schema's [file] table"
    if not isinstance(entry, Mapping):
        raise InputError(f'{where} must hold settings, such as decimal = ",".')
    given = known_keys(entry, tuple(option.name for option in fields(FileOptions)), where)
    for key, value in given.items():
        if key == "names":
            given[key] = _texts(value, f"{where}: names")
        elif key == "multiline":
            if not isinstance(value, bool):
                raise InputError(f"{where} needs multiline = true or false, without quotes.")
        elif key == "rows":
            if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
                raise InputError(f"{where} needs a positive whole number of rows: rows = 1000.")
            given[key] = int(value)
        elif not isinstance(value, str):
            raise InputError(f"{where} has {key} = {quoted(value)}, which must be text in quotes.")
    options = FileOptions(**given)
    if options.delimiter not in (None, *",;\t|:^~"):
        raise InputError(f'{where} needs a delimiter from , ; | : ^ ~ or "\\t" for a tab.')
    if options.decimal not in (None, ".", ","):
        raise InputError(f'{where} needs decimal = "." or decimal = ",".')
    if options.encoding is not None:
        try:
            bytes(range(128, 256)).decode(options.encoding, errors="replace")
        except (LookupError, ValueError):
            raise InputError(
                f"{where} names an unknown encoding, {quoted(options.encoding)}. "
                'Use a name such as "windows-1250" or "shift-jis".'
            ) from None
    return options


def parse_column(name: object, entry: object) -> Column:
    """Check one entry of `[columns]`."""
    if isinstance(name, Integral):
        name = _text(name, "A column's name")
    if not isinstance(name, str) or not trim(name):
        raise InputError(f"A column of the schema is named {quoted(name)}. Name it with text.")
    name = _text(name, "A column's name")
    where = f"Column {quoted(name)} of the schema"
    if not isinstance(entry, Mapping) or not entry:
        raise InputError(f"{where} has no bounds or categories. {_FORMS}")
    given = known_keys(entry, ("values", *_NUMERIC_KEYS), where)
    missing = _texts(given.get("missing", []), f"{where}: missing", single=True)
    if "values" not in given:
        return _numeric(name, given, missing, where)
    if extra := [key for key in given if key not in _CATEGORICAL_KEYS]:
        raise InputError(f"{where} has both values and {extra[0]}. {_FORMS}")
    return _categorical(name, given, missing, where)


def _categorical(
    name: str, given: dict[str, Any], missing: tuple[str, ...], where: str
) -> CategoricalColumn:
    values = _texts(given["values"], f"{where}: values")
    if not values:
        raise InputError(f"{where} has no values. List every category.")
    if both := sorted(set(values) & set(missing)):
        raise InputError(f"{where} has {quoted(both[0])} in both values and missing. Remove one.")
    fill = _text(given["fill"], f"{where}: fill") if "fill" in given else None
    if fill is not None and fill not in values:
        raise InputError(
            f"{where} has fill = {quoted(fill)}, which must be one of its values."
            + suggestion(fill, values)
        )
    return CategoricalColumn(name, values, missing, fill)


def _numeric(
    name: str, given: dict[str, Any], missing: tuple[str, ...], where: str
) -> NumericColumn:
    edges = None
    if "edges" in given:
        if "bins" in given:
            raise InputError(f"{where} has both bins and edges. Remove one.")
        listed = _items(given["edges"], f"{where}: edges", MAX_CELLS)
        edges = [_number(edge, f"{where}: an edge") for edge in listed]
        if not edges:
            raise InputError(f"{where} has no edges. List them, like edges = [0, 18, 65, 120].")
        given = {"min": edges[0], "max": edges[-1], **given}
    if absent := [key for key in ("min", "max") if key not in given]:
        raise InputError(
            f"{where} has no {absent[0]}. Bounds must be public knowledge, so they are never "
            f"read from the data. {_FORMS}"
        )
    low, high = _number(given["min"], f"{where}: min"), _number(given["max"], f"{where}: max")
    if not high - low >= 1 / MAX_MAGNITUDE:
        raise InputError(f"{where} has min = {low:g} and max = {high:g}. Make min less than max.")

    integer = given.get("integer", False)
    if not isinstance(integer, bool):
        raise InputError(f"{where} needs integer = true or integer = false, without quotes.")
    if integer and not all(bound.is_integer() and abs(bound) < 2**52 for bound in (low, high)):
        raise InputError(f"{where} is an integer, so min and max must be whole, and below 2^52.")
    bins = given.get("bins")
    if bins is not None:
        if (
            isinstance(bins, bool)
            or not isinstance(bins, Integral)
            or not 0 < int(bins) <= MAX_CELLS
        ):
            raise InputError(f"{where} needs a whole number of bins, from 1 to {MAX_CELLS:,}.")
        bins = int(bins)
        if not integer and (high - low) / bins < 4 * math.ulp(max(-low, high)):
            raise InputError(f"{where} has bins too narrow to tell apart. Use fewer.")
    fill = _number(given["fill"], f"{where}: fill") if "fill" in given else None
    if fill is not None and not low <= fill <= high:
        raise InputError(f"{where} has fill = {fill:g}, which must be between min and max.")
    all_edges = None if edges is None else _all_edges(edges, low, high, integer, where)
    return NumericColumn(name, low, high, integer, bins, all_edges, missing, fill)


def _all_edges(
    edges: list[float], low: float, high: float, integer: bool, where: str
) -> tuple[float, ...]:
    """Add the bounds to the edges where they were left out, and check that no bin is empty."""
    whole = [low] * (edges[0] != low) + edges + [high] * (edges[-1] != high)
    if any(start >= stop for start, stop in pairwise(whole)):
        raise InputError(f"{where} needs edges that increase, and lie between min and max.")
    if integer and len({math.ceil(start) for start in whole[:-1]}) < len(whole) - 1:
        raise InputError(f"{where} has a bin that holds no integer. Remove an edge.")
    return tuple(whole)


def _number(value: Any, where: str) -> float:
    number = math.nan
    if isinstance(value, Real | Decimal | str) and not isinstance(value, bool):
        try:
            number = float(value)
        except (ValueError, OverflowError):
            number = math.nan
    if not abs(number) <= MAX_MAGNITUDE:
        raise InputError(
            f"{where} is {quoted(value)}. Give a finite number such as 1234.5, "
            f"at most {MAX_MAGNITUDE:g} in size."
        )
    return number


def _items(value: object, where: str, limit: int) -> list[Any]:
    # A set is refused, because its order, and so the release, would change from run to run.
    ordered = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)
    if not ordered or getattr(value, "ndim", 1) != 1:
        raise InputError(f"{where} must be a list, in square brackets.")
    assert isinstance(value, Iterable)
    items = [item for item, _ in zip(value, range(limit + 1), strict=False)]
    if len(items) > limit:
        raise InputError(f"{where} has more than the limit of {limit:,} entries. Group them.")
    return items


def _text(value: object, where: str) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, str | Real):
        try:
            return trim(str(value).encode().decode())
        except ValueError:  # half of a surrogate pair, or an enormous integer
            pass
    raise InputError(f"{where} holds {quoted(value)}. Give text in quotes, or a number.")


def _texts(value: object, where: str, *, single: bool = False) -> tuple[str, ...]:
    if single and isinstance(value, str | Real):
        value = [value]
    texts: dict[str, None] = {}
    for item in _items(value, where, MAX_CATEGORIES):
        text = _text(item, where)
        if text in texts:
            raise InputError(f"{where} lists {quoted(text)} twice. Remove one.")
        texts[text] = None
    return tuple(texts)
