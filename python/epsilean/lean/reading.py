"""The claims of both packages, and their text for the terminal."""

from dataclasses import replace
from textwrap import fill, indent, shorten

from epsilean.errors import InputError
from epsilean.lean import catalog, mathlib
from epsilean.lean.catalog import IN_MATHLIB, Catalog
from epsilean.lean.index import Entry

# Reals, sums and distributions stand behind nearly every claim, and would bury its own terms.
_FOUNDATIONS = ("Proofs/Analysis/", "Proofs/Probability/Dist.lean")


def both_packages() -> Catalog:
    core, other = catalog.shipped(), mathlib.catalog()
    claims = dict(core.claims)
    for name, claim in other.claims.items():
        beneath = [IN_MATHLIB + each for each in claim["rests_on"]]
        claims[IN_MATHLIB + name] = claim | {"name": IN_MATHLIB + name, "rests_on": beneath}
    return replace(core, claims=claims, definitions=other.definitions | core.definitions)


def listing(claims: dict[str, Entry]) -> str:
    lines = []
    for name, claim in claims.items():
        gist = shorten(claim["docstring"] or claim["statement"], 200, placeholder=" ...")
        lines += [name, *(f"    {text}" for text in (gist, catalog.unproved(claim)) if text)]
    return "\n".join(lines) or "The project has no theorems."


def in_full(name: str, known: Catalog) -> str:
    """Show a claim or a definition, and then the definitions that it uses."""
    entries = known.definitions | known.claims
    found = catalog.matches(name, known.claims) or catalog.matches(name, entries)
    if f"Epsilean.{name}" in found:
        found = [f"Epsilean.{name}"]
    if len(found) != 1:
        hint = catalog.hint(name, entries if found else known.claims)
        problem = f"Several things are named {name!r}." if found else f"No claim is named {name!r}."
        raise InputError(f"{problem}{hint} List the claims: epsilean lean theorems")
    entry = entries[found[0]]
    parts = [_claim(entry, known) if found[0] in known.claims else _definition(entry)]
    used = [known.definitions[used] for used in known.definitions_behind([entry])]
    basic = [other for other in used if other["position"]["file"].startswith(_FOUNDATIONS)]
    parts += [_definition(other) for other in used if other not in basic and other is not entry]
    if basic:
        names = ", ".join(other["name"].removeprefix("Epsilean.") for other in basic)
        parts.append(fill(f"Foundations, each shown by epsilean lean theorems NAME: {names}", 100))
    return "\n\n".join(parts)


def _where(entry: Entry) -> str:
    return f"{entry['position']['file']}:{entry['position']['line']}"


def _definition(entry: Entry) -> str:
    source = indent(entry["position"]["source"], "    ")
    return f"Definition: {entry['name']}, at {_where(entry)}\n{source}"


def _claim(claim: Entry, known: Catalog) -> str:
    # A claim in Mathlib's terms shares the code and the tests of its namesake.
    name, links = claim["name"].removeprefix(IN_MATHLIB), known.links
    lines = [f"Stated at: {_where(claim)}", f"Axioms: {', '.join(claim['axioms']) or 'none'}"]
    if claim["rests_on"]:
        lines.append(f"Rests on: {', '.join(claim['rests_on'])}")
    lines += [f"Code: {place}" for place in links["code"].get(name, [])]
    if name not in links["code"]:
        # A theorem in a paper's terms reaches the code through the claims that it points to.
        for other in (c for c in links["code"] if f"`{c}`" in claim["docstring"]):
            lines += [f"Code: {place}, through {other}" for place in links["code"][other]]
    for place in links["tests"].get(name, []):
        lines += [f"Test: {place}", *(f"  Power: {text}" for text in links["power"].get(place, []))]
    parts = [catalog.unproved(claim), claim["docstring"], claim["statement"], "\n".join(lines)]
    return "\n\n".join(filter(None, parts))
