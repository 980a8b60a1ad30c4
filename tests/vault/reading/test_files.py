import bz2
import gzip
import io
import lzma
import math
import pickle
import re
from contextlib import suppress
from unittest import mock

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pyarrow import parquet

from epsilean import InputError, KMeans
from epsilean.tables.schema import load_schema
from epsilean.vault import guess_names
from epsilean.vault.reading import table as reading
from epsilean.vault.reading.repairs import merge_repairs
from epsilean.vault.reading.table import column_names, open_table

pytestmark = pytest.mark.filterwarnings("error")

COLUMNS = {"size": {"min": 0, "max": 9000}, "city": {"values": ["Bern", "Zürich"]}}
SCHEMA = load_schema(COLUMNS)
CLEAN = "id,size,city\n1,1.5,Zürich\n2,20,Bern\n"
ROWS = [["id", "size", "city"], [1, 1.5, "Zürich"], [2, 20, "Bern"]]
EXPECTED = [[1.5, 0, 1], [20, 1, 0]]


def read(path, neighbors="add-remove", schema=SCHEMA):
    rows = open_table(path, schema, neighbors).all_features().tolist()
    return [[None if math.isnan(value) else value for value in row] for row in rows]


def with_options(**options):
    return load_schema({"columns": COLUMNS, "file": options})


def as_workbook(**sheets):
    book, saved = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def as_parquet(**columns):
    saved = io.BytesIO()
    parquet.write_table(pa.table(columns), saved)
    return saved.getvalue()


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"'),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte-order mark": '"size",city\n1.5,Zürich\n20,Bern'.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "unmarked utf-16": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "combining accents": CLEAN.replace("ü", "u\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.strip(),
    "titles": 'Survey of 5" pipes\n"Exported:,2020,,\n\n' + CLEAN,
    "blank lines": CLEAN.replace("\n", "\n\n  \n"),
    "spaces": CLEAN.replace(",", " ,\xa0"),
    "spaces before quotes": CLEAN.replace("1,1.5,Zürich", '"a, b", "1.5" , "Zürich"'),
    "full-width letters": CLEAN.replace("Bern", "\uff22\uff45\uff52\uff4e"),
    "upper case": CLEAN.upper(),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "line breaks in cells": CLEAN.replace("id", '"the\nid"').replace("2,", '"a\n""b"",\n",'),
    "trailing delimiters": CLEAN.replace("h\n", "h,,\n"),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "parquet": as_parquet(id=[1, 2], size=[1.5, 20], city=["Zürich", "Bern"]),
    "xlsx": as_workbook(data=[["Survey"], [], *ROWS]),
    "xlsx behind notes": as_workbook(notes=[["Read me"]], data=ROWS),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_means_the_same_however_it_was_saved(save, form):
    assert read(save(FORMS[form])) == EXPECTED
    schema = with_options(keep_empty=False) if form == "blank lines" else SCHEMA
    assert read(save(FORMS[form]), "replace", schema) == EXPECTED


@pytest.mark.parametrize(
    "form", ["clean", "decimal commas", "titles", "parquet", "xlsx behind notes"]
)
def test_the_header_is_found_without_a_schema(save, form):
    assert guess_names(save(FORMS[form])) == ("id", "size", "city")


def test_a_release_never_guesses_the_header_from_the_rows_below(save):
    assert column_names(save("a,b\n" + "1,2,3,4,5\n" * 9)) == ("a", "b")
    with pytest.raises(InputError, match="could be a title"):
        column_names(save("Survey\n" + CLEAN))


@pytest.mark.parametrize("rows", ["34,52000\n9,1\n", "N,0.5\n", "1,5;2,5\n", "34\n9\n"])
def test_someones_row_is_never_published_as_the_names_of_the_columns(save, rows):
    with pytest.raises(InputError, match="someone's data"):
        KMeans(2, bounds=(0, 1e5), rho=1).fit(save(rows))


def test_the_search_for_a_header_gives_up_early_in_a_wide_file(save):
    wide = save("a,b,c,d,e,f,g,h\n" * 3 + CLEAN)
    assert read(wide) == EXPECTED
    limit = mock.patch("epsilean.tables.header.MAX_TITLE_CELLS", 20)
    with limit, pytest.raises(InputError, match='no column "size"'):
        read(wide)


@pytest.mark.parametrize("first", [b"a\0b\0", b"\0a", b'{"a', b"ARROW1"])
def test_without_a_header_the_first_row_has_no_say_in_how_the_others_are_read(save, first):
    headless = with_options(names=ROWS[0])
    rows = first + CLEAN.partition("\n")[2].encode()
    assert read(save(rows), schema=headless) == EXPECTED


def test_without_a_header_utf_16_must_be_declared(save):
    rows = CLEAN.partition("\n")[2]
    for encoding in ("utf-16", "utf-16-be"):
        declared = with_options(names=ROWS[0], encoding=encoding)
        assert read(save(rows.encode(encoding)), schema=declared) == EXPECTED
    with pytest.raises(InputError, match='encoding = "utf-16"'):
        read(save(rows.encode("utf-16")), schema=with_options(names=ROWS[0]))
    with pytest.raises(InputError, match="BOM"):
        read(save(rows), schema=with_options(names=ROWS[0], encoding="utf-16"))


def test_the_file_table_settles_what_a_header_cannot(save):
    headless = with_options(names=["id", "size", "city"], delimiter=":", encoding="mac-roman")
    rows = CLEAN.partition("\n")[2].replace(",", ":").encode("mac-roman")
    assert read(save(rows), schema=headless) == EXPECTED
    assert read(save(rows), schema=headless.select(["size"])) == [[1.5], [20]]
    book = save(as_workbook(old=ROWS[:2], new=ROWS))
    assert read(book, schema=with_options(sheet="New")) == EXPECTED
    with pytest.raises(InputError, match='Did you mean "new"'):
        read(book, schema=with_options(sheet="news"))


def test_an_ambiguous_number_is_refused_with_its_remedy(save):
    path = save("size;city\n" + "1;Bern\n" * 99 + "1.234;Bern\n")
    with pytest.raises(InputError, match=r'ambiguous, such as "1\.234".*decimal = '):
        open_table(path, SCHEMA, "add-remove").check()
    assert read(path, schema=with_options(decimal=","))[-1] == [1234, 1, 0]


def test_emptying_a_row_does_not_change_the_public_number_of_rows(save):
    size = SCHEMA.select(["size"])
    one_column = save("size\n1,5\n\n3\n")
    assert read(one_column, "replace", size) == [[1.5], [None], [3]]
    assert read(one_column, "add-remove", size) == [[1.5], [3]]
    assert read(save("size,city\n,\n1,Bern\n,\n"), "replace", size) == [[None], [1], [None]]
    assert read(save(CLEAN + ",,\n"), "add-remove") == EXPECTED
    sheet = save(as_workbook(data=[ROWS[0], ROWS[1], [], ROWS[2]]))
    assert read(sheet, "replace", size) == [[1.5], [None], [20]]
    assert read(sheet, "add-remove") == EXPECTED


def test_a_row_with_shifted_cells_is_not_misread(save):
    assert read(save("size,id\n1,5,7\n2,8\n"), schema=SCHEMA.select(["size"])) == [[None], [2]]


def test_a_parquet_folder_is_read_in_order_with_its_partition_columns(tmp_path):
    for name, size in [("Bern/part.10", 2), ("Bern/part.9", 1), ("Z%C3%BCrich/part.0", 3)]:
        path = tmp_path / f"city={name}.parquet"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(as_parquet(size=[size]))
    (tmp_path / "_SUCCESS").touch()
    assert read(tmp_path) == [[1, 1, 0], [2, 1, 0], [3, 0, 1]]
    assert read(tmp_path, schema=SCHEMA.select(["city"])) == [[1, 0], [1, 0], [0, 1]]


def test_the_row_groups_of_a_parquet_file_add_up_to_it(save, tmp_path, monkeypatch):
    columns = {"size": [1, 1e9, 3, None, 5], "city": ["Bern", "Bern", "Basel", "Bern", "Zürich"]}
    parquet.write_table(pa.table(columns), tmp_path / "data", row_group_size=2)
    monkeypatch.chdir(tmp_path)
    whole = open_table("data", SCHEMA, "add-remove", lambda done: None)
    pieces, repairs = pickle.loads(pickle.dumps(whole.pieces())), whole.check()
    rows = str(open_table("data", SCHEMA, "add-remove").all_features().tolist())
    monkeypatch.chdir(tmp_path.parent)
    found = [row for piece in pieces for block in piece.features() for row in block.tolist()]
    assert str(found) == rows
    assert merge_repairs([piece.repairs for piece in pieces]) == repairs
    assert (whole.size, [piece.size for piece in pieces]) == (5, [2, 2, 1])
    assert not open_table(save(CLEAN), SCHEMA, "add-remove").pieces()


BROKEN = {
    "no header in": "",
    'Did you mean "sizes"?': CLEAN.replace("size", "sizes"),
    "If it has no header": CLEAN.partition("\n")[2],
    "Columns 1 and 2": CLEAN.replace("id", "size"),
    "Line 2 of": CLEAN.replace("1.5", '"1.5'),
    "Line 4 of": CLEAN + '3,"1,Bern\n4,1,"Bern"\n',
    "unclosed quote": CLEAN + '3,"1,Bern\n4,1,Bern"\n',
    "a record may take 1 MiB": CLEAN + '"' + "3,1,Bern\n" * 10**6,
    "longer than the limit": CLEAN + "x" * (2**20 + 1),
    "the limit is 20,000": "size,city" + ",x" * 20_000,
    'Nothing in column "city"': "size,city\n1,Basel\n",
    "do not match the columns": "size,city\n1,5,Bern\n",
    "is a total": CLEAN + "Total,21.5,\n\n",
    "not a person": as_workbook(data=[*ROWS, ["Grand total:", 21.5], []]),
    "cut short": FORMS["gzip"][:-9],
    "as Parquet": FORMS["parquet"][:-9],
    "as a workbook": FORMS["xlsx"][:-99],
    "old or password-protected": b"\xd0\xcf\x11\xe0\xa1\xb1",
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_file_is_refused_with_the_cause(save, message):
    with pytest.raises(InputError, match=re.escape(message)):
        open_table(save(BROKEN[message]), SCHEMA, "add-remove").check()


def test_too_many_rows_are_refused(save, monkeypatch):
    monkeypatch.setattr(reading, "MAX_INPUT_ROWS", 1)
    with pytest.raises(InputError, match="limit of 1 rows"):
        read(save(CLEAN))


def test_an_absent_file_or_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=r"no \.parquet files"):
        read(tmp_path)


@pytest.mark.parametrize("record", [b'\xef\xbb\xbf"3",Bern', b' "3",Bern', b'"3\n",Bern'])
def test_a_record_reads_the_same_whichever_parser_its_neighbors_call_for(save, record):
    start = b"size,city\n" + record
    assert read(save(start + b"\n4\n"), "replace")[:-1] == read(save(start), "replace")


@pytest.mark.slow
@pytest.mark.parametrize("form", ["all quoted", "utf-16", "gzip", "xz", "parquet", "xlsx"])
@given(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=9), st.booleans())
@example(0, 9, b"\xff\xfe\x00\x00", False)
def test_only_input_errors_come_out_of_a_damaged_file(save, form, place, cut, junk, in_place):
    content = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    at = int(place * len(content))
    path = save(content[:at] + junk + content[at + (len(junk) if in_place else cut) :])
    with suppress(InputError):
        guess_names(path)
    with suppress(InputError):
        repairs = open_table(path, SCHEMA, "replace").check()
        assert all(message.isprintable() for message in repairs.messages())
        assert all(0 <= (row[0] or 0) <= 9000 and row[1] in (0, 1, None) for row in read(path))


@pytest.mark.slow
def test_damage_to_any_byte_of_a_parquet_footer_does_not_abort_the_process(save):
    content = FORMS["parquet"]
    footer, refused = int.from_bytes(content[-8:-4], "little"), 0
    for at in range(len(content) - 8 - footer, len(content) - 8):
        try:
            open_table(save(content[:at] + b"\0" + content[at + 1 :]), SCHEMA, "replace").check()
        except InputError:
            refused += 1
    assert 0 < refused < footer
