from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from epsilean.tables.schema import load_schema
from epsilean.vault.reading.arrow import read_arrow
from epsilean.vault.reading.cells import CellReader, Notation, Status

pytestmark = pytest.mark.filterwarnings("error")

AMOUNT, AGE, COUNT, CODE = load_schema(
    {
        "amount": {"min": -1e7, "max": 1e7, "missing": ["N", -1, "-9,99"], "fill": 7},
        "age": {"min": 0, "max": 120},
        "count": {"min": 0, "max": 10**6, "integer": True},
        "code": {"values": [1, "01", 2, 0.1, "Ab", "x", "X", 2**53 + 1, 2**53], "missing": "NA"},
    }
).columns
NOTATIONS = [Notation(mark, certain) for mark in ".," for certain in (False, True)]


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize(
    ("written", "number"),
    [
        (" 12\xa0", 12),
        ("+1.5", 1.5),
        ("1,5", 1.5),
        ("0,125", 0.125),
        ("−2,5E3", -2500),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234", 1234),
        ("1.234.567", 1234567),
        ("12,34,567", 1234567),
        ("-$1,200.50", -1200.5),
        ("12,50 €", 12.5),
        ("(12)", -12),
        ("１．５", 1.5),
        ("1e999", np.inf),
    ],
)
def test_a_number_with_one_meaning_is_read_in_any_notation(notation, written, number):
    assert CellReader(AMOUNT, notation).read(written) == (number, Status.READ)


@pytest.mark.parametrize(
    "written", ["1 2", "1,2,3", "1_000", "0x10", "12%", "none", "1-2", "$", 1j]
)
def test_what_is_not_a_number_is_not_guessed_at(written):
    assert CellReader(AMOUNT, Notation()).read(written) == (3, Status.UNREADABLE)


def test_a_mark_before_three_digits_is_settled_by_public_things_or_not_at_all():
    assert CellReader(AMOUNT, Notation(".")).read("1.234")[0] == 1.234
    assert CellReader(AMOUNT, Notation(",")).read("1,234")[0] == 1.234
    assert CellReader(AMOUNT, Notation(".")).read("1,234")[1] == Status.AMBIGUOUS
    assert CellReader(AMOUNT, Notation(",")).read("1.234")[1] == Status.AMBIGUOUS
    assert CellReader(AMOUNT, Notation(".", certain=True)).read("1,234")[0] == 1234
    assert CellReader(AGE, Notation(".")).read("1,234")[0] == 1.234
    assert CellReader(AGE, Notation(".")).read("500,234")[0] > 120
    assert CellReader(COUNT, Notation(".")).read("1,234")[0] == 1234


def test_a_missing_code_matches_as_text_or_as_a_number():
    reader = CellReader(AMOUNT, Notation())
    assert reader.read("N") == reader.read(" n ") == (0, Status.MISSING)
    for code in ("-1", "-1,0", -1, -1.0, Decimal("-1.00")):
        assert reader.read(code) == (1, Status.MISSING)
    for null in (None, "", "NA", "NULL", r"\N"):
        assert reader.read(null) == (3, Status.EMPTY)


def test_a_category_matches_exactly_first_and_loosely_only_if_that_is_unambiguous():
    reader = CellReader(CODE, Notation())
    cells = [1, "01", 2.0, "2,0", np.float32(0.1), " aB", "x", "X", 2**53 + 1, 2**53]
    assert [reader.read(cell)[0] for cell in cells] == [0, 1, 2, 2, 3, 4, 5, 6, 7, 8]
    assert reader.read("001")[1] == Status.UNREADABLE
    assert reader.read(float("nan"))[1] == Status.MISSING


NUMERALS = st.from_regex(
    r" ?[-+]?[0-9]{0,5}[.,]?[0-9]{0,4}([eE][-+]?[0-9]{1,4})? ?", fullmatch=True
)
WORDS = st.sampled_from(["N", "-1", "inf", "nan", "NaN(1)", "Infinity", "1,234", "1.234", "", "x"])
TEXTS = (NUMERALS | WORDS | st.text(max_size=3)).map(str.encode) | st.binary(max_size=3)
TYPED = st.one_of(
    st.tuples(st.lists(st.none() | values, max_size=6), st.just(kind))
    for values, kind in [
        (TEXTS, pa.binary()),
        (NUMERALS, pa.string()),
        (NUMERALS | WORDS, pa.string_view()),
        (WORDS, pa.dictionary(pa.int8(), pa.string())),
        (st.floats() | st.just(-1.0), pa.float64()),
        (st.integers(-2, 2) | st.just(2**53 + 1), pa.int64()),
        (st.booleans(), pa.bool_()),
        (st.decimals(-9, 9, places=2), pa.decimal128(5, 2)),
        (st.floats(width=32) | st.just(-9.99), pa.float32()),
        (st.none(), pa.null()),
    ]
)


@pytest.mark.slow
@pytest.mark.parametrize("column", [AMOUNT, AGE, COUNT, CODE], ids=lambda column: column.name)
@given(TYPED)
@example(([b"1.", b".5", b"+1", b"1e5", b"-0", b"1.234"], pa.binary()))
@example(([b"1\n", b"1,234", b"1.234", b"\xff", b"1e999", b"-9,99"], pa.binary()))
@example(([None, 2**53 + 1], pa.int64()))
def test_the_vectorized_reader_agrees_with_reading_each_cell_alone(column, typed):
    cells, kind = typed
    for notation in NOTATIONS:
        reader = CellReader(column, notation)
        quick = read_arrow(reader, pa.array(cells, kind))
        if kind == pa.float32():
            cells = [None if cell is None else np.float32(cell) for cell in cells]
        assert list(zip(*quick, strict=True)) == [reader.read(cell) for cell in cells]


def test_another_row_cannot_change_which_missing_code_a_numeral_is():
    (column,) = load_schema(
        {"x": {"min": 0, "max": 9, "missing": ["-9", "-9.0", "+99", "99"]}}
    ).columns
    reader, cells = CellReader(column, Notation()), ["-9.0", "99"]
    alone, beside_a_fault = (read_arrow(reader, pa.array(c)) for c in (cells, [*cells, "1/2"]))
    assert alone[0].tolist() == beside_a_fault[0][:2].tolist() == [0, 2]
