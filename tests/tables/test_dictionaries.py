"""`epsilean schema --dictionary`."""

import json
import tomllib

import pytest

from epsilean.tables.schema import load_schema

from support.commands import run

NIST = {
    "AGE": {"description": "Age", "values": {"min": 0, "max": 99}},
    "MSP": {"values": {"N": "N/A", "1": "Married"}},
    "KIDS": {"values": {"N": "N/A", "0": "None", "min": 1, "max": 19, "20": "More", "99": "?"}},
    "DENSITY": {"values": {"min": 16.3, "max": 900.7}},
    "JOB": {"description": "Job\n[file]", "link": "See the\nappendix"},
}
FIELDS = [
    {
        "name": "age",
        "title": "Age",
        "description": "In years",
        "type": "integer",
        "constraints": {"required": True, "minimum": "0", "exclusiveMaximum": 100},
    },
    {"name": "sex", "type": "integer", "categories": [{"value": 1, "label": "Male"}, {"value": 2}]},
    {"name": "zip", "type": "string", "constraints": {"enum": ["1000", "NA"]}},
    {"name": "smokes", "type": "boolean", "missingValues": []},
    {"name": "raucht", "type": "boolean", "trueValues": ["ja"], "falseValues": ["nein"]},
    {
        "name": "seen",
        "type": "date",
        "format": "%d/%m/%Y",
        "constraints": {"minimum": "01/02/2021", "exclusiveMaximum": "01/01/2022"},
    },
    {"name": "pay", "type": "number", "decimalChar": ",", "constraints": {"enum": [0.5, 1]}},
    {"name": "half", "type": "number", "constraints": {"minimum": 0}},
    {"name": "upside", "type": "number", "constraints": {"minimum": 1, "maximum": 0}},
]
TABLE = {"fields": FIELDS, "missingValues": ["", "NA"]}


def draft(folder, names, dictionary):
    (folder / "people.csv").write_text(",".join(names) + "\n")
    text = dictionary if isinstance(dictionary, str) else json.dumps(dictionary)
    (folder / "book.json").write_text(text, "utf-8-sig")
    return run("schema", folder / "people.csv", "--dictionary", folder / "book.json")


def test_nists_codes_become_labels_wider_bounds_or_missing_values(tmp_path):
    result = draft(tmp_path, ["msp", "AGE", "KIDS", "DENSITY", "JOB", "id"], NIST)
    columns = load_schema(tomllib.loads(result.stdout)).to_json()["columns"]
    assert "0 means: None" in columns["KIDS"].pop("description")
    assert columns == {
        "msp": {"values": ["N", "1"], "labels": ["N/A", "Married"]},
        "AGE": {"min": 0, "max": 99, "integer": True, "description": "Age"},
        "KIDS": {"min": 0, "max": 20, "integer": True, "missing": ["N", "99"]},
        "DENSITY": {"min": 16.3, "max": 900.7},
    }
    assert '"JOB", "id"' in result.stderr
    assert "# [columns.JOB]" in result.stdout


@pytest.mark.parametrize(
    "dictionary",
    [
        TABLE,
        {"name": "people", "schema": TABLE},
        {"resources": [{"path": "pets.csv"}, {"path": "data/people.csv", "schema": TABLE}]},
    ],
    ids=["schema", "resource", "package"],
)
def test_a_table_schema_gives_types_bounds_and_missing_values(tmp_path, dictionary):
    result = draft(tmp_path, [field["name"] for field in FIELDS], dictionary)
    schema = load_schema(tomllib.loads(result.stdout))
    age, sex, code, smokes, raucht, seen, pay = schema.columns
    assert (age.low, age.high, age.missing, age.description) == (0, 99, (), "Age. In years.")
    assert sex.cell_names == ("Male", "2", "missing")
    assert (code.values, code.missing, code.type) == (("1000",), ("", "NA"), "text")
    assert (smokes.labels, smokes.type) == (("false", "true"), "boolean")
    assert (raucht.values, raucht.value_labels) == (("nein", "ja"), ("false", "true"))
    assert (seen.text(seen.low), seen.text(seen.high)) == ("2021-02-01", "2021-12-31")
    assert (pay.type, schema.file.decimal) == ("number", ",")
    assert "%d/%m/%Y are not read" in result.stderr
    assert '"half", "upside"' in result.stderr


@pytest.mark.parametrize(
    ("dictionary", "message"),
    [
        ("fields:\n  - name: age", "not valid JSON"),
        ([1], 'wrong at "the top"'),
        ({"fields": [{"title": "Age"}]}, 'wrong at "fields/0/name"'),
        ({"resources": [{"name": "a"}, {"name": "b"}]}, "describes 2 tables"),
        ({"resources": [{"schema": "other.json"}]}, 'refers to the schema "other.json"'),
        ({"height": {}}, "none of the data's columns"),
    ],
)
def test_a_dictionary_that_cannot_be_used_is_refused_with_the_cause(tmp_path, dictionary, message):
    result = draft(tmp_path, ["age", "sex"], dictionary)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dictionary_is_not_taken_for_the_data(tmp_path, encoding):
    (tmp_path / "book.json").write_text(json.dumps(NIST, indent=2), encoding)
    result = run("schema", tmp_path / "book.json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--dictionary" in result.stderr
