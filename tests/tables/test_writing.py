import csv
import io
import tomllib

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from epsilean.errors import InputError
from epsilean.tables.drafting import draft_schema
from epsilean.tables.schema import load_schema
from epsilean.tables.writing import csv_bytes
from epsilean.text import printable, trim
from epsilean.vault.reading.table import open_table

from support.commands import run


def written(cell):
    return list(csv.reader(io.StringIO(csv_bytes(["x"], [[cell]]).decode())))[1][0]


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "=A1,B1"])
def test_a_formula_is_written_as_text(formula):
    assert written(formula) == "'" + formula


@pytest.mark.parametrize("harmless", [-3, -2.5e-07, "<=50K", ">50K", "-", "a;=b", 'say "hi"', ""])
def test_numbers_and_ordinary_labels_are_written_as_they_are(harmless):
    assert written(harmless) == str(harmless)


TEXTS = (st.text("=-+@'\",;\t\n aA1", max_size=4) | st.text(max_size=4)).map(trim)
# A zero byte in a header means UTF-16, or a file that is not text.
NAMES = TEXTS.filter(lambda name: name and "\0" not in name)


@pytest.mark.slow
@given(NAMES, st.lists(TEXTS, min_size=1, max_size=5, unique=True), st.booleans())
@example("--", [""], False)
@example("=x", ["=1", "-", "", "a\nb"], False)
def test_what_is_written_reads_back_into_the_same_cells(tmp_path_factory, name, values, wide):
    # The one clash: a category that is spelled like another one defused.
    values = [value for value in values if not (value[:1] == "'" and value[1:] in values)]
    names = [name, "other"] if wide else [name]
    columns = {each: {"values": values} for each in names}
    schema = load_schema({"columns": columns, "file": {"multiline": True}})
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(csv_bytes(names, [[value] * len(names) for value in values]))
    [codes] = open_table(path, schema, "add-remove").codes()
    assert codes[:, 0].tolist() == list(range(len(values)))


def test_text_cannot_control_the_terminal():
    assert printable("Zürich\x1b[2J\r\u202e") == "Zürich\\x1b[2J\\r\\u202e"


@given(st.lists(st.text(min_size=1), unique=True))
def test_a_draft_is_printable_toml_that_names_every_column(names):
    draft = draft_schema(names)
    assert list(tomllib.loads(draft)["columns"]) == names
    assert all(line.isprintable() for line in draft.split("\n"))


def test_the_draft_shows_no_row_and_is_refused_until_it_is_filled_in(tmp_path):
    drafts = []
    for rows in ("", "31;Ann\n47,5;Bob\n"):
        (tmp_path / "people.csv").write_text("age;first name\n" + rows)
        drafts.append(run("schema", tmp_path / "people.csv").stdout)
    assert drafts[0] == drafts[1]
    assert drafts[0].endswith('[columns]\nage = { }\n"first name" = { }\n')
    with pytest.raises(InputError, match=r'"age" .* no bounds or categories'):
        load_schema(tomllib.loads(drafts[0]))


def test_a_draft_warns_when_the_header_looks_like_data():
    assert "WARNING" in draft_schema(["39", "Ann"])
    assert "WARNING" not in draft_schema(["age", "name"])
