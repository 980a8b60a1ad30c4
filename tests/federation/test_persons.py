"""Each site groups its own rows by ID, and bounds what each of its persons adds."""

import json
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from epsilean import vault
from epsilean.clustering.features import FeatureSpace
from epsilean.clustering.sites import run_site
from epsilean.core.ledger import Ledger
from epsilean.core.queries import Gaussian, Query
from epsilean.core.statistics import ClientNorms, ClusterCounts, Nearest, PerClient
from epsilean.errors import InputError
from epsilean.federation.server import Coordinator
from epsilean.release.job import Warnings
from epsilean.vault.federation.local import LocalRelay

from support.commands import run
from support.federation import key_of, write_federation
from support.processes import PATIENCE, until

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*charter's pace")]

ALL_ROWS = ClusterCounts(Nearest(np.zeros((1, 2), np.int64)))


def write_visits(name, ids, rng):
    rows = rng.normal(np.where(np.asarray(ids)[:, None] % 2, 8, 2), 0.5, (len(ids), 2))
    lines = (f"{id_},{x:.2f},{y:.2f}\n" for id_, (x, y) in zip(ids, rows, strict=True))
    Path(f"{name}.csv").write_text("id,x,y\n" + "".join(lines))


def charter_of_persons(rho, **ids):
    ledgers = {"rho": rho, "person": "id"}
    charter, rng = write_federation(ledgers=ledgers, rho=rho, person="id"), np.random.default_rng(0)
    for name in ids:
        write_visits(name, ids[name], rng)
    return charter


def server_of(charter, files):
    layout = FeatureSpace.box(charter.schema).layout
    sites = [
        vault.open_site(
            vault.Clients(files[name]),
            layout,
            charter,
            key_of(name),
            Ledger(f"{name}.db"),
            "",
            Warnings(),
        )
        for name in charter.names
    ]
    return Coordinator(charter.agreement, charter.names, LocalRelay(sites))


@pytest.mark.theorem("person_sites_isZCDP")
def test_a_person_counts_once_at_a_site_in_however_many_files_and_again_at_another():
    charter = charter_of_persons(10**9, north=[1, 2, 1], late=[1] * 50 + [3], south=[1, 1, 1, 4])
    server = server_of(charter, {"north": ["north.csv", "late.csv"], "south": ["south.csv"]})
    exact = Gaussian(Fraction(1, 1000))  # noise is 0, but for a chance under 1e-200
    norms = PerClient(ClientNorms(ALL_ROWS, np.array([2, 10])), 1)
    totals = server.total([Query(PerClient(ALL_ROWS, 2), exact), Query(norms, exact)])
    assert totals.tolist() == [pytest.approx(7, abs=2), 3, 1, 1]
    with pytest.raises(InputError, match="Refused"):
        server.total([Query(ALL_ROWS, Gaussian(Fraction(100)))])


def test_sites_release_clusters_of_persons_with_a_receipt_that_verifies(lean, monkeypatch):
    ids = np.repeat(np.arange(600), 4)
    charter, addresses = charter_of_persons(4, north=ids[:1200], south=ids[1200:]), []
    monkeypatch.setattr(
        "epsilean.terminal.printing.Terminal.note",
        lambda _, text: addresses.extend(text.split()[2:3] * text.startswith("Listening")),
    )

    def site(name):
        files, ledger = [Path(f"{name}.csv")], Ledger(f"{name}.db")
        run_site(
            files, charter, Path(f"{name}.key"), ledger, until(lambda: addresses)[0], Warnings()
        )

    with ThreadPoolExecutor() as threads:
        sites = [threads.submit(site, name) for name in charter.names]
        serving = ("--charter", "charter.toml", "--listen", "127.0.0.1:0")
        result = run("federated", *serving, "-k", 2, "--out", "out")
    assert result.exit_code == 0, result.output
    assert [site.result(PATIENCE) for site in sites] == [None, None]
    centers = np.loadtxt("out/centers.csv", delimiter=",", skiprows=1)
    assert np.abs(np.sort(centers, axis=0) - [[2, 2], [8, 8]]).max() < 1
    receipt = json.loads(Path("out/receipt.json").read_text())
    assert (receipt["guarantee"]["unit"], receipt["guarantee"]["person"]) == ("person", "id")
    assert "m²" in Path("out/report.html").read_text(encoding="utf-8")
    verified = run("verify", "out", "--ledger", "north.db")
    assert (verified.exit_code, charter.agreement.fingerprint in verified.output) == (0, True)


def test_colluders_in_one_process_protect_persons():
    ids = np.repeat(np.arange(600), 4)
    charter_of_persons(4, north=ids[:1200], south=[*ids[1200:], *[599] * 5000])
    Path("s.toml").write_text("[columns]\nx = { min = 0, max = 10 }\ny = { min = 0, max = 10 }\n")
    flags = ("--schema", "s.toml", "-k", 2, "--rho", 4, "--person", "id", "--colluders", 1)
    result = run(
        "federated", "north.csv", "south.csv", *flags, "--insecure-seed", 0, "--out", "out"
    )
    assert result.exit_code == 0, result.output
    sizes = np.loadtxt("out/sizes.csv", delimiter=",", skiprows=1, usecols=1)
    assert 500 < sizes.min() <= sizes.max() < 2000
