import json
import re
from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from epsilean import text
from epsilean.errors import InputError
from epsilean.tables.schema import Schema, load_schema
from epsilean.vault.reading.cells import CellReader, Notation, Status

TOML = """\
[columns]
age = { min = 17, max = 90, integer = true }
income = { min = 0, max = 200000, bins = 20, missing = ["N"], fill = 0 }
city = { values = ["Zürich", "Bern"] }
"""
COLUMNS = {
    "age": {"min": 17, "max": 90, "integer": True},
    "income": {"min": 0, "max": 200000, "bins": 20, "missing": ["N"], "fill": 0},
    "city": {"values": ["Zürich", "Bern"]},
}
SCHEMA = load_schema(COLUMNS)


def column(**entry):
    return load_schema({"x": entry}).columns[0]


def test_categories_are_one_hot_features_and_a_missing_value_is_the_last_cell():
    assert SCHEMA.feature_names == ("age", "income", "city=Zürich", "city=Bern")
    assert np.array(SCHEMA.feature_bounds).tolist() == [[17, 0, 0, 0], [90, 200000, 1, 1]]
    assert SCHEMA.shape == (74, 21, 2)
    assert SCHEMA.columns[1].labels[-2:] == ("195000", "N")


def test_a_schema_survives_a_receipt():
    schema = load_schema({"columns": COLUMNS, "file": {"decimal": ",", "names": list(COLUMNS)}})
    assert load_schema(json.loads(json.dumps(schema.to_json()))) == schema
    assert SCHEMA.to_json() == {"columns": COLUMNS}


def test_labels_types_weights_and_dates_survive_a_receipt():
    first, last = date(2021, 1, 1), date(2021, 12, 31)
    entries = {
        "sex": {"values": [1, 2], "labels": ["Male", ""], "description": "At birth", "weight": 2},
        "smokes": {"values": [False, True], "type": "boolean"},
        "seen": {"min": first, "max": np.datetime64(last, "ns"), "edges": ["2021-03-01"]},
        "pay": {"min": 0, "max": 9, "decimal": ",", "thousands": " ", "units": True},
        "born": {"min": first, "max": last, "format": "%m/%d/%Y"},
        "wed": {"values": [False, True], "aliases": {"ja": True}},
        "day": {"values": [first, datetime(2021, 1, 2)], "missing": last},
    }
    schema = load_schema(entries)
    assert load_schema(json.loads(json.dumps(schema.to_json()))) == schema
    sex, _, seen, *_, day = schema.columns
    assert (sex.labels, sex.cell_names) == (("1", "2"), ("Male", "2"))
    assert seen.cell_names == ("2021-01-01 to 2021-02-28", "2021-03-01 to 2021-12-31")
    assert (day.type, day.labels) == ("date", ("2021-01-01", "2021-01-02", "2021-12-31"))


def test_cells_are_counted_without_being_listed():
    fine = column(min=0, max=1, bins=10**6)
    assert fine.size == 10**6
    assert "cut_points" not in vars(fine)
    assert not column(min=0, max=1).has_cells
    assert not column(min=0, max=10**6, integer=True).has_cells


def test_columns_may_be_named_like_the_tables_of_a_schema():
    entries = {"columns": {"min": 0, "max": 1}, "file": {"values": ["a"]}}
    assert load_schema(entries).names == ("columns", "file")
    assert load_schema({"columns": entries}) == load_schema(entries)


@pytest.mark.parametrize(
    "saved",
    [
        TOML.encode(),
        TOML.encode("utf-8-sig"),
        TOML.encode("utf-16"),
        TOML.encode("utf-16-be"),
        TOML.encode("cp1252"),
        TOML.replace("\n", "\r\n").encode(),
        TOML.replace("\n", "\r").encode(),
        TOML.replace("[columns]", "[Columns]").replace("min", "Min").encode(),
        TOML.replace('"Bern"', "“ Bern”").replace(" = ", "\xa0= ").encode(),
        f"```toml\n{TOML}\n```\n".encode(),
    ],
    ids=range(10),
)
def test_a_schema_file_means_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "schema.toml").write_bytes(saved)
    assert load_schema(tmp_path / "schema.toml") == SCHEMA


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("[colums]\nx = { min = 0, max = 1 }", 'Did you mean "columns"?'),
        ("[columns]\nx = { min = 0, maxx = 1 }", 'Did you mean "max"?'),
        ('[columns]\nx = { categories = ["a"] }', 'Did you mean "values"?'),
        ("[columns]", "no columns"),
        ("x = { }", "no bounds or categories"),
        ("x = { min = 0 }", "never read from the data"),
        ("x = { min = 1, max = 1 }", "min less than max"),
        ("x = { min = 0, max = inf }", "finite"),
        ("x = { min = nan, max = 1 }", "finite"),
        ("x = { min = 0, max = 1,5 }", "decimal point"),
        ("x = { min = 0, max = 1, integer = True }", "lower case"),
        ("x = { min = 0, max = 1.5, integer = true }", "must be whole"),
        ("x = { min = 0, max = 1, fill = 2 }", "between min and max"),
        ("x = { min = 0, max = 1, bins = 0 }", "number of bins"),
        ("x = { min = 0, max = 1, bins = 2, edges = [0.5] }", "both bins and edges"),
        ("x = { edges = [0, 2, 1] }", "edges that increase"),
        ("x = { edges = [0, 0.2, 0.4, 3], integer = true }", "holds no integer"),
        ('x = { values = ["a", "a "] }', "twice"),
        ('x = { values = "a" }', "must be a list"),
        ('x = { values = ["a"], min = 0 }', "both values and min"),
        ('x = { values = ["a"], missing = ["a"] }', "both values and missing"),
        ('x = { values = ["a"], fill = "b" }', "one of its values"),
        ('x = { values = [1, 2], labels = ["a"] }', "one label for each value"),
        ('x = { min = 0, max = 1, labels = ["a"] }', "labels but no values"),
        ('x = { values = [1], type = "int" }', 'one of "boolean", "integer"'),
        ('x = { values = [1, "N"], type = "integer" }', "move it to missing"),
        ('x = { values = ["1", "01"], type = "integer" }', "are the same"),
        ('x = { values = ["maybe"], type = "boolean" }', "change the type"),
        ('x = { values = ["a"], aliases = { b = "c" } }', "map new words to its values"),
        ('x = { min = 0, max = 1, decimal = ",", thousands = "," }', "the same mark"),
        ('x = { min = 0, max = 1, thousands = "e" }', "no digit, sign or e"),
        ('x = { min = 0, max = 1, format = "%Y" }', "needs dates"),
        ('x = { min = 2021-01-01, max = 2021-02-01, format = "mm/dd/yyyy" }', "as for strptime"),
        ("x = { min = 0, max = 1, weight = 0 }", "leave it out"),
        ("x = { min = 0, max = 1, weight = nan }", "from 0.001 to 1000"),
        ("x = { min = 0, max = 1, description = 3 }", "text in quotes"),
        ("x = { min = 2021-01-01, max = 5 }", "Give a date"),
        ('x = { min = 0, max = 5, type = "date" }', "Give a date"),
        ('x = { min = 2021-01-01, max = 2021-02-01, type = "text" }', "Remove the type"),
        ('[columns]\nx = { values = ["a"] }\n[file]\nencoding = "rot13"', "unknown encoding"),
        ('[columns]\nx = { values = ["a"] }\n[file]\ndecimals = ","', 'Did you mean "decimal"?'),
        pytest.param("x = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("x = " + "1" * 5000, "not valid TOML", id="long"),
    ],
)
def test_a_mistake_in_a_schema_is_named(tmp_path, written, message):
    (tmp_path / "schema.toml").write_text(written)
    with pytest.raises(InputError, match=re.escape(message)):
        load_schema(tmp_path / "schema.toml")


def test_a_misspelled_or_oversized_file_is_named(tmp_path, monkeypatch):
    (tmp_path / "schema.toml").write_text(TOML)
    with pytest.raises(InputError, match=r'Did you mean "schema\.toml"'):
        load_schema(tmp_path / "shema.toml")
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        load_schema(tmp_path / "schema.toml")


def test_selecting_keeps_the_order_given_and_suggests_a_spelling():
    assert SCHEMA.select([" City", "age"]).names == ("city", "age")
    with pytest.raises(InputError, match='Did you mean "income"'):
        SCHEMA.select(["incme"])
    with pytest.raises(InputError, match="the same column"):
        SCHEMA.select(["age", "AGE"])


def test_bounds_are_given_for_all_columns_for_each_or_by_name():
    by_name = Schema.from_bounds({"x0": (0, 1), "x1": (0, 2)})
    assert Schema.from_bounds((0, np.array([1, 2])), 2) == by_name
    days = np.array(["2021-01-01", "2021-12-31"], "datetime64[ns]")
    assert Schema.from_bounds(days, 1).columns[0].is_date
    for bounds in (None, 1, (0, 1, 2), (0, [1, 2, 3]), (0, np.inf), (1, 0), {"x": 1}):
        with pytest.raises(InputError):
            Schema.from_bounds(bounds, 2)
    with pytest.raises(InputError, match="the limit is 10,000"):
        Schema.from_bounds((0, 1), 10**9)


def test_synthesis_refuses_a_real_column_without_bins():
    with pytest.raises(InputError, match="give it bins"):
        _ = Schema.from_bounds((0, 1), 1).shape


def cell_of(column, value):
    """Find the cell in which synthesis counts a value, or None if the value cannot be read."""
    number, status = CellReader(column, Notation()).read(value)
    if status == Status.MISSING:
        return column.size - 1
    return int(column.cells_of(np.array([number]))[0]) if status == Status.READ else None


def test_a_bin_holds_its_lower_edge_and_the_last_also_its_upper():
    tenths = column(min=0, max=1, bins=10)
    assert [cell_of(tenths, x) for x in (-5, 0, 0.29, 0.3, 0.7, 1, 5)] == [0, 0, 2, 3, 7, 9, 9]
    ages = column(min=0, max=99, integer=True, edges=[18, 65])
    assert [cell_of(ages, x) for x in (17, 18, 64, 65, 99, "?")] == [0, 1, 1, 2, 2, None]


@given(
    low=st.integers(-(10**6), 10**6),
    width=st.integers(1, 10**6),
    unit=st.sampled_from([None, 1, 1e-9, 0.1, 1e20]),
    bins=st.integers(1, 40),
)
@example(low=0, width=2, unit=1, bins=1)  # the middle is the code for a missing value
@example(low=1, width=1, unit=1, bins=4)  # the middles have three decimals
def test_every_label_reads_back_into_its_own_cell(low, width, unit, bins):
    scale, missing = unit or 1, ["1"] if unit else ["N"]
    bounds = {"min": low * scale, "max": (low + width) * scale}
    binned = column(**bounds, integer=unit is None, bins=bins, missing=missing)
    assert [cell_of(binned, label) for label in binned.labels] == list(range(binned.size))


SCALARS = st.one_of(
    st.none(), st.booleans(), st.integers(-3, 30), st.integers(), st.floats(), st.text(max_size=4)
)
ANYTHING = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(SCALARS, inner))
KEYS = st.sampled_from(
    [
        "min",
        "max",
        "integer",
        "bins",
        "edges",
        "values",
        "missing",
        "fill",
        "labels",
        "weight",
        "format",
        "thousands",
        "aliases",
    ]
)
FILE_KEYS = st.sampled_from(["delimiter", "decimal", "encoding", "sheet", "names"])


def use(source):
    with suppress(InputError):
        schema = load_schema(source)
        assert load_schema(json.loads(json.dumps(schema.to_json()))) == schema
        assert all(len(each.labels) == each.size for each in schema.columns if each.size < 999)


@given(st.sampled_from(list(COLUMNS.values())), KEYS, FILE_KEYS, ANYTHING)
@example({}, "values", "names", [10**5000])
@example({}, "values", "encoding", "\ud800")
def test_only_input_errors_come_out_of_a_schema_dict(entry, key, file_key, anything):
    use(anything if not isinstance(anything, str) else {anything: entry})
    use({"x": {**entry, key: anything}})
    use({"columns": {"x": entry}, "file": {file_key: anything}})


@given(st.integers(0, len(TOML)), st.integers(0, 9), st.binary(max_size=6))
def test_only_input_errors_come_out_of_a_schema_file(tmp_path_factory, at, removed, inserted):
    path, saved = tmp_path_factory.getbasetemp() / "fuzzed.toml", TOML.encode()
    path.write_bytes(saved[:at] + inserted + saved[at + removed :])
    use(path)
