"""The schema: everything that is publicly known about a table. Nothing here reads data."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilean.errors import InputError
from epsilean.tables.columns import CategoricalColumn, Column, NumericColumn
from epsilean.tables.entries import FileOptions, parse_column, parse_file_options, parse_name
from epsilean.tables.header import Header
from epsilean.tables.limits import MAX_RULES, MAX_SCHEMA_COLUMNS
from epsilean.tables.rules import Impossible, Ordered, Rule, parse_rules
from epsilean.tables.shapes import ANYTHING, Shape, listing
from epsilean.text import fold, quoted, read_toml

__all__ = ["CategoricalColumn", "Column", "NumericColumn", "Schema", "load_schema"]

_DOCUMENT = Shape(
    columns=(ANYTHING, "a table"),
    file=(ANYTHING, "a table"),
    impossible=(listing(MAX_RULES), "a list of rules, each under a line [[impossible]]"),
    ordered=(listing(MAX_RULES), "a list of rules, each under a line [[ordered]]"),
)


@dataclass(frozen=True)
class Schema:
    """The columns that a release uses, in order.

    Clustering sees *features*: one for each numeric column, and one in [0, 1] for each category.
    Synthesis sees *cells*: each value falls in exactly one cell of its column.
    """

    columns: tuple[Column, ...]
    file: FileOptions = field(default_factory=FileOptions)
    impossible: tuple[Impossible, ...] = ()
    ordered: tuple[Ordered, ...] = ()

    def __post_init__(self) -> None:
        if not self.columns:
            raise InputError(
                "The schema has no columns. Under [columns], describe each one that you want to "
                "use, like age = { min = 0, max = 120 }."
            )
        _require_few_columns(len(self.columns))
        name, count = Counter(self.names).most_common(1)[0]
        if count > 1:
            raise InputError(f"Column {quoted(name)} is listed twice. Remove one.")

    @classmethod
    def from_bounds(cls, bounds: Any, names: Iterable[str] | int = ()) -> "Schema":
        """Make numeric columns from `{name: (low, high)}`, or from `(low, high)` and `names`.

        `low` and `high` are each one number, or one for each column: by name, if they have
        names as a pandas series does. `names` may be a count.
        """
        if isinstance(bounds, Mapping):
            pairs = [(name, _pair(pair)) for name, pair in bounds.items()]
        else:
            names = positional_names(names) if isinstance(names, int) else tuple(names)
            sides = _pair(bounds)
            # Columns without names are in the order of the bounds' names.
            unnamed = names == positional_names(len(names))
            order = next(filter(None, map(_names_of, sides)), names) if unnamed else names
            low, high = (_for_each_column(_by_name(side, order), len(names)) for side in sides)
            pairs = list(zip(names, zip(low, high, strict=True), strict=True))
        parsed: dict[str, Column] = {}
        for name, (a, b) in pairs:
            if repr((a, b)) not in parsed:  # a wide table has few distinct pairs
                parsed[repr((a, b))] = parse_column(name, {"min": a, "max": b})
        return cls(tuple(replace(parsed[repr(ends)], name=parse_name(n)) for n, ends in pairs))

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each column."""
        return tuple(column.name for column in self.columns)

    @property
    def rules(self) -> tuple[Rule, ...]:
        """What every row of a synthetic table obeys."""
        return (*self.impossible, *self.ordered)

    def select(self, names: Iterable[str]) -> "Schema":
        """Keep only the named columns, in the order given, and the rules among them."""
        positions = Header(self.names, "the schema").locate(list(names))
        kept = {self.columns[position].name: self.columns[position] for position in positions}
        chains = (tuple(name for name in rule.names if name in kept) for rule in self.ordered)
        return replace(
            self,
            columns=tuple(kept.values()),
            impossible=tuple(rule for rule in self.impossible if kept.keys() >= set(rule.names)),
            ordered=tuple(Ordered(chain) for chain in chains if len(chain) > 1),
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of cells of each column."""
        return tuple(column.size for column in self.columns)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The name of each feature: `age`, or `sex=Female`."""
        names: list[str] = []
        for column in self.columns:
            if isinstance(column, NumericColumn):
                names.append(column.name)
            else:
                names += [f"{column.name}={value}" for value in column.values]
        return tuple(names)

    @property
    def feature_spans(self) -> list[slice]:
        """Where each column's features are."""
        return [slice(*ends) for ends in pairwise(accumulate(self._widths, initial=0))]

    @property
    def feature_weights(self) -> NDArray[np.float64]:
        """The weight of each feature, which is its column's."""
        return np.repeat([column.weight for column in self.columns], self._widths)

    @property
    def feature_bounds(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The least and the greatest value of each feature."""
        ends = [(c.low, c.high) if isinstance(c, NumericColumn) else (0, 1) for c in self.columns]
        low, high = np.array(ends, np.float64).T.repeat(self._widths, axis=1)
        return low, high

    @property
    def _widths(self) -> list[int]:
        return [1 if isinstance(c, NumericColumn) else len(c.values) for c in self.columns]

    def to_features(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Turn values that were read, of shape (columns, n), into features of shape (n, d).

        A missing category is NaN in all its features.
        """
        if all(isinstance(column, NumericColumn) for column in self.columns):
            return np.ascontiguousarray(values.T)
        spans = self.feature_spans
        features = np.zeros((values.shape[1], spans[-1].stop))
        rows = np.arange(len(features))
        for column, column_values, span in zip(self.columns, values, spans, strict=True):
            if isinstance(column, NumericColumn):
                features[:, span.start] = column_values
            else:
                absent = np.isnan(column_values)
                features[rows, span.start + np.where(absent, 0, column_values).astype(np.intp)] = 1
                features[absent, span] = np.nan
        return features

    def to_json(self) -> dict[str, Any]:
        """Return plain values, from which `load_schema` makes the same schema."""
        options = {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in asdict(self.file).items()
            if value is not None
        }
        document = {
            "columns": {column.name: column.to_json() for column in self.columns},
            "file": options,
            "impossible": [rule.to_json() for rule in self.impossible],
            "ordered": [rule.to_json() for rule in self.ordered],
        }
        return {key: part for key, part in document.items() if part}


def load_schema(source: str | os.PathLike[str] | Mapping[str, Any] | Schema) -> Schema:
    """Load a TOML file, or a dict shaped like the whole file or like its `[columns]` table."""
    if isinstance(source, Schema):
        return source
    if isinstance(source, str | os.PathLike):
        source = read_toml(source, "schema")
    if not isinstance(source, Mapping):
        raise InputError(
            'The schema must be the path of a TOML file, or a dict like {"age": {"min": 0, '
            f'"max": 120}}}}, not {type(source).__name__}.'
        )
    if not any(_is_table_of_columns(key, value) for key, value in source.items()):
        rules = {k: source[k] for k in ("impossible", "ordered") if isinstance(source.get(k), list)}
        source = {"columns": {k: v for k, v in source.items() if k not in rules}, **rules}
    document = _DOCUMENT.check(source, "The schema")
    columns = document.get("columns", {})
    if not isinstance(columns, Mapping):
        raise InputError("The schema's columns must be a table that begins with [columns].")
    _require_few_columns(len(columns))
    schema = Schema(
        tuple(parse_column(name, entry) for name, entry in columns.items()),
        parse_file_options(document.get("file", {})),
    )
    impossible, ordered = parse_rules(document, schema.columns)
    return replace(schema, impossible=impossible, ordered=ordered)


def positional_names(count: int) -> tuple[str, ...]:
    """Name columns that have no names as scikit-learn does."""
    _require_few_columns(count)
    return tuple(f"x{position}" for position in range(count))


def _is_table_of_columns(key: object, value: object) -> bool:
    """Tell `[columns]`, however misspelled, from the entry of one column."""
    if not isinstance(value, Mapping):
        return False
    if not value:
        return isinstance(key, str) and fold(key) == "columns"
    lists_values = isinstance(value.get("values"), list)
    return not lists_values and any(isinstance(entry, Mapping) for entry in value.values())


def _require_few_columns(count: int) -> None:
    if count > MAX_SCHEMA_COLUMNS:
        raise InputError(
            f"There are {count:,} columns, and the limit is {MAX_SCHEMA_COLUMNS:,}. Use fewer."
        )


def _pair(bounds: Any) -> tuple[Any, Any]:
    try:
        if not isinstance(bounds, str | bytes | set | Mapping):
            low, high = bounds
            return low, high
    except (TypeError, ValueError):
        pass
    raise InputError(f"Bounds must be a pair (low, high), not {quoted(bounds)}.")


def _names_of(side: Any) -> tuple[str, ...]:
    names = tuple(side.keys()) if hasattr(side, "keys") else ()
    return names if all(isinstance(name, str) for name in names) else ()


def _by_name(side: Any, names: tuple[str, ...]) -> Any:
    """Put bounds that carry names in the columns' order, unless they are in it already."""
    header = Header(_names_of(side), "the bounds")
    if not header.names:
        return side
    found = [header.matches(name) for name in names]
    values = [value for _, value in side.items()]
    if not all(found) and all(not at or position in at for position, at in enumerate(found)):
        return values
    return [values[position] for position in header.locate(names)]


def _for_each_column(side: Any, count: int) -> Sequence[Any]:
    if isinstance(side, np.ndarray | np.datetime64) and side.dtype.kind == "M":
        side = side.astype("datetime64[D]")  # nanoseconds would become integers
    values = np.asarray(side, dtype=object)
    if values.shape not in ((), (count,)):
        raise InputError(
            f"The bounds have {values.size} entries, but the data has {count} columns. "
            "Give bounds=(low, high), where each is one number, or one for every column."
        )
    return list(np.broadcast_to(values, (count,)))
