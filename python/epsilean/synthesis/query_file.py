"""The query file: marginals and conjunctions, as plain values. `docs/synthesis.md` describes it."""

from collections.abc import Mapping, Sequence
from math import ceil, inf
from numbers import Real
from typing import Any

import numpy as np

from epsilean.errors import InputError
from epsilean.synthesis.limits import MAX_LISTED_QUERIES, MAX_MARGINALS
from epsilean.tables.entries import known_keys
from epsilean.tables.header import Header
from epsilean.tables.limits import MAX_MAGNITUDE
from epsilean.tables.schema import NumericColumn, Schema
from epsilean.text import quoted, suggestion
from epsilean.vault.reading.cells import CellReader, Notation, Status

Columns = tuple[int, ...]
# For each column that it mentions, the runs of cells that a query allows.
Conjunction = Mapping[int, tuple[range, ...]]

_MARGINALS_EXAMPLE = 'marginals = [["age", "sex"], ["income"]]'
_QUERY_EXAMPLE = 'a line [[queries]], and under it conditions like sex = "Female"'


def parse_queries(
    document: Mapping[str, Any], schema: Schema
) -> tuple[tuple[Columns, ...], tuple[Conjunction, ...]]:
    """Return the marginals and the conjunctions that a query file lists."""
    document = known_keys(document, ("marginals", "queries"), "The query file")
    header = Header(schema.names, "the chosen columns of the schema")
    marginals = _list(document, "marginals", MAX_MARGINALS, _MARGINALS_EXAMPLE)
    queries = _list(document, "queries", MAX_LISTED_QUERIES, _QUERY_EXAMPLE)
    if not marginals and not queries:
        raise InputError(
            f"The query file has no queries. Write {_MARGINALS_EXAMPLE}, or {_QUERY_EXAMPLE}."
        )
    readers = [CellReader(column, Notation()) for column in schema.columns]
    conjunctions = []
    for number, query in enumerate(queries, 1):
        try:
            conjunctions.append(_conjunction(query, readers, header))
        except InputError as error:
            raise InputError(f"Query {number} of the query file: {error}") from None
    return tuple(dict.fromkeys(_marginal(m, header) for m in marginals)), tuple(conjunctions)


def _list(document: Mapping[str, Any], key: str, limit: int, example: str) -> Sequence[object]:
    entries = document.get(key, [])
    if not isinstance(entries, list | tuple):
        raise InputError(f"In the query file, {key} must be a list. Write {example}.")
    if len(entries) > limit:
        raise InputError(
            f"The query file has {len(entries):,} {key}, and the limit is {limit:,}. List fewer."
        )
    return entries


def _marginal(names: object, header: Header) -> Columns:
    if not (isinstance(names, list | tuple) and names and all(isinstance(n, str) for n in names)):
        raise InputError(
            f"In the query file, a marginal is a list of column names, not {quoted(names)}. "
            f"Write {_MARGINALS_EXAMPLE}."
        )
    return tuple(sorted(set(header.locate(names))))


def _conjunction(query: object, readers: Sequence[CellReader], header: Header) -> Conjunction:
    if not (isinstance(query, Mapping) and query and all(isinstance(key, str) for key in query)):
        raise InputError(f"It has no conditions on columns. Write {_QUERY_EXAMPLE}.")
    if "marginals" in query and "marginals" not in header.names:
        raise InputError("Move the line marginals = [...] above the first [[queries]].")
    conjunction = {}
    for position, allowed in zip(header.locate(list(query)), query.values(), strict=True):
        reader = readers[position]
        choices = allowed if isinstance(allowed, list | tuple) else [allowed]
        if not choices:
            raise InputError(f"The list for {quoted(reader.column.name)} is empty. Name a value.")
        conjunction[position] = tuple(dict.fromkeys(_cells(reader, one) for one in choices))
    return conjunction


def _cells(reader: CellReader, choice: object) -> range:
    column = reader.column
    if isinstance(choice, Mapping):
        if not isinstance(column, NumericColumn):
            raise InputError(
                f"{quoted(column.name)} has categories, so it takes no range. List its values."
            )
        return _range(column, choice)
    value, status = reader.read(choice)
    if status == Status.MISSING:
        return range(column.size - 1, column.size)
    if status != Status.READ:
        hint = suggestion(choice, column.labels[:1000]) if isinstance(choice, str) else ""
        raise InputError(
            f"{quoted(choice)} is not a value of {quoted(column.name)}."
            + (hint or " Use one that the schema allows.")
        )
    if isinstance(column, NumericColumn) and not column.low <= value <= column.high:
        raise InputError(
            f"{quoted(choice)} is outside the bounds of {quoted(column.name)}. "
            f"Use a number from {column.low:.15g} to {column.high:.15g}."
        )
    cell = int(column.cells_of(np.array([value]))[0])
    return range(cell, cell + 1)


def _range(column: NumericColumn, entry: Mapping[str, Any]) -> range:
    """Return the cells from `min` up to `below`, both of which must be where a bin begins."""
    entry = known_keys(entry, ("min", "below"), f"The range of {quoted(column.name)}")
    if not entry:
        raise InputError(f"The range of {quoted(column.name)} is empty. Give min, below or both.")
    start = _number(entry["min"], column) if "min" in entry else -inf
    stop = _number(entry["below"], column) if "below" in entry else inf
    cells = range(_cells_below(column, start), _cells_below(column, stop))
    if not cells:
        raise InputError(
            f"No value of {quoted(column.name)} is in this range. Make min less than below, "
            "and keep them within the schema's bounds."
        )
    return cells


def _cells_below(column: NumericColumn, edge: float) -> int:
    cuts = column.cut_points
    if edge <= column.low:
        return 0
    if edge > column.high:
        return len(cuts) + 1
    least = ceil(edge) if column.integer else edge
    index = int(np.searchsorted(cuts, least))
    if index < len(cuts) and cuts[index] == least:
        return index + 1
    before = cuts[index - 1] if index else column.low
    after = f"{cuts[index]:.15g}" if index < len(cuts) else "no upper end"
    raise InputError(
        f"{edge:.15g} falls inside a bin of {quoted(column.name)}. Use {before:.15g} or {after}, "
        "or change the bins in the schema."
    )


def _number(value: Any, column: NumericColumn) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and abs(value) <= MAX_MAGNITUDE):
        raise InputError(
            f"{quoted(column.name)} takes finite numbers such as 30, not {quoted(value)}."
        )
    return float(value)
