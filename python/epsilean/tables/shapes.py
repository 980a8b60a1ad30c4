"""Checks the keys of a TOML table and the shape of each value, and words what is wrong.

The checks are pydantic's. They are declared through `pydantic_core`, which loads in a fifth of the
time that pydantic's models take, because every command reads a schema.
"""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
from pydantic_core import CoreSchema, SchemaValidator, ValidationError
from pydantic_core import core_schema as core

from epsilean.errors import InputError
from epsilean.tables.limits import MAX_COLUMN_CELLS
from epsilean.text import fold, quoted, suggestion

ANYTHING = core.any_schema()
TEXT = core.str_schema(min_length=0)  # any constraint also refuses half of a surrogate pair
FLAG = core.bool_schema()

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


class Shape:
    """A table whose keys are all optional. Each has a shape, and words that say what it must be."""

    def __init__(self, **keys: tuple[CoreSchema, str]) -> None:
        self._words = {key: words for key, (_, words) in keys.items()}
        fields = {key: core.typed_dict_field(shape) for key, (shape, _) in keys.items()}
        table = core.typed_dict_schema(fields, total=False, config={"strict": True})
        self._validator = SchemaValidator(table)

    def check(self, entry: object, where: str) -> dict[str, Any]:
        """Return the entry, with its keys in lower case and its arrays as lists."""
        if not isinstance(entry, Mapping):
            raise InputError(
                f"{where} is {quoted(entry)}, but must be a table with keys from "
                f"{', '.join(self._words)}."
            )
        given = known_keys(entry, tuple(self._words), where)
        try:
            return dict(self._validator.validate_python({k: _plain(v) for k, v in given.items()}))
        except ValidationError as error:
            fault = error.errors()[0]
            key = str(fault["loc"][0])
            if fault["type"] == "too_long":
                limit = fault["ctx"]["max_length"]
                raise InputError(
                    f"{where} has too many {key}: the limit is {limit:,}. List fewer."
                ) from None
            found = f"{quoted(fault['input'])} in {key}"
            if len(fault["loc"]) == 1:
                found = f"{key} = {quoted(given[key])}"
            raise InputError(f"{where} has {found}, which must be {self._words[key]}.") from None


def listing(limit: int, item: CoreSchema = ANYTHING, *, least: int = 0) -> CoreSchema:
    """A list, or any other sequence in a fixed order."""
    items = core.list_schema(item, min_length=least, max_length=limit, strict=True)
    return core.no_info_before_validator_function(_as_list, items)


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


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.integer | np.bool_) else value


def _as_list(value: object) -> object:
    # A set is refused, because its order, and so the release, would change from run to run.
    unordered = isinstance(value, str | bytes | Mapping | set)
    if not isinstance(value, Iterable) or unordered or getattr(value, "ndim", 1) != 1:
        return value
    return list(islice(value, MAX_COLUMN_CELLS + 1))
