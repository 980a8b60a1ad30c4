"""When two cells hold the same ID."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilean import InputError
from epsilean.vault.persons.identities import _by_full_rules, as_text, number_persons, spelling_of

KEY = uuid.UUID(int=2**100 + 12345)
# Each list holds the spellings of one person.
PERSONS = [
    ["7", "007", " 7 ", "7.0", "7,0", "7.000", "+7", "７", "'007", '="007"', "7\u200b", "7e+00"],
    ["70", "0070", "7.0e+01", "70."],
    ["1234", "1,234", "1.234", "1,234.00", "1.234,0", "1 234", "1\xa0234"],
    ["N14228", "n14228", "N 14228", "\tN14228\r"],
    ["012-34-5678", "012345678", "12345678", "012 34 5678", "012–34–5678"],
    ["Zoë", "ZOË", "Zoe\u0308"],
    [str(KEY), KEY.hex.upper()],
    ["12-3"],
    ["1-23"],
    ["123"],
    ["-7"],
    ["0", "000", "0.0", "-0"],
    ["1e5"],
    ["100000"],
    ["9007199254740992"],
    ["9007199254740993"],
]


def persons_of(*blocks):
    return number_persons([*map(as_text, blocks)], b"key", "cp1252")[0].tolist()


def test_every_spelling_of_an_id_is_one_person_and_other_ids_are_others():
    spellings = [{spelling_of(cell.encode()) for cell in person} for person in PERSONS]
    assert [len(own) for own in spellings] == [1] * len(PERSONS)
    assert len(set.union(*spellings) - {b""}) == len(PERSONS)


def test_an_id_is_one_person_in_either_encoding():
    assert spelling_of("Zoë".encode("cp1252")) == spelling_of("ZOË".encode())


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "NULL", "NaN", "None", "\\N", "?", "-"])
def test_a_placeholder_is_no_id(cell):
    assert persons_of(pa.array([cell, None, "7"])) == [-1, -1, 0]


@given(st.text("019aeEZ", min_size=1))
def test_the_short_cut_agrees_with_the_full_rules(text):
    assert spelling_of(text.encode()).decode() == _by_full_rules(text)


@given(st.binary(max_size=12) | st.text("0,.-+e9'", max_size=9).map(str.encode))
def test_no_cell_causes_a_failure(cell):
    assert persons_of(pa.array([cell, cell])) in ([0, 0], [-1, -1])


def test_a_number_is_one_person_whatever_the_type_of_its_block():
    number = 12_345_678_901
    blocks = [
        np.array([number]),
        np.array([number], float),
        np.array([number, str(number), float(number), Decimal(number)], object),
        np.array([f"0{number}"]),
        pa.array([Decimal(f"{number}.00")]),
        pa.array([str(number)]).dictionary_encode(),
        pa.array([number]).dictionary_encode(),
        pa.array([str(number)], pa.string_view()),
        pa.chunked_array([[number], [number]], pa.uint64()),
    ]
    assert set(persons_of(*blocks)) == {0}


def test_nulls_of_every_kind_are_no_id():
    blocks = [np.array([np.nan]), np.ma.masked_all(1, int), np.array([None]), pa.nulls(1)]
    assert persons_of(*blocks) == [-1] * 4


def test_ids_may_be_dates_or_uuids_but_not_lists():
    day = datetime.date(2020, 1, 31)
    assert persons_of(pa.array([day]), pa.array([str(day)])) == [0, 0]
    assert persons_of(pa.array([KEY.bytes] * 2, pa.uuid()), np.array([KEY])) == [0, 0, 0]
    with pytest.raises(InputError, match="Store them as text or as numbers"):
        as_text(pa.array([[1]]))


@pytest.mark.parametrize(("kind", "digits"), [(np.float64, 53), (np.float32, 24)])
def test_floats_that_may_have_lost_digits_are_refused(kind, digits):
    assert len(as_text(np.array([2**digits - 1, np.nan], kind))) == 2
    with pytest.raises(InputError, match="too large to keep all their digits"):
        as_text(np.array([1, 2**digits + 1, np.nan], kind))
