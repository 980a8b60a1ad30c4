"""`[[impossible]]` and `[[ordered]]`."""

import json
import tomllib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilean.errors import InputError
from epsilean.tables.schema import load_schema

DOCUMENT = tomllib.loads("""
[columns]
age = { min = 0, max = 99, integer = true, missing = [50] }
pay = { min = 0, max = 1000, missing = ["N"] }
status = { values = ["N", 1, 2], labels = ["Child", "Married", "Single"] }
born = { min = 1970-01-01, max = 1970-12-31, missing = [""] }
wed = { min = 1970-01-01, max = 1970-12-31, missing = [""] }
died = { min = 1970-01-01, max = 1970-12-31 }
first = { values = [2, 1] }
last = { values = [2, 1] }

[[impossible]]
Age = { below = 14.5 }
status = [1, "2"]

[[impossible]]
pay = [0, "N", { min = 500 }, { min = 400, below = 600 }]
born = { min = 1970-01-11 }

[[ordered]]
columns = ["born", "wed", "died"]
""")
SCHEMA = load_schema(DOCUMENT)
CHILD, PAID, LIFE = SCHEMA.rules
NAN = np.nan


def broken(rule, **columns):
    return rule.broken({name: np.array(values, float) for name, values in columns.items()}).tolist()


def test_a_row_is_impossible_if_it_meets_every_condition():
    assert broken(CHILD, age=[14, 15, 14, NAN], status=[2, 2, 0, 1]) == [1, 0, 0, 0]
    pay = [0, 1e-300, NAN, 399, 400, 550, 1000]
    assert broken(PAID, pay=pay, born=[[9], [10]]) == [[0] * 7, [1, 0, 1, 0, 1, 1, 1]]


def test_an_order_passes_over_missing_values():
    rows = {"born": [1, 2, 5, NAN, 1], "wed": [1, 1, NAN, NAN, NAN], "died": [1, 3, 4, 0, 2]}
    assert broken(LIFE, **rows) == [0, 1, 1, 0, 0]


def test_rules_are_described_with_labels_and_dates():
    assert 'age is below 15, and status is "Married" or "Single"' in CHILD.describe()
    assert "or missing, and born is at least 1970-01-11" in PAID.describe()


def test_selecting_columns_keeps_what_the_rules_say_of_them():
    chosen = SCHEMA.select(["died", "born", "status", "age"])
    assert [rule.names for rule in chosen.rules] == [("age", "status"), ("born", "died")]
    assert SCHEMA.select(["born", "age"]).rules == ()


def test_rules_need_no_columns_table():
    assert load_schema({**DOCUMENT["columns"], "ordered": DOCUMENT["ordered"]}).rules == (LIFE,)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"impossible": {"age": 3}}, r"under a line \[\[impossible\]\]"),
        ({"impossible": [{"age": 3}, {}]}, "rule 2 .* no conditions"),
        ({"impossible": [{"agee": 3}]}, 'Did you mean "age"'),
        ({"impossible": [{"status": "Married"}]}, 'the label of "1"'),
        ({"impossible": [{"age": {"max": 3}}]}, "The keys are min, below"),
        ({"impossible": [{"age": {"min": 100}}]}, "No value"),
        ({"impossible": [{"born": {"min": 3}}]}, "Give a date"),
        ({"impossible": [{"born": 3}]}, "not a value"),
        ({"ordered": [{"columns": ["age"]}]}, "two or more"),
        ({"ordered": [["born", "wed"]]}, "keys from columns"),
        ({"ordered": [{"columns": ["age", "age"]}]}, "the same column"),
        ({"ordered": [{"columns": ["age", "born"]}]}, "cannot be compared"),
        ({"ordered": [{"columns": ["first", "last"]}]}, "from the least to the greatest"),
    ],
)
def test_a_mistake_in_a_rule_is_named(rules, message):
    with pytest.raises(InputError, match=message):
        load_schema({**DOCUMENT, **rules})


POINTS = st.sampled_from([-1, 0, 0.5, 1, 50, 51, "N", "", None, "1970-03-01"]) | st.dates()
CHOICES = POINTS | st.dictionaries(st.sampled_from(["min", "below"]), POINTS)


@given(st.sampled_from(SCHEMA.names), st.lists(CHOICES, min_size=1, max_size=2))
def test_a_rule_is_refused_or_survives_a_receipt(name, choices):
    schema = SCHEMA
    with suppress(InputError):
        schema = load_schema({**DOCUMENT, "impossible": [{name: choices}]})
    assert load_schema(json.loads(json.dumps(schema.to_json()))) == schema
