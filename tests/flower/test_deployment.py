"""Real Flower processes on loopback."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPSConnection
from pathlib import Path

import psutil
import pytest

from epsilean import InputError
from epsilean.clustering.features import read_box
from epsilean.core.queries import Relation
from epsilean.flower.local import HOST, Processes, _free_ports
from epsilean.release.job import Warnings
from epsilean.vault import Clients
from epsilean.vault.engines.sites import SitesEngine
from epsilean.vault.loading import Reader

from support.commands import run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="needs process groups"),
]

NEEDED = ("haproxy", "openssl", "ssh-keygen")
# A program that starts another, says so in a file, and never ends.
STUBBORN = """
import pathlib, subprocess, sys, time
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path("started").touch()
time.sleep(600)
"""


def working_in(folder):
    """Return the other live processes that were started from the folder."""
    found = psutil.process_iter(["cwd"])
    return [p for p in found if p.info["cwd"] == str(folder.resolve()) and p.pid != os.getpid()]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_real_supernodes_match_the_local_engine_bit_for_bit(sites, tmp_path, monkeypatch):
    """Flower starts a process for each message, so only the first round goes through it."""
    flags = ["--schema", "schema.toml", "--public-data", "public.csv", "-k", "2", "--rho", "1"]
    command = ["federated", *sites[:2], *flags, "--insecure-seed", 2**64 - 1, "--out"]
    assert run(*command, "local").exit_code == 0

    reader = Reader(read_box("schema.toml", None).layout, Relation(), Warnings())
    nearby, through_flower, listeners = reader.pooled(Clients(sites[:2])), SitesEngine.totals, []

    def totals(engine, statistics):
        expected = nearby.totals(statistics)
        if not listeners:
            received = through_flower(engine, statistics)
            assert [total.tolist() for total in received] == [total.tolist() for total in expected]
            for process in working_in(tmp_path):
                with suppress(psutil.Error):
                    open_ports = [c for c in process.net_connections() if c.status == "LISTEN"]
                    listeners.extend(connection.laddr.ip for connection in open_ports)
        return expected

    monkeypatch.setattr(SitesEngine, "totals", totals)
    result = run(*command, "flower", "--engine", "flower")
    assert result.exit_code == 0, result.output
    assert listeners == [HOST] * 3
    assert eventually(lambda: not working_in(tmp_path))
    local, flower = (json.loads(Path(f, "receipt.json").read_text()) for f in ("local", "flower"))
    assert flower["parameters"]["engine"] == "flower"
    assert flower["queries"] == local["queries"]
    assert Path("flower/centers.csv").read_bytes() == Path("local/centers.csv").read_bytes()


LATE_START = """
from datetime import timedelta
from flwr.supercore.corestate import in_memory_corestate as states
from flwr.supercore.object_store import ObjectStoreFactory
from flwr.supernode.nodestate import NodeStateFactory
from epsilean.flower.patient import extend_the_limit

def survives_a_minute():
    state, clock = NodeStateFactory(ObjectStoreFactory()).state(), states.now
    token = state.claim_task(state.create_task("flwr-clientapp", run_id=1))
    states.now = lambda: clock() + timedelta(seconds=60)
    return state.get_task_by_token(token) is not None

print(survives_a_minute(), extend_the_limit() or survives_a_minute())
"""


def test_an_app_that_is_slow_to_start_is_awaited():
    """This asks Flower's own state, and so fails if a later Flower keeps its limit elsewhere."""
    printed = subprocess.check_output([sys.executable, "-c", LATE_START], text=True)
    assert printed.split() == ["False", "True"]


def test_a_program_that_stops_ends_the_run_and_all_the_others(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Processes(tmp_path) as processes:
        processes.start("The server", sys.executable, "-c", STUBBORN)
        processes.wait_until(Path("started").exists, 60)
        assert len(working_in(tmp_path)) == 3
        processes.start("The site", sys.executable, "-c", "print('disk full')")
        with pytest.raises(InputError, match=r"The site stopped.*\ndisk full"):
            processes.wait_until(lambda: False, 60)
    assert eventually(lambda: not working_in(tmp_path))


def test_nothing_outlives_a_command_that_is_killed(tmp_path):
    code = (
        "import pathlib, sys; from epsilean.flower.local import Processes; "
        "held = Processes(pathlib.Path()); held.start('A', sys.executable, '-c', sys.argv[1]); "
        "held.wait_until(lambda: False, 600)"
    )
    with subprocess.Popen([sys.executable, "-c", code, STUBBORN], cwd=tmp_path) as command:
        started = eventually((tmp_path / "started").exists)
        command.kill()
    assert started
    assert eventually(lambda: not working_in(tmp_path))


@pytest.mark.skipif(not all(map(shutil.which, NEEDED)), reason=f"needs {', '.join(NEEDED)}")
def test_the_manuals_deployment_admits_its_site_and_no_stranger(sites, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/federated.md").read_text(encoding="utf-8")
    *steps, _ = re.findall(r"(?s)```sh no-run\n(.*?)```", manual.partition("### Deploy")[2])
    script = "".join(steps).replace("; site south 9402; site west 9403", "")
    ports = dict(zip(("9399", "9400", "9401", "stranger"), _free_ports(4), strict=True))
    script = re.sub(r"\b(9399|940[01])\b", lambda found: str(ports[found[0]]), script)
    log, proxy = tmp_path / "0.log", f"{HOST}:{ports['9400']}"
    trusting = ssl.create_default_context

    def status(port, path):
        with closing(HTTPSConnection(HOST, port, context=trusting(cafile="server.pem"))) as link:
            link.request("POST", path, b"", {"Content-Type": "application/protobuf"})
            return link.getresponse().status

    with Processes(tmp_path) as processes:
        processes.start("The deployment", "bash", "-ec", f"{script}\nwait")
        processes.wait_until(lambda: "SuperNode ID" in log.read_text(), 300)

        # The SuperLink's own port answers anybody, which is why there is a proxy.
        assert status(ports["9399"], "/v1/control/list-runs") == 200
        for path in ("control/start-run", "control/register-node", "runtime/pull-pending-tasks"):
            for start in ("/v1/", "/v1/fleet/../", "/v1/fleet/%2e%2e/"):
                assert status(ports["9400"], start + path) == 403

        stranger = ["flower-supernode", "--superlink", proxy, "--root-certificates", "server.pem"]
        stranger += ["--host", HOST, "--port", ports["stranger"], "--isolation", "process"]
        (tmp_path / "stranger").mkdir()
        with Processes(tmp_path / "stranger") as own:
            own.start("The stranger", *stranger)
            with pytest.raises(InputError, match="The stranger stopped"):
                own.wait_until(lambda: False, 300)
        assert "must be registered" in (tmp_path / "stranger/0.log").read_text()
    assert eventually(lambda: not working_in(tmp_path))
