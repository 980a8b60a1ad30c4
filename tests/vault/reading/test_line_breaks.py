"""Line endings and quotes neither split a person nor join two."""

import gzip

import pytest

from epsilean import InputError
from epsilean.vault.reading.table import column_names, open_table

from support.delimited import AGE, NULLABLE_AGE, codes, schema_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("ending", "other"), [("\n", "\r"), ("\r\n", "\r"), ("\r", "\n")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_other_line_ending_makes_no_rows(save, ending, other, encoding):
    lines = ["smoker,note", "no,x" + f"{other}yes" * 500, "no,fine", ""]
    assert codes(save(gzip.compress(ending.join(lines).encode(encoding)))) == [1, 1]


@pytest.mark.parametrize("header", ["smoker;note\r\n", "smoker;note\n"])
@pytest.mark.parametrize("multiline", [{}, {"multiline": False}])
def test_a_bare_line_feed_in_a_cell_makes_no_rows(save, header, multiline):
    path = save(header + "no;ok\r\n" * 5 + "no;a" + "\nyes" * 200 + "\r\n")
    with pytest.raises(InputError, match=r'at data row 6,.* ending = "crlf"'):
        codes(path, **multiline)
    assert len(codes(path, ending="lf", **multiline)) == 206
    if "\r" in header:
        assert codes(path, ending="crlf", **multiline) == [1] * 6
    else:
        with pytest.raises(InputError, match="at its header"):
            codes(path, ending="crlf")


def test_endings_may_be_mixed_between_whole_records(save):
    assert codes(save("smoker,x\r\nno,a\nyes,b\n\nno,c\r\nyes,d\nno,e\r\nyes")) == [1, 0] * 3


@pytest.mark.parametrize(
    "text",
    [
        'id,smoker,note\n1,no,6 ft 2"\n2,yes,x\n',
        "height,smoker\n5'11\",no\n6'0\",yes\n",
        'id,item,smoker\n7,TV 55",no\n8,9.7",yes\n',
        'note,smoker\n12" pizza,no\nsaid "hi",yes\n',
    ],
)
def test_an_inch_mark_in_a_sound_row_needs_no_setting(save, text):
    assert codes(save(text)) == [1, 0]


@pytest.mark.parametrize("damaged", ["1,X,ok", "1", "1,X,ok,more"])
def test_one_quote_cannot_move_the_public_size(save, damaged):
    path = save("id,smoker,note\n2,no,hi\n" + f"{damaged}\n" * 40 + '3,X,so long"\n1,no,ok\n')
    with pytest.raises(InputError, match=r"Line 43 .* multiline = false"):
        codes(path, neighbors="replace")
    assert len(codes(path, neighbors="replace", multiline=False)) == 43


def test_without_a_header_no_row_chooses_the_line_ending(save):
    assert codes(save("no,x\ryes\nno,z\n"), names=["smoker", "note"]) == [1, 1]
    with pytest.raises(InputError, match='ending = "cr"'):
        codes(save("no,x\ryes,y\r"), names=["smoker", "note"])
    assert codes(save("no,x\ryes,y\r"), names=["smoker", "note"], ending="cr") == [1, 0]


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
        (['x,"hello', "yes", 'x,6"'], 3),
        (['no,"hello', *["x,ok"] * 40, 'x,6"'], 42),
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
        'a,note,smoker\n1,"Main St\nLeeds, Apt 2",no\n2,x,yes\n',
        '"the\nnote",smoker\rx,no\r"a\nb\rc",yes\r',
    ],
)
def test_an_ordinary_quoted_line_break_needs_no_setting(save, text):
    assert codes(save(text)) == [1, 0]


def test_no_row_can_close_a_quote_in_a_title_or_a_header(save):
    assert codes(save('"Title\nsmoker,note\nno,a\nx" ?,b,smoker\nyes,c\n')) == [1, 2, 0]
    with pytest.raises(InputError, match=r"Line 4 .* closes no cell"):
        codes(save('"Title\nsmoker,note\nno,a\nx",b,smoker\nyes,c\n'))
    path = save('smoker,"note\nno,a\nyes,6"\n')
    for read in (codes, column_names):
        with pytest.raises(InputError, match="multiline"):
            read(path)
    assert codes(path, multiline=False) == [1, 0]


@pytest.mark.parametrize("columns", [AGE, NULLABLE_AGE])
@pytest.mark.parametrize("rest", ["\nline" * 200, "\nSource: registry", "\nDear Sir, hello"])
def test_an_unquoted_line_break_or_a_footnote_is_no_person(save, columns, rest):
    path = save("id,age,note\n\n1,30\n2,30,a" + rest)
    with pytest.raises(InputError, match=r"Line 5 .* too few cells.* multiline = false"):
        codes(path, columns)
    assert len(codes(path, columns, multiline=False)) == 2 + rest.count("\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,visit,id,age,note\nAl,v1,7,30,\nSmith, Jo,v2,SECRET,40,\n", [b"7", None]),
        ("id,age,note\n7,30,a\nline 0\nline,1\n", [b"7", None, None]),
        ("id,age\n7,30,\n8,30,\n", [b"7", b"8"]),
    ],
)
def test_an_id_that_may_have_moved_is_neither_used_nor_shown(save, text, expected):
    table = open_table(save(text), schema_of(AGE), "add-remove", person="id")
    assert "SECRET" not in str(table.check().messages())
    assert [cell for block in table.ids for cell in block.to_pylist()] == expected


def test_many_ids_that_may_have_moved_are_refused(save):
    table = open_table(save("age,id\n" + "30,7,\n" * 20), schema_of(AGE), "add-remove", person="id")
    with pytest.raises(InputError, match="same number of delimiters"):
        table.check()


@pytest.mark.parametrize("rest", ["", ",300"])
def test_a_postcode_in_a_quoted_cell_is_not_taken_for_an_age(save, rest):
    assert codes(save(f'age,address{rest}\n40,"1 Main St\n10115, Berlin"{rest}\n'), AGE) == [1]
