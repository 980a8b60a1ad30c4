"""One record never changes how another is read."""

# ruff: noqa: PT017  (a property may allow a refusal, without requiring one)

import re
from unittest import mock

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from epsilean import InputError
from epsilean.vault.reading import delimited
from epsilean.vault.reading.table import open_table

from support.delimited import AGE, codes, schema_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("odd", [[0], [5, 6], [999], [0, 500, 999]])
def test_a_few_odd_rows_keep_their_places(save, odd):
    ages = {"age": {"min": 0, "max": 999, "integer": True}}
    lines = [str(age) if age in odd else f'{age},"a,b"' for age in range(1000)]
    assert codes(save("\n".join(["age,note", *lines])), ages) == list(range(1000))


def test_a_few_unreadable_numbers_leave_the_others_as_they_are(save):
    cells = [str(row % 100) for row in range(40_000)]
    cells[20], cells[17_000], cells[-1] = "1/2/3", "", "none"
    found = codes(save("age,b\n" + ",x\n".join(cells) + ",x\n"), AGE)
    assert found == [int(cell) * 4 // 101 if cell.isdigit() else 4 for cell in cells]


COLUMNS = {"size": {"min": 0, "max": 9000}, "city": {"values": ["Bern", "Zürich"]}}
SIZES = [b"1", b"1.234", b"1,5", b" 2", b"", b"nan", b'5"', b'"5', b"\xef\xbb\xbf3", b"\x00"]
CITIES = [b"Bern", b"bern ", "Zürich".encode(), "Zürich".encode("cp1252"), b"a;b", b""]
NOTES = [b"ok", b'"hello', b'6"', b'"', b"\r", b"\n", b"\r\n", b"x\r7,Bern,y", b"x\n7,Bern,y"]
SETTLED = {b"\n": {"ending": "lf"}, b"\r\n": {"ending": "lf"}, b"\r": {"ending": "cr"}}


def rows_of(save, records, ending, neighbors, chunk=2**20, **options):
    path = save(b"".join(record + ending for record in [b"size,city,note", *records]))
    with mock.patch.object(delimited, "CHUNK_BYTES", chunk):
        table = open_table(path, schema_of(COLUMNS, **SETTLED[ending], **options), neighbors)
        return [str(row) for block in table.features() for row in block.tolist()]


def require_independence(save, records, ending, neighbors, chunk, **options):
    """Each record gives at most one row, and the file gives those rows and no others."""
    alone = [rows_of(save, [record], ending, neighbors, **options) for record in records]
    assert all(len(rows) <= 1 for rows in alone)
    together = rows_of(save, records, ending, neighbors, chunk, **options)
    assert together == [row for rows in alone for row in rows]


CELLS = st.tuples(
    *(
        st.lists(st.sampled_from(usual) | st.binary(max_size=2), min_size=1, max_size=size).map(
            b"".join
        )
        for usual, size in [(SIZES, 1), (CITIES, 1), (NOTES, 3)]
    )
)
RECORDS = st.lists(CELLS, max_size=6)
ENDINGS = st.sampled_from([b"\n", b"\r\n", b"\r"])
NEIGHBORS = st.sampled_from(["add-remove", "replace"])
CHUNKS = st.sampled_from([1, 12, 1000])
STRAY_QUOTES = [(b"1", b"Bern", b'"hello'), (b"2", b"Bern", b"ok"), (b"3", b"Bern", b'6"')]


@pytest.mark.theorem("records_one_line_one_row")
@given(RECORDS, ENDINGS, NEIGHBORS, CHUNKS)
@example(STRAY_QUOTES, b"\n", "add-remove", 1000)
@example([(b"1", b"Bern", b"x\r7,Bern,y")], b"\n", "add-remove", 1000)
def test_line_by_line_one_record_never_changes_how_another_is_read(
    save, cells, ending, neighbors, chunk
):
    lines = [b",".join(record).replace(ending[-1:], b"").lstrip(b"\n") for record in cells]
    require_independence(save, lines, ending, neighbors, chunk, multiline=False)


def quote(cell):
    return b'"' + cell.replace(b'"', b'""') + b'"'


@given(RECORDS, ENDINGS, NEIGHBORS, CHUNKS, st.sampled_from([b"", b" "]))
def test_a_properly_quoted_record_never_changes_how_another_is_read(
    save, cells, ending, neighbors, chunk, space
):
    def written(cell):
        return space + quote(cell) if re.search(b'[",\r\n]', cell) else cell

    records = [b",".join(map(written, record)) for record in cells]
    require_independence(save, records, ending, neighbors, chunk, multiline=True)
    try:
        default = rows_of(save, records, ending, neighbors, chunk)
    except InputError as error:
        assert "multiline = true" in str(error)
    else:
        assert default == rows_of(save, records, ending, neighbors, multiline=True)


@given(RECORDS, st.integers(0, 6), NEIGHBORS, CHUNKS)
@example([STRAY_QUOTES[0], STRAY_QUOTES[2]], 1, "add-remove", 1000)
def test_by_default_no_stray_quotes_swallow_a_sound_row(save, cells, place, neighbors, chunk):
    lines = [b",".join(record).replace(b"\n", b"") for record in cells]
    lines.insert(place, b"4321,Bern,ok")
    try:
        assert "[4321.0, 1.0, 0.0]" in rows_of(save, lines, b"\n", neighbors, chunk)
    except InputError as error:
        assert "multiline = false" in str(error)
