"""Guarantees in words."""

from fractions import Fraction

from epsilean.core.accounting import round_down, round_up
from epsilean.core.guarantee import Guarantee
from epsilean.core.queries import Relation


def loss(value: Fraction) -> str:
    """Show a cost or a guarantee, rounded up."""
    return f"{float(round_up(value, 6)):g}"


def remainder(value: Fraction) -> str:
    """Show what is left, rounded down, so that the figure shown can be spent."""
    return f"{float(round_down(value, 6)):g}"


def describe_guarantee(guarantee: Guarantee) -> str:
    """State a guarantee, with its figures rounded up."""
    text = f"rho = {loss(guarantee.rho)} (zCDP)"
    if guarantee.epsilon is not None and guarantee.delta is not None:
        delta = "pure DP" if guarantee.is_pure else f"delta = {loss(guarantee.delta)}"
        text = f"epsilon = {loss(guarantee.epsilon)}, {delta}; {text}"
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
