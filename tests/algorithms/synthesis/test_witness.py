"""The search for a row that obeys every rule, against trying every row."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilean import InputError
from epsilean.algorithms.synthesis.adaptive.witness import find_witness
from epsilean.synthesis.gridded import domain_of
from epsilean.tables.schema import load_schema

COLUMNS = {
    "a": {"min": 1, "max": 4, "integer": True},
    "b": {"min": 0, "max": 3, "integer": True, "missing": ["N"]},
    "c": {"min": 0, "max": 2, "integer": True},
}
VALUES = {"a": [1, 2, 3, 4], "b": [0, 1, 2, 3, "N"], "c": [0, 1, 2]}
CONDITIONS = {name: st.lists(st.sampled_from(own), min_size=1) for name, own in VALUES.items()}
RULES = st.lists(st.fixed_dictionaries({}, optional=CONDITIONS).filter(bool), max_size=5)


@pytest.mark.slow
@given(RULES, st.permutations("abc"), st.integers(2, 3))
def test_rules_are_refused_exactly_when_no_row_obeys_them(impossible, order, length):
    ordered = [{"columns": order[:length]}]
    schema = load_schema({"columns": COLUMNS, "impossible": impossible, "ordered": ordered})
    domain = domain_of(schema)
    codes = np.array(list(product(*(range(v.size - 1) for v in domain.variables[:3])))).T
    values = {
        n: v.grid.values(own) for n, v, own in zip("abc", domain.variables, codes, strict=False)
    }
    broken = np.any([rule.broken(values) for rule in schema.rules], axis=0)
    assert (domain.broken(codes) == broken).all()
    if broken.all():
        with pytest.raises(InputError, match="No row can meet"):
            find_witness(domain)
    else:
        assert find_witness(domain)[:3].tolist() in codes.T[~broken].tolist()


def test_an_order_can_need_a_whole_number_between_two_fractions():
    def witness(top):
        columns = {"a": {"min": 0.5, "max": 9}, "b": COLUMNS["c"], "c": {"min": 0, "max": top}}
        schema = load_schema({"columns": columns, "ordered": [{"columns": list("abc")}]})
        return find_witness(domain_of(schema))

    assert witness(1.5)[1] == 1
    with pytest.raises(InputError, match="No row can meet"):
        witness(0.9)
