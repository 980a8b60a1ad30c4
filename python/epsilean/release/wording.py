"""Guarantees in words."""

from fractions import Fraction

from epsilean.core.accounting import round_up
from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Relation


def number(value: Fraction) -> str:
    return f"{float(value):.6g}"


def describe_guarantee(guarantee: Guarantee) -> str:
    """State a guarantee, with its figures rounded up."""
    text = f"rho = {number(round_up(guarantee.rho, 6))} (zCDP)"
    if guarantee.epsilon is not None and guarantee.delta is not None:
        delta = (
            "pure DP" if guarantee.is_pure else f"delta = {number(round_up(guarantee.delta, 6))}"
        )
        text = f"epsilon = {number(round_up(guarantee.epsilon, 6))}, {delta}; {text}"
    relation = guarantee.relation
    change = "adding or removing" if relation.neighbors == "add-remove" else "replacing"
    units = f"one {relation.unit}" if relation.group == 1 else f"up to {relation.group} rows"
    return f"{text}, for {change} {units}"


def describe_unit(relation: Relation) -> str:
    if relation.unit == "client":
        return "A client is protected with all its rows."
    if relation.group == 1:
        return "A row is not a person: if someone can have several, give --rows-per-person."
    return f"A person with more than {relation.group} rows is protected less than this."
