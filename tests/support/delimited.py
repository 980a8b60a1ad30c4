"""Small schemas, and the codes that a text file gives under them."""

from epsilean.tables.schema import load_schema
from epsilean.vault.reading.table import open_table

SMOKER = {"smoker": {"values": ["yes", "no"], "missing": ["?"]}}
AGE = {"age": {"min": 0, "max": 100, "integer": True, "bins": 4, "missing": ["N"]}}
NULLABLE_AGE = {"age": {**AGE["age"], "missing": [""]}}


def schema_of(columns, **options):
    return load_schema({"columns": columns, "file": options})


def codes(path, columns=SMOKER, neighbors="add-remove", **options):
    table = open_table(path, schema_of(columns, **options), neighbors)
    return [code for block in table.codes() for code in block[:, 0].tolist()]
