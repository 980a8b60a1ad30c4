"""Two census tables, their cells, and the distance between a real and a synthetic table."""

import json
from dataclasses import dataclass
from itertools import combinations
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from epsilean.core.arrays import FloatArray, IntArray

BINS, TRIPLES = 32, 300
ADULT_BOUNDS = {
    "age": (17, 90),
    "education_num": (1, 16),
    "capital_gain": (0, 99_999),
    "capital_loss": (0, 5_000),
    "hours_per_week": (1, 99),
    "fnlwgt": (0, 1_500_000),
}
ACS_BOUNDS = {
    "AGEP": (0, 99),
    "NOC": (0, 19),
    "NPF": (2, 20),
    "DENSITY": (16, 52_865),
    "PINCP": (-9_000, 1_341_000),
    "POVPIP": (0, 501),
}
ACS_WEIGHTS = ["PWGTP", "WGTP"]


@dataclass(frozen=True)
class Census:
    """Rows as text, and a schema's columns with bounds alone. "N" is a missing number."""

    frame: pd.DataFrame
    columns: dict[str, dict[str, Any]]

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(
            len(entry["values"]) if "values" in entry else _bins(entry) + ("missing" in entry)
            for entry in self.columns.values()
        )

    def codes(self, frame: pd.DataFrame) -> IntArray:
        """Number each value's cell: its category, one of at most 32 equal bins, or "missing"."""
        lines = []
        for name, entry in self.columns.items():
            if "values" in entry:
                lines.append(pd.Index(entry["values"]).get_indexer(frame[name].astype(str)))
                continue
            numbers = pd.to_numeric(frame[name], errors="coerce").to_numpy(float, na_value=np.nan)
            low, bins = entry["min"], _bins(entry)
            cells = np.floor((numbers - low) * bins / (entry["max"] + 1 - low)).clip(0, bins - 1)
            lines.append(np.nan_to_num(cells, nan=bins))
        return np.column_stack(lines).astype(np.int64)


def _bins(entry: dict[str, Any]) -> int:
    return int(min(BINS, entry["max"] - entry["min"] + 1))


def load(folder: Path, name: str) -> Census:
    """Read "adult" or "acs". Where no public list of categories is at hand, the data's stand in."""
    book: dict[str, Any] = {}
    if name == "adult":
        frame, bounds = pd.read_csv(folder / "adult.csv", dtype=str), ADULT_BOUNDS
    else:
        frame = pd.read_csv(folder / "acs-2019.csv", dtype=str).drop(columns=ACS_WEIGHTS)
        book, bounds = json.loads((folder / "acs-dictionary.json").read_text()), ACS_BOUNDS
    columns: dict[str, dict[str, Any]] = {}
    for column in frame:
        listed = book.get(column, {}).get("values", {})
        if column in bounds:
            low, high = bounds[column]
            columns[column] = {"min": low, "max": high, "integer": column != "DENSITY"}
            columns[column] |= {"missing": ["N"]} if "N" in listed else {}
        else:
            columns[column] = {"values": list(listed) or sorted(set(frame[column]))}
    return Census(frame, columns)


def distances(real: IntArray, made: IntArray, sizes: tuple[int, ...]) -> FloatArray:
    """Return the mean total variation over all columns, all pairs, and 300 fixed triples."""
    real, made = np.asfortranarray(real), np.asfortranarray(made)

    def variation(columns: tuple[int, ...]) -> float:
        shape = [sizes[column] for column in columns]
        cells = (
            np.ravel_multi_index([rows[:, c] for c in columns], shape) for rows in (real, made)
        )
        one, other = (np.bincount(own, minlength=prod(shape)) / len(own) for own in cells)
        return float(np.abs(one - other).sum() / 2)

    singles, pairs, triples = (list(combinations(range(len(sizes)), way)) for way in (1, 2, 3))
    triples = [triples[i] for i in np.random.RandomState(0).permutation(len(triples))[:TRIPLES]]
    return np.array([np.mean([*map(variation, tables)]) for tables in (singles, pairs, triples)])
