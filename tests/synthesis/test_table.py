"""How released values are typed and written."""

from datetime import date

import numpy as np
import pytest

from epsilean.synthesis.stored import with_codes
from epsilean.synthesis.table import SyntheticTable
from epsilean.tables.schema import load_schema
from epsilean.vault.reading.table import open_table

NAN = np.nan
# Each column's entry, two values, and what a frame holds for them.
CASES = {
    "flag": ({"values": ["no", "yes"], "type": "boolean", "missing": "?"}, [1, NAN], [True, None]),
    "code": ({"values": ["01", "02"], "type": "integer", "missing": -9}, [1, NAN], [2, None]),
    "zip": ({"values": [1000, 2000], "type": "text", "missing": "N"}, [0, NAN], ["1000", None]),
    "dose": ({"values": [0.5, 1], "type": "number"}, [0, 1], [0.5, 1.0]),
    "day": ({"values": [date(2021, 1, 5)], "missing": ""}, [0, NAN], [date(2021, 1, 5), None]),
    "seen": ({"min": "1970-01-01", "max": "1971-01-01"}, [0, 0], [date(1970, 1, 1)] * 2),
    "pay": ({"min": 0, "max": 9, "type": "number", "missing": -1}, [1.125, NAN], [1.125, None]),
    "kids": ({"min": 0, "max": 9, "integer": True, "missing": -1}, [3, NAN], [3, None]),
    "age": ({"min": 0, "max": 9, "integer": True, "missing": "N"}, [3, NAN], [3, None]),
    "word": ({"values": [False, True], "missing": "=N"}, [1, NAN], [True, None]),
}
SCHEMA = load_schema({name: entry for name, (entry, _, _) in CASES.items()})
VALUES = np.array([values for _, values, _ in CASES.values()])
TABLE = SyntheticTable.from_values(SCHEMA, VALUES)


def test_every_missing_value_is_null_in_a_frame():
    expected = {name: held for name, (_, _, held) in CASES.items()}
    assert repr(TABLE.to_frame("pyarrow").to_pydict()) == repr(expected)
    assert TABLE.to_frame("polars").to_dict(as_series=False) == expected


@pytest.mark.parametrize("rows", [[], [0], [1]])
def test_the_types_of_a_frame_do_not_depend_on_its_rows(rows):
    part = SyntheticTable.from_values(SCHEMA, VALUES[:, rows])
    types = TABLE.to_frame("pandas").dtypes
    assert part.to_frame("pandas").dtypes.equals(types)
    assert (types["flag"], types["code"], types["seen"].kind) == ("boolean", "Int64", "M")
    assert part.to_frame("pyarrow").schema == TABLE.to_frame("pyarrow").schema


def test_the_same_schema_reads_the_table_back(tmp_path):
    (tmp_path / "t.csv").write_bytes(TABLE.to_csv())
    expected = SCHEMA.to_features(VALUES)
    for data in (tmp_path / "t.csv", *map(TABLE.to_frame, ("pandas", "polars", "pyarrow"))):
        assert np.array_equal(
            open_table(data, SCHEMA, "replace").all_features(), expected, equal_nan=True
        )


def test_a_stored_release_keeps_the_codes_and_the_text_that_it_had():
    frame = with_codes(TABLE).to_frame("pyarrow").to_pydict()
    assert (frame["kids"], frame["word"]) == ([3, -1], ["true", "=N"])
    assert (frame["age"], frame["flag"]) == ([3, None], [True, None])
