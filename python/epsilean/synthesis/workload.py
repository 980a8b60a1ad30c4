"""The counting queries that a synthetic table should answer well."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, combinations
from math import comb, prod
from pathlib import Path
from typing import Any, Literal

import numpy as np

from epsilean.core.arrays import IntArray
from epsilean.errors import InputError
from epsilean.release.report.markup import counted
from epsilean.synthesis.limits import MAX_FAVORED_MARGINALS
from epsilean.synthesis.query_file import Columns, Conjunction, parse_queries
from epsilean.tables.rules import Condition
from epsilean.tables.schema import Schema
from epsilean.text import quoted, read_toml, suggestion

Queries = str | os.PathLike[str] | Mapping[str, Any]

_CHOICES = "marginals:W (such as marginals:2), thresholds, points or the path of a query file"


@dataclass(frozen=True)
class Workload:
    """A class of queries by its name, or every cell of some marginals and some conjunctions.

    A conjunction is of runs of cells or, for the adaptive method, of `conditions` on values.
    """

    schema: Schema
    name: str
    marginals: tuple[Columns, ...] = ()
    conjunctions: tuple[Conjunction, ...] = ()
    conditions: tuple[tuple[Condition, ...], ...] = ()

    @property
    def cells(self) -> int:
        return prod(self.schema.shape)

    @property
    def countable(self) -> Literal["thresholds", "points"] | None:
        """The class's name, if the Net mechanism can sample for it without listing the net."""
        if self.name == "thresholds":
            return "thresholds"
        return "points" if self.name == "points" else None

    @property
    def n_queries(self) -> int:
        if self.countable:
            return self.cells
        shape = self.schema.shape
        return len(self.conjunctions) + sum(prod(shape[c] for c in m) for m in self.marginals)

    def describe_queries(self) -> str:
        return counted(self.n_queries, "query", "queries")

    def column_sets(self) -> list[Columns]:
        """Return the distinct sets of columns whose marginals answer all the queries."""
        if self.countable:
            return [tuple(range(len(self.schema.columns)))]
        positions = {name: position for position, name in enumerate(self.schema.names)}
        valued = ([positions[one.name] for one in query] for query in self.conditions)
        queried = (tuple(sorted(columns)) for columns in (*self.conjunctions, *valued))
        return list(dict.fromkeys([*self.marginals, *queried]))

    def unused_columns(self) -> list[int]:
        used = {column for columns in self.column_sets() for column in columns}
        return [column for column in range(len(self.schema.columns)) if column not in used]

    def matrix(self) -> IntArray:
        """Return one row of zeros and ones for each query, over the cells in row-major order."""
        shape = self.schema.shape
        codes = np.unravel_index(np.arange(self.cells), shape)
        rows = []
        for marginal in self.marginals:
            sizes = [shape[column] for column in marginal]
            entries = np.ravel_multi_index([codes[column] for column in marginal], sizes)
            rows.append(entries == np.arange(prod(sizes))[:, None])
        for conjunction in self.conjunctions:
            met = [np.isin(codes[column], [*chain(*runs)]) for column, runs in conjunction.items()]
            rows.append(np.all(met, axis=0))
        return np.vstack(rows).astype(np.int64)

    def to_json(self) -> object:
        """Describe the queries for a receipt, where a run of cells is its first and last."""
        if self.name != "file":
            return None if self.name == "none" else self.name
        names = self.schema.names
        valued = [{one.name: one.to_json() for one in query} for query in self.conditions]
        return {
            "marginals": [[names[column] for column in marginal] for marginal in self.marginals],
            "cells": [
                {names[column]: [[r[0], r[-1]] for r in runs] for column, runs in query.items()}
                for query in self.conjunctions
            ],
        } | ({"queries": valued} if valued else {})


def read_workload(queries: Queries | None, schema: Schema, method: str | None = "net") -> Workload:
    """Read the `queries` argument, as `parse_queries` does for the method that the user named."""
    if queries is None:
        return Workload(schema, "none")
    if isinstance(queries, str) and (named := _read_name(queries.strip(), schema)):
        return named
    if isinstance(queries, str | os.PathLike):
        queries = read_toml(queries, "query file")
    if not isinstance(queries, Mapping):
        raise InputError(f"queries must be {_CHOICES}, not {quoted(queries)}.")
    return Workload(schema, "file", *parse_queries(queries, schema, method))


def _read_name(text: str, schema: Schema) -> Workload | None:
    """Return the class of queries with this name, or None if the text is a path."""
    n_columns = len(schema.columns)
    if text == "thresholds" and n_columns > 1:
        raise InputError(
            f"thresholds are for one ordered column, and there are {n_columns}. "
            "Choose one with --columns, or use --queries marginals:2."
        )
    if text in ("thresholds", "points"):
        return Workload(schema, text)
    if text == "marginals" or text.startswith("marginals:"):
        match = re.fullmatch(r"marginals:\s*([0-9]{1,4})", text)
        width = int(match[1]) if match else 0
        if not 1 <= width <= n_columns:
            raise InputError(
                f"In marginals:W, W is the number of columns in each marginal, from 1 to "
                f"{n_columns} here. Write marginals:{min(2, n_columns)}, say, not {quoted(text)}."
            )
        if comb(n_columns, width) > MAX_FAVORED_MARGINALS:
            raise InputError(
                f"{text} makes {comb(n_columns, width):,} marginals, and the limit is "
                f"{MAX_FAVORED_MARGINALS:,}. Use a smaller W, or list some in a query file."
            )
        return Workload(schema, f"marginals:{width}", tuple(combinations(range(n_columns), width)))
    if re.fullmatch(r"[\w:= -]{0,100}", text) and not Path(text).is_file():
        hint = suggestion(text, ["marginals:2", "thresholds", "points"])
        raise InputError(f"queries must be {_CHOICES}, not {quoted(text)}.{hint}")
    return None
