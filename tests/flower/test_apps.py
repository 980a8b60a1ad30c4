"""The real ServerApp and ClientApp, joined by a grid in this process that can be made to fail."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from flwr.app import ConfigRecord, Context, Error, Message, RecordDict
from flwr.common.constant import ErrorCode
from flwr.supercore.task_identity import TaskIdentity

from epsilean import FederatedKMeans, InputError, Ledger, vault
from epsilean.clustering.features import read_box
from epsilean.clustering.federated import FederatedJob
from epsilean.flower import client, server
from epsilean.flower.grid import RECORD
from epsilean.flower.relay import RelayedExchange
from epsilean.release.job import run_job

from support.commands import run

SETTINGS = {"sites": 3, "schema": "schema.toml", "k": 2, "out": "out", "rho": 1}


@pytest.fixture(autouse=True)
def task_identity(monkeypatch):
    """Flower makes a message only inside a task."""
    for name in ("_task_id", "_run_id", "_node_id"):
        monkeypatch.setattr(TaskIdentity, name, 1)


class Grid:
    """Site 2's reply in round `when` goes through `fault`. Joining is round 0."""

    def __init__(self, files, fault=None, when=2):
        self.contexts = {
            site: Context(1, site, {"data": file}, RecordDict(), {})
            for site, file in enumerate(files, start=1)
        }
        self.fault, self.when = fault, when
        self.sent, self.replies = [], {}

    def get_node_ids(self):
        return list(self.contexts)

    def push_messages(self, messages):
        for message in messages:
            self.sent.append(message)
            message.metadata.__dict__["_message_id"] = name = str(len(self.sent))
            site = message.metadata.dst_node_id
            try:
                reply = client.app(message, self.contexts[site])
            except Exception as error:
                reply = Message(Error(2, f"{type(error)}:<'{error}'>"), reply_to=message)
            if self.fault and (site, message.content[RECORD].get("round", 0)) == (2, self.when):
                reply = self.fault(self, reply)
            self.replies[name] = reply
            yield name

    def pull_messages(self, names):
        return [self.replies[name] for name in names if self.replies[name] is not None]


def serve(grid, **changes):
    settings = {**SETTINGS, **{name.replace("_", "-"): value for name, value in changes.items()}}
    server.app(grid, Context(1, 0, {}, RecordDict(), settings))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:There are too few clients")
@pytest.mark.parametrize(
    ("unit", "neighbors", "public"),
    [
        ("row", "add-remove", "public.csv"),
        ("row", "replace", ""),
        ("client", "add-remove", ""),
        ("client", "replace", "public.csv"),
    ],
)
def test_the_apps_release_what_the_local_engine_does(sites, unit, neighbors, public):
    Path("empty.csv").write_text("x;y;z\n")
    files, terms = [*sites, "empty.csv"], {"unit": unit, "neighbors": neighbors, "rho": 50}
    serve(Grid(files), sites=4, public_data=public, insecure_seed=3, **terms)
    local = FederatedKMeans(2, schema="schema.toml", insecure_seed=3, **terms)
    expected = local.fit(files, public or None).receipt_
    receipt = json.loads(Path("out/receipt.json").read_text())
    assert receipt["queries"] == expected["queries"]
    assert receipt["outputs"].items() >= expected["outputs"].items()
    assert "roster of sites and the exact totals" in receipt["parameters"]["trust"]
    assert "not against the server" in receipt["parameters"]["trust"]
    assert "m²" not in receipt["parameters"]["trust"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:There are too few")
def test_each_site_groups_its_rows_by_person_as_the_local_engine_does(sites):
    for name in sites:
        header, *lines = Path(name).read_text().splitlines()
        visits = (f"{line};{name}{number % 14}" for number, line in enumerate(lines))
        Path(name).write_text("\n".join([f"{header};who", *visits]) + "\n")
    serve(Grid(sites), person="who", rho=50, insecure_seed=3)
    flags = ("--schema", "schema.toml", "-k", 2, "--rho", 50, "--insecure-seed", 3)
    assert run("federated", *sites, *flags, "--person", "who", "--out", "local").exit_code == 0
    assert Path("out/centers.csv").read_text() == Path("local/centers.csv").read_text()
    apart, pooled = (json.loads(Path(f, "receipt.json").read_text()) for f in ("out", "local"))
    assert apart["guarantee"]["unit"] == "person"
    assert "rows at m sites has m² times its ρ" in apart["parameters"]["trust"]
    assert "m²" not in pooled["parameters"]["trust"]
    # A seeded run's page states no guarantee.
    serve(Grid(sites), person="who", rho=50, out="private")
    assert "m²" in Path("private/report.html").read_text(encoding="utf-8")


def test_a_file_at_odds_with_the_release_is_refused_before_the_charge(sites):
    with pytest.raises(InputError, match="joining, site 1 failed: It cannot read its file"):
        serve(Grid(sites), person="who")
    ledger = Ledger.create("budget.db", rho=1)
    Path("north.csv").write_text("x;y;z\n" + "1;2;3\n1;2;three\n" * 50)
    with pytest.raises(InputError, match="joining, site 1 failed: It cannot read its file"):
        serve(Grid(sites), ledger="budget.db")
    assert ledger.remaining == 1


def test_the_servers_ledger_of_persons_is_refused_since_one_may_be_at_several_sites(sites):
    ledger = Ledger.create("budget.db", rho=1, person="who")
    with pytest.raises(InputError, match="Have each site keep its own ledger"):
        serve(Grid(sites), ledger="budget.db")
    assert ledger.remaining == 1


def test_equal_sites_send_unlike_masked_answers_even_under_a_seed(sites):
    first, second = Grid(sites[:1] * 3), Grid(sites[:1] * 3)
    serve(first, insecure_seed=0)
    serve(second, insecure_seed=0, out="again")
    records = [reply.content[RECORD] for grid in (first, second) for reply in grid.replies.values()]
    assert all(list(record) == ["answer"] for record in records)
    words = np.frombuffer(b"".join(record["answer"] for record in records), np.int64)
    # Of under 10,000 uniform words, two agree or one is this small with a chance under 1e-6.
    assert len(set(words)) == len(words) < 10_000
    assert np.abs(words).min() > 2**28


def test_a_site_refuses_a_round_that_it_has_answered(sites):
    grid = Grid(sites)
    serve(grid)
    for message in (grid.sent[3], grid.sent[-1]):
        with pytest.raises(ValueError, match="answered already"):
            client.app(message, grid.contexts[message.metadata.dst_node_id])


def leave(grid, reply):
    del grid.contexts[2]


def miss_heartbeats(grid, reply):
    return Message(Error(ErrorCode.NODE_UNAVAILABLE), reply_to=grid.sent[-1])


def stay_silent(grid, reply):
    return None


def answering(change):
    def fault(grid, reply):
        answer = change(reply.content[RECORD]["answer"])
        reply.content = RecordDict({RECORD: ConfigRecord({"answer": answer})} if answer else {})
        return reply

    return fault


@pytest.mark.parametrize("when", [0, 2])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (leave, "dropped out"),
        (miss_heartbeats, "dropped out"),
        (stay_silent, "did not answer within 1 seconds"),
        (answering(lambda answer: answer[:-8]), "sent an answer of the wrong shape"),
        (answering(lambda answer: answer + bytes(8)), "sent an answer of the wrong shape"),
        (answering(list), "sent an answer of the wrong shape"),
        (answering(lambda answer: None), "sent an answer of the wrong shape"),
    ],
    ids=["gone", "unavailable", "silent", "short", "long", "list", "nothing"],
)
def test_a_failing_site_ends_the_run_and_nothing_is_released(sites, capsys, fault, cause, when):
    ledger, before = Ledger.create("budget.db", rho=3), set(Path().iterdir())
    stage = f"In round {when}" if when else "While joining"
    with pytest.raises(InputError, match=f"{stage}, site 2 {cause}") as caught:
        serve(Grid(sites, fault, when), ledger="budget.db", timeout=1)
    assert set(Path().iterdir()) == before
    assert "Wrote" not in capsys.readouterr().out
    assert ledger.remaining == (2 if when else 3)
    if when:
        assert "never refunded. Nothing was released." in caught.value.__notes__[0]


def test_a_relay_lends_its_sites_to_the_command_and_passes_on_their_failure(sites, tmp_path):
    def wait_until(done):
        while not done():
            assert not served.done() or done()
            time.sleep(0.01)

    context = Context(1, 0, {}, RecordDict(), {"relay": str(tmp_path)})
    with ThreadPoolExecutor(1) as pool:
        served = pool.submit(server.app, Grid(sites, leave, 2), context)
        source = vault.Sites(3, lambda: nullcontext(RelayedExchange(tmp_path, 3, wait_until)))
        job = FederatedJob(read_box("schema.toml", None), 2, None)
        with pytest.raises(InputError, match="In round 2, site 2 dropped out"):
            run_job(job, source, vault.Terms(rho=1))


def test_why_a_file_is_unreadable_stays_at_its_site(sites, capsys):
    Path("south.csv").write_text("Ada;Lovelace;London\n")
    ledger, grid = Ledger.create("budget.db", rho=1), Grid(sites)
    with pytest.raises(InputError, match="joining, site 2 failed: It cannot read its file"):
        serve(grid, ledger="budget.db")
    assert "Lovelace" in capsys.readouterr().err
    assert "Lovelace" not in grid.replies["2"].error.reason
    assert ledger.remaining == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sites": 2}, "Expected 2 sites, but 3 connected"),
        ({"sites": 4, "timeout": 1}, "Expected 4 sites, but 3 connected"),
        ({"sites": "3"}, "positive whole number"),
        ({"epsilom": 1}, 'Did you mean "epsilon"'),
        ({"schema": ""}, "Add the setting 'schema'"),
        ({"out": 3}, "must be text"),
        ({"out": "."}, "never overwritten"),
        ({"k": 0}, "number of clusters"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_site_is_asked(sites, changes, cause):
    grid = Grid(sites)
    with pytest.raises(InputError, match=cause):
        serve(grid, **changes)
    assert not grid.sent
