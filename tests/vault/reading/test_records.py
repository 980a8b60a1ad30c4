"""One person's record is one row, whatever it holds."""

# ruff: noqa: PT017  (a property may allow a refusal, without requiring one)

import gzip
import re
from unittest import mock

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from epsilean import InputError, synthesize
from epsilean.tables.schema import load_schema
from epsilean.vault.reading import delimited
from epsilean.vault.reading.cells import MISALIGNED
from epsilean.vault.reading.files import open_file
from epsilean.vault.reading.table import column_names, features_of, open_table

from support.oracle import lean_oracle

pytestmark = pytest.mark.slow

SMOKER = {"smoker": {"values": ["yes", "no"]}}
AGE = {"age": {"min": 0, "max": 100, "integer": True, "bins": 4}}
NULLABLE_AGE = {"age": {**AGE["age"], "missing": [""]}}


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "data"

    def write(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="module")
def model():
    with lean_oracle("RecordOracle") as ask:
        yield ask


def schema_of(columns, **options):
    return load_schema({"columns": columns, "file": options})


def codes(path, columns=SMOKER, neighbors="add-remove", **options):
    table = open_table(path, schema_of(columns, **options), neighbors)
    return [code for block in table.codes() for code in block[:, 0].tolist()]


SPECIAL = [*(bytes([byte]) for byte in b'""",,;\t\r\n\n a1\0\x1a\x1f\x0b'), b'""', b"\xef\xbb\xbf"]
ANY_TEXT = st.lists(st.sampled_from(SPECIAL) | st.binary(max_size=2), max_size=40).map(b"".join)


@pytest.mark.slow
@pytest.mark.theorem("records_one_line_one_row", "records_keep_size")
@settings(max_examples=max(300, settings().max_examples))
@given(
    text=ANY_TEXT,
    ending=st.sampled_from([b"\n", b"\r\n", b"\r"]),
    delimiter=st.sampled_from([b",", b"\t"]),
    width=st.integers(1, 3),
    gaps=st.booleans(),
    chunk=st.sampled_from([1, 7, 1000]),
    rows=st.sampled_from([1, 3, 1000]),
)
@example(text=b"\xef\xbb\xbf,b", ending=b"\n", delimiter=b",", width=2, gaps=False, chunk=7, rows=3)
def test_any_bytes_are_cut_as_the_model_cuts_them(
    save, model, text, ending, delimiter, width, gaps, chunk, rows
):
    assume(not (ending == b"\r" and re.match(b"\r?\n", text)))  # that is another header
    names = ["a", "b", "c"][:width]
    schema = schema_of({name: {"values": ["x"]} for name in names}, multiline=False)
    path = save(delimiter.join(name.encode() for name in names) + ending + text)
    source = open_file(path, names, schema.file, schema.columns)
    try:
        with mock.patch.object(delimited, "CHUNK_BYTES", chunk):
            blocks = list(source.blocks(range(width), rows, gaps=gaps))
    except InputError as error:
        assert "another line ending" in str(error)
        assert not text.endswith(ending[-1:])
        return
    found = [row for block in blocks for row in zip(*(c.to_pylist() for c in block), strict=True)]
    request = {
        "ending": ending[-1],
        "delimiter": delimiter[0] if width > 1 else None,
        "width": width,
        "blank_is_row": gaps and width == 1,
        "text": list(text),
    }
    assert found == [
        (MISALIGNED,) * width if row is None else tuple(map(bytes, row)) for row in model(request)
    ]


@pytest.mark.parametrize("odd", [[0], [5, 6], [999], [0, 500, 999]])
def test_a_few_odd_rows_keep_their_places(save, odd):
    ages = {"age": {"min": 0, "max": 999, "integer": True}}
    lines = [str(age) if age in odd else f'{age},"a,b"' for age in range(1000)]
    assert codes(save("\n".join(["age,note", *lines])), ages) == list(range(1000))


def test_a_few_unreadable_numbers_leave_the_others_as_they_are(save):
    cells = [str(row % 100) for row in range(40_000)]
    cells[20], cells[17_000], cells[-1] = "1/2/3", "", "none"
    found = codes(save("age,b\n" + ",\n".join(cells) + ",\n"), AGE)
    assert found == [int(cell) * 4 // 101 for cell in cells if cell.isdigit()]


COLUMNS = {"size": {"min": 0, "max": 9000}, "city": {"values": ["Bern", "Zürich"]}}
SIZES = [b"1", b"1.234", b"1,5", b" 2", b"", b"nan", b'5"', b'"5', b"\xef\xbb\xbf3", b"\x00"]
CITIES = [b"Bern", b"bern ", "Zürich".encode(), "Zürich".encode("cp1252"), b"a;b", b""]
NOTES = [b"ok", b'"hello', b'6"', b'"', b"\r", b"\n", b"\r\n", b"x\r7,Bern,y", b"x\n7,Bern,y"]


def rows_of(save, records, ending, neighbors, chunk=2**20, **options):
    path = save(b"".join(record + ending for record in [b"size,city,note", *records]))
    with mock.patch.object(delimited, "CHUNK_BYTES", chunk):
        return features_of(path, schema_of(COLUMNS, **options), neighbors).tolist()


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
        assert [4321, 1, 0] in rows_of(save, lines, b"\n", neighbors, chunk)
    except InputError as error:
        assert "multiline = false" in str(error)


@pytest.mark.parametrize(("ending", "other"), [("\n", "\r"), ("\r\n", "\r"), ("\r", "\n")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_other_line_ending_makes_no_rows(save, ending, other, encoding):
    lines = ["smoker,note", "no,x" + f"{other}yes" * 500, "no,fine", ""]
    assert codes(save(gzip.compress(ending.join(lines).encode(encoding)))) == [1, 1]


def test_without_a_header_no_row_chooses_the_line_ending(save):
    assert codes(save("no,x\ryes\nno,z\n"), names=["smoker", "note"]) == [1, 1]
    with pytest.raises(InputError, match="it has no header"):
        codes(save("no,x\ryes,y\r"), names=["smoker", "note"])


@pytest.mark.parametrize(
    "text", ["smoker\nno\r\nyes\n", "smoker\r\nno\nyes", 'smoker\r\r\n"no"\r\r\nyes\r\r\n']
)
def test_lf_and_crlf_may_be_mixed(save, text):
    assert codes(save(text)) == codes(save(text), neighbors="replace") == [1, 0]


@pytest.mark.parametrize("text", ["smoker\nno\ryes\r", "smoker\rno\nyes\n", "smoker\r\na\nb\rno\r"])
def test_rows_that_end_unlike_the_header_are_not_read_as_one(save, text):
    with pytest.raises(InputError, match="another line ending"):
        codes(save(text))


@pytest.mark.parametrize(
    ("lines", "apart"),
    [
        (['no,"hello', *["yes,fine"] * 5000, 'no,tall 6"'], 5002),
        (['no,"hello', 'no,tall 6"'], 2),
        (['"no,a', 'no",b'], 2),
        (['?,"hello', "yes", '?,6"'], 3),
    ],
)
def test_lines_that_could_be_rows_are_joined_only_on_request(save, lines, apart):
    path = save("\n".join(["smoker,note", *lines, ""]))
    with pytest.raises(InputError, match=rf"Lines 2 to {apart + 1:,} .* \[file\] multiline"):
        codes(path)
    assert len(codes(path, neighbors="replace", multiline=False)) == apart
    assert len(codes(path, neighbors="replace", multiline=True)) == 1


@pytest.mark.parametrize(
    "text",
    [
        'smoker,note\nno,"12 Main St, Apt 2\nSpringfield, IL\n\nUSA"\nyes,x\n',
        'note,smoker\n"one, two\nthree",no\nx,yes\n',
        'a,note,smoker\n1,"one, two\nthree, four",no\n2,x,yes\n',
        '"the\nnote",smoker\rx,no\r"a\nb\rc",yes\r',
    ],
)
def test_an_ordinary_quoted_line_break_needs_no_setting(save, text):
    assert codes(save(text)) == [1, 0]


def test_no_row_can_close_a_quote_in_a_title_or_a_header(save):
    assert codes(save('"Title\nsmoker,note\nno,a\nx",b,smoker\nyes,c\n')) == [1, 0]
    path = save('smoker,"note\nno,a\nyes,6"\n')
    for read in (codes, column_names):
        with pytest.raises(InputError, match="multiline"):
            read(path)
    assert codes(path, multiline=False) == [1, 0]


@pytest.mark.parametrize("neighbors", ["add-remove", "replace"])
def test_empty_lines_are_rows_when_empty_is_declared_missing(save, neighbors):
    assert codes(save("age\n\n30\n\n\n"), NULLABLE_AGE, neighbors) == [4, 1, 4, 4]


@pytest.mark.theorem("records_keep_size")
@pytest.mark.parametrize("last", ["", "30"])
def test_the_last_row_does_not_decide_the_public_size(save, last):
    path = save("age\n" + "30\n" * 7 + "\n\n" + last + "\n")
    assert len(codes(path, AGE, "replace")) == 10
    notes = open_table(path, schema_of(AGE), "replace").check().notes
    assert ["[file] rows" in note for note in notes] == ([] if last else [True])


@pytest.mark.slow
def test_the_caller_is_told_when_the_size_is_in_doubt(save):
    with pytest.warns(UserWarning, match=r"\[file\] rows"):
        release = synthesize(save("age\n30\n30\n\n"), schema=AGE, queries="points", epsilon=100)
    assert release.receipt["parameters"]["rows"] == 3


def test_the_schema_can_state_the_public_size(save):
    for text in ("age\n30\n", "age\n30\n\n\n", "age\n30\n\n\n\n \n"):
        assert codes(save(text), NULLABLE_AGE, "replace", rows=3) == [1, 4, 4]
    assert codes(save("age,b\n30,1\n,\n"), AGE, "replace", rows=1) == [1]
    with pytest.raises(InputError, match=r"rows = 1, but .* has more"):
        codes(save("age\n30\n\n30\n"), AGE, "replace", rows=1)
    with pytest.raises(InputError, match=r"rows = 3, but .* has 1\."):
        codes(save("age,b\n30,1\n"), AGE, "replace", rows=3)
    [note] = open_table(save("age\n30\n"), schema_of(AGE, rows=3), "add-remove").check().notes
    assert "the receipt publishes" in note


@pytest.mark.parametrize("option", [{"rows": 0}, {"rows": True}, {"multiline": "false"}])
def test_a_wrong_setting_is_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        schema_of(AGE, **option)
