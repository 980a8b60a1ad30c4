"""An edited receipt is refused, with its cause. One run of Lean finds the faults of them all."""

import re
import shutil
from fractions import Fraction

import pytest

from epsilean import VerificationError, verify
from epsilean.verification import certificate
from epsilean.verification.methods import METHODS, method_faults
from epsilean.verification.receipts import read_receipt

from support.commands import run
from support.receipts import as_version_1, each, edit, put, release, times

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("lean"),
    pytest.mark.theorem("receipt_sound", "receipt_complete"),
]

SLIGHTLY_LESS = times(1 - Fraction(1, 10**30))
RELEASES = {
    "lloyd": ("lloyd", {"rho": "0.1", "n_iter": 2}),
    "split": ("split", {"epsilon": 1, "delta": "1e-6"}),
    "net": ("net", {"epsilon": 1}),
    "marginals": ("marginals", {"epsilon": 1, "rows_per_person": 3}),
    "replace": ("marginals", {"rho": 1, "neighbors": "replace"}),
    "rows": ("federated", {"rho": 1}),
    "clients": ("federated", {"rho": 1, "unit": "client", "neighbors": "replace"}),
    "sites": ("federated", {"rho": 1, "colluders": 2}),
}


@pytest.fixture(scope="module")
def tampered(tmp_path_factory):
    """Return a function from a release's name and a change to the path of an edited copy."""
    originals = tmp_path_factory.mktemp("releases")
    for name, (method, terms) in RELEASES.items():
        release(originals / name, method, **terms)

    def copy(name, change):
        folder = shutil.copytree(originals / name, tmp_path_factory.mktemp("copy") / name)
        return edit(folder / "receipt.json", change)

    return copy


def for_clients(document):
    document["guarantee"]["unit"] = "client"
    for query in document["queries"]:
        query["theorem"] = "perClient_sensitivity"


def claim_clipping(document):
    for query in document["queries"]:
        query["clipped"] = "l2"


def repriced(factor):
    """Scale the costs, and put the difference in `unspent`, as a careful forger would."""

    def change(document):
        for query in document["queries"]:
            saved = Fraction(query["cost"]) * (1 - factor)
            query["cost"] = times(factor)(query["cost"])
            document["unspent"] = str(Fraction(document["unspent"]) + saved)

    return change


ADD_REMOVE = put("guarantee", "neighbors", to="add-remove")
ONE_MARGINAL = each(put("queries", 0, "bound", to="1"), repriced(Fraction(1, 2)))


def add_query_on_credit(document):
    document["queries"].append(document["queries"][0])
    document["unspent"] = str(
        Fraction(document["unspent"]) - Fraction(document["queries"][0]["cost"])
    )


def make_laplace(document):
    query = document["queries"][0]
    query["scale"] = times(10**9)(query.pop("sigma_squared"))


# What Lean's checker refuses. Faults that do not hide each other may share a case.
OF_NUMBERS = {
    "lower epsilon and a seed": (
        "split",
        each(put("guarantee", "epsilon", to="99999/100000"), put("private", to=False)),
        ["epsilon or delta is too low", "the run was seeded"],
    ),
    "lower rho and a larger group": (
        "lloyd",
        each(put("guarantee", "rho", to=SLIGHTLY_LESS), put("guarantee", "rows_per_person", to=2)),
        ["rho or epsilon is too low", "query 1: its recorded cost does not pay"],
    ),
    "less noise, a larger bound, no bound and no noise": (
        "lloyd",
        each(
            put("queries", 0, "sigma_squared", to=SLIGHTLY_LESS),
            put("queries", 1, "bound", to="16385"),
            put("queries", 2, "bound", to="0"),
            put("queries", 3, "sigma_squared", to="0"),
        ),
        [
            "query 1: .* the noise is too small",
            "query 2: .* the bound too large",
            "query 3: no statistic of its kind has that bound",
            "query 4: no theorem covers",
        ],
    ),
    "a deleted query and a lower delta": (
        "split",
        each(lambda r: r["queries"].pop(), put("guarantee", "delta", to=f"1/{10**900}")),
        ["a query was deleted", "epsilon or delta is too low"],
    ),
    "an added query and Laplace noise on sums": (
        "split",
        each(make_laplace, lambda r: r["queries"].append(r["queries"][1])),
        ["a query was added", "query 1: no theorem covers"],
    ),
    "a query on credit, and one that is for clients": (
        "lloyd",
        each(add_query_on_credit, put("queries", 0, "kind", to="client_sizes")),
        ["unspent is negative", "query 1: no theorem covers"],
    ),
    "Gaussian noise called pure": (
        "lloyd",
        each(
            put("guarantee", "epsilon", to="1/10"),
            put("guarantee", "delta", to="0"),
            put("guarantee", "rho", to="1/200"),
        ),
        ["query 1: its recorded cost does not pay"],
    ),
    "less Laplace noise, at the rho of a selection": (
        "marginals",
        each(put("queries", 0, "scale", to=SLIGHTLY_LESS), put("guarantee", "rho", to="1/8")),
        ["the noise is too small", "holds for selections alone"],
    ),
    "a sharper selection, a lower pure rho and a private row count": (
        "net",
        each(
            put("queries", 0, "rate", to="1/19"),
            put("guarantee", "rho", to="1/9"),
            put("guarantee", "neighbors", to="add-remove"),
        ),
        [r"at least 2 \* bound \* rate", "not what the pure epsilon implies", "must be replace"],
    ),
    "a lower pure epsilon with its rho": (
        "net",
        each(put("guarantee", "epsilon", to="1/2"), put("guarantee", "rho", to="1/32")),
        ["rho or epsilon is too low"],
    ),
    "as many queries as the limit allows": (
        "marginals",
        each(
            put("queries", to=lambda queries: queries * METHODS["marginals"].most_queries),
            put("private", to=False),
        ),
        ["a query was added", "the run was seeded"],
    ),
    "rows called clients": ("rows", for_clients, ["query 1: .* clipped per client exactly when"]),
    "clients called rows": (
        "clients",
        put("guarantee", "unit", to="row"),
        ["query 1: .* clipped per client exactly when"],
    ),
    "Laplace noise on clients clipped in L2": (
        "clients",
        each(make_laplace, put("queries", 0, "clipped", to="l2")),
        ["query 1: Laplace noise needs each client to be clipped in the L1 norm"],
    ),
    "replace called add-remove, with its costs": (
        "replace",
        each(ADD_REMOVE, repriced(Fraction(1, 2))),
        ["the number of rows was used"],
    ),
    "replace called add-remove, in version 1": (
        "replace",
        each(ADD_REMOVE, as_version_1),
        ["query 1: its recorded cost is above its price"],
    ),
    "replaced clients called added": ("clients", ADD_REMOVE, ["query 1: .* above its price"]),
    "positions under add-remove": (
        "lloyd",
        put("queries", 1, "by_position", to=True),
        ["query 2: rows may be assigned by position only"],
    ),
    "a bound of one marginal": ("replace", ONE_MARGINAL, ["not the number of marginals"]),
    "more colluders": ("sites", put("federation", "colluders", to=3), ["that many sites"]),
    "no colluder": (
        "sites",
        each(put("federation", "colluders", to=0), put("federation", "honest", to=20)),
        ["that many sites"],
    ),
    "shared Laplace noise": ("sites", make_laplace, ["sites can share Gaussian noise only"]),
    **{f"nothing in {name}": (name, each(), []) for name in RELEASES},
    **{f"version 1 of {name}": (name, as_version_1, []) for name in ("replace", "clients")},
}

# What Python refuses before Lean starts.
OF_METHODS = {
    "a dropped table": (
        "lloyd",
        lambda r: r["outputs"].pop("centers.csv"),
        "centers.csv has no hash",
    ),
    "a method with other tables": ("lloyd", put("method", to="net"), "the net method never asks"),
    "rows called clients": ("replace", for_clients, "protect a row, and not a client"),
    "federated rows called clients, in version 1": (
        "rows",
        each(for_clients, as_version_1),
        "protect a row, and not a client",
    ),
    "central rows called clipped clients, which cost the same": (
        "lloyd",
        each(for_clients, claim_clipping, put("method", to="federated")),
        "protect a row, and not a client",
    ),
    "sites that lose their signatures to version 1": (
        "sites",
        each(put("parameters", "engine", to="sites"), as_version_1),
        "sites added the noise, but it records none",
    ),
    "the Lean curator behind Flower": (
        "rows",
        each(put("parameters", "engine", to="flower"), put("curator", to="lean")),
        "never answers through Flower",
    ),
    "a bound of one marginal, in version 1": (
        "replace",
        each(ONE_MARGINAL, as_version_1),
        "its bound is 1, but the parameters imply 2 marginals",
    ),
    "other marginals": ("replace", put("queries", 0, "marginals", 0, to=["b"]), "not those that"),
    "no queries in the parameters": ("replace", put("parameters", to={}), "do not say which"),
    "a smaller net": ("net", put("queries", 0, "bound", to="1"), "not the number of rows"),
    "a federation with no sites": ("sites", put("federation", to=None), "exactly when it records"),
    "a later method, in version 1": (
        "marginals",
        each(put("method", to="adaptive"), as_version_1),
        "never wrote a receipt of version 1",
    ),
}


@pytest.fixture(scope="module")
def faults(tampered):
    receipts = [read_receipt(tampered(name, change)) for name, change, _ in OF_NUMBERS.values()]
    return dict(zip(OF_NUMBERS, certificate.diagnose(*receipts), strict=True))


@pytest.mark.parametrize("case", OF_NUMBERS)
def test_the_checker_names_the_cause(faults, case):
    *_, causes = OF_NUMBERS[case]
    assert [cause for cause in causes if not re.search(cause, "\n".join(faults[case]))] == []
    assert bool(faults[case]) == bool(causes)


def test_the_kernel_refuses_what_the_checker_faults(tampered):
    path = tampered(*OF_NUMBERS["replace called add-remove, with its costs"][:2])
    result = run("verify", path)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "the number of rows was used" in result.stderr
    assert not list(path.parent.glob("*.lean"))


def test_a_receipt_of_version_1_is_told_apart(tampered):
    result = run("verify", tampered("marginals", as_version_1))
    assert (result.exit_code, "Version 1: it does not record" in result.stdout) == (0, True)


def test_a_mistyped_name_costs_the_receipt_no_certificate(tampered):
    path = tampered("net", each())
    certificate.beside(path).touch()
    assert run("verify", path.with_suffix(".jsn")).exit_code == 2
    assert certificate.beside(path).exists()


def test_a_query_must_name_its_own_theorem(tampered):
    path = tampered("marginals", put("queries", 0, "theorem", to="clusterSums_sensitivity"))
    with pytest.raises(VerificationError, match="its theorem is marginalCounts_sensitivity"):
        verify(path)


@pytest.mark.parametrize(("name", "change", "cause"), OF_METHODS.values(), ids=OF_METHODS)
def test_a_receipt_must_agree_with_its_own_method(tampered, name, change, cause):
    assert list(method_faults(read_receipt(tampered(name, each())).fields)) == []
    with pytest.raises(VerificationError, match=cause):
        verify(tampered(name, change))
