"""Python cuts any bytes into records as the Lean model does."""

# ruff: noqa: PT017  (a property may allow a refusal, without requiring one)

import csv
import io
import re
from unittest import mock

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from epsilean import InputError
from epsilean.vault.reading import delimited
from epsilean.vault.reading.cells import MISALIGNED
from epsilean.vault.reading.files import open_file

from support.delimited import codes, schema_of
from support.oracle import lean_oracle

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    with lean_oracle("RecordOracle") as ask:
        yield ask


SPECIAL = [*(bytes([byte]) for byte in b'""",,;\t\r\n\n a1\0\x1a\x1f\x0b'), b'""', b"\xef\xbb\xbf"]
ANY_TEXT = st.lists(st.sampled_from(SPECIAL) | st.binary(max_size=2), max_size=40).map(b"".join)


NAMES = ["a", "b", "c"]
PIECES = st.sampled_from([b"a", b"a", b"", b"b", b'"', b'"b', b'b"', b'"b"', b'""', b' "', b"b\r"])
LIKE_CSV = st.lists(
    st.tuples(st.lists(PIECES, max_size=4).map(b",".join), st.sampled_from([b"\n", b"\r\n"])),
    max_size=5,
).map(lambda lines: b"".join(line + ending for line, ending in lines))


def cut(save, text, ending=b"\n", delimiter=b",", width=2, gaps=True, chunk=99, rows=99, **options):
    """Python's raw cells, or its refusal."""
    names = NAMES[:width]
    schema = schema_of({name: {"values": ["a"]} for name in names}, **options)
    path = save(delimiter.join(name.encode() for name in names) + ending + text)
    source = open_file(path, names, schema.file, schema.columns)
    try:
        with mock.patch.object(delimited, "CHUNK_BYTES", chunk):
            blocks = list(source.blocks(range(width), rows, gaps=gaps))
    except InputError as error:
        return str(error)
    return [row for block in blocks for row in zip(*(c.to_pylist() for c in block), strict=True)]


def modelled(model, text, ending, delimiter, width, gaps, keep_empty, **default):
    """The model's raw cells, or None if it refuses."""
    dialect = {
        "ending": ending[-1],
        "delimiter": delimiter[0] if width > 1 else None,
        "width": width,
        "blank_is_row": keep_empty and (gaps or width == 1),
        "empty_is_blank": not keep_empty,
    }
    rows = model(dialect | default | {"text": list(text)})
    return rows and [(MISALIGNED,) * width if r is None else tuple(map(bytes, r)) for r in rows]


DIALECTS = st.fixed_dictionaries(
    {
        "ending": st.sampled_from([b"\n", b"\r\n", b"\r"]),
        "delimiter": st.sampled_from([b",", b",", b"\t"]),
        "width": st.integers(1, 3),
        "gaps": st.booleans(),
        "keep_empty": st.booleans(),
    }
)
SIZES_READ = st.fixed_dictionaries(
    {"chunk": st.sampled_from([1, 7, 1000]), "rows": st.sampled_from([1, 3, 1000])}
)
PLAIN = {"ending": b"\n", "delimiter": b",", "width": 2, "gaps": True, "keep_empty": True}


@pytest.mark.theorem("records_one_line_one_row", "records_keep_size")
@settings(max_examples=max(150, settings().max_examples))
@given(ANY_TEXT, DIALECTS, SIZES_READ)
@example(b"\xef\xbb\xbf,b", PLAIN, {"chunk": 7, "rows": 3})
def test_line_by_line_any_bytes_are_cut_as_the_model_cuts_them(save, model, text, dialect, sizes):
    assume(not (dialect["ending"] == b"\r" and re.match(b"\r?\n", text)))  # that is another header
    found = cut(save, text, **dialect, **sizes, multiline=False)
    if isinstance(found, str):
        assert "another line ending" in found
        assert {*b"\r\n"} <= {*text, *dialect["ending"]}
    else:
        assert found == modelled(model, text, **dialect)


@pytest.mark.theorem("records_default_line", "records_default_added", "records_default_replaced")
@settings(max_examples=max(300, settings().max_examples))
@given(ANY_TEXT | LIKE_CSV, DIALECTS, SIZES_READ)
@example(b'a,"b\nb"\na,b"\n', PLAIN, {})
@example(b'a,b\nb\nb,b"\n', PLAIN, {})
@example(b'b"\na,a,"\n', PLAIN, {})
@example(b"a,b\na\r\n", PLAIN, {"rows": 1})
@example(b"a,b\na,b\r\na", PLAIN, {"chunk": 1})
def test_by_default_any_bytes_are_cut_as_the_model_cuts_them(save, model, text, dialect, sizes):
    ending, width = dialect["ending"], dialect["width"]
    text = text.replace(b",", dialect["delimiter"]) if text.endswith(b"\n") else text
    text = text.translate(bytes.maketrans(b"\r\n", b"\n\r")) if ending == b"\r" else text
    assume(not (ending == b"\r" and re.match(b"\r?\n", text)))
    with mock.patch.object(
        delimited.DelimitedFile, "_is_telling", lambda _, at, cell: cell == b"a"
    ):
        found = cut(save, text, **dialect, **sizes)
    default = {"telling": [[[*b"a"]]] * width, "header_ends_in_both": ending == b"\r\n"}
    expected = modelled(model, text, **dialect, **default)
    if not isinstance(found, str):
        assert found == expected
    elif expected is not None:  # Python also refuses what would lose rows in both neighbours
        more = "unclosed quote|could be one row|another line ending at line|too few cells"
        joins_lines = expected != modelled(model, text, **dialect)
        assert re.search(more, found) or ("closes no cell" in found and joins_lines)


@pytest.mark.theorem("records_default_line")
@given(LIKE_CSV, st.integers(0, 4), st.lists(PIECES, max_size=3).map(b",".join))
@example(b'a,b\nb\nb\nb,b"\n', 0, b'a,"b')
def test_by_default_rewriting_a_line_replaces_one_row(save, text, place, line):
    lines = text.split(b"\n")[:-1]
    assume(place < len(lines))
    other = b"".join(one + b"\n" for one in [*lines[:place], line, *lines[place + 1 :]])
    before, after = cut(save, text, keep_empty=True), cut(save, other, keep_empty=True)
    if isinstance(before, list) and isinstance(after, list):
        assert sum(x != y for x, y in zip(before, after, strict=True)) <= 1


@given(st.lists(st.text('xy ,"\n', max_size=6), min_size=1, max_size=4), st.integers(0, 3))
def test_what_a_csv_writer_quotes_is_read_or_refused_but_never_miscounted(save, notes, place):
    names, text = ["id", "smoker", "other"], io.StringIO()
    rows = [[*row[:place], note, *row[place:]] for note in notes for row in [["7", "no", "z"]]]
    csv.writer(text).writerows([[*names[:place], "note", *names[place:]], *rows])
    try:
        assert codes(save(text.getvalue())) == [1] * len(notes)
    except InputError as error:
        assert "multiline = true" in str(error)
        assert any(note.count(",") >= 3 and "\n" in note for note in notes)
