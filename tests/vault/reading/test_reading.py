import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from epsilean.errors import InputError
from epsilean.tables.schema import Schema, load_schema
from epsilean.vault.reading import table as reading
from epsilean.vault.reading.table import column_names, open_table

pytestmark = pytest.mark.filterwarnings("error")

UNIT_SQUARE = Schema.from_bounds((0, 1), 2)
SCHEMA = load_schema(
    {
        "age": {"min": 0, "max": 9, "integer": True, "missing": ["N"], "fill": 2},
        "pet": {"values": ["cat", "dog", 3], "missing": ["?"]},
    }
)
COLUMNS = {
    "pet": ["dog", "?", "cat", "eel", "dog", None],
    "unused": [1, 2, 3, 4, 5, 6],
    "age": ["4", "N", "77", "1", "old", None],
}


def codes(source, neighbors, schema=SCHEMA):
    return [
        row for block in open_table(source, schema, neighbors).codes() for row in block.tolist()
    ]


@pytest.mark.parametrize(
    "source",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS, dtype=object),
        pd.DataFrame(COLUMNS).astype("category"),
        pd.DataFrame(COLUMNS).astype("string[python]"),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"pet": pl.Categorical}),
        pa.table(COLUMNS),
        list(zip(COLUMNS["age"], COLUMNS["pet"], strict=True)),
        pa.table(COLUMNS).to_pylist(),
        np.array([COLUMNS["age"], COLUMNS["pet"]]).T,
    ],
    ids=range(11),
)
def test_every_container_is_repaired_by_the_same_rule(source):
    for neighbors in ("add-remove", "replace"):
        assert codes(source, neighbors) == [[4, 1], [10, 3], [9, 0], [1, 3], [2, 1], [2, 3]]
    none, dog = [np.nan] * 3, [0, 1, 0]
    features = [[4, *dog], [2, *none], [9, 1, 0, 0], [1, *none], [2, *dog], [2, *none]]
    np.testing.assert_array_equal(open_table(source, SCHEMA, "add-remove").all_features(), features)


@pytest.mark.parametrize(
    "source",
    [
        np.array([[np.nan, 1], [np.inf, -np.inf]], np.float32),
        np.array([[None, 1], [10**400, -(10**400)]]),
        np.array([[Decimal("sNaN"), True], [Decimal(3), "-1"]]),
        np.ma.masked_equal([[7, 1], [2, -1]], 7),
        [[np.ma.masked, 1], [1, 0]],
        [[[1, 2], 1], [1, 0]],
        pd.DataFrame([[None, 1], [5, -5]], dtype="Int64"),
        pd.DataFrame([[pd.NaT, 1], [1.0, "0"]], dtype=object),
        pl.DataFrame({"x0": [None, 1.5], "x1": [True, False]}),
        pl.DataFrame({"x0": pl.Series([object(), 1], dtype=pl.Object), "x1": [1, 0]}),
        np.array([(np.nan, 1), (1, 0)], dtype=[("x0", "f2"), ("x1", "u1")]),
    ],
    ids=range(11),
)
def test_nan_infinity_none_and_masked_values_neither_raise_nor_warn(source):
    features = open_table(source, UNIT_SQUARE, "add-remove").all_features()
    np.testing.assert_array_equal(features, [[np.nan, 1], [1, 0]])


CELLS = st.one_of(
    st.sampled_from([1, 3, 3.0, "3", "dog", " DOG", "N", "?", None, True, pd.NA, b"\xff", [], {}]),
    st.floats(),
    st.integers(),
    st.text(max_size=3),
    st.decimals(),
    st.datetimes(),
    st.complex_numbers(),
)


@pytest.mark.slow
@pytest.mark.parametrize("neighbors", ["add-remove", "replace"])
@given(st.lists(st.tuples(CELLS, CELLS), max_size=6))
def test_one_row_never_changes_how_another_is_read(neighbors, rows):
    alone = [code for row in rows for code in codes([row], neighbors)]
    assert codes(rows, neighbors) == alone
    assert codes(pd.DataFrame(rows, columns=["age", "pet"], dtype=object), neighbors) == alone
    assert len(alone) == len(rows)


def test_a_null_that_turns_integer_codes_into_floats_changes_no_other_row():
    frame = pd.DataFrame({"age": [1, 1], "pet": [3, None]})
    assert codes(frame, "add-remove") == [[1, 2], [1, 3]]


def test_dates_match_categories_written_as_iso_dates():
    schema, day = (
        load_schema({"day": {"values": ["-", "2020-01-31"], "fill": "-"}}),
        datetime.datetime(2020, 1, 31),
    )
    for make in (dict, pd.DataFrame, pl.DataFrame):
        assert codes(make({"day": [day, None]}), "add-remove", schema) == [[1], [0]]


def test_a_float_array_is_handed_on_uncopied_only_if_the_simple_rule_covers_it():
    array = np.zeros((3, 2), np.float32)
    assert open_table(array, UNIT_SQUARE, "replace").array is array
    assert open_table(array, SCHEMA, "replace").array is None
    assert open_table(np.ma.array(array), UNIT_SQUARE, "replace").array is None


def test_reading_leaves_the_callers_array_alone():
    array = np.array([[np.nan, 5.0]])
    open_table(array, UNIT_SQUARE, "replace").all_features()
    np.testing.assert_array_equal(array, [[np.nan, 5.0]])


def test_blocks_are_bounded_repeatable_and_report_progress(monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_CELLS", 600)
    array, seen = np.linspace(0, 1, 1400).reshape(-1, 2), []
    table = open_table(array, UNIT_SQUARE, "add-remove", seen.append)
    assert [len(block) for block in table.features()] == [300, 300, 100]
    assert seen == [300, 600, 700]
    np.testing.assert_array_equal(np.concatenate(list(table.features())), array)


@pytest.mark.parametrize("source", [[], np.empty((0, 2)), pl.DataFrame({"x0": [], "x1": []})])
def test_an_empty_table_has_the_usual_shape(source):
    assert open_table(source, UNIT_SQUARE, "add-remove").all_features().shape == (0, 2)
    assert open_table(source, UNIT_SQUARE, "add-remove").check().messages() == []


def test_repairs_are_counted_and_explained():
    repairs = open_table(COLUMNS, SCHEMA, "add-remove").check()
    assert (repairs.rows, repairs.heavy) == (6, False)
    report = "\n".join(repairs.messages())
    for fact in (
        "1 cell is missing: empty",
        '"old" in data row 5',
        '"eel" in data row 4',
        "outside 0 to 9",
    ):
        assert fact in report
    assert open_table([[0, 0]] * 99 + [[0, 2]] * 11, UNIT_SQUARE, "replace").check().heavy


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros(4), "Reshape your data"),
        (np.zeros((4, 3)), "3 columns without names, but 2"),
        (np.zeros((4, 2), complex), "Complex"),
        (sparse.eye(2), "toarray"),
        (sparse.dok_array((2, 2)), "toarray"),
        (pl.LazyFrame({"x0": [1]}), "Collect it"),
        (pd.DataFrame({"x0": [1], "xx1": [1]}), 'Did you mean "xx1"'),
        (pd.DataFrame([[1, 2, 3]], columns=["x0", "x1", "x1"]), "Rename one"),
        ({"x0": [1], "x1": []}, "same length"),
        (None, "must be a path"),
    ],
    ids=range(10),
)
def test_a_mistake_in_the_shape_of_the_data_is_refused_on_opening(source, message):
    with pytest.raises(InputError, match=message):
        open_table(source, UNIT_SQUARE, "add-remove")


def test_columns_without_names_are_numbered():
    assert column_names(np.zeros((0, 2))) == column_names([[1, 2]]) == ("x0", "x1")
    assert column_names(pd.DataFrame(COLUMNS)) == ("pet", "unused", "age")


@pytest.mark.parametrize("rows", [[[1], [0, 1], [1, 0]], [{"rare": 1}, {"age": 1}, {"age": 0}]])
def test_the_first_row_does_not_choose_the_published_columns(rows):
    with pytest.raises(InputError, match="rows differ"):
        column_names(rows)
    assert column_names([None, *rows[1:]]) in (("x0", "x1"), ("age",))


def test_a_method_with_no_cell_for_missing_values_refuses_them():
    with pytest.raises(InputError, match=r'missing = \[""\]'):
        codes({"x": [1, None]}, "replace", load_schema({"x": {"values": [1]}}))


def test_each_block_comes_with_its_ids_and_no_message_has_one(tmp_path):
    (tmp_path / "t.csv").write_text("id,age\nann,1\nbob,2,3\n\ncy,\n")
    columns = {"age": {"min": 0, "max": 9}}
    table = open_table(tmp_path / "t.csv", load_schema(columns), "add-remove", person="id")
    assert [len(block) for block in table.features()] == [3]
    assert [ids.to_pylist() for ids in table.ids] == [[b"ann", None, b"cy"]]
    assert "ann" not in str(table.repairs.messages())
