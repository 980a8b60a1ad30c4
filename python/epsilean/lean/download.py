"""One attempt to install a conda package with rattler. `toolchain.py` runs this as a program.

A thread of rattler's outlives the interpreter, and can abort it during its shutdown
(pyo3-async-runtimes, issue 40). So this process never shuts down: it ends with `os._exit`.
Progress goes to standard error, and the cause of a failure to standard output.
"""

import asyncio
import os
import signal
import sys
import time
from pathlib import Path
from threading import Thread
from typing import NoReturn

import rattler
from rattler.networking import RetryMiddleware

_REPORT_SECONDS = 10


class _Progress:
    """Rattler's `InstallerReporter`. Each package is known by the number of its operation."""

    def __init__(self) -> None:
        # Until the first package starts, the channel's index is awaited.
        self.awaited = {-1}
        self.last_event = time.monotonic()
        self.received: dict[int, int] = {}

    def on_transaction_start(self, total_operations: int) -> None:
        self.on_populate_cache_complete(-1)

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        self.last_event = time.monotonic()
        self.awaited.add(operation)
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self.last_event = time.monotonic()
        self.received[download_idx] = progress

    def on_populate_cache_complete(self, cache_entry: int) -> None:
        self.last_event = time.monotonic()
        self.awaited.discard(cache_entry)


async def _install(channel: str, spec: str, prefix: Path, cache: Path, progress: _Progress) -> None:
    # The client's own timeout limits a whole download, so it would end a slow one that is sound.
    client = rattler.Client([RetryMiddleware()])
    packages = await rattler.solve(
        [channel],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "repodata", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    _say(f"Fetching {len(packages)} packages, {sum(p.size or 0 for p in packages) / 1e6:.0f} MB.")
    await rattler.install(
        packages,
        prefix,
        cache_dir=cache / "packages",
        client=client,
        reporter=progress,  # type: ignore[arg-type]
    )


def _watch(progress: _Progress, patience: float) -> NoReturn:
    while True:
        time.sleep(min(_REPORT_SECONDS, patience / 2))
        if progress.awaited and time.monotonic() - progress.last_event > patience:
            _end(f"nothing arrived for {patience:g} s")
        received = sum(list(progress.received.values())) / 1e6
        _say(f"Received {received:.0f} MB." if progress.awaited else "Linking the files.")


def _end_with_the_parent() -> NoReturn:
    """Exit when standard input closes, which it does however the parent process ends."""
    os.read(0, 1)
    os._exit(1)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _end(failure: str = "") -> NoReturn:
    print(failure, flush=True)
    os._exit(1 if failure else 0)


def main(channel: str, spec: str, prefix: str, cache: str, patience: str) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    progress = _Progress()
    Thread(target=_end_with_the_parent, daemon=True).start()
    Thread(target=_watch, args=(progress, float(patience)), daemon=True).start()
    try:
        asyncio.run(_install(channel, spec, Path(prefix), Path(cache), progress))
    except Exception as error:  # rattler's errors share no base class
        _end(" ".join(str(error).split()) or repr(error))
    _end()


if __name__ == "__main__":
    main(*sys.argv[1:])
