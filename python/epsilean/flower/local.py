"""Runs the Flower apps on this machine: a SuperLink, and a SuperNode for each file.

Everything listens on 127.0.0.1 only, and nothing outlives the call.
"""

import os
import re
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli_w

from epsilean import vault
from epsilean.errors import InputError
from epsilean.extras import require_extra
from epsilean.flower.patient import START_SECONDS
from epsilean.flower.relay import RelayedExchange

HOST = "127.0.0.1"
# Each site takes three processes, and some hundreds of megabytes.
MAX_LOCAL_SITES = 32
_PATIENT = (sys.executable, "-P", "-m", "epsilean.flower.patient")

_APP = {
    "publisher": "epsilean",
    "components": {
        "serverapp": "epsilean.flower.server:app",
        "clientapp": "epsilean.flower.client:app",
    },
}

# Runs a command, and ends its own process group when the command ends or standard input closes.
# The system closes that pipe however the parent ends, so even a killed parent leaves nothing.
_TETHER = """\
import os, signal, subprocess, sys, threading
def end_after(event):
    event()
    os.killpg(0, signal.SIGKILL)
command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=end_after, args=[command.wait]).start()
end_after(sys.stdin.read)
"""


def local_sites(clients: vault.Clients) -> vault.Sites:
    """Return the clients' files as sites, which start once the files have been checked here."""
    require_extra("flower", "flwr", "cryptography")
    if os.name != "posix":
        raise InputError("--engine flower needs Linux or macOS. Use --engine local.")
    if len(clients.tables) > MAX_LOCAL_SITES:
        raise InputError(
            f"--engine flower starts processes for each client, and takes at most "
            f"{MAX_LOCAL_SITES}. --engine local gives the same result."
        )
    return vault.Sites(len(clients.tables), lambda: _federation(clients.tables), clients)


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [held.getsockname()[1] for held in sockets]


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _last_words(log: Path) -> str:
    """Quote the end of a log, without its colours and its routine lines."""
    lines = re.sub(r"\x1b\[[\d;]*m", "", log.read_text(errors="replace")).splitlines()[-8:]
    ending = "".join(f"{line}\n" for line in lines if line.strip() and "INFO" not in line)
    return ending and f" It said:\n{ending}"


class Processes(ExitStack):
    """Flower's programs, with their logs and their home in one folder. Closing ends them all."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._running: dict[str, tuple[subprocess.Popen[bytes], Path]] = {}
        self._environment = {
            **os.environ,
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
            "no_proxy": HOST,
            "FLWR_HOME": str(folder),
            "FLWR_TELEMETRY_ENABLED": "0",
            "FLWR_DISABLE_UPDATE_CHECK": "1",
            "FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION": "1",
            "FLWR_SUPEREXEC_TASK_POLL_INTERVAL": "0.25",
        }

    def start(self, name: str, *command: object) -> None:
        log = self._folder / f"{len(self._running)}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _TETHER, *map(str, command)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=self._environment,
                start_new_session=True,
            )
        self._running[name] = self.enter_context(process), log

    def wait_until(self, done: Callable[[], bool], seconds: float = float("inf")) -> None:
        """Wait, but refuse as soon as any program has stopped."""
        deadline = time.monotonic() + seconds
        while True:
            # Looking in this order, a program that finishes its work and stops is no failure.
            stopped = [name for name, (process, _) in self._running.items() if process.poll()]
            if done():
                return
            if stopped:
                ending = _last_words(self._running[stopped[0]][1])
                raise InputError(f"{stopped[0]} stopped, which ends the run.{ending}")
            if time.monotonic() > deadline:
                raise InputError(f"Flower did not start in {seconds:g} seconds. Try again.")
            time.sleep(0.1)


def _write_toml(file: Path, document: dict[str, Any]) -> Path:
    file.write_text(tomli_w.dumps(document), encoding="utf-8")
    return file


@contextmanager
def _federation(files: Sequence[Path]) -> Iterator[vault.Exchange]:
    with TemporaryDirectory(prefix="epsilean-") as name, Processes(Path(name)) as processes:
        folder, (port, *site_ports) = Path(name), _free_ports(1 + len(files))
        address, app = f"{HOST}:{port}", folder / "app"
        app.mkdir()
        project = {"name": "epsilean-federation", "version": "1.0.0"}
        flower = {"app": {**_APP, "config": {"relay": name}}}
        _write_toml(app / "pyproject.toml", {"project": project, "tool": {"flwr": flower}})
        connection = {"default": "own", "own": {"address": address, "insecure": True}}
        _write_toml(folder / "config.toml", {"superlink": connection})
        listening = ("--insecure", "--host", HOST, "--port")
        # The SuperLink would start its executor out of our reach, so that is started here.
        link = ("flower-superlink", *listening, port, "--isolation=process")
        processes.start("The SuperLink", *_PATIENT, *link)
        processes.wait_until(lambda: _is_listening(port), START_SECONDS)
        processes.start(
            "The server", "flower-superexec", "--insecure", "--runtime-api-address", address
        )
        for number, (file, site_port) in enumerate(zip(files, site_ports, strict=True)):
            config = _write_toml(folder / f"site-{number}.toml", {"data": str(file.absolute())})
            node = ("flower-supernode", *listening, site_port, "--superlink", address)
            processes.start(f"The site of {file}", *_PATIENT, *node, "--node-config", config)
        processes.start("The run", "flwr", "run", app, "own", "--stream")
        yield RelayedExchange(folder, len(files), processes.wait_until)
