"""Checks the entries of a schema, and turns them into columns and file options."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
from pydantic_core import core_schema as core

from epsilean.errors import InputError
from epsilean.tables.columns import TYPES, CategoricalColumn, Column, NumericColumn, Spelling, typed
from epsilean.tables.dates import date_text, day_in_format, day_of, parse_moment
from epsilean.tables.limits import (
    MAX_CATEGORIES,
    MAX_COLUMN_CELLS,
    MAX_COLUMN_WEIGHT,
    MAX_INPUT_ROWS,
    MAX_MAGNITUDE,
)
from epsilean.tables.shapes import ANYTHING, FLAG, TEXT, Shape, listing
from epsilean.text import quoted, suggestion, trim

# In place of `FileOptions.rows`, where nothing is released and so the number does not matter.
ANY_ROWS = -1

_FORMS = 'Write { min = 0, max = 100 } for numbers, or { values = ["a", "b"] } for categories.'
_LIST = listing(MAX_CATEGORIES), "a list, in square brackets"
_TEXT = TEXT, "text in quotes"
_FLAG = FLAG, "true or false, without quotes"
_MARK = core.literal_schema([".", ","]), '"." or ","'
_ONE_OR_MORE = core.no_info_before_validator_function(
    lambda codes: [codes] if isinstance(codes, str | Real | date) else codes, _LIST[0]
)
_PANDAS_VALUES = ("Period", "Interval")
_FOR_BOTH = ("description", "type", "weight")
_ONLY_FOR_NUMBERS = ("min", "max", "integer", "bins", "edges")
_COLUMN = Shape(
    values=_LIST,
    labels=_LIST,
    min=(ANYTHING, "a bound"),
    max=(ANYTHING, "a bound"),
    integer=_FLAG,
    bins=(
        core.nullable_schema(core.int_schema(ge=1, le=MAX_COLUMN_CELLS)),
        f"a whole number of bins, from 1 to {MAX_COLUMN_CELLS:,}",
    ),
    edges=(listing(MAX_COLUMN_CELLS, least=1), "a list, like edges = [0, 18, 65, 120]"),
    missing=(_ONE_OR_MORE, _LIST[1]),
    fill=(ANYTHING, "a value"),
    decimal=_MARK,
    thousands=(core.str_schema(pattern=r"^[^0-9eE+-]$"), "one character, and no digit, sign or e"),
    units=_FLAG,
    format=_TEXT,
    aliases=(core.dict_schema(max_length=MAX_CATEGORIES), 'a table, like { Y = "yes" }'),
    description=_TEXT,
    type=(core.literal_schema(list(TYPES)), f"one of {', '.join(map(quoted, TYPES))}"),
    weight=(
        core.float_schema(ge=1 / MAX_COLUMN_WEIGHT, le=MAX_COLUMN_WEIGHT),
        f"a number from {1 / MAX_COLUMN_WEIGHT} to {MAX_COLUMN_WEIGHT}. "
        "To ignore a column, leave it out",
    ),
)
_FILE = Shape(
    delimiter=(core.literal_schema(list(",;\t|:^~")), 'one of , ; | : ^ ~ or "\\t" for a tab'),
    decimal=_MARK,
    encoding=_TEXT,
    sheet=(core.union_schema([TEXT, core.int_schema(ge=1)]), "a name in quotes, or a number"),
    names=_LIST,
    multiline=_FLAG,
    ending=(core.literal_schema(["lf", "crlf", "cr"]), '"lf", "crlf" or "cr"'),
    keep_empty=_FLAG,
    rows=(
        core.int_schema(ge=1, le=MAX_INPUT_ROWS),
        "a positive whole number of rows, such as 1000",
    ),
)


@dataclass(frozen=True)
class FileOptions:
    """The schema's `[file]` table: what a file's header cannot tell."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    names: tuple[str, ...] | None = None
    multiline: bool | None = None
    """Whether a quoted cell may span lines. If None, one may, unless it could hide records."""
    rows: int | None = None
    """The public number of rows, where the file cannot tell it."""
    ending: str | None = None
    """What ends a line. If None, the header says, and a file is refused if others are in doubt."""
    keep_empty: bool | None = None
    """Whether a record with no value in any column is a person."""


def parse_file_options(entry: object) -> FileOptions:
    """Check the `[file]` table."""
    where = "The schema's [file] table"
    given = _FILE.check(entry, where)
    if "names" in given:
        given["names"] = _texts(given["names"], f"{where}: names")
    try:
        bytes(range(128, 256)).decode(given.get("encoding", "utf-8"), errors="replace")
    except (LookupError, ValueError):
        raise InputError(
            f"{where} names an unknown encoding, {quoted(given['encoding'])}. "
            'Use a name such as "windows-1250" or "shift-jis".'
        ) from None
    return FileOptions(**given)


def parse_name(name: object) -> str:
    """Check the name of a column."""
    if not (isinstance(name, Integral) or (isinstance(name, str) and trim(name))):
        raise InputError(f"A column of the schema is named {quoted(name)}. Name it with text.")
    return as_text(name, "A column's name")


def parse_column(name: object, entry: object) -> Column:
    """Check one entry of `[columns]`."""
    name = parse_name(name)
    where = f"Column {quoted(name)} of the schema"
    given = _COLUMN.check(entry, where) if hasattr(entry, "keys") else {}
    if not given.keys() & {"values", "min", "max", "edges"}:
        raise InputError(
            f"{where} has no bounds or categories. They must be public knowledge, so they are "
            f"never read from the data. {_FORMS}"
        )
    shared = {key: value for key, value in given.items() if key in _FOR_BOTH}
    shared |= {"name": name, "missing": _texts(given.get("missing", []), f"{where}: missing")}
    shared["spelling"] = _spelling(given, where)
    column = (_categorical if "values" in given else _numeric)(given, shared, where)
    if "format" in given and column.type != "date":
        raise InputError(f"{where} has a format, so it needs dates as bounds or as values.")
    return column


def _spelling(given: dict[str, Any], where: str) -> Spelling:
    aliases = given.get("aliases", {})
    words = _texts(list(aliases), f"{where}: aliases")
    meanings = [as_text(value, f"{where}: aliases") for value in aliases.values()]
    values, missing = (
        _texts(given.get(key, []), f"{where}: {key}") for key in ("values", "missing")
    )
    if not set(meanings) <= set(values) or not set(words).isdisjoint(values + missing):
        raise InputError(f"{where} needs aliases that map new words to its values.")
    if given.get("decimal", 0) == given.get("thousands"):
        raise InputError(f"{where} has the same mark for decimal and thousands. Change one.")
    if "format" in given and not _tells_year(given["format"]):
        raise InputError(
            f"{where} has format = {quoted(given['format'])}, which does not read a date. Write "
            'it as for strptime, like "%m/%d/%Y".'
        )
    keys = {key: given.get(key) for key in ("decimal", "thousands", "units", "format")}
    return Spelling(**keys, aliases=tuple(zip(words, meanings, strict=True)))


def _tells_year(pattern: str) -> bool:
    first = datetime(2021, 1, 1, tzinfo=UTC)
    return pattern.isprintable() and day_in_format(first.strftime(pattern), pattern) == day_of(
        first
    )


def _categorical(given: dict[str, Any], shared: dict[str, Any], where: str) -> CategoricalColumn:
    if extra := [key for key in given if key in _ONLY_FOR_NUMBERS]:
        raise InputError(f"{where} has both values and {extra[0]}. {_FORMS}")
    values = _texts(given["values"], f"{where}: values")
    if not values:
        raise InputError(f"{where} has no values. List every category.")
    if both := sorted(set(values) & set(shared["missing"])):
        raise InputError(f"{where} has {quoted(both[0])} in both values and missing. Remove one.")
    fill = as_text(given["fill"], f"{where}: fill") if "fill" in given else None
    if fill is not None and fill not in values:
        raise InputError(
            f"{where} has fill = {quoted(fill)}, which must be one of its values."
            + suggestion(fill, values)
        )
    labels = None
    if "labels" in given:
        labels = tuple(as_text(label, f"{where}: labels") for label in given["labels"])
        if len(labels) != len(values):
            raise InputError(
                f"{where} has {len(values):,} values and {len(labels):,} labels. "
                "Give one label for each value, in the same order."
            )
    if "type" in given:
        _require_type(values, given["type"], where)
    elif all(map(_is_whole_day, given["values"])):
        shared["type"] = "date"
    return CategoricalColumn(values=values, fill=fill, value_labels=labels, **shared)


def _is_whole_day(value: object) -> bool:
    moment = parse_moment(str(value)) if isinstance(value, date | np.datetime64) else None
    return moment is not None and moment[1] == 0


def _require_type(values: tuple[str, ...], kind: str, where: str) -> None:
    texts: dict[object, str] = {}
    for text in values:
        if (value := typed(text, kind)) is None:
            raise InputError(
                f'{where} has type = "{kind}", which its value {quoted(text)} is not. If that '
                "stands for no value, move it to missing. Otherwise change the type."
            )
        if texts.setdefault(value, text) != text:
            raise InputError(
                f'{where} has type = "{kind}", in which {quoted(texts[value])} and {quoted(text)} '
                'are the same. Remove one, or write type = "text".'
            )


def _numeric(given: dict[str, Any], shared: dict[str, Any], where: str) -> NumericColumn:
    if "labels" in given:
        raise InputError(f"{where} has labels but no values. Describe numbers with description.")
    if "edges" in given:
        if "bins" in given:
            raise InputError(f"{where} has both bins and edges. Remove one.")
        given = {"min": given["edges"][0], "max": given["edges"][-1], **given}
    if absent := [key for key in ("min", "max") if key not in given]:
        raise InputError(
            f"{where} has no {absent[0]}. Bounds must be public knowledge, so they are never "
            f"read from the data. {_FORMS}"
        )
    dated = day_of(given["min"]) is not None
    kind = shared["type"] = given.get("type", "date" if dated else None)
    if dated and kind != "date":
        raise InputError(f'{where} has dates as bounds, so its type is "date". Remove the type.')

    def point(value: object, what: str) -> float:
        return as_point(value, f"{where}: {what}", is_date=kind == "date")

    low, high = point(given["min"], "min"), point(given["max"], "max")
    if not high - low >= 1 / MAX_MAGNITUDE:
        raise InputError(
            f"{where} has min = {given['min']} and max = {given['max']}. Make min less than max."
        )
    whole = kind in ("boolean", "integer", "date")
    integer = given.get("integer", whole)
    if whole and not integer:
        raise InputError(f'{where} has type = "{kind}" and integer = false. Remove one.')
    if kind == "boolean" and (low, high) != (0, 1):
        raise InputError(f'{where} has type = "boolean". Give it values = [false, true].')
    if integer and not all(bound.is_integer() and abs(bound) < 2**52 for bound in (low, high)):
        raise InputError(f"{where} is an integer, so min and max must be whole, and below 2^52.")
    bins = given.get("bins")
    if bins and not integer and (high - low) / bins < 4 * math.ulp(max(-low, high)):
        raise InputError(f"{where} has bins too narrow to tell apart. Use fewer.")
    fill = point(given["fill"], "fill") if "fill" in given else None
    if fill is not None and not low <= fill <= high:
        raise InputError(f"{where} has fill = {given['fill']}, which must be between min and max.")
    edges = None
    if "edges" in given:
        listed = [point(edge, "an edge") for edge in given["edges"]]
        edges = _all_edges(listed, low, high, integer, where)
    return NumericColumn(
        low=low, high=high, integer=integer, bins=bins, edges=edges, fill=fill, **shared
    )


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


def as_point(value: object, where: str, *, is_date: bool) -> float:
    """Read a bound, an edge or the end of a range."""
    if is_date:
        if (day := day_of(value)) is None:
            raise InputError(f"{where} is {quoted(value)}. Give a date such as 2021-01-31.")
        return float(day)
    number = math.nan
    if isinstance(value, Real | Decimal | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError, TypeError):
            number = float(value)
    if not abs(number) <= MAX_MAGNITUDE:
        raise InputError(
            f"{where} is {quoted(value)}. It takes finite numbers such as 1234.5, "
            f"at most {MAX_MAGNITUDE:g} in size."
        )
    return number


def as_text(value: object, where: str) -> str:
    """Return a name, a category or a label as the text that it prints as."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, date | np.datetime64):
        return date_text(str(value))
    # pandas is not imported for the sake of two of its types.
    if isinstance(value, str | Real | Decimal | time) or type(value).__name__ in _PANDAS_VALUES:
        with suppress(ValueError):  # half of a surrogate pair, or an enormous integer
            return trim(str(value).encode().decode())
    raise InputError(f"{where} holds {quoted(value)}. Give text in quotes, a number or a date.")


def _texts(values: list[object], where: str) -> tuple[str, ...]:
    counts = Counter(as_text(value, where) for value in values)
    if repeated := [text for text, count in counts.items() if count > 1]:
        raise InputError(f"{where} lists {quoted(repeated[0])} twice. Remove one.")
    return tuple(counts)
